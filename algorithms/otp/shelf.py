"""Every cue's prototypes, and the views of the empty scene."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from algorithms.otp.exemplar import Exemplar
from algorithms.otp.judge import SCENERY, Judge, home_space
from algorithms.otp.metric import SCALES, gap
from algorithms.otp.showing import likeness
from algorithms.snapshot import Count, Snapshot, Stored, array, dump, key, load, require
from algorithms.vision.figure import is_sketch, sketch
from algorithms.vision.sight import GENERAL, FrontEnd, Image, Sight

MOST_CUES, MOST_PROTOTYPES = 200, 20
_MOST_STORED_CUES = 250  # 0.1.1 could pass the limit by a few
_MOST_BACKDROPS, _PROTOTYPES_WITH_VARIANTS = 3, 6

Prototypes = dict[int, tuple[Exemplar, ...]]


@dataclass(frozen=True)
class Refit:
    source: Prototypes
    prototypes: Prototypes
    layout: str
    judge: Judge


Number = Annotated[str, Field(pattern=r"^(0|[1-9][0-9]{0,8})$")]  # a cue's, as a key in JSON


@dataclass
class _StoredShelf(Stored):
    layout: str = key("layout")
    last_number: Annotated[Count, Field(lt=10**9)] = key("last_number")
    seconds: dict[Number, Annotated[float, Field(allow_inf_nan=False)]] = key("seconds")
    backdrops: list[Annotated[Image, array("u", 3)]] = key("backdrops")
    prototypes: dict[Number, Annotated[list[Exemplar], Field(min_length=1)]] = key("prototypes")

    def validate(self) -> None:
        require(len(self.prototypes) <= _MOST_STORED_CUES, f"a robot knows at most {MOST_CUES} cues")
        highest = max(map(int, [*self.prototypes, *self.seconds]), default=0)
        require(highest <= self.last_number, "the cue counter is lower than a cue's number")
        require(len(self.backdrops) <= _MOST_BACKDROPS, f"there should be at most {_MOST_BACKDROPS} backdrops")
        require(all(map(is_sketch, self.backdrops)), "a backdrop should be a small colour picture")


@dataclass
class Shelf:
    """`prototypes` is replaced whole at each change, so that a job can keep the old one."""

    layout: str
    prototypes: Prototypes = field(default_factory=dict)
    seconds: dict[int, float] = field(default_factory=dict)  # in view
    backdrops: tuple[Image, ...] = ()
    last_number: int = SCENERY

    @property
    def cues(self) -> list[int]:
        return [cue for cue in self.prototypes if cue != SCENERY]

    @property
    def full(self) -> bool:
        return len(self.cues) >= MOST_CUES

    def new_cue(self) -> int:
        self.last_number += 1
        return self.last_number

    def home(self, cue: int) -> str | None:
        return home_space(exemplar.vectors for exemplar in self.prototypes[cue])

    def match(self, sights: Sequence[Sight], space: str) -> int | None:
        """The cue that these frames show again."""
        likenesses = {
            cue: likeness(sights, self.prototypes[cue], space) for cue in self.cues if self.home(cue) == space
        }
        best = min(likenesses, key=likenesses.__getitem__, default=None)
        return best if best is not None and likenesses[best] <= 1 else None

    def is_scenery(self, sight: Sight, reach: float) -> bool:
        views = [view.vectors[GENERAL] for view in self.prototypes.get(SCENERY, ()) if GENERAL in view.vectors]
        return set(sight.vectors) == {GENERAL} and any(gap(sight.vectors[GENERAL], view) < reach for view in views)

    def keep(self, cue: int, sights: Sequence[Sight], most_new: int = MOST_PROTOTYPES) -> None:
        """Add the frames that differ most from what the cue has. Nothing that it has is moved or dropped."""
        kept = list(self.prototypes.get(cue, ()))
        if not sights or (not kept and cue != SCENERY and self.full):
            return
        space = home_space(sight.vectors for sight in sights) or GENERAL
        known = [exemplar.vectors[space] for exemplar in kept if space in exemplar.vectors]
        novelty = np.array([min((_gap(s, space, vector) for vector in known), default=np.inf) for s in sights])
        for _ in range(min(most_new, MOST_PROTOTYPES - len(kept))):
            if novelty.max() < SCALES[space].novel:
                break
            chosen = sights[index := int(novelty.argmax())]
            kept.append(Exemplar.of(chosen))
            if space in chosen.vectors:
                novelty = np.minimum(novelty, [_gap(sight, space, chosen.vectors[space]) for sight in sights])
            novelty[index] = 0
        if len(kept) > len(self.prototypes.get(cue, ())):
            self.put(cue, kept)

    def keep_scenery(self, sights: Sequence[Sight]) -> None:
        self.put(SCENERY, self.prototypes.get(SCENERY, ())[-MOST_PROTOTYPES // 2 :])
        self.keep(SCENERY, sights, most_new=3)
        self.backdrops = (*self.backdrops, sketch(sights[-1].image))[-_MOST_BACKDROPS:]

    def put(self, cue: int, exemplars: Sequence[Exemplar]) -> None:
        self.prototypes = {c: tuple(kept) for c, kept in {**self.prototypes, cue: exemplars}.items() if kept}
        if not exemplars:
            self.seconds.pop(cue, None)

    def snapshot(self) -> Snapshot:
        seconds = {str(cue): seconds for cue, seconds in self.seconds.items()}
        prototypes = {str(cue): list(exemplars) for cue, exemplars in self.prototypes.items()}
        return dump(_StoredShelf(self.layout, self.last_number, seconds, list(self.backdrops), prototypes))

    @classmethod
    def restored(cls, snapshot: Snapshot) -> "Shelf":
        stored = load(_StoredShelf, snapshot)
        prototypes = {int(cue): tuple(exemplars) for cue, exemplars in stored.prototypes.items()}
        seconds = {int(cue): seconds for cue, seconds in stored.seconds.items()}
        return cls(stored.layout, prototypes, seconds, tuple(stored.backdrops), stored.last_number)

    def frozen(self) -> "Shelf":
        return replace(self, seconds=dict(self.seconds))

    def refit(self, front_end: FrontEnd) -> Refit:
        """The heavy work: vectors for this front end, their variants, and the judge."""
        prototypes = {}
        for cue, exemplars in self.prototypes.items():
            if self.layout != front_end.layout:
                exemplars = tuple(exemplar.remade(front_end) for exemplar in exemplars)
            if cue != SCENERY and home_space(exemplar.vectors for exemplar in exemplars) == GENERAL:
                exemplars = tuple(
                    e.with_variants(front_end)
                    if index < _PROTOTYPES_WITH_VARIANTS and GENERAL in e.vectors and GENERAL not in e.variants
                    else e
                    for index, e in enumerate(exemplars)
                )
            prototypes[cue] = exemplars
        return Refit(self.prototypes, prototypes, front_end.layout, Judge(prototypes))


def _gap(sight: Sight, space: str, vector: np.ndarray) -> float:
    """A picture with no vector in its cue's space is still worth keeping, for the judge of whole pictures."""
    return gap(sight.vectors[space], vector) if space in sight.vectors else SCALES[space].novel
