"""The opponent model in PyTorch, and what it learns from. `model.py` says what its outputs mean."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, one_hot

from schwimmen_agents.nn.action_head import ILLEGAL
from schwimmen_agents.nn.reading import layout as d
from schwimmen_agents.nn.reading.layout import CARD_UNITS, DEPTH, MAX_TERM, MODEL_LAYERS, PLANES, TERMS
from schwimmen_env.cards import NUM_CARDS

_PRIORS_STRIDE = 2  # their loss takes longer, and matters less


class OpponentModel(nn.ModuleDict):
    """From what is public at a decision to the mover's policy with any hand, and to both seats' priors.

    Each suit gets a vector from its cards, and takes in a summary of all four, twice over. The priors' terms come from
    those vectors. For the moves, each card gets a layer of its own, from its suit's vector, its rank, whether it is
    shown, and in a swap the card that is taken. All suits go through the same weights.
    """

    def __init__(self) -> None:
        super().__init__({name: nn.Linear(*sizes) for name, sizes in MODEL_LAYERS.items()})
        for name in list(MODEL_LAYERS)[: 1 + 2 * DEPTH]:
            nn.init.kaiming_normal_(self[name].get_parameter("weight"))

    def losses(self, rows: Tensor, masks: Tensor, policy: Tensor, their_hands: Tensor) -> tuple[Tensor, ...]:
        """The model's log-probabilities, the rows that they are for, its KL divergence from `policy`, the priors' loss.

        Those rows are the ones in which hands are read. `their_hands` has a flag for each card. A prior learns by
        pseudo-likelihood (Besag 1975): it has to tell each hidden card of a hand from the other two.
        """
        words = rows[:, d.READING_AT + d.PENDING_AT : d.READING_AT + d.READING_SIZE].reshape(len(rows), -1, 8)
        bits = (words[:, :, :4, None] >> torch.arange(8, device=rows.device) & 1).flatten(2).bool()
        read = bits[:, d.TABLE].any(1).nonzero()[:, 0]
        bits, masks, policy, their_hands = (each[read] for each in (bits, masks, policy, their_hands))
        suits = self(bits)
        predicted = self.move_logits(suits, bits).masked_fill(masks == 0, ILLEGAL).log_softmax(1)
        divergence = policy.xlogy(policy) - policy * predicted
        some = slice(None, None, _PRIORS_STRIDE)
        terms, public = self.prior_terms(suits[some]), bits[some, : d.GONE + 1].any(1)
        priors = _prior_loss(terms[:, 0], bits[some, d.HELD], public) + _prior_loss(
            terms[:, 1], their_hands[some], public
        )
        return predicted, read, divergence.sum() / max(len(bits), 1), priors / max(6 * len(terms), 1)

    def forward(self, bits: Tensor) -> Tensor:
        """A vector for each suit, `(B, 4, UNITS)`, from a decision's words as `(B, words, 32)` flags."""
        planes = bits[:, :PLANES].reshape(-1, PLANES, 4, 8).transpose(1, 2).flatten(2).float()
        suits: Tensor = self["suit"](planes).relu_()
        public = torch.cat([planes.sum(1), bits[:, d.FLAGS].float()], 1)
        for depth in range(DEPTH):
            summary, mixed = (
                self[f"summary{depth}"](torch.cat([suits.mean(1), public], 1)).relu_(),
                self[f"mixed{depth}"],
            )
            from_suit, from_summary = mixed.get_parameter("weight").chunk(2, 1)
            suits = (
                linear(suits, from_suit) + linear(summary, from_summary, mixed.get_parameter("bias"))[:, None]
            ).relu_()
        return suits

    def prior_terms(self, suits: Tensor) -> Tensor:
        """`(B, 2, TERMS, 32)`: the terms of the mover's prior and of the other seat's."""
        return _bounded(self["prior"](suits).unflatten(2, (2, TERMS, 8)).permute(0, 2, 3, 1, 4).flatten(3))

    def move_logits(self, suits: Tensor, bits: Tensor) -> Tensor:
        """The actions' logits `(B, 12)`, if the word HELD of `bits` is the mover's whole hand."""
        table, hand = _cards(bits[:, d.TABLE]), _cards(bits[:, d.HELD])
        held, offered = (one_hot(torch.cat([hand, table], 1) >> 3, 4).float() @ suits).chunk(2, 1)
        ranks, counts = one_hot(hand & 7, 8).float(), bits[:, :PLANES].reshape(-1, PLANES, 4, 8).sum(2).float()
        is_shown = bits[:, d.MOVER_SHOWS].gather(1, hand)[..., None]
        card = self["card"](torch.cat([ranks, ranks @ counts.transpose(1, 2), is_shown], 2))
        to_swap, to_stay = self["held"](held).chunk(2, 2)
        taken = self["taken"](torch.cat([offered, one_hot(table & 7, 8)], 2)).reshape(-1, 3, CARD_UNITS)
        differing = table[:, :, None] ^ hand[:, None]
        relations = one_hot((differing >> 3 == 0) + 2 * (differing & 7 == 0), 3).float().flatten(0, 1)
        swapped = self["swap"](((relations @ taken).reshape(-1, 3, 3, CARD_UNITS) + (to_swap + card)[:, None]).relu_())
        stayed = self["stay"]((to_stay + card).relu_()).unflatten(2, (2, TERMS)).transpose(1, 2)
        terms = _bounded(torch.cat([swapped, stayed], 1)).transpose(2, 3)
        first, second, extra = hand.roll(1, 1)[:, None], hand.roll(2, 1)[:, None], terms[:, :, d.EXTRA]
        kept = _pair_scores(terms.roll(1, 3), terms.roll(2, 3), first, second)  # by the card that is left out
        swaps = (kept + extra)[:, : d.PASSES].transpose(1, 2).flatten(1)
        stays = kept.sum(2) + extra.sum(2) * _are_alike(hand[:, None], first, second)[..., 0]
        return torch.cat([swaps, torch.zeros_like(swaps[:, :1]), stays[:, d.PASSES :]], 1)


