"""The default SODA learner: one replay, on which a model is refitted now and then, to explore by and to act on."""

from collections.abc import Callable
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from algorithms.snapshot import Count, Snapshot, dump, key, require
from algorithms.soda.arrays import NO_ACTION, UNMEASURED, Floats, Indices
from algorithms.soda.base import Learner, TaskRunner
from algorithms.soda.conditions import names_in
from algorithms.soda.encoder import Memory
from algorithms.soda.episode import Episode
from algorithms.soda.explorer import Explorer, Situation
from algorithms.soda.fitting import centred, fit
from algorithms.soda.model import Model
from algorithms.soda.policy import PolicyRunner, by_policy
from algorithms.soda.replay import NO_TASK, Replay, StoredReplay
from algorithms.soda.state_map import Graph, StateMap, graph_of
from algorithms.soda.task import BABBLE, PERSON, TASK, LearnerSetup, Score, Step, Task
from algorithms.soda.task_state import FIRST_REFIT, TaskState
from algorithms.soda.trees.policy import TreeRunner

# A refit follows this many steps, or a twentieth of the task's. Fewer learns sooner, for more computing.
_STEPS_BETWEEN_REFITS, _GROWTH_BETWEEN_REFITS = 500, 20
_UPDATES_A_STEP, _FEWEST_UPDATES, _MOST_UPDATES = 0.3, 150, 6000  # more fits closer, but the robot waits longer
_FIRST_REWARDS = 4  # each of these triggers a refit at once, since early rewards teach the most
_ROWS_RECALLED = 300  # that the memory is worked out from for a new model
_RETURN_DISCOUNT = 0.995  # in comparing a policy with a stored one


class Refit(NamedTuple):
    state: TaskState
    steps: int
    model: Model
    state_map: StateMap


@dataclass
class _UndoRecord:
    """What `undo_score` needs."""

    task: str
    row: int | None  # until it is trimmed away
    reward: float
    episode: Episode
    episode_step: int
    before: TaskState
    point: list[float] | None = None  # that it added to the learning curve


