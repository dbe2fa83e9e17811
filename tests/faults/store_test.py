"""Changes the store under a run, which must stop, and resume unharmed once it is restored."""

import os
import shutil

from file_faults import hold_save
from training import BAD_INPUT, option_parser, temporary_training


def main() -> None:
    with temporary_training(option_parser(__doc__).parse_args()) as training:
        store, good, other = (training.scratch / f"{name}.h5" for name in ("run", "good", "other"))
        training.import_store(training.scratch / "corpus.jsonl", good)
        training.import_store(training.scratch / "corpus.jsonl", other, backwards=True)
        settings = (f"data.path={store}", "data.readers=2")
        for step, change, message in (
            (8, lambda: store.write_bytes(other.read_bytes()), "overwritten while in use"),
            (24, lambda: os.truncate(store, store.stat().st_size // 2), "was truncated"),
        ):
            shutil.copy(good, store)
            with training.resume(*settings, fault=hold_save(step)) as job:
                job.wait_for_fault()
                change()
                job.release()
                job.check_exit(BAD_INPUT, f"the store {store} ", message)

        print("a store that is touched, or replaced as an import does, is still read", flush=True)
        shutil.copy(good, store)
        with training.resume(*settings, fault=hold_save(36)) as job:
            job.wait_for_fault()
            store.touch()
            other.replace(store)
            job.release()
            job.check_exit(0)
            training.run.check_same_result(training.unbroken())


if __name__ == "__main__":
    main()
