"""The bad disk of `disk.c`, under one robot."""

import subprocess
from contextlib import contextmanager
from pathlib import Path


class Disk:
    def __init__(self, robot):
        self._state, self._control = robot.state, robot.folder / "disk"
        self._control.mkdir()
        shim = self._control / "disk.so"
        subprocess.run(["gcc", "-shared", "-fPIC", "-o", shim, Path(__file__).with_suffix(".c"), "-ldl"], check=True)
        robot.env |= {"LD_PRELOAD": shim, "DISK_ROOT": self._state, "DISK_CONTROL": self._control}

    @contextmanager
    def being(self, state):
        (self._control / state).touch()
        try:
            yield
        finally:
            (self._control / state).unlink()

    def drop_unsynced_writes(self):
        def synced(inode):
            copy = self._control / str(inode)
            return copy.read_bytes() if copy.exists() else b""

        listing = [line.split(" ", 1) for line in synced(self._state.stat().st_ino).decode().splitlines()]
        files = {name: synced(inode) for inode, name in listing}
        for path in [*self._state.iterdir(), *self._control.glob("[0-9]*")]:
            path.unlink()
        for name, content in files.items():
            (self._state / name).write_bytes(content)
            (self._control / str((self._state / name).stat().st_ino)).write_bytes(content)
        entries = "".join(f"{(self._state / name).stat().st_ino} {name}\n" for name in files)
        (self._control / str(self._state.stat().st_ino)).write_text(entries)
