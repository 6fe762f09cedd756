"""Turns what a person or a text player types into an action, or says what is wrong with it."""

from collections.abc import Collection
from difflib import get_close_matches

from schwimmen_env.actions import KNOCK, PASS, SWAP_ALL, swap
from schwimmen_env.cards import card_id
from schwimmen_env.errors import InputError
from schwimmen_env.render.moves import card_labels
from schwimmen_env.state.view import View
from schwimmen_env.state.words import MOVE_WORDS, why_not, words_of


def offer(view: View, legal: tuple[int, ...]) -> str:
    """What can be typed now."""
    if view.phase == "dealers_choice":
        return "keep your hand, or take the middle unseen"
    if view.phase == "knock_decision":
        return "knock, or pass to play on"
    words = [word for word, action in (("all", SWAP_ALL), ("pass", PASS), ("knock", KNOCK)) if action in legal]
    return f"two cards to swap (as in {card_labels([view.hand[0], view.table[0]])}), {', '.join(words)}"


def typed_action(line: str, view: View, legal: tuple[int, ...], commands: Collection[str] = ()) -> int:
    """The legal action that a line names. `commands` are the other words that could have been meant."""
    words = words_of(line)
    text, known = " ".join(words), MOVE_WORDS[view.phase]
    if text in known:
        if known[text] not in legal:
            reason = why_not(known[text], view.phase, view.knocker is not None, view.rules.knock == "after_move")
            raise InputError(f"{reason.capitalize()}.")
        return known[text]
    if nearest := get_close_matches(text, [word for word in [*known, *commands] if len(word) > 2], n=1, cutoff=0.7):
        raise InputError(f"{text!r} is not a move. Did you mean {nearest[0]!r}?")
    if view.phase != "turn" or len(words) != 2:
        or_help = "; or help" * ("help" in commands)
        raise InputError(f"{line.strip()[:40]!r} is not a move now. Type: {offer(view, legal)}{or_help}.")
    return _swap(view, *(card_id(word[:20]) for word in words))


def _swap(view: View, first: int, second: int) -> int:
    own, other = (second, first) if second in view.hand and first not in view.hand else (first, second)
    if own not in view.hand:
        raise InputError(f"{card_labels([own])} is not in your hand, which is {card_labels(view.hand)}.")
    if other not in view.table:
        raise InputError(f"{card_labels([other])} is not on the table, which is {card_labels(view.table)}.")
    return swap(view.hand.index(own), view.table.index(other))
