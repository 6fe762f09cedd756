import json
from dataclasses import replace

import numpy as np
import pytest

from schwimmen_agents import evaluate
from schwimmen_agents.cli import main
from schwimmen_agents.solving.cfr import Solution, solve
from schwimmen_agents.solving.exact import best_response
from schwimmen_env import PRESETS, InputError

TINY = PRESETS["tiny"]


@pytest.mark.parametrize(
    "rules",
    [
        TINY,
        replace(PRESETS["mini"], max_circuits=1, last_turn=False, ties="rank"),
        replace(TINY, knock="after_move", ties="suit", swap_all=False),
    ],
)
def test_the_exact_best_response_confirms_the_exploitability_and_the_value(rules):
    solution = solve(rules)
    found = best_response(solution, rules, reward="lives")
    assert solution.exploitability == pytest.approx(found.value, abs=2e-6)
    assert solution.exploitability <= 0.001 < 0.05 < solution.curve[0].exploitability
    assert -found.as_non_dealer - 1e-6 <= solution.value <= found.as_dealer + 1e-6


def test_the_same_command_goes_on_as_if_it_had_not_stopped(tmp_path, capsys):
    out = tmp_path / "tiny.json"
    for _ in range(2):
        assert main(["solve", "--rules", "tiny", "--iterations", "4", "--out", str(out), "--json"]) == 0
    printed, whole = json.loads(capsys.readouterr().out.splitlines()[-1]), solve("tiny", iterations=8)
    assert (printed["iterations"], printed["value"]) == (8, whole.value)
    assert np.array_equal(Solution.load(out).average, whole.average)
    assert (tmp_path / "tiny.json.png").read_bytes().startswith(b"\x89PNG")
    assert best_response(out, "tiny").value == pytest.approx(printed["exploitability"], abs=2e-6)
    with pytest.raises(InputError, match="for other rules"):
        solve("mini", out)
    with pytest.raises(InputError, match=r"under its own rules \(tiny\)"):
        evaluate(whole, "greedy", rules="mini", games=2)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--rules", "short"], "a round has more than 1e+12 histories"),
        (["--rules", "tiny", "--seconds", "0"], "seconds must be"),
        (["--rules", "tiny"], "not a file that `schwimmen solve` wrote"),
    ],
)
def test_a_mistake_gets_one_line_and_costs_no_file(flags, cause, tmp_path, capsys):
    (notes := tmp_path / "notes.txt").write_text("mine")
    assert main(["solve", "--out", str(notes), *flags]) == 2
    assert cause in (printed := capsys.readouterr().err) and printed.count("\n") == 1
    assert notes.read_text() == "mine"
