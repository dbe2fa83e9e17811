"""Describes a fault for file_faults.c to cause."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class FileFault:
    action: Literal["kill-before", "kill-after", "hold", "disk-full", "read-only"]
    operation: Literal["create", "write", "link", "rename", "remove"]
    # A pattern within the run folder. For link and rename it is the new path.
    path: str
    skip: int = 0
    rank: int | None = None
    nfs: bool = False
    # The part of the run folder that becomes full or read-only.
    within: str = ""

    def environment(self, run: Path, fired: Path, released: Path) -> dict[str, str]:
        return {
            "FAULT_FOLDER": str(run / self.within),
            "FAULT_NFS": "1" if self.nfs else "",
            "FAULT_OPERATION": self.operation,
            "FAULT_PATH": str(run / self.path),
            "FAULT_SKIP": str(self.skip),
            "FAULT_RANK": "" if self.rank is None else str(self.rank),
            "FAULT_ACTION": self.action,
            "FAULT_FIRED": str(fired),
            "FAULT_RELEASED": str(released),
        }


def staged(step: int) -> str:
    """Where a checkpoint is until it is committed."""
    return f"checkpoints/.modex-step-{step}.partial"


def hold_save(step: int, rank: int = 0) -> FileFault:
    """Keeps a save unfinished, so that a job cannot run to its end however slow the test is."""
    return FileFault("hold", "write", f"{staged(step)}/*", skip=2, rank=rank)
