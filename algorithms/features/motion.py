"""Cutting the stream of looks at a person into motions.

A motion begins when a raised hand moves, and is over when the hands have been down or still for a while. Raising the
hand beforehand and lowering it afterwards are no part of it, unless both arms sweep overhead.
"""

import math
from collections import deque
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

import numpy as np

from algorithms.features.network import Points
from algorithms.features.person import Person
from algorithms.features.posture import NOSE, WAIST, Posture

# A track has a row for each step and arm. Places are on the body (see `posture`), or in the picture for a close-up.
STEP_SECONDS, LONGEST_SECONDS = 0.1, 4.5
RAISED, READ, ON_BODY, PLACE, SHAPE = 0, 1, 2, slice(3, 5), slice(5, 14)
COLUMNS = 14
SHAPE_WEIGHT = 0.45  # shoulder widths that count as much as a palm length of finger

_WINDOW_PER_WIDTH = 0.5  # a close-up hand's window is really 0.85 shoulder widths, but such a hand is held less still
_JITTER, _JITTER_FAR, _DRIFT = 0.02, 0.03, 0.15  # shoulder widths, the last in a second; an unread hand is noisier
_LEAST_EXTENT, _LEAST_EXTENT_FAR, _LEAST_STEPS = 0.15, 0.4, 3
# A quick nod that a slow camera catches at the same point of each swing looks smaller than it is, but never rests.
_LEAST_EXTENT_RESTLESS, _RESTLESS_MOVES = 0.07, 3
_SLOW_CAMERA, _SHARP_BODY = 0.15, 90  # seconds between looks; pixels across the shoulders
_TRANSIT_SPEED, _TRANSIT_STEPS = 0.9, 6  # of a hand on its way up or down
_OVERHEAD, _BRIEF_STEPS = -0.65, 6  # arms that go this high and come straight down again are no pose
_SELDOM_READ = 0.35  # beside the other hand
_HIDING = 1.0  # of a hand's window, from the nose
_DROPPING_SPEED = 1.8
_FORMING_SECONDS = 0.9
_TRAVEL, _TRAVEL_CLOSE_UP = 0.4, 0.17  # shoulder widths
_FINGERS, _BEND = slice(2, 7), 0.3  # in a path; palm lengths, by which a finger opens or closes on purpose
_TO_AND_FRO, _BRISK = 2.5, 0.4  # a path's length over its extent; shoulder widths a second
_FAR, _DRIFT_EXTENT, _DRIFT_SPEED = 0.6, 0.55, 0.7  # a look's clarity; shoulder widths, and those a second
_PAUSE_SECONDS = 0.18  # the motion may have ended
_OVER_WHEN_STILL, _OVER_WHEN_DOWN = 0.9, 0.5  # a slow wave rests at each end, and a circle may dip below the waist
_LONG_SECONDS, _SECONDS_BETWEEN_REPORTS = 1.8, 0.28  # one that goes on is reported before it ends
_LATE_LOOK = 0.26  # the tracker would have looked by now, had anything changed
_LARGEST_VALUE = 1000
_JUMP_SECONDS = 1.0  # a gap in the video


class Vigour(IntEnum):
    """How surely a motion is meant as one."""

    DRIFT = 0  # a far hand wanders while it is held up
    PLAIN = 1  # it may only be the forming of a still cue
    BOLD = 2  # the hand goes somewhere, opens or closes, or goes briskly to and fro, however little


@dataclass(frozen=True, eq=False)
class Motion:
    start: float
    end: float
    tracks: list[Points]  # the ways to read it, the likeliest first; each is steps x 2 arms x COLUMNS
    whole: Points | None  # with the hands' way up and down, once they have made both
    trails: list[Points]  # of the raised hands, in the frame's pixels
    deliberate: float  # the share of its looks that were unlike daily life
    faint: bool  # too slight to tell from holding still: it may be likened to a cue, but never taken for one
    vigour: Vigour
    lowered: bool  # the hands are down, or on their way
    over: bool  # otherwise it is the motion so far, which may go on


@dataclass(frozen=True)
class _Look:
    time: float
    person: Person
    arms: Points
    pixels: Points  # of each hand
    clarity: float  # up to 1, how far a change of shape can be trusted: the fingers of a far hand flicker


