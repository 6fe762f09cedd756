"""`analyze`: judges the games that a player plays for it, or those in records."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from schwimmen_agents.evaluation.analysis.grading import NumberedGames
from schwimmen_agents.evaluation.analysis.judge import ROLLOUTS, judge_of
from schwimmen_agents.evaluation.analysis.results import Analysis
from schwimmen_agents.evaluation.arena.entrants import Entrant, enter, unused_name
from schwimmen_agents.evaluation.arena.games import play_games
from schwimmen_agents.evaluation.arena.recording import Recorder
from schwimmen_agents.evaluation.arena.seeds import deal_seeds, stream_seed
from schwimmen_agents.players import PlayerLike
from schwimmen_agents.players.external.text import TextPlayer
from schwimmen_agents.players.loading import CHAMPION_VERSIONS
from schwimmen_agents.players.trained_on import warn_of_another_game
from schwimmen_env.errors import InputError, unknown, whole_number
from schwimmen_env.options import GameOptions, checked_seed, game_options
from schwimmen_env.records import Record, read_records
from schwimmen_env.records.reading import numbered_lines
from schwimmen_env.records.writing import SharedRecords
from schwimmen_env.rules import RulesLike
from schwimmen_env.support.files import FilePath, as_path

GAMES = 1000
MAX_GAMES = 10**6
MAX_WORST = 1000

_GAMES_AT_ONCE = 128


def is_record_file(source: object) -> bool:
    """Whether `source` is a file of records and not a player: a pipe, a `.jsonl` file, or one that begins as JSON."""
    if not isinstance(source, str | os.PathLike) or not os.fspath(source):
        return False
    with suppress(OSError):
        if as_path(source).is_fifo():
            return True
        with as_path(source).open("rb") as stream:
            if stream.read(64).lstrip(BOM_UTF8 + b" \r\n").startswith(b'{"'):
                return True
    return Path(source).suffix.lower() == ".jsonl"


def analyze(
    source: PlayerLike | Sequence[Record],
    opponent: PlayerLike | None = None,
    num_players: int = 2,
    rules: RulesLike = "standard",
    episode: str = "round",
    games: int | None = None,
    seed: int | None = 0,
    reward: str = "win",
    *,
    judge: PlayerLike = "champion",
    name: str | None = None,
    rollouts: int = ROLLOUTS,
    worst: int = 10,
    deterministic: bool = False,
    record: FilePath | None = None,
    progress: Callable[[int, int | None], None] | None = None,
) -> Analysis:
    """What each decision cost against the best move, judged from that seat's knowledge alone.

    `source` is a player, a `.jsonl` file of records, or a list of them. A player plays `games` (1,000) at a table of
    `opponent` (the judge), and is asked nothing else; `record` saves those games. Of records, the first `games` (all)
    are judged under their own rules, in every seat or in those of the player `name`.

    A move's value assumes that `judge` plays the seat afterwards, and `opponent` the others. The judge stands in for an
    opponent that is not named or gives no probabilities. `progress` gets the games judged, and their total.

    After an error or Ctrl-C, `record` holds the finished games. If the disk is full, the games are judged all the same,
    and the `OSError` has the analysis as its attribute `finished`.
    """
    seed, worst = checked_seed(seed), whole_number("worst", worst, 0, MAX_WORST)
    games = None if games is None else whole_number("games", games, 1, MAX_GAMES)
    judged_by = judge_of(judge, opponent, rollouts, seed, deterministic)
    report, answers = progress or (lambda done, total: None), {}
    if isinstance(source, list | tuple) or is_record_file(source):
        if record is not None:
            raise InputError("record saves a player's games, and these are records already")
        found, against, full_disk = _read(source, games, name), None, None
    else:
        if name is not None:
            raise InputError("name picks a player among those in records, and this is a player")
        [player] = enter([source], stream_seed(seed, "player"), deterministic)  # type: ignore[list-item]
        [other] = enter([judge] if opponent is None else [opponent], seed, deterministic and opponent is not None)
        if opponent is None:
            judged_by = replace(judged_by, opponent=judged_by.player)
        options, against = game_options(num_players, rules, episode, reward), other.name
        readers = {
            it.name: (it.player, it.player.counts) for it in (other, player) if isinstance(it.player, TextPlayer)
        }
        found, full_disk = _play(player, other, options, games or GAMES, seed, record, report)
        answers = {name: reader.counts.since(earlier) for name, (reader, earlier) in readers.items()}
    table = found.judged(judged_by, seed, report)
    total, kinds, causes, players, rounds = found.losses(table, "")
    behind_judge, judge_kinds, judge_causes, *_ = found.losses(table, "judge_")
    analysis = Analysis(
        *(total.mean, total.low, total.high, kinds, players, found.worst(table, worst, judged_by, seed)),
        behind_judge=behind_judge,
        judge_kinds=judge_kinds,
        causes=causes,
        judge_causes=judge_causes,
        games=len(found.records),
        rounds=rounds,
        decisions=table,
        judge=judged_by.names[0],
        is_judge=len({_identity(it) for it in (judge, *(players if against is None else [source]))}) == 1,
        opponent=judged_by.names[1],
        played_against=against,
        options=list(dict.fromkeys(it.options for it in found.records.values())),
        rollouts=rollouts,
        seed=seed,
        answers=answers,
    )
    if full_disk:
        full_disk.finished = analysis  # type: ignore[attr-defined]
        raise full_disk
    return analysis


def _identity(player: Any) -> object:
    """What is equal for one player under its several names, such as `champion (2)` in a record."""
    if not isinstance(player, str | os.PathLike):
        return id(player)
    name = re.sub(r" \(\d+\)$", "", os.fspath(player))
    return f"champion:{CHAMPION_VERSIONS[-1]}" if name == "champion" else name


def _read(source: Any, games: int | None, name: str | None) -> NumberedGames:
    file = source if isinstance(source, str | os.PathLike) else None
    records = list(islice(source if file is None else read_records(file), games or MAX_GAMES + 1))
    if not all(isinstance(record, Record) for record in records):
        raise InputError("a list must hold records; analyze players one at a time")
    if len(records) > MAX_GAMES:
        raise InputError(f"there are more than the limit of {MAX_GAMES:,} games: say how many to take")
    names = dict.fromkeys(player for record in records for player in record.players)
    if name is not None and name not in names:
        raise unknown("name", name, names)
    wanted = {number: it for number, it in enumerate(records, 1) if len(it.actions) and name in (None, *it.players)}
    if not wanted:
        raise InputError("these records hold no decision")
    return NumberedGames(wanted, name, file)


def _play(
    player: Entrant,
    opponent: Entrant,
    options: GameOptions,
    games: int,
    seed: int,
    file: FilePath | None,
    report: Callable[[int, int | None], None],
) -> tuple[NumberedGames, OSError | None]:
    """The player's games, and the error if they could not be saved to `file`.

    Each game has a deal of its own: replaying one in the other seats would only repeat its positions.
    """
    warn_of_another_game(player.name, player.player, options)
    names, records = [player.name, unused_name(opponent.name, [player.name])], list[Record]()
    try:
        with nullcontext() if file is None else SharedRecords(file).evaluation() as write:
            recorders = [Recorder(keep, names) for keep in (records.append, write) if keep]
            for start in range(0, games, _GAMES_AT_ONCE):
                report(start, None)
                seeds = deal_seeds(seed, "analysed deals", start, min(_GAMES_AT_ONCE, games - start))
                seating = np.tile(np.arange(options.num_players) > 0, (len(seeds), 1)).astype(np.int64)
                play_games(options, [player, opponent], seeds, seating, recorders)
    except OSError as error:
        if len(records) < games:
            raise
        return NumberedGames(dict(enumerate(records, 1)), player.name, None), error
    earlier = 0 if file is None else sum(1 for _ in numbered_lines(file)) - games
    return NumberedGames(dict(enumerate(records, earlier + 1)), player.name, file), None
