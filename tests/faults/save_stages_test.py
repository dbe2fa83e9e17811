"""Kills a rank at each stage of a save, along one run."""

from typing import NamedTuple

from file_faults import FileFault, staged
from run_folder import check_whole
from training import KILLED, Training, option_parser, temporary_training


class Stage(NamedTuple):
    name: str
    fault: FileFault
    # The steps of the newest checkpoint and of the model that the kill must leave.
    checkpoint: int
    model: int | None


def before_rename(path: str, nfs: bool = False) -> FileFault:
    return FileFault("kill-before", "rename", path, nfs=nfs)


def after_rename(path: str, nfs: bool = False) -> FileFault:
    return FileFault("kill-after", "rename", path, nfs=nfs)


STAGES = (
    Stage(
        "in the middle of a shard",
        FileFault("kill-after", "write", f"{staged(8)}/optimizer/*", skip=2, rank=1),
        checkpoint=4,
        model=None,
    ),
    Stage("before manifest.json", before_rename(f"{staged(12)}/manifest.json"), 10, 10),
    Stage("after manifest.json", after_rename(f"{staged(12)}/manifest.json"), 10, 10),
    Stage("after checkpoint.json", after_rename(f"{staged(16)}/checkpoint.json"), 12, 10),
    Stage("after the folder's rename", after_rename("checkpoints/step-20"), 20, 10),
    Stage(
        "in the middle of pruning",
        FileFault("kill-after", "remove", "checkpoints/.modex-step-*.removed/*", skip=5),
        checkpoint=24,
        model=20,
    ),
    Stage("before the model's swap", before_rename("model"), 30, 20),
    # This one strikes as the resumed job makes up for the swap that the last one missed.
    Stage(
        "on NFS, between the model's renames",
        after_rename(".modex-model.previous", nfs=True),
        checkpoint=30,
        model=None,
    ),
)
# The last, so that no later swap clears up after it.
LAST_STAGE = Stage(
    "after the model's swap", FileFault("kill-after", "rename", "model", skip=1), 50, 50
)


def kill_at(training: Training, stage: Stage, resumes_from: int | None = None) -> None:
    print(f"killed {stage.name}", flush=True)
    run = training.run
    with training.resume(fault=stage.fault, step=resumes_from) as job:
        job.check_exit(KILLED)
        assert job.fault_fired(), "something else killed the job"
        assert run.newest_step() == stage.checkpoint, run.saved_steps()
        model = check_whole(run.model) if run.model.exists() else None
        assert model == stage.model, f"the model is of step {model}"


def kill_while_replacing_a_checkpoint_on_nfs(training: Training) -> None:
    """A run that stopped at an epoch's last step saves that step again once it is evaluated."""
    print("killed on NFS, between a checkpoint's renames", flush=True)
    run = training.run
    with training.resume("train.stop_after_steps=40") as job:
        job.check_exit(0)
    fault = after_rename("checkpoints/.modex-step-40.previous", nfs=True)
    with training.start(fault=fault) as job:
        job.check_exit(KILLED)
        assert job.fault_fired() and not run.checkpoint(40).exists(), run.saved_steps()


def main() -> None:
    with temporary_training(option_parser(__doc__).parse_args()) as training:
        for stage in STAGES:
            kill_at(training, stage)
        kill_while_replacing_a_checkpoint_on_nfs(training)
        kill_at(training, LAST_STAGE, resumes_from=40)
        training.finish_as_unbroken()


if __name__ == "__main__":
    main()
