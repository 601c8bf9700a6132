"""The distance between two motions.

Each step is a point in phase space: where the hand is along its path, which way it is going, its shape and how that is
changing. Two motions are alike when each one's points lie near the other's (the chamfer distance). So direction counts,
while pace, the number of repeats and the place where a circle begins do not.
"""

import math
from dataclasses import dataclass

import numpy as np

from algorithms.features.motion import ON_BODY, PLACE, RAISED, READ, SHAPE, SHAPE_WEIGHT, STEP_SECONDS, extent
from algorithms.features.network import Points

_SMALL_PATH, _SLOW = 0.15, 0.6  # shoulder widths, and the same a second: less than these is mostly noise
# What each difference weighs.
_PATH, _HEADING, _FINGERS, _TURN, _CHANGE = 0.8, 0.9, 0.6, 0.6, 0.45
_LOCATION, _SIZE, _OTHER_HAND = 0.9, 0.4, 1.0
_UNREAD = 0.15  # in place of the shapes' difference, where one hand was too far to read
_UNRELATED = 100.0
_FLIP = np.array([1, 1, 1, 1, 1, -1, 1, -1, 1])  # a left hand's shape, as a right hand's


@dataclass(frozen=True)
class _Arm:
    raised: float  # the share of the time
    location: Points | None  # on the body, outwards and down
    path: Points
    shapes: Points | None
    weights: Points  # of each step


class Trajectory:
    def __init__(self, track: Points) -> None:
        self._arms = [_arm(track[:, side], left=side == 0) for side in (0, 1)]
        self._size = math.log(extent(track) + _SMALL_PATH)

    def distance(self, other: "Trajectory") -> float:
        """Either hand may stand in for the other."""
        straight, swapped = (_between_pairs(self._arms, arms) for arms in (other._arms, other._arms[::-1]))
        return min(straight, swapped) + _SIZE * (self._size - other._size) ** 2


def _arm(rows: Points, left: bool) -> _Arm:
    places, shapes = _smoothed(rows[:, PLACE]), _smoothed(rows[:, SHAPE]) * (_FLIP if left else 1)
    velocity, change = (np.diff(part, axis=0) / STEP_SECONDS for part in (places, SHAPE_WEIGHT * shapes))
    read = rows[:, READ].mean() > 0.3
    travel = np.linalg.norm(velocity, axis=1, keepdims=True)
    speed = np.hypot(travel, read * np.linalg.norm(change, axis=1, keepdims=True))
    weights = (np.minimum(speed[:, 0], 2 * _SLOW) + 0.2 * _SLOW) * (rows[1:, RAISED] + rows[:-1, RAISED] + 0.1)
    weights /= weights.sum()
    places, shapes = ((part[1:] + part[:-1]) / 2 for part in (places, shapes))
    middle = weights @ places
    radius = math.sqrt(weights @ np.square(places - middle).sum(axis=1))
    path = [_PATH * (places - middle) / math.hypot(radius, _SMALL_PATH), _HEADING * velocity / np.hypot(travel, _SLOW)]
    shape = [_FINGERS * shapes[:, :5], _TURN * shapes[:, 5:], _CHANGE * change / np.hypot(speed, _SLOW)]
    return _Arm(
        float(np.clip(2 * rows[:, RAISED].mean() - 0.4, 0, 1)),
        middle * (1 if left else -1, 1) if rows[0, ON_BODY] else None,
        np.hstack(path),
        np.hstack(shape) if read else None,
        weights,
    )


def _smoothed(rows: Points) -> Points:
    """So that a fast camera sees little more than a slow one."""
    padded = np.concatenate([rows[:1], rows, rows[-1:]])
    return (padded[:-2] + 2 * rows + padded[2:]) / 4


def _between_pairs(mine: list[_Arm], theirs: list[_Arm]) -> float:
    pairs = list(zip(mine, theirs, strict=True))
    shared = [min(a.raised, b.raised) for a, b in pairs]
    if not any(shared):
        return _UNRELATED
    alike = sum(share * _between(a, b) for share, (a, b) in zip(shared, pairs, strict=True) if share) / sum(shared)
    return alike + _OTHER_HAND * sum((a.raised - b.raised) ** 2 for a, b in pairs)


def _between(a: _Arm, b: _Arm) -> float:
    costs = _squared_distances(a.path, b.path)
    if a.shapes is not None and b.shapes is not None:
        costs += _squared_distances(a.shapes, b.shapes)
    else:
        costs += _UNREAD
    chamfer = (a.weights @ costs.min(axis=1) + b.weights @ costs.min(axis=0)) / 2
    if a.location is None or b.location is None:
        return float(chamfer)
    return float(chamfer + _LOCATION * np.square(a.location - b.location).sum())


def _squared_distances(a: Points, b: Points) -> Points:
    return np.maximum(np.square(a).sum(axis=1)[:, None] + np.square(b).sum(axis=1) - 2 * a @ b.T, 0)
