"""Opening a base's serial port, for this process alone."""

import errno
import fcntl
import os
import socket
import termios
from pathlib import Path

from serial import Serial, serial_for_url

from hw.bodies.wheeled.driver import Driver, padded_halt
from hw.devices import DeviceError, access_fault, stable_name

PORT_ERRORS = (OSError, termios.error)
READ_SECONDS, _WRITE_SECONDS = 0.1, 0.2


class Port:
    """Remembers the device's stable name, so that it is found again under another number."""

    def __init__(self, address: str) -> None:
        self.address = address

    def open(self, baud: int) -> Serial:
        if is_device := "://" not in self.address:
            if fault := access_fault(Path(self.address), "serial port", "serial/by-id/*"):
                raise DeviceError(fault)
            self.address = str(stable_name(Path(self.address)))
        scheme = "" if is_device else self.address.partition("://")[0].lower()
        write_timeout = None if scheme == "rfc2217" else _WRITE_SECONDS  # pyserial has no such limit there
        try:
            port = serial_for_url(self.address, baud, timeout=READ_SECONDS, write_timeout=write_timeout, exclusive=True)
        except (OSError, ValueError) as error:
            if getattr(error, "errno", None) in (errno.EBUSY, errno.EAGAIN):
                raise DeviceError(f"serial port {self.address} is in use: close the other program") from None
            raise DeviceError(f"serial port {self.address} does not open: {error}") from None
        # pyserial's lock is only advisory. The kernel's would outlive us on a pty, whose other end stays open.
        if is_device and not os.path.realpath(self.address).startswith("/dev/pts/"):
            fcntl.ioctl(port.fileno(), termios.TIOCEXCL)
        if scheme == "socket":  # or a stop would wait for the acknowledgement of the packet before it
            with socket.socket(fileno=os.dup(port.fileno())) as link:
                link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return port


def descriptor(port: Serial) -> int:
    """pyserial's RFC 2217 client has no `fileno`. Its socket passes on every byte but 255 unchanged."""
    return getattr(port, "_socket", port).fileno()


def receive(port: Serial) -> bytes:
    """Whatever has come, waiting a moment for the first byte."""
    data = port.read(1)
    while data and len(data) < 4096 and (waiting := port.in_waiting):
        data += port.read(waiting)
    return data


def halt_once(driver: Driver, address: str) -> None:
    """Halts a base that a dead process left moving."""
    try:
        with Port(address).open(driver.baud) as line:
            line.write(2 * padded_halt(driver) + b"".join(driver.disconnect()))
            line.flush()
    except PORT_ERRORS as error:
        raise DeviceError(f"{address} failed: {error}") from None
