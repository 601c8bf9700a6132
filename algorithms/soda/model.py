"""What a task has learned: each primitive's value for the task, and for climbing each channel."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from algorithms.snapshot import Count, Stored, key, require
from algorithms.soda.arrays import Flags, Floats, IndexVector, Indices, within
from algorithms.soda.encoder import Encoder, feature_count
from algorithms.soda.network import Network

TASK_GOAL = 0  # among the network's goals; the climbs follow it
_TAIL_POWER = 3  # more gives more of the climbs to channels with a long tail, such as the size of something seen
_SWITCH_CHANCE, _BUMP_CHANCE = 0.2, 0.06  # of a climb to a binary channel's rarer value; the longest tail has 1


@dataclass(frozen=True)
class Climbs(Stored):
    """The hill-climbing options. Each takes one channel to the top of its range, or to the bottom."""

    channels: IndexVector = key("channels")
    upward: Flags = key("upward")

    @classmethod
    def likeliest(cls, encoder: Encoder, most: int) -> Climbs:
        channels = np.flatnonzero(encoder.used)
        every = cls(np.tile(channels, 2), np.repeat([True, False], len(channels)))
        constant = (encoder.knots[0] == encoder.knots[-1])[every.channels]  # so far: its events may be the rarest
        kept = np.sort(np.argsort(-np.where(constant, every.upward, every.chances(encoder)), kind="stable")[:most])
        return cls(every.channels[kept], every.upward[kept])

    def arrival(self, encoder: Encoder, readings: Floats) -> Floats:
        """How near each is to its goal, from 0 to 1."""
        shares = encoder.shares(readings)[..., self.channels]
        return np.where(self.upward, shares, 1 - shares) * encoder.seen(readings)[..., self.channels]

    def chances(self, encoder: Encoder) -> Floats:
        """How much each is worth choosing: most where its goal is far from the channel's usual readings."""
        low, middle, high = encoder.knots[[1, len(encoder.knots) // 2, -2]][:, self.channels]
        tail = np.where(self.upward, high - middle, middle - low) / np.where(high > low, high - low, 1)
        rare = (encoder.rarely_high[self.channels] == self.upward) & (high > low)
        of_binary = rare * np.where(encoder.switches, _SWITCH_CHANCE, _BUMP_CHANCE)[self.channels]
        return np.where(encoder.binary[self.channels], of_binary, tail**_TAIL_POWER)


@dataclass(frozen=True)
class Model(Stored):
    encoder: Encoder = key("encoder")
    climbs: Climbs = key("climbs")
    network: Network = key("network")
    blockable: Flags = key("blockable")  # the primitives that often end in a bump
    switching: Flags = key("switching")  # those that only work a switch
    rewarded: Count = key("rewarded")  # steps whose reward stood out
    seeks_goal: bool = key("seeks_goal")  # only endings are rewarded, so a value that stops rising means it is stuck
    still: Flags | None = key("still", None)  # the primitives not seen to move it; None until the next refit

    def check(self, channels: int, primitives: int) -> None:
        climbs = self.climbs
        fits = len(self.encoder.used) == channels and self.encoder.primitives == len(self.blockable) == primitives
        fits = fits and all(own is None or len(own) == primitives for own in (self.switching, self.still))
        require(fits, "a model does not fit the body's channels and primitives")
        fits = len(climbs.channels) == len(climbs.upward) == self.network.goals - 1 > 0
        require(fits and within(climbs.channels, channels), "an option climbs an unknown channel")
        self.network.check(feature_count(channels, primitives), primitives)

    def rearranged(self, sources: Indices, added_primitives: int = 0) -> Model:
        """The same choices from other channels."""
        encoder, places = self.encoder.rearranged(sources, self.encoder.primitives + added_primitives)
        now_at = (self.climbs.channels[:, None] == sources).argmax(axis=1)
        return replace(
            self,
            encoder=encoder,
            climbs=replace(self.climbs, channels=now_at),
            network=self.network.rearranged(places, added_primitives),
            blockable=np.pad(self.blockable, (0, added_primitives)),
            switching=np.pad(self.switching, (0, added_primitives), constant_values=True),  # no motion yet
            still=None,
        )

    def channels_read(self) -> set[int]:
        return set(np.flatnonzero(self.encoder.used).tolist())

    @cached_property
    def motions(self) -> Indices:
        """The primitives that are worth repeating."""
        return np.flatnonzero(~self.switching | self.switching.all())

    @cached_property
    def sweep(self) -> Indices:
        """The primitives that leave it where it is, if there are any."""
        still = self.switching if self.still is None else self.still
        return np.flatnonzero(still | ~still.any())

    @cached_property
    def climb_chances(self) -> Floats:
        return self.climbs.chances(self.encoder)

    @cached_property
    def switch_climbs(self) -> Indices:
        """Those that lead to a switch's rarer value."""
        return np.flatnonzero(self.encoder.switches[self.climbs.channels] & (self.climb_chances > 0))
