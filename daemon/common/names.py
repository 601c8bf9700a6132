"""Names that people give to robots, cues, actions and tasks."""

import unicodedata
from collections.abc import Iterable

from daemon.common.errors import Refusal, unknown

LONGEST_NAME = 64


def clean_name(text: str) -> str:
    """Normalises the Unicode, and refuses control characters, which a terminal would act on."""
    name = unicodedata.normalize("NFC", text).strip()
    if not 0 < len(name) <= LONGEST_NAME:
        raise ValueError(f"a name has 1 to {LONGEST_NAME} characters")
    if any(unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") or c in "\u202d\u202e" for c in name):
        raise ValueError("a name has no control characters")
    return name


def typed_name(text: str) -> str:
    try:
        return clean_name(text)
    except ValueError as error:
        raise Refusal(str(error)) from None


def find(what: str, typed: str, known: Iterable[str]) -> str:
    """The known name that was meant, whatever its letter case."""
    names = {name.casefold(): name for name in known}
    folded = unicodedata.normalize("NFC", typed).strip().casefold()
    if folded not in names:
        raise Refusal(unknown(what, typed, names.values()))
    return names[folded]
