"""The source of still cues: it cuts the video into showings, and learns the empty scene between them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from algorithms.features import limbs
from algorithms.features.appearance import altered_copies, on_plain_ground
from algorithms.features.figure import is_thumbnail, thumbnail
from algorithms.features.frame import FeatureRequest, FrameFeatures, FrontEnd
from algorithms.features.image import Image, area, decode_picture, is_small_jpeg, overlap
from algorithms.features.names import GENERAL, HAND, KINDS, LAYOUT, POSE, SHAPE
from algorithms.otp.motion import MOTION
from algorithms.otp.reasons import Reason, reason_for
from algorithms.otp.source import Corrections, CueSource, Detection, Fitted, Samples
from algorithms.otp.still.classifier import StillClassifier
from algorithms.otp.still.debouncer import EXACT, HOLDING_DISTANCE, SECONDS_TO_VANISH, Debouncer
from algorithms.otp.still.showing import SHORTEST, Showing, most_deliberate
from algorithms.otp.still.spaces import PARTICULAR, SPACES, main_space, spread, squared_distance, usable_spaces
from algorithms.otp.store import BACKGROUND, MOST_PROTOTYPES, Prototype, Prototypes, PrototypeStore, compact
from algorithms.snapshot import Snapshot, Stored, array, key, load, require

_SECONDS_BETWEEN_LESSONS = 1.2
_SECONDS_LEFT_BEHIND = 1.0  # what is new this soon after a person has gone is furniture that they moved
_SECONDS_TO_BE_ROOM, _SECONDS_TO_BE_BACKDROP = 10.0, 2.0
_BACKGROUND_RADIUS, _BACKGROUND_RADIUS_NAMED = 0.45, 0.15  # a named cue may be a small change to the scene
_SMALLEST_CARD, _SMALLEST_CARD_IN_A_ROOM = 0.04, 0.05  # of the frame; a picture on the wall is smaller
_MOST_BACKDROPS, _VIEWS_OF_A_BACKGROUND, _PROTOTYPES_WITH_VARIANTS = 3, 3, 6
_SPLIT_DISTANCE, _SPLIT_SPREADS = 0.03, 4  # two groups of frames this far apart are two cues
_SAME_PLACE = 0.2  # the overlap of a card and the one that it is swapped for
_FORMER_SIZES = {HAND: (1258,), GENERAL: (2896,)}  # in other layouts, whose vectors are made again before they are used
_FORMER_POSE_SIZES = 16, 22
_LARGEST_VALUE = 1000  # vectors are of about unit length

_COME_CLOSER = "come closer: the hand is too small to read from here"
_SHOW_SOMETHING = "a person at rest is no cue: face the camera, and raise a hand or an arm, or come closer"
_HOLD_STILL = "hold it still, or make the motion larger"


@dataclass
class _Saved(Stored):
    backdrops: Annotated[list[Annotated[Image, array("u", 3)]], Field(max_length=_MOST_BACKDROPS)] = key("backdrops")

    def validate(self) -> None:
        require(all(map(is_thumbnail, self.backdrops)), "a backdrop should be a small colour picture")


class StillSource(CueSource):
    name, spaces, media_type = "still", SPACES.keys(), "image/jpeg"
    current: Showing | None

    def __init__(self, store: PrototypeStore) -> None:
        super().__init__(store)
        self._backdrops: tuple[Image, ...] = ()
        self._passing_backdrops: tuple[Image, ...] = ()  # for a robot that has moved since it was taught
        self._knows_empty_scene = self._person_shows = self._moving = False
        self._before_name: Showing | None = None  # what was in view when the name was given
        self._body_seen = -math.inf
        self._debouncer = Debouncer()
        self._pauses: list[tuple[set[int], Prototype]] = []
        self._classified: tuple[FrameFeatures, StillClassifier, float] | None = None

    @property
    def busy(self) -> bool:
        return self._person_shows or super().busy

    def check(self, prototype: Prototype) -> None:
        require(is_small_jpeg(prototype.media), "a prototype's picture should be a small, whole JPEG")
        for space, vector in prototype.vectors.items():
            for row in vector, *prototype.variants.get(space, ()):
                sizes = (
                    SPACES[space].size,
                    *(() if self.store.layout.endswith(LAYOUT) else _FORMER_SIZES.get(space, ())),
                )
                require(len(row) in sizes, f"a {space} vector should have {sizes[0]} numbers")
                in_range = np.abs(row).max() < _LARGEST_VALUE and (row.any() or not SPACES[space].angular)
                require(in_range, f"a {space} vector is out of range")

    def kinds(self, prototypes: Sequence[Prototype]) -> list[str]:
        spaces = [main_space(prototypes) or GENERAL, *usable_spaces(prototypes)]
        return [SPACES[space].kind for space in dict.fromkeys(spaces)]

    def segment(self, frame: FrameFeatures, now: float, named: bool) -> Iterator[Showing]:
        objection, before_name, self._before_name = _objection(frame), self._before_name, None
        if named and self.advice != _COME_CLOSER:  # which still holds once the hand is down again
            self.advice = objection
        elif not named:
            self.advice = objection if objection == _COME_CLOSER and frame.deliberate else None
        self._person_shows = bool(frame.person and frame.person.showing)
        self._body_seen = now if frame.peopled else self._body_seen
        # On a slow computer one blurred frame can outlast the wait for a cue to vanish, but it has not gone.
        just_moved, self._moving = objection == _HOLD_STILL and not self._moving, objection == _HOLD_STILL
        empty = bool(objection) or not frame.vectors or self._is_background(frame, named)
        if (showing := self.current) and frame.peopled and _may_be_a_person(showing):
            self.current = None  # it was the room, or this person before they were found
            yield from self._conclude(showing, as_background=True) if showing.may_be_background else ()
        elif showing and empty and not just_moved and now - showing.end >= SECONDS_TO_VANISH:
            self.current = None
            yield from self._conclude(showing)
        self._knows_empty_scene |= empty and not (frame.person or frame.peopled)
        if empty:
            self._before_name = before_name if frame.space else None
            return
        if (showing := self.current) is None:
            showing = self._begin(Showing(now), frame)
            showing.continues = before_name if before_name and not before_name.is_outlier(frame) else None
            left_behind = _is_loose(frame) and frame.space == GENERAL and now - self._body_seen < _SECONDS_LEFT_BEHIND
            showing.is_background = left_behind and not named
        yield from self._follow(showing, frame, now, named)

    def learnable(self, samples: Samples) -> Samples:
        self.advice = next(filter(None, map(_objection, samples)), None)
        return most_deliberate([frame for frame in samples if frame.vectors and not _objection(frame)])

    def interrupt(self, naming: bool, was_named: bool) -> Iterator[Showing]:
        self._before_name, self._person_shows, self.advice = self.current if naming else None, False, None
        if showing := self.current:
            if showing.may_be_background and naming and not showing.named:
                self._before_name = None
                return  # what comes next still has to tell whether this is the room or the cue
            looks_shown = showing.named or showing.frames[-1].plain or _holds_a_card(showing)
            yield from self._conclude(showing, as_background=showing.may_be_background and not looks_shown)
        self.current, self._debouncer, self._classified, self.match = None, Debouncer(), None, None
        self.reason = None
        if not (naming or was_named):
            self.leave_scene()

    def leave_scene(self) -> None:
        self._knows_empty_scene, self._passing_backdrops = False, ()

    def distance(self, observation: Showing, prototypes: Sequence[Prototype]) -> float:
        same_kind = main_space(prototypes) == observation.space
        return SPACES[observation.space].between(observation.samples, prototypes) if same_kind else np.inf

    def select(self, samples: Samples, kept: Sequence[Prototype], most: int) -> list[FrameFeatures]:
        """The frames that differ most from what the cue has, and from each other."""
        space, chosen = SPACES[main_space(samples) or GENERAL], list[FrameFeatures]()
        novelty = np.full(len(samples), np.inf)
        for prototype in kept:
            novelty = np.minimum(novelty, space.novelty(samples, prototype))
        while len(chosen) < most and novelty.max() >= space.novel:
            chosen.append(samples[index := int(novelty.argmax())])
            novelty = np.minimum(novelty, space.novelty(samples, chosen[-1]))
            novelty[index] = 0
        # Odd frames are the most novel, and must not outvote the others on the cue's kind.
        usual = [frame for frame in chosen if frame.space == space.name]
        return chosen if main_space(chosen) == space.name or not usual else usual

    def fit(self, cues: Prototypes, corrections: Corrections, front_end: FrontEnd) -> Fitted:
        fitted = {}
        for cue, stored in cues.items():
            is_object = cue != BACKGROUND and corrections.kinds.get(cue, self.kinds(stored)[0]) == SPACES[GENERAL].kind
            varied = _PROTOTYPES_WITH_VARIANTS * is_object
            kept = tuple(_with_bend(prototype, front_end) for prototype in stored)
            fitted[cue] = (*(_with_variants(prototype, front_end) for prototype in kept[:varied]), *kept[varied:])
        return fitted, StillClassifier(fitted, corrections)

    def remake(self, cues: Prototypes, front_end: FrontEnd) -> Prototypes:
        remade = {}
        for cue, kept in cues.items():
            new, space = (
                [Prototype.of(front_end.look(decode_picture(p.media)), p.media) for p in kept],
                main_space(kept),
            )
            stays = space in PARTICULAR and any(space in prototype.vectors for prototype in new)
            remade[cue] = tuple(replace(p, kind=SPACES[space].kind) if space and stays else p for p in new)
        return remade

    def detect(self, frame: FrameFeatures, now: float, classifier: StillClassifier) -> Detection | None:
        if self._classified is None or self._classified[1] is not classifier:
            self._pauses = self._pauses_in_motions(classifier)
        if self._classified is None or self._classified[:2] != (frame, classifier):
            self._classified, self.match = (frame, classifier, now), classifier.classify(frame)
        detection = self._debouncer.update(self.match, frame, now, self._may_be_a_pause(frame))
        self.reason = Reason.ALREADY_SEEN if detection else reason_for(frame, self.match)
        if _is_loose(frame) and not detection and now - self._classified[2] > _SECONDS_TO_BE_BACKDROP:
            self._passing_backdrops, self._classified = (*self._passing_backdrops[-1:], thumbnail(frame.image)), None
        return detection

    def split(self, kept: Sequence[Prototype], staying: Samples, leaving: Samples) -> list[Prototype] | None:
        space = main_space(kept)
        if space is None or not all(space in frame.vectors for frame in (*staying, *leaving)):
            return None
        groups = [[frame.vectors[space] for frame in frames] for frames in (staying, leaving)]
        old, new = (np.mean(group, axis=0) for group in groups)
        if squared_distance(old, new) < _SPLIT_DISTANCE + _SPLIT_SPREADS * sum(map(spread, groups)):
            return None
        self._debouncer = Debouncer()
        vectors = {prototype: prototype.vectors[space] for prototype in kept if space in prototype.vectors}
        return [p for p, vector in vectors.items() if squared_distance(vector, new) < squared_distance(vector, old)]

    def forget(self, cue: int) -> None:
        super().forget(cue)
        if self._debouncer.held and self._debouncer.held.cue == cue:
            self._debouncer = Debouncer()

    def refine(self, request: FeatureRequest) -> FeatureRequest:
        relaxed = bool(self._debouncer.held and self._debouncer.held.fresh)
        backdrops = self._backdrops + self._passing_backdrops
        return replace(request, backdrops=backdrops, relaxed=relaxed, pursuing=self._pursues_a_thing())

    def snapshot(self) -> Snapshot:
        return {"backdrops": list(self._backdrops)}

    def restore(self, snapshot: Snapshot) -> None:
        self._backdrops = tuple(load(_Saved, snapshot).backdrops)
        for cues in self.store.prototypes, self.store.counter_examples:
            cues.update({cue: tuple(map(_upgraded, kept)) for cue, kept in cues.items()})

    def _pauses_in_motions(self, classifier: StillClassifier) -> list[tuple[set[int], Prototype]]:
        """The frames in which a taught motion paused, each with the still cues that it would be taken for."""
        others = (kept for cue, kept in self.store.prototypes.items() if cue not in classifier.kinds)
        pauses = (p for kept in others if any(MOTION in p.vectors for p in kept) for p in kept)
        return [(cues, pause) for pause in pauses if (cues := classifier.claims(pause))]

    def _may_be_a_pause(self, frame: FrameFeatures) -> bool:
        """Whether a taught motion has paused like this. Of an exact match, with the arms in this place too."""
        if not (frame.by_body and (match := self.match)):
            return False
        arms = (SPACES[POSE].vectors([frame, pause]) for cues, pause in self._pauses if match.nearest in cues)
        return any(
            match.distance > EXACT or len(both) < 2 or squared_distance(*both) < SPACES[POSE].least_radius
            for both in arms
        )

    def _pursues_a_thing(self) -> bool:
        if not (self._classified and self.match and self.match.distance < HOLDING_DISTANCE):
            return False
        return self._classified[1].kinds.get(self.match.nearest) in (KINDS[SHAPE], KINDS[GENERAL])

    def _is_background(self, frame: FrameFeatures, named: bool) -> bool:
        views = [p.vectors[GENERAL] for p in self.store.prototypes.get(BACKGROUND, ()) if GENERAL in p.vectors]
        radius, vectors = _BACKGROUND_RADIUS_NAMED if named else _BACKGROUND_RADIUS, frame.vectors
        return set(vectors) == {GENERAL} and any(squared_distance(vectors[GENERAL], view) < radius for view in views)

    def _begin(self, showing: Showing, frame: FrameFeatures) -> Showing:
        """Until the empty scene has been seen, anything but a hand or a card before a wall may be it."""
        card = SHAPE in frame.vectors and frame.plain and area(frame.box) > _SMALLEST_CARD
        showing.may_be_background = not (self._knows_empty_scene or card or frame.person or frame.held)
        return showing

    def _follow(self, showing: Showing, frame: FrameFeatures, now: float, named: bool) -> Iterator[Showing]:
        self.current, showing.named, unsure = showing, named, showing.may_be_background
        showing.add(frame, now)
        outstays = showing.seconds > _SECONDS_TO_BE_ROOM and unsure and not (named or frame.plain)
        if following := showing.successor():
            first, latest = showing.frames[-1], following.frames[-1]
            swapped_card = showing.space == following.space == SHAPE and overlap(first.box, latest.box) > _SAME_PLACE
            was_room = unsure and not ((swapped_card or following.is_background) and _holds_a_card(showing))
            yield from self._conclude(showing, as_background=was_room)
            # Frames seen before the backdrop was known would not match those seen after.
            self.current = None if was_room and not latest.person else self._begin(following, latest)
        elif outstays or (showing.is_background and showing.seconds > SHORTEST):
            self.current = None
            yield from self._conclude(showing, as_background=True)
        elif not unsure and showing.seconds - showing.offered >= _SECONDS_BETWEEN_LESSONS:
            yield from showing.lesson()

    def _conclude(self, showing: Showing, as_background: bool = False) -> Iterator[Showing]:
        if as_background or showing.is_background:
            self.store.put(BACKGROUND, kept := self.store.prototypes.get(BACKGROUND, ())[-MOST_PROTOTYPES // 2 :])
            self.store.add(BACKGROUND, self.select(list(showing.frames), kept, _VIEWS_OF_A_BACKGROUND))
            self._backdrops = (*self._backdrops, thumbnail(showing.frames[-1].image))[-_MOST_BACKDROPS:]
            self._knows_empty_scene = True
        else:
            yield from showing.lesson()


def _objection(frame: FrameFeatures) -> str | None:
    """Why nothing can be learned from a person in this frame."""
    if not (person := frame.person) or not (frame.by_body or frame.space is None):
        return None
    if not person.showing:
        return _SHOW_SOMETHING
    if person.too_far:
        return _COME_CLOSER
    return None if frame.steady else _HOLD_STILL


def _is_loose(frame: FrameFeatures) -> bool:
    """Whether it shows a room, or something in one that is no print and that nobody holds."""
    return GENERAL in frame.vectors and not (frame.plain or frame.person or frame.held or frame.peopled)


def _may_be_a_person(showing: Showing) -> bool:
    """Whether it is a thing that nobody holds. Only a name vouches for one before a plain wall."""
    last = showing.frames[-1]
    return showing.space == GENERAL and _is_loose(last if showing.named else replace(last, plain=False))


def _holds_a_card(showing: Showing) -> bool:
    large = area(showing.frames[-1].box) > _SMALLEST_CARD_IN_A_ROOM
    return showing.space == SHAPE and showing.seconds > _SECONDS_BETWEEN_LESSONS and large


def _upgraded(prototype: Prototype) -> Prototype:
    """A former pose that is not at ease gets an empty table of variants, which asks for `_with_bend`."""
    if len(former := prototype.vectors.get(POSE, np.empty(0))) not in _FORMER_POSE_SIZES:
        return prototype
    vector = limbs.upgraded(former)
    variants = prototype.variants | ({} if limbs.at_ease(vector) else compact({POSE: []}))
    return replace(prototype, vectors=prototype.vectors | compact({POSE: vector}), variants=variants)


def _with_bend(prototype: Prototype, front_end: FrontEnd) -> Prototype:
    """What a former pose lacks is read from its picture, once."""
    if POSE not in prototype.variants:
        return prototype
    vector = front_end.look(decode_picture(prototype.media)).vectors.get(POSE, prototype.vectors[POSE])
    variants = {space: rows for space, rows in prototype.variants.items() if space != POSE}
    return replace(prototype, vectors=prototype.vectors | compact({POSE: vector}), variants=variants)


def _with_variants(prototype: Prototype, front_end: FrontEnd) -> Prototype:
    if GENERAL not in prototype.vectors or GENERAL in prototype.variants:
        return prototype
    picture = decode_picture(prototype.media)
    copies = list(altered_copies(picture, np.random.default_rng(len(prototype.media))))
    if HAND in prototype.vectors:  # it is the same object once it is put down
        copies.append(on_plain_ground(picture))
    rows = [front_end.look(copy, people=False).vectors.get(GENERAL, prototype.vectors[GENERAL]) for copy in copies]
    return replace(prototype, variants=prototype.variants | compact({GENERAL: rows}))
