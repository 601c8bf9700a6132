"""Raw readings made fit to learn from. Everything is worked out from the readings, not from what they mean."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from algorithms.snapshot import Stored, array, key, require
from algorithms.soda.replay import Flags, Floats, Rows, Vector, latest_where

_SWITCH_WEIGHT = 1.5  # a switch that flips matters more than any one reading's drift


@dataclass(frozen=True)
class Senses(Stored):
    """A channel that often rests at one exact value has lost sight of something: its last other value is remembered."""

    rest: Annotated[Floats, array("f", 1, finite=False)] = key("rest")  # NaN for a channel that has none
    switches: Flags = key("switches")  # two values at most
    logarithmic: Flags = key("logarithmic")
    low: Vector = key("low")
    span: Vector = key("span")

    def validate(self) -> None:
        sizes = {len(part) for part in (self.rest, self.switches, self.logarithmic, self.low, self.span)}
        require(len(sizes) == 1 and self.span.all(), "the channels' scales do not fit together")

    @classmethod
    def fitted(cls, readings: Floats, memory: bool = True) -> "Senses":
        found = []
        for channel in readings.T:
            values, counts = np.unique(channel, return_counts=True)
            rests = memory and len(values) > 12 and counts.max() > 0.1 * len(channel)
            rest = values[counts.argmax()] if rests else np.nan
            values = values[values != rest]
            logarithmic = values[0] >= 0 and len(values) > 12 and values.mean() > 1.5 * np.median(values)
            low, high = _shaped(values[[0, -1]], logarithmic)
            found.append((rest, len(values) <= 2, logarithmic, low, high - low or 1.0))
        rest, switches, logarithmic, low, span = map(np.array, zip(*found, strict=True))
        return cls(rest.astype(np.float32), switches, logarithmic, low, span)

    def remember(self, readings: Floats, remembered: Floats) -> Floats:
        return np.where(readings == self.rest, remembered, readings)

    def memories(self, rows: Rows) -> Floats:
        """What `remember` gives at each row. Each episode begins with nothing remembered."""
        readings = rows["readings"]
        return np.take_along_axis(
            readings, latest_where((readings != self.rest) | rows["opens_episode"][:, None], rows), axis=0
        )

    def features(self, readings: Floats, remembered: Floats) -> NDArray[np.float32]:
        """For trees, which need no scaling."""
        return np.concatenate([readings, remembered[..., np.isfinite(self.rest)]], axis=-1, dtype=np.float32)

    def levels(self, readings: Floats, remembered: Floats) -> Floats:
        """Each channel from 0 to 1, and 0 while it rests."""
        return self._scaled(remembered) * (readings != self.rest)

    def position(self, readings: Floats, remembered: Floats) -> Floats:
        """For the GNG: each channel's level and whether it is live. What is only remembered counts for less."""
        live = readings != self.rest
        weights = np.where(self.switches, _SWITCH_WEIGHT, 0.6 + 0.4 * live)
        return np.concatenate([self._scaled(remembered) * weights, 0.5 * live], axis=-1)

    def _scaled(self, values: Floats) -> Floats:
        return np.minimum(np.maximum((_shaped(values, self.logarithmic) - self.low) / self.span, 0), 1)


def _shaped(values: Floats, logarithmic: NDArray[np.bool_] | bool) -> Floats:
    return np.where(logarithmic, np.log(np.abs(values) + 1e-3), values)
