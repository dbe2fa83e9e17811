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
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Parsing these takes about half of a file's time, so files with the same flags share the result.
HEAVY_HEADERS = ("format", "filesystem", "nlohmann/json.hpp", "ATen/core/Tensor.h", "gmock/gmock.h")

Entry = dict[str, str]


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


def toolchain_of(entry: Entry) -> Path:
    return Path(entry["command"].split()[0]).parent.parent


def toolchain_flags(entry: Entry) -> list[str]:
    """The compiler's own toolchain, or clang would read the system's older standard library."""
    toolchain, target = toolchain_of(entry), "x86_64-conda-linux-gnu"
    flags = [f"--gcc-toolchain={toolchain}", f"--sysroot={toolchain}/{target}/sysroot"]
    return [*flags, f"--target={target}", f"-isystem{toolchain}/include"]


def mark_of(entry: Entry, cache: Path) -> Path:
    """The file that exists once the entry has passed."""
    # Without the checkout's path, so that a fresh clone finds the same results.
    digest = hashlib.sha256(entry["command"].replace(str(ROOT), "").encode())
    settings = [ROOT / ".clang-tidy", ROOT / "environment-dev.yml"]
    for file in settings + sorted(collect_sources(Path(entry["file"]), set())):
        digest.update(file.read_bytes())
    return cache / digest.hexdigest()


def check(entry: Entry, build: Path, cache: Path, precompiled: Path | None = None) -> bool:
    passed = mark_of(entry, cache)
    if passed.exists():
        return True
    flags = toolchain_flags(entry) + (["-include-pch", str(precompiled)] if precompiled else [])
    command = ["clang-tidy", "--quiet", "-p", str(build), entry["file"]]
    command += [f"--extra-arg={flag}" for flag in flags]
    if entry["file"].endswith(".cu"):
        command += ["--", *cuda_flags(entry["command"], toolchain_of(entry))]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0 and precompiled:
        return check(entry, build, cache)  # Only the plain way may fail a file.
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
        return False
    passed.touch()
    return True


def preamble_of(entry: Entry) -> tuple[tuple[str, ...], str]:
    """Its flags, and the lines with which it includes heavy headers."""
    if not entry["file"].endswith(".cpp"):
        return (), ""
    words = shlex.split(entry["command"])
    sources = collect_sources(Path(entry["file"]), set())
    text = "".join(file.read_text(encoding="utf-8") for file in sources)
    lines = (f"#include <{name}>\n" for name in HEAVY_HEADERS)
    flags = (*words[1 : words.index("-o")], *toolchain_flags(entry))
    return flags, "".join(line for line in lines if line in text)


def precompile(flags: tuple[str, ...], text: str, header: Path) -> Path:
    header.write_text(text)
    output = header.with_suffix(".pch")
    options = ["-xc++-header", "-fpch-instantiate-templates", str(header), "-o", str(output)]
    subprocess.run(["clang++-22", *flags, *options], check=False)
    return output


def check_all(files: list[tuple[Entry, Path]], cache: Path) -> int:
    """Returns the number of files that fail."""
    groups: dict[tuple[tuple[str, ...], str], list[tuple[Entry, Path]]] = defaultdict(list)
    for entry, build in files:
        if not mark_of(entry, cache).exists():
            groups[preamble_of(entry)].append((entry, build))
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores) as pool:
        headers = {
            (flags, text): pool.submit(precompile, flags, text, Path(folder, f"{number}.h"))
            for number, ((flags, text), members) in enumerate(groups.items())
            if text and len(members) > 2
        }
        results = [
            pool.submit(check, *pair, cache, headers[key].result() if key in headers else None)
            for key, members in groups.items()
            for pair in members
        ]
        return sum(not result.result() for result in results)


def main() -> None:
    *builds, cache = (Path(argument) for argument in sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    files: dict[tuple[str, bool], tuple[Entry, Path]] = {}
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            # A file with a part for CUDA alone is linted both ways.
            files.setdefault((entry["file"], "-DMODEX_CUDA" in entry["command"]), (entry, build))
    failures = check_all(list(files.values()), cache)
    print(f"clang-tidy: {len(files) - failures} of {len(files)} files are clean")
    sys.exit(0 if files and not failures else 1)


if __name__ == "__main__":
    main()