class MotionSegmenter:
    def __init__(self) -> None:
        self._looks: deque[_Look] = deque()
        self._person: Person | None = None
        self._now = self._moved = self._raised = self._reported = -math.inf
        self._from_below = False
        self._close_up_unit = 1.0
        self._body: Posture | None = None  # as last seen in these looks: a hand before the face often hides it

    @property
    def busy(self) -> bool:
        """Whether a motion may be under way."""
        return self._moved > -math.inf

    def update(self, person: Person | None, now: float) -> Motion | None:
        """The motion, each time that it may have ended, and now and then while it goes on."""
        last, self._person = self._person, person
        jumped, self._now = not 0 <= now - self._now < _JUMP_SECONDS, now
        if jumped:
            if motion := self.finish():
                return motion
        elif person is last and self._looks and now - self._looks[-1].time < _LATE_LOOK:
            return None
        self._place_on(person.posture if person and not (self._body and self.busy and _hides_face(person)) else None)
        look = person and self._look(person, now)
        up = bool(look and look.arms[:, RAISED].any())
        if look and (up or self._looks):
            if not self._looks:
                self._from_below = last is not None and not last.showing
            elif up and _moves(self._looks[-1], look):
                self._moved = now
            self._add(look)
        self._raised = now if up else self._raised
        if not self._looks:
            return None
        if now - self._raised >= _OVER_WHEN_DOWN or (self.busy and now - self._moved >= _OVER_WHEN_STILL):
            return self.finish()
        paused = (not up or now - self._moved >= _PAUSE_SECONDS or self._dropping) and self._reported <= self._moved
        going_on = now - self._looks[0].time >= _LONG_SECONDS and now - self._reported >= _SECONDS_BETWEEN_REPORTS
        if self.busy and (paused or (going_on and any(look.person.deliberate for look in self._looks))):
            self._reported = now
            return self._motion(over=False)
        return None

    def finish(self) -> Motion | None:
        """End whatever is under way."""
        motion = self._motion(over=True) if self.busy else None
        self._looks.clear()
        self._moved = -math.inf
        return motion

    @property
    def _dropping(self) -> bool:
        """Whether a hand is plainly on its way down."""
        if len(self._looks) < 2:
            return False
        before, after = self._looks[-2], self._looks[-1]
        falls = (after.arms - before.arms)[:, PLACE][:, 1] * before.arms[:, RAISED]
        return bool(falls.max() > _DROPPING_SPEED * (after.time - before.time))

    def _add(self, look: _Look) -> None:
        self._looks.append(look)
        kept = LONGEST_SECONDS if self.busy else _LATE_LOOK
        while len(self._looks) > 2 and look.time - self._looks[0].time > kept:
            self._looks.popleft()
            self._from_below = False

    def _place_on(self, body: Posture | None) -> None:
        """Where the body of a close-up hand is found, the looks so far are measured again from it."""
        earlier = list(self._looks) if body and not self._body else []
        self._body = body or (self._body if self._looks else None)
        if earlier:
            self._looks.clear()
            for look in earlier:
                self._looks.append(self._look(look.person, look.time))

    def _look(self, person: Person, now: float) -> _Look:
        arms, posture, hands = np.zeros((2, COLUMNS)), self._body, person.hands
        middles = np.array([hand.joints.mean(axis=0) for hand in hands]).reshape(-1, 2)
        pixels = posture.palms.copy() if posture else np.zeros((2, 2))
        if posture:
            sides, places = posture.arms_of(hands), posture.place(middles)
            arms[:, ON_BODY], arms[:, PLACE] = 1, posture.place(posture.palms)
            arms[person.unread_arms, RAISED] = 1
        else:
            if not self._looks:
                self._close_up_unit = hands[0].window().side / _WINDOW_PER_WIDTH
            sides = [1] if len(hands) == 1 else np.argsort(-middles[:, 0]).tolist()
            places = middles / self._close_up_unit
        for side, hand, place in zip(sides, hands, places, strict=True):
            arms[side, [RAISED, READ]], arms[side, PLACE], arms[side, SHAPE] = 1, place, hand.shape()
        pixels[sides] = middles
        if self._looks and _changes_arm(self._looks[-1], arms, pixels):
            arms, pixels = arms[::-1], pixels[::-1]
        size = posture.size if posture else _SHARP_BODY
        if posture and posture.near:  # a hand that is held towards the camera is larger, and so sharper
            size = max([size, *(hand.window().side / _WINDOW_PER_WIDTH for hand in hands)])
        return _Look(now, person, arms, pixels, min(1.0, size / _SHARP_BODY) ** 2)

    def _motion(self, over: bool) -> Motion | None:
        looks = [look for look in self._looks if look.time <= self._raised]
        if len(looks) < 2:
            return None
        times = np.arange(looks[0].time, looks[-1].time + STEP_SECONDS / 2, STEP_SECONDS)
        near = bool(self._body and self._body.near)
        track = _resampled(looks, times, near)
        if near:  # a hand this close is read, unless the pose model has only guessed at it
            read = track[..., READ].mean(axis=0)
            track[:, read < _SELDOM_READ * read.max(), RAISED] = 0
        lowered = self._raised < self._now or self._dropping
        first, last = _without_transit(track, self._from_below, lowered)
        moves = [(a.time, b.time) for a, b in pairwise(looks) if _moves(a, b)]
        moves = [(start, end) for start, end in moves if times[first] < (start + end) / 2 < times[last]]
        start, end = (moves[0][0], moves[-1][1]) if moves else (math.inf, -math.inf)
        kept = np.flatnonzero((times > start - STEP_SECONDS / 2) & (times < end + STEP_SECONDS / 2))
        if faint := len(kept) < _LEAST_STEPS or _is_faint(track[kept], moves, looks[-1].clarity):
            kept = np.arange(first, last + 1) if last - first + 1 >= _LEAST_STEPS else np.arange(len(track))
        if len(kept) < _LEAST_STEPS:
            return None
        forms = self._from_below and times[kept[-1]] - looks[0].time < _FORMING_SECONDS
        paths = _raised_paths(track[kept], looks[-1].clarity)
        vigour = max((_vigour(path, looks[-1], forms) for path in paths), default=Vigour.PLAIN)
        tracks, start, end = [track[kept]], float(times[kept[0]]), float(times[kept[-1]])
        if self._from_below and _reaches_overhead(track):
            tracks, kept = [track, *tracks], np.arange(len(track))
            faint &= not (lowered and last - first <= _BRIEF_STEPS)
        during = [
            look for look in looks if times[kept[0]] - STEP_SECONDS <= look.time <= times[kept[-1]] + STEP_SECONDS
        ]
        trails = [np.array([look.pixels[side] for look in during if look.arms[side, RAISED]]) for side in (0, 1)]
        trails = [trail for trail in trails if len(trail) > 1]
        deliberate = float(np.mean([look.person.deliberate for look in looks]))
        whole = track if self._from_below and lowered else None
        return Motion(start, end, tracks, whole, trails, deliberate, faint, vigour, lowered, over)


