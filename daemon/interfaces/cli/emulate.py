"""`otp emulate`."""

import signal
import sys
from contextlib import closing, suppress
from pathlib import Path

from daemon.common.errors import Refusal
from daemon.interfaces.cli.output import say
from hw.bodies.kinds import KINDS, load_class
from hw.bodies.sim.chassis import Chassis
from hw.bodies.sim.emulated_robot import EmulatedRobot


def emulate(kind: str, folder: Path, speedup: float, as_json: bool) -> None:
    chassis, config = Chassis(), folder / "otp.toml"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        robot = EmulatedRobot(load_class(KINDS[kind].emulator)(chassis), folder, speedup)
        if not config.exists():
            config.write_text(
                f'[body]\nkind = "{kind}"\nport = "{robot.port.name}"\n\n[camera]\nsource = "{robot.picture.name}"\n'
            )
    except OSError as error:
        raise Refusal(f"cannot use {folder}: {error.strerror}") from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with closing(robot), suppress(KeyboardInterrupt):
        say(
            as_json,
            {"port": str(robot.port), "camera": str(robot.picture), "config": str(config)},
            f"In another terminal: otp run --config {config}",
            "Enter puts the robot and the pucks back; Ctrl-C ends.",
        )
        for _ in sys.stdin:
            chassis.put_back()
        signal.pause()
