"""The config's sections about the robot's body."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import field_validator, model_validator

from daemon.config.section import AnyCase, Line, Section, host_name, key
from hw.bodies import body
from hw.bodies.kinds import KIND_NAMES, KINDS, WORLD_NAMES, load_class

KindName = Annotated[Literal[KIND_NAMES], AnyCase]  # type: ignore[valid-type]
WorldName = Annotated[Literal[WORLD_NAMES], AnyCase]  # type: ignore[valid-type]


_SECRET_IN_ADDRESS = re.compile(r"://[^/]*:[^/]*@|(pass|password|passwd|pwd|token)=(?!\{password\})[^&]", re.IGNORECASE)


class Camera(Section):
    source: str = key(
        "/dev/video0",
        "A V4L2 device, `picamera`, an `rtsp://` or `http://` address, a video file, one picture file, or `sim`.",
        min_length=1,
    )
    width: int | None = key(
        None, "Pixels. Without it, 640 from a device, and other sources as they come.", ge=64, le=4096
    )
    height: int | None = key(None, "Pixels. Without it, 480 from a device.", ge=64, le=4096)
    rate: float | None = key(None, "The most frames a second. Without it, 15 from a device.", ge=2, le=120)
    rotation: Literal[0, 90, 180, 270] = key(0, "Degrees to turn each frame clockwise.")
    mirror: bool = key(False, "Swap left and right, after the rotation.")
    user: str | None = key(None, "A network camera's user name.")
    password_file: str | None = key(None, "Holds its password. The systemd credential `camera-password` comes first.")

    @field_validator("source")
    @classmethod
    def _is_a_source(cls, source: str) -> str:
        """No message quotes an address, since it may hold a password."""
        if "://" not in source:
            return "sim" if source.strip().lower() == "sim" else source
        if _SECRET_IN_ADDRESS.search(source):
            raise ValueError("the address would publish its password: use camera.user and camera.password_file")
        try:
            parts = urlsplit(source.strip())
            if parts.scheme in ("rtsp", "http") and parts.hostname and parts.port != 0 and host_name(parts.hostname):
                return parts.geturl()
        except ValueError:
            pass
        raise ValueError("a network camera's address is rtsp://host[:port]/path or http://host[:port]/path")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.width is None) != (self.height is None):
            raise ValueError("width and height go together")
        if self.password_file and not (self.user or "@" in self.source or "{password}" in self.source):
            raise ValueError("password_file needs user")
        return self


class Body(Section):
    kind: KindName = key("none", "What the robot moves with.")
    world: WorldName = key("gripper", "The world of `sim`.")
    random_sides: bool = key(False, "In the gripper world, either puck may start on the left.")
    render: bool = key(False, "In the gripper world, draw camera frames and find the blobs in them.")
    env: str | None = key(None, "The world of `gym`, as `gymnasium.make` takes it.")
    port: str = key("/dev/ttyUSB0", "A serial device or a pyserial URL.", min_length=1)
    baud: int | None = key(
        None, "Without it, 115200 for a Create, and each of a Pioneer's rates in turn.", ge=300, le=4_000_000
    )
    beams_inverted: bool = key(False, "For a Pioneer whose beams read as broken while they are clear.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        self.body_class.check_settings(self)
        return self

    @property
    def body_class(self) -> type[body.Body]:
        return load_class((KINDS.get(self.kind) or KINDS[f"{self.kind}/{self.world}"]).body)

    @property
    def physical(self) -> bool:
        return self.body_class.physical


class Safety(Section):
    max_speed: float = key(0.2, "Metres a second.", ge=0.03, le=0.5)
    max_turn_rate: float = key(45, "Degrees a second.", ge=15, le=120)
    max_travel: float = key(3.5, "Metres from where a person last started or resumed it.", gt=0, le=100)
    min_clearance: float = key(0.25, "Metres that sonar must show free in the direction of travel.", ge=0, le=2)
    min_volts: float | None = key(
        None, "Below this, it halts. Without it, 11.2 for a Pioneer and 12.8 for a Create.", ge=0
    )
    max_stalls: int = key(4, "Stalls or bumps in a row before it waits for help.", ge=1, le=20)
    resume_motion: bool = key(False, "After a restart, let a physical base go on with nobody's go-ahead.")


class Colour(Section):
    hue: float = key(..., "Degrees round the colour wheel: red 0, green 120, blue 240.", ge=0, le=360)
    hue_range: float = key(20, "Degrees to each side.", gt=0, le=90)
    min_saturation: float = key(0.45, "0 to 1.", ge=0, le=1)
    min_value: float = key(0.15, "0 to 1.", ge=0, le=1)


class Colours(Section):
    red: Colour = key(Colour.model_construct(hue=0.0), "The red puck.")
    green: Colour = key(Colour.model_construct(hue=120.0), "The goal wall.")
    blue: Colour = key(Colour.model_construct(hue=230.0), "The blue puck.")


class Gpio(Section):
    chip: str = key("pinctrl-*", "The chip's label, as `gpiodetect` shows it; `*` stands for any text.")
    debounce_seconds: float = key(0.01, "How long a line must be steady.", ge=0, le=0.2)
    outer_beam: Line | None = key(None, "A break beam's line, low while the beam is broken.")
    inner_beam: Line | None = key(None, "The line of the inner beam.")


class Signals(Section):
    led: Line | None = key(None, "The GPIO line of an LED that signals the mode, a cue seen and the action tried.")
    buzzer: Line | None = key(None, "The line of an active buzzer that does the same, and barks.")
    base_beeper: bool = key(False, "Signal on the base's own beeper too.")


class Button(Section):
    gpio: Line | None = key(None, "The line of a button to ground.")
    base: Annotated[Literal["clean", "spot", "dock", "minute", "hour", "day"] | None, AnyCase] = key(
        None, "A button on a Create."
    )
    device: str | None = key(None, "A keyboard, clicker or gamepad: its path under /dev/input, or its name.")
    code: str | None = key(None, "Its key, such as `KEY_PAGEDOWN` or `BTN_SOUTH`.")
    press: str | None = key(None, "A command and its arguments, such as `reward` or `mode train`.")
    hold: str | None = key(None, "The command for a press of one second.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        self.only_one_of("gpio", "base", "device")
        if (self.device is None) != (self.code is None):
            raise ValueError("device and code go together")
        if not (self.press or self.hold):
            raise ValueError("give press, hold or both")
        return self

    @property
    def source(self) -> str:
        """As the device's reader names it."""
        if self.gpio is not None:
            return f"gpio {self.gpio}"
        return f"base {self.base}" if self.base else f"{self.device} {(self.code or '').upper()}"
