"""The answer to the latest command, so that a repeat of it is answered again and not applied again."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from algorithms.snapshot import Stored, key
from daemon.commands import Answer, Command
from daemon.requests import RequestId

LAST_ANSWER = "last_answer"
_REPEAT_SECONDS = 30.0  # long enough for a client to reconnect and send again


@dataclass(frozen=True)
class LastAnswer(Stored):
    """`situation` is whatever else must not have changed since, such as the mode."""

    request: str = key("request", "")
    answered_at: float = key("answered_at", 0.0)
    answer: dict[str, Any] = key("answer", factory=dict)

    @classmethod
    def of(cls, command: Command, situation: object, now: float, answer: Answer) -> "LastAnswer":
        return cls() if answer["id"] is None else cls(_request(command, answer["id"], situation), now, answer)

    def repeated(self, command: Command, request_id: RequestId, situation: object, now: float) -> Answer | None:
        recent = request_id is not None and abs(now - self.answered_at) < _REPEAT_SECONDS
        return self.answer if recent and self.request == _request(command, request_id, situation) else None


def _request(command: Command, request_id: RequestId, situation: object) -> str:
    return json.dumps([command.verb, vars(command), request_id, situation, _boot()], sort_keys=True)


@cache
def _boot() -> str:
    """The monotonic clock starts again at each boot."""
    return Path("/proc/sys/kernel/random/boot_id").read_text()
