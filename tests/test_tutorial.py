"""The tutorial runs in a real kernel, and what it has stored is fit for the site."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FILE = Path(__file__).parents[1] / "docs/tutorial.ipynb"
SMALL_BUDGETS = {
    r"games=[\d_]+": "games=4",
    r"learn\([\d_]+": "learn(1",
    r"range\((10|1, 21)\)": "range(1)",
    r"worst=1": "worst=1, rollouts=16",
}


@pytest.fixture
def notebook():
    return nbformat.read(FILE, as_version=4)


def cells(notebook, kind):
    return [cell for cell in notebook.cells if cell.cell_type == kind]


def kinds_of_output(notebook):
    """By cell. Standard error is left out, since a first run says there that it compiles."""
    return [
        {kind for it in cell.outputs for kind in it.get("data") or [it.name]} - {"stderr"}
        for cell in cells(notebook, "code")
    ]


def test_every_cell_runs_and_shows_what_the_page_shows(notebook, tmp_path):
    stored = kinds_of_output(notebook)
    for pattern, small in SMALL_BUDGETS.items():
        assert any(re.search(pattern, cell.source) for cell in cells(notebook, "code")), pattern
        for cell in cells(notebook, "code"):
            cell.source = re.sub(pattern, small, cell.source)
    NotebookClient(notebook).execute(cwd=tmp_path)  # raises if a cell does
    assert kinds_of_output(notebook) == stored


def test_the_stored_outputs_are_those_of_one_clean_run(notebook):
    code = cells(notebook, "code")
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not [it for cell in code for it in cell.outputs if it.output_type == "error" or it.get("name") == "stderr"]
    assert FILE.stat().st_size < 300_000


def test_the_links_lead_to_pages(notebook):
    targets = [target for cell in cells(notebook, "markdown") for target in re.findall(r"\]\((.*?)\)", cell.source)]
    assert targets and all((FILE.parent / target).is_file() for target in targets)
