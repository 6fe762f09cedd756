from dataclasses import replace

import numpy as np
import pytest

from recorded import one_round, played, saved
from schwimmen_env import KNOCK, PASS, InputError, schwimmen_v0
from schwimmen_env.records import dataset, to_arrays


def through_the_environment(record):
    """Each decision as the AEC environment shows it, with the rewards that reach its seat afterwards."""
    options = record.options
    env = schwimmen_v0.env(options.num_players, options.rules, options.episode, options.reward)
    env.reset(options={"dealer": record.dealer, "decks": record.decks})
    rows, actions = [], iter(record.actions)
    for agent in env.agent_iter():
        observation, reward, terminated, _, _ = env.last()
        own = [row for row in rows if row["agent"] == agent]
        for row in own:
            row["return"] += reward
        if own:
            own[-1] |= {"reward": reward, "terminated": terminated, "next": -1 if terminated else len(rows)}
        if not terminated:
            rows.append(observation | {"agent": agent, "return": 0.0})
        env.step(None if terminated else next(actions))
    return {key: [row[key] for row in rows] for key in rows[0]}


@pytest.mark.parametrize(
    ("seats", "rules", "episode", "reward"),
    [(2, "standard", "round", "win"), (4, "pagat", "match", "win"), (5, "french", "match", "lives")],
)
def test_the_arrays_are_what_the_environment_gives(seats, rules, episode, reward):
    record = played(seats=seats, rules=rules, episode=episode, reward=reward)
    arrays, expected = to_arrays([record]), through_the_environment(record)
    assert np.array_equal(arrays.observations, expected["observation"])
    assert np.array_equal(arrays.action_masks, expected["action_mask"])
    assert arrays.actions.tolist() == record.actions
    assert [f"player_{seat}" for seat in arrays.seats] == expected["agent"]
    assert arrays.returns == pytest.approx(expected["return"])
    assert arrays.rewards == pytest.approx(expected["reward"])
    assert arrays.terminated.tolist() == expected["terminated"]
    assert arrays.next_rows.tolist() == expected["next"]


def test_games_of_a_file_follow_each_other(tmp_path):
    first = one_round("AH KH 7C 7S 8D 9H", [PASS, KNOCK, PASS], episode="round")
    second = replace(first, players=["Cy", "Ann"])
    arrays = to_arrays(saved(tmp_path / "two.jsonl", first, second))
    assert arrays.games.tolist() == [0, 0, 0, 1, 1, 1]
    assert [arrays.names[player] for player in arrays.players] == ["Ann", "Bob", "Ann", "Cy", "Ann", "Cy"]
    assert arrays.returns.tolist() == [0.5, -0.5, 0.5] * 2
    assert arrays.next_rows.tolist() == [2, -1, -1, 5, -1, -1]


def test_an_unfinished_episode_has_no_returns():
    arrays = to_arrays([one_round("AH KH 7C 7S 8D 9H", [PASS, KNOCK, PASS], episode="match")])
    assert len(arrays) == 3
    assert np.isnan(arrays.returns).all()


def test_what_does_not_fit_one_array_is_refused(monkeypatch):
    with pytest.raises(InputError, match="game 2 has 3 seats and the first 2"):
        to_arrays([played(), played(seats=3)])
    with pytest.raises(InputError, match="no records"):
        to_arrays([])
    monkeypatch.setattr(dataset, "MAX_OBSERVATION_BYTES", 1000)
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        to_arrays([played()])
