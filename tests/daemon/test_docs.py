import re
import tomllib

import pytest

from daemon.config.checking import checked
from daemon.config.file import ConfigFile
from tests.rig.reference import DOCS, pages

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]


def test_the_references_are_current():
    for path, text in pages():
        assert path.suffix == ".json" or path.read_text() == text, "run `make docs`"


def test_the_published_schema_has_every_key():
    (path, text), pattern = list(pages())[-1], r'"(\w+)":\{"(?:anyOf|\$ref|default)'
    assert re.findall(pattern, path.read_text()) == re.findall(pattern, text), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_are_valid_and_links_lead_somewhere(page):
    for example in re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL):
        checked(ConfigFile(), tomllib.loads(example))
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
