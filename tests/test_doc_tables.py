"""The tables in the docs are those that the code gives today."""

import runpy
from pathlib import Path

import pytest

SCRIPT = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "make_tables.py"))


@pytest.mark.parametrize("page", SCRIPT["PAGES"], ids=lambda page: page.name)
def test_a_page_is_current(page):
    written = page.read_text(encoding="utf-8")
    assert written == SCRIPT["with_current_tables"](written), "run: python docs/make_tables.py"


def test_every_table_stands_in_a_page_once():
    marks = [mark for page in SCRIPT["PAGES"] for mark in SCRIPT["MARKED_TABLE"].findall(page.read_text("utf-8"))]
    assert sorted(name for _, name, _ in marks) == sorted(SCRIPT["TABLES"])
