"""Records as a Minari dataset: an episode for each seat of each game, as the Gymnasium environment would give it."""

import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, fields, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from schwimmen_env.actions import NUM_ACTIONS, PASS
from schwimmen_env.errors import InputError, missing_library, unknown
from schwimmen_env.records.reading import read_records
from schwimmen_env.records.record import Record
from schwimmen_env.state.game import Game
from schwimmen_env.support.arrays import Bytes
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
    from minari.storage import get_dataset_path

    _check_id(dataset_id)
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
            for seat, episode in enumerate(_episodes(record)):
                if episode.actions and player in (None, record.players[seat]):
                    sources.append({"game": index, "seat": seat, "player": record.players[seat]})
                    yield episode.buffer(kind.convert(np.array(episode.observations)))

    described = {
        "algorithm_name": player or ", ".join(names),
        "description": f"{len(games):,} recorded games of Schwimmen between {', '.join(names)}.",
    }
    try:
        dataset = minari.create_dataset_from_buffers(
            dataset_id, buffers(), env=spec, **{"eval_env": spec, **described, **metadata}
        )
        if not sources:
            raise InputError(f"these records hold no decision{'' if player is None else f' by {player!r}'}")
        dataset.storage.update_episode_metadata(sources)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)  # half a dataset would load as if it were whole
        raise
    return dataset


def _check_id(dataset_id: str) -> None:
    """Minari makes the folder first and looks at the id afterwards."""
    from minari.dataset.minari_dataset import parse_dataset_id

    try:
        parse_dataset_id(dataset_id)
    except (ValueError, TypeError):
        raise InputError(f'a dataset id is a name and a version, as "schwimmen/mine-v0", not {dataset_id!r}') from None


def _one_game(records: Iterable[Record]) -> list[Record]:
    games = list(records)
    if not games:
        raise InputError("there are no records to convert")
    for number, record in enumerate(games, 1):
        for option in fields(record.options):
            if getattr(record.options, option.name) != getattr(games[0].options, option.name):
                raise InputError(f"game {number} differs from the first in {option.name}: convert each kind apart")
    return games


@dataclass
class _Episode:
    """One seat's part in a game."""

    observations: list[Bytes] = field(default_factory=list)
    masks: list[Bytes] = field(default_factory=list)
    actions: list[int] = field(default_factory=list)
    rewards: list[float] = field(default_factory=lambda: [0.0])
    """The first takes in the rounds that ended before the seat's first decision."""
    terminated: bool = False

    def see(self, game: Game, seat: int) -> None:
        observation, mask = game.observe(seat)
        self.observations.append(observation)
        self.masks.append(mask if mask.any() else np.eye(NUM_ACTIONS, dtype=np.int8)[PASS])

    def buffer(self, observations: Any) -> Any:
        from minari.data_collector import EpisodeBuffer

        is_last = np.arange(len(self.actions)) == len(self.actions) - 1
        return EpisodeBuffer(
            observations=observations,
            actions=np.array(self.actions),
            rewards=np.array(self.rewards),
            terminations=is_last & self.terminated,
            truncations=is_last & (not self.terminated),
            infos={"action_mask": np.array(self.masks)},
        )


def _episodes(record: Record) -> list[_Episode]:
    episodes = [_Episode() for _ in record.players]
    for game, action in record.replay():
        if game.to_move is None:
            for episode, reward in zip(episodes, game.rewards(), strict=True):
                episode.rewards[-1] += reward
            for seat in game.finished_seats():
                episodes[seat].see(game, seat)
                episodes[seat].terminated = True
        elif action is not None:
            episode = episodes[game.to_move]
            episode.see(game, game.to_move)
            episode.rewards += [0.0] * bool(episode.actions)
            episode.actions.append(action)
    for seat, episode in enumerate(episodes):
        if not episode.terminated:
            episode.see(game, seat)
    return episodes
