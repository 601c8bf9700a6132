"""`otp`, with GPIO outputs whose levels are written to the file that $PINS names."""

import json
import os
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

from daemon.interfaces.cli import main
from hw.controls import gpio


def set_values(levels):
    file = Path(os.environ["PINS"])
    (partial := file.with_suffix(".next")).write_text(json.dumps([line for line, high in levels.items() if high.value]))
    partial.replace(file)


gpio._request = lambda *_, **__: nullcontext(SimpleNamespace(set_values=set_values))
main()
