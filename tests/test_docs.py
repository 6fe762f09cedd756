"""The manual's code runs, its commands parse, and its links lead somewhere."""

import multiprocessing
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from schwimmen_agents.cli import build_parser
from schwimmen_agents.training import TrainConfig

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_code_runs(page, tmp_path):
    script = []
    for block in blocks(page, "python"):
        if named := re.match(r"# file: (\S+)", block):
            (tmp_path / named[1]).write_text(block)
        else:
            script.append(block.replace("learn(200_000)", "learn(2_000)"))  # benchmarks/own_algorithm.py has it whole
    # Each page gets a process of its own, from a server that has spent the seconds to import PyTorch.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["sb3_contrib", "torch._dynamo", "numba", "scipy.stats"])
    opening = f"import os, sys; os.chdir({str(tmp_path)!r}); sys.path.insert(0, ''); sys.stderr = open('err', 'w')"
    process = context.Process(target=exec, args=("\n".join([opening, *script]), {"__name__": "__main__"}))
    process.start()
    process.join()
    assert process.exitcode == 0, (tmp_path / "err").read_text()


def test_the_commands_parse():
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines()]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if re.match(r"(\.venv/bin/)?schwimmen ", line)]
    assert len(commands) > 20
    for command in commands:
        assert callable(build_parser().parse_args(command).run)


def test_the_training_pages_configuration_is_valid(tmp_path):
    (tmp_path / "run.toml").write_text(blocks(ROOT / "docs/training.md", "toml")[0])
    assert len(TrainConfig.from_file(tmp_path / "run.toml").tables) == 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, section in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if section:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert section in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_start_page_lists_every_page():
    start = (ROOT / "docs/index.md").read_text()
    assert [page.name for page in PAGES[1:] if f"({page.name})" not in start] == ["index.md"]


def test_help_and_the_game_import_nothing_heavy():
    code = """
import sys
from schwimmen_agents.cli import build_parser
build_parser()
assert not {"numba", "numpy", "torch"} & sys.modules.keys()
import schwimmen_env
assert not {"torch", "matplotlib", "pyspiel"} & sys.modules.keys()
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
