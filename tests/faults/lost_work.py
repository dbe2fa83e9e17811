"""How much work a kill may cost."""

from run_folder import RunFolder
from training import EVERY_STEPS


def earliest_allowed_step(unbroken: RunFolder, last_logged: int, background: bool = True) -> int:
    """The oldest checkpoint that a job killed after logging `last_logged` may resume from.

    A step is logged before its save begins, so only the saves of earlier steps are sure to have
    begun. In the background the last of those may be unfinished, but never two.
    """
    best = (step for step in unbroken.best_steps() if step < last_logged)
    begun: list[int] = sorted({0, *range(0, last_logged, EVERY_STEPS), *best})
    return begun[-2] if background and len(begun) > 1 else begun[-1]
