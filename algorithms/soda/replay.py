"""Every primitive step taken, up to a bound. All options and tasks learn from it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from algorithms.snapshot import Snapshot

CAPACITY = 60_000
NO_ACTION, NO_TASK = -1, -1

Rows = NDArray[np.void]
Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]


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


class Replay:
    def __init__(self, channels: int) -> None:
        self._buffer = np.zeros(1024, row_type(channels))
        self._size = 0

    @property
    def rows(self) -> Rows:
        return self._buffer[: self._size]

    def add(self, readings: Floats, action: int) -> None:
        if self._size == len(self._buffer):
            self._buffer = np.concatenate([self._buffer, np.zeros(len(self._buffer) // 2, self._buffer.dtype)])
        self._buffer[self._size] = readings, action, NO_TASK, 0, False, False
        self._size += 1

    def score(self, task: int, reward: float, terminal: bool) -> None:
        row = self._buffer[self._size - 1]
        row["scored_for"], row["reward"], row["terminal"] = task, reward, terminal

    def trim(self, rng: np.random.Generator) -> NDArray[np.bool_] | None:
        """Past the bound, drop episodes at random, so that old experience thins out instead of vanishing.

        Says which rows were kept, if any were dropped.
        """
        rows = self.rows
        if len(rows) <= CAPACITY:
            return None
        episodes = np.cumsum(rows["opens_episode"] | (np.arange(len(rows)) % 5000 == 0))
        rewarded = np.bincount(episodes, rows["reward"] > 0) > 0
        luck = rng.random(len(rewarded)) + (rewarded & (rewarded.sum() < 30))  # rare rewards are spared
        luck[-1] = np.inf
        order = np.argsort(-luck)
        kept_episodes = order[: 1 + np.searchsorted(np.cumsum(np.bincount(episodes)[order]), 0.9 * CAPACITY)]
        kept = np.isin(episodes, kept_episodes)
        rows["action"][1:][~kept[:-1]] = NO_ACTION
        self._buffer, self._size = rows[kept], int(kept.sum())
        self._buffer["action"][0] = NO_ACTION
        return kept

    def snapshot(self) -> Snapshot:
        return {"rows": self.rows.tobytes()}

    def restore(self, snapshot: Snapshot) -> None:
        rows = np.frombuffer(snapshot["rows"], self._buffer.dtype)
        self._buffer, self._size = np.concatenate([rows, np.zeros(1024, rows.dtype)]), len(rows)


def latest_where(happened: NDArray[np.bool_], rows: Rows) -> Indices:
    """For each row, the latest one at which it happened, looking no further back than a reset or gap."""
    marks = happened | (rows["action"] == NO_ACTION).reshape(-1, *[1] * (happened.ndim - 1))
    return np.maximum.accumulate((marks.T * np.arange(len(rows))).T, axis=0)
