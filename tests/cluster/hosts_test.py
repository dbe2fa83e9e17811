"""launch/run on two hosts of two ranks each, with a network between them that fails."""

import json
import os
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from namespace_hosts import isolate_or_skip, running_hosts
from support import (
    CONFIG,
    ENDLESS,
    PATIENCE_SECONDS,
    enter_checkout,
    files_in,
    losses,
    output_of,
    saved_step,
    wait_until,
)

# All that `plan` expects to cross the network in a step.
PLANNED_BYTES = "bytes_between_nodes_per_step"
# An epoch has 25 steps.
SETTINGS = ("train.batch_size=24", "model.scratch.width=32", "model.scratch.inner_width=128")


class TwoHosts(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        enter_checkout(cls)
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="modex-")))
        cls.hosts = cls.enterClassContext(running_hosts(folder, 2))
        Path("my hosts").write_text("".join(f"{host.name} slots=2\n" for host in cls.hosts))

    def start(self, run: str, *settings: str, restarts: int = 0) -> subprocess.Popen[bytes]:
        launch = ("launch/run", "--hostfile", "my hosts", "--restarts", str(restarts))
        train = ("train", CONFIG, "--out", run, *SETTINGS, *settings)
        with Path(f"{run}.log").open("w") as log:
            job = subprocess.Popen(
                self.hosts[0].command(*launch, *train),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.addCleanup(job.wait)
        self.addCleanup(job.kill)
        return job

    def assert_ends(self, job: subprocess.Popen[bytes], run: str, status: int = 0) -> str:
        """Returns the log."""
        job.wait(PATIENCE_SECONDS)
        log = Path(f"{run}.log").read_text()
        self.assertEqual(job.returncode, status, log)
        self.assertEqual(list(Path().rglob(".modex-job.*")), [])
        return log

    def wait_for_save(self, job: subprocess.Popen[bytes], run: str) -> int:
        before = saved_step(run)
        wait_until("a checkpoint", lambda: saved_step(run) > before or job.poll() is not None)
        self.assertIsNone(job.poll(), Path(f"{run}.log").read_text())
        return saved_step(run)


class Parity(TwoHosts):
    def bytes_of_run(self, steps: int) -> int:
        run, before = f"{steps} steps", sum(host.bytes_sent() for host in self.hosts)
        self.assert_ends(self.start(run, f"train.stop_after_steps={steps}"), run)
        return sum(host.bytes_sent() for host in self.hosts) - before

    def planned_bytes(self, steps: int) -> float:
        plan = ("plan", CONFIG, "--ranks=4", "--ranks-per-node=2", f"--steps={steps}", "--json")
        return steps * json.loads(output_of("launch/run", *plan, *SETTINGS))[PLANNED_BYTES]

    def test_they_train_as_one_rank_does_and_send_what_was_planned(self) -> None:
        # The difference leaves out what starting and saving send.
        sent = self.bytes_of_run(20) - self.bytes_of_run(1)
        alone = ("train", CONFIG, "--out", "alone", *SETTINGS, "train.stop_after_steps=20")
        output_of("launch/run", *alone)
        self.assertEqual(len(losses("alone")), 20)
        for ours, theirs in zip(losses("20 steps"), losses("alone"), strict=True):
            for value, expected in zip(ours, theirs, strict=True):
                self.assertAlmostEqual(value / expected, 1, delta=1e-4, msg=(ours, theirs))

        print(f"sent {sent} bytes")
        planned = self.planned_bytes(20) - self.planned_bytes(1)
        print(f"planned {planned:.0f}")
        # Headers, acknowledgements and a few numbers that the ranks agree on come on top.
        self.assertGreaterEqual(sent, planned)
        self.assertLessEqual(sent, 1.15 * planned)


class CutLink(TwoHosts):
    def test_the_job_ends_on_both_sides_and_restarts_only_as_often_as_allowed(self) -> None:
        timeout = 5
        job = self.start("cut", *ENDLESS, f"parallel.timeout_seconds={timeout}", restarts=1)
        self.wait_for_save(job, "cut")
        self.assertEqual([len(host.processes("modex")) for host in self.hosts], [2, 2])
        self.hosts[1].cut_link()
        cut_at = time.monotonic()
        job.wait(timeout + 30)
        wait_until("the ranks to end", lambda: not any(h.processes("modex") for h in self.hosts))
        seconds = time.monotonic() - cut_at
        print(f"the job ended {seconds:.1f} s after the cut")
        self.assertLess(seconds, timeout + 30)
        self.assertNotIn(job.returncode, (0, 75))
        self.assertRegex(
            self.assert_ends(job, "cut", job.returncode),
            rf"(?s)waited over {timeout} s.*restart 1 of 1.*cannot reach host2.*not restarting",
        )


class Restarts(TwoHosts):
    def test_a_run_outlives_a_rank_and_then_a_host_and_ends_as_an_unbroken_one(self) -> None:
        settings = ("train.epochs=4", "train.patience=0", "checkpoint.every_steps=10")
        self.assert_ends(self.start("unbroken", *settings), "unbroken")

        job = self.start("broken", *settings, restarts=2)
        self.wait_for_save(job, "broken")
        os.kill(self.hosts[1].processes("modex")[0], signal.SIGKILL)
        log = Path("broken.log")
        wait_until("a restart", lambda: "resuming" in log.read_text() or job.poll() is not None)
        self.wait_for_save(job, "broken")
        self.hosts[1].kill("prted", "modex")

        self.assertRegex(
            self.assert_ends(job, "broken"),
            r"(?s)restart 1 of 2.*resuming from.*restart 2 of 2.*resuming from",
        )
        self.assertEqual(len(losses("broken")), 100)
        self.assertEqual(losses("broken"), losses("unbroken"))
        self.assertTrue(files_in("broken/model/units") == files_in("unbroken/model/units"))

    def test_a_run_that_diverges_is_not_restarted(self) -> None:
        job = self.start("diverged", "train.learning_rate=1e9", restarts=2)
        log = self.assert_ends(job, "diverged", status=1)
        self.assertIn("not finite", log)
        self.assertNotIn("restart", log)


if __name__ == "__main__":
    isolate_or_skip()
    unittest.main(verbosity=2)
