"""A snapshot as named byte strings: its outline in JSON, and each array apart, so that each can be written alone."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from algorithms.snapshot import Snapshot

OUTLINE = ""
_MARK, _SEPARATOR = "\0", "\x1f"  # no name holds a control character

Leaf = bytes | np.ndarray


def flatten(snapshot: Snapshot) -> dict[str, Leaf]:
    leaves: dict[str, Leaf] = {}

    def outline(value: Any, path: str) -> Any:
        if isinstance(value, dict):
            return {key: outline(item, f"{path}{_SEPARATOR}{key}") for key, item in value.items()}
        if isinstance(value, list | tuple) and value and isinstance(value[0], dict | Leaf):
            return [outline(item, f"{path}{_SEPARATOR}{index}") for index, item in enumerate(value)]
        if isinstance(value, Leaf):
            leaves[path] = value
            return {_MARK: [None, len(value)] if isinstance(value, bytes) else [value.dtype.str, value.shape]}
        return value

    leaves[OUTLINE] = json.dumps(outline(snapshot, ""), default=np.generic.item, separators=(",", ":")).encode()
    return leaves


def rebuild(leaves: Mapping[str, bytearray]) -> Snapshot:
    """Raises ValueError, KeyError or TypeError where the leaves do not fit their outline."""

    def filled(value: Any, path: str) -> Any:
        if isinstance(value, list):
            return [filled(item, f"{path}{_SEPARATOR}{index}") for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        if _MARK not in value:
            return {key: filled(item, f"{path}{_SEPARATOR}{key}") for key, item in value.items()}
        kind, shape = value[_MARK]
        array = np.frombuffer(leaves[path], kind or np.uint8).reshape(shape)
        return array if kind else array.tobytes()

    return filled(json.loads(leaves[OUTLINE]), "")
