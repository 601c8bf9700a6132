"""What the page asks for."""

import asyncio
import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from importlib.resources import files
from typing import Any

from aiohttp import web

from algorithms.features.image import WHOLE_FRAME, encode_picture
from algorithms.soda.state_map import layout
from daemon.commands import Answer
from daemon.config.checking import schema
from daemon.core.audience import Plain
from daemon.core.loop import Loop
from daemon.errors import Refusal
from daemon.requests import read_request
from hw.sensors.card_camera import CardCamera
from hw.sensors.cards import CARDS

_FILES = {"": "text/html", "page.css": "text/css", "page.js": "text/javascript", "soda.js": "text/javascript"}
_CURVE_POINTS = 200


class Shared:
    """Made only on request, and at most once in that many `seconds`, however many pages ask."""

    def __init__(self, make: Callable[[], asyncio.Future[Any]], seconds: float = 0.1) -> None:
        self._make, self._seconds, self._made_at = make, seconds, -math.inf
        self._latest: asyncio.Future[Any] | None = None

    async def get(self) -> Any:
        if self._latest is None or (self._latest.done() and time.monotonic() - self._made_at > self._seconds):
            self._latest, self._made_at = self._make(), time.monotonic()
        return await asyncio.shield(self._latest)


class Api:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._frame = Shared(lambda: asyncio.ensure_future(asyncio.to_thread(self._encode_frame)))
        self._scene = Shared(lambda: asyncio.wrap_future(loop.call(self._look_around)))
        self._map = Shared(lambda: asyncio.wrap_future(loop.call(self._chart)), seconds=2)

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
        return web.json_response({**await self._scene.get(), "status": self._loop.status})

    async def _soda(self, _: web.Request) -> web.Response:
        return web.json_response(await self._map.get())

    async def _schema(self, _: web.Request) -> web.Response:
        return web.json_response(schema())

    async def _camera(self, _: web.Request) -> web.Response:
        jpeg = await self._frame.get()
        return web.Response(body=jpeg, content_type="image/jpeg") if jpeg else web.Response(status=204)

    async def _picture(self, request: web.Request) -> web.Response:
        def first_picture() -> bytes:
            learner = self._loop.robot.teaching.learner
            if (cue := learner.number(request.query.get("cue", ""))) is None or cue not in learner.cues:
                raise Refusal("there is no such cue")
            return learner.recogniser.media(cue)[0]

        return web.Response(body=await asyncio.wrap_future(self._loop.call(first_picture)), content_type="image/jpeg")

    async def _command(self, request: web.Request) -> web.Response:
        asked, answered = read_request(request.match_info["verb"], await request.read()), Future[Answer]()
        answered.set_running_or_notify_cancel()  # so that a page that goes away cannot cancel it
        self._loop.submit(asked, answered.set_result)
        answer = await asyncio.wrap_future(answered)
        return web.json_response(answer, status=200 if answer["ok"] else 400)

    def _encode_frame(self) -> bytes | None:
        frame = self._loop.devices.camera.frame(time.monotonic() - 0.2, 0.3)
        return encode_picture(frame.image, longest_side=480) if frame else None

    def _look_around(self) -> Plain:
        robot, camera = self._loop.robot, self._loop.devices.camera
        features, trial, practice = (
            robot.teaching.features,
            robot.teaching.learner.trainer.current,
            robot.roving.practice,
        )
        wait = self._loop.settings.config.otp.feedback_seconds
        return {
            "box": features.box if features and features.vectors and features.box != WHOLE_FRAME else None,
            "seconds_left": trial and max(0, min(wait, trial.deadline - self._loop.clock())),
            "feedback_seconds": wait,
            "performed": robot.teaching.performed,
            "cards": CARDS if isinstance(camera, CardCamera) else [],
            "card": camera.card if isinstance(camera, CardCamera) else None,
            "scene": practice and practice.world and practice.world.scene(),
            "has_camera": "camera" in self._loop.status["health"],
        }

    def _chart(self) -> Plain:
        if (practice := self._loop.robot.roving.practice) is None:
            raise Refusal("this robot has no base")
        prototypes, edges, visits = practice.learner.graph()
        progress = practice.learner.progress.get(practice.standing.task or "")
        curve = progress.smoothed() if progress else []
        return {
            "points": layout(prototypes).round(3).tolist(),
            "edges": edges,
            "visits": visits.tolist(),
            "curve": curve[:: 1 + len(curve) // _CURVE_POINTS],
        }
