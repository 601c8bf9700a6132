"""The errors that are meant for the user. Their messages name the cause and, where possible, how to fix it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any


class Refusal(Exception):
    """Something asked for cannot be done, and nothing was changed."""


class ConfigError(Refusal):
    """The config, or the way that the program was called, is wrong."""


class NeedsPerson(Exception):
    """The run cannot go on until a person says `resume`. The message says why."""


def cause_of(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


@contextmanager
def refusing(problem: str, errors: tuple[type[Exception], ...] = (OSError,)) -> Iterator[None]:
    """Turns such an error into a Refusal that states the problem and its cause."""
    try:
        yield
    except errors as error:
        raise Refusal(f"{problem}: {cause_of(error)}") from None


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Says that there is no such thing, and which was probably meant."""
    from difflib import get_close_matches

    names = list(known)
    if nearest := get_close_matches(name[:80], names, n=1, cutoff=0.5):
        return f"unknown {what} {name[:80]!r}; did you mean {nearest[0]!r}?"
    return f"unknown {what} {name[:80]!r}; " + (f"choose from {', '.join(names[:30])}" if names else "there is none")


def explain(problem: Mapping[str, Any]) -> str:
    """One of pydantic's errors, with its place and the value at fault. Entries of a list count from 1."""
    place = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part[:80]}" for part in problem["loc"])
    cause, given = problem["msg"].removeprefix("Value error, "), problem["input"]
    if problem["type"] in ("model_type", "dataclass_type"):
        cause = "should be a table of keys"
    elif problem["type"] != "value_error" and isinstance(given, str | int | float):
        cause += f", not {given!r:.60}"
    return f"{place.removeprefix('.')}: {cause}" if place else cause
