"""One task's learning: its model, how to make that again, and the best policy so far."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from algorithms.snapshot import Snapshot
from algorithms.soda.atlas import Atlas
from algorithms.soda.conditions import Condition
from algorithms.soda.model import Model, fit
from algorithms.soda.policy import STYLES, Policy
from algorithms.soda.replay import Floats, Rows
from algorithms.soda.senses import Senses
from algorithms.soda.task import Design, Task

_EXAMS_REMEMBERED = 32
_FEWEST_TRIALS = 4  # episodes, before a policy is judged


@dataclass(frozen=True)
class Recipe:
    """A model follows from this and the replay, and this is far less to write to an SD card."""

    rows: int
    seed: int
    values: Floats
    atlas: Snapshot
    condition: str | None


@dataclass(frozen=True)
class Refit:
    model: Model
    values: Floats
    atlas: Atlas


@dataclass
class Course:
    number: int
    recipe: Recipe | None = None
    model: Model | None = None
    fresh: bool = False  # the recipe's model has yet to be adopted for the first time
    refit_at: int = 0  # the learner's step
    values: Floats = field(
        default_factory=lambda: np.zeros((0, len(STYLES)), np.float32)
    )  # of the rows that the model was fitted on
    returns: list[tuple[int, float]] = field(default_factory=list)  # of the exams since the last verdict, by style
    exams: list[tuple[int, float]] = field(default_factory=list)  # the latest of each style, whatever the model
    finds: list[int] = field(default_factory=lambda: [0, 0])  # rewards found by exploring near, and far
    best: Policy | None = None
    best_return: float | None = None
    contender: Policy | None = None  # the model's, where it led when training paused

    def plan_refit(self, rows: Rows, recent: Floats, atlas: Atlas, task: Task, seed: int) -> None:
        """`recent` are the values that the last model gave to the latest rows."""
        self.review()
        values = np.zeros((len(rows), len(STYLES)), np.float32)
        values[len(rows) - len(recent) :] = recent
        values[: len(self.values)] = self.values
        self.recipe = Recipe(len(rows), seed, values, atlas.snapshot(), task.condition)
        self.model, self.fresh = None, True

    def job(self, rows: Rows, design: Design) -> Callable[[], Refit]:
        assert self.recipe
        recipe, number, rows = self.recipe, self.number, rows[: self.recipe.rows].copy()
        rows["opens_episode"][-1] = False  # with no resets it may be marked later, and a restart must fit the same
        return lambda: _refit(rows, recipe, number, design)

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

    def snapshot(self) -> Snapshot:
        policies = {
            "best": self.best and self.best.snapshot(),
            "contender": self.contender and self.contender.snapshot(),
        }
        recipe = self.recipe and vars(self.recipe)
        return {
            **vars(self),
            **policies,
            "model": None,
            "recipe": recipe,
            "returns": list(self.returns),
            "exams": self.exams,
        }

    @classmethod
    def restored(cls, snapshot: Snapshot) -> "Course":
        policies = {name: snapshot[name] and Policy.restored(snapshot[name]) for name in ("best", "contender")}
        recipe = snapshot["recipe"] and Recipe(**snapshot["recipe"])
        return cls(**{**snapshot, **policies, "recipe": recipe, "returns": list(snapshot["returns"])})

    def _own_returns(self) -> list[float]:
        """Empty until there are enough to judge by."""
        own = [result for style, result in self.returns if style == self._style]
        return own if len(own) >= _FEWEST_TRIALS else []

    def _leads(self) -> bool:
        own = self._own_returns()
        ahead = self.best_return is None or (own and np.mean(own) >= self.best_return)
        return bool(self.model and self.model.rewarded and ahead)


def _refit(rows: Rows, recipe: Recipe, number: int, design: Design) -> Refit:
    others = rows["scored_for"] != number
    met = Condition(recipe.condition, design.channels).holds(rows)[others] if recipe.condition else False
    rows["reward"][others] = rows["terminal"][others] = met
    senses, atlas = Senses.fitted(rows["readings"], design.memory), Atlas.restored(recipe.atlas)
    positions = senses.position(rows["readings"], senses.memories(rows))
    atlas.survey(rows, positions)
    novelty = atlas.novelty(atlas.places(positions)).max(axis=1)
    return Refit(*fit(rows, senses, design, novelty, recipe.values, recipe.seed), atlas)
