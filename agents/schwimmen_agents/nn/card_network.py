"""A network for plain observations that shares its weights between suits, between cards and between opponents.

It knows which cards an action moves, and the order of the ranks. It has to learn what a card counts and how a hand
scores. It describes each pair of the six cards in view, and three cards as the sum of their three pairs. Each action is
judged by the hand and the table that it leaves.

In the shapes, B is the batch, O the opponents and W the width of the shared layers.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

from schwimmen_env.actions import NUM_ACTIONS, SWAP_ALL
from schwimmen_env.cards import RANKS, SUITS
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.api import layout, marks

_COMMON, _OPPONENT = layout.COMMON, layout.OPPONENT
_SLOTS = slice(_COMMON["hand"].start, _COMMON["table"].stop)
_ROUND = slice(_COMMON["phase"].start, _COMMON["to_move"].stop)  # with the rules, and the observer's own seat
_SEAT = slice(_OPPONENT["recent"].start, _OPPONENT["to_move"].stop)
_TIES_BY_SUIT = _COMMON["ties"].stop - 1
_SETS = 5  # of cards, for the observer and again for each opponent
_RANK_CODE = 4  # numbers that are learned for each rank

# The six cards in view are numbered as their slots are.
_HAND, _TABLE = {0, 1, 2}, {3, 4, 5}
_PAIRS = list(combinations(range(6), 2))
_AFTER_SWAPS = [_HAND - {given} | {taken} for given in sorted(_HAND) for taken in sorted(_TABLE)]
_AFTER_ACTIONS = [*_AFTER_SWAPS, _TABLE, _HAND, _HAND]
_ACTION_KINDS = [0] * SWAP_ALL + [1, 2, 3]


class CardNetwork(nn.Module):
    """Reads `(B, D)` plain observations as floats. The same weights fit every table size.

    `layers` are the widths of the layers that sum up the position. The shared layers have half the first one's width.
    `outputs` is how many numbers it gives for each action: one, but for QR-DQN's quantiles.
    """

    def __init__(self, layers: Sequence[int] = (64, 64), outputs: int = 1) -> None:
        super().__init__()
        first, last, width = layers[0], layers[-1], (layers[0] + 1) // 2
        self.cards = _Cards(width, first)
        self.same_suit, self.same_rank = nn.Parameter(torch.randn(width)), nn.Parameter(torch.randn(width))
        self.round, self.in_view = _layer(_ROUND.stop - _ROUND.start, first, 0.3), _layer(2 * width, first)
        self.summary = nn.ModuleList(_layer(*sizes) for sizes in pairwise(layers))
        self.hand, self.table, self.context = _layer(width, width, 0.7), _layer(width, width, 0.7), _layer(last, width)
        self.action_kind = nn.Parameter(0.3 * torch.randn(max(_ACTION_KINDS) + 1, width))
        self.action, self.other_actions = _layer(width, outputs, 0.05), _layer(last, 3 * outputs, 0.01)
        self.value = nn.Sequential(_layer(last + width, last), nn.ReLU(), _layer(last, 1, 0.1))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """`(B, outputs * 12)` logits or Q-values, and `(B, 1)` values."""
        slots = observations[:, _SLOTS].reshape(-1, 6, layout.SLOT_SIZE)
        ranks, suits = slots[..., : layout.SLOT_SUIT].contiguous(), slots[..., layout.SLOT_SUIT :].contiguous()
        cards, seats = self.cards(observations, ranks, suits)
        pairs = self._pairs(cards, ranks, suits)

        in_view = self.in_view((_IN_VIEW.to(pairs) @ pairs).flatten(1))
        summary = (seats + in_view + self.round(observations[:, _ROUND] * _ROUND_SCALE.to(pairs))).relu_()
        for layer in self.summary:
            summary = layer(summary).relu_()

        after = self.hand(_HANDS.to(pairs) @ pairs) + self.table(_TABLES.to(pairs) @ pairs)
        actions = (after + self.context(summary)[:, None] + self.action_kind[_ACTION_KINDS]).relu_()  # (B, 12, W)
        others = self.other_actions(summary).reshape(-1, self.action.out_features, NUM_ACTIONS - SWAP_ALL)
        logits = self.action(actions).transpose(1, 2) + pad(others, (SWAP_ALL, 0))
        return logits.flatten(1), self.value(torch.cat([summary, actions.amax(dim=1)], dim=1))

    def logits(self, observations: Tensor) -> Tensor:
        """The first of those two."""
        return self.forward(observations)[0]

    def _pairs(self, cards: Tensor, ranks: Tensor, suits: Tensor) -> Tensor:
        """`(B, 15, W)`: each two of the six cards, and whether they share a suit or a rank."""
        members = _MEMBERS.to(cards)
        # Two cards share a suit where the sum of their flags has a 2.
        shared = torch.stack([((members @ flags) - 1).relu_().sum(dim=2) for flags in (suits, ranks)], dim=2)
        return (members @ cards + shared @ torch.stack([self.same_suit, self.same_rank])).relu_()

    @classmethod
    def of(cls, stored: Mapping[str, Tensor], prefix: str = "") -> "CardNetwork":
        """The network whose `state_dict` this is, with `prefix` before each name."""
        weights = {name.removeprefix(prefix): it for name, it in stored.items()}
        damaged = InputError("its weights are not those of the card network")
        later = [f"summary.{at}.bias" for at in range(sum(name.startswith("summary.") for name in weights) // 2)]
        outputs, *layers = (weights.get(name, torch.empty(0)).numel() for name in ("action.bias", "round.bias", *later))
        # A damaged file must not make it build a network that is far larger than the file.
        needed = sum(ins * outs for ins, outs in pairwise([outputs, layers[0], *layers, layers[-1], outputs]))
        if not all((outputs, *layers)) or needed > sum(it.numel() for it in weights.values()):
            raise damaged
        with torch.random.fork_rng(devices=[]):  # loading an opponent must not change the course of a seeded training
            network = cls(layers, outputs)
        if {name: it.shape for name, it in weights.items()} != {n: it.shape for n, it in network.state_dict().items()}:
            raise damaged
        network.load_state_dict(weights)
        if not all(it.isfinite().all() for it in weights.values()):
            raise InputError("its weights are not all finite: the training diverged")
        return network


class _Cards(nn.Module):
    """Describes each card in view by its rank, and by what is known of the other cards of its suit and of its rank."""

    def __init__(self, width: int, summary_width: int) -> None:
        super().__init__()
        order = torch.linspace(-1, 1, len(RANKS))[:, None]
        noise = 0.3 * torch.randn(len(RANKS), _RANK_CODE - 2)
        self.rank_code = nn.Parameter(torch.cat([torch.ones_like(order), order, noise], dim=1))
        self.suit, self.seat_flags = _layer(2 * _SETS * _RANK_CODE, width, 1.4), _layer(_SEAT.stop + 1, width)
        self.suit_order = nn.Parameter(torch.zeros(len(SUITS), width))
        self.seat = _layer(width, summary_width, 0.5)
        self.card, self.card_suit = _layer(_RANK_CODE + 1 + _SETS, width), _layer(width, width)

    def forward(self, observations: Tensor, ranks: Tensor, suits: Tensor) -> tuple[Tensor, Tensor]:
        """The `(B, 6, W)` cards, and a summary of the opponents."""
        count = (observations.shape[1] - layout.COMMON_SIZE) // layout.OPPONENT_SIZE
        opponents = observations[:, layout.COMMON_SIZE :].reshape(-1, count, layout.OPPONENT_SIZE)
        sets = _card_sets(observations, opponents, ranks, suits)
        is_next = opponents[..., _OPPONENT["in_play"]].cumsum(dim=1) == 1
        flags = torch.cat([opponents[..., _SEAT] * _SEAT_SCALE.to(ranks), is_next.to(ranks)], dim=2)
        # The layer reads each set as the sum of its cards' rank codes. It is cheaper to multiply its weights by them.
        weight = (self.suit.weight.reshape(-1, _RANK_CODE) @ self.rank_code.T).reshape(self.suit.out_features, -1)
        by_suit = linear(sets, weight, self.suit.bias) + self.seat_flags(flags)[:, :, None]
        by_suit = (by_suit + observations[:, _TIES_BY_SUIT, None, None, None] * self.suit_order).relu_()  # (B, O, 4, W)
        by_rank = sets.sum(dim=(1, 2)).reshape(-1, 2 * _SETS, len(RANKS))[:, _SETS:].transpose(1, 2)
        is_shown = pad(observations[:, _COMMON["shown"]].clamp(max=1), (0, len(_TABLE)))
        cards = self.card(torch.cat([ranks @ self.rank_code, is_shown[..., None], ranks @ by_rank / 2], dim=2))
        return cards + suits @ self.card_suit(by_suit.mean(dim=1)), self.seat(by_suit.sum(dim=2)).relu_().mean(dim=1)


def _card_sets(observations: Tensor, opponents: Tensor, ranks: Tensor, suits: Tensor) -> Tensor:
    """`(B, O, 4, 10 * 8)`: for each opponent and suit, which ranks are in the observer's five sets and in its five."""
    sets = [
        *((suits[:, part].transpose(1, 2) @ ranks[:, part])[:, None] for part in (slice(0, 3), slice(3, 6))),
        *_marked(observations[:, None, _COMMON["gone"]], marks.NOT_IN_DECK),
        *_marked(observations[:, None, _COMMON["declined"]], marks.LEFT_LYING, marks.LAID_EARLIER),
        *_marked(opponents[..., _OPPONENT["declined"]], marks.LEFT_LYING, marks.LAID_EARLIER, marks.JUST_LAID),
        *_marked(opponents[..., _OPPONENT["holds"]], marks.TAKEN_EARLIER, marks.JUST_TAKEN),
    ]
    return torch.cat([it.expand(-1, opponents.shape[1], -1, -1) for it in sets], dim=3)


