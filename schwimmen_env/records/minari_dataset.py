"""Records as a Minari dataset: an episode for each seat of each game, as the Gymnasium environment would give it."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

import gymnasium
import numpy as np

from schwimmen_env.actions import PASS
from schwimmen_env.errors import InputError, missing_library, unknown
from schwimmen_env.records.dataset import SeatEpisode, episodes_of
from schwimmen_env.records.reading import read_records
from schwimmen_env.records.record import Record
from schwimmen_env.support.files import FilePath

if TYPE_CHECKING:
    from minari import MinariDataset


def to_minari(
    records: FilePath | Iterable[Record],
    dataset_id: str,
    player: str | None = None,
    observation: str = "plain",
    **metadata: Any,
) -> "MinariDataset":
    """Store a record file, or some records, as the Minari dataset `dataset_id`, such as `"schwimmen/champion-v0"`.

    It holds the seats of `player`, or else all. The masks are each episode's `infos["action_mask"]`. `observation` is
    as for the environments, and `metadata` goes to `minari.create_dataset_from_buffers`, as `author` or `data_format`.
    """
    if find_spec("minari") is None:
        raise InputError(missing_library("Minari", "minari"))
    import minari
    from minari.dataset.minari_dataset import parse_dataset_id
    from minari.namespace import create_namespace, list_local_namespaces
    from minari.storage import get_dataset_path

    try:
        namespace = parse_dataset_id(dataset_id)[0]
    except (ValueError, TypeError):
        raise InputError(f'a dataset id is a name and a version, as "schwimmen/mine-v0", not {dataset_id!r}') from None
    if not (folder := get_dataset_path(dataset_id)).is_absolute():
        raise InputError("MINARI_DATASETS_PATH must be an absolute path: Minari fails to write under a relative one")
    if folder.exists():
        raise InputError(f"the dataset {dataset_id} exists, in {folder}: take another id, or minari.delete_dataset it")
    games = _one_game(read_records(records) if isinstance(records, str | os.PathLike) else records)
    names = list(dict.fromkeys(name for record in games for name in record.players))
    if player is not None and player not in names:
        raise unknown("player", player, names)
    env: Any = gymnasium.make("Schwimmen-v0", observation=observation, **asdict(games[0].options))
    kind, sources = env.unwrapped.observation_kind, []
    spec = replace(env.spec, kwargs=env.spec.kwargs | {"observation": kind.name})  # "features" gets its version

    def buffers() -> Iterator[Any]:
        for index, record in enumerate(games):
            for seat, episode in enumerate(episodes_of(record)):
                if (episode.moves or episode.terminated) and player in (None, record.players[seat]):
                    sources.append({"game": index, "seat": seat, "player": record.players[seat]})
                    yield _buffer(record, episode, kind)

    described = {
        "algorithm_name": player or ", ".join(names),
        "description": f"{len(games):,} recorded games of Schwimmen between {', '.join(names)}.",
    }
    # Minari writes in place, under the folder that this variable names. A hidden one keeps a killed process from
    # leaving half a dataset, which would block the id.
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=get_dataset_path()) as draft:
        with patch.dict(os.environ, MINARI_DATASETS_PATH=draft):
            dataset = minari.create_dataset_from_buffers(
                dataset_id, buffers(), env=spec, **{"eval_env": spec, **described, **metadata}
            )
        if not sources:
            raise InputError(f"these records hold no decision{'' if player is None else f' by {player!r}'}")
        dataset.storage.update_episode_metadata(sources)
        if namespace is not None and namespace not in list_local_namespaces():
            create_namespace(namespace)
        Path(draft, dataset_id).rename(folder)
    return minari.load_dataset(dataset_id)


def _one_game(records: Iterable[Record]) -> list[Record]:
    games = list(records)
    if not games:
        raise InputError("there are no records to convert")
    for number, record in enumerate(games, 1):
        for option in fields(record.options):
            if getattr(record.options, option.name) != getattr(games[0].options, option.name):
                raise InputError(f"game {number} differs from the first in {option.name}: convert each kind apart")
    return games


def _buffer(record: Record, episode: SeatEpisode, kind: Any) -> Any:
    """An episode in Minari's form, with observations of the `ObservationKind` `kind`."""
    from minari.data_collector import EpisodeBuffer

    observed, (early, *rewards) = episode.observed, episode.rewards
    actions = [record.actions[move] for move in episode.moves]
    if not actions:  # it was over before the seat's first decision, and has the one step that the environment gives
        observed, actions, rewards = 2 * observed, [PASS], [0.0]
    rewards[0] += early
    observations, masks = map(np.array, zip(*observed, strict=True))
    masks[:, PASS] = 1  # also where the seat is not to move
    is_last = np.arange(len(actions)) == len(actions) - 1
    return EpisodeBuffer(
        observations=kind.convert(observations),
        actions=np.array(actions),
        rewards=np.array(rewards),
        terminations=is_last & episode.terminated,
        truncations=is_last & (not episode.terminated),
        infos={"action_mask": masks},
    )
