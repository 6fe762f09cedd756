"""PPO self-play in JAX, heads-up and from the cards alone. The games and the learning run as one jitted function.

    python examples/jax_self_play.py --steps 1000000
    schwimmen eval examples/jax_self_play.py:trained champion

It needs the extra `jax`. docs/training-methods.md has what it reaches.
"""

import argparse
from itertools import combinations
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from pgx.experimental import auto_reset
from safetensors.numpy import load_file, save

from schwimmen_agents import evaluate
from schwimmen_env import SWAP_ALL
from schwimmen_env.kernel.layout import COMMON, COMMON_SIZE, OPPONENT
from schwimmen_env.pgx import Schwimmen, State
from schwimmen_env.players import SamplingPlayer
from schwimmen_env.support.files import as_path, check_outputs, write_whole

SEATS, GAMES, ROLLOUT, MINIBATCH, EPOCHS = 2, 128, 16, 512, 2
LEARNING_RATE, CLIP, ENTROPY, LAMBDA = 8e-3, 0.2, 0.02, 0.6
WIDTH, WEIGHTS_FILE = 32, "jax_self_play.safetensors"

Weights = dict[str, Array]

# The six cards in view are numbered as in the observation: the hand's three, and then the table's.
HAND, TABLE = {0, 1, 2}, {3, 4, 5}
PAIRS = np.array(list(combinations(range(6), 2)))
HANDS_AFTER = [HAND - {given} | {taken} for given in range(3) for taken in range(3, 6)] + [TABLE, HAND, HAND]
IN_HAND_AFTER = np.array([[hand.issuperset(pair) for pair in PAIRS] for hand in HANDS_AFTER], np.float32)
ON_TABLE_AFTER = np.array([[hand.isdisjoint(pair) for pair in PAIRS] for hand in HANDS_AFTER], np.float32)
ACTION_KINDS = np.eye(4, dtype=np.float32)[[0] * SWAP_ALL + [1, 2, 3]]

LAYERS = {  # inputs, outputs, and the scale of the first weights
    "suit": (8 * 8, WIDTH, 2.0),
    "card": (8 + 1, WIDTH, 1.5),
    "card_suit": (WIDTH, WIDTH, 1.0),
    "relation": (2, WIDTH, 1.4),
    "summary": (3 * WIDTH + 7 + 2 * 17, 2 * WIDTH, 0.7),  # with 7 numbers about the round, and 17 about each seat
    "hand_after": (WIDTH, WIDTH, 0.4),
    "table_after": (WIDTH, WIDTH, 0.4),
    "context": (2 * WIDTH, WIDTH, 1.0),
    "action_kind": (4, WIDTH, 0.6),
    "logit": (WIDTH, 1, 0.05),
    "critic": (3 * WIDTH, 2 * WIDTH, 1.0),
    "value": (2 * WIDTH, 1, 0.1),
}


def first_weights(seed: int) -> Weights:
    generator, weights = np.random.default_rng(seed), {}
    for name, (inputs, outputs, scale) in LAYERS.items():
        weights[name] = generator.normal(0, scale / inputs**0.5, (inputs, outputs)).astype(np.float32)
        weights[f"{name}_bias"] = np.zeros(outputs, np.float32)
    return weights


def network(weights: Weights, observation: Array, mask: Array) -> tuple[Array, Array]:
    """One decision's log-probabilities and value.

    The weights are shared between suits, between cards and between swaps. An action is judged by the pairs of cards
    that it leaves in the hand and on the table. How a hand scores is for the network to learn.
    """

    def layer(name: str, inputs: Array) -> Array:
        return inputs @ weights[name] + weights[f"{name}_bias"]

    seen = observation.astype(jnp.float32)
    theirs = seen[COMMON_SIZE:]
    rank, suit = jnp.split(seen[: COMMON["table"].stop].reshape(6, 12), [8], axis=1)

    # What is known of each suit: sets of its eight cards.
    in_view = (suit[:, :, None] * rank[:, None]).reshape(2, 3, 32).sum(1)
    declined, holds = theirs[OPPONENT["declined"]], theirs[OPPONENT["holds"]]
    marked = [seen[COMMON["gone"]] > 0, seen[COMMON["declined"]] > 1, declined > 0, declined > 1, holds > 0, holds > 3]
    suits = jax.nn.relu(layer("suit", jnp.hstack([cards.reshape(4, 8) for cards in [*in_view, *marked]])))

    is_shown = jnp.pad(seen[COMMON["shown"]] > 0, (0, 3))
    cards = layer("card", jnp.column_stack([rank, is_shown])) + suit @ layer("card_suit", suits)
    first, second = PAIRS.T
    relation = jnp.column_stack([(suit[first] * suit[second]).sum(1), (rank[first] * rank[second]).sum(1)])
    pairs = jax.nn.relu(cards[first] + cards[second] + layer("relation", relation))
    hands, tables = IN_HAND_AFTER @ pairs, ON_TABLE_AFTER @ pairs

    progress = seen[COMMON["phase"].start : COMMON["took_middle"].stop]
    seats = [seen[COMMON["recent"].start : COMMON["to_move"].stop], theirs[: OPPONENT["to_move"].stop]]
    summary = jax.nn.relu(layer("summary", jnp.hstack([suits.mean(0), hands[-1], tables[-1], progress, *seats])))
    actions = layer("hand_after", hands) + layer("table_after", tables) + layer("action_kind", ACTION_KINDS)
    actions = jax.nn.relu(actions + layer("context", summary))
    value = layer("value", jax.nn.relu(layer("critic", jnp.hstack([summary, actions.max(0)]))))
    return jax.nn.log_softmax(jnp.where(mask, layer("logit", actions)[:, 0], -1e9)), value[0]


