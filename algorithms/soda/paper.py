"""SODA as published: a GNG of raw readings, options by SARSA over Top-3 states, and the task over those options."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict
from typing import Any

import numpy as np

from algorithms.gng import GasRules, GrowingNeuralGas
from algorithms.snapshot import Snapshot, restore_generator
from algorithms.soda.atlas import chart
from algorithms.soda.conditions import Condition
from algorithms.soda.replay import NO_ACTION, Floats, Replay
from algorithms.soda.sarsa import CLIMB, MOTIONS, Options, Table
from algorithms.soda.task import BABBLE, OPTIONS, TASK, Design, Progress, Score, Task

_RULES = GasRules(insert_every=50, max_prototypes=100)
_DISCOUNT, _EXPLORATION, _LONGEST_HISTORY = 0.99, 0.1, 4000


class Chooser:
    """A `Performer`: in each prototype it picks a trajectory and then a climb, or a move of the gripper."""

    def __init__(self, options: Options, table: Table, rng: np.random.Generator | None = None) -> None:
        self.decisions = 0
        self.options, self._table, self._rng = options, table, rng  # with no generator it does not learn
        self.choice: dict[str, Any] | None = None

    def act(self, readings: Floats) -> int:
        options = self.options
        if (primitive := options.act(readings)) is not None:
            return primitive
        prototype = options.nearest(readings)
        if self.choice and self.choice["action"] < options.motions and not self.choice["climbed"]:
            self.choice["climbed"] = True
            if (primitive := options.start(CLIMB, readings)) is not None:
                return primitive
        action = self._table.choose(str(prototype), options.primitives, self._rng, _EXPLORATION)
        self.finish(self._table.value(str(prototype), action))
        self.choice = {"state": str(prototype), "action": action, "reward": 0.0, "discount": 1.0, "climbed": False}
        self.decisions += 1
        primitive = options.start(action, readings) if action < options.motions else None
        return action if primitive is None else primitive

    def reward(self, reward: float) -> None:
        if self.choice:
            self.choice["reward"] += self.choice["discount"] * reward
            self.choice["discount"] *= _DISCOUNT

    def finish(self, next_value: float) -> None:
        if (choice := self.choice) and self._rng:
            self._table.update(choice["state"], choice["action"], choice["reward"] + choice["discount"] * next_value)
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
        self._set_task(self.task)

    def begin(self, readings: Floats, task: Task, phase: str, continuous: bool) -> None:
        self._set_task(task)
        self.progress.setdefault(task.name, Progress())
        self._history, self._episode_steps = Replay(len(readings)), 0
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
            self._history.restore({"rows": self._history.rows[-_LONGEST_HISTORY // 2 :].tobytes()})
        self._history.add(readings, self._action)
        self.steps += 1
        self._episode_steps += 1
        self.progress[self.task.name].steps += 1
        if self._phase == BABBLE:
            self._gas.learn(readings)
        if score is None:
            met = bool(self._condition and self._condition.holds_now(self._history.rows))
            score = Score(float(met), met, met)
        self.praise(score)
        return score

    def praise(self, score: Score) -> None:
        self._chooser.reward(score.reward)
        if score.terminal:
            self._chooser.finish(0.0)

    def end(self, success: bool) -> None:
        progress = self.progress[self.task.name]
        progress.episodes += 1
        if self._phase == TASK:
            progress.record(success, self._episode_steps)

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
        return {
            "steps": self.steps,
            "task": asdict(self.task),
            "progress": {name: progress.snapshot() for name, progress in self.progress.items()},
            "rng": self._rng.bit_generator.state,
            "gas": self._gas.snapshot(),
            "options": self._options.table.snapshot(),
            "tables": {name: table.snapshot() for name, table in self._tables.items()},
            "visits": dict(self._visits),
            "history": self._history.snapshot(),
            "place": deepcopy(
                [self._phase, self._action, self._episode_steps, self._options.running, self._chooser.choice]
            ),
        }

    def restore(self, snapshot: Snapshot) -> None:
        self.steps, self._rng, self._visits = (
            snapshot["steps"],
            restore_generator(snapshot["rng"]),
            {**snapshot["visits"]},
        )
        self.progress = {name: Progress.restored(progress) for name, progress in snapshot["progress"].items()}
        self._gas = GrowingNeuralGas.restored(snapshot["gas"])
        self._options = Options(self._gas, self._design.primitives, Table.restored(snapshot["options"]), self._rng)
        self._tables = {name: Table.restored(table) for name, table in snapshot["tables"].items()}
        self._history.restore(snapshot["history"])
        self._set_task(Task(**snapshot["task"]))
        self._phase, self._action, self._episode_steps, *running = deepcopy(snapshot["place"])
        self._options.running, self._chooser.choice = running

    def _set_task(self, task: Task) -> None:
        self.task = task
        self._condition = Condition(task.condition, self._design.channels) if task.condition else None
        self._chooser = Chooser(self._options, self._tables.setdefault(task.name, Table()), self._rng)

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
