"""The people and close-up hands that are being followed, and whose hand is whose."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from algorithms.features.hands import Hand, HandFinder, distinct
from algorithms.features.image import Image
from algorithms.features.network import Window, turn_towards
from algorithms.features.person import SMALLEST_READABLE_BODY, Person, describe, movement
from algorithms.features.posture import ELBOWS, HIPS, NOSE, SHOULDERS, WAIST, WRISTS, Posture

_SETTLED_SECONDS = 0.7
_GESTURING_SECONDS = 0.65  # after raised hands have moved for this long, a pause is not steady until it has settled
_FROZEN = 0.5  # of the movement that still counts as steady
_LONGEST_STEP = 0.2  # of a first movement: after a longer gap between looks, it probably began late
_ARMS_REACH = 2.6  # in shoulder widths
# A hand's window, in shoulder widths, beyond which it is a close-up. The pose model sees crooked bodies in a fist.
_LARGEST_HAND, _LARGEST_HAND_ASIDE = 1.9, 1.15
# A hand's window, as a share of the frame. The body of a smaller one would be in view; a larger one fills the picture.
_SMALLEST_CLOSE_UP, FILLING = 0.12, 0.45
_HAND_WINDOW, _PALM_BEYOND_WRIST = 0.75, 0.3  # in shoulder widths; in forearms
_NEAR_VIEW = 2.0  # shoulder widths, searched round a wrist
_SURE_HAND = 0.97  # its presence
_WITHIN_A_HAND = 0.42  # of its window
_HANGING_TURN = math.radians(140)  # from pointing up
_LEAST_SECOND_HAND = 0.6  # of the first one's size


@dataclass(eq=False)
class Track:
    person: Person
    anchor: Person  # a look from the start of the present stillness, so that a slow drift adds up
    image: Image  # as last looked at
    body_time: float  # when the body was last measured
    since: float  # when it began to show, or not to
    moved: float  # when its arms or hands last did
    restless: float = 0.0  # seconds of that and its brief pauses, since it last settled
    wrists_tried: float = -math.inf

    @classmethod
    def of(cls, person: Person, image: Image) -> Track:
        return cls(replace(person, steady=False), person, image, person.time, person.time, person.time)

    def settled(self, now: float) -> bool:
        return now - self.moved >= _SETTLED_SECONDS

    def renew(self, person: Person, image: Image) -> None:
        last, now = self.person, person.time
        moved = max(movement(last, person), movement(self.anchor, person))
        if not (still := moved < 1) or now - self.anchor.time > _SETTLED_SECONDS:
            self.anchor = person
        if not person.showing or self.settled(now):
            self.restless = 0.0
        if not still and last.showing:
            self.restless += now - self.moved if self.restless else min(now - last.time, _LONGEST_STEP)
        self.since = self.since if person.showing == last.showing else now
        steady = still and self.restless < _GESTURING_SECONDS
        frozen, doubtful = steady and moved < _FROZEN, person.doubtful and (last.doubtful or not last.posture)
        self.person, self.image = replace(person, steady=steady, frozen=frozen, doubtful=doubtful), image
        self.moved = self.moved if still else now


def foremost(tracks: Sequence[Track]) -> Person | None:
    """Whoever shows something most plainly; of two, the later to begin, and then the nearer."""

    def rank(track: Track) -> tuple[bool, bool, float, float]:
        person = track.person
        nearness = person.posture.size if person.posture else math.inf
        return person.deliberate, person.showing, track.since * person.showing, nearness

    return max(tracks, key=rank).person if tracks else None


def with_raised(finder: HandFinder, image: Image, posture: Posture, hands: list[Hand]) -> list[Hand]:
    """These hands, and those at the other raised wrists."""
    for arm in posture.unread(hands, guesses=True) if _readable(posture) else ():
        wrist, palm = posture.pose.joints[WRISTS[arm]], posture.palms[arm]
        elbow, side = posture.pose.joints[ELBOWS[arm]], _HAND_WINDOW * posture.size
        hand = finder.read(image, Window(palm[0], palm[1], side, turn_towards(wrist, palm), mirrored=arm == 0))
        if hand is None and posture.far and posture.presents(arm) and posture.deliberate(palm[None]):
            # So small a hand may be found better along the forearm.
            x, y = wrist + _PALM_BEYOND_WRIST * (wrist - elbow)
            hand = finder.read(image, Window(x, y, side, turn_towards(elbow, wrist), mirrored=arm == 0))
        found = [hand]
        if hand is None and posture.near:  # held towards the camera, it is larger than the body suggests
            found = list(finder.find(image, [Window(palm[0], palm[1], _NEAR_VIEW * posture.size)]))
        hands = distinct([*hands, *found])
    return hands


def adopt(hand: Hand, image: Image, tracks: list[Track], now: float) -> None:
    """Give a hand to the person whose it is, or else follow it as a close-up."""
    bodies = [track.person.posture for track in tracks if track.person.posture]
    if any(_body_wins(hand, body) and not owns(body, hand) for body in bodies):
        return
    tracks[:] = [track for track in tracks if not (track.person.posture and seen_in(track.person.posture, hand))]
    owners = [track for track in tracks if track.person.posture and owns(track.person.posture, hand)]
    track = next(iter(owners or [track for track in tracks if not track.person.posture]), None)
    posture, others = (track.person.posture, track.person.hands) if track else (None, ())
    if hand in (hands := held_up(image, posture, [*others, hand])):
        person = describe(image, posture, hands, now)
        if track:
            track.renew(person, image)
        else:
            tracks.append(Track.of(person, image))


def seen_in(posture: Posture, hand: Hand) -> bool:
    """Whether this body is only something that the pose model saw in the hand."""
    return _coincide(hand, posture) and not _body_wins(hand, posture)


def _body_wins(hand: Hand, posture: Posture) -> bool:
    """The hand model sees hands in bent bodies too, but is less sure of them."""
    return posture.plain and hand.presence < _SURE_HAND


def _coincide(hand: Hand, posture: Posture) -> bool:
    window = hand.window()
    trunk = posture.pose.joints[[NOSE, *SHOULDERS, *HIPS]]
    inside = np.linalg.norm(trunk - (window.x, window.y), axis=1) < _WITHIN_A_HAND * window.side
    return bool(inside.sum() >= 2 and (window.side > posture.size or not posture.real))


def owns(posture: Posture, hand: Hand) -> bool:
    within_reach = np.linalg.norm(posture.place(hand.middle)) < _ARMS_REACH
    largest = _LARGEST_HAND if posture.attentive else _LARGEST_HAND_ASIDE
    return bool(within_reach and hand.window().side < largest * posture.size)


def held_up(image: Image, posture: Posture | None, hands: Sequence[Hand]) -> list[Hand]:
    """Less the hands that hang, or that belong to somebody who is turned away or too far."""
    if posture:
        return [hand for hand in hands if _readable(posture) and posture.place(hand.middle)[1] < WAIST][:2]
    windows, frame = [hand.window() for hand in hands], min(image.shape[:2])
    least = max(_SMALLEST_CLOSE_UP * frame, _LEAST_SECOND_HAND * max((window.side for window in windows), default=0))
    return [
        hand
        for hand, window in zip(hands, windows, strict=True)
        if window.side > (max(least, FILLING * frame) if abs(window.turn) > _HANGING_TURN else least)
    ][:2]


def _readable(posture: Posture) -> bool:
    return posture.attentive and posture.size >= SMALLEST_READABLE_BODY
