"""Times `modex predict` on one line at a time, as a client at the other end of its pipe sees it."""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path


def resident_megabytes(process: int) -> float:
    fields = Path(f"/proc/{process}/status").read_text().split()
    return int(fields[fields.index("VmRSS:") + 1]) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modex", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True, help="a file in the MASSIVE layout")
    parser.add_argument("--fallback", choices=["experts", "heads"], default="experts")
    parser.add_argument("model", type=Path)
    arguments = parser.parse_args()
    with arguments.data.open(encoding="utf-8") as file:
        texts = [row["utt"] for row in map(json.loads, file) if row["partition"] == "dev"]

    command = [arguments.modex, "predict", arguments.model, "--fallback", arguments.fallback]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        rejected: dict[str, bool] = {}

        def milliseconds(text: str) -> float:
            assert server.stdin is not None and server.stdout is not None
            start = time.perf_counter()
            server.stdin.write(text.encode() + b"\n")
            server.stdin.flush()
            answer = server.stdout.readline()
            seconds = time.perf_counter() - start
            if not answer:
                raise SystemExit("modex has stopped")
            rejected[text] = json.loads(answer).get("out_of_domain", False)
            return 1000 * seconds

        print(f"first answer: {milliseconds(texts[0]):.0f} ms,", end=" ")
        print(f"{resident_megabytes(server.pid):.0f} MB")
        for name in ("loading experts", "loaded"):
            times = [milliseconds(text) for text in texts]
            print(
                f"{name}: median {statistics.median(times):.1f} ms, 99th percentile "
                f"{statistics.quantiles(times, n=100)[-1]:.1f} ms, slowest {max(times):.1f} ms, "
                f"{resident_megabytes(server.pid):.0f} MB"
            )
        for name, wanted in [("accepted", False), ("rejected", True)]:
            own = [ms for text, ms in zip(texts, times, strict=True) if rejected[text] == wanted]
            if own:
                print(f"{len(own)} {name}: median {statistics.median(own):.1f} ms")


if __name__ == "__main__":
    main()
