"""What SODA is asked to do, on what body, and with which of its parts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from algorithms.snapshot import Snapshot
from algorithms.soda.replay import Floats

BABBLE, OPTIONS, TASK = PHASES = "babble", "options", "task"

# The body's own, which takes over while exploring: from the readings and the last primitive to the next, if any.
Reflex = Callable[[Floats, int], int | None]


@dataclass(frozen=True)
class Design:
    """The body as the learner knows it, and the parts that the benchmark takes away one by one."""

    channels: tuple[str, ...]
    primitives: int
    reflex: Reflex | None = None
    memory: bool = True
    options: bool = True
    climbing: bool = True
    planning: bool = True
    loop_breaking: bool = True
    casting: bool = True
    retracing: bool = True
    seizing: bool = True


@dataclass(frozen=True)
class Task:
    name: str
    condition: str | None = None  # scores the steps that the world or a person did not score for this task


@dataclass(frozen=True)
class Score:
    reward: float = 0.0
    terminal: bool = False
    success: bool = False


@dataclass
class Progress:
    steps: int = 0  # taken for this task, in any phase
    episodes: int = 0
    curve: list[list[float]] = field(default_factory=list)  # of each episode without exploring: steps, success, length

    def record(self, success: bool, length: int) -> None:
        if len(self.curve) >= 2000:
            self.curve = self.curve[:1000:2] + self.curve[1000:]
        self.curve.append([self.steps, float(success), length])

    def snapshot(self) -> Snapshot:
        return {**vars(self), "curve": np.array(self.curve)}

    @classmethod
    def restored(cls, snapshot: Snapshot) -> "Progress":
        return cls(**{**snapshot, "curve": snapshot["curve"].tolist()})

    @property
    def success_rate(self) -> float | None:
        return float(np.mean([success for _, success, _ in self.curve[-50:]])) if self.curve else None

    def smoothed(self) -> list[list[float]]:
        """The curve, with each success and length as the mean of the last 20."""
        points = np.array(self.curve).reshape(-1, 3)
        sums, counts = np.cumsum(points[:, 1:], axis=0), np.minimum(np.arange(1, len(points) + 1), 20)
        sums[20:] = sums[20:] - sums[:-20]
        return np.column_stack([points[:, 0], sums / counts[:, None]]).tolist()

    def mastered(self, goal: float, since: int) -> bool:
        """After that step it has reached the goal over 100 episodes, and has stopped getting quicker."""
        if len(self.curve) < 150 or self.curve[-150][0] <= since:
            return False
        _, successes, lengths = np.array(self.curve[-150:]).T
        return bool(successes[-100:].mean() >= goal and abs(lengths[75:].mean() / lengths[:75].mean() - 1) < 0.02)


class Performer(Protocol):
    """Runs a learned task for one episode, and learns nothing."""

    decisions: int  # options begun

    def act(self, readings: Floats) -> int: ...


class Learner(Protocol):
    """A step machine: `begin`, then `act` and `learn` in turn, then `end`. It cannot act while a `job` is due."""

    steps: int
    task: Task  # of the latest episode
    progress: dict[str, Progress]

    def begin(self, readings: Floats, task: Task, phase: str, continuous: bool) -> None:
        """Open an episode. `continuous` says that the body is as the last step left it."""

    def resume(self, readings: Floats, phase: str) -> None:
        """Go on with the episode in this phase. If the readings are not the last ones, nothing is learned across."""

    def act(self) -> int: ...

    def learn(self, readings: Floats, score: Score | None) -> Score:
        """With no score, the task's condition gives one."""

    def praise(self, score: Score) -> None:
        """A person's score for the last step."""

    def end(self, success: bool) -> None: ...

    def job(self) -> Callable[[], Any] | None: ...

    def adopt(self, result: Any) -> None: ...

    def options_learned(self) -> bool: ...

    def conclude(self) -> None:
        """Training ends, so settle which policy is kept."""

    def has_policy(self, task: str) -> bool: ...

    def performer(self, task: str) -> Performer: ...

    def coverage(self) -> tuple[int, float]:
        """How many prototypes there are, and the share of their options that has been tried."""

    def map(self) -> tuple[Floats, list[tuple[int, int]], Floats]:
        """The prototypes, the edges between their indices, and their visits."""

    def snapshot(self) -> Snapshot: ...

    def restore(self, snapshot: Snapshot) -> None: ...
