import numpy as np
import pytest

from positions import positions
from schwimmen_agents import load_player
from schwimmen_agents.solving import caching
from schwimmen_env.players.checked import CheckedPlayer


@pytest.mark.parametrize("bits", [63, 3])
def test_a_cached_player_answers_as_the_player_does_even_where_hashes_collide(monkeypatch, bits):
    keys, player = caching.row_keys, load_player("champion")
    monkeypatch.setattr(caching, "row_keys", lambda rows: keys(rows) & (1 << bits) - 1)
    observations, masks = positions(2, "standard", "round", games=50, steps=4)
    cached = caching.CachedPlayer(CheckedPlayer(player))
    for rows in (slice(100), slice(50, 200), slice(150, 151)):
        expected = player.probabilities(observations[rows], masks[rows])
        assert np.allclose(cached.choose(observations[rows], masks[rows]).probabilities, expected)
