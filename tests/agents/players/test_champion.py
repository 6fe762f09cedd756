import json
from pathlib import Path

import numpy as np
import pytest

from positions import choice, position, positions
from schwimmen_agents import TrainConfig, evaluate, load_player, players
from schwimmen_env.kernel import layout

CHAMPIONS = Path(players.__file__).parent / "champions"
RECORDED = [
    (["AS KS 7C", "8D 9H 7H"], "QS 8C 9C", 1, ["keep"], "swap 7C QS"),
    (["AS KS 9S", "8D 9H 7H"], "7D 8C 9C", 1, ["keep"], "knock"),
    (["7S 8C 9D", "8D 9H 7H"], "TD 8H 9C", 0, [], "take the middle"),
    (["AS TS 9D", "8D 9H 7H"], "TD 8H 9C", 0, [], "keep"),
    (["7S 8C 9D", "8D 9H 7H"], "TH QH 8H", 1, ["keep"], "swap all"),
    (["KH 9C 8C", "7S 8D 9D"], "AH QH TC", 0, ["keep", "swap 7S AH", "pass", "swap 8D QH"], "pass"),
    (["AC 9C 7S", "8D 9H 7H", "KD QD 8S", "TH JS 7D"], "8C KH TD", 3, ["keep"], "swap 7S 8C"),
    (["9C 9S AH", "8D TH 7H", "KD QD JD"], "9D KH 7C", 1, ["keep", "knock"], "swap AH 9D"),
]


@pytest.mark.parametrize(("hands", "table", "dealer", "moves", "recorded"), RECORDED)
def test_it_makes_its_recorded_choices(hands, table, dealer, moves, recorded):
    assert choice(load_player("champion:1", deterministic=True), *position(hands, table, dealer, moves)) == recorded


@pytest.mark.parametrize(("name", "version"), [("champion:1", 1), ("champion:2", 2), ("champion", 2)])
def test_it_gives_its_recorded_probabilities_where_it_is_in_doubt(name, version):
    fixture = Path(__file__).parents[2] / f"fixtures/champion-{version}-probabilities.json"
    for recorded in json.loads(fixture.read_text()):
        stored = np.array(recorded["observations"], np.int8), np.array(recorded["masks"], np.int8)
        given = load_player(name).probabilities(*stored)
        np.testing.assert_allclose(given, recorded["probabilities"], atol=1e-4)


@pytest.mark.parametrize(("version", "seats", "margin"), [(1, 2, 0.10), (1, 4, 0.025), (2, 2, 0.08), (2, 4, 0.02)])
def test_it_clearly_beats_greedy(version, seats, margin):
    assert evaluate(f"champion:{version}", "greedy", num_players=seats, games=2_000 * seats).low > margin


def test_the_second_beats_the_first():
    assert evaluate("champion:2", "champion:1", games=40_000).low > 0


def test_the_seconds_configuration_describes_its_network():
    config = TrainConfig.from_file(CHAMPIONS / "2.toml")
    assert config.network == load_player("champion:2").weights.shape


@pytest.mark.parametrize(("version", "seats", "share"), [(1, 2, 0.08), (1, 4, 0.02), (2, 2, 0.05), (2, 4, 0.01)])
def test_it_plays_a_swimmers_round_differently_but_only_in_a_match(version, seats, share):
    def with_and_without_tokens(episode):
        observations, masks = positions(seats, episode=episode)
        for tokens in (3, 0):
            observations[:, layout.OWN_SEAT + layout.TOKENS] = tokens
            yield load_player(f"champion:{version}").probabilities(observations, masks)

    rich, swimming = with_and_without_tokens("match")
    assert (rich.argmax(axis=1) != swimming.argmax(axis=1)).mean() > share
    np.testing.assert_array_equal(*with_and_without_tokens("round"))


def test_its_weights_are_small():
    sizes = [file.stat().st_size for file in CHAMPIONS.glob("*.safetensors")]
    assert 0 < max(sizes) < 5_000_000
