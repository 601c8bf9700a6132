"""From verdicts on single frames to a cue that is steadily in view."""

from dataclasses import dataclass

from algorithms.otp.judge import SCENERY, Verdict

FRAMES_TO_APPEAR = 4
SECONDS_TO_VANISH = 0.3
_HOLDING_STRAIN = 1.5  # a cue in view may strain more than one that appears, so that it does not flicker


@dataclass(frozen=True)
class Sighting:
    cue: int
    confidence: float
    fresh: bool = True  # seen in the very last frame


class Steadiness:
    def __init__(self) -> None:
        self._held: Sighting | None = None
        self._missing_since: float | None = None
        self._candidate, self._run = SCENERY, 0

    def update(self, verdict: Verdict | None, now: float) -> Sighting | None:
        if self._held and verdict and verdict.nearest == self._held.cue and verdict.strain < _HOLDING_STRAIN:
            self._held, self._missing_since, self._run = Sighting(verdict.nearest, verdict.confidence), None, 0
            return self._held
        if verdict and verdict.accepted:
            self._run = self._run + 1 if verdict.nearest == self._candidate else 1
            self._candidate = verdict.nearest
            if self._run >= FRAMES_TO_APPEAR:
                self._held, self._missing_since, self._run = Sighting(verdict.nearest, verdict.confidence), None, 0
                return self._held
        else:
            self._run = 0
        if self._held:
            self._missing_since = now if self._missing_since is None else self._missing_since
            gone = now - self._missing_since >= SECONDS_TO_VANISH
            self._held = None if gone else Sighting(self._held.cue, self._held.confidence, fresh=False)
        return self._held
