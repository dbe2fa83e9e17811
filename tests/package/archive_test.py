"""CPack's archive, as on a machine that lacks the folder that held the build's libraries."""

import os
import sys
import unittest
from pathlib import Path

from embedding import build_example, check_example, configuring
from support import (
    BUILD,
    CMAKE,
    FEW_STEPS,
    PINNED,
    attempt,
    enter_empty_folder,
    loaded_libraries,
    output_of,
    predictions,
    train_and_predict,
)

SKIPPED = 77
COMPILER = os.environ["MODEX_TEST_COMPILER"]


def forget_build_environment(prefix: Path) -> None:
    path = bytes(PINNED)
    for name in (
        "bin/modex",
        "lib/modex/libmodex_loopback.so",
        "lib/cmake/modex/modexConfig.cmake",
        "share/modex/launch/built.sh",
    ):
        content = (prefix / name).read_bytes()
        assert path in content, name
        (prefix / name).write_bytes(content.replace(path, path[:-4] + b"gone"))


class ArchiveTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = enter_empty_folder(cls)
        output_of(CMAKE.with_name("cpack"), "--config", BUILD / "CPackConfig.cmake", "-B", "packed")
        (archive,) = Path("packed").glob("modex-*.tar.gz")
        output_of("tar", "-xf", archive)
        cls.prefix = cls.folder / archive.name.removesuffix(".tar.gz")
        cls.share = cls.prefix / "share/modex"
        forget_build_environment(cls.prefix)
        cls.before_setup = attempt(*configuring(cls.prefix, cls.folder / "early", COMPILER))
        # The cache has the environment that the archive's file names, so nothing is downloaded.
        output_of(cls.share / "launch/setup")
        cls.answers = train_and_predict(cls.prefix, cls.folder / "run")

    def test_the_libraries_come_through_the_installation(self) -> None:
        self.assertTrue((self.share / "env").samefile(PINNED))
        loaded = loaded_libraries(self.prefix / "bin/modex")
        for name in ("libtorch_cpu", "libmpi.", "libhdf5.", "libstdc++"):
            (path,) = (path for library, path in loaded.items() if library.startswith(name))
            self.assertTrue(path.startswith(str(self.prefix)), path)

    def test_the_scripts_train_on_two_ranks(self) -> None:
        run = self.share / "launch/run"
        output_of(run, "data", "import", self.share / "examples/assistant.jsonl", "--out", "a.h5")
        config = self.share / "configs/quickstart.yaml"
        output_of(run, "-n", "2", "train", config, "--out", "two", "data.path=a.h5", *FEW_STEPS)
        self.assertEqual(predictions(run, "predict", "two/model")[0]["domain"]["name"], "alarm")

    def test_slurm_jobs_are_submitted_from_the_installation(self) -> None:
        sbatch = self.folder / "stand-ins/sbatch"
        sbatch.parent.mkdir()
        sbatch.write_text('#!/bin/sh\necho "$MODEX_ROOT $*"\n')
        sbatch.chmod(0o755)
        job = ("cpu", self.share / "configs/quickstart.yaml", "--out", "job")
        path = f"{sbatch.parent}:{os.environ['PATH']}"
        submitted = output_of(self.share / "slurm/submit", *job, PATH=path, MODEX_SITE="")
        self.assertIn(f"{self.share} --export=ALL {self.share}/slurm/cpu.sbatch", submitted)

    def test_the_example_builds_once_the_libraries_are_there(self) -> None:
        self.assertIn("launch/setup", self.before_setup.stderr)
        program = build_example(self.prefix, self.folder / "embed", COMPILER)
        check_example(program, self.folder / "run/model", self.answers)


if __name__ == "__main__":
    if not PINNED:
        print("the build is not in a pinned environment")
        sys.exit(SKIPPED)
    unittest.main(verbosity=2)
