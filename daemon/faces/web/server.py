"""Binding the page's port and the local socket. Failing at either leaves the robot running."""

import asyncio
import logging
import os

from aiohttp import web

from daemon.core.loop import Loop
from daemon.faces.web.api import Api
from daemon.faces.web.guard import guard, refusals
from daemon.faces.web.transfer import Transfer
from daemon.local import SOCKET, short_path
from daemon.requests import LARGEST_REQUEST

log = logging.getLogger(__name__)

_RETRY_SECONDS = 5


def serve(loop: Loop, token: str | None, faults: dict[str, str | None]) -> None:
    asyncio.run(_serve(loop, token, faults))


async def _runner(routes: list[web.RouteDef], *middlewares: object) -> web.AppRunner:
    app = web.Application(middlewares=[*middlewares, refusals], client_max_size=LARGEST_REQUEST)  # type: ignore[list-item]
    app.add_routes(routes)
    runner = web.AppRunner(app, access_log=None, keepalive_timeout=30, auto_decompress=False)
    await runner.setup()
    return runner


async def _serve(loop: Loop, token: str | None, faults: dict[str, str | None]) -> None:
    # Its log of a malformed request quotes the request, token and all.
    logging.getLogger("aiohttp.server").addFilter(lambda record: "http_exceptions" not in repr(record.exc_info))
    api, config = Api(loop), loop.settings.config.web
    path = loop.directory.path / SOCKET
    try:
        with short_path(path) as address:
            await web.UnixSite(await _runner(api.routes() + Transfer(loop).routes()), address).start()
        path.chmod(0o660)
    except OSError as error:
        faults["socket"] = f"cannot make {path}: {error.strerror}"
    page = await _runner(api.routes(), guard(token, config.names))
    while config.enabled and not page.addresses:
        site = web.TCPSite(page, config.host, config.port)
        try:
            await site.start()
        except OSError as error:
            await site.stop()
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            faults["page"] = f"cannot listen on {config.host}:{config.port} ({cause}): change web.port or web.host"
            await asyncio.sleep(_RETRY_SECONDS)
        else:
            host, port = page.addresses[0][:2]
            faults["page"], loop.page = None, f"http://{f'[{host}]' if ':' in host else host}:{port}/"
            log.info("the teaching page is at %s", loop.page)
    await asyncio.Future()
