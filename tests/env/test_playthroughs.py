"""`schwimmen-v0` is frozen. If one of these fails, the change needs a new version: never rewrite the files."""

import zlib
from pathlib import Path

import numpy as np
import pytest

from playthrough import replayed
from schwimmen_env import PRESETS, BatchEnv

FILES = sorted((Path(__file__).parents[1] / "fixtures" / "playthroughs").glob("*.txt"))
BATCH_CHECKSUMS = {
    2: 0x61838341,
    3: 0x0B545EC7,
    4: 0x1D3980D3,
    5: 0xE3F27BD0,
    6: 0xD49460A4,
    7: 0x79CBBAAE,
    8: 0x53132251,
    9: 0x9E3E31D7,
}


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_a_playthrough_replays_to_the_letter(file):
    assert replayed(file.read_text()).splitlines() == file.read_text().splitlines()


def test_each_preset_has_a_playthrough():
    assert {file.stem.partition("-")[0] for file in FILES} >= set(PRESETS)


def batch_checksum(num_players):
    """Of 64 games and 500 steps, with actions sampled by the games' own draws."""
    batch = BatchEnv(64, num_players, rules="pagat" if num_players % 2 else "standard", reward="lives", seed=0)
    step, checksum = batch.reset(), 0
    for _ in range(500):
        legal = step.action_mask.cumsum(axis=1)
        step = batch.step(np.argmax(legal > batch.draws()[:, None] * legal[:, -1:], axis=1))
        for array in (step.observation, step.action_mask, step.rewards.astype("<f8"), step.terminated):
            checksum = zlib.crc32(array.tobytes(), checksum)
    return checksum


@pytest.mark.parametrize("num_players", range(2, 10))
def test_a_seeded_batch_plays_as_it_always_has(num_players):
    assert batch_checksum(num_players) == BATCH_CHECKSUMS[num_players]
