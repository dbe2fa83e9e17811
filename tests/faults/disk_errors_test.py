"""Fills the disk and makes it read-only, along one run."""

from file_faults import FileFault, staged
from run_folder import check_whole, checksums
from training import BAD_INPUT, FAILED, Training, option_parser, temporary_training

FULL = "No space left on device"
READ_ONLY = "Read-only file system"


def fail_a_save(training: Training, fault: FileFault, step: int, good: int, file: str) -> None:
    run = training.run
    with training.resume(fault=fault) as job:
        job.check_exit(
            FAILED,
            f"cannot save step {step}: cannot write {run.path / staged(step)}/{file}",
            FULL if fault.action == "disk-full" else READ_ONLY,
            f"the last good checkpoint is {run.checkpoint(good)}",
        )
        assert run.newest_step() == good, run.saved_steps()
        if fault.action == "disk-full":
            assert not run.saves_in_progress(), "the failed save still takes up room"


def read_only_at_the_start(training: Training) -> None:
    run = training.run
    run.path.mkdir()
    with training.resume(fault=FileFault("read-only", "create", "*")) as job:
        job.check_exit(BAD_INPUT, f"cannot write to {run.path}: {READ_ONLY}")
        assert not any(run.path.iterdir())


def full_under_one_ranks_shard(training: Training) -> None:
    path = f"{staged(8)}/optimizer/*"
    fault = FileFault("disk-full", "write", path, skip=2, rank=1, within="checkpoints")
    fail_a_save(training, fault, step=8, good=4, file="optimizer/")


def full_during_the_commit(training: Training) -> None:
    fault = FileFault("disk-full", "rename", f"{staged(12)}/manifest.json", within="checkpoints")
    fail_a_save(training, fault, step=12, good=10, file="checkpoint.json")


def full_while_the_model_is_replaced(training: Training) -> None:
    run = training.run
    fault = FileFault("disk-full", "link", ".modex-model.partial/*", skip=3, within=".modex-model")
    with training.resume(fault=fault) as job:
        job.check_exit(FAILED, FULL, str(run.path / ".modex-model.partial"))
        assert run.newest_step() == 20, run.saved_steps()
        assert check_whole(run.model) == 10


def full_under_the_metrics(training: Training) -> None:
    run = training.run
    with training.resume(fault=FileFault("disk-full", "write", "metrics.jsonl", skip=2)) as job:
        job.check_exit(FAILED, f"cannot write {run.path / 'metrics.jsonl'}: {FULL}")
        assert check_whole(run.model) == 20


def read_only_in_mid_run(training: Training) -> None:
    fault = FileFault("read-only", "write", f"{staged(32)}/units/*", skip=2, within="checkpoints")
    fail_a_save(training, fault, step=32, good=30, file="")


def read_only_when_resuming(training: Training) -> None:
    run = training.run
    before = checksums(run.path)
    with training.resume(fault=FileFault("read-only", "create", "*")) as job:
        job.check_exit(BAD_INPUT, f"cannot write to {run.path}: {READ_ONLY}")
        assert checksums(run.path) == before


def main() -> None:
    with temporary_training(option_parser(__doc__).parse_args()) as training:
        for case in (
            read_only_at_the_start,
            full_under_one_ranks_shard,
            full_during_the_commit,
            full_while_the_model_is_replaced,
            full_under_the_metrics,
            read_only_in_mid_run,
            read_only_when_resuming,
        ):
            print(case.__name__, flush=True)
            case(training)
        training.finish_as_unbroken()


if __name__ == "__main__":
    main()
