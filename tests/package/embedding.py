"""Builds examples/embed against an installation, and holds it to that installation's modex."""

import os
import re
import shutil
from pathlib import Path

from support import CMAKE, loaded_libraries, output_of, predictions

BACK_ENDS = r"lib(mpi|open-pal|hdf5|curl|archive|nccl)"


def configuring(prefix: Path, folder: Path, compiler: str | Path) -> list[str | Path]:
    """The command, for a copy of the example whose own headers have the names of modex's."""
    shutil.copytree(prefix / "share/modex/examples/embed", folder)
    headers = prefix / "include/modex"
    for header in headers.rglob("*.h"):
        rival = folder / "own" / header.relative_to(headers)
        rival.parent.mkdir(parents=True, exist_ok=True)
        rival.write_text("#error modex included a header of the program's\n")
    with (folder / "CMakeLists.txt").open("a") as lists:
        lists.write("target_include_directories(embed PRIVATE own)\n")
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}"]
    options += ["-G", os.environ["MODEX_TEST_GENERATOR"], "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    options += [f"-DCMAKE_MAKE_PROGRAM={os.environ['MODEX_TEST_MAKE']}"]
    # Or CMake would search its own prefix, which may be the build's environment.
    options += ["-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF"]
    return [CMAKE, "-S", folder, "-B", folder / "build", *options]


def build_example(prefix: Path, folder: Path, compiler: str | Path) -> Path:
    output_of(*configuring(prefix, folder, compiler), CXXFLAGS="")
    output_of(CMAKE, "--build", folder / "build")
    commands = (folder / "build/compile_commands.json").read_text().replace(str(folder), "")
    assert not re.search(r" -W| -f|torch", commands.replace(str(compiler), "")), commands
    cache = (folder / "build/CMakeCache.txt").read_text()
    assert not re.search(r"^\w*(mpi_|hdf5|highfive|curl|nccl)\w*:", cache, re.M | re.I)
    return folder / "build/embed"


def check_example(program: Path, model: Path, expected: list[dict]) -> None:
    assert not re.search(rf"\[{BACK_ENDS}", output_of("readelf", "--dynamic", program))
    loaded = loaded_libraries(program)
    # With CUDA, libtorch brings some of them along for itself.
    if "libtorch_cuda.so" not in loaded:
        assert not [name for name in loaded if re.match(BACK_ENDS, name)], loaded
    for answer, wanted in zip(predictions(program, model), expected, strict=True):
        for found, entity in zip(answer["entities"], wanted["entities"], strict=True):
            assert abs(found["confidence"] - entity["confidence"]) < 1e-4
            assert found | {"confidence": 0} == entity | {"confidence": 0}, (answer, wanted)
        for key in ("domain", "intent"):
            assert answer[key]["name"] == wanted[key]["name"], (answer, wanted)
            assert abs(answer[key]["confidence"] - wanted[key]["confidence"]) < 1e-4
