"""What the control loop tells the faces."""

from typing import Any

Plain = dict[str, Any]


class Listener:
    """Called from the control loop, so no method may block. What it is given is never changed afterwards."""

    def on_status(self, status: Plain) -> None: ...

    def on_config(self, config: Plain) -> None: ...

    def on_event(self, event: Plain) -> None: ...

    def on_message(self, topic: str, payload: str) -> None:
        """An action's own MQTT message."""

    def on_picture(self, jpeg: bytes) -> None:
        """Of a cue that is acted on, and only where the owner has turned that on."""

    def on_progress(self, now: float) -> None:
        """The loop has gone round."""

    def health(self) -> dict[str, str | None]:
        """By part: what is wrong, or None."""
        return {}


class Audience(list[Listener]):
    """Events wait for `flush`, so that whoever hears of one finds it in the status too."""

    def __init__(self) -> None:
        self.news: list[Plain] = []

    def event(self, kind: str, **fields: Any) -> None:
        self.news.append({"type": kind, **fields})

    def flush(self) -> None:
        news, self.news = self.news, []
        for event in news:
            for listener in self:
                listener.on_event(event)
