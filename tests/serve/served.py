"""The models that the server's tests share. Running this file trains them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from program import MODEX, QUICKSTART, ROOT, ProgramTest

from server import Server

MODELS = Path(sys.argv[2])
FIRST, UPDATED, PAIRS = (MODELS / name / "model" for name in ("first", "updated", "pairs"))
INT8 = MODELS / "int8"
MARKUP = "<img src=x onerror=document.title='broken'>"
ALARM = "wake me at nine on friday"
NONSENSE = "wvb krrzt plmq"


class ServerTest(ProgramTest):
    def serve(self, model=FIRST, *options, **variables):
        environment = self.environment | variables
        server = self.enterContext(Server(MODEX, model, *options, environment=environment))
        # It ends by SIGKILL, so only its log shows what a sanitizer found.
        self.addCleanup(lambda: self.assertNotIn("Sanitizer:", server.log()))
        return server

    def parse(self, server, text):
        status, answer = server.call("/model/parse", {"text": text})
        self.assertEqual(status, 200, answer)
        return answer


def make_models():
    def modex(*arguments):
        environment = os.environ | {"MODEX_CACHE": str(MODELS / "cache")}
        subprocess.run([MODEX, *arguments], check=True, cwd=MODELS, env=environment)

    shutil.rmtree(MODELS, ignore_errors=True)
    shutil.copytree(ROOT / "examples/teams", MODELS / "teams")
    rows = "".join(f"show the [<b>tag : markup] page {n},{MARKUP}\n" for n in range(30))
    (MODELS / "teams/web.csv").write_text("text,intent\n" + rows)
    keys = ["model.architecture=adapter", "model.router=intents", "train.epochs=10"]
    modex("train", QUICKSTART, "--out", "first", "data.path=teams", *keys)
    modex("update", FIRST, "--data", ROOT / "examples/updates/alarm.csv", "--out", "updated")
    modex("export", FIRST, "--int8", "--out", INT8)
    modex("data", "generate", "--out", "pairs.jsonl", "--rows", "500")
    (MODELS / "pairs.yaml").write_text("task: nli\ndata: {path: pairs.jsonl}\ntrain: {epochs: 1}\n")
    modex("train", "pairs.yaml", "--out", "pairs", "routing.width=16")


if __name__ == "__main__":
    make_models()
