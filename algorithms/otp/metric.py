"""Distances in one feature space, discounting the ways in which pictures of one cue were seen to differ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from algorithms.vision.sight import GENERAL, HAND, SHAPE, Vector

Matrix = NDArray[np.float32]

_MOST_DEVIATIONS, _MOST_DIRECTIONS, _MOST_CENTRES = 512, 192, 6


@dataclass(frozen=True)
class Scale:
    """Squared distances that characterise a feature space."""

    noise: float  # variance along one direction that is not worth discounting
    least_reach: float  # of a cue that was shown in all its variety
    lone_reach: float  # of a cue seen in one way only: next time somebody else will show it
    most_reach: float
    variety: float  # the spread of a cue's pictures when many people show it
    novel: float  # a frame this far from a cue's prototypes is worth keeping
    same: float  # two single pictures this close show one cue
    apart: float  # a frame this far from those before it shows something else
    angular: bool = False  # compare directions alone

    def unseen(self, seen: float) -> float:
        """How much of a cue's variety is still to come, 0 to 1, given its pictures' spread."""
        return max(0.0, 1 - seen / self.variety)


SCALES = {
    HAND: Scale(0.001, 0.09, 0.3, 0.19, variety=0.05, novel=0.006, same=0.21, apart=0.45),
    SHAPE: Scale(0.003, 0.15, 0.22, 0.25, variety=0.05, novel=0.01, same=0.25, apart=0.6),
    GENERAL: Scale(0.0005, 0.45, 0.8, 0.97, variety=0.25, novel=0.03, same=0.42, apart=1.0, angular=True),
}


class Metric:
    """Shrinkage discriminant analysis, kept at low rank so that its cost does not grow with the number of cues."""

    def __init__(self, samples: Mapping[int, Matrix], scale: Scale) -> None:
        self._angular = scale.angular
        means = {cue: rows.mean(axis=0) for cue, rows in samples.items()}
        each = max(2, _MOST_DEVIATIONS // len(samples))
        deviations = np.concatenate(
            [(rows - means[cue])[:: -(-len(rows) // each)] for cue, rows in samples.items()], dtype=np.float32
        )
        spreads, mixes = np.linalg.eigh((deviations @ deviations.T).astype(np.float64))
        kept = np.flatnonzero(spreads > 1e-6)[-_MOST_DIRECTIONS:]
        self._directions = (mixes[:, kept] / np.sqrt(spreads[kept])).T.astype(np.float32) @ deviations
        variances = spreads[kept] / len(deviations)
        self._discounts = (1 - np.sqrt(scale.noise / (variances + scale.noise))).astype(np.float32)

        self.cues = list(samples)
        centres = [self._centres(rows, scale) for rows in samples.values()]
        self._starts = np.cumsum([0, *map(len, centres[:-1])])
        self._all_centres = np.concatenate(centres)
        self._norms = np.square(self._all_centres).sum(axis=1)

    def distances(self, vectors: Vector | Matrix) -> Matrix:
        """From a vector, or each of a stack, to each of `cues`."""
        points = self._project(vectors)
        squares = np.square(points).sum(axis=-1, keepdims=True) + self._norms - 2 * points @ self._all_centres.T
        return np.minimum.reduceat(np.maximum(squares, 0), self._starts, axis=-1)

    def _project(self, vectors: Vector | Matrix) -> Matrix:
        return self._placed(vectors - (vectors @ self._directions.T * self._discounts) @ self._directions)

    def _placed(self, points: Matrix) -> Matrix:
        return points / np.linalg.norm(points, axis=-1, keepdims=True) if self._angular else points

    def _centres(self, rows: Matrix, scale: Scale) -> Matrix:
        """The mean, and the pictures that it stands for least: a merged cue has several looks."""
        points = self._project(rows)
        centres = [self._placed(points.mean(axis=0))]
        gaps = np.square(points - centres[0]).sum(axis=1)
        while gaps.max() > 0.6 * scale.least_reach and len(centres) < _MOST_CENTRES:
            centres.append(points[gaps.argmax()])
            gaps = np.minimum(gaps, np.square(points - centres[-1]).sum(axis=1))
        return np.array(centres)


def spread(vectors: Sequence[NDArray[Any]]) -> float:
    """The typical squared distance from the middle."""
    rows = np.array(vectors, np.float32)
    return float(np.median(np.square(rows - np.median(rows, axis=0)).sum(axis=1)))


def gap(a: NDArray[Any], b: NDArray[Any]) -> float:
    return float(np.square(np.subtract(a, b, dtype=np.float32)).sum())
