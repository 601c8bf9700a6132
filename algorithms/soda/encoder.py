"""From raw readings to the network's inputs, with a short memory. It uses their statistics, not what they mean."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

import numpy as np

from algorithms.snapshot import Stored, array, key, require
from algorithms.soda.arrays import NO_ACTION, UNMEASURED, Flags, Floats, Indices, Matrix, Rows, Vector, rearranged
from algorithms.soda.replay import latest_where

# Running means of the readings and moves: the present, the last few steps, and the last dozen.
_RATES = np.array([[1.0], [0.4], [0.08]], np.float32)
_PEAK_FADING = 0.125  # what each channel's recent peak loses in a step; less remembers longer, and dates things worse
_QUANTILES = np.linspace(0.005, 0.995, 17)  # a channel is scaled by its ranks, so its units and skew do not matter
_SAMPLE = 8000  # rows that the ranks are taken from; more is finer, but slows each refit
_CONTINUOUS = 12  # a channel with more distinct values than this is taken for a measurement, not a code
_BLANK_SHARE = 0.1  # one exact value that is more common than this gets an input of its own
_LASTING = 0.4  # a binary channel whose rarer value outlasts this share of changes of move is a switch, not a bump
_SPREAD = 3.0  # of a measurement's input, so that it varies about as much as a binary one's


@dataclass(frozen=True)
class Memory(Stored):
    """What the network is told of the episode so far."""

    means: Matrix = key("means")  # by rate
    peaks: Vector = key("peaks")  # the highest recent readings, which a lost frame does not lower
    at_switch: Vector = key("at_switch")  # the peaks when a switch last flipped: what was picked up, say
    readings: Vector = key("readings")

    @property
    def features(self) -> Floats:
        return np.concatenate([self.means.ravel(), self.peaks, self.at_switch])

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return [self.means.shape, self.peaks.shape, self.at_switch.shape, self.readings.shape]


def feature_count(channels: int, primitives: int) -> int:
    return len(_RATES) * (2 * channels + primitives) + 2 * channels


@dataclass(frozen=True)
class Encoder(Stored):
    """Its arrays have an entry for each channel. Its methods take one row of readings, or many."""

    primitives: int = key("primitives")
    used: Flags = key("used")
    knots: Matrix = key("knots")  # at each of the quantiles
    blank: Annotated[Floats, array("f", 1, finite=False)] = key("blank")  # NaN for a channel that has no such value
    binary: Flags = key("binary")
    switches: Flags = key("switches")
    rarely_high: Flags = key("rarely_high")

    def validate(self) -> None:
        sizes = {len(part) for part in (self.used, self.blank, self.binary, self.switches, self.rarely_high)}
        fits = sizes == {self.knots.shape[1]} and len(self.knots) == len(_QUANTILES)
        require(fits and (np.diff(self.knots, axis=0) >= 0).all(), "the channels' scales do not fit together")

    @classmethod
    def fitted(cls, rows: Rows, primitives: int, used: Flags) -> Self:
        readings, actions = rows["readings"], rows["action"]
        knots, blank, binary = map(np.array, zip(*map(_scale, np.where(used, readings, UNMEASURED).T), strict=True))
        knots, high = knots.T.astype(np.float32), readings > knots[:, 0]
        rarely_high = high.mean(axis=0) < 0.5
        rare = binary & (high == rarely_high) & (readings != UNMEASURED)
        switches = used & _lasting(rare, actions, primitives)
        return cls(primitives, used, knots, blank.astype(np.float32), binary, switches, rarely_high)

    def rearranged(self, sources: Indices, primitives: int) -> tuple[Encoder, Indices]:
        """For other channels, or more primitives. It also gives each feature's old place, or -1 for a new one."""
        parts = (self.used, False), (self.knots, 0), (self.blank, np.nan), (self.binary, False), (self.switches, False)
        own = [rearranged(part, sources, fill) for part, fill in (*parts, (self.rarely_high, True))]
        channels, added = len(self.used), np.full(primitives - self.primitives, -1)
        sensed = np.append(sources, np.where(sources < 0, -1, sources + channels))
        blocks = [np.concatenate([sensed, 2 * channels + np.arange(self.primitives), added])] * len(_RATES) + [sensed]
        width = 2 * channels + self.primitives
        places = [np.where(block < 0, -1, block + number * width) for number, block in enumerate(blocks)]
        return Encoder(primitives, *own), np.concatenate(places)

    def seen(self, readings: Floats) -> Flags:
        return (readings != self.blank) & (readings != UNMEASURED) & self.used

    def ranks(self, readings: Floats) -> Floats:
        """From 0 to 1."""
        low, high, slopes = self._segments
        return ((readings[..., None, :].clip(low, high) - low) * slopes).sum(axis=-2)

    def shares(self, readings: Floats) -> Floats:
        """How far along its range each reading is, from 0 to 1."""
        low, high = self.knots[0], self.knots[-1]
        return (readings.clip(low, high) - low) / np.where(high > low, high - low, 1)

    def rare(self, readings: Floats) -> Flags:
        """The binary channels that have their rarer value."""
        return self.binary & ((readings > self.knots[0]) == self.rarely_high) & self.seen(readings)

    def blocked(self, readings: Floats) -> Flags:
        """Whether a bump is on."""
        return np.asarray((self.rare(readings) & ~self.switches).any(axis=-1))

    def flipped(self, before: Floats, after: Floats) -> Flags:
        """The switches that differ."""
        return np.asarray((before != after) & self.switches)

    def remember(self, memory: Memory | None, readings: Floats, action: int) -> Memory:
        """After a step; or, with no memory, at the start of an episode."""
        readings = readings.astype(np.float32)
        now = self._present(readings, action if memory else NO_ACTION)
        heights = self._heights(now, readings)
        if memory is None:
            return Memory(np.tile(now, (len(_RATES), 1)), heights, np.zeros_like(heights), readings)
        means, peaks = memory.means + _RATES * (now - memory.means), np.maximum(memory.peaks - _PEAK_FADING, heights)
        flipped = self.flipped(memory.readings, readings).any()
        return Memory(means, peaks, peaks if flipped else memory.at_switch, readings)

    def features(self, rows: Rows) -> Floats:
        """What `remember` gives at each row."""
        from scipy.signal import lfilter  # slow to import

        readings, opens = rows["readings"], rows["opens_episode"] | (rows["action"] == NO_ACTION)
        pieces = (np.array_split(part, 1 + readings.size // 20_000) for part in (readings, rows["action"]))
        now = np.concatenate(list(map(self._present, *pieces, strict=True)))  # in pieces, to bound the memory used
        now[opens, -self.primitives :] = 0
        starts, means = latest_where(opens, rows), []
        for rate in _RATES[:, 0]:
            unbroken = lfilter(np.array([rate]), np.array([1, rate - 1], np.float32), now, axis=0)
            left = (1 - rate) ** np.minimum(np.arange(len(rows)) - starts, 120).astype(np.float32)  # then it is 0
            means.append(unbroken - left[:, None] * (unbroken - now)[starts])
        flipped = np.append(False, self.flipped(readings[:-1], readings[1:]).any(axis=1)) & ~opens
        latest = latest_where(flipped | opens, rows)
        faded = (_PEAK_FADING * np.arange(len(rows)) + _SPREAD * np.cumsum(opens))[:, None]  # wholly, by a new episode
        peaks = np.maximum.accumulate(self._heights(now, readings) + faded) - faded
        return np.concatenate([*means, peaks, peaks[latest] * flipped[latest, None]], axis=1, dtype=np.float32)

    def _heights(self, now: Floats, readings: Floats) -> Floats:
        """Each channel's input, from 0 where it sees nothing."""
        return (now[..., : len(self.used)] + self._inputs[1]) * self.seen(readings)

    def _present(self, readings: Floats, action: Indices | int) -> Floats:
        scale, offset, moves = self._inputs
        levels = (scale * self.ranks(readings) - offset) * self.seen(readings)
        return np.concatenate([levels, readings == self.blank, moves[action]], axis=-1, dtype=np.float32)

    @cached_property
    def _segments(self) -> tuple[Floats, Floats, Floats]:
        widths = np.diff(self.knots, axis=0)
        return self.knots[:-1], self.knots[1:], 1 / (len(widths) * np.maximum(widths, np.float32(1e-30)))

    @cached_property
    def _inputs(self) -> tuple[Floats, Floats, Floats]:
        scale, offset = np.where(self.binary, [[2], [0]], [[_SPREAD], [_SPREAD / 2]]).astype(np.float32)
        return scale, offset, np.eye(self.primitives + 1, self.primitives, dtype=np.float32)  # NO_ACTION is the last


def _lasting(rare: Flags, actions: Indices, primitives: int) -> Flags:
    """Each primitive counts alike, so that a policy which keeps undoing a switch does not make it look like a bump."""
    changed_to = np.eye(primitives + 1, primitives, dtype=np.float32)[actions[1:]].T * (actions[1:] != actions[:-1])
    tests, lasted = changed_to @ rare[:-1], changed_to @ (rare[:-1] & rare[1:])
    shares = lasted / np.maximum(tests, 1)
    return np.asarray(shares.sum(axis=0) > _LASTING * np.count_nonzero(tests, axis=0))


def _scale(channel: Floats) -> tuple[Floats, float, bool]:
    """Its knots, its blank value, and whether it is binary."""
    channel = channel[channel != UNMEASURED]
    low, high = (channel.min(), channel.max()) if len(channel) else (0, 0)
    if ((channel == low) | (channel == high)).all():
        return np.linspace(low, high, len(_QUANTILES)), np.nan, True
    sample = channel[:: 1 + len(channel) // _SAMPLE]
    values, counts = np.unique(np.r_[sample, low, high], return_counts=True)
    goes_blank = len(values) > _CONTINUOUS and counts.max() > _BLANK_SHARE * len(sample)
    blank = values[counts.argmax()] if goes_blank else np.nan
    return np.quantile(values[values != blank], _QUANTILES), blank, False
