"""Trains MiniLM Hybrid with modex and then with stock PyTorch, and compares speed and memory."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
BATCH_SIZE = 128
WARMUP_STEPS = 3


@dataclass
class Result:
    name: str
    utterances_per_second: float
    peak_bytes: int  # Of the largest process.


def wait_for(process: subprocess.Popen[str]) -> tuple[str, int]:
    """Returns the process's output, and the peak memory of it or its largest descendant."""
    output = process.stdout.read() if process.stdout else ""
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {process.args!r}")
    return output, usage.ru_maxrss * 1024


def run_modex(data: Path, ranks: int, steps: int, folder: Path) -> Result:
    command = [str(ROOT / "launch/run"), "-n", str(ranks), "train"]
    command += [str(ROOT / "configs/slurp-minilm.yaml"), "--out", str(folder / "run")]
    command += [f"data.path={data}", f"model.encoder={ENCODER}", "model.dropout=0.1"]
    command += ["model.ood_ratio=0", f"train.batch_size={BATCH_SIZE}"]
    command += [f"train.stop_after_steps={WARMUP_STEPS + steps}"]
    _, peak = wait_for(subprocess.Popen(command, text=True))
    lines = (folder / "run/metrics.jsonl").read_text().splitlines()
    timed = [json.loads(line) for line in lines[WARMUP_STEPS:]]
    rate = sum(step["utterances"] for step in timed) / sum(step["seconds"] for step in timed)
    return Result(f"modex, {ranks} ranks", rate, peak)


def run_stock(data: Path, ranks: int, steps: int, folder: Path) -> Result:
    threads = max(1, len(os.sched_getaffinity(0)) // ranks)
    command = [sys.executable, str(ROOT / "bench/stock_peer.py"), str(data), ENCODER]
    command += [str(BATCH_SIZE), str(WARMUP_STEPS), str(steps), str(folder / "rendezvous")]
    environment = os.environ | {
        "WORLD_SIZE": str(ranks),
        "OMP_NUM_THREADS": str(threads),
        "GLOO_SOCKET_IFNAME": "lo",
        # The allocator settings that modex gives itself.
        "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
        "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
    }
    processes = [
        subprocess.Popen(
            command, env=environment | {"RANK": str(rank)}, stdout=subprocess.PIPE, text=True
        )
        for rank in range(ranks)
    ]
    outputs, peaks = zip(*(wait_for(process) for process in processes), strict=True)
    name = f"stock PyTorch, DDP on {ranks} ranks" if ranks > 1 else "stock PyTorch, one process"
    return Result(name, float(outputs[0]), max(peaks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="MASSIVE's en-US.jsonl")
    parser.add_argument("--ranks", type=int, default=2, choices=range(2, 65), metavar="N")
    parser.add_argument("--steps", type=int, default=20, choices=range(1, 81), metavar="N")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs = [(run_modex, args.ranks), (run_stock, 1), (run_stock, args.ranks)]
        results = [run(args.data, ranks, args.steps, Path(folder)) for run, ranks in runs]
    print(f"{'':<32}{'utt/s':>8}{'modex is':>10}{'GB per rank':>13}")
    for result in results:
        ratio = results[0].utterances_per_second / result.utterances_per_second
        print(
            f"{result.name:<32}{result.utterances_per_second:>8.1f}"
            f"{ratio:>9.2f}x{result.peak_bytes / 1e9:>13.2f}"
        )


if __name__ == "__main__":
    main()
