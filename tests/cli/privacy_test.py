"""What modex writes gives users' text to nobody who could not read it before."""

import json
import os
import shutil
import stat
import unittest

from program import QUICKSTART, ROOT, ProgramTest, main

SMALL = ("model.scratch.width=16", "model.scratch.inner_width=32", "train.epochs=1")
PAIRS = (
    ROOT / "configs/sci.yaml",
    "routing.width=8",
    "routing.dispatcher=none",
    "train.stop_after_steps=1",
)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


class PrivacyTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.umask, os.umask(0o022))

    def source(self, name, mode, example="teams/alarm.csv", more=""):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text((ROOT / "examples" / example).read_text() + more)
        path.chmod(mode)
        return path

    def modes_in(self, name):
        """Without the logs and the lock, which hold no text."""
        files = [path for path in (self.folder / name).rglob("*") if path.is_file()]
        plain = (".lock", "metrics.jsonl", "events.")
        return {mode_of(path) for path in files if not path.name.startswith(plain)}

    def imported(self, *sources):
        self.modex("data", "import", *sources, "--out", "store.h5")
        return self.folder / "store.h5"

    def train(self, source):
        self.modex("train", QUICKSTART, "--out", "run", f"data.path={source}", *SMALL)

    def test_a_store_follows_the_least_readable_source(self):
        public = self.source("weather.csv", 0o644, "teams/weather.csv")
        self.assertEqual(mode_of(self.imported(public)), 0o644)
        self.assertEqual(mode_of(self.imported(public, self.source("alarm.csv", 0o600))), 0o600)
        self.source("closed/alarm.csv", 0o644).parent.chmod(0o700)
        self.assertEqual(mode_of(self.imported("closed")), 0o600)
        pairs = self.source("pairs.jsonl", 0o600, "implicatives.jsonl")
        self.assertEqual(mode_of(self.imported(pairs)), 0o600)

    @unittest.skipIf(os.geteuid() != 0, "it takes root to give a file to any group")
    def test_a_groups_text_stays_in_that_group(self):
        alarm = self.source("alarm.csv", 0o640)
        weather = self.source("weather.csv", 0o640, "teams/weather.csv")
        os.chown(alarm, -1, 4001)
        os.chown(weather, -1, 4002)
        store = self.imported(alarm)
        self.assertEqual((mode_of(store), store.stat().st_gid), (0o640, 4001))
        self.assertEqual(mode_of(self.imported(alarm, weather)), 0o600)

    def test_all_that_comes_of_a_private_source_is_private(self):
        source = self.source("rows.jsonl", 0o644, "assistant.jsonl")
        self.modex("data", "inspect", source)
        self.assertEqual(self.modes_in("cache"), {0o644})
        source.chmod(0o600)
        self.train(source)
        team = self.source("alarm.csv", 0o644, "updates/alarm.csv")
        self.modex("update", "run/model", "--data", team, "--out", "update", "train.epochs=1")
        self.modex("compose", "run/model", "--take", "alarm=update/model", "--out", "compose")
        self.modex("grow", "run/model", "--experts", "alarm=2", "--out", "grow")
        self.modex("export", "run/model", "--domain", "alarm", "--out", "export")
        for name in ("cache", "run", "update", "compose", "grow", "export"):
            self.assertEqual(self.modes_in(name), {0o600}, name)

    def test_a_public_model_stays_public_but_its_mistakes_on_private_rows_do_not(self):
        self.train(self.source("public.csv", 0o644))
        self.assertEqual(self.modes_in("run"), {0o644})
        private = self.source("private.csv", 0o600)
        self.modex("eval", "run/model", "--data", private, "--out", "report")
        self.assertEqual(self.modes_in("report"), {0o600})
        (self.folder / "run/model/samples.json").chmod(0o600)
        self.modex("export", "run/model", "--out", "export")
        self.assertEqual(self.modes_in("export"), {0o644})

    def test_a_scratch_vocabulary_has_no_word_of_a_few_utterances(self):
        texts = ["password hunterxq", "zqxjv zqxjv zqxjv zqxjv", "a kvothe", "the kvothe"]
        texts += ["pin wyxzo", "pin wyxzo", "PIN  wyxzo", "pin wyxzo!", "pin wyxzo?"]
        texts += ["密码是龘靐齉", "a quokka", "the quokka", "my quokka"]
        labels = {"scenario": "alarm", "intent": "alarm_set", "partition": "train"}
        rows = [json.dumps(labels | {"utt": text, "annot_utt": text}) + "\n" for text in texts]
        self.train(self.source("rows.jsonl", 0o644, "assistant.jsonl", "".join(rows)))
        self.modex("export", "run/model", "--domain", "alarm", "--out", "export")
        exported = (self.folder / "export/sentencepiece.bpe.model").read_bytes()
        for secret in ("hunt", "xq", "zqx", "kvo", "wyx", "龘靐"):
            self.assertNotIn(secret.encode(), exported)
        tokens = json.loads((self.folder / "export/tokenizer.json").read_text())["model"]["vocab"]
        self.assertLessEqual({"▁quokka", "▁alarm"}, set(tokens))

    def test_a_pair_model_lists_no_word_of_one_premise(self):
        first = json.loads((ROOT / "examples/implicatives.jsonl").read_text().partition("\n")[0])
        secret = first | {"premise": "my password is hunterxq"}
        rows = [json.dumps(secret | {"hypothesis": f"hunterxq is {n}"}) + "\n" for n in "abcdef"]
        source = self.source("pairs.jsonl", 0o600, "implicatives.jsonl", "".join(rows))
        (self.folder / "vectors.txt").write_text("to 1 2\npassword 3 4\n")
        for more, kept in (((), "to"), (("data.embeddings=vectors.txt",), "password")):
            self.modex("train", *PAIRS, "--out", "run", f"data.path={source}", *more)
            words = json.loads((self.folder / "run/model/vocabulary.json").read_text())
            self.assertIn(kept, words)
            self.assertNotIn("hunterxq", words)
            self.assertEqual(self.modes_in("run") | self.modes_in("cache"), {0o600})
            shutil.rmtree(self.folder / "run")


if __name__ == "__main__":
    main()
