"""OTP in the daemon: frames to the learner, its decisions to the body, and the teacher's commands."""

from concurrent.futures import Future
from typing import Any

from algorithms.features.frame import FeatureRequest, FrameFeatures
from algorithms.features.image import Image, encode_picture
from algorithms.otp.learner import CueLearner, Decision
from algorithms.otp.store import MOST_CUES
from algorithms.otp.trainer import FeedbackError
from algorithms.otp.trials import ASSIGNED, PUNISHMENT, REWARD, Trial
from daemon import commands as table
from daemon.commands import Answer, Command
from daemon.config.actions import Action, default_actions
from daemon.config.model import Config
from daemon.config.settings import Settings
from daemon.core.actor import Actor
from daemon.core.audience import Audience, Plain
from daemon.core.front_ends import FrontEndPlan
from daemon.core.modes import OBSERVE, PERFORM, TRAIN
from daemon.core.vision import Vision, Watch
from daemon.errors import Refusal
from daemon.names import clean_name, find
from daemon.state.learning import restored_learner
from daemon.state.store import Sections


def stored_learner(config: Config, stored: Sections) -> CueLearner:
    learner = restored_learner(config.profile, FrontEndPlan(config).layout, stored)
    _offer_actions(config, learner)
    return learner


def _offer_actions(config: Config, learner: CueLearner) -> dict[str, Action]:
    defaults, configured = default_actions(), {action.name: action for action in config.actions}
    learner.trainer.default_actions = [name for name in learner.trainer.default_actions if name in defaults]
    learner.trainer.offer(list(configured), list(defaults) if configured == defaults else None, learner.cues)
    return {name: (defaults | configured)[name] for name in learner.trainer.actions}


