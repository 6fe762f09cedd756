"""The words that people type for moves and cards, and the reasons why a move is refused."""

import re

from schwimmen_env.actions import KNOCK, NUM_ACTIONS, PASS, SWAP_ALL
from schwimmen_env.kernel import state as s
from schwimmen_env.state.snapshot import PHASES
from schwimmen_env.support.arrays import Ints

MOVE_WORDS = {
    "dealers_choice": dict.fromkeys(("keep", "k", "keep hand", "keep my hand", "keep your hand", "pass", "p"), PASS)
    | dict.fromkeys(("take", "t", "middle", "take middle", "take middle unseen", "all", "a", "take all"), SWAP_ALL),
    "turn": dict.fromkeys(("all", "a", "take all", "all three", "all three cards"), SWAP_ALL)
    | {"pass": PASS, "p": PASS, "knock": KNOCK, "k": KNOCK},
    "knock_decision": dict.fromkeys(("knock", "k", "yes", "y"), KNOCK)
    | dict.fromkeys(("pass", "p", "no", "n", "play on", "pass to play on", "no knock", "did not knock"), PASS),
}
"""By phase, the words for each action but a swap of two cards."""

_FILLERS = {"swap", "swapped", "for", "with", "the"}
_PRESENT = {"kept": "keep", "took": "take", "passed": "pass", "knocked": "knock"}
_CARD = re.compile(r"(?:10|[789tjqka])[cshd♣♠♥♦♧♤♡♢]")


def plain(line: str) -> str:
    """Lower case, single spaces, and no punctuation between the words."""
    return " ".join(re.sub(r"[,;/>\-\ufeff]", " ", re.sub("[\ufe0e\ufe0f]", "", line.lower())).split())


def words_of(line: str) -> list[str]:
    """The words that matter, with cards that were typed without a space set apart."""
    words: list[str] = []
    for word in plain(line).split():
        if not _CARD.sub("", word):
            words += _CARD.findall(word)
        elif word not in _FILLERS:
            words.append(_PRESENT.get(word, word))
    return words


def why_not(action: int, phase: str, knocked: bool, knock_after_move: bool) -> str:
    """Why the rules refuse an action that is known to be illegal. `knocked` is whether any seat has."""
    if phase == "dealers_choice":
        return f"the dealer keeps the hand (PASS, {PASS}) or takes the middle (SWAP_ALL, {SWAP_ALL})"
    if phase == "knock_decision":
        return f"after a move the choice is KNOCK ({KNOCK}) or PASS ({PASS})"
    if action == SWAP_ALL:
        return "these rules do not allow swapping all three cards"
    if knocked:
        return "somebody has knocked already"
    if knock_after_move:
        return "under these rules you knock after your move"
    return "these rules do not allow a knock in your first turn"


def why_illegal(game: Ints, action: int) -> str:
    """The error message for an action that the kernel has refused."""
    if not 0 <= action < NUM_ACTIONS:
        return f"action {action} is out of range: actions are 0 to {NUM_ACTIONS - 1}"
    reason = why_not(action, PHASES[game[s.PHASE]], game[s.KNOCKER] != s.NOBODY, game[s.KNOCK_AFTER_MOVE])
    return f"action {action} is illegal for seat {game[s.MOVER]}: {reason}"
