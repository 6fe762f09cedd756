"""A showdown in sentences."""

from collections.abc import Iterable, Sequence
from typing import Any

from schwimmen_env.kernel import state as s
from schwimmen_env.state.result import result_of
from schwimmen_env.support.arrays import Ints

_TRIPLE, _SCHNAUZ, _FEUER = 30.5, 31, 32
_LONGEST_LIST = 40


def verdict(game: Ints, names: Sequence[str], paid: Sequence[int] | None) -> list[str]:
    """Why the round ended, who lost, and what it costs. `paid` has the seats that paid a token, if that is known."""
    result = result_of(game)
    sentences = [_ending(game, result, names), _loss(game, result, names)]
    return sentences + _costs(result, names, paid) if game[s.IS_MATCH] else sentences


def _ending(game: Ints, result: dict[str, Any], names: Sequence[str]) -> str:
    for points, hand in ((_FEUER, "Feuer: three aces"), (_SCHNAUZ, "Schnauz: 31")):
        if holders := [seat for seat, score in enumerate(result["scores"]) if score == points]:
            return f"{_listed(names, holders)} got {hand}!"
    if result["knocker"] is not None:
        return f"{names[result['knocker']]} called the showdown."
    return "The turns ran out." if game[s.CIRCUITS] >= game[s.MAX_CIRCUITS] else "The stock ran out."


def _loss(game: Ints, result: dict[str, Any], names: Sequence[str]) -> str:
    losers, scores = result["losers"], result["scores"]
    if _FEUER in scores:
        return f"{_listed(names, losers)} lost to it."
    lowest, how = scores[losers[0]], ""
    if scores.count(lowest) > len(losers):
        how = ", by suit" if game[s.TIES] == s.TIES_BY_SUIT and lowest != _TRIPLE else ", by rank"
    return f"{_listed(names, losers)} lost with {lowest:g}{how}."


def _costs(result: dict[str, Any], names: Sequence[str], paid: Sequence[int] | None) -> list[str]:
    stayed = [seat for seat in paid or () if seat not in result["went_out"]]
    fates = {
        "paid a token": [seat for seat in stayed if result["tokens"][seat]],
        "paid the last token and began to swim": [seat for seat in stayed if not result["tokens"][seat]],
        "went out": result["went_out"],
        "won the match": [seat for seat, place in enumerate(result["placing"]) if place == 1],
    }
    costs = [f"{_listed(names, seats)} {fate}." for fate, seats in fates.items() if seats]
    return costs if costs or paid is None else ["Everyone would have gone out, so nobody did."]


def _listed(names: Sequence[str], seats: Iterable[int]) -> str:
    """Many or long names are only counted: the seats show who is meant."""
    *others, last = (names[seat] for seat in seats)
    listed = f"{', '.join(others)} and {last}" if others else last
    return listed if not others or len(listed) <= _LONGEST_LIST else f"{len(others) + 1} players"
