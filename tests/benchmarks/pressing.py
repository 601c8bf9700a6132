"""The daemon, with a keyboard that is its standard input. It prints whether each press was obeyed."""

import sys
from unittest.mock import patch

from daemon.core.command import Request
from daemon.interfaces.buttons import Buttons
from daemon.interfaces.cli import main
from hw.controls.keys import Keys


def serve(keys):
    keys._opened()
    for code in sys.stdin:
        for down in True, False:
            keys._on_change(f"{keys._device} {code.strip()}", down)


def press(buttons, _, command):
    buttons._submit(Request(command), lambda answer: print(answer["ok"] or answer["error"], flush=True))


if __name__ == "__main__":
    with patch.object(Keys, "_serve", serve), patch.object(Buttons, "_send", press):
        main()
