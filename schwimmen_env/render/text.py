"""A game as plain text."""

from collections.abc import Iterable

from schwimmen_env.cards import card_text
from schwimmen_env.state.result import result_of
from schwimmen_env.state.snapshot import Snapshot, score, snapshot_of
from schwimmen_env.support.arrays import Ints

_PHASE_WORDS = {
    "dealers_choice": "dealer's choice",
    "turn": "turn",
    "knock_decision": "knock or not",
    "round_over": "showdown",
    "over": "last showdown",
}


def cards_text(cards: Iterable[int]) -> str:
    """`7C AH KD`."""
    return " ".join(map(card_text, cards))


def game_text(game: Ints) -> str:
    """The table and every seat, with the losers at a showdown."""
    now = snapshot_of(game)
    losers = result_of(game)["losers"] if now.to_move is None else []
    middle = "middle" if now.phase == "dealers_choice" else "table"
    lines = [
        f"round {now.round + 1}, {_PHASE_WORDS[now.phase]}",
        f"  {middle:<8}  {cards_text(now.table)}  stock {len(now.stock)}, passes {now.passes}",
    ]
    return "\n".join(lines + [_seat_line(now, seat, seat in losers) for seat in range(len(now.hands))])


def _seat_line(now: Snapshot, seat: int, loses: bool) -> str:
    hand = now.hands[seat]
    if not hand:
        return f"  player_{seat}  out"
    tokens = f"tokens {now.lives[seat]}" if now.lives[seat] else "swimming" if now.in_play[seat] else "out"
    notes = {tokens: True, "dealer": seat == now.dealer, "knocked": seat == now.knocker, "loses": loses}
    said = ", ".join(note for note, applies in notes.items() if applies)
    return f"{'>' if seat == now.to_move else ' '} player_{seat}  {cards_text(hand)}  {score(hand):>4g}  {said}"
