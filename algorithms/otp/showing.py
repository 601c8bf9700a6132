"""One thing held before the camera, from its appearing until it goes or gives way to another."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from algorithms.otp.exemplar import Exemplar
from algorithms.otp.judge import home_space
from algorithms.otp.metric import SCALES, gap, spread
from algorithms.vision.figure import foreground, sketch
from algorithms.vision.sight import GENERAL, HAND, SHAPE, WHOLE_FRAME, Image, Sight, Vector

_FRAMES_KEPT = 24
_FRAMES_TO_CHANGE, _SECONDS_TO_CHANGE = 3, 0.3
_SECONDS_TO_SETTLE = 0.7
_PASSING = 0.2  # of the frame, travelled during a showing


class Showing:
    def __init__(self, now: float) -> None:
        self.began = self.last_seen = now
        self.cue: int | None = None  # once that is decided
        self.named = False
        self.doubtful = False  # it may be the empty scene
        self.left_behind = False  # by a hand or a card, so it is the empty scene
        self.learned_until = now
        self.sights: deque[Sight] = deque(maxlen=_FRAMES_KEPT)
        self.strangers: list[tuple[float, Sight]] = []  # the latest frames, while they look like something else
        self._look: tuple[str, Vector, float] | None = None
        self._still_view: Image | None = None

    @property
    def seconds(self) -> float:
        return self.last_seen - self.began

    @property
    def home(self) -> str:
        return home_space(sight.vectors for sight in self.sights) or GENERAL

    @property
    def gave_way(self) -> bool:
        frames = self.strangers
        return len(frames) >= _FRAMES_TO_CHANGE and frames[-1][0] - frames[0][0] >= _SECONDS_TO_CHANGE

    def add(self, sight: Sight, now: float) -> None:
        if (self.doubtful or not self.named) and self._is_stranger(sight):
            self.strangers.append((now, sight))
            return
        self.strangers.clear()
        self.last_seen = now
        if not self.sights or sight is not self.sights[-1]:
            self.sights.append(sight)
            self._still_view = None
        elif self.doubtful and self._still_view is None and self.seconds >= 0.2:
            self._still_view = sketch(sight.image)
        if self.seconds >= 0.2:
            home = self.home
            vectors = [sight.vectors[home] for sight in self.sights if home in sight.vectors]
            limit = SCALES[home].apart
            if self.doubtful and self.seconds >= _SECONDS_TO_SETTLE:  # somebody in view who lifts something small
                limit = min(limit, 0.3 + 4 * spread(vectors))
            self._look = home, np.mean(vectors, axis=0), limit

    def successor(self) -> "Showing":
        """What it gave way to."""
        following = Showing(self.strangers[0][0])
        for time, sight in self.strangers:
            following.add(sight, time)
        following.left_behind = self.home != GENERAL == following.home and not following.sights[-1].plain
        return following

    def passes_by(self) -> bool:
        middles = [(sight.region[0] + sight.region[2]) / 2 for sight in self.sights]
        third = max(1, len(middles) // 3)
        return self.home == GENERAL and bool(abs(np.mean(middles[:third]) - np.mean(middles[-third:])) > _PASSING)

    def typical(self) -> list[Sight]:
        """Its frames, less those of a thing still on its way."""
        home = self.home
        sights = [sight for sight in self.sights if home in sight.vectors]
        vectors = [sight.vectors[home] for sight in sights]
        middle, limit = np.median(vectors, axis=0), max(0.5 * SCALES[home].same, 3 * spread(vectors))
        return [sight for sight in sights if gap(sight.vectors[home], middle) <= limit]

    def _is_stranger(self, sight: Sight) -> bool:
        if self._look is None:
            return False
        home, middle, limit = self._look
        if home not in sight.vectors or (home == GENERAL and SHAPE in sight.vectors):
            return True
        if self.doubtful and HAND in sight.vectors:
            return True
        in_front = self._still_view is not None and sight is not self.sights[-1] and self._has_something_in_front(sight)
        return in_front or gap(sight.vectors[home], middle) > limit

    def _has_something_in_front(self, sight: Sight) -> bool:
        assert self._still_view is not None
        return foreground(sketch(sight.image), [self._still_view]) not in (None, WHOLE_FRAME)


def likeness(a: Sequence[Sight | Exemplar], b: Sequence[Sight | Exemplar], space: str) -> float:
    """Up to 1 the two sets of pictures show one cue. The more varied they are, the closer their means must be."""
    scale = SCALES[space]
    looks: list[Any] = []
    leeway = 0.6 * scale.same
    for views in a, b:
        kept = [view for view in views if space in view.vectors]
        if not kept:
            return np.inf
        tilted = [[view.vectors[space], *(view.variants.get(space, ()) if space == SHAPE else ())] for view in kept]
        looks.append(np.mean([rows[: min(map(len, tilted))] for rows in tilted], axis=0, dtype=np.float32))
        seen = spread([view.vectors[space] for view in kept])
        leeway += 0.2 * scale.same * scale.unseen(seen) + seen / len(kept)
    return min(gap(mine, theirs) for mine in looks[0] for theirs in looks[1]) / leeway
