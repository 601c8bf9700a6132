"""The automatic backups: exports of whatever an import, a reset or an upgrade replaced."""

import filecmp
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from daemon.common.errors import Refusal
from daemon.common.files import sync
from daemon.state import store
from daemon.state.store import Sections

_NEWEST_KEPT = 10  # for each reason

Edit = Callable[[Sections], bool]  # changes the sections, and says whether it did


class Backups:
    """For any thread. They are numbered, not dated: the wall clock may be wrong."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()

    def add(self, reason: str, write: Callable[[Path], None]) -> Path:
        """Drops copies of the new one, and old ones of the same reason, but never the one that holds the most."""
        with self._lock:
            self._folder.mkdir(exist_ok=True)
            number = max((int(path.name[:6]) for path in self._all()), default=0) + 1
            older = [path for path in self._all() if path.name[6:] == f"-before-{reason}.otp"]
            write(backup := self._folder / f"{number:06}-before-{reason}.otp")
            sync(self._folder.parent)
            distinct = [path for path in older if not filecmp.cmp(path, backup, shallow=False)]
            largest = max([backup, *reversed(distinct)], key=lambda path: path.stat().st_size)
            for path in set(older) - {largest, *distinct[1 - _NEWEST_KEPT :]}:
                path.unlink()
            return backup

    def edit(self, edit: Edit) -> None:
        with self._lock:
            for path in self._all():
                with suppress(Refusal, ValueError):  # one that cannot be imported cannot be edited either
                    if edit(sections := store.read(path)):
                        store.create(path, sections)

    def _all(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]" * 6 + "-*.otp"))
