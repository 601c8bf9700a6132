"""Stretching a hand's vector along the directions that tell like shapes apart, whoever's hand it is.

Vectors are stored unstretched, so a better head needs no migration.
"""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from algorithms.features.hands import DIRECTION

_UNSTRETCHED = 0.55  # of the vector, kept beside it for shapes unlike those that the head was fitted on


def stretched(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """One vector, or a stack. Which way the hand points counts in full."""
    kept = vectors * np.float32(_UNSTRETCHED)
    kept[..., DIRECTION] = vectors[..., DIRECTION]
    return np.concatenate([kept, vectors @ _head()], axis=-1)


@cache
def _head() -> NDArray[np.float32]:
    with (files("algorithms.features") / "hand_head.npy").open("rb") as file:
        return np.asarray(np.load(file), np.float32)
