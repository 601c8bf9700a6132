"""SODA's three phases on a body: episodes, who scores them, and when each phase is over."""

from collections.abc import Callable
from concurrent.futures import Future
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from algorithms.snapshot import Snapshot, dump, load, require
from algorithms.soda.base import Learner
from algorithms.soda.learner import Soda
from algorithms.soda.paper.learner import PaperSoda
from algorithms.soda.progress import Progress
from algorithms.soda.task import BABBLE, OPTIONS, TASK, LearnerSetup, Score, Step, Task
from daemon.commands import Answer
from daemon.config.model import Config
from daemon.config.tasks import PERSON, WORLD, choose_task, scorer, tasks_of, world_scores
from daemon.core.audience import Audience, Plain
from daemon.core.modes import AFTER_PHASE, Waits
from daemon.errors import Refusal
from daemon.soda.body import begin_episode, setup_of, usable
from daemon.soda.edits import current_progress, follow_edits
from daemon.soda.section import SavedBody, Section, Standing
from hw.bodies.body import Body, Outcome, World

_BUDGETS = {"default": {BABBLE: 1000, OPTIONS: 1500}, "paper": {BABBLE: 5000, OPTIONS: 10_000}}
_FAILURES_BEFORE_HELP = 30
_DONE, _PUNISHED = Score(1.0, True, True), Score(-0.2)

Submit = Callable[[Callable[[], Any]], Future[Any]]


def soda_section(profile: str) -> str:
    return f"soda/{profile}"


_LEARNERS: dict[str, type[Learner]] = {"default": Soda, "paper": PaperSoda}


def stored_learner(profile: str, section: Section, setup: LearnerSetup) -> Learner:
    learner, standing = _LEARNERS[profile].restored(setup, section.learner, section.body.channels), section.standing
    require(standing.phase == BABBLE or learner.steps >= 2, f"{standing.phase} cannot come before babbling")
    require(standing.episode_steps is None or learner.task.name, "the episode under way has no task")
    return learner


def check_soda_section(profile: str, snapshot: Snapshot) -> None:
    """Raises ValueError unless the section is whole, and could be gone on with."""
    require(profile in _BUDGETS, f"unknown profile {profile[:40]!r}")
    section = load(Section, snapshot)
    stored_learner(profile, section, section.body.setup)


@dataclass(frozen=True)
class Feedback:
    """A person's reward or punishment, and what came of it."""

    kind: str  # "reward" or "punish"
    task: str
    effect: str  # in words for the person
    learned: bool = False
    ended_episode: bool = False
    before: Standing | None = None  # where it ended an episode of practice

    def answer(self) -> Answer:
        return {"task": self.task, "learned": self.learned, "ended_episode": self.ended_episode, "effect": self.effect}


def no_effect(rewarded: bool, task: Task, judge: str) -> Feedback:
    who = "the simulated world" if judge == WORLD else "its condition"
    return Feedback("reward" if rewarded else "punish", task.name, f"nothing changed, since {who} scores {task.name}")