networks = jax.vmap(network, in_axes=(None, 0, 0))


class Decisions(NamedTuple):
    observation: Array
    mask: Array
    seat: Array
    action: Array
    log_prob: Array
    value: Array


def play(env: Schwimmen, weights: Weights, state: State, key: Array) -> tuple[State, Decisions, Array]:
    """A rollout in which the network plays every seat. Returns its decisions, each with its return."""

    def step(state: State, keys: Array) -> tuple[State, Any]:
        log_probs, values = networks(weights, state.observation, state.legal_action_mask)
        actions = jax.random.categorical(keys[0], log_probs)
        chosen = log_probs[jnp.arange(GAMES), actions]
        decisions = Decisions(state.observation, state.legal_action_mask, state.current_player, actions, chosen, values)
        state = jax.vmap(auto_reset(env.step, env.init))(state, actions, keys[1:])
        return state, (decisions, state.rewards, state.terminated)

    state, (decisions, rewards, ended) = jax.lax.scan(step, state, jax.random.split(key, (ROLLOUT + SEATS, GAMES + 1)))
    returns = lambda_returns(decisions.seat, decisions.value, rewards, ended)
    return state, jax.tree.map(lambda steps: steps[:ROLLOUT], decisions), returns[:ROLLOUT]


def lambda_returns(seats: Array, values: Array, rewards: Array, ended: Array) -> Array:
    """Each return runs from a decision to the same seat's next one. Each seat's last decision only gives its value."""

    def step_back(ahead: Array, step: Any) -> tuple[Array, Array]:
        seat, value, reward, is_last, decay = step
        ahead = reward + jnp.where(is_last[:, None], 0, ahead)
        is_mover = seat[:, None] == jnp.arange(SEATS)
        target = (ahead * is_mover).sum(1)
        return jnp.where(is_mover, (value + decay * (target - value))[:, None], ahead), target

    decays = jnp.full(len(seats), LAMBDA).at[-SEATS:].set(0)
    return jax.lax.scan(step_back, jnp.zeros_like(rewards[0]), (seats, values, rewards, ended, decays), reverse=True)[1]


def ppo_loss(weights: Weights, decisions: Decisions, returns: Array) -> Array:
    log_probs, values = networks(weights, decisions.observation, decisions.mask)
    advantages = jax.nn.standardize(returns - decisions.value)
    ratio = jnp.exp(log_probs[jnp.arange(len(returns)), decisions.action] - decisions.log_prob)
    gain = jnp.minimum(ratio * advantages, ratio.clip(1 - CLIP, 1 + CLIP) * advantages)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(1)
    return (0.5 * (values - returns) ** 2 - gain - ENTROPY * entropy).mean()


@jax.jit(static_argnames="updates")  # type: ignore[untyped-decorator]
def train(weights: Weights, key: Array, updates: int) -> Weights:
    env, size = Schwimmen(SEATS, episode="round"), GAMES * ROLLOUT
    rate = optax.linear_schedule(LEARNING_RATE, 0, updates * EPOCHS * size // MINIBATCH)
    optimiser = optax.flatten(optax.chain(optax.clip_by_global_norm(0.5), optax.adam(rate, eps=1e-5)))

    def learn(learner: Any, minibatch: Any) -> tuple[Any, None]:
        weights, moments = learner
        changes, moments = optimiser.update(jax.grad(ppo_loss)(weights, *minibatch), moments)
        return (optax.apply_updates(weights, changes), moments), None

    def update(carry: Any, keys: Array) -> tuple[Any, None]:
        learner, state = carry
        state, *rollout = play(env, learner[0], state, keys[0])
        order = jax.random.permutation(keys[1], jnp.tile(jnp.arange(size), (EPOCHS, 1)), axis=1, independent=True)
        minibatches = jax.tree.map(lambda steps: jax.lax.collapse(steps, 0, 2)[order.reshape(-1, MINIBATCH)], rollout)
        return (jax.lax.scan(learn, learner, minibatches)[0], state), None

    deals, rest = jax.random.split(key)
    start = (weights, optimiser.init(weights)), jax.vmap(env.init)(jax.random.split(deals, GAMES))
    ((weights, _), _), _ = jax.lax.scan(update, start, jax.random.split(rest, (updates, 2)))
    return weights


class Agent(SamplingPlayer):
    """The network as a player for the arena."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.policy = jax.jit(lambda observations, masks: jnp.exp(networks(weights, observations, masks)[0]))

    def probabilities(self, observations: Any, action_masks: Any) -> Any:
        return self.policy(observations, action_masks)


def trained() -> Agent:
    """The player that a run with the default `--out` left in this folder."""
    return Agent(load_file(WEIGHTS_FILE))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="PPO self-play in JAX, heads-up and from the cards alone.")
    parser.add_argument("--steps", type=int, default=1_000_000, help="decisions of both seats")
    parser.add_argument("--games", type=int, default=100_000, help="for the score")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=as_path, default=WEIGHTS_FILE, help="for the weights")
    given = parser.parse_args(arguments)
    check_outputs([given.out])
    updates = max(given.steps // (GAMES * (ROLLOUT + SEATS)), 1)
    weights = jax.device_get(train(first_weights(given.seed), jax.random.key(given.seed), updates))
    write_whole(given.out, save(weights))
    duel = evaluate(Agent(weights), "greedy", games=given.games)
    print(f"against greedy: {duel.mean:+.3f} a round (95% interval {duel.low:+.3f} to {duel.high:+.3f})")


if __name__ == "__main__":
    main()
