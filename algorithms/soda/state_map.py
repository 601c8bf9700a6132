"""The GNG's map of the sensor space, and how often each primitive has been tried in each of its prototypes."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import PlainSerializer

from algorithms.gng import GasRules, GrowingNeuralGas, StoredGas
from algorithms.snapshot import Stored, key, require
from algorithms.soda.arrays import NO_ACTION, Floats, Indices, Matrix, Number, Rows

_RULES = GasRules(winner_rate=0.05, neighbour_rate=0.001, max_age=100, insert_every=30, max_prototypes=80)
_MOST_PROTOTYPES, _SLOTS = 160, 320  # with those of outliers; more tells places apart better, but slows each step
_OUTLIER, _NOISE = 6, 1e-4  # an error this many times the usual, plus this, gets a prototype at once
_ERROR_RATE = 0.01  # how fast the usual error follows the latest
_FIRST_ROWS = 1000  # the most that a new map is trained on in its first refit
_LAYOUT_ROUNDS = 12  # more untangles the picture further, but delays the page

Graph = tuple[Floats, list[tuple[int, int]], Floats]  # the prototypes, the edges between their indices, their visits


@dataclass
class StateMap(Stored):
    gas: StoredGas = key("gas")
    tries: Annotated[Matrix, PlainSerializer(lambda tries: tries.copy())] = key("tries")  # by slot and primitive
    usual_error: Number = key("usual_error")

    @classmethod
    def new(cls, channels: int, primitives: int) -> "StateMap":
        return cls(GrowingNeuralGas(2 * channels, _RULES), np.zeros((_SLOTS, primitives), np.float32), 1.0)

    def check(self, channels: int, primitives: int) -> None:
        slots, dimensions = self.gas.weights.shape
        fits = dimensions == 2 * channels and self.tries.shape == (_SLOTS, primitives)
        require(fits and (self.tries >= 0).all(), "the map does not fit the body")
        require(max(slots, self.gas.rules.max_prototypes) <= len(self.tries), "the map has too many prototypes")

    def rearrange(self, sources: Indices) -> None:
        """A position has two numbers for each channel."""
        self.gas.rearrange(np.append(sources, np.where(sources < 0, -1, sources + self.gas.weights.shape[1] // 2)))

    def visit(self, position: Floats) -> int:
        if len(gas := self.gas) >= 2:
            errors = gas.squared_distances(position)
            nearest = int(errors.argmin())
            outlier = errors[nearest] > _OUTLIER * self.usual_error + _NOISE
            self.usual_error += _ERROR_RATE * (float(errors[nearest]) - self.usual_error)
            if outlier and len(gas) < _MOST_PROTOTYPES:
                self.tries[slot := gas.add(position, [nearest])] = 0
                return slot
        return gas.learn(position)

    def recount(self, rows: Rows, positions: Floats) -> None:
        """Counts the tries again, as the prototypes now lie, and prunes those that no step is in."""
        for position in positions[:_FIRST_ROWS] if self.gas.steps == 0 else ():
            self.gas.learn(position)
        nearest, ends = self.nearest(positions), np.flatnonzero(rows["action"] != NO_ACTION)
        self.tries = np.zeros_like(self.tries)
        np.add.at(self.tries, (nearest[ends - 1], rows["action"][ends]), 1)
        for slot in np.setdiff1d(self.gas.slots, nearest).tolist():
            if len(self.gas) > 2:
                self.gas.remove(slot)

    def nearest(self, positions: Floats) -> Indices:
        parts = np.array_split(positions, 1 + len(positions) // 4096)  # to bound the memory used
        return np.concatenate([self.gas.squared_distances(part).argmin(axis=1) for part in parts])

    def novelty(self, slots: Indices | int) -> Floats:
        return (1 + self.tries[slots]) ** -0.5


def graph_of(gas: GrowingNeuralGas, visits_by_slot: Floats) -> Graph:
    index = {slot: position for position, slot in enumerate(gas.slots.tolist())}
    return gas.weights[gas.slots], [(index[a], index[b]) for a, b in gas.edges()], visits_by_slot[gas.slots]


def layout(prototypes: Floats) -> Floats:
    """On a plane, by stress majorisation of the distances' ranks: two-valued channels would leave only a few clumps."""
    if len(prototypes) < 3:
        return np.eye(2)[: len(prototypes)]
    centred = np.pad(prototypes - prototypes.mean(axis=0), ((0, 0), (0, 1)))
    axes = np.linalg.svd(centred, full_matrices=False)[2][:2]
    points = centred @ axes.T * np.sign(axes.sum(axis=1) + 1e-9)  # the sign keeps the picture from flipping
    apart = _distances(centred)
    wanted = np.sqrt(np.searchsorted(np.sort(apart, axis=None), apart) / apart.size)
    for _ in range(_LAYOUT_ROUNDS):
        pulls = wanted / (_distances(points) + 1e-6)
        points = (pulls.sum(axis=1, keepdims=True) * points - pulls @ points) / len(points)
    return points


def _distances(points: Floats) -> Floats:
    norms = np.square(points).sum(axis=1)
    return np.sqrt(np.maximum(norms[:, None] + norms - 2 * points @ points.T, 0)) * (1 - np.eye(len(points)))
