"""The daemon, with a keyboard that is its standard input. It prints whether each press was obeyed."""

import sys
from unittest.mock import patch

from daemon.cli import main
from daemon.core.loop import Loop
from daemon.requests import Request
from hw.controls.keys import Keys


def serve(keys):
    keys._opened()
    for code in sys.stdin:
        for down in True, False:
            keys._on_change(f"{keys._device} {code.strip()}", down)


def press(loop, command, _):
    loop.submit(Request(command), lambda answer: print(answer["ok"] or answer["error"], flush=True))


if __name__ == "__main__":
    with patch.object(Keys, "_serve", serve), patch.object(Loop, "_press", press):
        main()
