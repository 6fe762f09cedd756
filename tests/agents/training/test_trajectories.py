import numpy as np
import pytest
import torch
from gymnasium.spaces import Discrete
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.vec_env import VecMonitor

from schwimmen_agents import load_player
from schwimmen_agents.nn.network import FeatureNetwork
from schwimmen_agents.nn.weights import Weights
from schwimmen_agents.players.match_equity import round_values
from schwimmen_agents.training import SchwimmenVecEnv
from schwimmen_agents.training.envs.games import TrainingGames
from schwimmen_agents.training.envs.privileged import SCORES, privileged_size
from schwimmen_agents.training.league import POOL, SELF, League
from schwimmen_agents.training.ppo.learner import Learner
from schwimmen_agents.training.rollouts import SeatRollout, seat_advantages
from schwimmen_env import KNOCK, PASS, BatchEnv, decode
from schwimmen_env.features.rows import feature_bytes, features
from schwimmen_env.kernel.state import TOKENS, seat_at
from scripted_game import deck_lost_by
from small_runs import small


class Spy:
    """greedy, who notes what it is shown."""

    def __init__(self):
        self.views = []

    def act(self, observations, masks):
        self.views += map(decode, observations)
        return load_player("greedy").act(observations, masks)


def test_opponents_are_shown_their_own_seat():
    spy = Spy()
    env = SchwimmenVecEnv(1, num_players=3, opponent=spy, seed=0)
    observation, checked = env.reset(), 0
    for _ in range(60):
        spy.views.clear()
        own = decode(observation[0]).hand
        observation, _, done, _ = env.step(np.array([PASS]))
        for view in [] if done[0] else spy.views:
            assert view.me.to_move
            assert not set(view.hand) & set(own)
            checked += 1
    assert checked > 40


def test_a_loss_decided_on_the_other_seats_move_reaches_the_learner():
    env = SchwimmenVecEnv(256, seed=0)
    observations = env.reset()
    knocks = env.action_masks()[:, KNOCK]
    weak = knocks & [decode(row).score < 15 for row in observations]
    _, rewards, dones, infos = env.step(np.where(knocks, KNOCK, PASS))
    # The knock itself ends nothing: greedy has a last turn, and that move brings the showdown.
    assert weak.sum() > 20
    assert dones[weak].all()
    assert (rewards[weak] == -0.5).all()
    assert all(decode(infos[index]["terminal_observation"]).knocker == 0 for index in np.flatnonzero(weak))


def test_stock_algorithms_run_on_it_with_and_without_masks():
    masked = SchwimmenVecEnv(8, illegal="raise", features=True, seed=0)
    model = MaskablePPO("MlpPolicy", VecMonitor(masked), n_steps=16, n_epochs=1, seed=0).learn(256)
    assert len(model.ep_info_buffer) > 10
    unmasked = SchwimmenVecEnv(8, seed=0)
    DQN("MlpPolicy", unmasked, buffer_size=1000, seed=0).learn(256)
    assert 0 < unmasked.illegal_actions < unmasked.steps == 256


def test_features_are_those_of_the_plain_observations():
    plain, featured = (SchwimmenVecEnv(16, num_players=3, features=flag, seed=5) for flag in (False, True))
    assert (features(plain.reset()) == featured.reset()).all()


def advantages(seats, rewards, ends, values, gae_lambda=1.0):
    terminated = np.array([[[end] * 2] for end in ends], bool)
    arrays = np.array(values, np.float32)[:, None], np.array(seats)[:, None], np.array(rewards, float)[:, None]
    return seat_advantages(*arrays, terminated, 1.0, gae_lambda)[:, 0].tolist()


def test_each_seat_gets_its_own_result_whoever_moved_last():
    found = advantages(
        seats=[0, 1, 0, 1, 1, 0, 1],
        rewards=[[0, 0], [0, 0], [0, 0], [-0.5, 0.5], [0, 0], [0, 0]],
        ends=[0, 0, 0, 1, 0, 0],
        values=[0.125, 0.25, 0, -0.25, 0.125, 0.25, 0.5],
    )
    assert found == pytest.approx([-0.625, 0.25, -0.5, 0.75, 0.375, np.nan], nan_ok=True)


def test_an_advantage_looks_to_the_same_seats_next_value():
    found = advantages([0, 1, 0, 1, 0], [[0, 0]] * 4, [0] * 4, [1, 10, 2, 30, 5], gae_lambda=0)
    assert found == pytest.approx([1, 20, 3, np.nan], nan_ok=True)


@pytest.mark.parametrize(("seats", "n_steps"), [(2, 16), (9, 1), (9, 16)])
def test_every_decision_counts_once_with_the_advantage_of_an_unbroken_rollout(seats, n_steps):
    batch, greedy = BatchEnv(4, seats, {"lives": 1}, reward="lives", seed=0), load_player("greedy")
    step, values = batch.reset(), np.random.default_rng(0).random((321, 4))
    whole, cut, parts = SeatRollout(0.9, 0), SeatRollout(0.9, 0), []
    for at in range(320):
        movers, step = step.seat, batch.step(greedy.act(step.observation, step.action_mask))
        for rollout in (whole, cut):
            rollout.add(movers, values[at], step.rewards, step.terminated, 4 * at + np.arange(4))
        if (at + 1) % n_steps == 0:
            parts.append(cut.finish(step.seat, values[at + 1]))
    expected, numbers = whole.finish(step.seat, values[-1]), np.concatenate([part.data[0] for part in parts])
    assert sorted(numbers) == expected.data[0].tolist()
    assert len(numbers) >= 4 * (320 - seats + 1)
    for name in ("advantages", "returns", "games"):
        found = np.concatenate([getattr(part, name) for part in parts])
        np.testing.assert_allclose(found[numbers.argsort()], getattr(expected, name), atol=1e-6)


