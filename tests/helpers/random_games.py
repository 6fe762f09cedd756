"""Random options and ways to play, for tests that play whole games."""

import itertools

import numpy as np

from schwimmen_env import KNOCK, PASS, PRESETS, InputError, Rules
from schwimmen_env.options import game_options

SWITCHES = {
    "swimming": [True, False],
    "swap_all": [True, False],
    "knock": ["instead", "after_move"],
    "last_turn": [True, False],
    "first_turn_knock": [True, False],
    "ties": ["shared", "rank", "suit"],
}
ALL_SWITCHES = [dict(zip(SWITCHES, values, strict=True)) for values in itertools.product(*SWITCHES.values())]
TABLE_SIZES = range(2, 10)


def seats_fit(preset, num_players):
    try:
        game_options(num_players, preset, "round")
    except InputError:
        return False
    return True


PRESET_TABLES = [(preset, size) for preset in PRESETS for size in TABLE_SIZES if seats_fit(preset, size)]


def random_options(random, num_players=None, switches=None):
    """Keywords for any interface. Small decks and few circuits are common, since they lead to the rare endings."""
    num_players = num_players or random.choice(TABLE_SIZES)
    suits, ranks = 4, "789TJQKA"
    if random.random() < 0.6:
        sizes = [(s, r) for s in range(1, 5) for r in range(1, 9) if s * r >= 3 * num_players + 3]
        suits, count = random.choice(sizes)
        ranks = "".join(random.sample(ranks, count))
    rules = Rules(
        lives=random.choice([1, 1, 1, 2, 2, 3, random.randint(1, 9)]),
        max_circuits=random.choice([1, 2, 2, 3, 5, 12, random.randint(1, 100)]),
        suits=suits,
        ranks=ranks,
        **(switches or random.choice(ALL_SWITCHES)),
    )
    episode, reward = random.choice(["match", "round"]), random.choice(["win", "lives"])
    return {"num_players": num_players, "rules": rules, "episode": episode, "reward": reward}


def random_action(random, mask):
    """A legal action. Passes and knocks are likelier than an even choice would make them."""
    legal = np.flatnonzero(mask).tolist()
    return random.choices(legal, [{PASS: 6, KNOCK: 2}.get(action, 1) for action in legal])[0]


def random_actions(generator, masks):
    """An even choice of a legal action in each row."""
    return np.argmax(generator.random(masks.shape) * (masks != 0), axis=1)


def play_on(env, random, steps=2**62):
    """Play an AEC environment, and return all that `last()` showed."""
    seen = []
    for agent in env.agent_iter(steps):
        observed, reward, terminated, truncated, info = env.last()
        seen.append((agent, observed["observation"].tobytes(), observed["action_mask"].tobytes(), reward, info))
        env.step(None if terminated or truncated else random_action(random, observed["action_mask"]))
    return seen


def step_bytes(step):
    """Everything in a batch's Step, in a form that compares with `==`."""
    arrays = (step.observation, step.action_mask, step.seat, step.rewards, step.terminated, step.done, step.round_over)
    return [array.tobytes() for array in (*arrays, step.illegal, step.showdowns.games)]