class Teaching:
    def __init__(
        self, learner: CueLearner, settings: Settings, vision: Vision, actor: Actor, audience: Audience
    ) -> None:
        self.learner = learner
        self.features: FrameFeatures | None = None
        self.performed: str | None = None  # on the cue that is in view
        self._settings, self._vision, self._actor, self._audience = settings, vision, actor, audience
        self._mode: str | None = None
        self._watch: Watch | None = None
        self._request = FeatureRequest()
        self._last_frame = 0.0
        self._job: Future[Any] | None = None
        self._summary: tuple[object, list[Plain]] = None, []
        self.configure()

    def configure(self) -> None:
        config = self._settings.config
        self.actions = _offer_actions(config, self.learner)
        self.learner.trainer.feedback_seconds = config.otp.feedback_seconds
        if self._actor.action not in self.actions.values():
            self._actor.cancel()

    def sent_out(self) -> bool:
        """Whether the cue that was last acted on, and may still be in view, has an action beyond the robot."""
        action = self.learner.performed and self.learner.action(self.learner.performed)
        return bool(action and self.actions[action].reaches_out)

    def undo(self) -> Answer:
        try:
            trial, verdict = self.learner.undo()
        except FeedbackError as error:
            raise Refusal(str(error)) from None
        self.configure()
        undone = {REWARD: "reward", PUNISHMENT: "punish", ASSIGNED: "assign"}[verdict]
        return self._announce("undo", trial, undone=undone)

    def check(self, mode: str) -> None:
        if absence := self._vision.plan.absence():
            raise Refusal(absence)
        if mode != OBSERVE and not self.learner.cues and self._mode == OBSERVE:
            self.learner.interrupt()  # what is still in view may be the first
        if mode != OBSERVE and not self.learner.cues:
            raise Refusal(f"{mode} needs a cue: show one in observe first")

    def enter(self, mode: str) -> None:
        self._mode = mode
        if mode == TRAIN:
            self.learner.trainer.policy.begin(self.learner.cues, self.learner.trainer.actions)
        self._look_afresh()

    def leave(self, keep_in_mind: bool = False) -> None:
        """With `keep_in_mind`, the cue that is in view will not count as new afterwards."""
        self._actor.cancel()
        if not keep_in_mind:
            self.learner.interrupt()
        self._mode = self._watch = self.features = self.performed = None
        self._vision.rest()

    def finish(self) -> None:
        """The process ends: what is in view is learned now."""
        if self._mode == OBSERVE:
            self.learner.recogniser.end_showing()

    def tick(self, now: float) -> None:
        learner, watch = self.learner, self._watch
        self._tend_job()
        if self._mode is None or watch is None:
            return
        learner.trainer.wait(now)
        if (newest := watch.newest) and newest[0] != self._last_frame and self._job is None:
            self._last_frame, self.features = newest
            self._see(newest[1], now)
            self._tend_job()
        elif self._vision.fault():
            learner.in_view = self.features = None
        if self._actor.busy and self._settings.config.body.physical and (fault := self._vision.fault()):
            self._actor.fail(f"the action was cut short: {fault}")
        self._request = learner.recogniser.request(self._mode == OBSERVE)
        self._actor.advance(now)
        if not self._actor.busy:
            learner.trainer.acted(now)

    def apply(self, command: Command, now: float) -> Answer:
        learner = self.learner
        try:
            match command:
                case table.NameCue(name):
                    return self._name_showing(name)
                case table.Punish(None) if self._mode == PERFORM and (action := self._actor.action):
                    self._actor.cancel()
                    return {"interrupted": action.name}
                case table.Reward(number) | table.Punish(number):
                    trial = learner.feedback(REWARD if isinstance(command, table.Reward) else PUNISHMENT, number, now)
                    return self._announce(command.verb, trial)
                case table.Assign(cue, action):
                    learner.trainer.assign(self.number(cue), find("action", action, self.actions))
                case table.Rename(cue, name):
                    number, name = self.number(cue), _clean(name)
                    if learner.number(name) not in (None, number):
                        raise Refusal(f"there is already a cue {name!r}; `merge` makes one of the two")
                    learner.rename(number, name)
                case table.Merge(cue, into):
                    if self.number(cue) == self.number(into):
                        raise Refusal("a cue cannot be merged into itself")
                    learner.merge(self.number(cue), self.number(into))
                case table.Forget(cue):
                    learner.forget(self.number(cue))
        except FeedbackError as error:
            raise Refusal(str(error)) from None
        finally:
            self.configure()
            if self._mode == TRAIN and not learner.trainer.current:
                self._actor.cancel()
        return {}

    def status(self) -> Plain:
        learner, current = self.learner, self.learner.trainer.current
        if self._summary[0] != (version := (learner.revision, learner.recogniser.revision, learner.trainer.actions)):
            self._summary = version, learner.summary()
        return {
            "cue": learner.names.get(learner.in_view.cue) if learner.in_view and self._mode else None,
            "naming": learner.names.get(learner.named or 0),
            "cues": self._summary[1],
            "actions": learner.trainer.actions,
            "trial": current and self._described(current.trial),
        }

    def _look_afresh(self) -> None:
        self._request = self.learner.recogniser.request(self._mode == OBSERVE)
        self._watch = self._vision.watch(self._look)

    def _look(self, image: Image) -> FrameFeatures:
        return self._vision.front_end.follow(image, self._request)

    def _tend_job(self) -> None:
        if self._job and self._job.done():
            self.learner.recogniser.adopt(self._job.result())
            self._job = None
            if self._watch:
                self._look_afresh()
        plan = self._vision.plan
        if self._job is None and (job := self.learner.recogniser.job(plan.layout)) and not plan.absence():
            self._job = self._vision.submit(job)

    def _see(self, features: FrameFeatures, now: float) -> None:
        decision: Decision | None = None
        if self._mode == OBSERVE:
            self.learner.observe(features, now)
        elif self._mode == TRAIN:
            decision = self.learner.train(features, now)
        else:
            decision = self.learner.perform(features, now, busy=self._actor.busy)
        self.performed = decision.action if decision else self.performed if self.learner.in_view else None
        if decision:
            action = self.actions[decision.action]
            announced = self._mode == TRAIN and action.reaches_out
            fields = {
                "trial": decision.trial,
                "cue": decision.cue,
                "action": decision.action,
                "carried_out": not announced,
            }
            self._audience.event("action", mode=self._mode, **fields)
            if not announced:
                self._actor.start(action)
            if self._settings.config.mqtt.pictures:
                for listener in self._audience:
                    listener.on_picture(encode_picture(features.image))

    def _name_showing(self, name: str | None) -> Answer:
        if name and name.strip():
            name = _clean(name)
            if self._mode != OBSERVE:
                raise Refusal("cues are named in observe: switch to that mode first")
            if not self.learner.recogniser.takes_names:
                raise Refusal("the paper's learner finds its cues by itself; `rename` them afterwards")
            if self.learner.number(name) is None and len(self.learner.cues) >= MOST_CUES:
                raise Refusal(f"a robot knows at most {MOST_CUES} cues")
        if self._mode == OBSERVE:
            self.learner.name_showing(name if name and name.strip() else None)
            self._look_afresh()
        return {}

    def number(self, cue: str) -> int:
        numbers = {self.learner.names[number]: number for number in self.learner.cues}
        return numbers[find("cue", cue, numbers)]

    def _described(self, trial: Trial) -> Plain:
        return {"trial": trial.number, "cue": self.learner.names.get(trial.cue), "action": trial.action}

    def _announce(self, feedback: str, trial: Trial, **more: str) -> Answer:
        self._audience.event("feedback", feedback=feedback, **more, **self._described(trial))
        return {**more, **self._described(trial)}


def _clean(name: str) -> str:
    try:
        return clean_name(name)
    except ValueError as error:
        raise Refusal(str(error)) from None
