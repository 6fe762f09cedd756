"""The part of a PyTorch policy that picks actions, in the one form that plays and that is exported."""

import torch
from torch import Tensor, nn

from schwimmen_env.support.arrays import Array


class Actor(nn.Module):
    """Its `forward(observation, action_mask, memory)` gives `(B, 12)` outputs and the new memory."""

    @torch.no_grad()
    def answer(self, observation: Array, action_mask: Array, memory: Array) -> tuple[Array, Array]:
        """`forward` for NumPy arrays. A policy that is still learning is left in the mode that it was in."""
        modes = [(module, module.training) for module in self.modules()]
        self.eval()
        try:
            outputs, remembered = self(*self.on_device(observation, action_mask, memory))
        finally:
            for module, mode in modes:
                module.training = mode
        return outputs.cpu().numpy(), remembered.cpu().numpy()

    def on_device(self, *arrays: Array) -> tuple[Tensor, ...]:
        device = next(self.parameters()).device
        return tuple(torch.as_tensor(array, device=device) for array in arrays)


def lstm_state(memory: Tensor, lstm: nn.LSTM) -> tuple[Tensor, Tensor]:
    """A row for each game, as PyTorch's hidden and cell states."""
    state = memory.reshape(-1, 2, lstm.num_layers, lstm.hidden_size).permute(1, 2, 0, 3).contiguous()
    return state[0], state[1]


def lstm_memory(state: tuple[Tensor, ...]) -> Tensor:
    """PyTorch's hidden and cell states, as a row for each game."""
    return torch.stack(state).permute(2, 0, 1, 3).flatten(1)


def lstm_memory_size(lstm: nn.LSTM | None) -> int:
    return 0 if lstm is None else 2 * lstm.num_layers * lstm.hidden_size
