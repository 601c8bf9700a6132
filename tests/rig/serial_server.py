"""An emulated base behind a serial-to-network server."""

import select
import socket
import threading
from contextlib import suppress
from types import SimpleNamespace

import serial.rfc2217


def serial_server(cleanup, controller, scheme):
    """Gives its address."""
    listener = cleanup(socket.create_server(("127.0.0.1", 0)))
    threading.Thread(target=_serve, args=(listener, controller, scheme), daemon=True).start()
    return f"{scheme}://127.0.0.1:{listener.getsockname()[1]}"


def _serve(listener, controller, scheme):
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
