"""Exploring as a chain of options, all of them read off the model that the replay gave."""

from dataclasses import dataclass, field

import numpy as np

from algorithms.soda.atlas import Atlas
from algorithms.soda.model import Model
from algorithms.soda.replay import Floats, Indices
from algorithms.soda.task import Design

FOLLOW, CLIMB_CHANNEL, CLIMB_PROTOTYPE, PLAN = range(4)
K = dict(pc=(0.6, 0.3), pp=(0.1, 0.45), pr=0.05, down=0.2, run=100, lo=0.1, pat=8, long=10, bounce=1, cl=(25, 40))


@dataclass(frozen=True)
class Place:
    levels: Floats
    prototype: int
    leaves: Indices
    switched: bool  # a two-valued channel has just flipped


@dataclass
class Explorer:
    """It goes somewhere, by hill-climbing or by plan, and then follows the motion least tried there."""

    far: bool = False  # follows motions for long, and steers round what blocks them
    kind: int = FOLLOW
    target: int = 0  # a primitive, a channel or a prototype
    sign: int = 1
    steps_left: int = 0
    origin: list[float] = field(default_factory=list)  # the levels at which a motion began
    furthest: float = 0.0
    steps_without_gain: int = 0
    correction: int = 0  # the primitive that gets a blocked motion going again
    corrections_left: int = 0

    def babble(self, primitives: int, rng: np.random.Generator) -> int:
        """Before there is any model."""
        if self.steps_left <= 0:
            self.kind, self.target, self.steps_left = FOLLOW, int(rng.integers(primitives)), int(rng.integers(1, 9))
        self.steps_left -= 1
        return self.target

    def act(
        self, place: Place, model: Model, atlas: Atlas, design: Design, roam: bool, rng: np.random.Generator
    ) -> int:
        """With `roam` it only follows motions."""
        overshot = self.kind == CLIMB_PROTOTYPE and place.prototype != self.target
        if self.far and self.kind == FOLLOW and self.steps_left > 0 and self.origin:
            if (
                self.steps_left > K["long"]
                and place.switched
                and self.corrections_left == 0
                and rng.random() < K["bounce"]
            ):
                self.corrections_left = int(rng.integers(2, 5))
            if self.corrections_left:
                self.corrections_left -= 1
                self.origin, self.furthest, self.steps_without_gain = place.levels.tolist(), 0.0, 0
                self.steps_left -= 1
                return self.correction if self.corrections_left > 0 else self.target
            distance = float(np.square(place.levels - self.origin).sum())
            self.steps_without_gain = 0 if distance > self.furthest else self.steps_without_gain + 1
            self.furthest = max(distance, self.furthest)
            self.steps_left *= self.steps_without_gain < K["pat"]
        if self.steps_left <= 0 or place.switched or overshot:
            self._pick(place, model, atlas, design, roam or self.kind != FOLLOW, rng)
        self.steps_left -= 1
        if self.kind == FOLLOW:
            return self.target
        if self.kind == PLAN:
            return int(model.promise[place.leaves].mean(axis=1).argmax())
        usable = model.sustained
        if self.kind == CLIMB_CHANNEL:
            gains = self.sign * model.moves[place.leaves, self.target].mean(axis=1)
            usable = usable | (model.senses.switches[self.target] & (gains > 0.3))
        else:
            gap = atlas.gas.weights[self.target, : len(place.levels)] - place.levels
            gains = gap @ gap - np.square(gap - model.moves[place.leaves].mean(axis=1)).sum(axis=1)
            self.steps_left *= bool(gains.max() > 0)  # at the top
        return int(np.where(usable, gains, gains - 1e3).argmax())

    def _pick(
        self, place: Place, model: Model, atlas: Atlas, design: Design, follow: bool, rng: np.random.Generator
    ) -> None:
        shares = np.cumsum(
            [K["pc"][self.far] * design.climbing, K["pr"] * design.climbing, K["pp"][self.far] * design.planning]
        )
        draw = 3 if follow or not design.options else int(np.searchsorted(shares, rng.random()))
        self.kind = (CLIMB_CHANNEL, CLIMB_PROTOTYPE, PLAN, FOLLOW)[draw]
        self.steps_left = int(rng.integers(5, K["cl"][self.far]))
        if self.kind == CLIMB_CHANNEL:
            self.target, self.sign = int(rng.integers(len(place.levels))), -1 if rng.random() < K["down"] else 1
        elif self.kind == CLIMB_PROTOTYPE:
            self.target, self.steps_left = place.prototype, 4
        elif self.kind == FOLLOW:
            self.target = int((atlas.novelty(place.prototype) * rng.random(design.primitives)).argmax())
            # Now and then even a primitive that seems to lead nowhere is repeated, in case it does.
            repeats = design.options and (model.sustained[self.target] or rng.random() < 0.03)
            self.steps_left = (
                int(K["run"] ** rng.uniform(K["lo"], 1) if self.far else rng.integers(1, 16)) if repeats else 1
            )
            self.origin, self.furthest, self.steps_without_gain = place.levels.tolist(), 0.0, 0
            self.correction, self.corrections_left = (
                int(
                    (
                        model.sustained * rng.random(design.primitives) * (np.arange(design.primitives) != self.target)
                    ).argmax()
                ),
                0,
            )
