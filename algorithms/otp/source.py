"""The `CueSource` seam: all that differs between kinds of cue, and what a source hands to the recogniser."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from algorithms.features.frame import FeatureRequest, FrameFeatures, FrontEnd
from algorithms.otp.store import BACKGROUND, Prototype, Prototypes, PrototypeStore, Sample
from algorithms.snapshot import Snapshot

Samples = Sequence[Any]  # of the source's own type of `Sample`
Job = Callable[[FrontEnd], Any]  # heavy work for the vision thread, on inputs that do not change
Confusions = Mapping[tuple[int, int], int]  # how often each cue's own prototypes are taken for each cue


@dataclass(eq=False)
class Observation:
    """One showing of a cue. A source may hand the same one over again as it grows."""

    start: float
    end: float
    samples: Sequence[Sample] = ()
    cue: int | None = None  # the recogniser sets these two
    seconds_learned: float = 0.0


@dataclass(frozen=True)
class Match:
    nearest: int
    distance: float  # normalised: up to 1 the sample shows that cue

    @property
    def accepted(self) -> bool:
        return self.distance <= 1 and self.nearest != BACKGROUND

    @property
    def confidence(self) -> float:
        return 1 / (1 + min(self.distance, 1e6) ** 3)  # one half at the edge of acceptance


@dataclass(frozen=True)
class Detection:
    cue: int
    confidence: float
    fresh: bool = True  # seen in the very last frame


@dataclass(frozen=True)
class CueSummary:
    prototypes: int
    seen_enough: bool
    too_alike: int | None


class Classifier(Protocol):
    spaces: frozenset[str]  # the vectors that it needs of each frame
    confusions: Confusions

    def classify(self, sample: Any) -> Match | None:
        """None where the sample holds nothing that any of its cues could be."""


class CueSource:
    """Turns the stream of frames into observations, and says how alike they are. Only `fit` may be slow."""

    spaces: Collection[str]  # the names of its samples' vectors, which no other source uses
    media_type: str  # of its samples' pictures, clips or recordings

    def __init__(self, store: PrototypeStore) -> None:
        self.store = store
        self.current: Observation | None = None  # the one that is still growing

    def check(self, prototype: Prototype) -> None:
        """Raises ValueError for a stored prototype that this source cannot have made."""
        raise NotImplementedError

    def segment(self, frame: FrameFeatures, now: float, named: bool) -> Iterable[Observation]:
        """In `observe`: what can be learned now. With `named`, the teacher says that a cue is being shown."""
        raise NotImplementedError

    def distance(self, observation: Any, prototypes: Sequence[Prototype]) -> float:
        """Up to 1, the observation shows those prototypes' cue again."""
        raise NotImplementedError

    def fit(self, cues: Prototypes, front_end: FrontEnd, remake: bool) -> tuple[Prototypes, Classifier]:
        """With `remake`, the vectors are another front end's. It runs on another thread, so it leaves `self` alone."""
        raise NotImplementedError

    def detect(self, frame: FrameFeatures, now: float, classifier: Any) -> Detection | None:
        """In `train` and `perform`: the cue that is being shown. It acts again only after a None, or another cue."""
        raise NotImplementedError

    def interrupt(self, naming: bool, was_named: bool) -> Iterable[Observation]:
        """The mode or the name changes: what is left to learn. With `naming`, a name is about to be given."""
        return ()

    def select(self, samples: Samples, kept: Sequence[Prototype], most: int) -> Sequence[Sample]:
        """Those worth keeping beside the prototypes that the cue has."""
        return samples[:most]

    def split(self, kept: Sequence[Prototype], staying: Samples, leaving: Samples) -> list[Prototype] | None:
        """The prototypes that look like `leaving`; None unless that looks unlike `staying`."""
        return None

    def forget(self, cue: int) -> None:
        if self.current and self.current.cue == cue:
            self.current = None

    def refine(self, request: FeatureRequest) -> FeatureRequest:
        return request

    def snapshot(self) -> Snapshot:
        """Keys of its own, which are stored beside the store's."""
        return {}

    def restore(self, snapshot: Snapshot) -> None: ...
