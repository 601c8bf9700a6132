"""The state machine: the mode, the two learners, and what each command does to them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from algorithms.snapshot import Stored, key, require
from daemon import commands as table
from daemon.commands import Answer, Command
from daemon.config.settings import Settings
from daemon.core.actor import Actor
from daemon.core.audience import Audience, Plain
from daemon.core.blob_sensor import CameraBlobs
from daemon.core.devices import Devices
from daemon.core.front_ends import FrontEndPlan
from daemon.core.modes import (
    AFTER_NEXT,
    AFTER_PHASE,
    EXECUTE,
    IDLE,
    MODES,
    OBSERVE,
    OTP_MODES,
    PERFORM,
    SODA_MODES,
    STOPPED,
    Waits,
)
from daemon.core.teaching import Teaching, stored_learner
from daemon.core.vision import Vision
from daemon.errors import Refusal
from daemon.names import find
from daemon.soda.practice import soda_section
from daemon.soda.roving import Roving
from daemon.state.backups import Edit
from daemon.state.learning import OTP, SODA, remove_cue
from daemon.state.store import Sections
from hw.bodies.body import BodyError
from hw.sensors.card_camera import CardCamera
from hw.sensors.cards import CARDS

_ACTING_SECONDS = 0.02


@dataclass(frozen=True)
class Position(Stored):
    mode: str = key("mode", IDLE)
    task: str | None = key("task", None)
    before: str = key("before", IDLE)  # the mode that `execute` returns to
    waiting: str | None = key("waiting", None)  # why nothing goes on until `resume`
    resume: str | None = key("resume", None)  # the mode that `resume` goes on in

    def validate(self) -> None:
        require({self.mode, self.before, self.resume or IDLE} <= set(MODES), "unknown mode")


@dataclass(frozen=True)
class Undoable(Stored):
    in_use: str = key("in_use", OTP)  # the learner that was last run or given feedback
    learners: tuple[str, ...] = key("learners", ())  # those whose latest feedback can still be taken back


class Robot:
    """For the control loop's thread alone."""

    def __init__(self, settings: Settings, devices: Devices, audience: Audience, wake: Callable[[], None]) -> None:
        self.settings, self.devices, self.audience = settings, devices, audience
        self.position, self.undoable = Position(), Undoable()
        self.backup_edits: list[Edit] = []  # for the next save
        self.world_fault: str | None = None
        self.vision = Vision(devices.camera, FrontEndPlan(settings.config), wake)
        devices.body.attach(CameraBlobs(self.vision, settings, devices.inputs))
        self.roving = Roving(settings, devices.body, wake, audience)
        self._actor = Actor(settings, devices, audience)
        self.load({})

    def load(self, stored: Sections) -> None:
        config = self.settings.config
        self.teaching = Teaching(stored_learner(config, stored), self.settings, self.vision, self._actor, self.audience)
        self.roving.load(stored.get(soda_section(config.profile)))

    def go_back_to(self, saved: Position, now: float, unattended: bool, after: str = "a restart") -> None:
        """Unless that would set a physical base moving unasked."""
        config, mode = self.settings.config, saved.resume or saved.mode
        acts = mode in OTP_MODES and mode != OBSERVE and any(action.moves for action in self.teaching.actions.values())
        moves = config.body.physical and (acts or mode in SODA_MODES)
        why = saved.waiting or (f"it does not move by itself after {after}" if moves and not unattended else None)
        try:
            if not why and mode != STOPPED:
                self._switch(mode, saved.task, now)
        except Refusal as refusal:
            why = str(refusal)
        if PERFORM in (mode, saved.before):
            self.teaching.learner.wake()
        if why:
            self.position = Position(IDLE, saved.task, saved.before, why, mode)
        elif mode == EXECUTE:
            self.position = saved

    def stop(self) -> None:
        self.devices.latch(True)
        self._move_to(Position(STOPPED))

    def rest(self) -> None:
        if self.position.mode != STOPPED:
            self._move_to(Position())

    def configure(self) -> None:
        self.teaching.configure()
        self.devices.body.set_limits(self.settings.config.safety)
        if self.roving.practice:
            self.roving.practice.configure(self.settings.config)

    def situation(self, command: Command) -> object:
        """What the command acts on. Once this has changed, the same command again is not a repeat."""
        learner, practice = self.teaching.learner, self.roving.practice
        steps = practice and practice.learner.steps
        subject: dict[str, object] = {
            "reward": [learner.trainer.count, steps],
            "punish": [learner.trainer.count, steps],
        }
        subject |= {"reset": [len(learner.cues), bool(steps)], "config": [self.settings.overrides]}
        return [self.position.mode, self.position.waiting, subject.get(command.verb)]

    def apply(self, command: Command, now: float) -> Answer:
        position = self.position
        match command:
            case table.Undo():
                return self._undo()
            case table.Reward(None) | table.Punish(None) if position.mode in SODA_MODES:
                answer = self.roving.give_feedback(isinstance(command, table.Reward))
                self._allow_undo(SODA)
                return {"mode": self.position.mode, **answer}
            case table.Reward() | table.Punish() | table.Assign():
                answer = self.teaching.apply(command, now)
                self._allow_undo(OTP, "interrupted" not in answer)
                return answer
            case table.Forget(cue):
                learner, number = self.teaching.learner, self.teaching.number(cue)
                known_as = number, learner.names[number], set(learner.recogniser.media(number))
                self.backup_edits.append(partial(remove_cue, self.settings.config.profile, *known_as))
        if isinstance(command, table.Forget | table.Merge):
            answer = self.teaching.apply(command, now)
            self.forbid_undo()
            return answer
        match command:
            case table.Stop():
                self.stop()
            case table.SetMode(mode, task):
                self._ask_for(find("mode", mode, MODES), task, now)
            case table.Next():
                self._ask_for(AFTER_NEXT.get(position.mode, OBSERVE), None, now)
            case table.Release():
                if position.mode != STOPPED:
                    raise Refusal("the robot is not stopped")
                self._move_to(Position())
            case table.Resume():
                if not position.resume:
                    raise Refusal("the robot is stopped" if position.mode == STOPPED else "nothing waits to be resumed")
                self._ask_for(position.resume, position.task, now, resuming=True)
            case table.Show(card):
                if not isinstance(self.devices.camera, CardCamera):
                    raise Refusal('cards are shown to a simulated camera: set camera.source = "sim"')
                self.devices.camera.show(find("card", card, CARDS) if card else None)
            case _:
                return self.teaching.apply(command, now)
        return {"mode": self.position.mode}

    def tick(self, now: float) -> float | None:
        """Seconds until there is more to do; None if whatever comes next will wake the loop."""
        self.teaching.tick(now)
        position = self.position
        if task := self._actor.task:
            self._actor.task = None
            self._run_on(EXECUTE, task, now, position.mode)
            return 0
        if position.mode not in SODA_MODES or position.waiting:
            return _ACTING_SECONDS if self._actor.busy else None
        pause = self._rove(lambda: self.roving.step(now))
        if self.roving.finished and self.position is position:
            following = position.before if position.mode == EXECUTE else AFTER_PHASE[position.mode]
            self._run_on(following, None if position.mode == EXECUTE else position.task, now, IDLE)
        return pause

    def status(self) -> Plain:
        position, config, practice = self.position, self.settings.config, self.roving.practice
        return {
            "name": config.name,
            "profile": config.profile,
            **{key: value for key, value in vars(position).items() if key != "before"},
            **self.teaching.status(),
            "soda": practice and practice.status(),
            "restart_needed": self.settings.restart_needed,
        }

    def health(self) -> dict[str, str | None]:
        config, faults = (
            self.settings.config,
            {"action": self._actor.fault, "soda": self.roving.misfit or self.world_fault},
        )
        if self.position.mode == OBSERVE and self.teaching.learner.recogniser.full:
            faults["cues"] = "the robot knows as many cues as it can: `forget` or `merge` some before showing another"
        blind = not config.body.body_class.uses_camera and self.position.mode not in OTP_MODES
        sight = {"camera": self.vision.fault(), "models": self.vision.model_fault or self.vision.plan.absence()}
        return ({} if blind else sight) | self.devices.health() | {part: why for part, why in faults.items() if why}

    def close(self) -> None:
        self.devices.latch(True)
        self.roving.close()
        self.vision.close()

    def forbid_undo(self) -> None:
        self.undoable = replace(self.undoable, learners=())

    def _allow_undo(self, learner: str, allowed: bool = True) -> None:
        self.undoable = Undoable(learner, tuple(sorted({*self.undoable.learners} - {learner} | {*[learner] * allowed})))

    def _undo(self) -> Answer:
        mode = self.position.mode
        learner = SODA if mode in SODA_MODES else OTP if mode in OTP_MODES else self.undoable.in_use
        if learner not in self.undoable.learners:
            raise Refusal(f"there is no feedback to take back from {learner.upper()}, the learner in use")
        answer = self.roving.undo() if learner == SODA else self.teaching.undo()
        self._allow_undo(learner, False)
        return answer

    def _rove(self, work: Callable[[], float | None]) -> float | None:
        position = self.position
        try:
            return work()
        except Waits as why:
            self.roving.pause()
            self.position = Position(position.mode, position.task, position.before, str(why), position.mode)
            self.audience.event("waiting", mode=position.mode, why=str(why))
        except BodyError as error:
            self._lose_world(error)
        return None

    def _lose_world(self, error: BodyError) -> None:
        if self.roving.practice:
            self.roving.practice.abandon_episode()
        self._move_to(Position())
        self.world_fault = str(error)
        self.audience.event("fault", error=str(error))

    def _ask_for(self, mode: str, task: str | None, now: float, resuming: bool = False) -> None:
        position, body = self.position, self.devices.body
        if mode == STOPPED:
            return self.stop()
        if position.mode == STOPPED:
            raise Refusal("the robot is stopped: `release` it first")
        if task and mode not in SODA_MODES:
            raise Refusal(f"{mode} takes no task")
        if mode == position.mode and task in (None, position.task) and not position.waiting:
            return None
        if mode in SODA_MODES and not body.connecting and (fault := body.fault()):
            raise Refusal(fault)
        self._switch(mode, task, now)
        if position.waiting and not (resuming and self.teaching.sent_out()):
            self.teaching.learner.interrupt()  # a person asks for it, so a cue that is in view may act
        return body.reset_travel()

    def _run_on(self, mode: str, task: str | None, now: float, otherwise: str) -> None:
        try:
            self._switch(mode, task, now)
        except Refusal as refusal:
            self._actor.fail(str(refusal))
            if otherwise != self.position.mode:
                self._move_to(Position(otherwise))

    def _switch(self, mode: str, name: str | None, now: float) -> None:
        old = self.position
        before = (old.before if EXECUTE in (old.mode, old.resume) else old.mode) if mode == EXECUTE else IDLE
        if mode in SODA_MODES:
            task = self.roving.check(mode, name)
            self._move_to(Position(mode, task.name, IDLE if old.waiting and before in SODA_MODES else before))
            self.world_fault = None
            self._rove(lambda: self.roving.enter(mode, task, now))
            return
        if mode in OTP_MODES:
            self.teaching.check(mode)
        self._move_to(Position(mode))
        if mode in OTP_MODES:
            self.teaching.enter(mode)

    def _move_to(self, new: Position) -> None:
        old, self.position = self.position, new
        if old.mode in SODA_MODES:
            self.roving.leave()
        if old.mode in OTP_MODES or (old.mode == EXECUTE and new.mode != old.before):
            self.teaching.leave(keep_in_mind=new.mode == EXECUTE and old.mode == OTP_MODES[-1])
        self.vision.rest()
        if new.mode in (*OTP_MODES, *SODA_MODES):
            self.undoable = replace(self.undoable, in_use=OTP if new.mode in OTP_MODES else SODA)
        if new.mode != old.mode:
            self.audience.event("mode", mode=new.mode, task=new.task)
