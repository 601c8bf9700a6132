"""SODA's four modes in the daemon."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from algorithms.snapshot import Snapshot
from algorithms.soda.task import BABBLE, Task
from daemon.commands import Answer
from daemon.config.settings import Settings
from daemon.config.tasks import PERSON
from daemon.core.audience import Audience
from daemon.core.modes import EXECUTE, Waits
from daemon.errors import Refusal
from daemon.heap import give_back
from daemon.soda.body import begin_episode
from daemon.soda.execution import Execution
from daemon.soda.practice import Feedback, Practice, no_effect
from hw.bodies.body import Body

_WATCHABLE_STEP_SECONDS = 0.05  # a simulated `execute` is for people to watch
_STILL_AFTER_FEEDBACK_SECONDS = 0.8  # so that the second of a double press finds no new move to judge
_SECONDS_TO_WAKE = 10.0  # for the base and the camera, at the start of a run


class Roving:
    def __init__(self, settings: Settings, rover: Body, wake: Callable[[], None], audience: Audience) -> None:
        self.rover = rover
        self.practice: Practice | None = None
        self.misfit: str | None = None  # why the stored learning cannot be used
        self.finished = False  # the mode has come to its end
        self._settings, self._wake, self._audience = settings, wake, audience
        self._refits = ThreadPoolExecutor(1, "refit")
        self._execution: Execution | None = None
        self._executions, self._step_due, self._patient_until = 0, 0.0, 0.0
        self._judged, self._still_until = False, 0.0  # a person has judged since the last step
        self._waits: Waits | None = None  # what a person's verdict has left it waiting for

    def load(self, stored: Snapshot | None) -> None:
        self.practice = self.misfit = None
        try:
            if self.rover.primitives:
                self.practice = Practice(self._settings.config, self.rover, stored, self._submit, self._audience)
        except Refusal as refusal:
            self.misfit = str(refusal)

    def check(self, mode: str, name: str | None) -> Task:
        """The task that the mode would be about."""
        if (practice := self.practice) is None:
            raise Refusal(self.misfit or f'{mode} needs a base, but body.kind is "none"')
        task = practice.choose_task(name)
        if mode == EXECUTE and not practice.learner.has_policy(task.name):
            raise Refusal(f"the task {task.name} has not been learned yet")
        if mode != BABBLE and practice.learner.steps < 2:
            raise Refusal(f"{mode} needs a map of the sensors: babble first")
        return task

    def enter(self, mode: str, task: Task, now: float) -> None:
        practice = self.practice
        assert practice
        self.finished, self._patient_until = False, now + _SECONDS_TO_WAKE
        if mode != EXECUTE:
            practice.enter(mode, task)
            return
        practice.abandon_episode()
        if practice.world:
            self._executions += 1
            begin_episode(practice.world, task, (practice.standing.seed, 2, self._executions))
        runner = practice.learner.runner(task.name)
        self._execution = Execution(self._settings.config, practice.rover, task, runner)

    def pause(self) -> None:
        if self.practice:
            self.practice.pause()

    def leave(self) -> None:
        self.pause()
        if self.practice and not self._execution:
            self.practice.pause_training()
        self._execution = self._waits = None

    def step(self, now: float) -> float | None:
        """Seconds until it has more to do; None if it will wake the loop itself."""
        practice = self.practice
        assert practice
        if self._judged:
            self._judged, self._still_until = False, now + _STILL_AFTER_FEEDBACK_SECONDS
        if waits := self._waits:
            self._waits = None
            raise waits
        if self._patient_until and practice.rover.sense() is not None and not self.rover.fault():
            self._patient_until = 0.0
        if fault := self.rover.fault():
            if now < self._patient_until:
                return None
            raise Waits(fault)
        if self._execution:
            return self._execute(self._execution, now)
        if now < self._still_until and not practice.moving:
            return self._still_until - now
        self.finished = practice.phase_over()
        return 0 if self.finished or practice.step() else None

    def give_feedback(self, rewarded: bool) -> Answer:
        """Says what came of it. If the run must now wait for a person, the next `step` raises Waits."""
        practice, execution = self.practice, self._execution
        assert practice
        if execution:
            practice.feedback = self._judge(execution, rewarded)
        else:
            try:
                practice.give_feedback(rewarded)
            except Waits as waits:
                self._waits = waits
        assert practice.feedback
        self._judged |= practice.feedback.learned or practice.feedback.ended_episode
        return practice.feedback.answer()

    def undo(self) -> Answer:
        """Takes back the latest reward or punishment, and names it."""
        if self.practice is None:
            raise Refusal(self.misfit or "there is no reward or punishment of SODA's to undo")
        return self.practice.undo()

    def close(self) -> None:
        self._refits.shutdown(wait=False, cancel_futures=True)

    def _judge(self, execution: Execution, rewarded: bool) -> Feedback:
        if rewarded and execution.judge != PERSON and self.rover.simulated:
            return no_effect(rewarded, execution.task, execution.judge)
        if execution.ended or (rewarded and not execution.steps):
            raise Refusal(
                "there is nothing to judge: " + ("the run is over" if execution.ended else "it has not moved")
            )
        execution.ended, execution.success, execution.judge = True, rewarded, PERSON
        kind, effect = ("reward", "the task is done") if rewarded else ("punish", "the run was ended as a failure")
        return Feedback(kind, execution.task.name, effect, ended_episode=True)

    def _execute(self, execution: Execution, now: float) -> float | None:
        if execution.ended:
            result = {"success": execution.success, "steps": execution.steps, "return": execution.reward}
            self._audience.event("episode", task=execution.task.name, **result, judged_by=execution.judge)
            self.finished = True
            return 0
        if now < self._step_due:
            return self._step_due - now
        self._step_due = now + _WATCHABLE_STEP_SECONDS * (self.rover.simulated)
        return 0 if execution.step() else None

    def _submit(self, job: Callable[[], Any]) -> Future[Any]:
        future = self._refits.submit(job)
        future.add_done_callback(lambda _: self._wake())
        future.add_done_callback(lambda _: give_back())
        return future
