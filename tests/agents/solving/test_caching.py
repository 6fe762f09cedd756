import numpy as np

from naive_response import Quirky
from positions import positions
from schwimmen_agents.solving import caching
from schwimmen_env.players.checked import CheckedPlayer


def test_a_cached_player_answers_as_the_player_does_and_asks_it_once(monkeypatch):
    player, asked = Quirky(0), []
    observations, masks = positions(2, "standard", "round", games=50, steps=4)
    expected, answer = player.probabilities(observations, masks), player.probabilities

    def probabilities(rows, masks):
        asked.extend(np.unique(rows, axis=0))  # one call is filled up with repeats, to one of a few sizes
        return answer(rows, masks)

    monkeypatch.setattr(player, "probabilities", probabilities)
    cached = caching.CachedPlayer(CheckedPlayer(player))
    for rows in (slice(100), slice(50, 200), slice(150, 151)):
        assert np.allclose(cached.choose(observations[rows], masks[rows]).probabilities, expected[rows])
    assert len(asked) == len(np.unique(observations[:200], axis=0))
