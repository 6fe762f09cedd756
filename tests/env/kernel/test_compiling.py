"""The kernel without the compiler, after an edit, and in a read-only folder."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import schwimmen_env

TESTS = Path(__file__).parents[2] / "helpers"

GAMES = """
import zlib
from random import Random

import gymnasium
import numpy as np

from random_games import play_on, random_actions, random_options, step_bytes
from schwimmen_env import BatchEnv, schwimmen_v0
from schwimmen_env.kernel.rebuild import deal_unseen, rebuild

for seed in range(8):
    options, generator = random_options(Random(seed), 2 + seed % 8), np.random.default_rng(seed)
    env = schwimmen_v0.env(**options)
    env.reset(seed=2**63 - 1 - seed)
    seen = [play_on(env, Random(seed), 40), env.state().tobytes()]
    batch = BatchEnv(2, **options, seed=seed)
    step = batch.reset()
    for _ in range(25):
        step = batch.step(random_actions(generator, step.action_mask))
        seen += [step_bytes(step), batch.draws().tolist(), step.showdowns.scores.tolist()]
    guess = batch.save()
    rebuild(step.observation[0], guess[0])
    deal_unseen(guess[0], seed)
    seen.append(step_bytes(batch.restore(guess)))
    one = gymnasium.make("Schwimmen-v0", **options, opponent=["greedy", "random"][seed % 2])
    seen.append(one.reset(seed=seed)[0].tobytes())
    print(zlib.crc32(repr(seen).encode()))
"""

CHOICES = """
import zlib
from positions import positions
from schwimmen_agents import load_player
from schwimmen_env.features.rows import feature_bytes

for seats, rules in (2, "standard"), (3, "pagat"), (6, "french"):
    seen = positions(seats, rules, games=2, steps=15)
    for name in "counter", "champion:1", "champion:2":
        print(load_player(name, deterministic=True).act(*seen).tolist())
    print(zlib.crc32(feature_bytes(seen[0], True, None, True, True).tobytes()))
"""

CALLER = """
from schwimmen_env.kernel.jit import compiled
from schwimmen_env.kernel.scoring import half_points

@compiled
def doubled_score(hand):
    return half_points(hand)
"""

CALLERS_CALLER = """
from caller import doubled_score
from reader import offset
from schwimmen_env.kernel.jit import compiled

@compiled
def three_sevens():
    return doubled_score(0x010101) + 0

print(three_sevens(), sum(three_sevens.stats.cache_hits.values()), offset())
"""

READS_A_CONSTANT = """
from schwimmen_env.kernel.jit import compiled
from schwimmen_env.offsets import OFFSET

@compiled
def offset():
    return OFFSET
"""


def python(*arguments, folder, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    run = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=inherited | variables, capture_output=True, text=True, check=False
    )
    assert run.returncode == 0, run.stderr
    return run


@pytest.fixture
def package(tmp_path):
    """A copy of the game, which a process in its parent folder imports in place of the real one."""
    source, ignore = Path(schwimmen_env.__file__).parent, shutil.ignore_patterns("__pycache__")
    return shutil.copytree(source, tmp_path / "site" / "schwimmen_env", ignore=ignore)


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize("script", [GAMES, CHOICES], ids=["games", "players"])
def test_without_the_compiler_the_same_is_played_without_a_warning(capsys, script):
    plain = python("-W", "error", "-c", script, folder=TESTS, NUMBA_DISABLE_JIT="1")
    exec(script, {})
    assert (plain.stdout, plain.stderr) == (capsys.readouterr().out, "")


def test_the_cache_follows_edits_of_functions_and_constants_in_other_files(package):
    def run():
        return python("-B", "main.py", folder=package.parent)

    (package / "sizes.py").write_text("SIZE = 1")
    (package / "offsets.py").write_text("from schwimmen_env.sizes import SIZE\nOFFSET = 2 * SIZE")
    (package.parent / "reader.py").write_text(READS_A_CONSTANT)
    (package.parent / "caller.py").write_text(CALLER)
    (package.parent / "main.py").write_text(CALLERS_CALLER)
    first, cached = run(), run()
    assert (first.stdout.split(), cached.stdout.split()) == (["61", "0", "2"], ["61", "1", "2"])
    assert "compiling" in first.stderr and not cached.stderr
    edit(package / "kernel" / "scoring.py", "TRIPLE = 61", "TRIPLE = 59")
    assert run().stdout.split() == ["59", "0", "2"]
    edit(package.parent / "caller.py", "return half_points(hand)", "return -half_points(hand)")
    edit(package / "sizes.py", "1", "5")
    assert run().stdout.split() == ["-59", "0", "10"]


@pytest.mark.parametrize("damaged", ["*.nbc", "*.nbi"])
def test_a_damaged_cache_is_compiled_again(tmp_path, damaged):
    def answer_and_cache_hits():
        offset = runpy.run_path(str(tmp_path / "main.py"), run_name="__main__")["offset"]
        return offset(), sum(offset.stats.cache_hits.values())

    (tmp_path / "main.py").write_text(
        "from schwimmen_env.kernel.jit import compiled\n@compiled\ndef offset():\n    return 2"
    )
    answer_and_cache_hits()
    (file,) = tmp_path.rglob(damaged)
    file.write_bytes(b"")
    assert [answer_and_cache_hits(), answer_and_cache_hits()] == [(2, 0), (2, 1)]


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_a_read_only_package_folder_works(package, tmp_path, home_is_writable):
    # Permissions do not stop root, but a file in a folder's place stops everybody.
    home = tmp_path / "home"
    for folder in {source.parent for source in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    home.mkdir() if home_is_writable else home.touch()
    code = "import schwimmen_env as s; print(s.__file__, s.score('AH KH 7C'))"
    run = python("-c", code, folder=package.parent, HOME=str(home), XDG_CACHE_HOME=str(home / "cache"))
    assert run.stdout.split() == [str(package / "__init__.py"), "21.0"]
    assert {home in file.parents for file in tmp_path.rglob("*.nbi")} == ({True} if home_is_writable else set())
