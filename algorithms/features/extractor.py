"""The default front end: people, hands, cards and objects, at the least cost for each frame."""

import math
from dataclasses import dataclass, replace

from algorithms.features.appearance import GeneralNetwork, shape_vectors
from algorithms.features.aside import Aside
from algorithms.features.figure import changed_share, find_figure, foreground, motion, thumbnail
from algorithms.features.frame import FeatureRequest, FrameFeatures
from algorithms.features.held import HeldObject, grips, held_by, hides_a_hand
from algorithms.features.image import (
    WHOLE_FRAME,
    Box,
    Image,
    absolute,
    area,
    contains,
    crop,
    overlap,
    relative,
    widened,
)
from algorithms.features.names import GENERAL, HAND, LAYOUT, SHAPE
from algorithms.features.people import PersonTracker
from algorithms.features.person import Person
from algorithms.features.posture import NOSE

_WIDEST_PERSON = 0.4  # width over height, of somebody who stands at rest and is seen whole
_TILTS = (0, -14, 14)
_CUT, _CUT_WITH_A_PERSON = 0.15, 0.5  # of the frame: where more changes at once, this is another scene
_SUDDEN = 5  # unless a frame ago nearly as much did, as when the camera turns
_SECONDS_A_BODY_LINGERS = 2.0  # a body that the tracker has lost must not pass for an object
_SECONDS_HELD_UNSEEN = 6.0  # an object is followed for this long after the hand that holds it was last seen
_SECONDS_BETWEEN_LOOKS, _SECONDS_BETWEEN_GLANCES = (
    0.19,
    0.59,
)  # for things, beside a person: where one is likely, or not
_SMALLEST_CARD_AT_REST = 0.08  # of the frame: beside a person who shows nothing, a smaller print is a shirt or a poster
_MARGIN_ROUND_AN_OBJECT = 0.15  # as round anything that is new before a backdrop
_MIDDLE_OF_THE_REACH = 0.25, 0.2, 0.75, 0.7  # where an object is, in the part of the frame round a person's hand
_HOLDS_INSIDE, _HOLDS_BESIDE = 0.6, 0.2  # a card lies mostly outside the hand that holds it, but near it


def _spaces(people: bool, general: bool) -> frozenset[str]:
    return frozenset([HAND] * people + [GENERAL, SHAPE] * general or [SHAPE])


def layout(people: bool, general: bool) -> str:
    return "+".join(sorted(_spaces(people, general))) + LAYOUT


@dataclass(frozen=True)
class _Look:
    frame: FrameFeatures
    request: FeatureRequest
    person: Person | None  # as the tracker gave it
    small: Image
    with_things: bool  # the search for cards and objects is complete


