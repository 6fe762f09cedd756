"""A seat's decision as text: the rules, all that its observation holds, and how to answer."""

from collections.abc import Iterator

from schwimmen_env.options import GameOptions
from schwimmen_env.render.moves import card_labels
from schwimmen_env.render.rules_summary import rules_summary
from schwimmen_env.render.typed import offer
from schwimmen_env.state.view import SeatView, Turn, View

_KINDS = {"swap": "swapped", "swap_all": "swapped all three", "pass": "passed", "knock": "knocked"}


def default_prompt(view: View, legal: tuple[int, ...]) -> str:
    """What a `TextPlayer` asks, unless it is given another function. The part that never changes comes first."""
    summary = rules_summary(GameOptions(view.num_players, view.rules, view.episode, view.reward))
    rules = [f"{heading}: {paragraph}" for heading, paragraph in summary.items() if heading != "Rules"]
    opening = (
        f"You are playing the card game Schwimmen (Thirty-One), at a table of {view.num_players}. "
        "Everyone holds three cards, and three lie face up on the table."
    )
    question = f"Your move: {offer(view, legal)}.\nEnd your answer with a line that holds only the move."
    return "\n\n".join([opening, "\n".join(rules), "\n".join(_situation(view)), question])


def _situation(view: View) -> Iterator[str]:
    yield f"Your hand: {card_labels(view.hand)} (score {view.score:g})"
    if view.phase == "dealers_choice":
        yield "You are the dealer, and the middle lies face down."
    else:
        yield f"Table: {card_labels(view.table)}"
        choice = "took the middle" if view.dealer_took_middle else "kept the hand"
        yield f"The dealer {choice}. Circuits of turns completed: {view.circuits}. Passes in a row: {view.passes}."
    if view.gone:
        yield f"Out of play, from replaced tables: {card_labels(view.gone)}"
    if view.knocker is not None:
        yield f"Player {view.knocker} has knocked: this is your last turn."
    yield "The seats, in the order of play:"
    for index, seat in enumerate(view.seats):
        name = f"Player {index}" if index else "You"
        yield f"- {name}{' (dealer)' * seat.is_dealer}: {'; '.join(_facts(seat, view)) or 'no turn yet'}."


def _facts(seat: SeatView, view: View) -> Iterator[str]:
    if not seat.in_play:
        yield "out of the match"
        return
    if view.episode == "match":
        yield f"tokens: {seat.tokens}" if seat.tokens else "swimming"
    if seat.recent:
        yield f"latest turns, oldest first: {', then '.join(map(_turn_text, reversed(seat.recent)))}"
    known = {"seen to hold": seat.holds, "laid down": seat.laid_down, "left lying": seat.left_lying}
    yield from (f"{words}: {card_labels(cards)}" for words, cards in known.items() if cards)


def _turn_text(turn: Turn) -> str:
    """An observation forgets the cards that a seat has moved again since."""
    moved = [f"{words} {card_labels(cards)}" for words, cards in (("laid", turn.laid), ("took", turn.took)) if cards]
    return _KINDS[turn.kind] + (f" ({', '.join(moved)})" if moved else "")