def test_with_one_learning_seat_it_is_sb3s_own_estimate():
    generator, stock = np.random.default_rng(0), RolloutBuffer(20, Discrete(1), Discrete(1), "cpu", 0.8, 0.9, 3)
    values, ends = generator.random((21, 3), np.float32), generator.random((20, 3)) < 0.2
    stock.values[:], stock.rewards[:], stock.episode_starts[1:] = values[:-1], generator.random((20, 3)), ends[:-1]
    stock.compute_returns_and_advantage(torch.tensor(values[-1]), ends[-1])
    ours = seat_advantages(values, np.zeros((21, 3), int), stock.rewards[..., None], ends[..., None], 0.9, 0.8)
    np.testing.assert_allclose(ours, stock.advantages, atol=1e-5)


def test_the_league_divides_the_games_by_its_shares():
    tables = [{"players": 2, "share": 3}, {"players": 5, "league": False}]
    config = small(n_envs=4000, tables=tables, self_play=0.5, past_selves=0.3, rule_players=["counter"])
    seating = [(table.players, opponent, games) for table, opponent, games in League(config).seating()]
    assert [entry[:2] for entry in seating] == [(2, SELF), (2, POOL), (2, "counter"), (5, SELF)]
    assert [entry[2] for entry in seating] == pytest.approx([1500, 900, 600, 1000], abs=1)
    assert sum(entry[2] for entry in seating) == 4000


@pytest.mark.parametrize("tactics", [False, True])
def test_only_the_critic_is_told_the_hidden_cards(tactics):
    config = small(network={"width": 16, "tactics": tactics})
    games = TrainingGames(config, League(config).seating(), seed=0)
    rows, group, told = games.step(None).rows, games.groups[0], privileged_size(config)
    movers = [group.batch.snapshot(game).to_move for game in range(group.batch.num_games)]
    assert (rows[group.rows, :-told] == feature_bytes(group.batch.observe(movers), use_tactics=tactics)).all()
    blind = rows.copy()
    blind[:, -told:] = 0
    policy, actions = Learner(config)._policy, torch.full((64,), PASS)
    seeing, unseeing = (
        policy.evaluate_actions(torch.from_numpy(each), actions, torch.ones(64, 12)) for each in (rows, blind)
    )
    assert (seeing[1] == unseeing[1]).all()
    assert (seeing[0] != unseeing[0]).any()


def worths_of_a_round(tokens, losers):
    seats = range(len(tokens))
    batch = BatchEnv(1, len(tokens))
    batch.reset(dealers=[0], decks=[[deck_lost_by(losers, seats)]])
    before = batch.save()
    before[0, [seat_at(seat) + TOKENS for seat in seats]] = tokens
    batch.restore(before)
    for action in (PASS, KNOCK, *[PASS] * (len(tokens) - 1)):
        step = batch.step([action])
    worths = np.empty((1, len(tokens)))
    round_values(before, step.showdowns.games, worths)
    return worths[0].tolist()


def test_a_round_of_a_match_is_worth_what_a_single_one_is_but_a_tie_favours_the_leader():
    assert worths_of_a_round([3, 1], [1]) == pytest.approx([0.5, -0.5])
    assert worths_of_a_round([2, 2, 2, 2], [0]) == pytest.approx([-0.75, 0.25, 0.25, 0.25])
    assert worths_of_a_round([2, 2], [0, 1]) == pytest.approx([0, 0])
    assert worths_of_a_round([2, 0], [0, 1]) == pytest.approx([0.5, -0.5])


def test_by_rounds_ends_a_trajectory_with_each_round():
    config = small(tables=[{"episode": "match", "league": False, "by_rounds": True}])
    games = TrainingGames(config, League(config).seating(), seed=0)
    step = games.step(None)
    for action in (PASS, KNOCK, PASS):
        step = games.step(np.where(step.masks[:, action], action, PASS))
    ended = step.terminated.all(axis=1)
    assert ended.sum() > 50
    assert set(np.abs(step.rewards[ended]).round(9).ravel()) == {0, 0.5}
    assert not step.rewards[~ended].any()


@pytest.mark.parametrize("overlap", [False, True])
def test_an_update_learns_from_a_new_rollout_that_with_overlap_the_weights_of_the_last_one_played(overlap):
    learner, before = Learner(small(overlap=overlap, learning_rate=0.03)), []
    for _ in range(4):
        before.append(dict(learner.average.arrays))
        learner.update(0)
    buffer = learner._model.rollout_buffer
    rows, masks = torch.from_numpy(buffer.observations[:, :-SCORES]), torch.from_numpy(buffer.action_masks)
    shares = []
    for arrays in before:
        log_probabilities = FeatureNetwork.of(Weights(learner.config.network, arrays))(rows, masks).numpy()
        played = np.take_along_axis(log_probabilities, buffer.actions, axis=1)[:, 0]
        shares.append(np.isclose(played, buffer.log_probs, atol=1e-5).mean())
    assert np.argmax(shares) == 3 - overlap
    assert max(shares) > 0.7  # the rest are decisions that waited for their seat's next move


def test_exploiters_join_the_pool_without_counting_as_steps():
    learner = Learner(small(exploiter_every=2, exploiter_updates=1, pool_size=2, pool_every=1))
    for _ in range(5):
        learner.update(0)
    assert (len(learner.league.exploiters), len(learner.league.selves), learner.steps) == (2, 2, 5 * 512)
