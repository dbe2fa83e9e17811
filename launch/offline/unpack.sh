#!/usr/bin/env bash
# modex for a GPU host with a PyTorch wheel and no network. An archive follows this script.
#   bash FILE [OPTIONS...]  unpacks it here, then runs the tests and the benchmark (launch/check)
#   bash FILE --unpack      only unpacks it, and prints the folder
set -euo pipefail

# Named after the content, so that a newer bundle never mixes with an older one.
folder=$PWD/modex-bundle-@DIGEST@
python=${MODEX_PYTHON:-python3}
if ! command -v "$python" >/dev/null; then
  echo "modex: there is no $python; set MODEX_PYTHON to the Python that has PyTorch" >&2
  exit 1
fi

if [[ ! -d $folder ]]; then
  archive() { tail -c @BYTES@ "${BASH_SOURCE[0]}"; }
  if [[ $(archive | sha256sum) != @DIGEST@* ]]; then
    echo "modex: ${BASH_SOURCE[0]} is damaged; copy it again" >&2
    exit 1
  fi
  partial=$(mktemp -d "$folder.XXXX")
  trap 'rm -rf "$partial"' EXIT
  # Small images lack xz, but Python is there anyway.
  archive | "$python" -c 'import lzma, sys; sys.stdout.buffer.write(lzma.decompress(sys.stdin.buffer.read()))' |
    tar -x --no-same-owner -C "$partial"
  mv -T "$partial" "$folder"
fi

if [[ $* == --unpack ]]; then
  echo "$folder"
  exit
fi
exec "$folder/launch/check" "$@"
