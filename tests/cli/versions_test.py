"""bench/versions.py, which compares a study's models row by row, agrees with `modex diff`."""

import json
import math
import re
import sys

from program import MODEX, QUICKSTART, ROOT, ProgramTest, main

DATA = ROOT / "examples/assistant.jsonl"
# Too few epochs to get all rows right, so that the models differ.
STUDY = f"""
base: {QUICKSTART}
set: {{train.epochs: 2}}
variants:
  Dense: {{model.architecture: dense}}
  Low-rank: {{model.architecture: lowrank}}
timesteps: [0, 1, 2, 3, 4]
"""
LAST_LINE = re.compile(
    r"t=4: exact match (\S+)%, lead (\S+)% ± (\S+)%, memory \S+x, broke (\d+) of (\d+)"
)


class Versions(ProgramTest):
    def diff(self, old, new):
        return json.loads(self.modex("diff", old, new, "--data", DATA, "--split", "dev", "--json"))

    def test_leads_and_breakage_are_those_of_diff(self):
        (self.folder / "study.yaml").write_text(STUDY)
        self.modex("study", "study.yaml", "--out", "study")
        script = ROOT / "bench/versions.py"
        report = self.run_program(sys.executable, script, "--modex", MODEX, "--data", DATA, "study")
        dense, low_rank = ([*map(float, line)] for line in LAST_LINE.findall(report))
        first, second = sorted((self.folder / "study/runs").iterdir())

        between = self.diff(first / "t4/model", second / "t4/model")
        rows, fixes, regressions = (between[key] for key in ("count", "fixes", "regressions"))
        self.assertGreater(min(fixes, regressions), 0)
        lead = (fixes - regressions) / rows
        margin = 1.96 * math.sqrt(((fixes + regressions) / rows - lead**2) / rows)
        expected = (between["new_exact_match"], lead, margin)
        for printed, share in zip(low_rank[:3], expected, strict=True):
            self.assertAlmostEqual(printed, 100 * share, delta=0.006)

        schedule = json.loads((first / "t4/summary.json").read_text())["schedule"]
        touched = {new["domain"] for new in schedule["added_intents"] if new["timestep"] == 4}
        for chain, printed in ((first, dense), (second, low_rank)):
            domains = self.diff(chain / "t3/model", chain / "t4/model")["domains"]
            untouched = [scores for name, scores in domains.items() if name not in touched]
            broken = sum(scores["regressions"] for scores in untouched)
            right = sum(round(scores["count"] * scores["old_exact_match"]) for scores in untouched)
            self.assertEqual(printed[3:], [broken, right])
        self.assertGreater(dense[3], 0)


if __name__ == "__main__":
    main()