class FeatureExtractor:
    """With no network it is the `shape` front end, which takes any figure for a print."""

    def __init__(self, people: PersonTracker | None = None, general: GeneralNetwork | None = None) -> None:
        self._people, self._general = people, general
        self._shape_only = people is None and general is None
        self._spaces = _spaces(people is not None, general is not None)
        self.layout = layout(people is not None, general is not None)
        self._last: _Look | None = None
        self._previous: tuple[Image, Image] | None = None  # the last frame, and its thumbnail
        self._aside = Aside()
        self._skipped, self._changed = False, 1.0
        self._now = self._body_seen = self._things_seen = self._objects_seen = self._hand_seen = -math.inf

    def look(self, image: Image, people: bool = True) -> FrameFeatures:
        person = self._people.look(image) if self._people and people else None
        if person and person.posture and not person.posture.real:  # an object that looks like a back
            person = None
        return self._see(FrameFeatures(image, {}, person=person), thumbnail(image), FeatureRequest(), None, True)

    def follow(self, image: Image, request: FeatureRequest, now: float) -> FrameFeatures:
        before, small = self._previous, self._notice_cut(image, now)
        only_cards = request.spaces is not None and request.spaces <= {SHAPE}
        learning = request.spaces is None
        person = self._people.follow(image, now, learning) if self._people and not only_cards else None
        lingers = now - self._body_seen < _SECONDS_A_BODY_LINGERS
        self._skipped = request.relaxed and not self._skipped
        # Beside a person, cards and objects are looked for only now and then: they are seldom there.
        peopled = lingers or bool(person and person.posture)
        period = _SECONDS_BETWEEN_LOOKS if learning or request.pursuing else _SECONDS_BETWEEN_GLANCES
        things_due = not peopled or now - self._things_seen >= period
        last = self._last
        if last and last.request is request and last.person is person and (person or last.frame.peopled == lingers):
            due = things_due and not (person and person.showing) and not self._skipped
            changed = due and image is not last.frame.image and motion(small, last.small) is not None
            if not (changed or (things_due and not last.with_things)):
                self._body_seen = now if last.frame.body else self._body_seen
                return last.frame
        with_things = things_due or learning or request.pursuing
        self._things_seen = now if with_things else self._things_seen
        followed = last and now < self._hand_seen + _SECONDS_HELD_UNSEEN and last.frame.held
        held = followed.followed(image) if followed else None
        # In an empty room that keeps changing, the network need not see every frame until something looks like a cue.
        rests = not (learning or request.pursuing or person) and now - self._objects_seen < _SECONDS_BETWEEN_LOOKS
        wanted = replace(request, spaces=request.spaces - {GENERAL}) if rests and request.spaces else request
        frame = self._see(FrameFeatures(image, {}, person=person, peopled=lingers), small, wanted, held, with_things)
        self._objects_seen = now if GENERAL in frame.vectors else self._objects_seen
        if with_things and self._general and GENERAL in (request.spaces or ()):
            frame = self._with_new_thing(frame, small, before[1] if before else small, request.pursuing)
        self._last = _Look(frame, request, person, small, with_things and not (rests or self._aside.waiting))
        self._body_seen = now if frame.body else self._body_seen
        self._hand_seen = now if person and person.hands else self._hand_seen
        return frame

    def _notice_cut(self, image: Image, now: float) -> Image:
        """Start afresh where the video jumps to another scene, as a picture file does. Gives the thumbnail."""
        before, small_before = self._previous or (None, None)
        small = small_before if image is before and small_before is not None else thumbnail(image)
        changed = 1.0 if small_before is None else changed_share(small, small_before)
        limit = _CUT_WITH_A_PERSON if self._last and self._last.person else _CUT
        cut = changed > max(limit, _SUDDEN * self._changed) or changed == 1
        if cut or not 0 <= now - self._now < _SECONDS_A_BODY_LINGERS:
            self._last, self._body_seen, self._things_seen = None, -math.inf, -math.inf
            self._aside, self._objects_seen = Aside(), -math.inf
            if self._people:
                self._people.restart()
        self._previous, self._changed, self._now = (image, small), changed, now
        return small

    def _see(
        self, frame: FrameFeatures, small: Image, request: FeatureRequest, held: HeldObject | None, with_things: bool
    ) -> FrameFeatures:
        """Fills in a frame that has only its person."""
        image, person, learning = frame.image, frame.person, request.spaces is None
        spaces = self._spaces if request.spaces is None else self._spaces & request.spaces
        frame = replace(frame, peopled=frame.peopled or bool(frame.body))
        maybe_ghost = frame.body and not frame.body.real and GENERAL in spaces
        at_rest = person and frame.body and not person.showing and GENERAL in spaces
        doubtful = person and person.doubtful and GENERAL in spaces
        if not with_things or (frame.body and not (maybe_ghost or doubtful or at_rest or SHAPE in spaces)):
            return self._with_person(frame, held, spaces, guessing=with_things)
        region = foreground(small, request.backdrops)
        picture = image if region is None else crop(image, region)
        figure = region and find_figure(small if region == WHOLE_FRAME else thumbnail(picture))
        if region is None or (figure is None and region == WHOLE_FRAME):
            shows = person and person.showing and frame.body  # an arm that is far away may hardly change the picture
            return self._with_person(frame, held, spaces) if shows else replace(frame, person=None, blank=True)

        inner = figure.box if figure else WHOLE_FRAME
        plain = bool(figure and figure.plain and region == WHOLE_FRAME)
        frame = replace(frame, box=absolute(inner, region), region=region, plain=plain)
        # The pose model takes some objects for a person's back. Looking for a known object there does no harm.
        has_a_face = figure and figure.printed and frame.body and _face_within(frame)
        before_a_wall = has_a_face and frame.body and frame.body.certain  # as crisp as a print
        on_a_card = has_a_face and not before_a_wall
        alone = plain and min(inner) > 0 and max(inner) < 1
        a_toy = at_rest and doubtful and alone and _aspect(inner, image) > _WIDEST_PERSON
        if on_a_card or a_toy or (maybe_ghost and (held or not learning or alone)):
            frame, person = replace(frame, person=None, peopled=False), None
        printed = SHAPE in spaces and figure and (figure.printed or (self._shape_only and inner != WHOLE_FRAME))
        card = printed and not before_a_wall and _is_the_cue(frame, learning)
        if card or (printed and not frame.peopled):
            vector, *tilted = shape_vectors(picture, inner, _TILTS if learning else _TILTS[:1])
            frame = replace(frame, vectors={SHAPE: vector}, variants={SHAPE: tilted}, space=SHAPE)
        if not card and (person or held):
            frame = self._with_person(frame, held, spaces)
        if self._general and GENERAL in spaces and GENERAL not in frame.vectors and (card or not frame.peopled):
            vectors = {**frame.vectors, GENERAL: self._general.vector(picture, inner)}
            frame = replace(frame, vectors=vectors, space=frame.space or GENERAL)
        elif self._general and doubtful and person and frame.space != GENERAL:
            frame = replace(frame, vectors={**frame.vectors, GENERAL: self._general.vector(picture, inner)})
        return frame

    def _with_new_thing(self, frame: FrameFeatures, small: Image, before: Image, pursuing: bool) -> FrameFeatures:
        """With what has been put down beside a person at rest."""
        assert self._general
        person = frame.person
        if not (person and frame.body) or frame.space:
            if person or not frame.peopled:
                self._aside.accept(small, person.box if person else None)
            return frame
        if (region := self._aside.find(small, before, person.box, keep=pursuing)) is None:
            return frame
        picture = crop(frame.image, region)
        inner = figure.box if (figure := find_figure(thumbnail(picture))) else WHOLE_FRAME
        vectors = {GENERAL: self._general.vector(picture, inner)}
        return replace(frame, vectors=vectors, space=GENERAL, box=absolute(inner, region), region=region, plain=False)

    def _with_person(
        self, frame: FrameFeatures, held: HeldObject | None, spaces: frozenset[str], guessing: bool = True
    ) -> FrameFeatures:
        """With what the person shows, and with what their hand holds."""
        image, person = frame.image, frame.person
        if person and not person.showing:
            return frame
        if person:
            box = person.hands[0].box(image) if person.kind == HAND else person.box
            frame = replace(frame, vectors={**frame.vectors, **person.vectors}, box=box, space=person.kind)
        if not self._general:
            return frame
        if person and person.posture:
            holds = hides_a_hand(image, person)
            # An object that was not noticed may be there all the same, and the owner can say so.
            may_hold = person.steady and not person.posture.wide and (person.deliberate or not person.posture.far)
            if not (person.held and (holds or (guessing and may_hold))):
                return frame
            region, box, held = person.held, absolute(_MIDDLE_OF_THE_REACH, person.held), None
        elif held := held_by(image, person.hands if person else (), frame.plain, held):
            region, box, holds = widened(held.box, _MARGIN_ROUND_AN_OBJECT), held.box, True
        elif person and person.steady and all(grips(image, hand) for hand in person.hands):
            return replace(frame, space=GENERAL)  # of many colours, so it is judged with all that is in view
        else:
            return frame
        if GENERAL in spaces:
            vector = self._general.vector(crop(image, region), relative(box, region))
            frame = replace(frame, vectors={**frame.vectors, GENERAL: vector}, region=region)
        return replace(frame, box=box, space=GENERAL, held=held) if holds else frame


def _is_the_cue(frame: FrameFeatures, learning: bool) -> bool:
    """Whether the print in its box is what is shown, rather than the hand or the person beside it."""
    person, box = frame.person, frame.box
    if person and person.hands:
        return any(_holds(hand.box(frame.image), box) for hand in person.hands)
    if frame.body and frame.body.striking:
        return False
    in_hand = person and person.held and overlap(box, widened(person.held, 0.25)) > _HOLDS_INSIDE
    posing = person and person.posture and person.posture.wide
    return not frame.peopled or bool(in_hand) or (not posing and (area(box) > _SMALLEST_CARD_AT_REST or not learning))


def _aspect(box: Box, image: Image) -> float:
    return (box[2] - box[0]) * image.shape[1] / ((box[3] - box[1]) * image.shape[0])


def _face_within(frame: FrameFeatures) -> bool:
    assert frame.body
    return contains(
        widened(frame.box, _MARGIN_ROUND_AN_OBJECT), frame.body.pose.joints[NOSE] / frame.image.shape[1::-1]
    )


def _holds(hand: Box, card: Box) -> bool:
    return overlap(card, widened(hand, 0.15)) < _HOLDS_INSIDE and overlap(hand, widened(card, 0.6)) > _HOLDS_BESIDE
