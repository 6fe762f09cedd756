"""Scores a reply that was made to beat one player. Whoever calls makes the reply."""

from collections.abc import Sequence
from typing import Any

from schwimmen_agents.evaluation.arena.seeds import stream_seed
from schwimmen_agents.evaluation.duels import evaluate
from schwimmen_agents.evaluation.results import Duel
from schwimmen_agents.players import PlayerLike
from schwimmen_env.options import GameOptions

_CHOOSING_SHARE = 5


def score_reply(
    replies: Sequence[PlayerLike], target: PlayerLike, options: GameOptions, games: int, seed: int, **settings: Any
) -> tuple[int, Duel]:
    """The index of the best of `replies`, and its score against a table of `target`.

    That is a lower bound on what a best reply wins. Its deals are fresh: neither training nor the choice saw them.
    """

    def duel(reply: PlayerLike, purpose: str, count: int) -> Duel:
        game = (options.num_players, options.rules, options.episode)
        return evaluate(reply, target, *game, count, stream_seed(seed, purpose), options.reward, **settings)

    best = 0
    if len(replies) > 1:
        means = [duel(reply, "choosing a reply", -(-games // _CHOOSING_SHARE)).mean for reply in replies]
        best = means.index(max(means))
    return best, duel(replies[best], "scoring a reply", games)
