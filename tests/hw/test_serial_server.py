"""A base behind a serial-to-network server, by both of pyserial's protocols."""

import select
import socket
import threading
from contextlib import suppress
from types import SimpleNamespace

import pytest
import serial.rfc2217

from daemon.config.devices import Safety
from hw.base.link import Base
from hw.base.moves import Move
from hw.pioneer.driver import Pioneer
from hw.pioneer.emulator import PioneerEmulator
from hw.sim.chassis import Chassis
from tests.rig.broker import eventually


def serve(listener, controller, scheme):
    with listener.accept()[0] as link, suppress(ConnectionError):
        telnet = scheme == "rfc2217" and serial.rfc2217.PortManager(
            serial.serial_for_url("loop://"), SimpleNamespace(write=link.sendall)
        )
        while True:
            if not select.select([link], [], [], controller.cycle_seconds / 2)[0]:
                reply = controller.cycle()
            elif data := link.recv(4096):
                reply = controller.feed(b"".join(telnet.filter(data)) if telnet else data)
            else:
                return
            link.sendall(b"".join(telnet.escape(reply)) if telnet else reply)


@pytest.mark.parametrize("scheme", ["socket", "rfc2217"])
def test_it_drives_over_a_url(cleanup, scheme):
    listener, controller = cleanup(socket.create_server(("127.0.0.1", 0))), PioneerEmulator(Chassis())
    threading.Thread(target=serve, args=(listener, controller, scheme), daemon=True).start()
    address = f"{scheme}://127.0.0.1:{listener.getsockname()[1]}"
    base = cleanup(Base(Pioneer(), address, Safety(), lambda: None, lambda *_: None))
    eventually(lambda: base.heartbeat() or base.fault() is None)
    run = base.start([Move("drive", 0.2)])
    eventually(lambda: base.heartbeat() or run.ended)
    assert run.fault is None and controller.chassis.travelled == pytest.approx(0.2, abs=0.07)
