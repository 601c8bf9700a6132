"""SODA as published: a GNG of raw readings, options by SARSA over Top-3 states, and the task over those options."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from algorithms.gng import GasRules, GrowingNeuralGas, SavedGas
from algorithms.snapshot import Count, GeneratorState, Snapshot, Stored, dump, key, load, require, restore_generator
from algorithms.soda.atlas import chart
from algorithms.soda.replay import NO_ACTION, Action, Floats, Number, Replay, SavedReplay
from algorithms.soda.sarsa import CLIMB, MOTIONS, Options, Run, SavedTable, Table
from algorithms.soda.task import BABBLE, OPTIONS, TASK, Design, Phase, Progress, Score, Task

_RULES = GasRules(insert_every=50, max_prototypes=100)
_DISCOUNT, _EXPLORATION, _LONGEST_HISTORY = 0.99, 0.1, 4000


@dataclass
class Choice(Stored):
    """The task's latest decision, and the reward that has followed it."""

    state: str = key("state")
    action: Count = key("action")
    reward: Number = key("reward", 0.0)
    discount: Number = key("discount", 1.0)
    climbed: bool = key("climbed", False)


@dataclass(frozen=True)
class SavedPaperSoda(Stored):
    steps: Count = key("steps")
    task: Task = key("task")
    progress: dict[str, Progress] = key("progress")
    rng: GeneratorState = key("rng")
    gas: SavedGas = key("gas")
    options: SavedTable = key("options")
    tables: dict[str, SavedTable] = key("tables")
    visits: dict[str, Count] = key("visits")
    history: SavedReplay = key("history")
    place: tuple[Phase, Action, Count, Run | None, Choice | None] = key("place")  # with the last action, and the steps
    total_reward: Number = key("total_reward", 0.0)

    def check(self, design: Design) -> None:
        _, action, _, run, _ = self.place
        require(self.gas.weights.shape[1] == len(design.channels), "the map does not fit the body")
        require(self.gas.steps >= min(self.steps, 2), "the map lacks steps")
        require(max([action, run.option, *run.queue] if run else [action]) < design.primitives, "unknown primitive")
        require(not self.task.name or self.task.name in self.progress, "the task under way has no progress")


class Chooser:
    """A `Performer`: in each prototype it picks a trajectory and then a climb, or a move of the gripper."""

    def __init__(self, options: Options, table: Table, rng: np.random.Generator | None = None) -> None:
        self.decisions = 0
        self.options, self._table, self._rng = options, table, rng  # with no generator it does not learn
        self.choice: Choice | None = None

    def act(self, readings: Floats) -> int:
        options = self.options
        if (primitive := options.act(readings)) is not None:
            return primitive
        prototype = options.nearest(readings)
        if self.choice and self.choice.action < options.motions and not self.choice.climbed:
            self.choice.climbed = True
            if (primitive := options.start(CLIMB, readings)) is not None:
                return primitive
        action = self._table.choose(str(prototype), options.primitives, self._rng, _EXPLORATION)
        self.finish(self._table.value(str(prototype), action))
        self.choice = Choice(str(prototype), action)
        self.decisions += 1
        primitive = options.start(action, readings) if action < options.motions else None
        return action if primitive is None else primitive

    def reward(self, reward: float) -> None:
        if self.choice:
            self.choice.reward += self.choice.discount * reward
            self.choice.discount *= _DISCOUNT

    def finish(self, next_value: float) -> None:
        if (choice := self.choice) and self._rng:
            self._table.update(choice.state, choice.action, choice.reward + choice.discount * next_value)
        self.choice = None


