"""Times `modex predict` on one line at a time, as a client at the other end of its pipe sees it."""

import argparse
import json
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from server import resident_megabytes


def dev_texts(file: Path) -> list[str]:
    with file.open(encoding="utf-8") as rows:
        return [row["utt"] for row in map(json.loads, rows) if row["partition"] == "dev"]


class Pipe(subprocess.Popen[bytes]):
    def __init__(self, modex: Path, model: Path, *options: str) -> None:
        command = [str(modex), "predict", str(model), *options]
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.last = b""

    def send(self, texts: list[str]) -> None:
        assert self.stdin is not None
        self.stdin.write("".join(text + "\n" for text in texts).encode())
        self.stdin.flush()

    def receive(self) -> None:
        assert self.stdout is not None
        self.last = self.stdout.readline()
        if not self.last:
            raise SystemExit("modex has stopped")

    def milliseconds(self, text: str) -> float:
        start = time.perf_counter()
        self.send([text])
        self.receive()
        return 1000 * (time.perf_counter() - start)

    def rate(self, texts: list[str]) -> float:
        """Texts a second, when all are sent at once."""
        start = time.perf_counter()
        with ThreadPoolExecutor(1) as sender:
            sender.submit(self.send, texts)
            for _ in texts:
                self.receive()
        return len(texts) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modex", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True, help="a file in the MASSIVE layout")
    parser.add_argument("--fallback", choices=["experts", "heads"], default="experts")
    parser.add_argument("model", type=Path)
    arguments = parser.parse_args()
    texts = dev_texts(arguments.data)

    with Pipe(arguments.modex, arguments.model, "--fallback", arguments.fallback) as pipe:
        print(f"first answer: {pipe.milliseconds(texts[0]):.0f} ms,", end=" ")
        print(f"{resident_megabytes(pipe.pid):.0f} MB")
        for name in ("loading experts", "loaded"):
            timed = [(pipe.milliseconds(text), json.loads(pipe.last)) for text in texts]
            times = [milliseconds for milliseconds, _ in timed]
            print(
                f"{name}: median {statistics.median(times):.2f} ms, 99th percentile "
                f"{statistics.quantiles(times, n=100)[-1]:.1f} ms, slowest {max(times):.1f} ms, "
                f"{resident_megabytes(pipe.pid):.0f} MB"
            )
        for name, wanted in [("accepted", False), ("rejected", True)]:
            own = [ms for ms, answer in timed if answer.get("out_of_domain", False) == wanted]
            if own:
                print(f"{len(own)} {name}: median {statistics.median(own):.2f} ms")
        print(f"all at once: {pipe.rate(texts):.0f} a second")


if __name__ == "__main__":
    main()
