"""The devices that the config names, opened."""

from collections.abc import Callable, Sequence

from daemon.config.model import Config
from hw.base.driver import Driver
from hw.base.link import Base
from hw.cameras.camera import Camera
from hw.cameras.sources import names_a_file, open_camera
from hw.controls.gpio import Inputs, Outputs
from hw.controls.keys import Keys
from hw.controls.reader import Reopening
from hw.create.driver import Create
from hw.pioneer.driver import Pioneer
from hw.sim.card_camera import CardCamera


def driver_of(config: Config) -> tuple[Driver, str]:
    """The physical base's driver, and its port's address."""
    body = config.body
    motors_off = config.state_directory / "motors-off"
    driver = Pioneer(body.baud, body.beams_inverted, motors_off) if body.kind == "pioneer" else Create(body.baud)
    return driver, body.port if "://" in body.port else str(config.path(body.port))


def camera_of(config: Config) -> Camera:
    if (source := config.camera.source) == "sim":
        return CardCamera(variation=0.0 if config.paper else 1.0)
    return open_camera(str(config.path(source)) if names_a_file(source) else source)


class Body:
    """A device that is missing is no error here: its health says so, and it is opened when it appears."""

    def __init__(
        self, config: Config, wake: Callable[[], None], on_button: Callable[[str, bool], None], devices: bool = True
    ) -> None:
        gpio, inputs, outputs = config.gpio, config.input_lines * devices, config.output_lines * devices
        physical = config.body.physical and devices
        self.base = Base(*driver_of(config), config.safety, wake, on_button) if physical else None
        self.camera = camera_of(config) if devices else CardCamera(variation=0)
        self.inputs = Inputs(gpio.chip, inputs, gpio.debounce_seconds, on_button) if inputs else None
        self.outputs = Outputs(gpio.chip, outputs) if outputs else None
        self.controls: list[Reopening] = [control for control in (self.inputs, self.outputs) if control]
        for device in dict.fromkeys(button.device for button in config.buttons if button.device and devices):
            codes = [button.code.upper() for button in config.buttons if button.device == device and button.code]
            self.controls.append(Keys(device, codes, on_button))
        self._buzzer = config.signals.buzzer

    def play(self, notes: Sequence[tuple[int, float]]) -> None:
        if self.base:
            self.base.play(notes)
        elif self.outputs and self._buzzer is not None:
            self.outputs.play(self._buzzer, rhythm(notes))

    def latch(self, stopped: bool) -> None:
        """From any thread."""
        if self.base:
            self.base.latch(stopped)
        if self.outputs and stopped:
            self.outputs.quiet()

    def health(self) -> dict[str, str | None]:
        base = {"base": self.base.fault() or self.base.blocked} if self.base else {}
        return base | {control.name: control.fault for control in self.controls}

    def close(self) -> None:
        for device in self.base, self.camera, *self.controls:
            if device:
                device.close()


def rhythm(notes: Sequence[tuple[int, float]]) -> list[float]:
    """A tune for what can only be on or off."""
    return [part * seconds for pitch, seconds in notes for part in ((0.8, 0.2) if pitch else (0, 1))][:-1]
