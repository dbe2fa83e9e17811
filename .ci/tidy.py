"""Runs clang-tidy on every compiled file that has changed since it last passed.

Usage: tidy.py BUILD_FOLDER... CACHE_FOLDER. Each file is linted as the first build that has it
compiles it. A file has changed if it, a project header that it includes, its flags or the linter's
settings have. Other headers are pinned by the environment, whose path is among the flags.
"""

import bisect
import hashlib
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Headers take most of a file's time, so files with the same flags are linted joined.
BATCH_SIZE = 16

Flags = tuple[str, ...]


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


def flags_of(command: str, file: Path) -> Flags:
    """With the compiler's own toolchain, or clang would read the system's standard library."""
    # Without GCC's precompiled header, so a file that lacks an include fails here.
    compiler, *words = shlex.split(re.sub(r"-include \S*cmake_pch\S*", "", command))
    toolchain, target = Path(compiler).parent.parent, "x86_64-conda-linux-gnu"
    flags = cuda_flags(command, toolchain) if file.suffix == ".cu" else words[: words.index("-o")]
    flags += [f"--gcc-toolchain={toolchain}", f"--sysroot={toolchain}/{target}/sysroot"]
    flags += [f"--target={target}", f"-isystem{toolchain}/include"]
    return (*flags, "-Wno-unknown-warning-option")


def compiled_files(build: Path) -> Iterator[tuple[Path, Flags]]:
    for entry in json.loads((build / "compile_commands.json").read_text()):
        compiled = Path(entry["file"])
        files = [compiled]
        if compiled.parent.name == "Unity":
            names = re.findall(r'#include "(.+)"', compiled.read_text())
            files = [ROOT / name for name in names]
        for file in files:
            if not file.is_relative_to(build.resolve()) and file.name != "empty.cpp":
                yield file, flags_of(entry["command"], file)


def mark_of(file: Path, flags: Flags, cache: Path) -> Path:
    """The file that exists once `file` has passed."""
    # Without the checkout's path, so that a fresh clone finds the same results.
    digest = hashlib.sha256(shlex.join(flags).replace(str(ROOT), "").encode())
    settings = [ROOT / ".clang-tidy", ROOT / "environment-dev.yml"]
    for source in settings + sorted(collect_sources(file, set())):
        digest.update(source.read_bytes())
    return cache / digest.hexdigest()


def tidy(file: Path, flags: Flags) -> subprocess.CompletedProcess[str]:
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy", str(file), "--"]
    return subprocess.run([*command, *flags], capture_output=True, text=True, check=False)


def suspects(files: tuple[Path, ...], flags: Flags) -> set[Path]:
    """Lints the files joined, and returns those that may be at fault."""
    texts = [file.read_text(encoding="utf-8") for file in files]
    # Copied and not included, because many checks look at the main file alone.
    with tempfile.NamedTemporaryFile("w", suffix=".cpp", encoding="utf-8") as joined:
        joined.write("".join(texts))
        joined.flush()
        folders = tuple(f"-iquote{file.parent}" for file in files)
        result = tidy(Path(joined.name), flags + folders)
    findings = re.findall(r"^(.+?):(\d+):\d+: error", result.stdout, re.MULTILINE)
    if result.returncode == 0:
        return set()
    if not findings or any(name != joined.name for name, _ in findings):
        return set(files)
    ends = list(itertools.accumulate(text.count("\n") for text in texts))
    return {files[bisect.bisect_left(ends, int(line))] for _, line in findings}


def check(files: tuple[Path, ...], flags: Flags, cache: Path) -> int:
    """Returns the number of files that fail. A file fails only when it is linted alone."""
    alone = suspects(files, flags) if len(files) > 1 else set(files)
    failures = 0
    for file in files:
        if file in alone and (result := tidy(file, flags)).returncode != 0:
            print(result.stdout + result.stderr, flush=True)
            failures += 1
        else:
            mark_of(file, flags, cache).touch()
    return failures


def main() -> None:
    *builds, cache = (Path(argument) for argument in sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    files: dict[tuple[Path, bool], Flags] = {}
    for build in builds:
        for file, flags in compiled_files(build):
            # A file with a part for CUDA alone is linted both ways.
            files.setdefault((file, "-DMODEX_CUDA" in flags), flags)
    changed: dict[Flags, list[Path]] = defaultdict(list)
    for (file, _), flags in files.items():
        if not mark_of(file, flags, cache).exists():
            changed[flags].append(file)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = [
            pool.submit(check, batch, flags, cache)
            for flags, group in changed.items()
            for batch in itertools.batched(group, BATCH_SIZE)
        ]
        failures = sum(result.result() for result in results)
    print(f"clang-tidy: {len(files) - failures} of {len(files)} files are clean")
    sys.exit(0 if files and not failures else 1)


if __name__ == "__main__":
    main()
