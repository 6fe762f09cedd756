"""The optimisers of a run."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.optim import Adam, Optimizer

_MOMENTUM, _WEIGHT_DECAY = 0.95, 0.03
_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315
_ADAMS_STEP = 0.2  # its root mean square, so that both take the same learning rate
_adam = partial(Adam, eps=1e-5, fused=True)


def make_optimiser(name: str, parameters: Iterable[Tensor], rate: float | Tensor, bfloat16: bool) -> Optimizer:
    """`adam` or `muon`. A tensor as the rate may be changed in place."""
    return _adam(parameters, rate) if name == "adam" else _MuonAndAdam(list(parameters), rate, bfloat16)


def moment_shapes(name: str, parameter: Tensor) -> dict[str, tuple[int, ...]]:
    """What an optimiser remembers about a parameter."""
    shape = tuple(parameter.shape)
    if name == "muon" and _is_matrix(parameter):
        return {"momentum_buffer": shape}
    return {"step": (), "exp_avg": shape, "exp_avg_sq": shape}


def _is_matrix(parameter: Tensor) -> bool:
    return parameter.ndim == 2 and min(parameter.shape) > 1


class _MuonAndAdam(Optimizer):
    """Muon (Jordan et al. 2024) for the matrices and Adam for the rest, as the one optimiser that SB3 expects.

    PyTorch's Muon always computes in bfloat16, which most processors only emulate.
    """

    def __init__(self, parameters: list[Tensor], rate: float | Tensor, bfloat16: bool) -> None:
        self._adam = _adam([parameter for parameter in parameters if not _is_matrix(parameter)], rate)
        super().__init__([{"params": list(filter(_is_matrix, parameters)), "lr": rate}, *self._adam.param_groups], {})
        self._adam.state, self._dtype = self.state, torch.bfloat16 if bfloat16 else torch.float32

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        self._adam.step()
        rate = self.param_groups[0]["lr"]
        for matrix in self.param_groups[0]["params"]:
            if not self.state[matrix]:
                self.state[matrix]["momentum_buffer"] = torch.zeros_like(matrix)
            momentum = self.state[matrix]["momentum_buffer"]
            ahead = matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)
            direction = _orthogonalised(ahead.to(self._dtype)).float() * (_ADAMS_STEP * max(matrix.shape) ** 0.5)
            matrix.sub_(direction.add_(matrix, alpha=_WEIGHT_DECAY).mul_(rate))


def _orthogonalised(matrix: Tensor) -> Tensor:
    """About the same singular vectors, with singular values near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    (linear, cubic, quintic), matrix = _NEWTON_SCHULZ, matrix / torch.linalg.norm(matrix).clamp(min=1e-7)
    matrix = torch.hardshrink(matrix, 1e-8)  # a dead unit's momentum fades to denormal numbers, which are very slow
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
