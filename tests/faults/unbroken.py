"""Makes the unbroken run that the other tests compare theirs with, in the folder --unbroken."""

import shutil

from training import option_parser, temporary_training


def main() -> None:
    options = option_parser(__doc__).parse_args()
    with temporary_training(options) as training, training.resume() as job:
        job.check_exit(0)
        assert len(training.run.metrics()[0]["expert_usage"]["alarm"]) == 2
        if (options.unbroken / "run.json").exists():
            shutil.rmtree(options.unbroken)
        shutil.copytree(training.run.path, options.unbroken)


if __name__ == "__main__":
    main()
