"""Runs as the first process under QEMU: the camera, key and GPIO drivers on the kernel's virtual devices."""

import subprocess
import time
from pathlib import Path

from evdev import UInput, ecodes

from hw.controls.gpio import Inputs, Outputs
from hw.controls.keys import Keys
from hw.sensors.sources import open_camera


def eventually(check):
    deadline = time.monotonic() + 30
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def camera():
    source = open_camera("/dev/video0")
    assert "is missing" in source.fault()
    subprocess.run(["modprobe", "vivid"], check=True)
    first = source.frame(0, 60)
    second = source.frame(first.time, 30)
    assert first.image.std() > 30 and (first.image != second.image).any() and source.fault() is None
    source.close()
    return first.image.shape


def keys():
    heard = []
    reader = Keys("clicker", ["KEY_PAGEDOWN"], lambda *change: heard.append(change))
    for _ in range(2):  # the second time it has been unplugged
        eventually(lambda: reader.fault)
        with UInput({ecodes.EV_KEY: [ecodes.KEY_PAGEDOWN, ecodes.KEY_A]}, name="A Clicker") as clicker:
            eventually(lambda: reader.fault is None)
            for code, value in (ecodes.KEY_A, 1), *((ecodes.KEY_PAGEDOWN, value) for value in (1, 2, 0)):
                clicker.write(ecodes.EV_KEY, code, value)
                clicker.syn()
            eventually(lambda: len(heard) >= 2)
            assert heard == [("clicker KEY_PAGEDOWN", True), ("clicker KEY_PAGEDOWN", False)]
            heard.clear()
            clicker.write(ecodes.EV_KEY, ecodes.KEY_PAGEDOWN, 1)
            clicker.syn()
            eventually(lambda: heard)
        eventually(lambda: heard[1:] == [("clicker KEY_PAGEDOWN", False)])
        heard.clear()


def gpio():
    if not (chip := Path("/sys/kernel/config/gpio-sim/board")).parent.exists():
        return "skipped: there is no gpio-sim module"
    (chip / "bank").mkdir(parents=True)
    for name, value in ("bank/label", "pinctrl-sim"), ("bank/num_lines", "8"), ("live", "1"):
        (chip / name).write_text(value)
    lines, heard = next(Path("/sys/devices/platform").glob("gpio-sim*/gpiochip*")), []
    inputs = Inputs("pinctrl-*", [3], 0.2, lambda *change: heard.append(change))
    outputs, rival = Outputs("pinctrl-*", [5]), inputs.tried.wait(30) and Outputs("pinctrl-*", [3])
    assert rival.tried.wait(30) and "3 by otp" in rival.fault and not inputs.active
    for pull in "down", "up", "down", "up", "down":  # a bounce
        (lines / "sim_gpio3/pull").write_text(f"pull-{pull}")
    eventually(lambda: inputs.active == {3})
    (lines / "sim_gpio3/pull").write_text("pull-up")
    eventually(lambda: len(heard) >= 2)
    assert heard == [("gpio 3", True), ("gpio 3", False)]
    outputs.play(5, [1.0])
    for level in "10":
        eventually(lambda level=level: (lines / "sim_gpio5/value").read_text().strip() == level)
    return None


if __name__ == "__main__":
    for check in camera, keys, gpio:
        print(f"{check.__name__}: {check() or 'ok'}", flush=True)
    print("passed")
