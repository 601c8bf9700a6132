"""The form in which learners hand over their whole state."""

from typing import Any

import numpy as np

# Nested lists, and dicts with string keys. A leaf is an array, bytes, or a value that JSON can hold.
# Another thread writes it out later, so nothing in it may change once it is handed over.
Snapshot = dict[str, Any]


def restore_generator(state: dict[str, Any]) -> np.random.Generator:
    """The generator whose `bit_generator.state` this was."""
    generator = np.random.default_rng(0)
    generator.bit_generator.state = state
    return generator
