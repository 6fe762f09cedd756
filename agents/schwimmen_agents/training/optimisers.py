"""The optimisers of a run."""

from collections.abc import Iterable
from functools import partial
from itertools import filterfalse
from typing import Any

import torch
from torch import Tensor
from torch.optim import Adam, Optimizer

_MOMENTUM, _WEIGHT_DECAY = 0.95, 0.03
_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315
_ADAMS_STEP = 0.2  # its root mean square, so that both take the same learning rate
_adam = partial(Adam, eps=1e-5, fused=True)


def make_optimiser(name: str, bfloat16: bool, *groups: tuple[Iterable[Tensor], float | Tensor]) -> Optimizer:
    """`adam` or `muon`, for groups of parameters with a rate each. A tensor as the rate may be changed in place."""
    listed = [{"params": list(parameters), "lr": rate} for parameters, rate in groups]
    return _adam(listed) if name == "adam" else _MuonAndAdam(listed, bfloat16)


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

    def __init__(self, groups: list[dict[str, Any]], bfloat16: bool) -> None:
        self._adam = _adam([group | {"params": list(filterfalse(_is_matrix, group["params"]))} for group in groups])
        matrices = [group | {"params": list(filter(_is_matrix, group["params"]))} for group in groups]
        super().__init__([*matrices, *self._adam.param_groups], {})
        self._adam.state, self._dtype = self.state, torch.bfloat16 if bfloat16 else torch.float32

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        self._adam.step()
        for matrix, rate in [
            (it, group["lr"]) for group in self.param_groups for it in filter(_is_matrix, group["params"])
        ]:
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
