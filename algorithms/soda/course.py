"""One task's learning: its model, how to make that again, and the best policy so far."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from algorithms.snapshot import Count, Stored, key, require
from algorithms.soda.atlas import Atlas, SavedAtlas
from algorithms.soda.model import Model, fit, shifted
from algorithms.soda.policy import STYLES, Policy, Style
from algorithms.soda.replay import NO_ACTION, Flags, Floats, Matrix, Number, Rows
from algorithms.soda.senses import Senses
from algorithms.soda.task import Design

_EXAMS_REMEMBERED = 32
_FEWEST_TRIALS = 4  # episodes, before a policy is judged


@dataclass(frozen=True)
class Recipe(Stored):
    """A model follows from this and the replay, and this is far less to write to an SD card."""

    rows: Count = key("rows")
    seed: Annotated[int, Field(ge=0, lt=2**32)] = key("seed")
    values: Matrix = key("values")
    atlas: SavedAtlas = key("atlas")
    condition: str | None = key("condition")


@dataclass(frozen=True)
class Refit:
    model: Model
    values: Floats
    atlas: Atlas


@dataclass
class Course(Stored):
    number: Annotated[int, Field(ge=0, lt=2**14)] = key("number")
    condition: str | None = key("condition", None)
    recipe: Recipe | None = key("recipe", None)
    fresh: bool = key("fresh", False)  # the recipe's model has yet to be adopted for the first time
    refit_at: Count = key("refit_at", 0)  # the learner's step
    values: Matrix = key("values", factory=lambda: np.zeros((0, len(STYLES)), np.float32))  # of the model's rows
    returns: list[tuple[Style, Number]] = key("returns", factory=list)  # of the exams since the last verdict
    exams: list[tuple[Style, Number]] = key("exams", factory=list)  # the latest of each style, whatever the model
    finds: tuple[Count, Count] = key("finds", (0, 0))  # rewards found by exploring near, and far
    best: Policy | None = key("best", None)
    best_return: Number | None = key("best_return", None)
    contender: Policy | None = key("contender", None)  # the model's, where it led when training paused

    def __post_init__(self) -> None:
        self.model: Model | None = None  # never stored: the recipe makes it again

    def check(self, design: Design, rows: Rows) -> None:
        for policy in filter(None, (self.best, self.contender)):
            policy.check(design)
        require(self.values.shape[1] == len(STYLES) and len(self.values) <= len(rows), "values outrun the replay")
        design.condition(self.condition)
        if recipe := self.recipe:
            fits = recipe.rows <= len(rows) and recipe.values.shape == (recipe.rows, len(STYLES))
            require(fits and (rows["action"][: recipe.rows] != NO_ACTION).any(), "a model does not fit the replay")
            recipe.atlas.check(*design.size)
            design.condition(recipe.condition)

    def plan_refit(self, rows: Rows, recent: Floats, atlas: Atlas, seed: int) -> None:
        """`recent` are the values that the last model gave to the latest rows."""
        self.review()
        values = np.zeros((len(rows), len(STYLES)), np.float32)
        values[len(rows) - len(recent) :] = recent
        values[: len(self.values)] = self.values
        self.recipe = Recipe(len(rows), seed, values, atlas.saved(), self.condition)
        self.model, self.fresh = None, True

    def job(self, rows: Rows, design: Design) -> Callable[[], Refit]:
        assert self.recipe
        recipe, number, rows = self.recipe, self.number, rows[: self.recipe.rows].copy()
        rows["opens_episode"][-1] = False  # with no resets it may be marked later, and a restart must fit the same
        return lambda: _refit(rows, recipe, number, design)

    def copy(self) -> "Course":
        copied = replace(self, returns=list(self.returns))
        copied.model = self.model
        return copied

    def drop_model(self, refit_at: int) -> None:
        self.review()
        self.refit_at, self.recipe, self.model, self.fresh = refit_at, None, None, False

    def successes(self, rows: Rows, design: Design) -> Flags:
        """The rows that are better than usual for this task, whoever scored them."""
        rows = _rescored(rows.copy(), self.number, self.condition, design)
        return (shifted(rows["reward"], rows["terminal"])[0] > 0) & (rows["action"] != NO_ACTION)

    @property
    def kept(self) -> Policy | None:
        return self.contender or self.best

    @property
    def merits(self) -> list[float]:
        """How well each style has done lately. They are equal until each has been tried."""
        results = [[result for style, result in self.exams if style == own] for own in STYLES]
        return [float(np.mean(own)) if all(results) else 0.0 for own in results]

    @property
    def _style(self) -> int:
        return int(np.argmax(self.merits))

    def tried(self, style: int, result: float, exam: bool) -> None:
        self.returns += [(style, result)] * exam
        own = [exam for exam in self.exams if exam[0] == style][1 - _EXAMS_REMEMBERED :]
        self.exams = [*(exam for exam in self.exams if exam[0] != style), *own, (style, result)]

    def discount_luck(self) -> None:
        """With no resets some starts are far easier, so a few good exams earn no more than the style's usual return."""
        if self.best and self.best_return is not None:
            self.best_return = min(self.best_return, self.merits[self.best.style])

    def conclude(self) -> None:
        """Training pauses. Nothing changes that going on would depend on."""
        if self.model:
            self.contender = self.model.policies[self._style] if self._leads() else None

    def review(self) -> None:
        """Keep the model's policy if it did best. An old score fades, since the best of many was partly luck."""
        own = self._own_returns()
        if self.model and self._leads():
            self.best = self.model.policies[self._style]
            self.best_return = float(np.mean(own) - np.std(own) / np.sqrt(len(own))) if own else None
        elif self.best_return is not None and own:
            self.best_return += 0.25 * (float(np.mean(own)) - self.best_return)
        self.contender = None
        if own:  # too few count towards the next model's verdict, or long episodes would never bring one
            self.returns = []

    def _own_returns(self) -> list[float]:
        """Empty until there are enough to judge by."""
        own = [result for style, result in self.returns if style == self._style]
        return own if len(own) >= _FEWEST_TRIALS else []

    def _leads(self) -> bool:
        own = self._own_returns()
        ahead = self.best_return is None or (own and np.mean(own) >= self.best_return)
        return bool(self.model and self.model.rewarded and ahead)


def _rescored(rows: Rows, number: int, condition: str | None, design: Design) -> Rows:
    others, goal = rows["scored_for"] != number, design.condition(condition)
    rows["reward"][others] = rows["terminal"][others] = goal.holds(rows)[others] if goal else False
    return rows


def _refit(rows: Rows, recipe: Recipe, number: int, design: Design) -> Refit:
    rows = _rescored(rows, number, recipe.condition, design)
    senses, atlas = Senses.fitted(rows["readings"], design.memory), Atlas.from_saved(recipe.atlas)
    positions = senses.position(rows["readings"], senses.memories(rows))
    atlas.survey(rows, positions)
    novelty = atlas.novelty(atlas.places(positions)).max(axis=1)
    return Refit(*fit(rows, senses, design, novelty, recipe.values, recipe.seed, bool(recipe.condition)), atlas)
