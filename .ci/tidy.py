"""Runs clang-tidy on every compiled file that has changed since it last passed.

Usage: tidy.py BUILD_FOLDER... CACHE_FOLDER. Each file is linted as the first build that has it
compiles it. A file has changed if it, a project header that it includes, its flags or the linter's
settings have. Other headers are pinned by the environment, whose path is among the flags.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def collect_sources(file: Path, found: set[Path]) -> set[Path]:
    if file.exists() and file not in found:
        found.add(file)
        for name in re.findall(r'#include "(.+)"', file.read_text(encoding="utf-8")):
            for folder in ("src", "tests"):
                collect_sources(ROOT / folder / name, found)
    return found


def cuda_flags(nvcc_command: str, toolchain: Path) -> list[str]:
    """What clang needs in place of nvcc's flags, most of which it does not know."""
    words = shlex.split(nvcc_command.replace("-isystem ", "-isystem"))
    flags = [word for word in words if word.startswith(("-D", "-I", "-isystem", "-std"))]
    toolkit = toolchain / "targets/x86_64-linux"
    flags += ["-xcuda", "--cuda-host-only", "-nocudalib", "-Wno-unknown-cuda-version"]
    return [*flags, f"--cuda-path={toolkit}", f"-isystem{toolkit}/include/cccl"]


def check(entry: dict[str, str], build: Path, cache: Path) -> bool:
    # Without the checkout's path, so that a fresh clone finds the same results.
    digest = hashlib.sha256(entry["command"].replace(str(ROOT), "").encode())
    settings = [ROOT / ".clang-tidy", ROOT / "environment-dev.yml"]
    for file in settings + sorted(collect_sources(Path(entry["file"]), set())):
        digest.update(file.read_bytes())
    passed = cache / digest.hexdigest()
    if passed.exists():
        return True
    # The compiler's own toolchain, or clang would read the system's older standard library.
    toolchain = Path(entry["command"].split()[0]).parent.parent
    command = ["clang-tidy", "--quiet", "-p", str(build), entry["file"]]
    command += [f"--extra-arg=--gcc-toolchain={toolchain}"]
    command += [f"--extra-arg=--sysroot={toolchain}/x86_64-conda-linux-gnu/sysroot"]
    command += ["--extra-arg=--target=x86_64-conda-linux-gnu"]
    command += [f"--extra-arg=-isystem{toolchain}/include"]
    if entry["file"].endswith(".cu"):
        command += ["--", *cuda_flags(entry["command"], toolchain)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
        return False
    passed.touch()
    return True


def main() -> None:
    *builds, cache = (Path(argument) for argument in sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    files: dict[tuple[str, bool], tuple[dict[str, str], Path]] = {}
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            # A file with a part for CUDA alone is linted both ways.
            files.setdefault((entry["file"], "-DMODEX_CUDA" in entry["command"]), (entry, build))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda pair: check(pair[0], pair[1], cache), files.values()))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
