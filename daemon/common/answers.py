"""The shape of a command's answer."""

from typing import Any

Plain = dict[str, Any]  # what JSON can hold
Answer = Plain
RequestId = str | int | float | None


def refused(request_id: RequestId, cause: object) -> Answer:
    return {"ok": False, "id": request_id, "error": str(cause)}
