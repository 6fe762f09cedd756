"""What everyone at the table sees of a move, and the words for a move."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from schwimmen_env.actions import KNOCK, PASS, SWAP_ALL
from schwimmen_env.cards import RANKS, SUIT_SYMBOLS, card_text
from schwimmen_env.state.snapshot import Snapshot
from schwimmen_env.state.view import View

_BRIEFLY = {"kept the hand": "kept", "took the middle": "took middle", "did not knock": ""}


@dataclass(frozen=True)
class Move:
    """A decision without its action id, which would tell how the hidden cards are ordered."""

    seat: int
    words: str
    """As in `swapped 7♦ for J♥`: in the past tense, which also suits the subject "You"."""
    brief: str
    """The same for a narrow place: `7♦ for J♥`. Empty for declining to knock, which would only hide the move."""
    laid: list[int]
    took: list[int]
    """Empty where the dealer took the middle, which nobody else has seen."""
    renewed_table: bool
    paid: list[int]
    """The seats that paid a token at the showdown that this move brought about."""


def rank_label(card: int) -> str:
    """A rank as it is printed on the card."""
    return RANKS[card % 8].replace("T", "10")


def card_labels(cards: Iterable[int]) -> str:
    """`10♥ A♠`."""
    return " ".join(rank_label(card) + SUIT_SYMBOLS[card // 8] for card in cards)


def action_text(action: int, hand: Sequence[int], table: Sequence[int]) -> str:
    """An action as a typed position and JSON have it: `swap 7D JH`. `table` is empty at the dealer's choice."""
    if not table:
        return "take the middle" if action == SWAP_ALL else "keep"
    if action < SWAP_ALL:
        return f"swap {card_text(hand[action // 3])} {card_text(table[action % 3])}"
    return {SWAP_ALL: "swap all", PASS: "pass", KNOCK: "knock"}[action]


def move_words(view: View, action: int) -> str:
    """An action as it is offered to a person: `7♦ for J♥`."""
    if view.phase == "dealers_choice":
        return "take the middle" if action == SWAP_ALL else "keep"
    if action < SWAP_ALL:
        return f"{card_labels([view.hand[action // 3]])} for {card_labels([view.table[action % 3]])}"
    return {SWAP_ALL: "swap all", PASS: "pass" if view.phase == "turn" else "play on", KNOCK: "knock"}[action]


def move_between(before: Snapshot, action: int, after: Snapshot) -> Move:
    """The move that led from one moment of a round to the next."""
    seat = before.to_move
    assert seat is not None
    laid = [card for card in before.hands[seat] if card not in after.hands[seat]]
    took = [card for card in before.table if card in after.hands[seat] and before.phase != "dealers_choice"]
    words = _words(before.phase, action, laid, took)
    return Move(
        seat=seat,
        words=words,
        brief="swapped all" if len(took) == 3 else _BRIEFLY.get(words, words.removeprefix("swapped ")),
        laid=laid,
        took=took,
        renewed_table=len(after.stock) < len(before.stock),
        paid=[payer for payer, tokens in enumerate(before.lives) if after.lives[payer] < tokens],
    )


def _words(phase: str, action: int, laid: Sequence[int], took: Sequence[int]) -> str:
    if phase == "dealers_choice":
        return "took the middle" if action == SWAP_ALL else "kept the hand"
    if action == KNOCK:
        return "knocked"
    if action == PASS:
        return "passed" if phase == "turn" else "did not knock"
    return f"swapped {card_labels(laid)} for {card_labels(took)}"
