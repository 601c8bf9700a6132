"""Exploring as a chain of options, all of them read off the model that the replay gave."""

from dataclasses import dataclass

import numpy as np

from algorithms.snapshot import Count, Stored, key, require
from algorithms.soda.atlas import Atlas
from algorithms.soda.model import Model
from algorithms.soda.replay import NO_ACTION, Action, Floats, Indices
from algorithms.soda.task import Design

FOLLOW, CLIMB_CHANNEL, CLIMB_PROTOTYPE, PLAN, CRUISE = range(5)

# Near, and far: the chances of climbing a channel, climbing to a prototype, planning and cruising.
_CHANCES = (0.78, 0.05, 0.05, 0.0), (0.15, 0.0, 0.15, 0.5)
_LONGEST_CLIMB, _LONGEST_MOTION, _LONGEST_CRUISE = (25, 40), (10, 50), 70
_DOWNHILL, _SEIZING = 0.2, 0.8


@dataclass(frozen=True)
class Place:
    levels: Floats
    prototype: int
    leaves: Indices
    switched: bool  # a two-valued channel has just flipped


@dataclass
class Explorer(Stored):
    """It goes somewhere, by climbing, cruising or plan, and then follows the motion least tried there."""

    far: bool = key("far", False)  # its options run for longer, and climb less
    kind: Count = key("kind", FOLLOW)
    target: Count = key("target", 0)  # a primitive, a channel or a prototype
    sign: int = key("sign", 1)
    steps_left: Count = key("steps_left", 0)
    correction: Action = key("correction", NO_ACTION)  # of a cruise, while it is blocked

    def check(self, design: Design) -> None:
        targets = {FOLLOW: design.primitives, CLIMB_CHANNEL: len(design.channels)}.get(self.kind, np.inf)
        known = self.kind <= CRUISE and self.target < targets and self.correction < design.primitives
        require(known and abs(self.sign) == 1, "exploring follows an unknown option")

    def babble(self, primitives: int, rng: np.random.Generator) -> int:
        """Before there is any model."""
        if self.steps_left <= 0 or self.kind != FOLLOW:
            self.kind, self.target, self.steps_left = FOLLOW, int(rng.integers(primitives)), int(rng.integers(1, 9))
        self.steps_left -= 1
        return self.target

    def act(
        self, place: Place, model: Model, atlas: Atlas, design: Design, roam: bool, rng: np.random.Generator
    ) -> int:
        """With `roam` it only follows motions."""
        if design.seizing and (chance := self._rare_chance(place, model)) is not None and rng.random() < _SEIZING:
            return chance
        overshot = self.kind == CLIMB_PROTOTYPE and place.prototype != self.target
        gone = self.kind == CRUISE and self.target not in model.cruises
        if self.steps_left <= 0 or overshot or gone or (place.switched and self.kind != CRUISE):
            self._pick(place, model, atlas, design, roam or self.kind != FOLLOW, rng)
        self.steps_left -= 1
        if self.kind == FOLLOW:
            return self.target
        if self.kind == CRUISE:
            return self._cruise(model.cruises[self.target][place.leaves].mean(axis=1), rng)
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

    def _rare_chance(self, place: Place, model: Model) -> int | None:
        """The primitive that would now flip a lasting switch to the side that it is seldom on."""
        flips = (model.moves[place.leaves].mean(axis=1) * model.rarities).max(axis=1)
        return int(flips.argmax()) if flips.max() > 0.4 else None

    def _cruise(self, worth: Floats, rng: np.random.Generator) -> int:
        """It keeps to one correction until the way is clear, or it would dither between two."""
        best = int((worth + 0.3 * rng.random(len(worth))).argmax())
        self.correction = (
            NO_ACTION if best == self.target else best if self.correction == NO_ACTION else self.correction
        )
        return self.target if self.correction == NO_ACTION else self.correction

    def _pick(
        self, place: Place, model: Model, atlas: Atlas, design: Design, follow: bool, rng: np.random.Generator
    ) -> None:
        present = design.climbing, design.climbing, design.planning, bool(model.cruises)
        shares = np.cumsum(np.multiply(_CHANCES[self.far], present))
        draw = len(shares) if follow or not design.options else int(np.searchsorted(shares, rng.random()))
        self.kind = (CLIMB_CHANNEL, CLIMB_PROTOTYPE, PLAN, CRUISE, FOLLOW)[draw]
        self.steps_left = int(rng.integers(5, _LONGEST_CLIMB[self.far]))
        if self.kind == CLIMB_CHANNEL:
            self.target, self.sign = int(rng.integers(len(place.levels))), -1 if rng.random() < _DOWNHILL else 1
        elif self.kind == CLIMB_PROTOTYPE:
            self.target, self.steps_left = place.prototype, 4
        elif self.kind == CRUISE:
            self.target, self.steps_left = int(rng.choice(list(model.cruises))), int(rng.integers(20, _LONGEST_CRUISE))
            self.correction = NO_ACTION
        elif self.kind == FOLLOW:
            self.target = int((atlas.novelty(place.prototype) * rng.random(design.primitives)).argmax())
            # Now and then even a primitive that seems to lead nowhere is repeated, in case it does.
            repeats = design.options and (model.sustained[self.target] or rng.random() < 0.03)
            self.steps_left = int(rng.integers(1, _LONGEST_MOTION[self.far and not model.cruises])) if repeats else 1
