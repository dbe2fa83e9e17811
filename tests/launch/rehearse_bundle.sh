#!/usr/bin/env bash
# rehearse_bundle.sh BUNDLE PYTHON [OPTIONS...]: runs a bundle on the CPU as an offline host would,
# with the cache folder and the checkout hidden and no network but loopback.
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../launch/common.sh"

if [[ $# -lt 2 || ! -f $1 || ! -x $2 ]]; then
  say "usage: rehearse_bundle.sh BUNDLE PYTHON [OPTIONS...], with the path of a Python that has the wheel"
  exit 2
fi
# A venv's Python is a link that must not be followed.
python=$(realpath --no-symlinks "$2")
work=$(mktemp -d -t 'modex rehearsal XXXX')
cp "$1" "$work/bundle.sh"
cd "$work"

# shellcheck disable=SC2016
exec unshare --map-root-user --mount --net bash -ec '
  ip link set lo up
  for folder in "$1" "$2"; do [[ ! -d $folder ]] || mount -t tmpfs hidden "$folder"; done
  exec "${@:3}"' - "$cache" "$root" \
  env -i HOME="$work" PATH=/usr/bin:/bin MODEX_PYTHON="$python" bash bundle.sh --cpu "${@:3}"
