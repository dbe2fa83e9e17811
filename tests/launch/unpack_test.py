"""A bundle's script unpacks nothing outside its own folder, whatever names its archive has."""

import hashlib
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "launch/offline/unpack.sh"


def member(name: str, kind: bytes = tarfile.REGTYPE, link: str | Path = "") -> tarfile.TarInfo:
    info = tarfile.TarInfo(name)
    info.type, info.linkname, info.size = kind, str(link), int(kind == tarfile.REGTYPE)
    return info


class UnpackTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.kept = self.folder / "kept"
        self.kept.write_text("mine")

    def unpack(self, *members: tarfile.TarInfo) -> int:
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:xz") as tar:
            for info in members:
                tar.addfile(info, io.BytesIO(b"x"))
        archive = buffer.getvalue()
        script = SCRIPT.read_text().replace("@DIGEST@", hashlib.sha256(archive).hexdigest()[:8])
        bundle = self.folder / "bundle.sh"
        bundle.write_bytes(script.replace("@BYTES@", str(len(archive))).encode() + archive)
        environment = os.environ | {"MODEX_PYTHON": sys.executable}
        done = subprocess.run(["bash", bundle, "--unpack"], cwd=self.folder, env=environment)

        others = {path.name for path in self.folder.iterdir() if not path.is_dir()}
        self.assertEqual(others, {"kept", "bundle.sh"})
        self.assertEqual((self.kept.read_text(), self.kept.stat().st_nlink), ("mine", 1))
        return done.returncode

    def test_plain_files_arrive(self) -> None:
        self.assertEqual(self.unpack(member("launch/check")), 0)
        self.assertEqual(len(list(self.folder.glob("modex-bundle-*/launch/check"))), 1)

    def test_names_that_climb_are_refused_and_leave_nothing(self) -> None:
        self.assertNotEqual(self.unpack(member("a"), member("../kept"), member("a/../../new")), 0)
        self.assertEqual(list(self.folder.glob("modex-bundle-*")), [])

    def test_absolute_names_stay_inside(self) -> None:
        self.unpack(member(str(self.kept)), member(str(self.folder / "new")))

    def test_links_lead_nothing_out(self) -> None:
        for door in (self.folder, ".."):
            link = member("door", tarfile.SYMTYPE, door)
            self.unpack(link, member("door/kept"), member("door/new"))
        for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE):
            for target in (self.kept, "../kept"):
                self.unpack(member("file", kind, target), member("file"))


if __name__ == "__main__":
    unittest.main(verbosity=2)
