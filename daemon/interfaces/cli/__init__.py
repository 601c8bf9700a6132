"""The `otp` command. Each subcommand imports what it needs when it runs, so that the quick ones start quickly."""

import json
import os
import sys

import click

from daemon.common.errors import ConfigError, Refusal
from daemon.interfaces.cli import tools, verbs
from daemon.interfaces.cli.output import printable


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # on small arrays, more threads only burn time
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")  # or each retry of a camera would add a line to the log
    try:
        commands = [*tools.TOOLS, *verbs.VERBS]
        click.Group("otp", commands, help="The robot you train like a dog.")(prog_name="otp")
    except Refusal as refusal:
        if "--json" in sys.argv:
            print(json.dumps({"ok": False, "error": str(refusal)}))
        print("\n".join(f"otp: {printable(line)}" for line in str(refusal).splitlines()), file=sys.stderr)
        sys.exit(2 if isinstance(refusal, ConfigError) else 1)
