"""Asks a job to stop, by signals to one rank and by its time budget, along one run."""

import random
import time
from signal import SIGINT, SIGTERM, SIGUSR1, Signals

from file_faults import hold_save
from job import Job
from training import (
    EVERY_STEPS,
    STEPS_PER_EPOCH,
    STOPPED,
    Training,
    option_parser,
    temporary_training,
)


def check_saved_and_stopped(job: Job, cause: str, without_steps: int = 0) -> None:
    job.wait()
    step = job.last_step() or without_steps
    job.check_exit(STOPPED, f"stopped after step {step} {cause}")
    # Had the ranks saved different steps, this one would lack files or the result would differ.
    assert job.run.newest_step() == step, f"stopped at {step}, saved {job.run.saved_steps()}"
    assert not job.run.saves_in_progress()


def save_after(step: int) -> int:
    return (step // EVERY_STEPS + 1) * EVERY_STEPS


def signal_at_a_random_moment(
    training: Training, rng: random.Random, rank: int, number: Signals
) -> None:
    print(f"{number.name} to rank {rank}", flush=True)
    step = training.run.newest_step() + rng.randint(1, 3)
    with training.resume(fault=hold_save(save_after(step))) as job:
        job.wait_for_step(step)
        time.sleep(rng.uniform(0, 0.005))  # Somewhere within a step.
        assert job.signal_rank(rank, number)
        job.release()
        check_saved_and_stopped(job, "on a signal")


def signal_twice_during_a_save(training: Training) -> None:
    print("SIGTERM, twice, to a rank that is writing its shards", flush=True)
    with training.resume(fault=hold_save(save_after(training.run.newest_step()), rank=1)) as job:
        job.wait_for_fault()
        for _ in range(2):
            assert job.run.saves_in_progress()
            assert job.signal_rank(1, SIGTERM)
            # Or the kernel would merge the two.
            job.wait_for(lambda: not job.has_pending_signal(1), "the signal to be handled")
        job.release()
        check_saved_and_stopped(job, "on a signal")


def run_out_of_time(training: Training) -> None:
    print("the time budget ends", flush=True)
    # At an epoch's last step, the job ends that epoch and is then out of time, with no new step.
    resumed_at = training.run.newest_step()
    at_epoch_end = resumed_at % STEPS_PER_EPOCH == 0
    with training.resume("train.stop_after_minutes=1e-6") as job:
        check_saved_and_stopped(job, "as its time is up", resumed_at if at_epoch_end else 0)


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    with temporary_training(options) as training:
        signal_at_a_random_moment(training, rng, 1, SIGUSR1)
        signal_at_a_random_moment(training, rng, 0, SIGTERM)
        signal_at_a_random_moment(training, rng, 1, SIGINT)
        signal_twice_during_a_save(training)
        run_out_of_time(training)
        training.finish_as_unbroken()


if __name__ == "__main__":
    main()
