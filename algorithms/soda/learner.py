"""The default SODA learner."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from algorithms.snapshot import Count, GeneratorState, Snapshot, Stored, dump, key, load, require, restore_generator
from algorithms.soda.atlas import Atlas, SavedAtlas, chart
from algorithms.soda.conditions import Condition
from algorithms.soda.course import Course, Refit
from algorithms.soda.episode import Episode
from algorithms.soda.explorer import Explorer, Place
from algorithms.soda.policy import STEPWISE, STYLES, Pilot, SavedPilot
from algorithms.soda.replay import NO_ACTION, NO_TASK, Floats, Replay, SavedReplay
from algorithms.soda.task import BABBLE, TASK, Design, Performer, Progress, Score, Table, Task

_FIRST_REFIT, _STEPS_BETWEEN_REFITS = 300, 1000
_GROWTH_BETWEEN_REFITS = 12  # a twelfth of the replay, so that the cost of each step levels off
_ANY_STYLE, _FAR_WITH_A_SWITCH, _FAR_WITHOUT = 0.3, 0.15, 0.7  # shares of the episodes


@dataclass(frozen=True)
class SavedSoda(Stored):
    steps: Count = key("steps")
    progress: dict[str, Progress] = key("progress")
    rng: GeneratorState = key("rng")
    replay: SavedReplay = key("replay")
    atlas: SavedAtlas = key("atlas")
    courses: dict[str, Course] = key("courses")
    task: Task = key("task")
    episode: Episode = key("episode")
    explorer: Explorer = key("explorer")
    pilot: SavedPilot | None = key("uses")
    recent_values: Table = key("recent_values")
    motions: dict[str, list[Count]] = key("motions", factory=dict)

    def check(self, design: Design) -> None:
        rows, courses = self.replay.rows(*design.size), self.courses.values()
        steps = np.count_nonzero(rows["action"] != NO_ACTION)
        require((rows["action"][:1] == NO_ACTION).all(), "the replay has no start")
        require(steps >= min(max(self.steps, self.episode.steps), _FIRST_REFIT), "the replay lacks steps")
        require(len({course.number for course in courses}) == len(courses), "two tasks share a number")
        require(all(course.refit_at >= _FIRST_REFIT for course in courses), "a refit is due before there are steps")
        require(all(len(values) == len(STYLES) for values in self.recent_values), "the recent values are not sound")
        motions = [self.episode.action, *(motion for own in self.motions.values() for motion in own)]
        require(max(motions) < design.primitives, "the policy follows an unknown primitive")
        self.atlas.check(*design.size)
        self.explorer.check(design)
        for course in courses:
            course.check(design, rows)
        if self.pilot:
            self.pilot.check(design.primitives)


@dataclass
class _Praise:
    """What `retract` needs."""

    task: str
    row: int | None  # until it is trimmed away
    reward: float
    episode: Episode
    before: Course
    point: list[float] | None = None  # that it added to the learning curve
    step: int = 0  # of the episode


class Soda:
    """A `Learner`."""

    def __init__(self, design: Design, rng: np.random.Generator) -> None:
        self.steps = 0
        self.progress: dict[str, Progress] = {}
        self._design, self._rng = design, rng
        self._replay = Replay(len(design.channels))
        self._atlas = Atlas(len(design.channels), design.primitives)
        self._courses: dict[str, Course] = {}
        self.task = Task("")
        self._condition: Condition | None = None
        self._episode, self._explorer = Episode(), Explorer()
        self._pilot: Pilot | None = None
        self._stored_uses: SavedPilot | None = None  # the pilot's, from a snapshot, until the model is made again
        self._motions: dict[str, list[int]] = {}  # by task: those that its policy may cast about with
        self._remembered: Floats | None = None
        self._recent_values: list[list[float]] = []  # of the latest rows, by style
        self._praise: _Praise | None = None

    @property
    def _course(self) -> Course:
        return self._courses[self.task.name]

    def begin(self, readings: Floats, task: Task, phase: str, continuous: bool) -> None:
        if task != self.task:
            self._set_task(task)
            self._recent_values = []
        if not (continuous and self._is_last(readings)):
            self._add(readings, NO_ACTION)
        self._open_episode()
        self._episode, self._pilot, self._stored_uses = self._new_episode(phase), None, None
        if continuous:
            self._episode.perhaps_stroll(self._rng)
            self._course.discount_luck()
        # Where there is a switch to work, what is near at hand matters more than getting far.
        finds, model = self._course.finds, self._course.model
        lean = _FAR_WITH_A_SWITCH if model and model.rarities.any() else _FAR_WITHOUT
        self._explorer = Explorer(far=bool(self._rng.random() < (lean + finds[1]) / (1 + sum(finds))))

    def resume(self, readings: Floats, phase: str) -> None:
        if not self._is_last(readings):
            self._add(readings, NO_ACTION)
        if phase != self._episode.phase:
            self._episode = self._new_episode(phase)
            self._episode.exam, self._pilot, self._stored_uses = False, None, None

    def act(self) -> int:
        episode, model, design, rows = self._episode, self._course.model, self._design, self._replay.rows
        readings = rows["readings"][-1]
        exploring = not (model and model.rewarded) or episode.exploring
        reflex = design.reflex(readings, episode.action) if design.reflex and exploring and not episode.stroll else None
        if model is None:
            episode.action = self._explorer.babble(design.primitives, self._rng) if reflex is None else reflex
            return episode.action

        senses, pilot = model.senses, self._pilot or self._new_pilot()
        if self._remembered is None:
            self._remembered = senses.memories(rows)[-1]
        position = senses.position(readings, self._remembered)
        leaves = pilot.policy.forest.leaves(senses.features(readings, self._remembered))
        prototype = self._atlas.visit(position)
        self._recent_values[-1:] = [values := [policy.value(leaves) for policy in model.policies]]
        action = pilot.choose(leaves, values[episode.style])
        if not pilot.only_avoids and episode.explore_if_stuck(values[episode.style], self._rng):
            self._explorer.steps_left = 0
        if reflex is not None:
            action = reflex
        elif exploring or episode.stroll:
            switched = episode.steps > 0 and bool((rows["readings"][-2] != readings)[senses.switches].any())
            place = Place(senses.levels(readings, self._remembered), prototype, leaves, switched)
            action = self._explorer.act(
                place, model, self._atlas, design, episode.phase == BABBLE or episode.stroll > 0, self._rng
            )
        elif episode.stray_steps > 0:
            action, episode.stray_steps = episode.action, episode.stray_steps - 1
        elif self._rng.random() < episode.stray_rate:
            action = int(self._rng.integers(design.primitives))
            episode.stray_steps = min(int(self._rng.zipf(2)) - 1, 5) * bool(model.sustained[action] and design.options)
        self._atlas.tries[prototype, action] += 1
        pilot.took(action, leaves)
        episode.action = action
        return action

    def learn(self, readings: Floats, score: Score | None) -> Score:
        episode = self._episode
        self._add(readings, episode.action)
        self.steps += 1
        self.progress[self.task.name].steps += 1
        episode.steps += 1
        if episode.steps == episode.stroll:
            episode.steps = episode.stroll = 0
            self._pilot = self._stored_uses = None
            self._open_episode()
        if score is None:
            met = bool(self._condition and self._condition.holds_now(self._replay.rows))
            score = Score(float(met), met, met)
        else:
            self._replay.score(self._course.number, score.reward, score.terminal)
        self._note(score)
        return score

    def praise(self, score: Score) -> None:
        row, episode = len(self._replay.rows) - 1, self._episode
        self._praise = _Praise(self.task.name, row, score.reward, episode, self._course.copy(), step=episode.steps)
        self._replay.score(self._course.number, score.reward, score.terminal)
        self._note(score)

    def retract(self) -> None:
        praise, self._praise = self._praise, None
        assert praise
        course, progress = self._courses[praise.task], self.progress[praise.task]
        if praise.row is not None:
            self._replay.score(NO_TASK, 0.0, False, praise.row)
        praise.episode.discounted_return -= 0.995**praise.step * praise.reward
        praise.episode.total_reward -= praise.reward
        progress.curve = [point for point in progress.curve if point is not praise.point]
        if not course.condition:  # nothing else has been scored since, so all that the task has gained came of this
            self._courses[praise.task] = praise.before
            praise.before.conclude()
            if course.model is not praise.before.model:
                self._forget_what_the_model_gave()
        elif course.recipe is not praise.before.recipe:
            course.refit_at, course.contender = self.steps, None

    def rename(self, task: str, name: str) -> None:
        self._praise = None
        if course := self._courses.pop(task, None):
            course.conclude()
            contender = course.contender
            course.drop_model(_FIRST_REFIT)
            course.contender = contender
            self._courses[name], self._motions[name] = course, self._motions.pop(task, [])
        if task == self.task.name:
            self.task = Task("")

    def end(self, last: Score) -> None:
        progress, episode, success = self.progress[self.task.name], self._episode, last.found
        course = self._course
        if success and (episode.explore_at < episode.steps <= episode.explore_until or not course.best):
            course.finds = course.finds[0] + (not self._explorer.far), course.finds[1] + self._explorer.far
        if episode.uses_policy and course.best:
            course.tried(episode.style, episode.discounted_return, episode.exam)
        progress.record(last, episode.total_reward, episode.steps, episode.exam)
        if episode.exam and self._praise and self._praise.episode is episode and self._praise.reward > 0:
            self._praise.point = progress.curve[-1]

    def job(self) -> Callable[[], Refit] | None:
        if (course := self._courses.get(self.task.name)) is None:
            return None
        if self.steps >= course.refit_at and not self._unfitted():
            self._trim()
            recent = np.array(self._recent_values[-len(self._replay.rows) :], np.float32).reshape(-1, len(STYLES))
            course.plan_refit(self._replay.rows, recent, self._atlas, int(self._rng.integers(2**31)))
        return due.job(self._replay.rows, self._design) if (due := self._unfitted()) else None

    def adopt(self, result: Refit) -> None:
        course = self._unfitted()
        assert course
        course.model = result.model
        if course.fresh:
            course.values, course.fresh, self._atlas = result.values, False, result.atlas
            self._motions[self.task.name] = np.flatnonzero(result.model.sustained & result.model.seeks_goal).tolist()
            rows = len(result.values)
            known = min(rows, 2 * self.progress[self.task.name].steps)  # a new task learns much from few steps
            course.refit_at = self.steps + max(min(rows, _STEPS_BETWEEN_REFITS), known // _GROWTH_BETWEEN_REFITS)
            self._forget_what_the_model_gave()

    def options_learned(self) -> bool:
        """They go on being learned, from every step of every task."""
        return False

    def conclude(self) -> None:
        for course in self._courses.values():
            course.conclude()

    def has_policy(self, task: str) -> bool:
        return task in self._courses and self._courses[task].kept is not None

    def performer(self, task: str) -> Performer:
        policy = self._courses[task].kept
        assert policy
        return Pilot(policy, self._design, self._motions.get(task, []))

    def coverage(self) -> tuple[int, float]:
        slots = self._atlas.gas.slots
        return len(slots), float((self._atlas.tries[slots] > 0).mean()) if len(slots) else 0.0

    def map(self) -> tuple[Floats, list[tuple[int, int]], Floats]:
        return chart(self._atlas.gas, self._atlas.tries.sum(axis=1))

    def snapshot(self) -> Snapshot:
        saved = SavedSoda(
            self.steps,
            self.progress,
            dict(self._rng.bit_generator.state),
            self._replay.saved(),
            self._atlas.saved(),
            self._courses,
            self.task,
            self._episode,
            self._explorer,
            self._pilot.saved() if self._pilot else self._stored_uses,
            self._recent_values,
            self._motions,
        )
        return dump(saved)

    def restore(self, snapshot: Snapshot) -> None:
        saved, design = load(SavedSoda, snapshot), self._design
        saved.check(design)
        self.steps, self.progress, self._rng = saved.steps, saved.progress, restore_generator(saved.rng)
        self._replay = Replay(len(design.channels), saved.replay.rows(*design.size))
        self._atlas, self._courses, self._motions = Atlas.from_saved(saved.atlas), saved.courses, saved.motions
        self._episode, self._explorer = saved.episode, saved.explorer
        self._stored_uses, self._recent_values = saved.pilot, saved.recent_values
        if saved.task.name:
            self._set_task(saved.task)

    def _unfitted(self) -> Course | None:
        """After a restart, every task's model is made again before anything is decided without it."""
        return next((course for course in self._courses.values() if course.recipe and not course.model), None)

    def _forget_what_the_model_gave(self) -> None:
        self._pilot, self._stored_uses, self._remembered, self._recent_values = None, None, None, []
        self._explorer.steps_left = 0

    def _set_task(self, task: Task) -> None:
        self.task, self._remembered = task, None
        self._condition = self._design.condition(task.condition)
        self.progress.setdefault(task.name, Progress())
        self._courses.setdefault(
            task.name, Course(len(self._courses), refit_at=_FIRST_REFIT)
        ).condition = task.condition

    def _open_episode(self) -> None:
        self._replay.rows["opens_episode"][-1] = True
        self._remembered = self._replay.rows["readings"][-1].copy()

    def _new_episode(self, phase: str) -> Episode:
        model, rng = self._course.model, self._rng
        if phase != TASK:
            return Episode.of_exploring(phase)
        merits = self._course.merits
        style = int(np.argmax(merits)) if merits[0] != merits[1] and rng.random() > _ANY_STYLE else int(rng.integers(2))
        style = style if self._design.retracing else STEPWISE
        return Episode.of_task(style, self.progress[self.task.name], bool(model and model.rewarded), rng)

    def _new_pilot(self) -> Pilot:
        assert self._course.model
        # Outside an exam, exploring takes over where it is lost.
        motions = self._motions.get(self.task.name, []) if self._episode.exam else []
        self._pilot = pilot = Pilot(self._course.model.policies[self._episode.style], self._design, motions)
        if self._stored_uses:
            pilot.restore(self._stored_uses)
        return pilot

    def _is_last(self, readings: Floats) -> bool:
        rows = self._replay.rows
        return len(rows) > 0 and np.array_equal(rows["readings"][-1], readings.astype(np.float32))

    def _add(self, readings: Floats, action: int) -> None:
        self._replay.add(readings, action)
        self._recent_values.append([0.0] * len(STYLES))
        readings, model = self._replay.rows["readings"][-1].copy(), self._course.model
        if action == NO_ACTION:
            self._remembered = readings
        elif model and self._remembered is not None:
            self._remembered = model.senses.remember(readings, self._remembered)
        else:
            self._remembered = None

    def _note(self, score: Score) -> None:
        episode, course = self._episode, self._course
        episode.discounted_return += 0.995**episode.steps * score.reward
        episode.total_reward += score.reward
        if score.found and course.model and course.model.rewarded < 4:  # too precious to wait for the next refit
            course.refit_at = self.steps

    def _trim(self) -> None:
        courses, praise = list(self._courses.values()), self._praise
        successes = (course.successes(self._replay.rows, self._design) for course in courses)
        if (kept := self._replay.trim(self._rng, successes)) is None:
            return
        for course in [*courses, praise.before] if praise else courses:
            course.drop_model(self.steps)
            course.values = course.values[kept[: len(course.values)]]
        if praise and praise.row is not None:
            praise.row = int(kept[: praise.row].sum()) if kept[praise.row] else None
