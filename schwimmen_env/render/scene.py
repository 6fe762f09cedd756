"""What an onlooker may see of a game. The picture, the terminal and the web page draw from this and nothing else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from schwimmen_env.errors import whole_number
from schwimmen_env.kernel import state as s
from schwimmen_env.records import Record
from schwimmen_env.render.moves import Move, card_labels, move_between
from schwimmen_env.render.names import seat_names
from schwimmen_env.render.verdict import verdict
from schwimmen_env.state.game import Game
from schwimmen_env.state.result import result_of
from schwimmen_env.state.snapshot import Snapshot, score, snapshot_of
from schwimmen_env.support.arrays import Ints


@dataclass(frozen=True)
class SeatScene:
    """One seat. `None` is a face-down card, or a score that the onlooker cannot know."""

    name: str
    cards: list[int | None]
    score: float | None
    tokens: int
    in_play: bool
    is_dealer: bool
    knocked: bool
    loses: bool
    wins: bool
    """It has won the match."""
    last_move: str


@dataclass(frozen=True)
class Scene:
    """One moment, from the seat `viewer`, or with all cards open if that is `None`."""

    viewer: int | None
    round: int
    """Counted from 1."""
    phase: str
    is_match: bool
    to_move: int | None
    seats: list[SeatScene]
    table: list[int | None]
    stock: int
    gone: list[int]
    passes: int
    last_move: Move | None
    news: list[str]
    """What has just happened."""
    verdict: list[str]
    """Empty before the showdown."""


def scene_of(game: Ints, names: Sequence[str], viewer: int | None = None, moves: Sequence[Move] = ()) -> Scene:
    """A kernel game as `viewer` sees it. `moves` are those of this round so far."""
    now = snapshot_of(game)
    last = moves[-1] if moves else None
    face_down = now.phase == "dealers_choice" and viewer is not None
    return Scene(
        viewer=viewer,
        round=now.round + 1,
        phase=now.phase,
        is_match=bool(game[s.IS_MATCH]),
        to_move=now.to_move,
        seats=list(_seats(game, now, names, viewer, moves)),
        table=[None if face_down else card for card in now.table],
        stock=len(now.stock),
        gone=now.gone,
        passes=now.passes,
        last_move=last,
        news=_news(now, names, last),
        verdict=verdict(game, names, last.paid if last else None) if now.to_move is None else [],
    )


def open_scene(game: Ints) -> Scene:
    """A kernel game with all cards open, under the agents' names."""
    return scene_of(game, [f"player_{seat}" for seat in range(game[s.NUM_PLAYERS])])


def record_scenes(
    record: Record, viewer: int | None = None, only_round: int | None = None
) -> Iterator[tuple[Scene, Game, int | None]]:
    """What `Record.replay` gives, or that of one round (from 1), each position with its scene."""
    if viewer is not None:
        whole_number("the seat", viewer, 0, record.options.num_players - 1)
    if only_round is not None:
        whole_number("the round", only_round, 1, len(record.decks))
    names = seat_names(record.players)
    moves: list[Move] = []
    pending: tuple[Snapshot, int] | None = None
    for game, action in record.replay():
        if only_round not in (None, game.array[s.ROUND] + 1):
            continue
        now = game.snapshot()
        moves = [*moves, move_between(*pending, now)] if pending else []
        pending = None if action is None else (now, action)
        yield scene_of(game.array, names, viewer, moves), game, action


def _seats(
    game: Ints, now: Snapshot, names: Sequence[str], viewer: int | None, moves: Sequence[Move]
) -> Iterator[SeatScene]:
    losers = result_of(game)["losers"] if now.to_move is None else []
    latest = {move.seat: move.brief for move in moves if move.brief}
    for seat, hand in enumerate(now.hands):
        is_open = viewer in (None, seat) or now.to_move is None
        seen: list[int | None] = list(hand if is_open else _taken_from_table(moves, seat, hand))
        yield SeatScene(
            name=names[seat],
            # Face-down cards come last: their true places would tell how they compare with the known ones.
            cards=seen + [None] * (len(hand) - len(seen)),
            score=score(hand) if len(seen) == 3 else None,
            tokens=now.lives[seat],
            in_play=now.in_play[seat] or not game[s.IS_MATCH],
            is_dealer=seat == now.dealer,
            knocked=seat == now.knocker,
            loses=seat in losers,
            wins=bool(game[s.IS_MATCH]) and now.phase == "over" and now.in_play[seat],
            last_move=latest.get(seat, ""),
        )


def _taken_from_table(moves: Sequence[Move], seat: int, hand: list[int]) -> list[int]:
    taken = {card for move in moves if move.seat == seat for card in move.took}
    return [card for card in hand if card in taken]


def _news(now: Snapshot, names: Sequence[str], last: Move | None) -> list[str]:
    if last is None:
        return [f"{names[now.dealer]} dealt."] if now.phase == "dealers_choice" else []
    news = [f"{names[last.seat]} {last.words}."]
    if last.renewed_table:
        news.append(f"Everyone passed. The new table: {card_labels(now.table)}.")
    return news
