"""From format 1, which 0.1.0 and 0.1.1 wrote, to format 2."""

from algorithms.snapshot import Snapshot


def upgrade(sections: dict[str, Snapshot]) -> None:
    sections.pop("answers", None)  # they do not say which command they answered
