"""Distances in one feature space, discounting the ways in which pictures of one cue were seen to differ."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from algorithms.features.image import Vector
from algorithms.otp.still.spaces import Space

Matrix = NDArray[np.float32]

_MOST_DEVIATIONS, _MOST_DIRECTIONS, _MOST_CENTRES = 512, 192, 6
_FAR_FROM_CENTRES = 0.1  # of the least radius: a picture this far out becomes a centre too


class Metric:
    """Shrinkage discriminant analysis, kept at low rank so that its cost does not grow with the number of cues."""

    def __init__(self, samples: Mapping[int, Matrix], space: Space) -> None:
        self._angular, self._head = space.angular, space.head
        each = max(2, _MOST_DEVIATIONS // len(samples))
        deviations = np.concatenate(
            [self._head((rows - rows.mean(axis=0))[:: -(-len(rows) // each)]) for rows in samples.values()],
            dtype=np.float32,
        )
        spreads, mixes = np.linalg.eigh((deviations @ deviations.T).astype(np.float64))
        kept = np.flatnonzero(spreads > 1e-6)[-_MOST_DIRECTIONS:]
        self._directions = (mixes[:, kept] / np.sqrt(spreads[kept])).T.astype(np.float32) @ deviations
        variances = spreads[kept] / len(deviations)
        self._discounts = (1 - np.sqrt(space.noise / (variances + space.noise))).astype(np.float32)

        self.cues = list(samples)
        centres = [self._centres(rows, space) for rows in samples.values()]
        self._starts = np.cumsum([0, *map(len, centres[:-1])])
        self._all_centres = np.concatenate(centres)
        self._norms = np.square(self._all_centres).sum(axis=1)

    def distances(self, vectors: Vector | Matrix) -> Matrix:
        """From a vector, or each of a stack, to each of `cues`."""
        points = self.project(vectors)
        squares = np.square(points).sum(axis=-1, keepdims=True) + self._norms - 2 * points @ self._all_centres.T
        return np.minimum.reduceat(np.maximum(squares, 0), self._starts, axis=-1)

    def project(self, vectors: Vector | Matrix) -> Matrix:
        vectors = self._head(vectors)
        return self._placed(vectors - (vectors @ self._directions.T * self._discounts) @ self._directions)

    def _placed(self, points: Matrix) -> Matrix:
        return points / np.linalg.norm(points, axis=-1, keepdims=True) if self._angular else points

    def _centres(self, rows: Matrix, space: Space) -> Matrix:
        """The mean, and the pictures that it stands for least: a merged cue has several looks."""
        points = self.project(rows)
        centres = [self._placed(points.mean(axis=0))]
        distances = np.square(points - centres[0]).sum(axis=1)
        while distances.max() > _FAR_FROM_CENTRES * space.least_radius and len(centres) < _MOST_CENTRES:
            centres.append(points[distances.argmax()])
            distances = np.minimum(distances, np.square(points - centres[-1]).sum(axis=1))
        return np.array(centres)
