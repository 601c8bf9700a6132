"""The list of subcommands."""

import typer

from daemon.cli import tools, verbs
from daemon.commands import COMMANDS


def build(chosen: list[str]) -> typer.Typer:
    """With only the chosen subcommand, if that is one: typer takes a while over each."""
    app = typer.Typer(
        help="The robot you train like a dog.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)
    robot = {verb: verbs.subcommand(command) for verb, command in COMMANDS.items()} | verbs.SPECIAL
    panels = {"On this machine": tools.TOOLS, "To a running robot": robot}
    known = any(name in panel for panel in panels.values() for name in chosen)
    for title, panel in panels.items():
        for name, function in panel.items():
            if name in chosen or not known:
                app.command(name, rich_help_panel=title)(function)
    return app
