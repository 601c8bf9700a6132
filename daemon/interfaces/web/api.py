"""What the page asks for."""

import asyncio
import math
import time
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from aiohttp import web

from algorithms.features.image import encode_picture
from algorithms.soda.state_map import layout
from daemon.common.answers import Answer, Plain
from daemon.common.errors import Refusal
from daemon.common.names import find
from daemon.config.checking import schema
from daemon.core.commands.parsing import read_request
from daemon.core.loop import Loop

_FILES = {"": "text/html", "page.css": "text/css", "page.js": "text/javascript", "soda.js": "text/javascript"}
_CURVE_POINTS = 200


class Cached:
    """Made only on request, and at most once in that many `seconds`, however many pages ask."""

    def __init__(self, make: Callable[[], Any], seconds: float = 0.1) -> None:
        self._make, self._seconds, self._made_at = make, seconds, -math.inf
        self._latest: asyncio.Future[Any] | None = None

    async def get(self) -> Any:
        if self._latest is None or (self._latest.done() and time.monotonic() - self._made_at > self._seconds):
            self._latest, self._made_at = asyncio.ensure_future(asyncio.to_thread(self._make)), time.monotonic()
        return await asyncio.shield(self._latest)


class Api:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._frame = Cached(self._encode_frame)
        self._map = Cached(self._chart, seconds=2)

    def routes(self) -> list[web.RouteDef]:
        return [
            *(web.get(f"/{name}", self._file) for name in _FILES),
            web.get("/api/view", self._view),
            web.get("/api/frame", self._camera),
            web.get("/api/picture", self._picture),
            web.get("/api/soda", self._soda),
            web.get("/api/schema", self._schema),
            web.post("/api/cmd/{verb}", self._command),
        ]

    async def _file(self, request: web.Request) -> web.Response:
        name = request.path[1:]
        return web.Response(
            text=(files(__package__) / "page" / (name or "index.html")).read_text("utf-8"), content_type=_FILES[name]
        )

    async def _view(self, _: web.Request) -> web.Response:
        view, cards = self._loop.view, self._loop.devices.card_camera
        wait, deadline = view.config.otp.feedback_seconds, view.feedback_deadline
        content = {
            "status": view.status,
            "box": view.box,
            "seconds_left": None if deadline is None else max(0, min(wait, deadline - self._loop.clock())),
            "feedback_seconds": wait,
            "performed": view.performed,
            "cards": cards.cards if cards else [],
            "card": cards and cards.card,
            "scene": view.scene,
            "has_camera": "camera" in view.status["health"],
        }
        return web.json_response(content)

    async def _soda(self, _: web.Request) -> web.Response:
        return web.json_response(await self._map.get())

    async def _schema(self, _: web.Request) -> web.Response:
        return web.json_response(schema())

    async def _camera(self, _: web.Request) -> web.Response:
        jpeg = await self._frame.get()
        return web.Response(body=jpeg, content_type="image/jpeg") if jpeg else web.Response(status=204)

    async def _picture(self, request: web.Request) -> web.Response:
        gallery = self._loop.view.gallery
        media = gallery[find("cue", request.query.get("cue", ""), gallery)]
        examples = {str(number): file for number, file in enumerate(media.files, 1)}
        return web.Response(
            body=examples[find("example", request.query.get("example", "1"), examples)], content_type=media.content_type
        )

    async def _command(self, request: web.Request) -> web.Response:
        asked = read_request(request.match_info["verb"], await request.read())
        return answer_response(await asyncio.wrap_future(self._loop.ask(asked)))

    def _encode_frame(self) -> bytes | None:
        frame = self._loop.devices.camera.frame(time.monotonic() - 0.2, 0.3)
        return encode_picture(frame.image, longest_side=480) if frame else None

    def _chart(self) -> Plain:
        if (chart := self._loop.view.soda_chart) is None:
            raise Refusal("this robot has no base")
        curve = chart.progress.smoothed()
        return {
            "points": layout(chart.prototypes).round(3).tolist(),
            "edges": chart.edges,
            "visits": chart.visits.tolist(),
            "curve": curve[:: 1 + len(curve) // _CURVE_POINTS],
        }


def answer_response(answer: Answer) -> web.Response:
    return web.json_response(answer, status=200 if answer["ok"] else 400)