class Practice:
    """A step machine. Raises Refusal where the stored learning is for another body, ValueError if damaged."""

    def __init__(
        self, config: Config, rover: Body, stored: Snapshot | None, submit: Submit, audience: Audience
    ) -> None:
        self.config, self.rover, self._submit, self._audience = config, rover, submit, audience
        self.world = rover if isinstance(rover, World) else None
        self.revision = 0
        env = [rover.variant] if rover.variant else []
        self._body = SavedBody(list(rover.channels), list(rover.primitives), env)
        self.standing = Standing(config.soda.seed)
        self.learner = _LEARNERS[config.profile].new(setup_of(rover), config.soda.seed)
        self._action = 0  # of the move under way
        self._job: Future[Any] | None = None
        self.moving, self._in_step = False, False  # in step: the learner saw how the body came to be as it is
        self.feedback: Feedback | None = None  # the latest, until it is undone
        self._punished_step: int | None = None
        if stored is not None:
            self._restore(load(Section, stored))
        self.configure(config)

    @property
    def task(self) -> Task:
        undoing = self.standing.undoing and self.config.soda.alternate_with
        return choose_task(self.config, undoing or self.standing.task)

    @property
    def resumes_exactly(self) -> bool:
        return not self.world or self.world.can_snapshot or self.standing.episode_steps is None

    def choose_task(self, name: str | None) -> Task:
        return choose_task(self.config, name or self.config.soda.task or self.standing.task)

    def tasks_in_turn(self, name: str | None) -> list[str]:
        return [choose_task(self.config, task).name for task in (name, self.config.soda.alternate_with or name)]

    def configure(self, config: Config) -> None:
        self.config = config
        if self.standing.task not in (None, *tasks_of(config)):
            self.standing.task, self.standing.episode_steps = None, None
        under_way = self.learner.task.name
        if changed := follow_edits(config, self.standing, self.learner):
            self.feedback = self._job = None
            self.revision += 1
        if under_way in changed:
            self.abandon_episode()

    def mastered(self, task: str | None) -> bool:
        """Raising `soda.success_goal` above what it has reached takes mastery away."""
        progress = self.learner.progress.get(task or "", Progress())
        return task in self.standing.mastered and progress.reaches(self.config.soda.success_goal)

    def enter(self, phase: str, task: Task) -> None:
        standing = self.standing
        if task.name != standing.task:
            self.abandon_episode()
            standing.task, standing.undoing, standing.phase_steps[TASK] = task.name, False, 0
        if phase == TASK and standing.phase_steps[TASK] == 0:
            standing.run_began = {name: progress.steps for name, progress in self.learner.progress.items()}
            standing.mastered = [name for name in standing.mastered if name != task.name]
        standing.phase = phase
        self.revision += 1
        self.pause()

    def pause(self) -> None:
        self.rover.halt()
        self.moving = self._in_step = False

    def abandon_episode(self) -> None:
        self.pause()
        self.standing.episode_steps, self.standing.put_back = None, True

    def pause_training(self) -> None:
        self.learner.pause_training()
        self.revision += 1

    def phase_over(self) -> bool:
        """Asked between steps. Once it is over, the phase has its whole budget again."""
        standing, soda = self.standing, self.config.soda
        phase, steps = standing.phase, standing.phase_steps[standing.phase]
        budget = {BABBLE: soda.babble_steps, OPTIONS: soda.options_steps, TASK: soda.task_steps}[phase]
        over = steps >= (budget or _BUDGETS[self.config.profile][phase])
        over |= self.mastered(standing.task) if phase == TASK else phase == OPTIONS and self.learner.options_learned()
        if over:
            standing.phase_steps[phase], standing.phase = 0, TASK if phase == TASK else AFTER_PHASE[phase]
        return over

    def step(self) -> bool:
        """False while there is nothing to do but wait."""
        learner, rover, standing = self.learner, self.rover, self.standing
        if not self.moving:
            if self._refitting():
                return False
            if standing.episode_steps is None and self.world and standing.put_back:
                begin_episode(self.world, self.task, (standing.seed, 0, standing.episodes))
            if (readings := rover.sense()) is None:
                return False
            if standing.episode_steps is None:
                learner.begin(usable(readings, rover), self.task, standing.phase, continuous=not standing.put_back)
                standing.episode_steps, standing.put_back, self._in_step = 0, False, True
                standing.episodes += 1
                return True
            if not self._in_step:
                learner.resume(usable(readings, rover), standing.phase)
            self.moving = self._in_step = True
            self._action = learner.act()
            rover.start(self._action)
        if (outcome := rover.poll()) is None:
            return False
        self.moving = False
        if outcome.halted:
            raise Waits(outcome.halted)
        self._learn(outcome)
        return True

    def give_feedback(self, rewarded: bool) -> None:
        """Sets `feedback`. A reward is learned from only where nothing else scores: it may be mere encouragement."""
        standing, task = self.standing, self.task
        if (judge := scorer(self.config, task)) == WORLD or (rewarded and judge != PERSON and self.world):
            self.feedback = no_effect(rewarded, task, judge)
            return
        if not standing.episode_steps:
            raise Refusal("there is nothing to judge: no move has been made since the last episode")
        if not rewarded and self._punished_step == self.learner.steps:
            raise Refusal("that move has already been punished")
        if not rewarded and self.config.paper and standing.phase != TASK:
            raise Refusal("under the paper's profile, only the task phase learns from a punishment")
        self.revision += 1
        if not rewarded:
            self.feedback = Feedback("punish", task.name, "the last move was punished", learned=True)
            self._punished_step = self.learner.steps
            self.learner.score_last_step(_PUNISHED)
            return
        # A robot's condition can miss a success, so a person may end its episode. That leaves no mark on the learner.
        learned = judge == PERSON and (standing.phase == TASK or not self.config.paper)
        effect = "the task is done" + ("" if judge == PERSON else ", but it is learned from its condition alone")
        self.feedback = Feedback("reward", task.name, effect, learned, ended_episode=True, before=deepcopy(standing))
        self.pause()
        if learned:
            self.learner.score_last_step(_DONE)
            self.learner.end(_DONE)
        self._end_episode(True, PERSON)

    def undo(self) -> Answer:
        feedback, self.feedback, standing = self.feedback, None, self.standing
        if feedback is None:
            raise Refusal("there is no reward or punishment of SODA's to undo")
        if feedback.learned:
            self.learner.undo_score()
            self._job = self._punished_step = None  # a refit under way has seen it
        if before := feedback.before:
            if feedback.task not in before.mastered:
                standing.mastered = [name for name in standing.mastered if name != feedback.task]
            if before.undoing != standing.undoing and standing.episodes <= before.episodes + 1:
                self.pause()  # it was not yet the other task's turn
                standing.undoing, standing.episode_steps = before.undoing, None
        self.revision += 1
        return {"undone": feedback.kind, "task": feedback.task, "unlearned": feedback.learned}

    def status(self, task: str | None = None) -> Plain:
        standing, progress, task = self.standing, current_progress(self.learner), task or self.standing.task
        prototypes, coverage = self.learner.coverage()
        own = progress.get(task or "", Progress())
        return {
            "phase": standing.phase,
            "task": task,
            "steps": self.learner.steps,
            "prototypes": prototypes,
            "coverage": round(coverage, 3),
            "episodes": own.episodes,
            "success_rate": own.success_rate,
            "mean_return": own.mean_return,
            "calls_for_help": standing.calls_for_help,
            "tasks": list(tasks_of(self.config)),
            "learned": [name for name in progress if self.learner.has_policy(name)],
        }

    def snapshot(self) -> Snapshot:
        world = self.world.snapshot() if self.world else None
        return {
            "body": dump(self._body),
            "standing": dump(self.standing),
            "learner": self.learner.snapshot(),
            "world": world,
        }

    def _restore(self, stored: Section) -> None:
        if not (theirs := stored.body).fits(self._body):
            was = "".join(theirs.env) or f"{len(theirs.primitives)} motions and {', '.join(theirs.channels[:12])}"
            raise Refusal(
                f"what SODA has learned is for another body ({was}): go back to it, "
                "use another state.directory, or run `otp reset soda`"
            )
        self.standing, self.learner = (
            stored.standing,
            stored_learner(self.config.profile, stored, setup_of(self.rover)),
        )
        if self.world and stored.world and theirs == self._body:
            self.world.restore(dump(stored.world))
        elif self.world or stored.world:
            self.standing.episode_steps, self.standing.put_back = None, True
            if not self.world:  # mastery in the simulator says nothing about the robot
                self.standing.phase_steps[TASK] = 0

    def _refitting(self) -> bool:
        """The learner stands still meanwhile, so a seeded run does not depend on how long a refit takes."""
        if self._job and self._job.done():
            self.learner.adopt(self._job.result())
            self._job = None
        if self._job is None and (job := self.learner.job()):
            self._job = self._submit(job)
        return self._job is not None

    def _learn(self, outcome: Outcome) -> None:
        standing, config = self.standing, self.config
        readings = usable(outcome.readings, self.rover, outcome.reward)
        by_world = world_scores(config, self.learner.task)
        given = Score(outcome.reward, outcome.terminated, outcome.success) if by_world else None
        score = self.learner.record(Step(self._action, readings, given))
        self.revision += 1
        standing.phase_steps[standing.phase] += 1
        standing.episode_steps = (standing.episode_steps or 0) + 1
        world_ends = (outcome.terminated or outcome.truncated) and not config.soda.alternate_with
        if score.terminal or world_ends or (not by_world and standing.episode_steps >= config.soda.episode_steps):
            self.learner.end(score)
            self._end_episode(score.success, scorer(config, self.learner.task))
        elif config.paper and standing.phase != TASK and self.world and self.world.teleport_if_stalled():
            self._in_step = False

    def _end_episode(self, success: bool | None, judge: str) -> None:
        standing, soda, progress = self.standing, self.config.soda, self.learner.progress
        if not self.world:
            self._audience.event(
                "episode", task=self.task.name, success=success, steps=standing.episode_steps, judged_by=judge
            )
        standing.episode_steps, standing.failures = None, 0 if success else standing.failures + 1
        names = self.tasks_in_turn(standing.task)
        if standing.phase == TASK and all(
            name in progress and progress[name].mastered(soda.success_goal, standing.run_began.get(name, 0))
            for name in names
        ):
            standing.mastered = sorted({*standing.mastered, names[0]})
        elif not soda.alternate_with:
            standing.put_back = bool(self.world) or standing.phase == TASK
            if not self.world and standing.put_back:
                raise Waits("the episode is over: put the robot and the pucks back")
        elif success:
            standing.undoing = not standing.undoing
        elif standing.failures >= _FAILURES_BEFORE_HELP:
            standing.failures, standing.undoing, standing.put_back = 0, False, True
            standing.calls_for_help += 1
            if not self.world:
                raise Waits(
                    f"it has failed {_FAILURES_BEFORE_HELP} episodes in a row: put the robot and the pucks back"
                )
