#!/usr/bin/env bash
# The launch scripts' own logic: usage errors, and getting a package manager where there is none.
set -euo pipefail
launch=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../launch" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# expect STATUS TEXT COMMAND...
expect() {
  local status=0 output
  output=$("${@:3}" 2>&1) || status=$?
  if [[ $status != "$1" || $output != *"$2"* ]]; then
    echo "FAILED: ${*:3} gave status $status and: $output"
    exit 1
  fi
}

expect 2 "-n takes a number of ranks" "$launch/run" -n 0 train
expect 2 "-n takes a number of ranks" "$launch/run" -n
expect 2 "usage" "$launch/setup" --fast

# A machine with the basic tools but no conda.
mkdir "$work/bin"
for tool in bash sh dirname sha256sum cut mkdir curl chmod mv rm touch uname flock cat; do
  ln -s "$(command -v "$tool")" "$work/bin/"
done
install_with() {
  # shellcheck disable=SC2016
  PATH=$work/bin MODEX_CACHE="$work/my cache" MODEX_MICROMAMBA_URL=file://$work/$1 \
    bash -c 'source "$0"; ensure_environment environment && echo "have $prefix"' "$launch/common.sh"
}

expect 1 "cannot fetch micromamba" install_with absent
expect 0 "" test ! -e "$work/my cache/bin/micromamba"

cat >"$work/manager" <<'SCRIPT'
#!/usr/bin/env bash
[[ $1 == --version ]] || { mkdir -p "$5" && echo "$*" >>"$MODEX_CACHE/calls"; }
SCRIPT
chmod +x "$work/manager"
sed -i "1s|.*|#!$work/bin/bash|" "$work/manager"
expect 0 "have $work/my cache/envs/environment-" install_with manager
expect 0 "have" install_with manager
expect 0 "" test "$(grep -c 'env create' "$work/my cache/calls")" = 1
echo "the launch scripts behave"
