"""The control loop: the one thread that changes the robot, and the door through which all others ask it to."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from algorithms.snapshot import dump
from daemon import commands as table
from daemon.commands import Answer, Command
from daemon.config.settings import Settings
from daemon.core.answers import LAST_ANSWER, LastAnswer
from daemon.core.audience import Audience, Plain
from daemon.core.buttons import Buttons
from daemon.core.devices import Devices
from daemon.core.memory import OVERRIDES, POSITION, UNDO, Memory, load_or_default
from daemon.core.modes import IDLE, STOPPED
from daemon.core.robot import Position, Robot, Undoable
from daemon.core.signals import Signaller
from daemon.errors import Refusal
from daemon.requests import Request, refused
from daemon.state.directory import StateDirectory
from daemon.state.keeper import Batch, Keeper

T = TypeVar("T")
Reply = Callable[[Answer], None]

MOST_PENDING = 1000
_STATUS_SECONDS, _HOLD_SECONDS, _IDLE_SECONDS, _LONGEST_CHECKPOINT = 0.05, 0.005, 0.2, 900.0


class Loop:
    """`submit`, `call`, `status`, `config` and `end` are for any thread. `open_devices` includes the camera."""

    def __init__(
        self, settings: Settings, open_devices: bool = True, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.settings, self.clock, self.audience = settings, clock, Audience()
        self.status: Plain = {}
        self._published, self._held_since = self.status, math.inf
        self.config: Plain = {}
        self.page: str | None = None  # its address
        self.checkpoint_seconds, self.sparing = 5.0, True  # of the disk
        self.directory = StateDirectory(settings.config.state_directory)
        self._inbox: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._pending = self._stops_pending = 0
        self._ending = False
        self._unsaved: list[Callable[[str | None], None]] = []
        self._scrub, self._config_revision = False, -1
        self._status_at = self._checkpointed = clock()
        try:
            stored = self.directory.load()
            settings.restore(stored.get(OVERRIDES, {}))
            self._buttons = Buttons(settings.config.buttons, self._press, self._wake, clock)
            self.devices = Devices(settings.config, self._wake, self._buttons.changed, open_devices)
            self.robot = Robot(settings, self.devices, self.audience, self._wake)
            self.robot.undoable = load_or_default(Undoable, stored.get(UNDO))
            self.memory = Memory(self.robot, self.directory, stored, lambda: self._show_life(clock()))
        except BaseException:
            self.directory.close()
            raise
        self._last = self._last_saved = load_or_default(LastAnswer, stored.get(LAST_ANSWER))
        self._keeper, self._latched = Keeper(self.directory, clock), self.directory.stopped
        self._saved_position = load_or_default(Position, stored.get(POSITION))
        if self._latched:
            self.robot.stop()
        self.audience += [Signaller(settings, self.devices), self._buttons]

    def go_back(self) -> None:
        """To the mode that was saved."""
        if not self._latched:
            self.robot.go_back_to(self._saved_position, self.clock(), self.settings.config.safety.resume_motion)
        self.refresh()

    def refresh(self) -> None:
        self._take_status(self.clock())
        self._publish()

    def stay_asleep(self) -> None:
        """For one command with no daemon."""
        self.memory.leave_position()

    def post(self, work: Callable[[], None]) -> None:
        """Safe in a signal handler."""
        self._inbox.put(work)

    def submit(self, request: Request, reply: Reply) -> None:
        command = request.command
        if isinstance(command, table.SetMode) and command.mode.strip().lower() == STOPPED:
            command = table.Stop()
        if isinstance(command, Refusal):
            return reply(refused(request.id, command))
        if isinstance(command, table.Status):
            return reply({"ok": True, "id": request.id, **self.status})
        with self._lock:
            if stopping := isinstance(command, table.Stop):
                self.devices.latch(True)
            admitted = self._pending < MOST_PENDING or (stopping and not self._stops_pending)
            self._pending += admitted
            self._stops_pending += admitted and stopping
        if admitted:
            return self._inbox.put(partial(self._obey, command, request.id, reply, self.clock()))
        busy = refused(request.id, f"too many commands: {MOST_PENDING} are waiting")
        return reply({"ok": True, "id": request.id, "mode": STOPPED} if stopping else busy)

    def call(self, work: Callable[[], T], durably: bool = False) -> Future[T]:
        future: Future[T] = Future()

        def run() -> None:
            if not future.set_running_or_notify_cancel():
                return
            try:
                result = work()
            except Refusal as refusal:
                future.set_exception(refusal)
                return
            if not durably:
                future.set_result(result)
                return
            self._unsaved.append(lambda why: future.set_exception(Refusal(why)) if why else future.set_result(result))

        self._inbox.put(run)
        return future

    def end(self) -> None:
        """Safe in a signal handler."""
        self._ending = True
        self._wake()

    def run(self, until: Callable[[], bool] = lambda: False) -> None:
        pause: float | None = 0
        while not (self._ending or until()):
            self._read_inbox(_IDLE_SECONDS if pause is None else min(pause, _IDLE_SECONDS))
            self._follow_config()
            now = self.clock()
            pause = 0 if self._stops_pending else self.robot.tick(now)
            if self._unsaved or self.audience.news or now >= self._status_at + _STATUS_SECONDS or pause is None:
                self._take_status(now)
            self._save(now)
            self._held_since = min(self._held_since, now)
            if self._pending and now - self._held_since < _HOLD_SECONDS:  # answers go before news
                pause = _HOLD_SECONDS if pause is None else min(pause, _HOLD_SECONDS)
            else:
                self._publish()
            self._show_life(now)
            pause = self._buttons.sooner(pause, now)

    def close(self, save: bool = True) -> str | None:
        """Gives the reason if the state could not be saved."""
        self.devices.latch(True)
        if save:
            self.robot.teaching.finish()
            self._hand_over(even_mid_episode=True)
        self.robot.close()
        self.devices.close()
        self._keeper.close()
        self.directory.close()
        return self._keeper.fault

    def _show_life(self, now: float) -> None:
        position = self.robot.position
        self.devices.body.heartbeat(in_use=position.mode not in (IDLE, STOPPED) and not position.waiting)
        for listener in self.audience:
            listener.on_progress(now)

    def _wake(self) -> None:
        if self._inbox.empty():
            self._inbox.put(None)

    def _press(self, command: Command, reply: Reply) -> None:
        self.submit(Request(command), reply)

    def _read_inbox(self, timeout: float) -> None:
        try:
            for turn in range(64):
                if work := self._inbox.get(turn == 0 and timeout > 0, timeout):
                    work()
        except Empty:
            pass

    def _obey(self, command: Command, request_id: Any, reply: Reply, sent: float) -> None:
        stopping, situation = isinstance(command, table.Stop), partial(self.robot.situation, command)
        reads = isinstance(command, table.Configure) and not (command.set or command.reset)
        answer = None if stopping or reads else self._last.repeated(command, request_id, situation(), sent)
        if answer is None and self._keeper.fault and not (stopping or reads or isinstance(command, table.SetMode)):
            return self._answer(reply, refused(request_id, f"nothing was changed: {self._keeper.fault}"), None)
        if answer is None:
            answer = self._carry_out(command, request_id, sent)
            if answer["ok"] and not reads:
                self._last = LastAnswer.of(command, situation(), self.clock(), answer)
        if answer["ok"] and not reads:
            return self._unsaved.append(partial(self._answer, reply, answer, stopping=stopping))
        return self._answer(reply, answer, None)

    def _carry_out(self, command: Command, request_id: Any, sent: float) -> Answer:
        try:
            match command:
                case table.Configure(values, reset) if values or reset:
                    self.settings.change(values, reset)
                    result: Answer = {"restart_needed": self.settings.restart_needed}
                case table.Configure():
                    result = {"settings": self.settings.sources(), "restart_needed": self.settings.restart_needed}
                case table.Reset(learner):
                    result = self.memory.reset(learner, sent)
                case table.Stop() | table.Release():
                    result = self._stop_or_release(command, sent)
                case _:
                    result = self.robot.apply(command, sent)
        except Refusal as refusal:
            return refused(request_id, refusal)
        self._scrub |= isinstance(command, table.Forget | table.Reset)
        self._follow_config()
        return {"ok": True, "id": request_id, **result}

    def _stop_or_release(self, command: Command, now: float) -> Answer:
        with self._lock:
            if isinstance(command, table.Stop):
                self._stops_pending -= 1
            elif self._stops_pending:
                raise Refusal("a later stop has overtaken this release")
            elif self.robot.position.mode == STOPPED:
                self.devices.latch(False)
        return self.robot.apply(command, now)

    def _answer(self, reply: Reply, answer: Answer, unsaved: str | None, stopping: bool = False) -> None:
        with self._lock:
            self._pending -= 1
        if unsaved:
            why = f"{unsaved}; the change holds for now, but a restart would undo it"
            answer = {**answer, "warning": why} if stopping else refused(answer["id"], why)
        reply(answer)

    def _latch_change(self) -> bool | None:
        before, self._latched = self._latched, self.robot.position.mode == STOPPED
        return None if before == self._latched else self._latched

    def _save(self, now: float) -> None:
        waited, practice = now - self._checkpointed, self.robot.roving.practice
        affordable = not self.sparing or waited > _LONGEST_CHECKPOINT or self._keeper.checkpoints.left
        checkpoint = waited >= self.checkpoint_seconds and affordable and (not practice or practice.resumes_exactly)
        if not (self._unsaved or checkpoint or self.memory.urgent()):
            return
        self._hand_over(even_mid_episode=bool(self._unsaved))
        self._checkpointed = now

    def _hand_over(self, even_mid_episode: bool) -> None:
        changes, edits = self.memory.changes(even_mid_episode), self.robot.backup_edits
        if self._last != self._last_saved:
            changes[LAST_ANSWER] = dump(self._last)
        if batch := Batch(changes, self._latch_change(), self._scrub, edits, self._unsaved):
            self._keeper.save(batch)
        self._unsaved, self._scrub, self._last_saved, self.robot.backup_edits = [], False, self._last, []

    def _follow_config(self) -> None:
        if self._config_revision != self.settings.revision:
            self._config_revision, self.config = self.settings.revision, self.settings.plain()
            self.robot.configure()
            for listener in self.audience:
                listener.on_config(self.config)

    def _take_status(self, now: float) -> None:
        self._follow_config()
        faults = {"state": self._keeper.trouble() or self.directory.recovery, **self.robot.health()}
        for listener in self.audience:
            faults |= listener.health()
        health = {part: fault or "ok" for part, fault in faults.items()}
        status = {**self.robot.status(), "page": self.page, "healthy": not any(faults.values()), "health": health}
        self._status_at = now
        if status != self.status:
            self.status = status

    def _publish(self) -> None:
        self._held_since = math.inf
        if self._published is not self.status:
            self._published = self.status
            for listener in self.audience:
                listener.on_status(self.status)
        self.audience.flush()
