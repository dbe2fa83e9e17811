"""A real Slurm of one node, with its own configuration and state in a temporary folder."""

import contextlib
import getpass
import ipaddress
import os
import re
import shutil
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path

from support import output_of, wait_until

PATH = f"{os.environ['PATH']}:/usr/sbin"
PROGRAMS = ("slurmctld", "slurmd", "sbatch", "srun", "scontrol", "scancel", "sinfo", "squeue")

CONFIG = """
ClusterName=loopback
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=16 RealMemory=1000000
PartitionName=DEFAULT Nodes=ALL State=UP
PartitionName=normal Default=YES
PartitionName=urgent PriorityTier=2
"""


def missing_programs() -> list[str]:
    return [name for name in PROGRAMS if not shutil.which(name, path=PATH)]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def job_field(job: str, name: str) -> str:
    found = re.search(rf"\b{name}=(\S*)", output_of("scontrol", "show", "job", job))
    assert found, f"job {job} has no {name}"
    return found[1]


def is_idle() -> bool:
    answer = subprocess.run(["sinfo", "-h", "-o", "%T"], capture_output=True, text=True)
    return answer.stdout.strip() == "idle"


def cancel_all_jobs() -> None:
    if jobs := output_of("squeue", "-h", "-o", "%i").split():
        subprocess.run(["scancel", *jobs])
    wait_until("the jobs to end", lambda: not output_of("squeue", "-h"))


@contextlib.contextmanager
def running_slurm(folder: Path) -> Iterator[None]:
    """Starts the daemons, and points Slurm's commands at them."""
    host = socket.gethostname()
    # The daemons listen where the host's name leads, and ask for no credentials.
    address = socket.gethostbyname(host)
    if not ipaddress.ip_address(address).is_loopback:
        raise RuntimeError(f"{host} is {address}, so this Slurm would be open to the network")
    for name in ("state", "spool"):
        (folder / name).mkdir(parents=True)
    (folder / "slurm.conf").write_text(
        CONFIG.format(
            host=host.split(".")[0],
            controller_port=free_port(),
            node_port=free_port(),
            user=getpass.getuser(),
            folder=folder,
        )
    )
    os.environ.update(SLURM_CONF=str(folder / "slurm.conf"), PATH=PATH)

    with contextlib.ExitStack() as stack:
        log = stack.enter_context((folder / "daemons.log").open("w"))
        for name in ("slurmctld", "slurmd"):
            daemon = stack.enter_context(subprocess.Popen([name, "-D"], stdout=log, stderr=log))
            stack.callback(daemon.terminate)
        try:
            wait_until("Slurm to start", is_idle)
        except AssertionError:
            print((folder / "daemons.log").read_text())
            raise
        stack.callback(cancel_all_jobs)
        yield
