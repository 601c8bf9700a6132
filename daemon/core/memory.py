"""Which parts of the robot must be saved, and replacing what it has learned."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from algorithms.snapshot import S, Snapshot, dump, load
from daemon.commands import Answer
from daemon.core.robot import Position, Robot
from daemon.errors import Refusal
from daemon.names import find
from daemon.state.directory import StateDirectory
from daemon.state.learning import LEARNERS, OTP, PARTS, SODA, Part, learning_in, problems
from daemon.state.store import Sections

log = logging.getLogger(__name__)

POSITION, OVERRIDES, UNDO = "position", "overrides", "undo"
_BACKUP_WAITS, _BACKUP_WAIT_SECONDS = 1000, 0.1


class Memory:
    """`show_life` is called while the control loop waits for a backup."""

    def __init__(
        self, robot: Robot, directory: StateDirectory, stored: Sections, show_life: Callable[[], None]
    ) -> None:
        self._robot, self._directory, self._show_life = robot, directory, show_life
        self._profile = robot.settings.config.profile
        self._training, self._cues = Part(OTP, self._profile).names
        (self._soda,) = Part(SODA, self._profile).names
        self._replaced: dict[str, Snapshot | None] = {}
        self._saved: dict[str, object] = {
            POSITION: load_or_default(Position, stored.get(POSITION)),
            OVERRIDES: stored.get(OVERRIDES, {}),
            UNDO: robot.undoable,
        }
        try:
            self._load(learning_in(stored))
        except ValueError:
            self._load(self._without_unusable(learning_in(stored)))

    def leave_position(self) -> None:
        """The saved mode is neither taken up nor overwritten."""
        self._saved[POSITION] = self._robot.position

    def urgent(self) -> bool:
        """Whether something has changed that cannot wait for a checkpoint."""
        robot, saved = self._robot, self._saved
        return (
            robot.position != saved[POSITION]
            or robot.teaching.learner.revision != saved[self._training]
            or robot.settings.overrides != saved[OVERRIDES]
        )

    def changes(self, even_mid_episode: bool) -> dict[str, Snapshot | None]:
        changes, self._replaced, practice = self._replaced, {}, self._robot.roving.practice
        parts = self._parts()
        if practice and not (practice.resumes_exactly or even_mid_episode):
            del parts[self._soda]
        due = {name for name, (version, _) in parts.items() if version != self._saved.get(name)}
        if due & {self._training, self._cues}:  # neither can be read without the other
            due |= {self._training} | ({self._cues} - self._on_disk)
        for name in due:
            changes[name] = parts[name][1]()
        self._saved |= {name: version for name, (version, _) in self._parts().items() if name in due}
        self._on_disk |= due
        return changes

    def learning(self) -> Sections:
        """Of both learners, under any profile and for any body."""
        learned = learning_in({name: {} for name in self._parts()})
        live = {name: snapshot() for name, (_, snapshot) in self._parts().items() if name in learned}
        if (practice := self._robot.roving.practice) and not practice.learner.steps:
            del live[self._soda]
        return self._dormant | live

    def reset(self, learner: str, now: float) -> Answer:
        return self._replace([Part(find("learner", learner, LEARNERS), self._profile)], {}, "reset", now)

    def take_in(self, new: Sections, now: float) -> Answer:
        """A learner that has learned nothing in the file stays as it is."""
        parts = [part for part in PARTS if part.summary(new)]
        if not any(part.profile == self._profile for part in parts):
            raise Refusal(f'the file holds no learning for profile = "{self._profile}"')
        answer, learner = self._replace(parts, new, "import", now), self._robot.teaching.learner
        missing = {learner.trainer.policy.taught(cue, learner.trainer.actions) or "" for cue in learner.cues} - {""}
        warnings = [
            f"the config has no action {name!r}, so its cues do nothing"
            for name in sorted(missing.difference(learner.trainer.actions))
        ]
        warnings += filter(None, [self._robot.roving.misfit])
        return {"imported": _summaries(parts, new), **answer, "cues": len(learner.cues), "warnings": warnings}

    def _replace(self, parts: list[Part], new: Sections, reason: str, now: float) -> Answer:
        robot, position = self._robot, self._robot.position
        robot.rest()
        try:
            old, others = self.learning(), [part for part in PARTS if part not in parts]
            lost, learning = [part for part in parts if part.summary(old)], _of(others, old) | _of(parts, new)
            backup = self._back_up(_of(lost, old), f"{reason}-of-{'+'.join(map(str, lost))}") if lost else None
            self._load(learning)
            robot.forbid_undo()
            self._replaced |= dict.fromkeys(old) | learning
        finally:
            robot.go_back_to(position, now, unattended=False, after=f"the {reason}")
        return {"replaced": _summaries(lost, old), "kept": _summaries(others, old), "backup": backup and str(backup)}

    def _without_unusable(self, learning: Sections) -> Sections:
        """One learner's bad state must not keep the robot, or the other learner, from starting."""
        found = dict(problems(learning))
        backup = self._directory.back_up(_of(list(found), learning), "repair")
        self._directory.recovery = f"unusable learning was moved to {backup}: {'; '.join(found.values())}"
        log.error("%s", self._directory.recovery)
        self._replaced |= dict.fromkeys(_of(list(found), learning))
        return _of([part for part in PARTS if part not in found], learning)

    def _back_up(self, learning: Sections, reason: str) -> Path:
        """A large one can take an SD card longer than the watchdog allows."""
        with ThreadPoolExecutor(1, "backup") as worker:
            backup = worker.submit(self._directory.back_up, learning, reason)
            for _ in range(_BACKUP_WAITS):  # and then it counts as hung
                if wait([backup], _BACKUP_WAIT_SECONDS).done:
                    break
                self._show_life()
            return backup.result()

    def _load(self, learning: Sections) -> None:
        self._robot.load(learning)
        parts = self._parts()
        self._dormant = {name: snapshot for name, snapshot in learning.items() if name not in parts}
        self._on_disk = set(learning)
        self._saved |= {name: version for name, (version, _) in parts.items() if learning_in({name: {}})}
        if self._training in learning:  # it has just been fitted to the config's actions
            self._saved[self._training] = None

    def _parts(self) -> dict[str, tuple[object, Callable[[], Snapshot]]]:
        """By section: what differs whenever its snapshot would, and how to take that."""
        robot = self._robot
        learner, practice = robot.teaching.learner, robot.roving.practice
        return {
            POSITION: (robot.position, lambda: dump(robot.position)),
            UNDO: (robot.undoable, lambda: dump(robot.undoable)),
            OVERRIDES: (robot.settings.overrides, lambda: robot.settings.overrides),
            self._training: (learner.revision, learner.snapshot),
            self._cues: (learner.recogniser.revision, learner.recogniser.snapshot),
            **({self._soda: (practice.revision, practice.snapshot)} if practice else {}),
        }


def load_or_default(kind: type[S], snapshot: Snapshot | None) -> S:
    """For what is not learning, and so is not worth failing to start for."""
    try:
        return load(kind, snapshot or {})
    except ValueError as error:
        log.warning("a part of the state is unusable, and was dropped: %s", error)
        return kind()


def _of(parts: list[Part], sections: Sections) -> Sections:
    return {name: snapshot for part in parts for name, snapshot in part.of(sections).items()}


def _summaries(parts: list[Part], sections: Sections) -> list[str]:
    return [summary for part in parts if (summary := part.summary(sections))]
