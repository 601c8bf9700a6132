"""Sound files, played through ALSA."""

import subprocess
from pathlib import Path

from hw.devices import DeviceError


class Sound:
    def __init__(self, file: Path) -> None:
        self._file = file
        try:
            self._player = subprocess.Popen(
                ["aplay", "-q", "--", file], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE
            )
        except OSError:
            raise DeviceError("sound files need aplay: sudo apt install alsa-utils") from None

    def playing(self) -> bool:
        if self._player.poll() is None:
            return True
        complaint = self._player.communicate()[1].decode(errors="replace").strip()
        if self._player.returncode:
            raise DeviceError(f"cannot play {self._file}: {complaint[-200:]}")
        return False

    def stop(self) -> None:
        if self._player.returncode is None:
            self._player.kill()
            self._player.communicate()
