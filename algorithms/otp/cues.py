"""The default recogniser: it cuts the video into showings, keeps prototypes of each, and judges by them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from algorithms.otp.judge import Judge, Verdict
from algorithms.otp.metric import gap, spread
from algorithms.otp.recogniser import CueSummary, Job
from algorithms.otp.shelf import MOST_PROTOTYPES, Refit, Shelf
from algorithms.otp.showing import Showing
from algorithms.otp.steadiness import SECONDS_TO_VANISH, Sighting, Steadiness
from algorithms.snapshot import Snapshot
from algorithms.vision.figure import sketch
from algorithms.vision.sight import GENERAL, HAND, SHAPE, Attention, Image, Sight, area, overlap

_SHORTEST_SHOWING, _SECONDS_BETWEEN_LESSONS, _SECONDS_ENOUGH = 0.7, 1.2, 2.0
_SECONDS_TO_BE_ROOM, _SECONDS_TO_BE_BACKDROP = 10.0, 2.0


class CueBook:
    """A `Recogniser`."""

    takes_names = True

    def __init__(self, layout: str) -> None:
        self.revision = 0
        self._shelf = Shelf(layout)
        self._judge: Judge | None = None  # None while a refit is due
        self._attention = Attention()
        self._showing: Showing | None = None
        self._named: int | None = None
        self._trained: Collection[int] = ()
        self._knows_empty_scene = False
        self._steadiness = Steadiness()
        self._sighting: Sighting | None = None
        self._judged: tuple[Sight, Verdict | None, float] | None = None
        self._passing_backdrops: tuple[Image, ...] = ()  # for a robot that has moved since it was taught

    def attention(self, observing: bool) -> Attention:
        spaces = None if observing else self._judge.spaces if self._judge else frozenset()
        backdrops = self._shelf.backdrops + self._passing_backdrops
        relaxed = bool(self._sighting and self._sighting.fresh)
        last = self._attention
        if (spaces, relaxed, list(map(id, backdrops))) != (last.spaces, last.relaxed, list(map(id, last.backdrops))):
            self._attention = Attention(spaces, backdrops, relaxed)
        return self._attention

    def cues(self) -> dict[int, CueSummary]:
        shelf, judge = self._shelf, self._judge
        return {
            cue: CueSummary(
                len(shelf.prototypes[cue]),
                shelf.seconds.get(cue, 0) >= _SECONDS_ENOUGH or len(shelf.prototypes[cue]) >= 5,
                judge.alike(cue) if judge else None,
            )
            for cue in shelf.cues
        }

    @property
    def full(self) -> bool:
        return self._shelf.full

    def new_cue(self) -> int:
        self.revision += 1
        return self._shelf.new_cue()

    def observe(self, sight: Sight, now: float, named: int | None, trained: Collection[int]) -> int | None:
        self._named, self._trained = named, trained
        empty = not sight.vectors or self._shelf.is_scenery(sight, reach=0.45 if named is None else 0.15)
        if (showing := self._showing) and empty and now - showing.last_seen >= SECONDS_TO_VANISH:
            self._conclude(showing)
            self._showing = None
        self._knows_empty_scene |= empty
        if not empty:
            self._showing = self._follow(self._showing or self._greet(Showing(now), sight), sight, now)
        return self._showing.cue if self._showing else None

    def teach(self, pictures: Sequence[Sequence[Sight]]) -> dict[int, int]:
        made = {self._shelf.new_cue(): index for index in range(len(pictures))}
        for cue, index in made.items():
            seen = [sight for sight in pictures[index] if sight.vectors]
            self._shelf.keep(cue, seen[:: max(1, len(seen) // MOST_PROTOTYPES)][:MOST_PROTOTYPES])
        self._changed()
        return {cue: index for cue, index in made.items() if cue in self._shelf.prototypes}

    def verdict(self, sight: Sight) -> Verdict | None:
        return self._judge.verdict(sight.vectors, sight.plain) if self._judge else None

    def watch(self, sight: Sight, now: float) -> Sighting | None:
        if self._judge is None:  # a refit is due
            return self._sighting and replace(self._sighting, fresh=False)
        if self._judged is None or self._judged[0] is not sight:
            self._judged = sight, self.verdict(sight), now
        _, verdict, since = self._judged
        self._sighting = self._steadiness.update(verdict, now)
        unknown_view = GENERAL in sight.vectors and not (self._sighting or sight.plain or HAND in sight.vectors)
        if unknown_view and now - since > _SECONDS_TO_BE_BACKDROP:
            self._passing_backdrops = (*self._passing_backdrops[-1:], sketch(sight.image))
            self._judged = None
        return self._sighting

    def end_showing(self, naming: bool = False) -> None:
        showing = self._showing
        if showing and showing.doubtful and naming and not showing.named:
            return  # what comes next still has to tell whether this is the room or the cue
        if showing:
            looks_shown = showing.named or showing.sights[-1].plain or _holds_a_card(showing)
            self._conclude(showing, as_scenery=showing.doubtful and not looks_shown)
        self._showing, self._steadiness, self._sighting, self._judged = None, Steadiness(), None, None
        if not naming and self._named is None:
            self._knows_empty_scene, self._passing_backdrops = False, ()

    def forget(self, cue: int) -> None:
        if self._showing and self._showing.cue == cue:
            self._showing = None
        self._shelf.put(cue, ())
        if self._sighting and self._sighting.cue == cue:
            self._steadiness, self._sighting = Steadiness(), None
        self._changed()

    def merge(self, cue: int, into: int) -> None:
        shelf = self._shelf
        shelf.seconds[into] = shelf.seconds.get(into, 0) + shelf.seconds.get(cue, 0)
        shelf.put(into, shelf.prototypes[into] + shelf.prototypes[cue])
        self.forget(cue)

    def split(self, cue: int, staying: Sequence[Sight], leaving: Sequence[Sight]) -> int | None:
        shelf = self._shelf
        space = shelf.home(cue)
        if space is None or shelf.full or not all(space in sight.vectors for sight in (*staying, *leaving)):
            return None
        groups = [[sight.vectors[space] for sight in sights] for sights in (staying, leaving)]
        old, new = (np.mean(group, axis=0) for group in groups)
        if gap(old, new) < 0.03 + 4 * sum(map(spread, groups)):
            return None
        exemplars = shelf.prototypes[cue]
        moving = [
            e for e in exemplars if space in e.vectors and gap(e.vectors[space], new) < gap(e.vectors[space], old)
        ]
        other = shelf.new_cue()
        shelf.put(cue, [exemplar for exemplar in exemplars if exemplar not in moving])
        shelf.put(other, moving)
        shelf.keep(cue, staying)
        shelf.keep(other, leaving)
        self._steadiness = Steadiness()
        self._changed()
        return other

    def pictures(self, cue: int) -> list[bytes]:
        return [exemplar.picture for exemplar in self._shelf.prototypes[cue]]

    def confusions(self) -> Mapping[tuple[int, int], int]:
        return self._judge.confusions if self._judge else {}

    def job(self, layout: str) -> Job | None:
        if self._shelf.layout != layout and not self._shelf.prototypes:
            self._shelf.layout = layout
        due = self._judge is None and self._shelf.cues and self._showing is None
        return self._shelf.frozen().refit if due or self._shelf.layout != layout else None

    def adopt(self, result: Refit) -> None:
        if result.source is self._shelf.prototypes:
            self._shelf.prototypes, self._shelf.layout = result.prototypes, result.layout
            self._judge, self._judged = result.judge, None
            self.revision += 1

    def snapshot(self) -> Snapshot:
        return self._shelf.snapshot()

    def restore(self, snapshot: Snapshot) -> None:
        self._shelf = Shelf.restored(snapshot)
        self._changed()

    def _changed(self) -> None:
        self._judge = self._judged = None
        self.revision += 1

    def _greet(self, showing: Showing, sight: Sight) -> Showing:
        """Until the empty scene has been seen, anything but a hand or a card before a wall may be it."""
        surely_shown = HAND in sight.vectors or (SHAPE in sight.vectors and sight.plain and area(sight.box) > 0.04)
        showing.doubtful = not (self._knows_empty_scene or surely_shown)
        return showing

    def _follow(self, showing: Showing, sight: Sight, now: float) -> Showing | None:
        showing.named = self._named is not None
        showing.add(sight, now)
        if showing.gave_way:
            following = showing.successor()
            first, latest = showing.sights[-1], following.sights[-1]
            swapped_card = showing.home == following.home == SHAPE and overlap(first.box, latest.box) > 0.2
            was_room = showing.doubtful and not ((swapped_card or following.left_behind) and _holds_a_card(showing))
            self._conclude(showing, as_scenery=was_room)
            # Frames seen before the backdrop was known would not match those seen after.
            return None if was_room and following.home != HAND else self._greet(following, latest)
        outstays = showing.seconds > _SECONDS_TO_BE_ROOM and showing.doubtful and not (showing.named or sight.plain)
        if outstays or (showing.left_behind and showing.seconds > _SHORTEST_SHOWING):
            self._conclude(showing, as_scenery=True)
            return None
        if not showing.doubtful and showing.last_seen - showing.learned_until >= _SECONDS_BETWEEN_LESSONS:
            self._learn(showing)
        return showing

    def _conclude(self, showing: Showing, as_scenery: bool = False) -> None:
        if as_scenery or showing.left_behind:
            self._shelf.keep_scenery(list(showing.sights))
            self._knows_empty_scene = True
            self._changed()
        elif showing.seconds >= (0.1 if showing.named else _SHORTEST_SHOWING):
            self._learn(showing)

    def _learn(self, showing: Showing) -> None:
        shelf, sights = self._shelf, showing.typical()
        seconds, showing.learned_until = showing.last_seen - showing.learned_until, showing.last_seen
        if showing.cue is None:
            if not showing.named and showing.passes_by():
                return
            known = self._named or shelf.match(sights, showing.home)
            if not known and shelf.full:
                return
            showing.cue = known or shelf.new_cue()
        cue, before, had = showing.cue, shelf.prototypes, shelf.seconds.get(showing.cue, 0)
        if showing.named or cue not in self._trained:
            shelf.keep(cue, sights, most_new=4)
        if cue in shelf.prototypes and had < _SECONDS_ENOUGH:
            shelf.seconds[cue] = had + seconds
            self.revision += 1
        if shelf.prototypes is not before:
            self._changed()


def _holds_a_card(showing: Showing) -> bool:
    """A picture on the wall is a print too, but a small one, and it is not held for long before the first cue comes."""
    return showing.home == SHAPE and showing.seconds > _SECONDS_BETWEEN_LESSONS and area(showing.sights[-1].box) > 0.05
