"""Keeps the machine's other users out of the demo's broker."""

import hmac
from dataclasses import dataclass

from amqtt.plugins.base import BaseAuthPlugin
from amqtt.session import Session


class PasswordCheck(BaseAuthPlugin):  # type: ignore[misc]
    """Admits whoever has the one password."""

    @dataclass
    class Config:
        password: str

    async def authenticate(self, *, session: Session) -> bool:
        return hmac.compare_digest((session.password or "").encode(), self._get_config_option("password").encode())
