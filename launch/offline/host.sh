# shellcheck shell=bash
# Sourced in an unpacked bundle: joins it to the host's PyTorch wheel.

root=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python=${MODEX_PYTHON:-python3}
# shellcheck source=launch/local.sh
source "$root/launch/local.sh"

# libtorch has no stable binary interface, so only the very wheel that was built against will do.
use_wheel() {
  local found wanted version packages folder
  wanted=$(<"$root/torch-version")
  # Without importing torch, which takes seconds.
  if ! found=$("$python" -c '
import importlib.util, pathlib, runpy
torch = pathlib.Path(importlib.util.find_spec("torch").origin).parent
print(runpy.run_path(str(torch / "version.py"))["__version__"], torch.parent)' 2>/dev/null); then
    say "$python has no PyTorch; set MODEX_PYTHON to a Python with torch $wanted"
    exit 1
  fi
  version=${found%% *} packages=${found#* }
  if [[ $version != "$wanted" ]]; then
    say "this bundle needs torch $wanted, but $python has $version; set MODEX_PYTHON to another Python"
    exit 1
  fi
  # The programs find the bundle's own libraries by themselves, so Python never loads those.
  for folder in "$packages"/nvidia/*/lib "$packages/torch/lib"; do
    export LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  done
}

# Open MPI and its two runtimes have the folder where they were installed compiled in.
export OPAL_PREFIX=$root PRTE_PREFIX=$root PMIX_PREFIX=$root
