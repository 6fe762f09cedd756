"""Replays a function as a CUDA graph, to spare Python the launch of its hundreds of kernels. Untested on a GPU."""

from collections.abc import Callable

import torch
from torch import Tensor

Function = Callable[..., Tensor]
_PLAIN_CALLS = 3  # libraries and optimisers make their state in these


class Replayed:
    """For a function of tensors whose shapes never change. On other devices it is simply called."""

    def __init__(self, function: Function) -> None:
        self._function, self._calls = function, 0

    def __call__(self, *inputs: Tensor) -> Tensor:
        if not inputs[0].is_cuda:
            return self._function(*inputs)
        self._calls += 1
        with torch.cuda.device(inputs[0].device):
            if self._calls <= _PLAIN_CALLS:
                torch.cuda.synchronize()
                with torch.cuda.stream(torch.cuda.Stream()):  # type: ignore[no-untyped-call]
                    output = self._function(*inputs)
                torch.cuda.synchronize()
                return output
            if self._calls == _PLAIN_CALLS + 1:
                self._inputs, self._graph = [tensor.clone() for tensor in inputs], torch.cuda.CUDAGraph()
                with torch.cuda.graph(self._graph):
                    self._output = self._function(*self._inputs)
            for own, given in zip(self._inputs, inputs, strict=True):
                own.copy_(given)
            self._graph.replay()
        return self._output.clone()
