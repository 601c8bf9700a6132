"""Every cue's prototypes, and the views of the empty scene."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from algorithms.otp.exemplar import Exemplar
from algorithms.otp.judge import SCENERY, Judge, home_space
from algorithms.otp.metric import SCALES, gap
from algorithms.otp.showing import likeness
from algorithms.snapshot import Snapshot
from algorithms.vision.figure import sketch
from algorithms.vision.sight import GENERAL, FrontEnd, Image, Sight

MOST_CUES, MOST_PROTOTYPES = 200, 20
_MOST_BACKDROPS, _PROTOTYPES_WITH_VARIANTS = 3, 6

Prototypes = dict[int, tuple[Exemplar, ...]]


@dataclass(frozen=True)
class Refit:
    source: Prototypes
    prototypes: Prototypes
    layout: str
    judge: Judge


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
        if not sights or (not kept and len(self.prototypes) > MOST_CUES):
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
        return {
            "layout": self.layout,
            "last_number": self.last_number,
            "seconds": {str(cue): seconds for cue, seconds in self.seconds.items()},
            "backdrops": list(self.backdrops),
            "prototypes": {str(cue): [vars(e) for e in exemplars] for cue, exemplars in self.prototypes.items()},
        }

    @classmethod
    def restored(cls, snapshot: Snapshot) -> "Shelf":
        return cls(
            snapshot["layout"],
            {int(cue): tuple(Exemplar(**e) for e in exemplars) for cue, exemplars in snapshot["prototypes"].items()},
            {int(cue): seconds for cue, seconds in snapshot["seconds"].items()},
            tuple(snapshot["backdrops"]),
            snapshot["last_number"],
        )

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
