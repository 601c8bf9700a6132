"""Every primitive step taken, up to a bound. All options and tasks learn from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from algorithms.snapshot import Stored, array, key, require

CAPACITY = 60_000
_RARE, _LEAD_UP = 30, 300  # episodes that succeeded; steps before each success
NO_ACTION, NO_TASK = -1, -1
LARGEST = 1e30  # of a reading or reward, so that float32 holds what is worked out from it

Rows = NDArray[np.void]
Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
# The types of stored fields.
Vector = Annotated[Floats, array("f", 1)]
Matrix = Annotated[Floats, array("f", 2)]
IndexVector = Annotated[Indices, array("i", 1)]
Flags = Annotated[NDArray[np.bool_], array("b", 1)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Action = Annotated[int, Field(ge=NO_ACTION)]


def within(indices: Any, count: int) -> bool:
    return bool(np.all((np.asarray(indices) >= 0) & (np.asarray(indices) < count)))


def row_type(channels: int) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("readings", "<f4", (channels,)),
            ("action", "<i2"),  # that led here from the row before; NO_ACTION after a reset or a gap
            ("scored_for", "<i2"),  # the task that the world or a person scored this step for
            ("reward", "<f4"),
            ("terminal", "?"),
            ("opens_episode", "?"),
        ]
    )


@dataclass(frozen=True)
class SavedReplay(Stored):
    packed: bytes = key("rows")

    def rows(self, channels: int, primitives: int) -> Rows:
        """Raises ValueError unless they suit such a body."""
        require(len(self.packed) % row_type(channels).itemsize == 0, "the replay's size does not fit the body")
        rows = np.frombuffer(self.packed, row_type(channels))
        require(within(rows["action"] - NO_ACTION, primitives + 1), "the replay holds an unknown primitive")
        sound = all((np.abs(rows[column]) <= LARGEST).all() for column in ("readings", "reward"))
        require(sound, "the replay holds NaN, or a number that is too large")
        return rows


class Replay:
    def __init__(self, channels: int, rows: Rows | None = None) -> None:
        spare = np.zeros(1024, row_type(channels))
        self._buffer = spare if rows is None else np.concatenate([rows, spare])
        self._size = len(self._buffer) - len(spare)

    @property
    def rows(self) -> Rows:
        return self._buffer[: self._size]

    def add(self, readings: Floats, action: int) -> None:
        if self._size == len(self._buffer):
            self._buffer = np.concatenate([self._buffer, np.zeros(len(self._buffer) // 2, self._buffer.dtype)])
        self._buffer[self._size] = readings, action, NO_TASK, 0, False, False
        self._size += 1

    def score(self, task: int, reward: float, terminal: bool, index: int = -1) -> None:
        row = self.rows[index]
        row["scored_for"], row["reward"], row["terminal"] = task, reward, terminal

    def trim(self, rng: np.random.Generator, successes: Iterable[Flags]) -> NDArray[np.bool_] | None:
        """Past the bound, drop episodes at random, so that old experience thins out instead of vanishing.

        `successes` marks the rows for each task. Says which rows were kept, if any were dropped.
        """
        rows = self.rows
        if len(rows) <= CAPACITY:
            return None
        episodes = np.cumsum(rows["opens_episode"] | (np.arange(len(rows)) % 5000 == 0))
        luck, spared = rng.random(episodes[-1] + 1), np.zeros(episodes[-1] + 1, bool)
        gaps = latest_where(np.zeros(len(rows), bool), rows)
        for succeeded in successes:
            found = np.flatnonzero(succeeded)
            found = found[np.unique(episodes[found], return_index=True)[1]]
            for row in found if len(found) < _RARE else ():
                # With no resets, what led to it may lie in the episode before.
                spared[episodes[max(gaps[row], row - _LEAD_UP)] : episodes[row] + 1] = True
        luck += spared
        luck[-1] = np.inf
        order = np.argsort(-luck)
        kept_episodes = order[: 1 + np.searchsorted(np.cumsum(np.bincount(episodes)[order]), 0.9 * CAPACITY)]
        kept = np.isin(episodes, kept_episodes)
        rows["action"][1:][~kept[:-1]] = NO_ACTION
        self._buffer, self._size = rows[kept], int(kept.sum())
        self._buffer["action"][0] = NO_ACTION
        return kept

    def saved(self) -> SavedReplay:
        return SavedReplay(self.rows.tobytes())


def latest_where(happened: NDArray[np.bool_], rows: Rows) -> Indices:
    """For each row, the latest one at which it happened, looking no further back than a reset or gap."""
    marks = happened | (rows["action"] == NO_ACTION).reshape(-1, *[1] * (happened.ndim - 1))
    return np.maximum.accumulate((marks.T * np.arange(len(rows))).T, axis=0)
