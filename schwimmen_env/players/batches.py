"""Splits any number of games into batches of a few sizes. A jitted network is compiled anew for each size."""

from collections.abc import Iterator, Sequence

import numpy as np

from schwimmen_env.support.arrays import Ints

FEW_SIZES = (1, 16, 64, 256, 1024)


def batches(count: int, sizes: Sequence[int] = FEW_SIZES) -> Iterator[tuple[Ints, int]]:
    """The rows of each batch, and how many of them are new. The rest repeat those, to make one of `sizes`."""
    start, most_repeats = 0, max(count // 4, 15)
    while left := count - start:
        size = next((size for size in sizes if left <= size <= left + most_repeats), None)
        size = size or max(size for size in sizes if size < left)
        new = min(size, left)
        yield start + np.arange(size) % new, new
        start += new
