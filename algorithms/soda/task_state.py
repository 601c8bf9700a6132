"""One task's learning: its model, how to fit that again, and the best policy so far."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from algorithms.snapshot import Count, Stored, key, require
from algorithms.soda.arrays import NO_ACTION, UNMEASURED, Flags, Floats, Indices, Matrix, Number, Rows
from algorithms.soda.episode import BACKUPS, Backup
from algorithms.soda.model import Model, centred, fit
from algorithms.soda.policy import Policy
from algorithms.soda.preprocessor import Preprocessor
from algorithms.soda.state_map import StateMap
from algorithms.soda.task import LearnerSetup

FIRST_REFIT = 300  # steps; sooner would fit to too little
_RETURNS_REMEMBERED = 32  # for each backup; more is steadier, but slower to see which is better now
_FEWEST_TESTS = 4  # before a policy is judged; more is fooled less by luck, but keeps a worse one for longer
_FADING = 0.25  # how fast the best return moves towards later ones; less holds on to a lucky policy for longer

Refit = tuple[Model, Floats, StateMap]  # with each row's new values


@dataclass(frozen=True)
class FitInputs(Stored):
    """A model follows from these and the replay, and they are far less to write to an SD card."""

    rows: Count = key("rows")
    seed: Annotated[int, Field(ge=0, lt=2**32)] = key("seed")
    values: Matrix = key("values")
    state_map: StateMap = key("atlas")
    condition: str | None = key("condition")


@dataclass
class TaskState(Stored):
    number: Annotated[int, Field(ge=0, lt=2**14)] = key("number")  # in the replay
    condition: str | None = key("condition", None)
    inputs: FitInputs | None = key("recipe", None)
    fresh: bool = key("fresh", False)  # the inputs' model has yet to be adopted for the first time
    refit_at: Annotated[int, Field(ge=FIRST_REFIT)] = key("refit_at", FIRST_REFIT)  # the learner's step
    values: Matrix = key("values", factory=lambda: np.zeros((0, len(BACKUPS)), np.float32))  # of the model's rows
    test_returns: list[tuple[Backup, Number]] = key("returns", factory=list)  # since a policy was last judged
    recent_returns: list[tuple[Backup, Number]] = key("exams", factory=list)  # of each backup, whatever the model
    rewards_found: tuple[Count, Count] = key("finds", (0, 0))  # by exploring near, and far
    best: Policy | None = key("best", None)
    best_return: Number | None = key("best_return", None)
    candidate: Policy | None = key("contender", None)  # the model's, where it led when training paused

    def __post_init__(self) -> None:
        self.model: Model | None = None  # never stored, since the inputs give it again

    def check(self, setup: LearnerSetup, rows: Rows) -> None:
        for policy in filter(None, (self.best, self.candidate)):
            policy.check(len(setup.channels), setup.primitives)
        require(self.values.shape[1] == len(BACKUPS) and len(self.values) <= len(rows), "values do not fit the replay")
        setup.condition(self.condition)
        if inputs := self.inputs:
            fits = inputs.rows <= len(rows) and inputs.values.shape == (inputs.rows, len(BACKUPS))
            require(fits and (rows["action"][: inputs.rows] != NO_ACTION).any(), "a model does not fit the replay")
            setup.condition(inputs.condition)
            inputs.state_map.check(len(setup.channels), setup.primitives)

    def rearrange(self, sources: Indices) -> None:
        self.best, self.candidate = (policy and policy.rearranged(sources) for policy in (self.best, self.candidate))
        if self.inputs:
            self.inputs.state_map.rearrange(sources)

    def plan_refit(self, rows: Rows, recent: Floats, state_map: StateMap, seed: int) -> None:
        """`recent` are the values that the last model gave to the latest rows."""
        self.drop_model(self.refit_at)
        values = np.zeros((len(rows), len(BACKUPS)), np.float32)
        values[len(rows) - len(recent) :] = recent
        values[: len(self.values)] = self.values
        self.inputs, self.fresh = FitInputs(len(rows), seed, values, deepcopy(state_map), self.condition), True

    def job(self, rows: Rows, setup: LearnerSetup) -> Callable[[], Refit]:
        assert self.inputs
        inputs, number, rows = self.inputs, self.number, rows[: self.inputs.rows].copy()
        rows["opens_episode"][-1] = False  # with no resets it may be marked later, and a restart must fit the same
        return lambda: _refit(_rescored(rows, number, inputs.condition, setup), inputs, setup)

    def successes(self, rows: Rows, setup: LearnerSetup) -> Flags:
        """The rows that are better than usual for this task, whoever scored them."""
        rows = _rescored(rows.copy(), self.number, self.condition, setup)
        return (centred(rows["reward"], rows["terminal"])[0] > 0) & (rows["action"] != NO_ACTION)

    @property
    def kept(self) -> Policy | None:
        return self.candidate or self.best

    @property
    def mean_returns(self) -> list[float]:
        """How well each backup has done lately. They are equal until each has been tried."""
        results = [[result for backup, result in self.recent_returns if backup == own] for own in BACKUPS]
        return [float(np.mean(own)) if all(results) else 0.0 for own in results]

    def note_return(self, backup: int, result: float, is_test: bool) -> None:
        self.test_returns = self.test_returns + [(backup, result)] * is_test
        own = [entry for entry in self.recent_returns if entry[0] == backup][1 - _RETURNS_REMEMBERED :]
        self.recent_returns = [*(entry for entry in self.recent_returns if entry[0] != backup), *own, (backup, result)]

    def discount_luck(self) -> None:
        """With no resets some starts are far easier, so a few good tests earn no more than the usual return."""
        if self.best and self.best_return is not None:
            self.best_return = min(self.best_return, self.mean_returns[self.best.backup])

    def pause(self) -> None:
        """Picks the candidate policy, and changes nothing that further training depends on."""
        if self.model:
            self.candidate = self._judge_model()[0]

    def drop_model(self, refit_at: int) -> None:
        """Keeps its policy if that did best. An old return fades, since the best of many was partly luck."""
        leader, own = self._judge_model()
        if leader:
            self.best, self.best_return = leader, float(np.mean(own) - np.std(own) / np.sqrt(len(own))) if own else None
        elif self.best_return is not None and own:
            self.best_return += _FADING * (float(np.mean(own)) - self.best_return)
        if own:  # too few count towards judging the next model, or long episodes would never be judged
            self.test_returns = []
        self.refit_at, self.inputs, self.model, self.candidate, self.fresh = refit_at, None, None, None, False

    def _judge_model(self) -> tuple[Policy | None, list[float]]:
        """Its better policy if that beats the best so far; and that policy's tests, if there are enough."""
        better = int(np.argmax(self.mean_returns))
        own = [result for backup, result in self.test_returns if backup == better]
        own = own if len(own) >= _FEWEST_TESTS else []
        ahead = self.best_return is None or (own and np.mean(own) >= self.best_return)
        return self.model.policies[better] if self.model and self.model.rewarded and ahead else None, own


def _rescored(rows: Rows, number: int, condition: str | None, setup: LearnerSetup) -> Rows:
    others, goal = rows["scored_for"] != number, setup.condition(condition)
    rows["reward"][others] = rows["terminal"][others] = goal.holds(rows)[others] if goal else False
    return rows


def _refit(rows: Rows, inputs: FitInputs, setup: LearnerSetup) -> Refit:
    rows["readings"][rows["readings"] == UNMEASURED] = 0
    preprocessor, state_map = Preprocessor.fitted(rows["readings"], setup.memory), deepcopy(inputs.state_map)
    positions = preprocessor.position(rows["readings"], preprocessor.memories(rows))
    state_map.recount(rows, positions)
    novelty, has_goal = state_map.novelty(state_map.nearest(positions)).max(axis=1), bool(inputs.condition)
    return *fit(rows, preprocessor, setup.primitives, novelty, inputs.values, inputs.seed, has_goal), state_map
