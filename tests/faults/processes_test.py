"""Ends mpirun, stops a rank and starts a second job, along one run."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor

from file_faults import hold_save
from lost_work import earliest_allowed_step
from training import BAD_INPUT, FAILED, Training, option_parser, temporary_training


def end_mpirun(training: Training, number: signal.Signals, step: int, held_save: int) -> None:
    print(f"{number.name} to mpirun", flush=True)
    with training.resume(fault=hold_save(held_save)) as job:
        job.wait_for_step(step)
        job.launcher.send_signal(number)
        # The save stays held, so the ranks cannot leave by finishing the run.
        assert job.wait() != 0
        allowed = earliest_allowed_step(training.unbroken(), job.last_step())
        assert training.run.newest_step() >= allowed, training.run.saved_steps()


def second_job_is_refused_and_the_first_finishes(training: Training) -> None:
    print("a second job", flush=True)
    run = training.run
    with training.resume(fault=hold_save(44)) as first:
        first.wait_for_fault()
        with training.start() as second:
            second.check_exit(BAD_INPUT, f"another job is training in {run.path}")
        assert run.saves_in_progress(), "the second job cleared away the first one's save"
        first.release()
        first.check_exit(0)
        run.check_same_result(training.unbroken())


def stuck_rank_ends_the_job(training: Training) -> None:
    print("a stuck rank", flush=True)
    # The deadline also applies to the healthy steps before, so it allows for a busy machine.
    with training.resume("parallel.timeout_seconds=4", fault=hold_save(8, rank=1)) as job:
        job.wait_for_fault()
        assert job.signal_rank(1, signal.SIGSTOP)
        job.check_exit(FAILED, "a rank is stuck, or parallel.timeout_seconds is too low")
        assert re.search(r"rank 0 waited over 4 s for \w[^;]+;", job.output())
        assert training.run.newest_step() == 4, training.run.saved_steps()
    training.finish_as_unbroken()


def main() -> None:
    options = option_parser(__doc__).parse_args()
    with temporary_training(options) as training, ThreadPoolExecutor() as pool:
        training.unbroken()
        # It mostly waits, so it runs beside the others, in a folder of its own.
        stuck = pool.submit(stuck_rank_ends_the_job, training.in_folder("stuck"))
        end_mpirun(training, signal.SIGTERM, step=14, held_save=16)
        end_mpirun(training, signal.SIGKILL, step=26, held_save=28)
        second_job_is_refused_and_the_first_finishes(training)
        stuck.result()


if __name__ == "__main__":
    main()
