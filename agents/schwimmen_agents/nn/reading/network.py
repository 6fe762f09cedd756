"""The opponent model in PyTorch, and what it learns from. `model.py` says what its outputs mean."""

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from schwimmen_agents.nn.action_head import ILLEGAL
from schwimmen_agents.nn.reading import layout as d
from schwimmen_agents.nn.reading.layout import MAX_TERM, MODEL_LAYERS, PLANES, TERMS
from schwimmen_env.cards import NUM_CARDS

_PRIORS_STRIDE = 2  # their loss takes longer, and matters less


class OpponentModel(nn.ModuleDict):
    """From what is public at a decision to the mover's policy with any hand, and to both seats' priors."""

    def __init__(self) -> None:
        super().__init__({name: nn.Linear(*sizes) for name, sizes in MODEL_LAYERS.items()})
        for name in ("suit", "summary", "mixed"):
            nn.init.kaiming_normal_(self[name].get_parameter("weight"))

    def losses(self, rows: Tensor, masks: Tensor, policy: Tensor, their_hands: Tensor) -> tuple[Tensor, Tensor]:
        """The mean KL divergence from `policy`, and the priors' loss, over the rows in which hands are read.

        `their_hands` has a flag for each card. A prior learns by pseudo-likelihood (Besag 1975): it has to tell each
        hidden card of a hand from the other two.
        """
        words = rows[:, d.READING_AT + d.PENDING_AT : d.READING_AT + d.READING_SIZE].reshape(len(rows), -1, 8)
        bits = (words[:, :, :4, None] >> torch.arange(8, device=rows.device) & 1).flatten(2).bool()
        is_read = bits[:, d.TABLE].any(1)
        bits, masks, policy, their_hands = (each[is_read] for each in (bits, masks, policy, their_hands))
        suits = self(bits)
        logits = self.move_logits(suits, _cards(bits[:, d.TABLE]), _cards(bits[:, d.HELD]))
        divergence = policy.xlogy(policy) - policy * logits.masked_fill(masks == 0, ILLEGAL).log_softmax(1)
        some = slice(None, None, _PRIORS_STRIDE)
        terms, public = self.prior_terms(suits[some]), bits[some, : d.GONE + 1].any(1)
        priors = _prior_loss(terms[:, 0], bits[some, d.HELD], public) + _prior_loss(
            terms[:, 1], their_hands[some], public
        )
        return divergence.sum() / max(len(bits), 1), priors / max(6 * len(terms), 1)

    def forward(self, bits: Tensor) -> Tensor:
        """A vector for each suit, `(B, 4, UNITS)`, from a decision's words as `(B, words, 32)` flags."""
        planes = bits[:, :PLANES].reshape(-1, PLANES, 4, 8).transpose(1, 2).flatten(2).float()
        suits = self["suit"](planes).relu_()
        summary = self["summary"](torch.cat([suits.mean(1), planes.sum(1), bits[:, d.FLAGS].float()], 1)).relu_()
        mixed: Tensor = self["mixed"](torch.cat([suits, summary[:, None].expand_as(suits)], 2)).relu_()
        return mixed

    def prior_terms(self, suits: Tensor) -> Tensor:
        """`(B, 2, TERMS, 32)`: the terms of the mover's prior and of the other seat's."""
        return _bounded(self["prior"](suits).unflatten(2, (2, TERMS, 8)).permute(0, 2, 3, 1, 4).flatten(3))

    def move_logits(self, suits: Tensor, table: Tensor, hand: Tensor) -> Tensor:
        """The actions' logits `(B, 12)`. The table and the hand are three ascending card ids each."""
        held, offered = (one_hot(cards >> 3, 4).float() @ suits for cards in (hand, table))
        off_suit, in_suit = self["taken"](torch.cat([offered, one_hot(table & 7, 8)], 2))[:, :, None].chunk(2, 3)
        is_suited = (table[:, :, None] >> 3 == hand[:, None] >> 3)[..., None]
        swapped = self["swap"]((self["kept"](held)[:, None] + in_suit.where(is_suited, off_suit)).relu_())
        outputs = torch.cat([swapped, self["stay"](held).unflatten(2, (2, -1)).transpose(1, 2)], 1)
        ranks = (hand & 7)[:, None, :, None] + 8 * torch.arange(TERMS, device=hand.device)
        terms = _bounded(outputs.gather(3, ranks.expand(-1, d.MOVERS_PRIOR, -1, -1))).transpose(2, 3)
        first, second, extra = hand.roll(1, 1)[:, None], hand.roll(2, 1)[:, None], terms[:, :, d.EXTRA]
        kept = _pair_scores(terms.roll(1, 3) + terms.roll(2, 3), first, second)  # by the card that is left out
        swaps = (kept + extra)[:, : d.PASSES].transpose(1, 2).flatten(1)
        stays = kept.sum(2) + extra.sum(2) * _are_alike(hand[:, None], first, second)[..., 0]
        return torch.cat([swaps, torch.zeros_like(swaps[:, :1]), stays[:, d.PASSES :]], 1)


def _bounded(outputs: Tensor) -> Tensor:
    return outputs / (1 + outputs.abs() / MAX_TERM)


def _prior_loss(terms: Tensor, hand: Tensor, public: Tensor) -> Tensor:
    """The sum over the hidden cards of `-log P(this card | the other two)`. `terms` are one head's."""
    cards, deck = _cards(hand), torch.arange(NUM_CARDS, device=hand.device)
    own = terms.gather(2, cards[:, None].expand(-1, TERMS, -1))
    pairs = _pair_scores(own.transpose(1, 2)[..., None] + terms[:, None], cards[..., None], deck)
    extra = (own[:, d.EXTRA].sum(1, keepdim=True) - own[:, d.EXTRA])[..., None] + terms[:, None, d.EXTRA]
    made = _are_alike(deck, cards.roll(1, 1)[..., None], cards.roll(2, 1)[..., None])
    logits = pairs.sum(1, keepdim=True) - pairs + extra * made
    logits = logits.masked_fill((public | hand)[:, None] & (deck != cards[..., None]), ILLEGAL)
    return -(logits.log_softmax(2).gather(2, cards[..., None])[..., 0] * ~public.gather(1, cards)).sum()


def _pair_scores(sums: Tensor, first: Tensor, second: Tensor) -> Tensor:
    """`sums` has the two cards' terms added up, with the terms as its last dimension but one."""
    suited, ranked = first >> 3 == second >> 3, first & 7 == second & 7
    return sums[..., d.ANY_PAIR, :] + sums[..., d.SUITED_PAIR, :] * suited + sums[..., d.RANK_PAIR, :] * ranked


def _are_alike(first: Tensor, second: Tensor, third: Tensor) -> Tensor:
    differing = (first ^ second) | (first ^ third)
    return (differing >> 3 == 0) | (differing & 7 == 0)


def _cards(flags: Tensor) -> Tensor:
    """`(B, 32)` flags of three cards each, as `(B, 3)` ascending ids."""
    return flags.nonzero()[:, 1].reshape(-1, 3)
