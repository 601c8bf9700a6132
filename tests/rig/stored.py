"""State files and exports of released versions."""

import lzma
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures"


def unpack(packed, path):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(lzma.decompress((FIXTURES / packed).read_bytes()))
    return path
