"""`cmake --install`, into a prefix that is then moved."""

import os
import re
import shutil
import unittest
from pathlib import Path

from embedding import build_example, check_example
from support import (
    BUILD,
    CMAKE,
    PINNED,
    SOURCE,
    attempt,
    enter_empty_folder,
    loaded_libraries,
    output_of,
    train_and_predict,
)

COMPILER = os.environ["MODEX_TEST_COMPILER"]


class InstallTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = enter_empty_folder(cls)
        output_of(CMAKE, "--install", BUILD, "--prefix", cls.folder / "first")
        cls.prefix = (cls.folder / "first").rename(cls.folder / "my tools")
        cls.answers = train_and_predict(cls.prefix, cls.folder / "run")

    def test_nothing_leads_back_to_the_checkout_or_the_build(self) -> None:
        modex = self.prefix / "bin/modex"
        texts = [output_of("readelf", "--dynamic", modex), *loaded_libraries(modex).values()]
        for folder in ("lib/cmake/modex", "share/modex/launch"):
            texts += [file.read_text() for file in (self.prefix / folder).iterdir()]
        # The cache, and so the environment, may be inside the checkout.
        everything = "\n".join(texts).replace(str(CMAKE.parents[1]), "")
        for folder in (SOURCE, BUILD):
            self.assertNotRegex(everything, rf"(?<![\w.}}]){re.escape(str(folder))}\b")

    def test_no_library_is_sought_in_the_callers_folder(self) -> None:
        for program in (BUILD / "modex", self.prefix / "bin/modex"):
            path = re.search(r"path: \[(.*)\]", output_of("readelf", "--dynamic", program))[1]
            self.assertTrue(all(part.startswith(("/", "$ORIGIN")) for part in path.split(":")))

    def test_the_version_names_the_back_ends(self) -> None:
        text = output_of(self.prefix / "bin/modex", "--version")
        found = re.fullmatch(
            r"modex 0\.1\.0\nlibtorch (?P<libtorch>\d\S+)\nMPI: \D*(?P<openmpi>.+)\n"
            r"HDF5 (?P<hdf5>\d\S+)\n(without CUDA or NCCL|CUDA \d\S+, NCCL (?P<nccl>\d\S+))\n",
            text,
        )
        self.assertTrue(found, text)
        if PINNED:
            pins = next(self.prefix.glob("share/modex/environment*.yml")).read_text()
            self.assertEqual(bool(found["nccl"]), "nccl" in pins)
            for name, version in found.groupdict().items():
                self.assertTrue(version is None or f"- {name}={version}" in pins, (name, version))

    def test_the_headers_need_only_each_other_and_the_standard_library(self) -> None:
        headers = list(self.prefix.glob("include/modex/*/*.h"))
        for header in headers:
            for name in re.findall(r"#include (.*)", header.read_text()):
                own = self.prefix / "include" / name.strip("<>") in headers
                self.assertTrue(own or re.fullmatch(r"<\w+>", name), f"{header}: {name}")

    def test_the_example_answers_as_modex_does(self) -> None:
        program = build_example(self.prefix, self.folder / "embed", COMPILER)
        check_example(program, self.folder / "run/model", self.answers)
        refusal = attempt(program, self.folder / "absent")
        self.assertEqual(refusal.returncode, 1)
        self.assertIn("absent", refusal.stderr)

    def test_the_example_also_builds_with_the_systems_compiler(self) -> None:
        compiler = shutil.which("g++", path=os.defpath)
        if not compiler or Path(compiler).samefile(COMPILER):
            self.skipTest("there is no other compiler")
        if int(output_of(compiler, "-dumpversion").split(".")[0]) < 12:
            self.skipTest("the system's compiler is older than GCC 12")
        program = build_example(self.prefix, self.folder / "embed-system", compiler)
        check_example(program, self.folder / "run/model", self.answers)


if __name__ == "__main__":
    unittest.main(verbosity=2)