def _hides_face(person: Person) -> bool:
    """From close by, the pose model then moves the whole body about."""
    if not (person.posture and person.posture.near):
        return False
    nose = person.posture.pose.joints[NOSE]
    return any(math.dist(hand.middle, nose) < _HIDING * hand.window().side for hand in person.hands)


def _changes_arm(before: _Look, arms: Points, pixels: Points) -> bool:
    """Whether the same hand is now put on the other arm, as the pose model does when it crosses the body."""
    old, new = before.arms[:, RAISED] > 0, arms[:, RAISED] > 0
    if not (old.any() and new.any()) or (old.all() and new.all()):
        return False
    gaps = np.linalg.norm(before.pixels[:, None] - pixels, axis=-1) + np.where(old[:, None] & new, 0, np.inf)
    return bool(gaps[::-1].diagonal().min() < gaps.diagonal().min())


def _is_faint(track: Points, moves: list[tuple[float, float]], clarity: float) -> bool:
    slow_moves = sum(end - start > _SLOW_CAMERA for start, end in moves)
    restless = slow_moves >= _RESTLESS_MOVES and track[0, 0, ON_BODY] and clarity == 1
    least = _LEAST_EXTENT_RESTLESS if restless else _LEAST_EXTENT
    least = least if track[..., READ].any() else _LEAST_EXTENT_FAR
    return all(_extent(path) < least for path in _raised_paths(track, clarity))