def _bounded(outputs: Tensor) -> Tensor:
    return outputs / (1 + outputs.abs() / MAX_TERM)


def _prior_loss(terms: Tensor, hand: Tensor, public: Tensor) -> Tensor:
    """The sum over the hidden cards of `-log P(this card | the other two)`. `terms` are one head's."""
    cards, deck = _cards(hand), torch.arange(NUM_CARDS, device=hand.device)
    own = terms.gather(2, cards[:, None].expand(-1, TERMS, -1))
    pairs = _pair_scores(own.transpose(1, 2)[..., None], terms[:, None], cards[..., None], deck)
    extra = (own[:, d.EXTRA].sum(1, keepdim=True) - own[:, d.EXTRA])[..., None] + terms[:, None, d.EXTRA]
    made = _are_alike(deck, cards.roll(1, 1)[..., None], cards.roll(2, 1)[..., None])
    logits = pairs.sum(1, keepdim=True) - pairs + extra * made
    logits = logits.masked_fill((public | hand)[:, None] & (deck != cards[..., None]), ILLEGAL)
    return -(logits.log_softmax(2).gather(2, cards[..., None])[..., 0] * ~public.gather(1, cards)).sum()


def _pair_scores(firsts: Tensor, seconds: Tensor, first: Tensor, second: Tensor) -> Tensor:
    """The scores of the cards `first` and `second`, from their terms, which are the last dimension but one."""
    suited, ranked, total = first >> 3 == second >> 3, first & 7 == second & 7, first.new_zeros(())
    classes = torch.tensor(4 * d.RANK_CLASSES, device=first.device)
    for own, partner in ((firsts, second), (seconds, first)):
        any_pair, rank_pair, _, low, ten, ace = own.unbind(-2)
        suited_pair = low.where(classes[partner] == 0, ten.where(classes[partner] == 1, ace))
        total = total + any_pair + suited_pair * suited + rank_pair * ranked
    return total


def _are_alike(first: Tensor, second: Tensor, third: Tensor) -> Tensor:
    differing = (first ^ second) | (first ^ third)
    return (differing >> 3 == 0) | (differing & 7 == 0)


def _cards(flags: Tensor) -> Tensor:
    """`(B, 32)` flags of three cards each, as `(B, 3)` ascending ids."""
    return flags.nonzero()[:, 1].reshape(-1, 3)
