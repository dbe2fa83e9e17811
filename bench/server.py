"""Starts `modex serve` on a free port of loopback, and talks to it."""

import contextlib
import http.client
import json
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

PATIENCE_SECONDS = 60


def wait_until(condition: Callable[[], Any], what: str) -> Any:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.005)
    return result


def resident_megabytes(process: int) -> float:
    fields = Path(f"/proc/{process}/status").read_text().split()
    return int(fields[fields.index("VmRSS:") + 1]) * 1024 / 1e6


class Server:
    """Serves through a link, which `swap` turns to another model."""

    def __init__(
        self, modex: Path, model: Path, *options: str, environment: Mapping[str, str] | None = None
    ) -> None:
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self.link, self.log_file = folder / "current", folder / "log"
            self.link.symlink_to(model.resolve())
            log = stack.enter_context(self.log_file.open("wb"))
            command = [str(modex), "serve", str(self.link), "--port", "0", *options]
            self.process = stack.enter_context(
                subprocess.Popen(command, stdout=log, stderr=log, env=environment)
            )
            stack.callback(self.process.kill)
            self.port = int(self.wait_for(r"listening on http://\S+:(\d+)"))
            self.url = f"http://127.0.0.1:{self.port}"
            self.stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stack.close()

    def log(self) -> str:
        return self.log_file.read_text(encoding="utf-8")

    def wait_for(self, pattern: str) -> str:
        def found() -> list[str]:
            ended = self.process.poll() is not None
            matches = re.findall(pattern, self.log())
            if ended and not matches:
                raise RuntimeError(f"the server has ended: {self.log()}")
            return matches

        return str(wait_until(found, pattern)[-1])

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)

    def call(self, route: str, body: Any = None, **headers: str) -> tuple[int, Any]:
        """Posts `body` if there is one: bytes as they are, and anything else as JSON."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        with contextlib.closing(self.connect()) as connection:
            connection.request("GET" if body is None else "POST", route, body, headers)
            response = connection.getresponse()
            text = response.read().decode()
        is_json = response.getheader("Content-Type") == "application/json"
        return response.status, json.loads(text) if is_json else text

    def metric(self, name: str) -> float:
        """The total of the samples that start with `name`."""
        lines = self.call("/metrics")[1].splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))

    def swap(self, model: Path) -> None:
        """Returns once the server has taken the model, or has refused it."""
        turned = self.link.with_name("next")
        turned.symlink_to(model.resolve())
        turned.replace(self.link)
        before = self.metric("modex_reloads_total")
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: self.metric("modex_reloads_total") > before, "the reload")
