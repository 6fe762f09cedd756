import json

import numpy as np
import pytest

from schwimmen_agents.solving.exact import PolicyTable, best_response
from schwimmen_env import PASS, SWAP_ALL, InputError, Rules

TINY = Rules(suits=3, ranks="9TA", max_circuits=1)
STATE = "seat 0 holds 9C TC AC"
DEALERS_MASK = np.array([[0] * 9 + [1, 1, 0]], np.int8)


def test_an_empty_table_with_uniform_play_is_the_random_player():
    assert best_response(PolicyTable({}, TINY, "uniform"), TINY) == best_response("random", TINY)


def test_a_missing_state_is_named():
    with pytest.raises(InputError, match=r"no entry for 'seat 1 holds \w\w \w\w \w\w \| "):
        best_response({}, TINY)


@pytest.mark.parametrize(
    "entry",
    [
        {SWAP_ALL: 0.25, PASS: 0.75},
        {"9": 0.25, "10": 0.75},
        [(np.int64(SWAP_ALL), 0.25), (PASS, 0.75)],
        np.array([0] * 9 + [0.25, 0.75, 0], np.float32),
    ],
)
def test_every_form_of_entry_reads_alike_also_from_a_file(entry, tmp_path):
    table = PolicyTable({STATE: entry}, TINY, "uniform")
    table.save(tmp_path / "table.json")
    loaded = PolicyTable.load(tmp_path / "table.json")
    assert (loaded.rules, loaded.missing) == (TINY, "uniform")
    for each in (table, loaded):
        assert each.look_up([STATE], DEALERS_MASK).tolist() == [[0] * 9 + [0.25, 0.75, 0]]


@pytest.mark.parametrize(
    "entry",
    [{0: 1}, {9: 0.5}, {9: 1.5, 10: -0.5}, {9: float("nan")}, {12: 1}, {9: "1"}, {9: [1]}, [0.5, 0.5], None, "pass"],
)
def test_a_bad_entry_is_refused_with_its_state(entry):
    with pytest.raises(InputError, match=STATE):
        PolicyTable({STATE: entry}).look_up([STATE], DEALERS_MASK)


def test_a_table_for_other_rules_is_refused():
    with pytest.raises(InputError, match=r"other rules \(mini\)"):
        best_response(PolicyTable({}, "mini", "uniform"), TINY)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": "other"}, "not a policy table"),
        ({"version": 2}, "has format version 2"),
        ({"rules": "elsewhere.toml"}, "must hold the objects"),
        ({"rules": {"suits": 9}}, "suits must be"),
        ({"entries": {"0pb": {"9": 1}}}, "not an information state"),
        ({"missing": "zero"}, "missing states"),
    ],
)
def test_a_bad_file_is_refused(change, cause, tmp_path):
    path = tmp_path / "table.json"
    PolicyTable({}).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=cause):
        PolicyTable.load(path)
