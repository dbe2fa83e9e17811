"""A model with more domains than its process may have open files."""

import json
import shutil
import subprocess

from program import MODEX, QUICKSTART, ProgramTest, json_lines, main

DOMAINS = 130  # Enough for the router to be fitted by mini-batches.
TINY = ["model.scratch.width=32", "model.scratch.inner_width=16", "train.learning_rate=2e-2"]


def word(domain):
    return "".join("bdfgklmnps"[int(n)] + "aeiou"[int(n) % 5] for n in f"{domain:03}")


def rows_of(domain):
    labels = {"domain": f"d{domain}", "intent": f"i{domain}", "partition": "train"}
    return [json.dumps(labels | {"text": f"{verb} {word(domain)}"}) + "\n" for verb in "abcdef"]


class ManyDomains(ProgramTest):
    def test_it_is_updated_and_then_served_with_few_descriptors(self):
        rows = [row for domain in range(1, DOMAINS) for row in rows_of(domain)]
        (self.folder / "old.jsonl").write_text("".join(rows))
        (self.folder / "new.jsonl").write_text("".join(rows_of(0)))
        keys = ("data.path=old.jsonl", "train.epochs=1", "train.batch_size=64", *TINY)
        self.modex("train", QUICKSTART, "--out", "old", *keys)
        self.environment["MODEX_TERMINAL"] = "1"
        update = subprocess.run(
            [MODEX, "update", "old/model", "--data", "new.jsonl", "--out", "new", "train.epochs=1"],
            capture_output=True,
            text=True,
            cwd=self.folder,
            env=self.environment,
        )
        self.assertEqual(update.returncode, 0, update.stderr)
        self.assertRegex(update.stderr, r"router: \d+ utterances encoded")

        texts = [f"a {word(domain)}" for domain in range(DOMAINS)]
        expected = json_lines(self.modex("predict", "new/model", lines=texts))
        self.assertGreater(len({answer["domain"]["name"] for answer in expected}), 64)
        limited = ["bash", "-c", 'ulimit -n 48 && exec "$@"', "-", MODEX, "predict", "new/model"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(limited, cwd=self.folder, **pipes) as server:
            print(texts[0], file=server.stdin, flush=True)
            first = server.stdout.readline()
            shutil.rmtree(self.folder / "new")
            rest, _ = server.communicate("\n".join(texts[1:]))
        self.assertEqual(server.returncode, 0)
        found = [answer["intent"]["name"] for answer in json_lines(first + rest)]
        self.assertEqual(found, [answer["intent"]["name"] for answer in expected])


if __name__ == "__main__":
    main()