def _reaches_overhead(track: Points) -> bool:
    """With both hands at once."""
    overhead = (track[..., ON_BODY] > 0) & (track[..., RAISED] > 0) & (track[..., PLACE][..., 1] < _OVERHEAD)
    return bool(overhead.all(axis=1).any())


def is_track(values: Points) -> bool:
    """Whether these could be a track's numbers, in a row."""
    steps, left_over = divmod(len(values), 2 * COLUMNS)
    if left_over or not _LEAST_STEPS <= steps <= 2 * LONGEST_SECONDS / STEP_SECONDS:
        return False
    return bool(np.abs(values).max() <= _LARGEST_VALUE and values.reshape(-1, COLUMNS)[:, : PLACE.start].min() >= 0)


def _moves(before: _Look, after: _Look) -> bool:
    """Whether a raised hand changes its place or shape."""
    both, change = np.minimum(before.arms, after.arms), after.arms - before.arms
    reshaping = after.clarity * SHAPE_WEIGHT * np.linalg.norm(change[:, SHAPE], axis=1) * both[:, READ]
    least = np.where(both[:, READ], _JITTER, _JITTER_FAR) + _DRIFT * (after.time - before.time)
    return bool((np.hypot(np.linalg.norm(change[:, PLACE], axis=1), reshaping) * both[:, RAISED] > least).any())


def _vigour(path: Points, look: _Look, forms: bool) -> Vigour:
    """`forms` says that it is brief, and comes straight after raising the hand."""
    steps, extent = np.linalg.norm(np.diff(path, axis=0), axis=1), _extent(path)
    speed = np.median(steps) / STEP_SECONDS
    if look.clarity < _FAR and extent < _DRIFT_EXTENT and speed < _DRIFT_SPEED:
        return Vigour.DRIFT
    oscillates = steps.sum() > _TO_AND_FRO * extent and speed > _BRISK
    travels = _extent(path[:, :2]) > (_TRAVEL if look.arms[0, ON_BODY] else _TRAVEL_CLOSE_UP)
    bends = np.ptp(path[:, _FINGERS], axis=0).max() > SHAPE_WEIGHT * _BEND
    return Vigour.BOLD if oscillates or ((travels or bends) and not forms) else Vigour.PLAIN


def _raised_paths(track: Points, clarity: float) -> list[Points]:
    """Through place and shape."""
    raised = [arm for arm in track.swapaxes(0, 1) if arm[:, RAISED].mean() > 0.5]
    return [np.column_stack([arm[:, PLACE], clarity * SHAPE_WEIGHT * arm[:, SHAPE]]) for arm in raised]


def _extent(points: Points) -> float:
    return float(np.linalg.norm(points[:, None] - points, axis=-1).max())


def _resampled(looks: list[_Look], times: Points, near: bool) -> Points:
    """At even steps. A hand's shape is carried across the looks in which it was too blurred to read.

    So is its place, if the body is `near` or out of view: the pose model only guesses at such a wrist.
    """
    seen_at, arms = np.array([look.time for look in looks]), np.array([look.arms for look in looks])
    track = np.zeros((len(times), 2, COLUMNS))
    for side, column in np.ndindex(2, COLUMNS):
        read = arms[:, side, READ] > 0
        only_read = column >= SHAPE.start or not arms[0, 0, ON_BODY] or (near and read.mean() > _SELDOM_READ)
        known = read | (column <= READ or not only_read)
        if known.any():
            track[:, side, column] = np.interp(times, seen_at[known], arms[known, side, column])
    return track.clip(-_LARGEST_VALUE, _LARGEST_VALUE)


def _without_transit(track: Points, from_below: bool, lowered: bool) -> tuple[int, int]:
    """The first and last steps that are not the hands' way up or down."""
    heights = np.where(track[..., RAISED] > 0, track[..., PLACE][..., 1], WAIST)
    falls = np.diff(heights, axis=0) / STEP_SECONDS
    rising, falling = falls.min(axis=1) < -_TRANSIT_SPEED, falls.max(axis=1) > _TRANSIT_SPEED
    first = int(np.cumprod(rising[:_TRANSIT_STEPS]).sum()) if from_below else 0
    return first, len(track) - 1 - (int(np.cumprod(falling[::-1][:_TRANSIT_STEPS]).sum()) if lowered else 0)
