"""Packs a build, and the libraries that a PyTorch wheel lacks, into one self-unpacking file."""

import argparse
import hashlib
import io
import json
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from runpy import run_path

ROOT = Path(__file__).resolve().parents[2]
LIMIT = 50_000_000
SOURCES = ["bench", "configs", "docs", "examples", "tests/fixtures", "tests/reference"]
SCRIPTS = [
    "local.sh",
    "signals.sh",
    "offline/check",
    "offline/host.sh",
    "offline/run",
    "offline/steps.sh",
]
MPI_FILES = ["share/openmpi/help-*", "share/pmix/help-*", "share/prte/**/*.txt"]
MPI_PROGRAMS = ["bin/mpirun", "bin/prterun", "lib/pmix/pmix_mca_pcompress_zlib.so"]
BUILT = ["modex", "rank_tests", "loopback/libmodex_loopback.so"]
GLIBC = {"ld-linux-x86-64", "libc", "libdl", "libm", "libpthread", "libresolv", "librt", "libutil"}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    else:
        shutil.copy(source, target)


def copy_programs(programs: dict[str, Path], prefix: Path, wheel: Path, stage: Path) -> list[Path]:
    """Copies programs with all the libraries that they need, and returns the originals."""
    # A second OpenMP, NCCL or CUDA runtime beside the wheel's would clash with it.
    in_wheel = {file.name for file in [*wheel.glob("torch/lib/*"), *wheel.glob("nvidia/*/lib/*")]}
    waiting, copied = dict(programs), {}
    while waiting:
        name, source = waiting.popitem()
        copied[name] = source
        copy(source, stage / name)
        # Before patchelf, whose changes strip can break.
        output_of(prefix / "bin/x86_64-conda-linux-gnu-strip", "--strip-unneeded", stage / name)
        # An RPATH, unlike a RUNPATH, wins over the libraries on the host's LD_LIBRARY_PATH.
        path = "$ORIGIN/" + "../" * name.count("/") + "lib"
        output_of(prefix / "bin/patchelf", "--force-rpath", "--set-rpath", path, stage / name)
        for library in output_of(prefix / "bin/patchelf", "--print-needed", source).split():
            if library in in_wheel or library.split(".so")[0] in GLIBC:
                continue
            if not (prefix / "lib" / library).exists():
                sys.exit(f"modex: {name} needs {library}, which is in neither {prefix} nor {wheel}")
            if f"lib/{library}" not in copied:
                waiting[f"lib/{library}"] = prefix / "lib" / library
    return list(copied.values())


def write_licences(files: list[Path], prefix: Path, folder: Path) -> None:
    """Credits the packages that own `files`, and those that are compiled into the programs."""
    compiled_in = {"cli11", "highfive", "nlohmann_json", "cuda-cudart-static", "cuda-cccl_linux-64"}
    owned = {file.resolve() for file in files}
    lines = ["Third-party software in this bundle. Its licence texts are in the folders here."]
    lines += ["Each conda-forge package holds its recipe, which names the source code.", ""]
    folder.mkdir()
    for record in sorted(prefix.resolve().glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        paths = {prefix.resolve() / file for file in package["files"]}
        if package["name"] not in compiled_in and owned.isdisjoint(paths):
            continue
        # Some packages install their texts; the others leave them in the package manager's cache.
        texts = [path for path in paths if "share/licenses" in str(path)]
        texts += Path(package.get("extracted_package_dir") or record).glob("info/licenses/*")
        for text in texts:
            copy(text, folder / package["name"] / text.name)
        note = "" if texts else " (the package has no text)"
        lines.append(f"{record.stem}: {package['license']}{note}")
    (folder / "README.txt").write_text("\n".join(lines) + "\n")


def self_unpacking(stage: Path) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:xz", preset=3) as tar:
        tar.add(stage, ".")
    archive = buffer.getvalue()
    script = (ROOT / "launch/offline/unpack.sh").read_text()
    script = script.replace("@DIGEST@", hashlib.sha256(archive).hexdigest()[:8])
    return script.replace("@BYTES@", str(len(archive))).encode() + archive


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    for name in ("prefix", "wheel", "build", "file"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        stage = Path(temporary) / "bundle"
        for name in SOURCES:
            copy(ROOT / name, stage / name)
        for name in SCRIPTS:
            copy(ROOT / "launch" / name, stage / "launch" / Path(name).name)
        for file in (file for pattern in MPI_FILES for file in args.prefix.glob(pattern)):
            copy(file, stage / file.relative_to(args.prefix))
        if args.data:
            copy(args.data, stage / "data" / args.data.resolve().name.lstrip("."))
        programs = {name: args.prefix / name for name in MPI_PROGRAMS}
        programs |= {f"build/{name}": args.build / name for name in BUILT}
        originals = copy_programs(programs, args.prefix, args.wheel, stage)
        write_licences(originals, args.prefix, stage / "licences")
        version = run_path(str(args.wheel / "torch/version.py"))["__version__"]
        (stage / "torch-version").write_text(version + "\n")
        git = shlex.join(["git", "-C", str(ROOT), "describe", "--always", "--dirty"])
        revision = subprocess.getoutput(f"{git} 2>/dev/null")
        (stage / "revision").write_text((revision or "(no revision)") + "\n")
        bundle = self_unpacking(stage)
    size = f"{len(bundle) / 1e6:.1f} MB"
    if len(bundle) >= LIMIT:
        advice = "; give --data a smaller corpus" if args.data else ""
        sys.exit(f"modex: the bundle would take {size}, and the limit is {LIMIT // 10**6}{advice}")
    args.file.write_bytes(bundle)
    print(f"modex: wrote {args.file}, {size}", file=sys.stderr)


if __name__ == "__main__":
    main()
