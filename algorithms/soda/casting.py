"""What a policy does when it is lost: it follows one motion after another, as a dog casts about for a scent."""

from dataclasses import dataclass

from algorithms.snapshot import Count, Stored, key
from algorithms.soda.replay import NO_ACTION, Action, Floats, Number

_STEPS_TO_BE_LOST, _LONGEST_CAST = 20, 12
_CLEARLY_BETTER, _SETTLING_FOR_LESS = 0.15, 0.15  # shares of the value


@dataclass
class Casting(Stored):
    motions: list[Count] = key("motions", factory=list)  # that it may follow
    untried: list[Count] = key("untried", factory=list)
    peak: Number = key("peak", -1e9)  # of the value
    lost_for: Count = key("lost_for", 0)  # steps
    motion: Action = key("motion", NO_ACTION)

    def steer(self, value: float, worth: Floats) -> int | None:
        """The primitive that overrules the policy, if any."""
        self.lost_for += 1
        if value > self.peak + _CLEARLY_BETTER * abs(self.peak) * (self.motion != NO_ACTION):
            self.peak, self.lost_for, self.motion = value, 0, NO_ACTION
        elif self.lost_for >= _STEPS_TO_BE_LOST + _LONGEST_CAST:
            self.peak, self.lost_for, self.motion = self._lowered(value), 0, NO_ACTION
        elif self.lost_for == _STEPS_TO_BE_LOST and self.motions:
            self.untried = self.untried or list(self.motions)
            self.motion = max(self.untried, key=worth.__getitem__)
            self.untried.remove(self.motion)
            self.peak = self._lowered(value)
        return None if self.motion == NO_ACTION else self.motion

    def _lowered(self, value: float) -> float:
        return max(value, self.peak - _SETTLING_FOR_LESS * abs(self.peak))
