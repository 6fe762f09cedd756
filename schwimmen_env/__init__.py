"""The card game Schwimmen (Thirty-One): PettingZoo, Gymnasium and batched environments over one kernel."""

import gymnasium
import pettingzoo

from schwimmen_env import schwimmen_v0
from schwimmen_env.actions import KNOCK, NUM_ACTIONS, PASS, SWAP_ALL, swap
from schwimmen_env.cards import card_id, card_text
from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.envs.step import Step
from schwimmen_env.errors import InputError
from schwimmen_env.players import GreedyPlayer, Player, RandomPlayer
from schwimmen_env.rules import PRESETS, Rules
from schwimmen_env.state.snapshot import Snapshot, score
from schwimmen_env.state.view import View, decode

pettingzoo.register("aec", "schwimmen/schwimmen-v0", entry_point="schwimmen_env.schwimmen_v0:env")
gymnasium.register(
    "Schwimmen-v0",
    entry_point="schwimmen_env.envs.single_seat:SingleSeatEnv",
    vector_entry_point="schwimmen_env.envs.vector:SingleSeatVectorEnv",
    # It makes these checks itself. A stock wrapper around it would keep an `opponent` that is set to itself.
    order_enforce=False,
    disable_env_checker=True,
)

__all__ = [
    "KNOCK",
    "NUM_ACTIONS",
    "PASS",
    "PRESETS",
    "SWAP_ALL",
    "BatchEnv",
    "GreedyPlayer",
    "InputError",
    "Player",
    "RandomPlayer",
    "Rules",
    "Snapshot",
    "Step",
    "View",
    "card_id",
    "card_text",
    "decode",
    "schwimmen_v0",
    "score",
    "swap",
]
