"""Execute: a learned task is done once."""

from daemon.activities.soda import SodaActivity
from daemon.common.errors import Refusal
from daemon.config.tasks import PERSON
from daemon.learners.body import begin_episode
from daemon.learners.execution import Execution
from daemon.learners.practice import Feedback, no_effect

_WATCHABLE_STEP_SECONDS = 0.05  # a simulated run is for people to watch


class Execute(SodaActivity):
    _step_due = 0.0

    def enter(self, now: float) -> None:
        super().enter(now)
        self._practice.abandon_episode()
        runner = self._practice.learner.runner(self._task.name)
        self._run = Execution(self._robot.settings.config, self._body, self._task, runner)

    def _check_learning(self) -> None:
        if not self._practice.learner.has_policy(self._task.name):
            raise Refusal(f"the task {self.task} has not been learned yet")

    def _step(self, now: float) -> float | None:
        run, soda = self._run, self._robot.soda
        if run.ended:
            result = {"success": run.success, "steps": run.steps, "return": run.reward}
            self._robot.events.emit("episode", task=self.task, **result, judged_by=run.judge)
            self.finished = True
            return 0
        if now < self._step_due:
            return self._step_due - now
        if (world := self._practice.world) and not run.steps:
            soda.executions += 1
            begin_episode(world, self._task, (self._practice.run.seed, 2, soda.executions))
        self._step_due = now + _WATCHABLE_STEP_SECONDS * self._body.simulated
        return 0 if run.step() else None

    def _judge(self, rewarded: bool, now: float) -> None:
        run = self._run
        if rewarded and run.judge != PERSON and self._body.simulated:
            self._practice.feedback = no_effect(rewarded, run.task, run.judge)
            return
        if run.ended or (rewarded and not run.steps):
            raise Refusal("there is nothing to judge: " + ("the run is over" if run.ended else "it has not moved"))
        run.ended, run.success, run.judge = True, rewarded, PERSON
        kind, effect = ("reward", "the task is done") if rewarded else ("punish", "the run was ended as a failure")
        self._practice.feedback = Feedback(kind, run.task.name, effect, ended_episode=True)
