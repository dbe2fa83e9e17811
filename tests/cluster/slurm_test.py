"""The shipped job scripts under a real Slurm, with modex or, for its failures, a stand-in."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import unittest
from pathlib import Path

from loopback_slurm import cancel_all_jobs, job_field, missing_programs, running_slurm
from support import (
    CONFIG,
    ENDLESS,
    PATIENCE_SECONDS,
    enter_checkout,
    files_in,
    losses,
    output_of,
    saved_step,
    wait_for_progress,
    wait_until,
    write_program,
)

SKIPPED = 77
ENDED = ("COMPLETED", "FAILED", "CANCELLED")
ON_CPUS = ("--gpus-per-node=0", "--nodes=1")


def submit(*arguments: str, **variables: str) -> str:
    settings = (f"{name}={value}" for name, value in variables.items())
    return output_of("env", *settings, "slurm/submit", "--parsable", *arguments).strip()


def stand_in(name: str, script: str) -> dict[str, str]:
    """The variables for a job whose modex is that script."""
    write_program(Path(name, "modex"), script)
    return {"MODEX_BUILD": str(Path(name).resolve())}


def log_of(job: str) -> str:
    return Path(f"slurm-{job}.out").read_text()


class SlurmTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        root = enter_checkout(cls)
        cls.enterClassContext(running_slurm(root.parent / "slurm"))
        Path("my site").write_text(
            "cpu_jobs=(--ntasks-per-node=2 --cpus-per-task=1)\nmax_idle_starts=2\nmax_restarts=1\n"
        )
        os.environ["MODEX_SITE"] = str(root / "my site")

    def tearDown(self) -> None:
        cancel_all_jobs()

    def assert_ends(self, job: str, state: str, restarts: int) -> None:
        wait_until(f"job {job} to end", lambda: job_field(job, "JobState") in ENDED)
        found = job_field(job, "JobState"), int(job_field(job, "Restarts"))
        self.assertEqual(found, (state, restarts), log_of(job))

    def start_again(self, job: str, restarts: int = 1) -> None:
        """Waits until the job is requeued, and cuts short the two minutes that Slurm holds it."""

        def left_its_node() -> bool:
            state = job_field(job, "JobState")
            requeued = int(job_field(job, "Restarts")) >= restarts
            return state in ENDED or (state == "PENDING" and requeued)

        wait_until(f"job {job} to leave its node", left_its_node)
        self.assertEqual(job_field(job, "JobState"), "PENDING", log_of(job))
        # A node refuses a job in the second in which it last ended there.
        output_of("scontrol", "update", f"job={job}", "StartTime=now+1")

    def kill_a_rank(self, job: str) -> None:
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                variables = os.fsdecode((process / "environ").read_bytes()).split("\0")
                ours = (f"SLURM_CONF={os.environ['SLURM_CONF']}", f"SLURM_JOB_ID={job}")
                if {*ours, "OMPI_COMM_WORLD_RANK=1"} <= set(variables):
                    os.kill(int(process.name), signal.SIGKILL)
                    return
        self.fail(f"job {job} has no rank 1")

    def test_a_job_requeues_after_a_warning_and_a_dead_rank_and_ends_as_an_unbroken_run(
        self,
    ) -> None:
        settings = ("train.epochs=12", "train.patience=0")
        output_of("launch/run", "-n", "2", "train", CONFIG, "--out", "unbroken", *settings)

        job = output_of(
            *("sbatch", "--parsable", "--ntasks-per-node=2", "slurm/cpu.sbatch"),
            *(CONFIG, "--out", "my run", *settings),
        ).strip()
        wait_for_progress("my run")
        output_of("scancel", "--batch", "--signal=USR1", job)
        self.start_again(job)
        saved = saved_step("my run")
        wait_until("the second start", lambda: "resuming" in log_of(job))
        wait_for_progress("my run")
        self.kill_a_rank(job)
        self.start_again(job, restarts=2)
        self.assert_ends(job, "COMPLETED", restarts=2)

        self.assertRegex(log_of(job), rf"(?s)start 1,.*start 2,.*resuming from .*step-{saved}\n")
        self.assertEqual(len(losses("my run")), 12 * 19)
        self.assertEqual(losses("my run"), losses("unbroken"))
        self.assertTrue(files_in("my run/model/units") == files_in("unbroken/model/units"))

    def test_preemption_and_scancel_save_but_only_preemption_requeues(self) -> None:
        job = submit("cpu", CONFIG, "--out", "preempted", *ENDLESS)
        wait_for_progress("preempted")
        output_of("sbatch", "--partition=urgent", "--exclusive", "--wrap=true")
        self.start_again(job)
        self.assertEqual(saved_step("preempted"), len(losses("preempted")), log_of(job))

        wait_for_progress("preempted")
        output_of("scancel", job)
        self.assert_ends(job, "CANCELLED", restarts=1)
        self.assertEqual(saved_step("preempted"), len(losses("preempted")), log_of(job))

    def test_jobs_that_fail_or_get_nowhere_stop_coming_back(self) -> None:
        failing = submit("cpu", CONFIG, "--out=failing", **stand_in("fails", "exit 1"))
        # As while modex loads its libraries, the warning kills it.
        loading = stand_in("loads", 'scancel -b -s USR1 "$SLURM_JOB_ID"; exec sleep 100')
        idle = submit("cpu", CONFIG, "--out=idle", **loading)
        dying = submit("cpu", CONFIG, "--out=dying", **stand_in("dies", "kill -KILL $$"))
        diverging = submit("cpu", CONFIG, "--out=diverging", "train.learning_rate=1e9")
        self.start_again(idle)
        self.start_again(dying)
        self.assert_ends(dying, "FAILED", restarts=1)
        self.assertIn("all 1 restarts are used", log_of(dying))
        self.assert_ends(diverging, "FAILED", restarts=0)
        self.assertIn("not finite", log_of(diverging))
        self.assert_ends(failing, "FAILED", restarts=0)
        self.assert_ends(idle, "FAILED", restarts=1)
        self.assertIn("2 starts in a row saved no new checkpoint", log_of(idle))

    def test_ranks_that_mpi_did_not_join_are_refused(self) -> None:
        train = [os.environ["MODEX_TEST_PROGRAM"], "train", CONFIG, "--out", "apart"]
        done = subprocess.run(
            ["srun", "--mpi=none", "-n", "2", *train],
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertIn("but MPI's world has one rank", done.stderr)
        self.assertFalse(Path("apart").exists())

    def test_an_array_trains_each_line_and_leaves_its_text_alone(self) -> None:
        corpus = "$(touch ran) *.jsonl"
        Path(corpus).write_bytes(Path("examples/assistant.jsonl").read_bytes())
        Path("my lines").write_text(
            f"\ufeff# Seeds\nseed=5\r\n\nseed=6 'data.path={corpus}'\n--help\n"
        )
        job = submit(
            *(*ON_CPUS, "--ntasks-per-node=1", "array", CONFIG, "my lines", "--out", "my study"),
            *("seed=1", "train.stop_after_steps=2"),
        )
        for line, seed in ((2, 5), (4, 6)):
            self.assert_ends(f"{job}_{line}", "COMPLETED", restarts=0)
            self.assertIn(f"seed: {seed}", Path(f"my study/line-{line}/config.yaml").read_text())
        self.assertIn(corpus, Path("my study/line-4/config.yaml").read_text())
        self.assert_ends(f"{job}_5", "FAILED", restarts=0)
        self.assertIn("my lines:5: '--help' is not key=value", log_of(f"{job}_5"))
        self.assertEqual(sorted(os.listdir("my study")), ["line-2", "line-4"])
        self.assertFalse(Path(f"slurm-{job}_1.out").exists())
        self.assertFalse(Path("ran").exists())

    def test_an_array_splits_a_study_and_a_stopped_task_requeues(self) -> None:
        Path("my grid").write_text(
            f"base: {CONFIG}\nset: {{model.architecture: dense}}\nseeds: [1, 2, 3]\n"
        )
        study = (*ON_CPUS, "--ntasks-per-node=1", "study", "my grid", "--tasks", "2")
        job = submit(*study, "--out", "my cells", "train.epochs=1")
        for task, seeds in ((0, ["1", "3"]), (1, ["2"])):
            self.assert_ends(f"{job}_{task}", "COMPLETED", restarts=0)
            ran = re.findall(r"(?m)^study: .*-seed(\d)-", log_of(f"{job}_{task}"))
            self.assertEqual(ran, seeds)
        self.assertEqual(len(list(Path("my cells").glob("runs/*/run/summary.json"))), 3)
        self.assertTrue(Path("my cells/report.html").exists())

        job = submit("--array=1", *study, "--out", "no time", "train.stop_after_minutes=1e-9")
        self.start_again(f"{job}_1")
        self.assert_ends(f"{job}_1", "FAILED", restarts=1)
        self.assertIn("2 starts in a row saved no new checkpoint", log_of(f"{job}_1"))

    def test_gpu_scripts_are_accepted_and_jobs_never_build(self) -> None:
        jobs = [
            output_of(
                *("sbatch", "--parsable", *ON_CPUS, "--export=ALL,MODEX_BUILD=absent"),
                *(f"slurm/{name}.sbatch", CONFIG, "--out", name),
            ).strip()
            for name in ("gpu", "multi-node", "acceptance")
        ]
        for job in jobs:
            self.assert_ends(job, "FAILED", restarts=0)
            self.assertIn("there is no absent/modex; run launch/setup", log_of(job))
        self.assertFalse(Path("absent").exists())


if __name__ == "__main__":
    required = os.environ.get("MODEX_TEST_SLURM") == "1"
    if missing := missing_programs():
        print(f"Slurm is not installed: there is no {', '.join(missing)}")
        sys.exit(1 if required else SKIPPED)
    if not required and "MODEX_TEST_OWN_NETWORK" not in os.environ:
        print(
            "Other users of this machine could reach the test's Slurm; MODEX_TEST_SLURM=1 runs it"
        )
        sys.exit(SKIPPED)
    unittest.main(verbosity=2)
