"""What the OTP learner asks of whatever tells its cues apart."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from algorithms.otp.judge import Verdict
from algorithms.otp.steadiness import Sighting
from algorithms.snapshot import Snapshot
from algorithms.vision.sight import Attention, FrontEnd, Sight

Job = Callable[[FrontEnd], Any]


@dataclass(frozen=True)
class CueSummary:
    pictures: int
    enough: bool  # seen enough to be recognised
    alike: int | None  # a cue that is too like this one


class Recogniser(Protocol):
    """Knows cues by number; a number is never used twice. Every method is quick: heavy work is a `job`."""

    revision: int  # rises whenever `snapshot` or `cues` would differ
    takes_names: bool

    @property
    def full(self) -> bool:
        """It has as many cues as it can hold."""

    def attention(self, observing: bool) -> Attention:
        """What `observe`, or else `watch`, needs of the next frames."""

    def cues(self) -> dict[int, CueSummary]: ...

    def new_cue(self) -> int:
        """A number for a named cue. It is among `cues` once it has been shown."""

    def observe(self, sight: Sight, now: float, named: int | None, trained: Collection[int]) -> int | None:
        """Learn from a frame, as the named cue or as whichever it proves to be, and say which is in view.

        Cues in `trained` are never moved, merged away or dropped.
        """

    def teach(self, pictures: Sequence[Sequence[Sight]]) -> dict[int, int]:
        """Learn from separate pictures of several cues. Gives, for each cue made, the index of its pictures."""

    def verdict(self, sight: Sight) -> Verdict | None:
        """Of one picture, alone."""

    def watch(self, sight: Sight, now: float) -> Sighting | None:
        """The cue that is steadily in view. Learns nothing."""

    def end_showing(self, naming: bool = False) -> None:
        """The mode or the named cue changes. `naming` says that what is in view is about to get its first name."""

    def forget(self, cue: int) -> None: ...

    def merge(self, cue: int, into: int) -> None: ...

    def split(self, cue: int, staying: Sequence[Sight], leaving: Sequence[Sight]) -> int | None:
        """Make a new cue of what looks like `leaving`, if that looks unlike `staying`."""

    def pictures(self, cue: int) -> list[bytes]:
        """A JPEG of each of the cue's prototypes, the most typical first."""

    def confusions(self) -> Mapping[tuple[int, int], int]:
        """How often each cue's own prototypes are taken for each cue."""

    def job(self, layout: str) -> Job | None:
        """Heavy work that is due, such as a refit, or making vectors again for another `layout`.

        It runs on the vision thread, on inputs that do not change. No other is asked for until `adopt`.
        """

    def adopt(self, result: Any) -> None: ...

    def snapshot(self) -> Snapshot: ...

    def restore(self, snapshot: Snapshot) -> None: ...
