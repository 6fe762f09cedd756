"""The rules in force, in a few sentences."""

from schwimmen_env.cards import SUIT_SYMBOLS
from schwimmen_env.options import GameOptions
from schwimmen_env.rules import Rules, rules_name

_TIES = {
    "shared": "",
    "rank": " Other equal scores go by their highest ranks.",
    "suit": " Other equal scores go by suit: ♣ ♠ ♥ ♦, best first.",
}


def rules_summary(options: GameOptions) -> dict[str, str]:
    """Short paragraphs by their headings."""
    rules = options.rules
    summary = {
        "Rules": rules_name(rules),
        "Aim": "Do not hold the lowest hand at the showdown.",
        "Deck": f"{_deck(rules)}.",
        "Score": "Add up your cards of one suit: ace 11, king, queen and jack 10, the others their number. "
        "Three of a kind count 30.5. Schnauz (31) and Feuer (three aces, 32) end the round at once.",
        "Deal": "The dealer keeps the hand or takes the face-down middle. The other three cards become the table.",
        "Turn": f"Swap one card with the table{', swap all three,' if rules.swap_all else ''} or pass. "
        "When everyone has passed in a row, three new cards replace the table.",
        "Knock": _knock(rules),
        "Showdown": "The lowest score loses; against Feuer, everyone else does. "
        f"Of two hands of 30.5 the higher rank is better.{_TIES[rules.ties]} All who are still tied for lowest lose.",
    }
    if options.episode == "match":
        last = "With none left you swim, and the next loss puts you out" if rules.swimming else "With none you are out"
        summary["Match"] = (
            f"A loser pays a token, of {rules.lives} at the start. {last}. "
            "If everyone would go out at once, nobody does and nobody pays. The last player in wins."
        )
    return summary


def rules_in_brief(rules: Rules) -> str:
    """How these rules differ from the standard ones."""
    usual = Rules()
    differences = {
        f"The deck is only {_deck(rules)}.": rules.deck != usual.deck,
        f"The limit of turns is {rules.max_circuits} each.": rules.max_circuits != usual.max_circuits,
        "You cannot swap all three cards.": not rules.swap_all,
        "You knock after your move, not instead of it.": rules.knock != usual.knock,
        "Nobody knocks in their first turn.": not rules.first_turn_knock,
        "A knock ends the round at once.": not rules.last_turn,
        f"Ties go by {rules.ties}.": rules.ties != usual.ties,
        f"Tokens at the start: {rules.lives}.": rules.lives != usual.lives,
        "Without tokens you are out.": not rules.swimming,
    }
    brief = " ".join(sentence for sentence, applies in differences.items() if applies)
    return brief or "The game as most tables play it, with 32 cards from 7 to ace."


def _deck(rules: Rules) -> str:
    return f"{' '.join(rules.ranks).replace('T', '10')}, in {' '.join(SUIT_SYMBOLS[: rules.suits])}"


def _knock(rules: Rules) -> str:
    when = "Instead of a move" if rules.knock == "instead" else "After your move"
    not_first = "" if rules.first_turn_knock else ", though not in your first turn"
    then = "Everyone else gets one last turn" if rules.last_turn else "The showdown follows at once"
    return (
        f"{when} you may knock{not_first}. {then}. Without a knock, a round ends when the stock runs out "
        f"or at the limit of turns, {rules.max_circuits} each."
    )
