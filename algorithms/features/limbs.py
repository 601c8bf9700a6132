"""The vector of a pose: where the arms are, and the stance.

It is made of pairs, across and down on the body. The stance is nothing for standing, for sitting and for legs that are
out of view, so a pose of the arms is the same in all.
"""

import math

import numpy as np

from algorithms.features.image import Vector
from algorithms.features.network import Points

SIZE = 26
FORESHORTENED = 0.35  # shoulder widths: a limb that looks shorter than this has no clear direction

_ARMS, _LEGS, _LEAN = slice(0, 16), slice(16, 20), slice(20, 22)
_DIRECTION_WEIGHT = 0.6
_EASY_LEGS, _EASY_LEAN = 0.6, 0.35  # as far as they go in standing at ease
# People hold their arms in many ways in one lunge or squat. So the arms count less as the stance grows.
_HALF_STANCE, _LEAST_ARMS, _STANCE_WEIGHT, _BEND_WEIGHT = 0.45, 0.28, 1.1, 1.3


def pose_vector(shoulders: Points, elbows: Points, wrists: Points, legs: Points, lean: float) -> Vector:
    """`legs` are the directions of both thighs, and of both shins."""
    pointing = _DIRECTION_WEIGHT * directions(np.concatenate([elbows - shoulders, wrists - elbows]))
    arms = np.concatenate([elbows - shoulders, wrists - shoulders, pointing], axis=None)
    leaning = _beyond(np.array([math.sin(lean), 1 - math.cos(lean)]), _EASY_LEAN)
    return _weighed(arms, np.concatenate([legs_apart(legs), leaning]), legs.mean(axis=1) - (0, 1))


def legs_apart(legs: Points) -> Points:
    """How one leg differs from the other, beyond standing at ease."""
    return _beyond((legs[:, 0] - legs[:, 1]).ravel(), _EASY_LEGS)


def directions(limbs: Points) -> Points:
    return limbs / np.hypot(np.linalg.norm(limbs, axis=-1, keepdims=True), FORESHORTENED)


def swapped(vector: Vector) -> Vector:
    """With the left limbs taken for the right ones, as the pose model may do from the side or from behind."""
    other = vector.copy()
    other[_ARMS], other[_LEGS] = vector[_ARMS].reshape(-1, 2, 2)[:, ::-1].ravel(), -vector[_LEGS]
    return other


def mirrored(vector: Vector) -> Vector:
    other = swapped(vector)
    other[::2] *= -1
    return other


def upgraded(former: Vector) -> Vector:
    """From 0.2, which has only the arms, or from 0.3.0, which lacks how both legs bend."""
    padded = np.pad(former.astype(np.float64), (0, _LEAN.stop - len(former)))
    return _weighed(padded[_ARMS], padded[_ARMS.stop :], np.zeros(SIZE - _LEAN.stop))


def at_ease(vector: Vector) -> bool:
    return not vector[_ARMS.stop :].any()


def _weighed(arms: Points, stance: Points, bend: Points) -> Vector:
    share = 1 - 1 / (1 + (np.linalg.norm(stance) / _HALF_STANCE) ** 4)
    parts = (1 - (1 - _LEAST_ARMS) * share) * arms, _STANCE_WEIGHT * stance, _BEND_WEIGHT * share * bend
    return np.concatenate(parts, axis=None, dtype=np.float32)


def _beyond(values: Points, ordinary: float) -> Points:
    return values * max(0.0, 1 - ordinary / (float(np.linalg.norm(values)) + 1e-9))
