"""From matches of single frames to a cue that is steadily in view."""

import math
from dataclasses import replace

from algorithms.features.frame import FrameFeatures
from algorithms.features.names import GENERAL
from algorithms.otp.source import Detection, Match
from algorithms.otp.store import BACKGROUND

# Seconds that a cue must hold. Each is just under a whole number of frames, at 5 and at 15 a second.
# A person's hands pause in many shapes that mean nothing, so the poorer the match, the longer they take.
_TO_APPEAR, _TO_APPEAR_ON_A_BODY, _TO_APPEAR_IF_DOUBTFUL = 0.19, 0.39, 0.79
_TO_APPEAR_IN_A_PAUSE = 0.99  # of a taught motion
EXACT, _CLOSE, _FAIR, _SURE = 0.2, 0.32, 0.5, 0.7  # distances: the teacher's own showings are mostly within the first
_SHARP = 60  # pixels across the shoulders
# Hands that paused in something else a moment ago, and are still up, are probably talking or signing.
_TO_APPEAR_IN_TALK, _SECONDS_OF_TALK = 1.19, 2.5
# Seconds that it must be gone: from an empty scene, from a person at rest, and while something unknown is in view.
SECONDS_TO_VANISH, _TO_VANISH_AT_REST, _TO_VANISH_UNSEEN = 0.3, 0.8, 1.7
HOLDING_DISTANCE = 1.5  # a cue in view may lie further out than one that appears, so that it does not flicker


class Debouncer:
    def __init__(self) -> None:
        self.held: Detection | None = None
        self._frame: FrameFeatures | None = None
        self._candidate, self._since = BACKGROUND, 0.0
        self._then = self._changed = 0.0  # the times of the last frame, and of the last that was looked at
        self._talked = -math.inf  # when raised hands last moved on from a pause that was no cue
        self._absence = 0.0  # at 1, the held cue has gone
        self._carried: object = None  # the object in the hand, when it was last recognised

    def update(self, match: Match | None, frame: FrameFeatures, now: float, pause: bool) -> Detection | None:
        """With `pause`, the frame looks like a pause in a taught motion, which may yet follow."""
        candidate = match.nearest if match and match.accepted else BACKGROUND
        if candidate != self._candidate or (frame is not self._frame and not frame.steady):
            self._candidate, self._since = candidate, now
        self._changed = self._changed if frame is self._frame else now
        self._notice_talk(frame, now)
        carried = _carried(frame)
        stays = self.held and match and match.nearest == self.held.cue and match.distance < HOLDING_DISTANCE
        appears = match and match.accepted and frame.steady and self._has_held(match, frame, now, pause)
        if match and (stays or appears):
            self.held, self._absence, self._carried = (
                Detection(match.nearest, match.confidence, frame),
                0,
                None if frame.by_body else carried,
            )
        elif self.held:
            if not self.held.fresh and not (carried and carried is self._carried):
                self._absence += (now - self._then) / _seconds_to_vanish(match, frame)
            self.held = None if self._absence >= 1 else replace(self.held, fresh=False)
        self._frame, self._then = frame, now
        return self.held

    def _notice_talk(self, frame: FrameFeatures, now: float) -> None:
        last = self._frame
        if not (frame.by_body and frame.peopled) or (self.held and self.held.fresh):
            self._talked = -math.inf
        elif last and last.by_body and last.deliberate and last.steady and not frame.steady:
            self._talked = now

    def _has_held(self, match: Match, frame: FrameFeatures, now: float, pause: bool) -> bool:
        distance = match.distance * _sharpness(frame)
        if now - self._talked < _SECONDS_OF_TALK and distance > EXACT:
            return now - self._since >= _TO_APPEAR_IN_TALK
        if pause:
            return now - self._since >= _TO_APPEAR_IN_A_PAUSE
        beyond_doubt = distance <= _CLOSE and frame.deliberate and frame.person and frame.person.frozen
        if beyond_doubt or not (frame.by_body and frame.peopled):
            return now - self._since >= _TO_APPEAR
        motionless = now - self._changed >= _TO_APPEAR  # or the front end would have looked again by now
        if not frame.deliberate or distance > (_SURE if motionless else _FAIR):
            return now - self._since >= _TO_APPEAR_IF_DOUBTFUL
        return motionless or now - self._since >= _TO_APPEAR_ON_A_BODY


def _sharpness(frame: FrameFeatures) -> float:
    """Up to 1. A far hand never matches closely, and is soon lost again, so it cannot wait as long."""
    far_hand = frame.person and frame.person.presents_a_hand
    return min(1.0, frame.body.size / _SHARP) ** 2 if frame.body and far_hand else 1.0


def _carried(frame: FrameFeatures) -> object:
    """The same for as long as one object may be in the hand. A person's cannot be followed while it moves."""
    if frame.body and (frame.space == GENERAL or not frame.steady):
        return GENERAL
    return frame.held and frame.held.identity


def _seconds_to_vanish(match: Match | None, frame: FrameFeatures) -> float:
    if frame.blank or (match and match.nearest == BACKGROUND and match.distance <= 1):
        return SECONDS_TO_VANISH
    return _TO_VANISH_AT_REST if frame.person and not frame.person.showing else _TO_VANISH_UNSEEN
