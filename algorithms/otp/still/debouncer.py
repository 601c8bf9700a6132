"""From matches of single frames to a cue that is steadily in view."""

from algorithms.otp.source import Detection, Match
from algorithms.otp.store import BACKGROUND

_FRAMES_TO_APPEAR, SECONDS_TO_VANISH = 4, 0.3
_HOLDING_DISTANCE = 1.5  # a cue in view may lie further out than one that appears, so that it does not flicker


class Debouncer:
    def __init__(self) -> None:
        self.held: Detection | None = None
        self._missing_since: float | None = None
        self._candidate, self._run = BACKGROUND, 0

    def update(self, match: Match | None, now: float) -> Detection | None:
        run = self._run + 1 if match and match.nearest == self._candidate else 1
        self._candidate, self._run = (match.nearest, run) if match and match.accepted else (BACKGROUND, 0)
        stays = self.held and match and match.nearest == self.held.cue and match.distance < _HOLDING_DISTANCE
        if match and (stays or self._run >= _FRAMES_TO_APPEAR):
            self.held, self._missing_since, self._run = Detection(match.nearest, match.confidence), None, 0
        elif self.held:
            self._missing_since = now if self._missing_since is None else self._missing_since
            gone = now - self._missing_since >= SECONDS_TO_VANISH
            self.held = None if gone else Detection(self.held.cue, self.held.confidence, fresh=False)
        return self.held
