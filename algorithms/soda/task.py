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
    success: bool | None = False  # None where the world does not say what success is

    @property
    def found(self) -> bool:
        """Whether exploring has found what it looks for: a success, or, where none is defined, any ending."""
        return self.terminal if self.success is None else self.success


@dataclass
class Progress(Stored):
    steps: Count = key("steps", 0)  # taken for this task, in any phase
    episodes: Count = key("episodes", 0)
    curve: Table = key("curve", factory=list)  # of each episode without exploring: steps, `Score.found`, length
    by_return: bool | None = key("by_return", None)  # the world has never said what success is; None until one ends
    returns: Table = key("returns", factory=list)  # while that is so: steps, return, length
    return_range: tuple[Number, Number] | None = key("return_range", None)  # of all episodes, exploring ones too

    def validate(self) -> None:
        sound = all(len(point) == 3 and point[2] >= 0 for point in self.curve + self.returns)
        require(sound and all(0 <= found <= 1 for _, found, _ in self.curve), "the learning curve is not sound")

    def record(self, last: Score, total_reward: float, length: int, exam: bool) -> None:
        self.episodes += 1
        known = (*(self.return_range or ()), total_reward)
        self.return_range = min(known), max(known)
        if not exam:
            return
        if last.success is not None and self.returns:  # a world may speak only of success, so those were failures
            self.curve = [[steps, found * (steps < self.returns[0][0]), long] for steps, found, long in self.curve]
        self.by_return = last.success is None and self.by_return is not False
        found = last.found if self.by_return else bool(last.success)
        self.curve = [*_thinned(self.curve), [self.steps, float(found), length]]
        self.returns = [*_thinned(self.returns), [self.steps, total_reward, length]] if self.by_return else []

    @property
    def results(self) -> list[list[float]]:
        """Steps, result and length. A result is the success, or the return where that is what it is judged by."""
        return self.returns if self.by_return else self.curve

    @property
    def success_rate(self) -> float | None:
        return None if self.by_return else _lately(self.curve)

    @property
    def mean_return(self) -> float | None:
        return _lately(self.returns)

    def smoothed(self) -> list[list[float]]:
        """The results, with each result and length as the mean of the last 20."""
        points = np.array(self.results).reshape(-1, 3)
        sums, counts = np.cumsum(points[:, 1:], axis=0), np.minimum(np.arange(1, len(points) + 1), 20)
        sums[20:] = sums[20:] - sums[:-20]
        return np.column_stack([points[:, 0], sums / counts[:, None]]).tolist()

    def reaches(self, goal: float) -> bool:
        """That share of the last 100 succeeded, or came within a tenth of the best return that any episode has had."""
        results = np.array(self.results).reshape(-1, 3)[:, 1]
        if self.by_return:
            worst, best = self.return_range or (0, 0)
            results = (results >= best - 0.1 * min(best - worst, abs(best))) & (best > worst)
        return bool(len(results) and results[-100:].mean() >= goal)

    def mastered(self, goal: float, since: int) -> bool:
        """After that step it has reached the goal, and its episodes' length has settled."""
        if len(self.results) < 150 or self.results[-150][0] <= since:
            return False
        lengths = np.array(self.results[-150:])[:, 2]
        return self.reaches(goal) and bool(abs(lengths[75:].mean() / lengths[:75].mean() - 1) < 0.02)


def _thinned(points: list[list[float]]) -> list[list[float]]:
    return points[:1000:2] + points[1000:] if len(points) >= 2000 else points


def _lately(points: list[list[float]]) -> float | None:
    return float(np.mean([result for _, result, _ in points[-50:]])) if points else None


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

    def retract(self) -> None:
        """Take back the latest `praise`, and what was learned from it. It may be called once for each."""

    def end(self, last: Score) -> None: ...

    def rename(self, task: str, name: str) -> None:
        """What was learned for that task, if anything, is now under this name. Its episode cannot go on."""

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
