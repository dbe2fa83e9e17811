#!/usr/bin/env python3
"""Kills a random rank again and again, restarting the same `train` command each time.

The job must end within a deadline, the next must load without a warning, the lost work must be
within its bound, and the finished run must be bit-identical to an unbroken one. If a run finishes
before the kills are used up, it is checked and another begins. The seed fixes the ranks and the
moments aimed at; which instruction a kill lands on depends on the machine. A job spends much of its
time waiting for mpirun and the disk, so --jobs runs several side by side, each in its own folder.
Most of its processor time goes into loading libraries, which --fork-server does only once.
"""

import random
import signal
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from threading import Event

from job import Job, wait_until
from lost_work import earliest_allowed_step
from training import (
    EPOCHS,
    EVERY_STEPS,
    STEPS_PER_EPOCH,
    Training,
    option_parser,
    temporary_training,
)

# Each run that finishes is compared with the unbroken one, so many short runs check the most.
MOST_EPOCHS = 20


class Moment(Enum):
    SAVING = "saving"
    TRAINING = "training"
    STARTING = "starting"


# In turn rather than drawn, so that a short test has each.
MOMENTS = (Moment.SAVING, Moment.TRAINING, Moment.SAVING, Moment.STARTING, Moment.TRAINING)


@dataclass(frozen=True)
class Kill:
    during_save: bool
    steps_lost: int
    seconds_to_end: float


def wait_for_moment(job: Job, moment: Moment, rank: int, rng: random.Random, start: float) -> None:
    """It returns early if the job ends. The sleeps spread the kills out, over `start` at first."""
    steps, fraction = rng.randint(1, 3 * EVERY_STEPS), rng.random()
    if moment is Moment.STARTING:
        wait_until(lambda: job.pid_of(rank) or not job.running(), "the rank to start")
        time.sleep(start * fraction)
        return
    # The first step also shows that an earlier job's unfinished save has been cleared away.
    wait_until(lambda: len(job.steps()) >= steps or not job.running(), f"{steps} steps", 0.005)
    time.sleep(0.03 * fraction)
    if moment is Moment.SAVING:
        wait_until(lambda: job.run.saves_in_progress() or not job.running(), "a save")


def kill_once(
    training: Training, settings: list[str], moment: Moment, rng: random.Random
) -> Kill | None:
    """Returns None if the run finished first."""
    run, rank = training.run, rng.randrange(training.ranks)
    with training.resume(*settings) as job:
        wait_for_moment(job, moment, rank, rng, 0.3 if training.client else 1.2)
        saves = run.saves_in_progress() if job.steps() else set()
        was_alive = job.signal_rank(rank, signal.SIGKILL)
        killed_at = time.monotonic()
        during_save = bool(saves & run.saves_in_progress())
        status = job.wait()
        seconds = time.monotonic() - killed_at
        if (run.path / "summary.json").exists():
            return None
        if training.options.copied and job.steps():
            assert "copies: " in job.output(), "this layout copies no expert"
        assert was_alive, "the rank had ended by itself"
        assert status != 0, "the killed job reported success"
        last, newest = job.last_step(), run.newest_step()
        allowed = earliest_allowed_step(training.unbroken(), last, training.options.background)
        assert newest >= allowed, f"killed after step {last}, with {newest} saved, not {allowed}"
    print(
        f"rank {rank} killed while {moment.value}: status {status}, logged {last}, saved {newest}"
        + (", save in progress" if during_save else ""),
        flush=True,
    )
    return Kill(during_save, max(last - newest, 0), seconds)


def kill_repeatedly(
    first: Training, count: int, rng: random.Random, ended: Event
) -> tuple[list[Kill], int]:
    """Returns the kills, and how many runs they took. It gives up once `ended` is set."""
    settings = [] if first.options.background else ["checkpoint.background=false"]
    kills: list[Kill] = []
    training, runs, misses = first, 1, 0
    # A save can end between being seen and the kill, and even a short test must hit one.
    while not (has_hit_a_save := any(kill.during_save for kill in kills)) or len(kills) < count:
        if ended.is_set():
            return kills, runs
        moment = MOMENTS[len(kills) % len(MOMENTS)] if has_hit_a_save else Moment.SAVING
        kill = kill_once(training, settings, moment, rng)
        if kill:
            kills.append(kill)
        else:
            training.finish_as_unbroken(*settings)
            runs += 1
            training = first.in_folder(f"{first.run.path.name}-{runs}")
        misses = 0 if kill and has_hit_a_save else misses + 1
        assert misses < 20, "the kills keep missing their moment"
    training.finish_as_unbroken(*settings)
    return kills, runs


def kill_side_by_side(training: Training) -> tuple[list[Kill], int]:
    options, ended = training.options, Event()

    def work(job: int) -> tuple[list[Kill], int]:
        count = len(range(job, options.kills, options.jobs))
        rng = random.Random(f"{options.seed} {job}")
        try:
            return kill_repeatedly(training.in_folder(f"job{job}"), count, rng, ended)
        except BaseException:
            ended.set()
            raise

    with ThreadPoolExecutor(options.jobs) as pool:
        try:
            results = list(pool.map(work, range(options.jobs)))
        finally:
            ended.set()
    return [kill for kills, _ in results for kill in kills], sum(runs for _, runs in results)


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--kills", type=int, required=True)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--jobs", type=int, default=1, help="how many run side by side")
    parser.add_argument("--fork-server", type=Path, help="the library built from fork_server.c")
    parser.add_argument("--copied", action="store_true", help="fail unless an expert is copied")
    parser.add_argument("layout", nargs="*", metavar="key=value", help="more settings for all runs")
    parser.add_argument(
        "--epochs", type=int, help=f"of {STEPS_PER_EPOCH} steps; default: about what the kills need"
    )
    parser.add_argument(
        "--no-background", dest="background", action="store_false", help="wait for each save"
    )
    options = parser.parse_args()
    if not 1 <= options.jobs <= options.kills:
        parser.error("--jobs must be from 1 to --kills")
    epochs = options.epochs or min(max(EPOCHS, options.kills // options.jobs // 2), MOST_EPOCHS)
    if options.unbroken and (options.layout or options.ranks != 2 or epochs != EPOCHS):
        parser.error("the run in --unbroken has other settings")
    with temporary_training(options, options.ranks, epochs) as plain:
        training = replace(plain, layout=tuple(options.layout))
        training.unbroken()
        library = options.fork_server
        with training.with_fork_server(library) if library else nullcontext(training) as killed:
            kills, runs = kill_side_by_side(killed)
    lost = [kill.steps_lost for kill in kills]
    print(f"kills: {len(kills)}, of which {sum(kill.during_save for kill in kills)} during a save")
    print(f"runs, all bit-identical to an unbroken one: {runs} of {epochs * STEPS_PER_EPOCH} steps")
    print(f"steps lost: most {max(lost)}, mean {statistics.mean(lost):.2f}", end=" ")
    print(f"(checkpoint.every_steps={EVERY_STEPS})")
    print(f"longest time for the job to end: {max(kill.seconds_to_end for kill in kills):.2f} s")


if __name__ == "__main__":
    main()
