"""Keeps `modex serve` busy with many clients while it swaps between models."""

import argparse
import asyncio
import collections
import json
import re
import statistics
import time
from dataclasses import dataclass, field
from pathlib import Path

from server import Server, resident_megabytes
from serving import dev_texts


@dataclass
class Outcome:
    milliseconds: list[float] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    # By the number of the model that gives exactly that answer, or None if no model does.
    answers: collections.Counter[int | None] = field(default_factory=collections.Counter)
    megabytes: list[float] = field(default_factory=list)  # At the end of each model's turn.


def quiet_answers(server: Server, models: list[Path], texts: list[str]) -> dict[str, int]:
    """Each model's answers when it is asked for one text at a time. The first is then served."""
    answers = {}
    for number, model in reversed(list(enumerate(models))):
        server.swap(model)
        for text in texts:
            answers[json.dumps(server.call("/model/parse", {"text": text})[1])] = number
    return answers


async def keep_asking(
    port: int, texts: list[str], known: dict[str, int], outcome: Outcome, done: asyncio.Event
) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    queue = collections.deque(json.dumps({"text": text}).encode() for text in texts)
    try:
        while not done.is_set():
            queue.rotate()
            start = time.perf_counter()
            request = b"POST /model/parse HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
            writer.write(request % len(queue[0]) + queue[0])
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            body = await reader.readexactly(int(re.findall(r"Content-Length: (\d+)", head)[0]))
            outcome.milliseconds.append(1000 * (time.perf_counter() - start))
            answer = json.loads(body)
            if (
                not head.startswith("HTTP/1.1 200")
                or answer["text"] != json.loads(queue[0])["text"]
            ):
                outcome.failures.append(head + body.decode())
                break
            outcome.answers[known.get(json.dumps(answer))] += 1
    except (OSError, EOFError) as error:
        outcome.failures.append(repr(error))
    writer.close()


async def run_load(
    server: Server, models: list[Path], texts: list[str], clients: int, swaps: int, seconds: float
) -> Outcome:
    known, outcome, done = quiet_answers(server, models, texts), Outcome(), asyncio.Event()
    async with asyncio.TaskGroup() as group:
        for client in range(clients):
            first = client * len(texts) // clients
            own = texts[first:] + texts[:first]
            group.create_task(keep_asking(server.port, own, known, outcome, done))
        for turn in range(swaps + 1):
            if turn > 0:
                await asyncio.to_thread(server.swap, models[turn % len(models)])
            await asyncio.sleep(seconds / (swaps + 1))
            outcome.megabytes.append(resident_megabytes(server.process.pid))
        done.set()
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modex", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True, help="a file in the MASSIVE layout")
    parser.add_argument("--threads", default="1", help="the server's")
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--swaps", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("models", type=Path, nargs="+")
    given = parser.parse_args()
    with Server(given.modex, given.models[0], "--threads", given.threads) as server:
        texts = dev_texts(given.data)
        outcome = asyncio.run(
            run_load(server, given.models, texts, given.clients, given.swaps, given.seconds)
        )
        print(server.log(), end="")
    times = outcome.milliseconds
    print(f"{len(times)} requests, {len(outcome.failures)} failures")
    print(f"answers by model: {dict(outcome.answers)}")
    print(
        f"median {statistics.median(times):.0f} ms, 99th percentile "
        f"{statistics.quantiles(times, n=100)[-1]:.0f} ms, slowest {max(times):.0f} ms"
    )
    print("resident MB:", *(f"{megabytes:.0f}" for megabytes in outcome.megabytes))
    if outcome.failures or outcome.answers[None]:
        raise SystemExit("\n".join(outcome.failures) or "some answers are no model's")


if __name__ == "__main__":
    main()
