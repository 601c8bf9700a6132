"""OTP in the daemon: frames to the learner, its deeds to the body, and the teacher's commands."""

from concurrent.futures import Future
from typing import Any

from algorithms.otp.dog import Deed, Dog
from algorithms.otp.exemplar import encode_picture
from algorithms.otp.shelf import MOST_CUES
from algorithms.otp.trainer import FeedbackError
from algorithms.otp.trials import ASSIGNED, PUNISHMENT, REWARD, Trial
from algorithms.vision.sight import Attention, Image, Sight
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
from daemon.state.learning import restored_dog
from daemon.state.store import Sections


def stored_dog(config: Config, stored: Sections) -> Dog:
    dog = restored_dog(config.profile, FrontEndPlan(config).layout, stored)
    _offer_actions(config, dog)
    return dog


def _offer_actions(config: Config, dog: Dog) -> dict[str, Action]:
    defaults, configured = default_actions(), {action.name: action for action in config.actions}
    dog.trainer.default_actions = [name for name in dog.trainer.default_actions if name in defaults]
    dog.trainer.offer(list(configured), list(defaults) if configured == defaults else None, dog.cues)
    return {name: (defaults | configured)[name] for name in dog.trainer.actions}


class Teaching:
    def __init__(self, dog: Dog, settings: Settings, vision: Vision, actor: Actor, audience: Audience) -> None:
        self.dog = dog
        self.sight: Sight | None = None
        self.performed: str | None = None  # on the cue that is in view
        self._settings, self._vision, self._actor, self._audience = settings, vision, actor, audience
        self._mode: str | None = None
        self._watch: Watch | None = None
        self._attention = Attention()
        self._last_frame = 0.0
        self._job: Future[Any] | None = None
        self._summary: tuple[object, list[Plain]] = None, []
        self.configure()

    def configure(self) -> None:
        config = self._settings.config
        self.actions = _offer_actions(config, self.dog)
        self.dog.trainer.feedback_seconds = config.otp.feedback_seconds
        if self._actor.action not in self.actions.values():
            self._actor.cancel()

    def sent_out(self) -> bool:
        """Whether the cue that was last acted on, and may still be in view, has an action beyond the robot."""
        action = self.dog.performed and self.dog.action(self.dog.performed)
        return bool(action and self.actions[action].reaches_out)

    def undo(self) -> Answer:
        try:
            trial, verdict = self.dog.undo()
        except FeedbackError as error:
            raise Refusal(str(error)) from None
        self.configure()
        undone = {REWARD: "reward", PUNISHMENT: "punish", ASSIGNED: "assign"}[verdict]
        return self._announce("undo", trial, undone=undone)

    def check(self, mode: str) -> None:
        if absence := self._vision.plan.absence():
            raise Refusal(absence)
        if mode != OBSERVE and not self.dog.cues and self._mode == OBSERVE:
            self.dog.look_away()  # what is still in view may be the first
        if mode != OBSERVE and not self.dog.cues:
            raise Refusal(f"{mode} needs a cue: show one in observe first")

    def enter(self, mode: str) -> None:
        self._mode = mode
        if mode == TRAIN:
            self.dog.trainer.tutor.begin(self.dog.cues, self.dog.trainer.actions)
        self._look_afresh()

    def leave(self, keep_in_mind: bool = False) -> None:
        """With `keep_in_mind`, the cue that is in view will not count as new afterwards."""
        self._actor.cancel()
        if not keep_in_mind:
            self.dog.look_away()
        self._mode = self._watch = self.sight = self.performed = None
        self._vision.rest()

    def finish(self) -> None:
        """The process ends: what is in view is learned now."""
        if self._mode == OBSERVE:
            self.dog.recogniser.end_showing()

    def tick(self, now: float) -> None:
        dog, watch = self.dog, self._watch
        self._tend_job()
        if self._mode is None or watch is None:
            return
        dog.trainer.wait(now)
        if (newest := watch.newest) and newest[0] != self._last_frame and self._job is None:
            self._last_frame, self.sight = newest
            self._see(newest[1], now)
            self._tend_job()
        elif self._vision.fault():
            dog.in_view = self.sight = None
        if self._actor.busy and self._settings.config.body.physical and (fault := self._vision.fault()):
            self._actor.fail(f"the action was cut short: {fault}")
        self._attention = dog.recogniser.attention(self._mode == OBSERVE)
        self._actor.advance(now)
        if not self._actor.busy:
            dog.trainer.acted(now)

    def apply(self, command: Command, now: float) -> Answer:
        dog = self.dog
        try:
            match command:
                case table.NameCue(name):
                    return self._name_showing(name)
                case table.Punish(None) if self._mode == PERFORM and (action := self._actor.action):
                    self._actor.cancel()
                    return {"interrupted": action.name}
                case table.Reward(number) | table.Punish(number):
                    trial = dog.feedback(REWARD if isinstance(command, table.Reward) else PUNISHMENT, number, now)
                    return self._announce(command.verb, trial)
                case table.Assign(cue, action):
                    dog.trainer.assign(self.number(cue), find("action", action, self.actions))
                case table.Rename(cue, name):
                    number, name = self.number(cue), _clean(name)
                    if dog.number(name) not in (None, number):
                        raise Refusal(f"there is already a cue {name!r}; `merge` makes one of the two")
                    dog.rename(number, name)
                case table.Merge(cue, into):
                    if self.number(cue) == self.number(into):
                        raise Refusal("a cue cannot be merged into itself")
                    dog.merge(self.number(cue), self.number(into))
                case table.Forget(cue):
                    dog.forget(self.number(cue))
        except FeedbackError as error:
            raise Refusal(str(error)) from None
        finally:
            self.configure()
            if self._mode == TRAIN and not dog.trainer.current:
                self._actor.cancel()
        return {}

    def status(self) -> Plain:
        dog, current = self.dog, self.dog.trainer.current
        if self._summary[0] != (version := (dog.revision, dog.recogniser.revision, dog.trainer.actions)):
            self._summary = version, dog.summary()
        return {
            "cue": dog.names.get(dog.in_view.cue) if dog.in_view and self._mode else None,
            "naming": dog.names.get(dog.named or 0),
            "cues": self._summary[1],
            "actions": dog.trainer.actions,
            "trial": current and self._described(current.trial),
        }

    def _look_afresh(self) -> None:
        self._attention = self.dog.recogniser.attention(self._mode == OBSERVE)
        self._watch = self._vision.watch(self._look)

    def _look(self, image: Image) -> Sight:
        return self._vision.front_end.follow(image, self._attention)

    def _tend_job(self) -> None:
        if self._job and self._job.done():
            self.dog.recogniser.adopt(self._job.result())
            self._job = None
            if self._watch:
                self._look_afresh()
        plan = self._vision.plan
        if self._job is None and (job := self.dog.recogniser.job(plan.layout)) and not plan.absence():
            self._job = self._vision.submit(job)

    def _see(self, sight: Sight, now: float) -> None:
        deed: Deed | None = None
        if self._mode == OBSERVE:
            self.dog.observe(sight, now)
        elif self._mode == TRAIN:
            deed = self.dog.train(sight, now)
        else:
            deed = self.dog.perform(sight, now, busy=self._actor.busy)
        self.performed = deed.action if deed else self.performed if self.dog.in_view else None
        if deed:
            action = self.actions[deed.action]
            announced = self._mode == TRAIN and action.reaches_out
            fields = {"trial": deed.trial, "cue": deed.cue, "action": deed.action, "carried_out": not announced}
            self._audience.event("action", mode=self._mode, **fields)
            if not announced:
                self._actor.start(action)
            if self._settings.config.mqtt.pictures:
                for listener in self._audience:
                    listener.on_picture(encode_picture(sight.image))

    def _name_showing(self, name: str | None) -> Answer:
        if name and name.strip():
            name = _clean(name)
            if self._mode != OBSERVE:
                raise Refusal("cues are named in observe: switch to that mode first")
            if not self.dog.recogniser.takes_names:
                raise Refusal("the paper's learner finds its cues by itself; `rename` them afterwards")
            if self.dog.number(name) is None and len(self.dog.cues) >= MOST_CUES:
                raise Refusal(f"a robot knows at most {MOST_CUES} cues")
        if self._mode == OBSERVE:
            self.dog.name_showing(name if name and name.strip() else None)
            self._look_afresh()
        return {}

    def number(self, cue: str) -> int:
        numbers = {self.dog.names[number]: number for number in self.dog.cues}
        return numbers[find("cue", cue, numbers)]

    def _described(self, trial: Trial) -> Plain:
        return {"trial": trial.number, "cue": self.dog.names.get(trial.cue), "action": trial.action}

    def _announce(self, feedback: str, trial: Trial, **more: str) -> Answer:
        self._audience.event("feedback", feedback=feedback, **more, **self._described(trial))
        return {**more, **self._described(trial)}


def _clean(name: str) -> str:
    try:
        return clean_name(name)
    except ValueError as error:
        raise Refusal(str(error)) from None
