"""Cards as ids (`8 * suit + rank`), as text (`AH`) and as sets (bit `id` of an integer)."""

from collections.abc import Iterable
from typing import TypeAlias

from schwimmen_env.errors import InputError, whole_number

SUITS = "CSHD"
SUIT_SYMBOLS = "♣♠♥♦"
RANKS = "789TJQKA"
POINTS = (7, 8, 9, 10, 10, 10, 10, 11)
NUM_CARDS = 32

Card: TypeAlias = int | str

_SPELLINGS = str.maketrans(SUIT_SYMBOLS + "♧♤♡♢", SUITS * 2, "\ufe0e\ufe0f")


def card_text(card: int) -> str:
    """`23` is `AH`."""
    if type(card) is not int or not 0 <= card < NUM_CARDS:
        card = whole_number("a card id", card, 0, NUM_CARDS - 1)
    return RANKS[card % 8] + SUITS[card // 8]


def card_id(card: Card) -> int:
    """The id of a card given as an id or as text: `TH`, `10h` and `10♥` are the same."""
    if not isinstance(card, str):
        return whole_number("a card id", card, 0, NUM_CARDS - 1)
    text = card.strip().translate(_SPELLINGS).upper().replace("10", "T")
    if len(text) != 2 or text[0] not in RANKS or text[1] not in SUITS:
        raise InputError(f"{card!r} is not a card: write a rank ({' '.join(RANKS)}), then a suit ({' '.join(SUITS)})")
    return 8 * SUITS.index(text[1]) + RANKS.index(text[0])


def card_ids(cards: Iterable[Card]) -> list[int]:
    """The ids of distinct cards, in the order given. One string may hold them all: `"AH KH 7C"`."""
    try:
        given = cards.replace(",", " ").split() if isinstance(cards, str) else list(cards)
    except TypeError:
        raise InputError(f"expected a list of cards, not {cards!r}") from None
    ids: list[int] = []
    for card in map(card_id, given):
        if card in ids:
            raise InputError(f"the card {card_text(card)} is repeated")
        ids.append(card)
    return ids


def card_set(cards: Iterable[int]) -> int:
    """Card ids as the bits of one integer, which is how the kernel holds them."""
    return sum(1 << int(card) for card in cards)


def members(bits: int) -> tuple[int, ...]:
    """The cards (or seats) in a set of bits, ascending."""
    bits = int(bits)
    found = []
    while bits:
        found.append((bits & -bits).bit_length() - 1)
        bits &= bits - 1
    return tuple(found)
