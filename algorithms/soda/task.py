"""What SODA is asked to do, on what body, and with which of its parts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

import numpy as np
from pydantic import AfterValidator, BeforeValidator, PlainSerializer

from algorithms.snapshot import Count, Snapshot, Stored, key, require
from algorithms.soda.conditions import Condition
from algorithms.soda.replay import Floats, Number

BABBLE, OPTIONS, TASK = PHASES = "babble", "options", "task"


def _known_phase(phase: str) -> str:
    require(phase in PHASES, f"should be one of {', '.join(PHASES)}, not {phase[:40]!r}")
    return phase


Phase = Annotated[str, AfterValidator(_known_phase)]
# Rows of numbers: lists in memory, and one array when stored.
Table = Annotated[
    list[list[Number]],
    BeforeValidator(lambda rows: rows.tolist() if isinstance(rows, np.ndarray) else rows),
    PlainSerializer(lambda rows: np.array(rows, np.float64)),
]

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

    @property
    def size(self) -> tuple[int, int]:
        return len(self.channels), self.primitives

    def condition(self, text: str | None) -> Condition | None:
        """Raises ValueError for one that cannot be read, or names a channel that the body lacks."""
        return Condition(text, self.channels) if text else None


@dataclass(frozen=True)
class Task(Stored):
    name: str = key("name")
    condition: str | None = key("condition", None)  # scores the steps that the world or a person did not score for it


@dataclass(frozen=True)
class Score:
    reward: float = 0.0
    terminal: bool = False
    success: bool = False


@dataclass
class Progress(Stored):
    steps: Count = key("steps", 0)  # taken for this task, in any phase
    episodes: Count = key("episodes", 0)
    curve: Table = key("curve", factory=list)  # of each episode without exploring: steps, success, length

    def validate(self) -> None:
        sound = all(len(point) == 3 and 0 <= point[1] <= 1 and point[2] >= 0 for point in self.curve)
        require(sound, "the learning curve is not sound")

    def record(self, success: bool, length: int) -> None:
        if len(self.curve) >= 2000:
            self.curve = self.curve[:1000:2] + self.curve[1000:]
        self.curve.append([self.steps, float(success), length])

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

    def restore(self, snapshot: Snapshot) -> None:
        """Raises ValueError unless it is whole, and fits the body."""
