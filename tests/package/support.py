"""Running an installed modex, far from the checkout and with none of the build's variables."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["MODEX_TEST_BUILD"])
CMAKE = Path(os.environ["MODEX_TEST_CMAKE"])
# The environment that launch/setup made, if the build is in one.
PINNED = CMAKE.parents[1] if (CMAKE.parents[1] / ".complete").exists() else None
TEXTS = "wake me at nine on friday\nwill it rain in lisbon tomorrow\nspiel 音乐 für mich\n"
FEW_STEPS = ("train.epochs=3", "device=cpu", "parallel.threads=1")


def attempt(*command: str | Path, text: str = "", **variables: str | Path):
    unset = ("LD_LIBRARY_PATH", "MODEX_BUILD", "MODEX_MPI", "CMAKE_PREFIX_PATH")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    return subprocess.run(
        command, input=text, capture_output=True, encoding="utf-8", env=environment | variables
    )


def output_of(*command: str | Path, text: str = "", **variables: str | Path) -> str:
    done = attempt(*command, text=text, **variables)
    assert done.returncode == 0, f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


def enter_empty_folder(case: type[unittest.TestCase]) -> Path:
    folder = Path(case.enterClassContext(tempfile.TemporaryDirectory(prefix="modex-"))).resolve()
    os.chdir(folder)
    case.addClassCleanup(os.chdir, SOURCE)
    return folder


def predictions(*command: str | Path) -> list[dict]:
    answers = [json.loads(line) for line in output_of(*command, text=TEXTS).splitlines()]
    assert [answer["text"] for answer in answers] == TEXTS.splitlines(), answers
    return answers


def train_and_predict(prefix: Path, run: Path) -> list[dict]:
    """With the installed config, which names the installed corpus."""
    modex, config = prefix / "bin/modex", prefix / "share/modex/configs/quickstart.yaml"
    output_of(modex, "train", config, "--out", run, *FEW_STEPS, MODEX_CACHE=run.parent / "cache")
    answers = predictions(modex, "predict", run / "model")
    assert answers[0]["domain"]["name"] == "alarm", answers
    return answers


def loaded_libraries(program: Path) -> dict[str, str]:
    return dict(re.findall(r"(\S+) => (.+?)(?: \(0x.*)?$", output_of("ldd", program), re.M))
