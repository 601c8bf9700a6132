"""Searching a frame for people and hands that are not yet followed."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from algorithms.features.figure import changed_share, motion, thumbnail
from algorithms.features.hands import HandFinder, distinct
from algorithms.features.image import WHOLE_FRAME, Box, Image, area, crop, widened
from algorithms.features.network import Window
from algorithms.features.person import describe
from algorithms.features.pose import PoseFinder
from algorithms.features.posture import Posture
from algorithms.features.tracks import FILLING, Track, adopt, held_up, owns, seen_in, with_raised

# Runs of a network are rationed: a quiet scene saves up for a thorough search, and a restless one has only the rate.
_RUNS_A_SECOND, _MOST_RUNS = 4.0, 18.0
_RUNS_A_SECOND_LEARNING = 6.0  # somebody who is not found in time would be learned as an object
_COST_IN_COMPANY = 4  # of a run, while somebody is followed: what moves then is mostly their shadow
_NEWCOMER, _CLOSE_UP, _URGENT = 0.01, 0.03, 0.12  # of the frame, changed away from those who are followed
_SECONDS_BETWEEN_SWEEPS = 2.5  # in company, for any smaller change
_MOST_PEOPLE = 3
_TILE, _TILE_STEP = 0.53, 0.6  # of the frame's longer side, and of a tile: in one, the detector sees twice as far
_NEW_PRESENCE = 0.985  # furniture reaches 0.98
_BODILESS = 0.25  # of the frame: the body of a hand this large would be found without zooming
_SAME_BODY = 0.15  # of its window
_PALM_ZOOMS = (0.55, 1.0)  # the detector misses a hand that fills the frame, unless it is shrunk
_ASLANT_ZOOM, _ASLANT_TURN = 0.45, 0.6

_Step = Callable[[Image, list[Track], float], None]


class Search:
    """Adds what it finds to the tracks."""

    def __init__(self, hands: HandFinder, poses: PoseFinder) -> None:
        self._hands, self._poses = hands, poses
        self._due: deque[_Step] = deque()
        self._scene: Image | None = None  # a thumbnail, from when the steps that are due were planned
        self._now = self._swept = -math.inf
        self._allowance, self._rounds = _MOST_RUNS, 0
        self._urgent = False

    def everywhere(self, image: Image) -> list[Track]:
        tracks: list[Track] = []
        for step in self._plan(image, _tiles(image, WHOLE_FRAME), close_up=True):
            step(image, tracks, 0.0)
        return tracks

    def again(self) -> None:
        """Somebody was lost, and may still be there."""
        self._scene = None

    def carry_on(self, image: Image, tracks: list[Track], now: float, learning: bool) -> None:
        """Take the steps that can be afforded, and plan more where something has moved."""
        rate = _RUNS_A_SECOND_LEARNING if learning else _RUNS_A_SECOND
        self._allowance, self._now = min(_MOST_RUNS, self._allowance + rate * (now - self._now)), now
        if not self._due and self._allowance > 0:
            self._due.extend(self._explain_change(image, tracks, now))
        while self._due and self._allowance > 0:
            before, cost = self._hands.runs + self._poses.runs, self._cost(tracks)
            self._due.popleft()(image, tracks, now)
            self._allowance -= cost * (self._hands.runs + self._poses.runs - before)

    def _cost(self, tracks: list[Track]) -> int:
        return _COST_IN_COMPANY if any(map(_is_sure, tracks)) and not self._urgent else 1

    def _explain_change(self, image: Image, tracks: list[Track], now: float) -> list[_Step]:
        small, before = thumbnail(image), self._scene
        if before is None:
            changed, share = WHOLE_FRAME, 1.0
        elif motion(small, before) is None:
            return []
        else:
            elsewhere = before.copy()
            for box in (widened(track.person.box, 0.15 if track.person.posture else 0.6) for track in tracks):
                crop(elsewhere, box)[:] = crop(small, box)
            changed, share = motion(small, elsewhere) or WHOLE_FRAME, changed_share(small, elsewhere)
        self._scene, self._urgent = small, before is not None and share > _URGENT
        if tracks and share < _NEWCOMER and now - self._swept < _SECONDS_BETWEEN_SWEEPS:
            near = any(track.person.posture and track.person.posture.near for track in tracks)
            return [self._palms] if near and not any(track.person.hands for track in tracks) else []
        self._swept, self._rounds, tiles = now, self._rounds + 1, _tiles(image, changed)
        if before is not None and (tracks or (area(changed) > _TILE and self._allowance < _MOST_RUNS)):
            tiles = [tiles[self._rounds % 2 * (self._rounds // 2) % len(tiles)]]  # in turn, and the middle one most
        return self._plan(image, tiles, close_up=share > _CLOSE_UP)

    def _plan(self, image: Image, tiles: list[Window], close_up: bool) -> list[_Step]:
        zoomed = [partial(self._zoomed, tile, len(tiles) == 1) for tile in tiles]
        return [partial(self._bodies, _whole(image)), self._palms, *zoomed, *[self._close_up] * close_up]

    def _zoomed(self, tile: Window, even_in_company: bool, image: Image, tracks: list[Track], now: float) -> None:
        if even_in_company or not any(_explains_the_view(track, image) for track in tracks):
            self._bodies(tile, image, tracks, now)

    def _bodies(self, view: Window, image: Image, tracks: list[Track], now: float) -> None:
        for window in self._poses.detect(image, view)[:2]:
            rough = None if _followed(window, tracks) else self._poses.measure(image, window)
            pose = rough and self._poses.measure(image, rough.window)
            if pose and pose.presence > _NEW_PRESENCE and not _followed(pose.window, tracks):
                self._add_body(Posture(pose, image.shape), image, tracks, now)

    def _add_body(self, posture: Posture, image: Image, tracks: list[Track], now: float) -> None:
        loose = [hand for track in tracks if not track.person.posture for hand in track.person.hands]
        if any(seen_in(posture, hand) for hand in loose):
            return
        hands = with_raised(self._hands, image, posture, [hand for hand in loose if owns(posture, hand)])
        if real_hand := next((hand for hand in hands if seen_in(posture, hand)), None):
            adopt(real_hand, image, tracks, now)
            return
        others = sorted((track for track in tracks if not set(track.person.hands) & set(hands)), key=_faces_us)
        found = Track.of(describe(image, posture, held_up(image, posture, hands), now), image)
        tracks[:] = [*others[1 - _MOST_PEOPLE :], found]

    def _palms(self, image: Image, tracks: list[Track], now: float) -> None:
        """For a hand that no wrist led to."""
        known = [hand for track in tracks for hand in track.person.hands]
        if len(known) < 2 and not any(track.person.hands and _wrists_are_sure(track) for track in tracks):
            views = [_whole(image, zoom) for zoom in _PALM_ZOOMS]
            for hand in distinct([*known, *self._hands.find(image, views)])[len(known) :]:
                adopt(hand, image, tracks, now)

    def _close_up(self, image: Image, tracks: list[Track], now: float) -> None:
        """For a hand that fills the picture, of which the palm detector misses one in ten."""
        if not any(track.person.hands or _is_a_person(track) for track in tracks):
            aslant = replace(_whole(image, _ASLANT_ZOOM), turn=_ASLANT_TURN)
            hand = next(iter(self._hands.find(image, [aslant])), None) or self._hands.read(image, _whole(image))
            if hand and hand.window().side > FILLING * min(image.shape[:2]):
                adopt(hand, image, tracks, now)


def _whole(image: Image, zoom: float = 1.0) -> Window:
    height, width = image.shape[:2]
    return Window(width / 2, height / 2, max(height, width) / zoom)


def _is_sure(track: Track) -> bool:
    """Not a crooked body, nor a person who is near enough for the pose model to miss their hand."""
    posture = track.person.posture
    return bool(track.person.hands or (posture and posture.real and not posture.near))


def _is_a_person(track: Track) -> bool:
    """And not a crooked body that may be seen in a hand."""
    return bool((posture := track.person.posture) and (posture.attentive or (posture.real and posture.whole)))


def _explains_the_view(track: Track, image: Image) -> bool:
    """Otherwise a body may have been missed: that of a small hand, for one."""
    if posture := track.person.posture:
        return posture.real
    return track.person.hands[0].window().side > _BODILESS * min(image.shape[:2])


def _wrists_are_sure(track: Track) -> bool:
    return bool(track.person.posture and not track.person.posture.near)


def _faces_us(track: Track) -> bool:
    return track.person.posture is None or track.person.posture.attentive


def _followed(window: Window, tracks: list[Track]) -> bool:
    bodies = [track.person.posture.pose.window for track in tracks if track.person.posture]
    return any(math.dist((body.x, body.y), (window.x, window.y)) < _SAME_BODY * body.side for body in bodies)


def _tiles(image: Image, box: Box) -> list[Window]:
    """Overlapping zoomed views that cover a box, from the middle outwards."""
    side = _TILE * max(image.shape[:2])

    def middles(low: float, high: float) -> list[float]:
        if high - low <= side:
            return [(low + high) / 2]
        return list(
            np.linspace(low + side / 2, high - side / 2, 1 + math.ceil((high - low - side) / _TILE_STEP / side))
        )

    left, top, right, bottom = np.multiply(box, image.shape[1::-1] * 2)
    tiles = [Window(x, y, side) for y in middles(top, bottom) for x in middles(left, right)]
    return sorted(tiles, key=lambda tile: round(abs(tile.x - (left + right) / 2)))
