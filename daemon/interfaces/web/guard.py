"""Who may use the page: only itself, by a name of this machine, and with the token."""

import hmac
import ipaddress
import re
import socket
from collections.abc import Callable, Sequence
from urllib.parse import quote, unquote, urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from daemon.common.answers import refused
from daemon.common.errors import Refusal
from daemon.core.commands.parsing import LARGEST_REQUEST

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_ASK_FOR_TOKEN = """<!doctype html><meta name="viewport" content="width=device-width"><title>otp</title>
<form action="/"><label>Token <input name="token" type="password" autofocus></label> <button>Open</button></form>
<p>On the robot, <code>otp page</code> prints a link that carries the token.</p>"""


@web.middleware
async def refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refusal as refusal:
        return _refuse(400, str(refusal))
    except web.HTTPRequestEntityTooLarge:
        return _refuse(413, f"the request is too large: at most {LARGEST_REQUEST} bytes")


def guard(current_token: Callable[[], str | None], names: Sequence[str]) -> Middleware:
    own = socket.gethostname().lower()
    hosts = {"localhost", own, f"{own}.local", *map(str.lower, names)}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        response: web.StreamResponse | None = _refuse_cross_site(request, hosts)
        if response is None:
            response = _refuse_without_token(request, current_token())
        if response is None:
            response = await handler(request)
        response.headers.update(_HEADERS)
        return response

    return check


def _refuse(status: int, why: str) -> web.Response:
    return web.json_response(refused(None, why), status=status)


def _refuse_cross_site(request: web.Request, hosts: set[str]) -> web.Response | None:
    headers, host = request.headers, request.headers.get("Host", "")
    try:
        if (name := urlsplit(f"//{host}").hostname or "") not in hosts:
            ipaddress.ip_address(name)
    except ValueError:
        return _refuse(403, "this is not one of the robot's names: use its address, or add the name to web.names")
    opening_the_page = request.method == "GET" and request.path == "/"
    other_site = headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none") and not opening_the_page
    if other_site or headers.get("Origin", f"//{host}").partition("//")[2] != host:
        return _refuse(403, "another site may not use the robot")
    if request.method not in ("GET", "HEAD") and "X-Otp" not in headers:
        return _refuse(403, "a command needs the header X-Otp")
    return None


def _refuse_without_token(request: web.Request, token: str | None) -> web.Response | None:
    def is_token(given: str) -> bool:
        return token is not None and hmac.compare_digest(given.encode(errors="replace"), token.encode())

    # A browser shares cookies between the ports of a host, and each robot has a port of its own.
    cookie = "otp-" + "".join(re.findall(r":([0-9]+)$", request.headers["Host"]))
    if request.path == "/" and is_token(given := request.query.get("token", "")):
        response = web.Response(status=303, headers={"Location": "/"})
        response.set_cookie(cookie, quote(given), max_age=365 * 86_400, httponly=True, samesite="Lax")
        return response
    bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
    if is_token(unquote(request.cookies.get(cookie, ""))) or is_token(bearer):
        return None
    if request.path == "/":
        return web.Response(status=401, text=_ASK_FOR_TOKEN, content_type="text/html")
    return _refuse(401, "the token is missing or wrong: `otp page` prints a link that carries it")
