"""`otp halt`. It must be quick, and must work with a config that has since been broken."""

from daemon.config.file import ConfigFile, resolved
from daemon.errors import Refusal
from hw.base.link import halt_once
from hw.create.driver import Create
from hw.devices import DeviceError
from hw.pioneer.driver import Pioneer


def halt(file: ConfigFile) -> bool:
    body = file.table.get("body", {})
    driver = {"pioneer": Pioneer, "create2": Create}.get(str(body.get("kind")).strip().lower())
    port = str(body.get("port", "/dev/ttyUSB0"))
    try:
        if driver:
            halt_once(driver(body.get("baud")), port if "://" in port else str(resolved(file.folder, port)))
    except DeviceError as error:
        raise Refusal(str(error)) from None
    return driver is not None
