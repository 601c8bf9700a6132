"""What each primitive has been seen to do, and so which steps were wasted.

In noisy readings a wasted step looks like any other, so a network is slow to find that out.
"""

from typing import NamedTuple

import numpy as np

from algorithms.soda.arrays import NO_ACTION, Flags, Floats, Rows
from algorithms.soda.encoder import Encoder

_OFTEN_BLOCKED = 0.02
_ALONE = 0.9  # the share of a switch's flips in one direction that a primitive must make
_LIKELY_EFFECT, _CLEAR_EFFECT = 2.5, 5.0  # standard errors


class Kinds(NamedTuple):
    """By primitive. One that can be blocked is a motion, however little the readings show of it."""

    blockable: Flags  # it often ends in a bump
    switching: Flags  # it works a switch and does nothing else, as a gripper's does
    still: Flags  # those, and any that has not been seen to do anything yet


def kinds_of(rows: Rows, encoder: Encoder, levels: Floats) -> Kinds:
    readings, actions = rows["readings"], rows["action"]
    made = np.eye(encoder.primitives + 1, encoder.primitives, dtype=np.float32)[actions[1:]].T
    blockable = made @ encoder.blocked(readings[1:]) > _OFTEN_BLOCKED * made.sum(axis=1)
    changes = np.diff(readings[:, encoder.switches], axis=0)
    flips = made @ np.hstack([changes > 0, changes < 0])
    works_a_switch = (flips > _ALONE * flips.sum(axis=0)).any(axis=1)

    seen = encoder.seen(readings) & ~encoder.binary
    repeated = made * ((actions[1:] == actions[:-1]) & ~changes.any(axis=1))  # a late sensor then shows the same one
    effects = np.diff(levels, axis=0) * (seen[1:] & seen[:-1])
    effect = (np.abs(repeated @ effects) / np.sqrt(repeated @ np.square(effects) + 1e-12)).max(axis=1)
    switching = works_a_switch & (effect < _CLEAR_EFFECT) & ~blockable
    return Kinds(blockable, switching, switching | ((effect < _LIKELY_EFFECT) & ~blockable))


def wasted(rows: Rows, encoder: Encoder, still: Flags) -> Flags:
    """The steps that ended in a bump, or in which one of these primitives flipped nothing."""
    readings, actions = rows["readings"], rows["action"]
    flipped = np.append(False, encoder.flipped(readings[:-1], readings[1:]).any(axis=1))
    return ((still[actions] & ~flipped) | encoder.blocked(readings)) & (actions != NO_ACTION)
