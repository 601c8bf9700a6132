"""The errors that are meant for the user. Their messages name the cause and, where there is one, the mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class Refusal(Exception):
    """Something asked for cannot be done, and nothing was changed."""


class ConfigError(Refusal):
    """The config, or the way that the program was called, is wrong."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Says that there is no such thing, and which was probably meant."""
    names = list(known)
    if nearest := get_close_matches(name[:80], names, n=1, cutoff=0.5):
        return f"unknown {what} {name[:80]!r}; did you mean {nearest[0]!r}?"
    return f"unknown {what} {name[:80]!r}; " + (f"choose from {', '.join(names[:30])}" if names else "there is none")
