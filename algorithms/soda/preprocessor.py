"""Scaling and short-term memory for raw readings. It uses only their statistics, not what they mean."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from algorithms.snapshot import Stored, array, key, require
from algorithms.soda.arrays import Flags, Floats, Indices, Rows, Vector, rearranged
from algorithms.soda.replay import latest_where

_CONTINUOUS = 12  # a channel with more distinct values than this is taken for a measurement, not a code
_BLANK_SHARE = 0.1  # one exact value that is more common than this means "nothing seen"; less finds false ones
_SKEW, _LOG_FLOOR = 1.5, 1e-3  # a mean this many times the median brings a log scale, which ends at this value
# How far apart the map holds two states that differ in a binary channel, in a remembered one, and in what is seen.
_BINARY_WEIGHT, _REMEMBERED_WEIGHT, _SEEN_WEIGHT = 1.5, 0.6, 0.5


@dataclass(frozen=True)
class Preprocessor(Stored):
    """Scales each channel. While one is blank, having lost sight of something, its last other value is remembered."""

    blank: Annotated[Floats, array("f", 1, finite=False)] = key("rest")  # NaN for a channel that has no such value
    binary: Flags = key("switches")  # two values at most
    logarithmic: Flags = key("logarithmic")
    low: Vector = key("low")
    span: Vector = key("span")

    def validate(self) -> None:
        sizes = {len(part) for part in (self.blank, self.binary, self.logarithmic, self.low, self.span)}
        require(len(sizes) == 1 and self.span.all(), "the channels' scales do not fit together")

    @classmethod
    def fitted(cls, readings: Floats, memory: bool = True) -> "Preprocessor":
        found = []
        for channel in readings.T:
            values, counts = np.unique(channel, return_counts=True)
            goes_blank = memory and len(values) > _CONTINUOUS and counts.max() > _BLANK_SHARE * len(channel)
            blank = values[counts.argmax()] if goes_blank else np.nan
            values = values[values != blank]
            logarithmic = values[0] >= 0 and len(values) > _CONTINUOUS and values.mean() > _SKEW * np.median(values)
            low, high = _shaped(values[[0, -1]], logarithmic)
            found.append((blank, len(values) <= 2, logarithmic, low, high - low or 1.0))
        blank, binary, logarithmic, low, span = map(np.array, zip(*found, strict=True))
        return cls(blank.astype(np.float32), binary, logarithmic, low, span)

    def rearranged(self, sources: Indices) -> "Preprocessor":
        parts = (self.blank, np.nan), (self.binary, False), (self.logarithmic, False), (self.low, 0), (self.span, 1)
        return Preprocessor(*(rearranged(part, sources, fill) for part, fill in parts))

    def remember(self, readings: Floats, remembered: Floats) -> Floats:
        return np.where(readings == self.blank, remembered, readings)

    def memories(self, rows: Rows) -> Floats:
        """What `remember` gives at each row. Each episode begins with nothing remembered."""
        seen = (rows["readings"] != self.blank) | rows["opens_episode"][:, None]
        return np.take_along_axis(rows["readings"], latest_where(seen, rows), axis=0)

    def features(self, readings: Floats, remembered: Floats) -> Floats:
        """For trees, which need no scaling."""
        return np.concatenate([readings, remembered[..., np.isfinite(self.blank)]], axis=-1, dtype=np.float32)

    def levels(self, readings: Floats, remembered: Floats) -> Floats:
        """Each channel from 0 to 1, and 0 while it is blank."""
        return self._scaled(remembered) * (readings != self.blank)

    def position(self, readings: Floats, remembered: Floats) -> Floats:
        """For the map: each channel's level, and whether it sees anything."""
        seen = readings != self.blank
        weights = np.where(self.binary, _BINARY_WEIGHT, np.where(seen, 1.0, _REMEMBERED_WEIGHT))
        return np.concatenate([self._scaled(remembered) * weights, _SEEN_WEIGHT * seen], axis=-1)

    def _scaled(self, values: Floats) -> Floats:
        return np.minimum(np.maximum((_shaped(values, self.logarithmic) - self.low) / self.span, 0), 1)


def _shaped(values: Floats, logarithmic: Flags | bool) -> Floats:
    return np.where(logarithmic, np.log(np.abs(values) + _LOG_FLOOR), values)
