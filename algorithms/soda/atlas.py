"""The GNG's map of the sensor space, and how often each option has been tried in each of its prototypes."""

from dataclasses import dataclass

import numpy as np

from algorithms.gng import GasRules, GrowingNeuralGas, SavedGas
from algorithms.snapshot import Stored, key, require
from algorithms.soda.replay import NO_ACTION, Floats, Indices, Matrix, Number, Rows

_RULES = GasRules(winner_rate=0.05, neighbour_rate=0.001, max_age=100, insert_every=30, max_prototypes=80)
_MOST_PROTOTYPES = 160
_STRANGE = 6  # times the usual error: such a place gets a prototype at once, however seldom it is reached


@dataclass(frozen=True)
class SavedAtlas(Stored):
    gas: SavedGas = key("gas")
    tries: Matrix = key("tries")
    usual_error: Number = key("usual_error")

    def check(self, channels: int, primitives: int) -> None:
        slots, dimensions = self.gas.weights.shape
        fits = dimensions == 2 * channels and self.tries.shape == (2 * _MOST_PROTOTYPES, primitives)
        require(fits and (self.tries >= 0).all(), "the map does not fit the body")
        require(max(slots, self.gas.rules.max_prototypes) <= len(self.tries), "the map has too many prototypes")


class Atlas:
    def __init__(self, channels: int, primitives: int) -> None:
        self.gas = GrowingNeuralGas(2 * channels, _RULES)
        self.tries = np.zeros((2 * _MOST_PROTOTYPES, primitives), np.float32)  # by slot
        self._usual_error = 1.0

    def visit(self, position: Floats) -> int:
        gas = self.gas
        if len(gas) >= 2:
            errors = gas.squared_distances(position)
            nearest = int(errors.argmin())
            strange = errors[nearest] > _STRANGE * self._usual_error + 1e-4
            self._usual_error += 0.01 * (float(errors[nearest]) - self._usual_error)
            if strange and len(gas) < _MOST_PROTOTYPES:
                slot = gas.add(position, [nearest])
                self.tries[slot] = 0
                return slot
        return gas.learn(position)

    def survey(self, rows: Rows, positions: Floats) -> None:
        """Count the tries again, as the prototypes now lie, and prune those that no step is in."""
        for position in positions[self.gas.steps : 1000] if self.gas.steps == 0 else ():
            self.gas.learn(position)
        places = self.places(positions)
        ends = np.flatnonzero(rows["action"] != NO_ACTION)
        self.tries = np.zeros_like(self.tries)
        np.add.at(self.tries, (places[ends - 1], rows["action"][ends]), 1)
        for slot in np.setdiff1d(self.gas.slots, places).tolist():
            if len(self.gas) > 2:
                self.gas.remove(slot)

    def places(self, positions: Floats) -> Indices:
        parts = np.array_split(positions, 1 + len(positions) // 4096)
        return np.concatenate([self.gas.squared_distances(part).argmin(axis=1) for part in parts])

    def novelty(self, slots: Indices | int) -> Floats:
        return (1 + self.tries[slots]) ** -0.5

    def saved(self) -> SavedAtlas:
        return SavedAtlas(self.gas.saved(), self.tries.copy(), self._usual_error)

    @classmethod
    def from_saved(cls, saved: SavedAtlas) -> "Atlas":
        atlas = cls(0, 0)
        atlas.gas, atlas.tries = GrowingNeuralGas.from_saved(saved.gas), saved.tries.copy()
        atlas._usual_error = saved.usual_error
        return atlas


def chart(gas: GrowingNeuralGas, visits: Floats) -> tuple[Floats, list[tuple[int, int]], Floats]:
    """As `Learner.map` gives it. `visits` are by slot."""
    index = {slot: position for position, slot in enumerate(gas.slots.tolist())}
    return gas.weights[gas.slots], [(index[a], index[b]) for a, b in gas.edges()], visits[gas.slots]


def flattened(prototypes: Floats) -> Floats:
    """On a plane, by stress majorisation of the distances' ranks: two-valued channels would leave only a few clumps."""
    if len(prototypes) < 3:
        return np.eye(2)[: len(prototypes)]
    centred = np.pad(prototypes - prototypes.mean(axis=0), ((0, 0), (0, 1)))
    axes = np.linalg.svd(centred, full_matrices=False)[2][:2]
    points = centred @ axes.T * np.sign(axes.sum(axis=1) + 1e-9)  # the sign keeps the picture from flipping
    apart = _distances(centred)
    wanted = np.sqrt(np.searchsorted(np.sort(apart, axis=None), apart) / apart.size)
    for _ in range(12):
        pulls = wanted / (_distances(points) + 1e-6)
        points = (pulls.sum(axis=1, keepdims=True) * points - pulls @ points) / len(points)
    return points


def _distances(points: Floats) -> Floats:
    norms = np.square(points).sum(axis=1)
    return np.sqrt(np.maximum(norms[:, None] + norms - 2 * points @ points.T, 0)) * (1 - np.eye(len(points)))
