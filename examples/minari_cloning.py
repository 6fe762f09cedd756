"""Behaviour cloning: record the champion, store its games as a Minari dataset, and learn to play from that alone.

    python examples/minari_cloning.py --out clone.safetensors
    schwimmen eval clone.safetensors champion:1

It needs the extra "minari". A dataset that exists already under the id is used as it is.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import minari
import numpy as np
import torch

from schwimmen_agents import evaluate
from schwimmen_agents.nn.checkpoints import save_network
from schwimmen_agents.nn.network import FeatureNetwork
from schwimmen_agents.nn.weights import NetworkShape
from schwimmen_env.features.rows import feature_bytes
from schwimmen_env.records import to_minari
from schwimmen_env.support.files import check_outputs

BATCH_SIZE = 256
LEARNING_RATE = 1e-2


def record_champion(dataset_id: str, games: int, seed: int) -> None:
    """Store the champion's side of heads-up rounds against `counter`."""
    with tempfile.TemporaryDirectory() as folder:
        records = Path(folder) / "games.jsonl"
        evaluate("champion:1", "counter", games=games, seed=seed, record=records)
        to_minari(records, dataset_id, player="champion:1")


def clone(dataset: minari.MinariDataset, epochs: int, seed: int) -> FeatureNetwork:
    """Make the recorded actions likely. An episode's last observation has no action."""
    episodes = list(dataset.iterate_episodes())
    observations = np.concatenate([episode.observations[:-1] for episode in episodes])
    rows = torch.from_numpy(feature_bytes(observations, use_tactics=True))
    masks = torch.from_numpy(np.concatenate([episode.infos["action_mask"][:-1] for episode in episodes]))
    actions = torch.from_numpy(np.concatenate([episode.actions for episode in episodes]))

    torch.manual_seed(seed)
    network = FeatureNetwork(NetworkShape(tactics=True))
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, epochs * -(-len(rows) // BATCH_SIZE))
    for _ in range(epochs):
        for batch in torch.split(torch.randperm(len(rows)), BATCH_SIZE):
            optimiser.zero_grad()
            torch.autograd.backward(torch.nn.functional.nll_loss(network(rows[batch], masks[batch]), actions[batch]))
            optimiser.step()
            schedule.step()
    return network


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Clone the champion from a Minari dataset.")
    parser.add_argument("--dataset", default="schwimmen/champion-v0", help="its Minari id")
    parser.add_argument("--games", type=int, default=4000, help="to record, if the dataset is new")
    parser.add_argument("--epochs", type=int, default=12)
    parser.add_argument("--eval-games", type=int, default=40_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="clone.safetensors")
    given = parser.parse_args(arguments)
    check_outputs([given.out], [])

    if given.dataset not in minari.list_local_datasets():
        record_champion(given.dataset, given.games, given.seed)
    dataset = minari.load_dataset(given.dataset)
    print(f"{given.dataset}: {dataset.total_steps:,} decisions in {dataset.total_episodes:,} episodes")
    save_network(given.out, clone(dataset, given.epochs, given.seed).weights(), {"cloned_from": given.dataset})
    for opponent in ("greedy", "champion:1"):
        score = evaluate(given.out, opponent, games=given.eval_games, seed=given.seed + 2)
        print(f"{given.out} against {opponent}: {score.mean:+.3f} ({score.low:+.3f} to {score.high:+.3f})")


if __name__ == "__main__":
    main()
