"""Hosts made of Linux namespaces, on a bridge of their own with no route out.

Each has its own network, name and shared memory. They share the disk, as a cluster's hosts would.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from support import output_of, write_program

SKIPPED = 77
NAMESPACES = ("--net", "--mount", "--uts", "--ipc")
# Stands for ssh. The command is a child, so that it outlives its caller as a remote one would.
AGENT = """cd "$(dirname "$0")"
while [[ $1 == -* ]]; do shift; done
[[ ! -e $1.cut ]] || { echo "cannot reach $1" >&2 && exit 255; }
env -i PATH="$PATH" HOME="$HOME" TMPDIR=/dev/shm \\
  nsenter --target "$(<"$1.pid")" --net --mount --uts --ipc sh -c "${*:2}" &
wait $!"""


def isolate_or_skip() -> None:
    """Starts this script again with no network, and as the last process that its children need."""
    if os.getpid() == 1:
        return
    unshare = ["unshare", *NAMESPACES, "--pid", "--fork", "--mount-proc", "--kill-child"]
    if os.geteuid() != 0:
        unshare.append("--map-root-user")
    os.environ["PATH"] += ":/usr/sbin"
    if missing := [name for name in ("unshare", "nsenter", "ip") if not shutil.which(name)]:
        problem = f"there is no {', '.join(missing)}"
    else:
        trial = "ip link add switch type bridge && ip link add one type veth peer name two"
        done = subprocess.run([*unshare, "sh", "-c", trial], capture_output=True, text=True)
        if done.returncode == 0:
            os.execvp("unshare", [*unshare, sys.executable, *sys.argv])
        problem = done.stderr.strip()
    print(f"This machine cannot make hosts of namespaces: {problem}")
    sys.exit(1 if os.environ.get("MODEX_TEST_HOSTS") == "1" else SKIPPED)


@dataclass(frozen=True)
class Host:
    name: str
    holder: int
    folder: Path

    def command(self, *words: str) -> list[str]:
        enter = ["nsenter", "--target", str(self.holder), *NAMESPACES]
        return [*enter, f"--wd={Path.cwd()}", *words]

    def bytes_sent(self) -> int:
        (link,) = json.loads(output_of("ip", "-json", "-stats", "link", "show", self.name))
        return int(link["stats64"]["rx"]["bytes"])

    def cut_link(self) -> None:
        """At the switch, so that packets vanish and neither side is told."""
        (self.folder / f"{self.name}.cut").touch()
        output_of("ip", "link", "set", self.name, "nomaster")

    def processes(self, *programs: str) -> list[int]:
        """The living ones of these programs."""
        network, found = os.readlink(f"/proc/{self.holder}/ns/net"), []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                program = Path(os.readlink(entry / "exe")).name
                if program in programs and os.readlink(entry / "ns/net") == network:
                    found.append(int(entry.name))
        return found

    def kill(self, *programs: str) -> None:
        for pid in self.processes(*programs):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


@contextlib.contextmanager
def running_host(name: str, address: str, folder: Path) -> Iterator[Host]:
    prepare = f"hostname {name} && mount -t tmpfs tmpfs /dev/shm && echo && exec cat"
    with subprocess.Popen(
        ["unshare", *NAMESPACES, "sh", "-c", prepare], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        assert holder.stdout and holder.stdout.readline(), f"{name} did not start"
        host = Host(name, holder.pid, folder)
        (folder / f"{name}.pid").write_text(str(holder.pid))
        output_of(
            "ip", "link", "add", name, "type", "veth", "peer", "eth0", "netns", str(holder.pid)
        )
        output_of("ip", "link", "set", name, "master", "switch", "up")
        start = f"ip link set lo up && ip address add {address}/24 dev eth0 && ip link set eth0 up"
        output_of(*host.command("sh", "-c", start))
        yield host
        host.kill("prte", "prted", "modex")
        output_of("ip", "link", "delete", name)


@contextlib.contextmanager
def running_hosts(folder: Path, count: int) -> Iterator[list[Host]]:
    """After isolate_or_skip. It makes mpirun enter them in the place of ssh."""
    assert os.getpid() == 1, "this would change the machine's own network"
    addresses = {f"host{number}": f"10.0.0.{number}" for number in range(1, count + 1)}
    write_program(folder / "enter", AGENT)
    names = "".join(f"{address} {name}\n" for name, address in addresses.items())
    (folder / "names").write_text(f"127.0.0.1 localhost\n{names}")
    output_of("mount", "--bind", str(folder / "names"), "/etc/hosts")
    output_of("ip", "link", "add", "switch", "up", "type", "bridge")
    os.environ.update(
        PRTE_MCA_plm_ssh_agent=str(folder / "enter"),
        OMPI_MCA_pml="ob1",
        OMPI_MCA_btl="self,sm,tcp",
        OMPI_MCA_btl_tcp_if_include="eth0",
    )
    with contextlib.ExitStack() as stack:
        stack.callback(output_of, "umount", "/etc/hosts")
        stack.callback(output_of, "ip", "link", "delete", "switch")
        yield [stack.enter_context(running_host(*host, folder)) for host in addresses.items()]
