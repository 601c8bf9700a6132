"""The default front end: hands, cards and objects, at the least cost for each frame."""

from algorithms.features.appearance import GeneralNetwork, shape_vectors
from algorithms.features.figure import find_figure, foreground, motion, thumbnail
from algorithms.features.frame import GENERAL, HAND, SHAPE, FeatureRequest, FrameFeatures
from algorithms.features.hands import Hand, HandFinder
from algorithms.features.image import WHOLE_FRAME, Box, Image, crop, overlap, widened

_TILTS = (0, -14, 14)
_LOOKS_BETWEEN_SEARCHES = 6  # for a second hand, while one is tracked


def _spaces(hands: bool, general: bool) -> frozenset[str]:
    return frozenset([HAND] * hands + [GENERAL, SHAPE] * general or [SHAPE])


def layout(hands: bool, general: bool) -> str:
    return "+".join(sorted(_spaces(hands, general))) + "/1"


class FeatureExtractor:
    """With neither network it is the `shape` front end, which takes any figure for a print."""

    def __init__(self, hands: HandFinder | None = None, general: GeneralNetwork | None = None) -> None:
        self._hands, self._general = hands, general
        self._shape_only = hands is None and general is None
        self._spaces = _spaces(hands is not None, general is not None)
        self.layout = layout(hands is not None, general is not None)
        self._last: tuple[FrameFeatures, Image, FeatureRequest] | None = None
        self._tracked: Hand | None = None
        self._looks_since_search = 0
        self._skipped = False

    def look(self, image: Image) -> FrameFeatures:
        return self._see(image, thumbnail(image), FeatureRequest(), None)[0]

    def follow(self, image: Image, request: FeatureRequest) -> FrameFeatures:
        last = self._last if self._last and self._last[2] is request else None
        self._skipped = request.relaxed and not self._skipped
        if last and (image is last[0].image or self._skipped):
            return last[0]
        small = thumbnail(image)
        moved = motion(small, self._last[1]) if self._last else WHOLE_FRAME
        if last and moved is None:
            return last[0]
        features, self._tracked = self._see(image, small, request, self._worth_tracking(image, moved))
        self._last = features, small, request
        return features

    def _worth_tracking(self, image: Image, moved: Box | None) -> Hand | None:
        self._looks_since_search += 1
        if self._tracked and self._last and self._last[0].image.shape == image.shape:
            only_the_hand_moved = moved is None or overlap(moved, widened(self._tracked.box(image), 0.6)) > 0.5
            if only_the_hand_moved or self._looks_since_search < _LOOKS_BETWEEN_SEARCHES:
                return self._tracked
        self._looks_since_search = 0
        return None

    def _see(
        self, image: Image, small: Image, request: FeatureRequest, tracked: Hand | None
    ) -> tuple[FrameFeatures, Hand | None]:
        spaces = self._spaces if request.spaces is None else self._spaces & request.spaces
        region = foreground(small, request.backdrops)
        if region is None:
            return FrameFeatures(image, {}), None
        picture = crop(image, region)
        figure = find_figure(small if region == WHOLE_FRAME else thumbnail(picture))
        if figure is None and region == WHOLE_FRAME:
            return FrameFeatures(image, {}), None
        vectors, variants = {}, {}
        inner = figure.box if figure else WHOLE_FRAME
        box = _within(region, inner)
        if SHAPE in spaces and figure and (figure.printed or (self._shape_only and inner != WHOLE_FRAME)):
            tilts = _TILTS if request.spaces is None else _TILTS[:1]
            vectors[SHAPE], *variants[SHAPE] = shape_vectors(picture, inner, tilts)
        if self._general and GENERAL in spaces:
            vectors[GENERAL] = self._general.vector(picture, inner)
        hand = self._hand(image, tracked) if HAND in spaces else None
        if hand and not (SHAPE in vectors and _holds(hand.box(image), box)):
            vectors[HAND], box = hand.vector(), hand.box(image)
        plain = bool(figure and figure.plain and region == WHOLE_FRAME)
        return FrameFeatures(image, vectors, box, region, plain, variants), hand

    def _hand(self, image: Image, tracked: Hand | None) -> Hand | None:
        assert self._hands
        hand = self._hands.track(image, tracked) if tracked else None
        return hand if hand and tracked and hand.near(tracked) else self._hands.find(image)


def _holds(hand: Box, figure: Box) -> bool:
    """A hand beside a card is holding it, and the card is the cue."""
    return overlap(figure, widened(hand, 0.15)) < 0.6 and overlap(hand, widened(figure, 0.6)) > 0.2


def _within(outer: Box, inner: Box) -> Box:
    left, top, width, height = outer[0], outer[1], outer[2] - outer[0], outer[3] - outer[1]
    return left + inner[0] * width, top + inner[1] * height, left + inner[2] * width, top + inner[3] * height
