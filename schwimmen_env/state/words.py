"""The words that people type for moves and cards."""

import re

from schwimmen_env.actions import KNOCK, PASS, SWAP_ALL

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