class PaperSoda:
    """A `Learner`."""

    def __init__(self, design: Design, rng: np.random.Generator) -> None:
        self.steps, self.task = 0, Task("")
        self.progress: dict[str, Progress] = {}
        self._design, self._rng = design, rng
        self._gas = GrowingNeuralGas(len(design.channels), _RULES)
        self._options = Options(self._gas, design.primitives, Table(), rng)
        self._tables: dict[str, Table] = {}
        self._visits: dict[str, int] = {}  # by prototype: how many of its options have been practised
        self._history = Replay(len(design.channels))  # for the task's condition
        self._phase, self._action, self._episode_steps = BABBLE, NO_ACTION, 0
        self._total_reward = 0.0
        self._retract: Callable[[], None] | None = None
        self._set_task(self.task)

    def begin(self, readings: Floats, task: Task, phase: str, continuous: bool) -> None:
        self._set_task(task)
        self.progress.setdefault(task.name, Progress())
        self._history, self._episode_steps, self._total_reward = Replay(len(readings)), 0, 0.0
        self.resume(readings, phase)

    def resume(self, readings: Floats, phase: str) -> None:
        rows = self._history.rows
        if not (len(rows) and np.array_equal(rows["readings"][-1], readings.astype(np.float32))):
            self._history.add(readings, NO_ACTION)
        elif phase == self._phase:
            return
        self._phase, self._options.running, self._chooser.choice = phase, None, None

    def act(self) -> int:
        readings, design = self._history.rows["readings"][-1], self._design
        if self._phase == TASK:
            chosen: int | None = self._chooser.act(readings)
        elif self._phase == OPTIONS:
            chosen = self._practise(readings)
        else:
            chosen = design.reflex(readings, self._action) if design.reflex else None
        self._action = int(self._rng.integers(design.primitives)) if chosen is None else chosen
        return self._action

    def learn(self, readings: Floats, score: Score | None) -> Score:
        if len(self._history.rows) > _LONGEST_HISTORY:
            self._history = Replay(len(readings), self._history.rows[-_LONGEST_HISTORY // 2 :])
        self._history.add(readings, self._action)
        self.steps += 1
        self._episode_steps += 1
        self.progress[self.task.name].steps += 1
        if self._phase == BABBLE:
            self._gas.learn(readings)
        if score is None:
            met = bool(self._condition and self._condition.holds_now(self._history.rows))
            score = Score(float(met), met, met)
        self._note(score)
        return score

    def praise(self, score: Score) -> None:
        table, progress, choice = self._tables[self.task.name], self.progress[self.task.name], self._chooser.choice
        rows, before, task, steps = deepcopy(table.rows), choice and replace(choice), self.task, progress.steps

        def retract() -> None:
            progress.curve = [point for point in progress.curve if not (score.success and point[0] == steps)]
            if choice and before:
                choice.reward -= before.discount * score.reward
                choice.discount /= _DISCOUNT
                if task.condition:  # that has scored other steps since, so only this decision is put back
                    value = rows.get(choice.state, {}).get(choice.action, 0.0)
                    table.rows.get(choice.state, {})[choice.action] = value
                else:
                    table.rows = rows

        self._retract = retract
        self._note(score)

    def retract(self) -> None:
        assert self._retract
        self._retract()

    def rename(self, task: str, name: str) -> None:
        if task in self._tables:
            self._tables[name] = self._tables.pop(task)
        if task == self.task.name:
            self._set_task(Task(""))

    def end(self, last: Score) -> None:
        self.progress[self.task.name].record(last, self._total_reward, self._episode_steps, self._phase == TASK)

    def job(self) -> Callable[[], Any] | None:
        return None

    def adopt(self, result: Any) -> None:
        """It has no jobs."""

    def options_learned(self) -> bool:
        return self.coverage()[1] == 1

    def conclude(self) -> None:
        """Its latest policy is its only one."""

    def has_policy(self, task: str) -> bool:
        return task in self._tables and bool(self._tables[task].rows)

    def performer(self, task: str) -> Chooser:
        return Chooser(Options(self._gas, self._design.primitives, self._options.table), self._tables[task])

    def coverage(self) -> tuple[int, float]:
        shares = self._visits_by_slot()[self._gas.slots] / (1 + self._options.motions)
        return len(shares), float(shares.mean()) if len(shares) else 0.0

    def map(self) -> tuple[Floats, list[tuple[int, int]], Floats]:
        return chart(self._gas, self._visits_by_slot())

    def snapshot(self) -> Snapshot:
        saved = SavedPaperSoda(
            self.steps,
            self.task,
            self.progress,
            dict(self._rng.bit_generator.state),
            self._gas.saved(),
            self._options.table.saved(),
            {name: table.saved() for name, table in self._tables.items()},
            self._visits,
            self._history.saved(),
            (self._phase, self._action, self._episode_steps, self._options.running, self._chooser.choice),
            self._total_reward,
        )
        return dump(saved)

    def restore(self, snapshot: Snapshot) -> None:
        saved, design = load(SavedPaperSoda, snapshot), self._design
        saved.check(design)
        self.steps, self.progress, self._visits = saved.steps, saved.progress, saved.visits
        self._rng, self._gas = restore_generator(saved.rng), GrowingNeuralGas.from_saved(saved.gas)
        self._options = Options(self._gas, design.primitives, Table.from_saved(saved.options), self._rng)
        self._tables = {name: Table.from_saved(table) for name, table in saved.tables.items()}
        self._history = Replay(len(design.channels), saved.history.rows(*design.size))
        self._set_task(saved.task)
        self._total_reward = saved.total_reward
        self._phase, self._action, self._episode_steps, self._options.running, self._chooser.choice = saved.place

    def _set_task(self, task: Task) -> None:
        self.task = task
        self._condition = self._design.condition(task.condition)
        self._chooser = Chooser(self._options, self._tables.setdefault(task.name, Table()), self._rng)

    def _note(self, score: Score) -> None:
        self._total_reward += score.reward
        self._chooser.reward(score.reward)
        if score.terminal:
            self._chooser.finish(0.0)

    def _visits_by_slot(self) -> Floats:
        return np.array([self._visits.get(str(serial), 0) for serial in self._gas.serials.tolist()], float)

    def _practise(self, readings: Floats) -> int | None:
        """One climb and then each trajectory, for each prototype. Where all are done, a random move."""
        primitive = self._options.act(readings)
        here = str(self._options.nearest(readings))
        while primitive is None and (done := self._visits.get(here, 0)) <= min(MOTIONS, self._design.primitives):
            self._visits[here] = done + 1
            primitive = self._options.start(done - 1 if done else CLIMB, readings)
        return primitive