@dataclass
class Soda(Learner):
    replay: StoredReplay = key("replay")
    state_map: StateMap = key("atlas")
    tasks: dict[str, TaskState] = key("courses")
    episode: Episode = key("episode")
    explorer: Explorer = key("exploring", factory=Explorer)
    memory: Memory | None = key("memory", None)  # for the task's model; None until `_recalled` works it out
    recovery_motions: dict[str, list[Count]] = key("motions", factory=dict)  # by task, for its trees

    def _attach(self, setup: LearnerSetup) -> None:
        super()._attach(setup)
        self._given: _UndoRecord | None = None

    @property
    def _current(self) -> TaskState:
        return self.tasks[self.task.name]

    def begin(self, readings: Floats, task: Task, phase: str, continuous: bool) -> None:
        if task != self.task:
            self._set_task(task)
            self.tasks.setdefault(task.name, TaskState(len(self.tasks))).condition = task.condition
        if not (continuous and self.replay.ends_with(readings)):
            self._add(readings, NO_ACTION)
        self._open_episode()
        self.episode = self._new_episode(phase)
        if continuous:
            self.episode.perhaps_warm_up(self.rng)

    def resume(self, readings: Floats, phase: str) -> None:
        if not self.replay.ends_with(readings):
            self._add(readings, NO_ACTION)
        if phase != self.episode.phase:
            self.episode, self.explorer = replace(self._new_episode(phase), is_test=False), Explorer()

    def act(self) -> int:
        episode, model = self.episode, self._current.model
        if model is None or episode.phase == BABBLE or episode.warm_up:
            return self.explorer.babble(self._setup.primitives, self.rng)
        values = model.network.values(self._recalled(model).features)
        if episode.is_test:
            return by_policy(model, values, self.explorer.loops)
        return self.explorer.act(self._situation(model, values), self.rng)

    def record(self, step: Step) -> Score:
        episode = self.episode
        episode.steps += 1
        if step.chosen_by == PERSON:  # the episode no longer measures the policy, and no option goes on from before
            episode.is_test, episode.warm_up, self.explorer = False, 0, Explorer()
        self._add(step.readings, step.action)
        if episode.steps == episode.warm_up:
            episode.steps = episode.warm_up = 0
            self._open_episode()
        self._note(score := self._count(step, self.replay.rows), store=step.score is not None)
        return score

    def end(self, last: Score) -> None:
        episode, progress, given = self.episode, self.progress[self.task.name], self._given
        if episode.phase == TASK:
            self._current.note_episode(last.found, episode.discounted_return if episode.is_test else None)
        progress.record(last, episode.total_reward, episode.steps, episode.is_test)
        if episode.is_test and given and given.episode is episode and given.reward > 0:
            given.point = progress.curve[-1]

    def score_last_step(self, score: Score) -> None:
        row, episode = len(self.replay.rows) - 1, self.episode
        self._given = _UndoRecord(self.task.name, row, score.reward, episode, episode.steps, copy(self._current))
        self._note(score, store=True)

    def undo_score(self) -> None:
        given, self._given = self._given, None
        assert given
        state, progress = self.tasks[given.task], self.progress[given.task]
        if given.row is not None:
            self.replay.score(NO_TASK, 0.0, False, given.row)
        given.episode.discounted_return -= _RETURN_DISCOUNT**given.episode_step * given.reward
        given.episode.total_reward -= given.reward
        progress.curve = [point for point in progress.curve if point is not given.point]
        if state.model is not given.before.model:  # the next refit catches up on the steps since then
            self.tasks[given.task], self.episode.is_test = given.before, False
            self._forget_model()

    def job(self) -> Callable[[], Refit] | None:
        state, steps, setup = self.tasks.get(self.task.name), self.steps, self._setup
        if state is None or steps < (state.refit_at if state.model or not state.kept else 0):
            return None
        self._trim()
        rows = state.usable(self.replay.rows, setup)
        if (lacking := FIRST_REFIT - np.count_nonzero(rows["action"] != NO_ACTION)) > 0:
            state.refit_at = max(steps + int(lacking), FIRST_REFIT)
            return None
        before, state_map = copy(state), deepcopy(self.state_map)
        new_rows = max(min(steps - state.fitted_at, len(rows)), 1) if state.model else len(rows)
        updates = int(np.clip(_UPDATES_A_STEP * new_rows, _FEWEST_UPDATES, _MOST_UPDATES))
        rng = np.random.default_rng([steps, int(deepcopy(self.rng).integers(2**63))])  # the same after a restart

        def refit() -> Refit:
            model = fit(
                before.rescored(rows, setup), before.model, setup.primitives, updates, bool(before.condition), rng
            )
            state_map.follow(rows, new_rows, model.encoder)
            return Refit(state, steps, model, state_map)

        return refit

    def adopt(self, result: Refit) -> None:
        state = result.state
        state.fitted_at, state.model, self.state_map = result.steps, result.model, result.state_map
        between = max(_STEPS_BETWEEN_REFITS, self.progress[self.task.name].steps // _GROWTH_BETWEEN_REFITS)
        state.refit_at, self.memory = state.fitted_at + between, None

    def rename_task(self, task: str, name: str) -> None:
        self._given = None
        if state := self.tasks.pop(task, None):
            self.tasks[name], self.recovery_motions[name] = state, self.recovery_motions.pop(task, [])
        if task == self.task.name:
            self.task = Task("")
            self._forget_model()

    def has_policy(self, task: str) -> bool:
        return task in self.tasks and self.tasks[task].kept is not None

    def channels_needed(self, task: str | None = None) -> set[str]:
        states = [state for name, state in self.tasks.items() if task in (None, name)]
        policies = filter(None, (state.kept for state in states))
        columns = {column for policy in policies for column in policy.channels_read()}
        if task:
            return {self._setup.channels[column] for column in columns}
        columns |= set(np.flatnonzero((self.replay.rows["readings"] != UNMEASURED).any(axis=0)).tolist())
        return {self._setup.channels[column] for column in columns}.union(*(names_in(own.condition) for own in states))

    def runner(self, task: str) -> TaskRunner:
        if isinstance(policy := self.tasks[task].kept, Model):
            return PolicyRunner(policy)
        assert policy
        motions = self.recovery_motions.get(task, [])
        return TreeRunner(policy, [motion for motion in motions if motion < len(policy.forest.roots)])

    def coverage(self) -> tuple[int, float]:
        slots = self.state_map.gas.slots
        return len(slots), float((self.state_map.tries[slots] > 0).mean()) if len(slots) else 0.0

    def graph(self) -> Graph:
        return graph_of(self.state_map.gas, self.state_map.tries.sum(axis=1))

    def snapshot(self) -> Snapshot:
        return dump(self)

    @staticmethod
    def _blank(setup: LearnerSetup) -> tuple[Any, ...]:
        channels = len(setup.channels)
        return Replay(channels), StateMap.new(channels, setup.primitives), {}, Episode()

    def _check(self, setup: LearnerSetup) -> None:
        rows, numbers = self.replay.rows, {state.number for state in self.tasks.values()}
        steps = np.count_nonzero(rows["action"] != NO_ACTION)
        require((rows["action"][:1] == NO_ACTION).all(), "the replay has no start")
        require(steps >= min(max(self.steps, self.episode.steps), FIRST_REFIT), "the replay lacks steps")
        require(len(numbers) == len(self.tasks) and self.task.name in ("", *self.tasks), "a task lacks its own state")
        self.state_map.check(len(setup.channels), setup.primitives)
        for state in self.tasks.values():
            state.check(setup)
        model = self._current.model if self.task.name else None
        self.explorer.check(setup.primitives, len(model.climbs.upward) if model else 0)
        if memory := self.memory:
            fresh = model and len(rows) and model.encoder.remember(None, rows["readings"][-1], NO_ACTION)
            require(fresh and fresh.shapes == memory.shapes, "the memory does not fit the model")

    def _rearrange(self, sources: Indices) -> None:
        parts: list[Any] = [self.replay, self.state_map, *self.tasks.values()]
        for part in parts:
            part.rearrange(sources)
        self._forget_model()

    def _add_primitives(self, count: int) -> None:
        self.state_map.tries = np.pad(self.state_map.tries, ((0, 0), (0, count)))
        for state in self.tasks.values():
            state.model = state.model and state.model.rearranged(np.arange(len(state.model.encoder.used)), count)
        self._forget_model()

    def _forget_model(self) -> None:
        self.memory, self.explorer = None, Explorer()

    def _recalled(self, model: Model) -> Memory:
        if self.memory is None:
            rows = self.replay.rows[-_ROWS_RECALLED:]
            starts = np.flatnonzero(rows["opens_episode"] | (rows["action"] == NO_ACTION))
            for row in rows[starts.max(initial=0) :]:
                self.memory = model.encoder.remember(self.memory, row["readings"], row["action"])
        assert self.memory
        return self.memory

    def _situation(self, model: Model, values: Floats) -> Situation:
        episode, encoder, rows = self.episode, model.encoder, self.replay.rows[-2:]
        before, now = rows["readings"][[0, -1]]
        flipped = encoder.flipped(before, now)
        switched = episode.steps and flipped.any() and (flipped & encoder.rare(now)).any()
        success = self._current.success if episode.phase == TASK else None
        return Situation(model, values, now, int(rows["action"][-1]) if switched else None, success, episode.epsilon)

    def _open_episode(self) -> None:
        self.replay.rows["opens_episode"][-1] = True
        self._forget_model()

    def _new_episode(self, phase: str) -> Episode:
        return Episode.of_task(self._current.success, self.rng) if phase == TASK else Episode(phase)

    def _add(self, readings: Floats, action: int) -> None:
        self.replay.add(readings, action)
        model, memory = self._current.model, self.memory if action != NO_ACTION else None
        self.memory = model.encoder.remember(memory, readings, action) if memory and model else None

    def _note(self, score: Score, store: bool) -> None:
        """A condition's score is not stored, since each refit works it out again."""
        episode, current = self.episode, self._current
        if store:
            self.replay.score(current.number, score.reward, score.terminal)
        episode.discounted_return += _RETURN_DISCOUNT**episode.steps * score.reward
        episode.total_reward += score.reward
        if score.found and current.model and current.model.rewarded < _FIRST_REWARDS:
            current.refit_at = max(self.steps, FIRST_REFIT)

    def _trim(self) -> None:
        rows, given = self.replay.rows, self._given
        successes = (centred(state.rescored(rows, self._setup)) > 0 for state in self.tasks.values())
        if (kept := self.replay.trim(self.rng, successes)) is not None and given and given.row is not None:
            given.row = int(kept[: given.row].sum()) if kept[given.row] else None
