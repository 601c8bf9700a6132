"""An MQTT broker inside this process, on loopback."""

import asyncio
import logging
import socket
import threading
import warnings
from concurrent.futures import Future


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def start_broker(password: str) -> int:
    """Gives its port. It lasts as long as the process."""
    from amqtt.broker import Broker

    for library in "amqtt", "transitions", "asyncio":  # they log each client that leaves as an error
        logging.getLogger(library).setLevel(logging.CRITICAL)
    port, started = free_port(), Future[None]()
    config = {
        "listeners": {"default": {"type": "tcp", "bind": f"127.0.0.1:{port}"}},
        "plugins": {"daemon.interfaces.demo.login.PasswordCheck": {"password": password}},
    }

    async def serve() -> None:
        with warnings.catch_warnings(action="ignore"):
            await Broker(config).start()
        started.set_result(None)
        await asyncio.Future()

    threading.Thread(target=asyncio.run, args=(serve(),), daemon=True).start()
    started.result(timeout=30)
    return port
