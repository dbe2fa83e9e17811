"""Running modex from a test, which is started as python NAME_test.py MODEX [MORE PROGRAMS...]."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODEX = Path(sys.argv[1]).resolve()
QUICKSTART = ROOT / "configs/quickstart.yaml"
needs_hub = unittest.skipIf(
    os.environ.get("MODEX_TEST_HUB") != "1", "set MODEX_TEST_HUB=1 to download encoders"
)


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = os.environ | {"MODEX_CACHE": str(self.folder / "cache")}

    def run_program(self, *command, lines=()):
        result = subprocess.run(
            command,
            input="".join(line + "\n" for line in lines),
            capture_output=True,
            encoding="utf-8",
            cwd=self.folder,
            env=self.environment,
            timeout=240,
            check=False,
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def modex(self, *arguments, lines=()):
        return self.run_program(MODEX, *arguments, lines=lines)


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def code_blocks(page, language):
    blocks = (ROOT / "docs" / page).read_text(encoding="utf-8").split("```")[1::2]
    return [block.partition("\n")[2] for block in blocks if block.startswith(language + "\n")]


def main():
    unittest.main(argv=sys.argv[:1], module="__main__")
