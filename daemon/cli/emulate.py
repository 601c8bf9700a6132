"""`otp emulate`."""

import signal
import sys
from contextlib import closing, suppress
from pathlib import Path

from daemon.cli.output import say
from daemon.errors import Refusal
from hw.create.emulator import CreateEmulator
from hw.pioneer.emulator import PioneerEmulator
from hw.sim.chassis import Chassis
from hw.sim.stage import Stage


def emulate(kind: str, folder: Path, haste: float, as_json: bool) -> None:
    chassis, config = Chassis(), folder / "otp.toml"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        stage = Stage(PioneerEmulator(chassis) if kind == "pioneer" else CreateEmulator(chassis), folder, haste)
        if not config.exists():
            config.write_text(
                f'[body]\nkind = "{kind}"\nport = "{stage.port.name}"\n\n[camera]\nsource = "{stage.picture.name}"\n'
            )
    except OSError as error:
        raise Refusal(f"cannot use {folder}: {error.strerror}") from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with closing(stage), suppress(KeyboardInterrupt):
        say(
            as_json,
            {"port": str(stage.port), "camera": str(stage.picture), "config": str(config)},
            f"In another terminal: otp run --config {config}",
            "Enter puts the robot and the pucks back; Ctrl-C ends.",
        )
        for _ in sys.stdin:
            chassis.put_back()
        signal.pause()
