"""A small neural network that values each primitive for several goals at once, and its training by Adam."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from algorithms.snapshot import Stored, key, require
from algorithms.soda.arrays import Floats, Indices, Matrix, rearranged

_WIDTH = 128  # of each of two hidden layers; more fits closer, but slows each refit
_FIRST_LOGIT, _FIRST_SPREAD = -2.0, 0.02  # a new network gives everything about the same low value
_NEW_PRIMITIVE = -1.0  # added to the usual logit, so that a policy never chooses it before it has been tried
_LARGEST_LOGIT, _LARGEST_WEIGHT = 30.0, 1e4
_RATE, _WARM_UP = 2e-3, 20  # a higher rate learns sooner, and more noisily
_MOMENTUM, _SQUARES_KEPT = np.float32(0.9), np.float32(0.99)
_TINY = np.float32(1e-12)  # keeps Adam's sums from becoming subnormal numbers, which are slow


def sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(np.minimum(-logits, np.float32(_LARGEST_LOGIT))))


def _forward(layers: list[Floats], features: Floats) -> list[Floats]:
    """The features, and what each layer makes of them. A layer's last row is its bias."""
    outputs = [features]
    for layer in layers:
        own = outputs[-1] @ layer[:-1]
        own += layer[-1]
        outputs.append(own if layer is layers[-1] else np.maximum(own, 0, out=own))
    return outputs


@dataclass(frozen=True)
class Network(Stored):
    """Values lie between 0 and 1, and are learned as logits: a small one, far from its goal, is as exact as a large."""

    layers: list[Matrix] = key("layers")
    goals: int = key("goals")

    def check(self, features: int, primitives: int) -> None:
        sizes = [features, *(layer.shape[1] for layer in self.layers)]
        fits = [len(layer) - 1 for layer in self.layers] == sizes[:-1] and sizes[-1] == primitives * self.goals
        require(fits and len(self.layers) > 1, "a network does not fit the body")
        require(all((np.abs(layer) < _LARGEST_WEIGHT).all() for layer in self.layers), "a weight is too large")

    @classmethod
    def new(cls, features: int, primitives: int, goals: int, rng: np.random.Generator) -> Self:
        sizes = pairwise((features, _WIDTH, _WIDTH, primitives * goals))
        layers = [np.pad(rng.standard_normal(size, np.float32) / size[0] ** 0.5, ((0, 1), (0, 0))) for size in sizes]
        layers[-1] *= _FIRST_SPREAD
        layers[-1][-1] = _FIRST_LOGIT
        return cls(layers, goals)

    def values(self, features: Floats) -> Floats:
        """By primitive and goal."""
        return sigmoid(_forward(self.layers, features)[-1]).reshape(-1, self.goals)

    def rearranged(self, places: Indices, added_primitives: int) -> Network:
        """The same values from features in other places. A new feature, at -1, counts for nothing yet."""
        first, *hidden, last = self.layers
        first = np.ascontiguousarray(rearranged(first.T, np.append(places, len(first) - 1), 0).T)
        usual = last.reshape(len(last), -1, self.goals).mean(axis=1)
        usual[-1] += _NEW_PRIMITIVE
        return Network([first, *hidden, np.hstack([last, *[usual] * added_primitives])], self.goals)


class Trainer:
    """Trains a copy. As in a duelling network, part of each change to the last layer is shared by all primitives."""

    def __init__(self, network: Network) -> None:
        self._goals, self._updates = network.goals, 0
        parts = [*network.layers, np.zeros((len(network.layers[-1]), network.goals), np.float32)]
        self._shapes = [part.shape for part in parts]
        self._weights = np.concatenate([part.ravel() for part in parts], dtype=np.float32)
        self._gradient, self._momentum, self._squares = np.zeros((3, len(self._weights)), np.float32)
        self._average = self._weights.copy()
        self._parts, self._gradients = self._split(self._weights), self._split(self._gradient)

    def logits(self, features: Floats) -> Floats:
        """By row, primitive and goal. `update` then follows the errors in these."""
        self._layers = self._joined(self._parts)
        self._outputs = _forward(self._layers, features)
        return self._outputs[-1].reshape(len(features), -1, self._goals)

    def update(self, errors: Floats) -> None:
        """`errors` is the gradient of the loss in the latest logits."""
        *gradients, shared = self._gradients
        errors = errors.reshape(len(errors), -1)
        for depth in reversed(range(len(gradients))):
            np.matmul(self._outputs[depth].T, errors, out=gradients[depth][:-1])
            errors.sum(axis=0, out=gradients[depth][-1])
            if depth:
                errors = errors @ self._layers[depth][:-1].T
                errors *= self._outputs[depth] > 0
        gradients[-1].reshape(len(shared), -1, self._goals).sum(axis=1, out=shared)
        self._adam()

    def settle(self, decay: float, share: float) -> None:
        """Decays the weights by that many steps of the rate, and moves their running mean by that share."""
        self._weights *= np.float32(1 - _RATE * decay)
        self._average += np.float32(share) * (self._weights - self._average)

    def averaged(self) -> Network:
        """The mean of the latest weights, which is steadier than the last."""
        return Network(self._joined(self._split(self._average.copy())), self._goals)

    def _adam(self) -> None:
        step, self._updates = self._gradient, self._updates + 1
        step += _TINY
        self._momentum *= _MOMENTUM
        self._momentum += step
        step *= step
        step += _TINY
        self._squares *= _SQUARES_KEPT
        self._squares += step
        np.divide(self._momentum, np.sqrt(self._squares, out=step), out=step)
        step *= np.float32(_RATE * min(1, self._updates / _WARM_UP))
        self._weights -= step

    def _split(self, flat: Floats) -> list[Floats]:
        parts = np.split(flat, np.cumsum([rows * columns for rows, columns in self._shapes[:-1]]))
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def _joined(self, parts: list[Floats]) -> list[Floats]:
        *hidden, last, shared = parts
        return [*hidden, (last.reshape(len(last), -1, self._goals) + shared[:, None]).reshape(last.shape)]
