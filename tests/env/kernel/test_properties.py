"""What holds in every game, whatever the options, the deal and the play."""

from random import Random

import gymnasium
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from random_games import SWITCHES, random_action
from schwimmen_env import SWAP_ALL, BatchEnv, Rules, decode, schwimmen_v0, swap
from schwimmen_env.kernel.rebuild import deal_unseen, rebuild
from schwimmen_env.kernel.soundness import SOUND, find_fault
from schwimmen_env.options import game_options
from schwimmen_env.players import rule_player
from schwimmen_env.state.game import Game

seeded = settings(max_examples=25, derandomize=True, database=None, deadline=None)
seeds = st.integers(0, 2**63 - 1)


@st.composite
def options(draw, episodes=("match", "round")):
    num_players = draw(st.integers(2, 9))
    needed = 3 * num_players + 3
    suits = draw(st.sampled_from([suits for suits in (4, 3, 2) if 8 * suits >= needed]))
    ranks = draw(st.permutations("789TJQKA"))[: draw(st.integers(-(-needed // suits), 8))]
    rules = Rules(
        lives=draw(st.integers(1, 3)),
        max_circuits=draw(st.integers(1, 20)),
        suits=suits,
        ranks="".join(ranks),
        **{name: draw(st.sampled_from(values)) for name, values in SWITCHES.items()},
    )
    episode, reward = draw(st.sampled_from(episodes)), draw(st.sampled_from(["win", "lives"]))
    return {"num_players": num_players, "rules": rules, "episode": episode, "reward": reward}


def decisions(env, seed):
    """Plays an episode at random, and yields each action just before it is played."""
    random = Random(seed)
    env.reset(seed=seed)
    for _ in env.agent_iter():
        observed, _, terminated, _, _ = env.last()
        action = None if terminated else random_action(random, observed["action_mask"])
        if not terminated:
            yield action
        env.step(action)


@seeded
@given(options(), seeds)
def test_every_card_is_kept_in_one_place(options, seed):
    env = schwimmen_v0.env(**options)
    for _ in decisions(env, seed):
        now = env.snapshot()
        held = [card for hand in now.hands for card in hand]
        assert sorted(held + now.table + now.stock + now.gone) == list(options["rules"].deck)


@seeded
@given(options(), seeds)
def test_the_rewards_that_last_gives_sum_to_zero(options, seed):
    env, random, returns = schwimmen_v0.env(**options), Random(seed), []
    env.reset(seed=seed)
    for _ in env.agent_iter():
        observed, reward, terminated, _, _ = env.last()
        returns.append(reward)
        env.step(None if terminated else random_action(random, observed["action_mask"]))
    assert sum(returns) == pytest.approx(0, abs=1e-9)


@seeded
@given(options(), seeds)
def test_the_state_holds_the_whole_truth_and_all_stays_in_its_space(options, seed):
    env = schwimmen_v0.env(**options)
    for _ in decisions(env, seed):
        now, state, first = env.snapshot(), env.state(), env.observe("player_0")
        assert state in env.state_space and first in env.observation_space("player_0")
        start, truth = np.split(state, [len(first["observation"])])
        *held, stock = truth.reshape(-1, 32)
        assert np.array_equal(start, first["observation"])
        assert [np.flatnonzero(row).tolist() for row in held] == [*now.hands, now.table]
        assert (stock[now.stock].tolist(), np.count_nonzero(stock)) == ([*range(1, len(now.stock) + 1)], len(now.stock))


@seeded
@given(options(episodes=["round"]), seeds)
def test_hidden_cards_and_the_ids_of_others_swaps_change_no_observation(options, seed):
    """Deals the cards that a seat never saw anew, and has everybody swap the same cards as before."""
    random, options = Random(seed), game_options(**options)
    observer, game, history = random.randrange(options.num_players), Game(options, seed), []
    for _ in range(random.randint(1, 30)):
        if game.to_move is not None:
            history.append(
                (game.snapshot(), random_action(random, game.observe(game.to_move)[1]), game.observe(observer))
            )
            game.play(history[-1][1])
    first = history[0][0]
    unseen = decode(history[-1][2][0]).unseen
    moved = dict(zip(unseen, random.sample(unseen, len(unseen)), strict=True))
    twin = Game(options, seed + 1, first.dealer, [[moved.get(card, card) for card in first.deck]])
    for now, action, observed in history:
        if twin.to_move is None:  # a hidden hand has become Schnauz or Feuer
            break
        assert all(map(np.array_equal, twin.observe(observer), observed))
        if action < SWAP_ALL:
            given = now.hands[now.to_move][action // 3]
            action = swap(twin.snapshot().hands[now.to_move].index(moved.get(given, given)), action % 3)
        twin.play(action)


@seeded
@given(options(), seeds)
def test_the_aec_environment_and_the_batch_agree(options, seed):
    env, batch = schwimmen_v0.env(**options), BatchEnv(1, **options)
    step, random = batch.reset(seeds=[seed]), Random(seed)
    env.reset(seed=seed)
    for _ in range(150):
        observed = env.last()[0]
        assert env.agent_selection == f"player_{step.seat[0]}"
        assert np.array_equal(observed["observation"], step.observation[0])
        assert np.array_equal(observed["action_mask"], step.action_mask[0])
        assert np.array_equal(env.state(), batch.state()[0]) and env.snapshot() == batch.snapshot(0)
        action = random_action(random, observed["action_mask"])
        env.step(action)
        step = batch.step([action])
        assert step.rewards[0].tolist() == [env.rewards.get(agent, 0) for agent in env.possible_agents]
        assert step.terminated[0].tolist() == [env.terminations.get(agent, False) for agent in env.possible_agents]
        if step.round_over[0]:
            assert step.result(0) == env.result
        if step.done[0]:
            last = [env.observe(agent)["observation"] for agent in env.possible_agents]
            assert np.array_equal(step.showdowns.observations[0], last)
        while env.agents and env.terminations[env.agent_selection]:
            env.step(None)
        assert step.done[0] == (not env.agents)
        if not env.agents:
            env.reset()


def seat_zero_by_aec(options, seed, opponent, random):
    """Seat 0's observation and reward at each decision, then its last reward."""
    env = schwimmen_v0.env(**options)
    env.reset(seed=seed)
    seen, actions = [], []
    while True:
        observed, reward, terminated, _, _ = env.last()
        if env.agent_selection != "player_0":
            question = observed["observation"][None], observed["action_mask"][None]
            env.step(None if terminated else opponent.act(*question)[0])
        elif not terminated:
            seen.append((observed["observation"].tolist(), reward))
            actions.append(random_action(random, observed["action_mask"]))
            env.step(actions[-1])
        else:
            return [row for row, _ in seen], actions, [*(paid for _, paid in seen), reward]


@seeded
@given(options(), seeds, st.sampled_from(["greedy", "greedy:12"]))
def test_both_gymnasium_faces_agree_with_the_aec_environment(options, seed, opponent):
    observations, actions, (early, *rewards) = seat_zero_by_aec(options, seed, rule_player(opponent), Random(seed))
    assume(actions)
    rewards[0] += early
    one = gymnasium.make("Schwimmen-v0", **options, opponent=opponent)
    many = gymnasium.make_vec("Schwimmen-v0", num_envs=1, **options, opponent=opponent)
    own, rows = one.reset(seed=seed)[0], many.reset(seed=[seed])[0]
    for index, action in enumerate(actions):
        assert own.tolist() == rows[0].tolist() == observations[index]
        own, reward, terminated, _, _ = one.step(action)
        rows, vector_rewards, ended, _, info = many.step(np.array([action]))
        assert reward == vector_rewards[0] == pytest.approx(rewards[index])
        assert terminated == ended[0] == (index == len(actions) - 1)
    assert np.array_equal(own, info["final_obs"][0])


@seeded
@given(options(), seeds)
def test_a_rebuilt_game_is_sound_and_gives_the_same_observation(options, seed):
    env, random = schwimmen_v0.env(**options), Random(seed)
    guess, blank = Game(env.options), env.options.blank_game()
    for _ in decisions(env, seed):
        observed = env.observe(random.choice(env.possible_agents))
        rebuild(observed["observation"], guess.array)
        assert np.array_equal(guess.observe(0)[0], observed["observation"])
        deal_unseen(guess.array, random.getrandbits(63))
        assert find_fault(guess.array, blank) == SOUND
        assert all(map(np.array_equal, guess.observe(0), observed.values()))
        assert len(guess.snapshot().stock) == len(env.snapshot().stock)
