"""The recording of one cue, from its start to its result."""

from collections.abc import Callable

from algorithms.otp.learner import CueLearner
from algorithms.otp.recording import SIGHT, SOUND, Recording
from daemon.common.answers import Plain

_LONGEST_SECONDS = 60.0
_METER_STEPS = 20  # so that status is not sent again for every frame
_NOTHING = {
    SIGHT: "nothing was shown: start with the cue out of view, and then hold it up to the camera",
    SOUND: "nothing was heard: say the word near the microphone, with a pause before and after it",
    None: "nothing was shown or heard: start, and only then show or say the cue",
}


class Recorder:
    def __init__(self, learner: CueLearner, emit: Callable[..., None]) -> None:
        self._learner, self._emit = learner, emit
        self.result: Plain | None = None  # of the last recording
        self._deadline = 0.0

    @property
    def _recording(self) -> Recording | None:
        return self._learner.examples.filer.recording if self._learner.examples else None

    def start(self, name: str, sense: str | None, now: float) -> None:
        self._learner.record(name, sense)
        self.result, self._deadline, self._name = None, now + _LONGEST_SECONDS, name

    def status(self) -> Plain | None:
        if not (recording := self._recording):
            return None
        best = recording.best
        return {
            "cue": self._learner.names.get(self._learner.named or 0, self._name),
            "sense": best.sense if best else recording.sense,
            "progress": int(_METER_STEPS * recording.progress) / _METER_STEPS,
            "examples": len(best.prototypes) if best else 0,
        }

    def is_over(self, now: float) -> bool:
        """It has enough, its time is up, or its cue has been forgotten."""
        recording = self._recording
        return bool(recording and (recording.progress >= 1 or now >= self._deadline or not self._learner.named))

    def end(self, cancel: bool = False, unasked: bool = False) -> Plain:
        """Harmless if none runs. Where it ends `unasked`, what was shown or said only in passing is not kept."""
        if not ((recording := self._recording) and (status := self.status())):
            return {}
        why = self._learner.recogniser.advice or _NOTHING[recording.sense]
        meant = not unasked or bool(recording.best and recording.best.showings > 1)
        gained = self._learner.end_recording(keep=meant and not cancel)
        outcome = "cancelled" if cancel else "learned" if gained else "nothing"
        self.result = {"cue": status["cue"], "outcome": outcome, "examples": gained}
        self.result["why"] = why if outcome == "nothing" else None
        self._emit("recorded", **self.result)
        return self.result
