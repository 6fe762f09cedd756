"""The optimisers of a run."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim import Adam, Muon, Optimizer


def make_optimiser(name: str, parameters: Iterable[Tensor], rate: float) -> Optimizer:
    """`adam` or `muon`."""
    return _adam(parameters, rate) if name == "adam" else _MuonAndAdam(list(parameters), rate)


def moment_shapes(name: str, parameter: Tensor) -> dict[str, tuple[int, ...]]:
    """What an optimiser remembers about a parameter."""
    shape = tuple(parameter.shape)
    if name == "muon" and _is_matrix(parameter):
        return {"momentum_buffer": shape}
    return {"step": (), "exp_avg": shape, "exp_avg_sq": shape}


def _adam(parameters: Iterable[Tensor], rate: float) -> Adam:
    return Adam(parameters, lr=rate, eps=1e-5, fused=True)


def _is_matrix(parameter: Tensor) -> bool:
    return parameter.ndim == 2 and min(parameter.shape) > 1


class _MuonAndAdam(Optimizer):
    """Muon for the matrices and Adam for the rest, as the one optimiser that SB3 expects."""

    def __init__(self, parameters: list[Tensor], rate: float) -> None:
        matrices = [parameter for parameter in parameters if _is_matrix(parameter)]
        self._parts: tuple[Optimizer, ...] = (
            Muon(matrices, lr=rate, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
            _adam([parameter for parameter in parameters if not _is_matrix(parameter)], rate),
        )
        super().__init__([group for part in self._parts for group in part.param_groups], {})
        for part in self._parts:
            part.state = self.state

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for part in self._parts:
            part.step()
