"""The record of training: what the robot tried on each cue, and what the teacher said."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Literal, Protocol

from algorithms.snapshot import Snapshot

Feedback = Literal[-1, 0, 1, 2]
PUNISHMENT: Final = -1
SILENCE: Final = 0
REWARD: Final = 1
ASSIGNED: Final = 2


@dataclass(eq=False)
class Trial:
    number: int
    cue: int
    action: str
    verdict: Feedback = SILENCE


Record = dict[int, list[Trial]]  # by cue, oldest first


class ActionPolicy(Protocol):
    """Decides which action goes with a cue. It reads the trainer's record, and is told of each change to it."""

    reassigns_presses: bool  # works out which trial a press was meant for

    def choose(self, cue: int, actions: Sequence[str]) -> str:
        """What to try next."""

    def taught(self, cue: int, actions: Sequence[str]) -> str | None:
        """The cue's action, which may have left `actions` since."""

    def learned(self, cue: int, actions: Sequence[str]) -> bool: ...

    def begin(self, cues: Sequence[int], actions: Sequence[str]) -> None:
        """Training begins."""

    def judged(self, trial: Trial, actions: Sequence[str]) -> None:
        """The trial has got its verdict, or its time for one has run out."""

    def undone(self, trial: Trial) -> None: ...

    def forget(self, cue: int) -> None: ...

    def snapshot(self) -> Snapshot: ...

    def restore(self, snapshot: Snapshot) -> None: ...
