"""`otp emulate`."""

import signal
import sys
from contextlib import closing, suppress
from pathlib import Path

from daemon.common.errors import refusing
from daemon.interfaces.cli.output import say
from hw.bodies.kinds import KINDS, load_class
from hw.bodies.sim.chassis import Chassis
from hw.bodies.sim.emulated_robot import EmulatedRobot


def emulate(kind: str, folder: Path, speedup: float, as_json: bool) -> None:
    chassis, config = Chassis(), folder / "otp.toml"
    with refusing(f"cannot use {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        robot = EmulatedRobot(load_class(KINDS[kind].emulator)(chassis), folder, speedup)
        if not config.exists():
            body = f'[body]\nkind = "{kind}"\nport = "{robot.port.name}"\n'
            config.write_text(f'{body}\n[camera]\nsource = "{robot.picture.name}"\n')
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with closing(robot), suppress(KeyboardInterrupt):
        files = {"port": str(robot.port), "camera": str(robot.picture), "config": str(config)}
        keys = "Enter puts the robot and the pucks back; Ctrl-C ends."
        say(as_json, files, f"In another terminal: otp run --config {config}", keys)
        for _ in sys.stdin:
            chassis.put_back()
        signal.pause()
