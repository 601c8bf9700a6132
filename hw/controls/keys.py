"""Keyboards, clickers and gamepads through evdev."""

import select
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from hw.controls.device_thread import POLL_SECONDS, DeviceThread
from hw.devices import DeviceError, OnButton, access_fault, stable_name


class Keys(DeviceThread):
    """`device` is a path, or part of a name: a Bluetooth clicker has no stable path."""

    def __init__(self, device: str, codes: Sequence[str], on_change: OnButton) -> None:
        self._device, self._codes, self._on_change = device, codes, on_change
        self._path = Path(device)
        super().__init__(f"input device {device}")

    def _serve(self) -> None:
        from evdev import ecodes

        if wrong := [code for code in self._codes if code not in ecodes.ecodes or code[:4] not in ("KEY_", "BTN_")]:
            raise DeviceError(f"{wrong[0]!r} is not a key's code: `python -m evdev.evtest` shows them")
        names = {ecodes.ecodes[code]: f"{self._device} {code}" for code in self._codes}
        down: set[int] = set()

        def report(now_down: set[int]) -> None:
            for code in down ^ now_down:
                self._on_change(names[code], code in now_down)
            down.symmetric_difference_update(down ^ now_down)

        with closing(self._open(set(names))) as device:
            self._opened()
            try:
                while not self._closed.is_set():
                    for event in device.read() if select.select([device], [], [], POLL_SECONDS)[0] else ():
                        if event.type == ecodes.EV_KEY and event.code in names and event.value != 2:  # 2 is a repeat
                            report(down | {event.code} if event.value else down - {event.code})
                        elif (event.type, event.code) == (ecodes.EV_SYN, ecodes.SYN_DROPPED):
                            report(down & set(device.active_keys()))
            except OSError:
                report(set())  # a clicker that goes out of range is not being held
                raise

    def _open(self, codes: set[int]) -> Any:
        from evdev import InputDevice, ecodes, list_devices

        if self._path.is_absolute():
            if fault := access_fault(self._path, "input device", "input/by-id/*event*"):
                raise DeviceError(fault)
            self._path = stable_name(self._path)
            return InputDevice(str(self._path))
        present = []
        for path in sorted(list_devices()):
            device = InputDevice(path)
            has_the_keys = codes & set(device.capabilities().get(ecodes.EV_KEY, ()))
            if has_the_keys and self._device.casefold() in device.name.casefold():
                return device
            present.append(device.name)
            device.close()
        others = f"or choose from {', '.join(present)}" if present else "and put this user in the `input` group"
        raise DeviceError(f"no input device named {self._device!r} has those keys: connect it, {others}")
