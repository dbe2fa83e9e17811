"""The tutorial's commands, as they are written, do what it says."""

import json
import os
import socket
import sys
from pathlib import Path

from program import MODEX, ROOT, ProgramTest, code_blocks, json_lines, main, needs_hub


class Tutorial(ProgramTest):
    @needs_hub
    def test_goes_from_the_teams_files_to_a_release(self):
        self.follow(code_blocks("tutorial.md", "sh"))

    def test_does_so_with_no_network(self):
        blocks = code_blocks("tutorial.md", "sh")
        blocks[1] = blocks[1].replace("recommended", "quickstart").replace(" train.epochs=4", "")
        self.environment["HF_HUB_OFFLINE"] = "1"
        self.follow(blocks)

    def follow(self, blocks):
        for name in ("configs", "examples"):
            (self.folder / name).symlink_to(ROOT / name)
        folders = [MODEX.parent, os.environ["PATH"], Path(sys.executable).parent]
        self.environment["PATH"] = os.pathsep.join(map(str, folders))
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = str(free.getsockname()[1])
        blocks[-1] = "export no_proxy=*; trap 'kill $!' EXIT\n" + blocks[-1].replace("5005", port)
        outputs = [self.run_program("bash", "-eo", "pipefail", "-c", block) for block in blocks]
        _, trained, _, composed, compared, _, shipped, served = outputs

        self.assertEqual(json.loads(trained.splitlines()[-1])["intent"]["name"], "alarm_set")
        for domain in ("alarm", "lists"):
            self.assertIn(f"{domain}: replaced", composed)
            self.assertIn(f"fixed in {domain}", compared)
        intents = [answer["intent"]["name"] for answer in json_lines(shipped)]
        self.assertEqual(intents, ["alarm_snooze", "lists_share"])
        self.assertEqual(json.loads(served)["intent"]["name"], "alarm_snooze")

        # A team's file alone gave its update the rows that it has in the whole corpus.
        runs = self.folder / "runs/tutorial"
        again = self.modex("update", runs / "v2", "--data", runs / "v2.h5", "--out", "again")
        self.assertIn("no change", again)
        texts = ["snooze until seven", "share my camping list"]
        safe = json_lines(self.modex("predict", runs / "v2-safe", lines=texts))
        self.assertEqual(safe[0]["intent"]["name"], "alarm_snooze")
        self.assertNotEqual(safe[1]["intent"]["name"], "lists_share")


if __name__ == "__main__":
    main()
