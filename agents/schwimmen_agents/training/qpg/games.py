"""A batch of self-play games at several tables, which threads step while the learner works on another."""

from concurrent.futures import Executor
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from schwimmen_agents.training.config import TrainConfig
from schwimmen_agents.training.envs.critic_view import SCORES, write_critic_view
from schwimmen_agents.training.envs.league_env import step_by_rounds
from schwimmen_agents.training.league import divided
from schwimmen_agents.training.qpg.critic import TRUTH_SIZE, write_truth
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.envs.batch import BatchEnv, game_seeds
from schwimmen_env.features.layout import feature_size
from schwimmen_env.features.rows import feature_bytes
from schwimmen_env.support.arrays import Ints

_GAMES_A_TASK = 2048


class Games:
    """Every round counts by itself: in a match for the win, by what it does for the chance to win."""

    def __init__(self, config: TrainConfig, size: int, seed: int, pool: Executor, device: torch.device) -> None:
        tables, self._pool, self._device = config.all_tables, pool, device
        edges = np.cumsum([0, *divided(size, [table.share for table in tables])]).tolist()
        parts = [
            (table, slice(at, min(at + _GAMES_A_TASK, end)))
            for table, (start, end) in zip(tables, pairwise(edges), strict=True)
            for at in range(start, end, _GAMES_A_TASK)
        ]
        self._parts = [
            (BatchEnv(rows.stop - rows.start, t.players, t.rules, t.episode, t.reward, seed=own, threads=1), rows)
            for (t, rows), own in zip(parts, game_seeds(seed, range(len(parts))), strict=True)
        ]
        self.players = torch.tensor(np.repeat([table.players for table in tables], np.diff(edges)), device=device)
        """The size of each game's table."""
        seats = max(table.players for table in tables)
        width = config.network.tactics_size + feature_size(seats) + TRUTH_SIZE
        forms = [([width], torch.int8), ([NUM_ACTIONS], torch.bool), ([], torch.int64)]
        forms += [([seats], torch.float32), ([], torch.bool)]
        self._shown = [torch.zeros(size, *row, dtype=kind, pin_memory=device.type == "cuda") for row, kind in forms]
        self._arrays = [tensor.numpy() for tensor in self._shown]
        self.play(None)

    def play(self, actions: Ints | None) -> None:
        """Begin to play an action in each game, or with `None` to deal."""
        self._pending = [self._pool.submit(self._step, batch, rows, actions) for batch, rows in self._parts]

    def show(self) -> list[Tensor]:
        """Once that is done: rows of features and truth, masks, the seats to move, rewards, and where a round ended."""
        for task in self._pending:
            task.result()
        return [tensor.to(self._device, non_blocking=True, copy=True) for tensor in self._shown]

    def _step(self, batch: BatchEnv, part: slice, actions: Ints | None) -> None:
        rows, masks, seats, rewards, round_over = (array[part] for array in self._arrays)
        if actions is None:
            step = batch.reset()
        elif (batch.options.episode, batch.options.reward) == ("match", "win"):
            step = step_by_rounds(batch, actions[part])
        else:
            step = batch.step(actions[part])
        feature_bytes(step.observation, True, rows, use_tactics=True, use_cards=True)
        write_truth(games := batch.save(), rows)
        write_critic_view(games, rows, SCORES)
        masks[:], seats[:], round_over[:] = step.action_mask, step.seat, step.round_over
        rewards[:, : batch.num_players] = step.rewards