def _marked(field: Tensor, *levels: int) -> list[Tensor]:
    """For each level, flags by suit and rank for the cards whose mark is at least that."""
    return [(field >= level).to(field).reshape(-1, field.shape[1], len(SUITS), len(RANKS)) for level in levels]


def _layer(inputs: int, outputs: int, gain: float = 1.0) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def _sums_of_pairs(hands: Sequence[set[int]]) -> Tensor:
    """A matrix whose rows add up the three pairs in each of these hands, scaled to keep their variance."""
    return torch.tensor([[float(hand.issuperset(pair)) for pair in _PAIRS] for hand in hands]) / 3**0.5


def _scale(fields: Sequence[layout.Field]) -> Tensor:
    """Shrinks the counts, which would swamp the flags."""
    return torch.tensor([field.high**-0.5 for field in fields for _ in range(field.size)])


_MEMBERS = torch.tensor([[float(card in pair) for card in range(6)] for pair in _PAIRS])
_IN_VIEW, _HANDS = _sums_of_pairs([_HAND, _TABLE]), _sums_of_pairs(_AFTER_ACTIONS)
_TABLES = _sums_of_pairs([(_HAND | _TABLE) - hand for hand in _AFTER_ACTIONS])
_ROUND_SCALE, _SEAT_SCALE = _scale(layout.COMMON_FIELDS)[_ROUND], _scale(layout.OPPONENT_FIELDS)[_SEAT]
