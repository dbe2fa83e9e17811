"""launch/run with real ranks: signals, its own death, and TCP through a host file."""

import contextlib
import fcntl
import os
import pty
import shutil
import signal
import subprocess
import termios
import unittest
from pathlib import Path
from typing import Any

from support import (
    CONFIG,
    ENDLESS,
    PATIENCE_SECONDS,
    enter_checkout,
    losses,
    output_of,
    saved_step,
    wait_for_progress,
    wait_until,
    write_program,
)


def descendants(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return children + [further for child in children for further in descendants(child)]


def is_alive(pid: int) -> bool:
    with contextlib.suppress(OSError):
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    return False


class LaunchTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        enter_checkout(cls)

    def start(self, run: str, ranks: int = 2, **options: Any) -> subprocess.Popen[bytes]:
        command = ["launch/run", "-n", str(ranks), "train", CONFIG, "--out", run, *ENDLESS]
        process = subprocess.Popen(command, start_new_session=True, **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def assert_saved_and_stopped(self, process: subprocess.Popen[bytes], run: str) -> None:
        self.assertEqual(process.wait(PATIENCE_SECONDS), 75)
        steps = [step for step, _, _ in losses(run)]
        self.assertEqual(steps, list(range(1, saved_step(run) + 1)))

    def test_each_signal_saves_and_the_same_command_resumes(self) -> None:
        for name, ranks in (("TERM", 2), ("INT", 2), ("USR1", 2), ("HUP", 2), ("TERM", 1)):
            with self.subTest(signal=name, ranks=ranks):
                # As in the background of a script.
                process = self.start(
                    "my run", ranks, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN)
                )
                wait_for_progress("my run")
                process.send_signal(signal.Signals[f"SIG{name}"])
                self.assert_saved_and_stopped(process, "my run")

    def test_ctrl_c_on_a_terminal_saves_however_often_it_is_pressed(self) -> None:
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        process = self.start(
            "terminal", stdin=terminal, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        )
        wait_for_progress("terminal")
        wait_until("the end", lambda: os.write(keyboard, b"\x03") and process.poll() is not None)
        self.assert_saved_and_stopped(process, "terminal")

    def test_killing_the_wrapper_ends_the_ranks(self) -> None:
        process = self.start("killed")
        wait_for_progress("killed")
        others = descendants(process.pid)
        self.assertGreaterEqual(len(others), 3)
        os.killpg(process.pid, signal.SIGKILL)
        wait_until("the ranks to end", lambda: not any(map(is_alive, others)))

    def test_a_signal_before_the_ranks_have_started_is_not_lost(self) -> None:
        mpirun = Path("mpirun")
        self.addCleanup(mpirun.write_text, mpirun.read_text())
        write_program(
            mpirun,
            "until [[ -e go || $1 == --version ]]; do touch waiting; sleep 0.05; done\n"
            + mpirun.read_text().splitlines()[-1],
        )
        process = self.start("early")
        wait_until("the launcher", Path("waiting").exists)
        process.terminate()
        Path("go").touch()
        self.assertEqual(process.wait(PATIENCE_SECONDS), 75)

    @unittest.skipUnless(shutil.which("ss"), "it needs ss, of iproute2")
    def test_a_local_run_listens_on_loopback_only(self) -> None:
        plain = {name: value for name, value in os.environ.items() if "_MCA_" not in name}
        train = ["train", CONFIG, *ENDLESS, "--out"]
        for run, command in (
            ("two", ["launch/run", "-n", "2"]),
            ("alone", [os.environ["MODEX_TEST_PROGRAM"]]),
        ):
            with self.subTest(run), subprocess.Popen([*command, *train, run], env=plain) as process:
                try:
                    wait_for_progress(run)
                    sockets = output_of("ss", "-Hltunp").splitlines()
                    ours = [f"pid={pid}," for pid in (process.pid, *descendants(process.pid))]
                finally:
                    process.terminate()
                addresses = [line.split()[4] for line in sockets if any(p in line for p in ours)]
                self.assertEqual(bool(addresses), run == "two")
                for address in addresses:
                    self.assertRegex(address, r"^(127\.0\.0\.1|\[::1\]):")

    def test_tcp_through_a_host_file_gives_shared_memorys_losses(self) -> None:
        train = ["train", CONFIG, "train.stop_after_steps=25", "--out"]
        output_of("launch/run", "-n", "2", *train, "shared memory")
        Path("my hosts").write_text("localhost slots=2\n")
        tcp = {
            "pml": "ob1",
            "btl": "self,tcp",
            "btl_tcp_if_include": "lo",
            "btl_base_verbose": "30",
        }
        done = subprocess.run(
            ["launch/run", "--hostfile", "my hosts", *train, "tcp"],
            env=os.environ | {f"OMPI_MCA_{name}": value for name, value in tcp.items()},
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stderr, r"tcp: attempting to connect\(\) to .* address 127\.")
        self.assertEqual(len(losses("tcp")), 25)
        self.assertEqual(losses("tcp"), losses("shared memory"))


if __name__ == "__main__":
    unittest.main(verbosity=2)
