"""The kinds of observation that an environment can give. Each is made from a seat's plain observation alone."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import methodcaller
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from schwimmen_env.errors import one_of
from schwimmen_env.features.layout import FEATURE_SET, SCALE, feature_size
from schwimmen_env.kernel.layout import observation_size
from schwimmen_env.options import MAX_PLAYERS, MIN_PLAYERS
from schwimmen_env.state.view import observation_highs, table_size
from schwimmen_env.support.arrays import Array, Bytes
from schwimmen_env.support.threads import in_parts


@dataclass(frozen=True)
class ObservationKind:
    """A form of observation: its size, its space, and how it is made. Get one with `observation_kind`."""

    name: str
    """What `observation=` takes for it, with the version if it has one."""
    dtype: type[Any]
    cost: int = 1  # a step with this observation takes about as long as this many plain ones

    def size(self, num_players: int) -> int:
        """The length of one observation."""
        return observation_size(num_players)

    def space(self, num_players: int) -> Box[Any]:
        """The space of one observation."""
        highs = observation_highs(num_players).astype(self.dtype)
        return Box(np.zeros_like(highs), highs, dtype=self.dtype)

    def convert(self, plain: Bytes, threads: int = 1) -> Array:
        """Turn `(B, D)` plain observations into this kind. They are not checked."""
        if self.dtype == plain.dtype:
            return plain
        rows = np.empty((len(plain), self.size(table_size(plain.shape[1]))), self.dtype)
        in_parts(lambda part: self.write(plain[part], rows[part]), len(plain), threads, self.cost)
        return rows

    def write(self, plain: Bytes, out: Array) -> None:
        out[:] = plain  # as `convert`, into `out` and on this thread

    def converter(self, num_players: int) -> Callable[[Bytes], Array]:
        """A quicker `convert` for single observations. Threads must not share it."""
        return methodcaller("astype", self.dtype)


class _Features(ObservationKind):
    """The features. Their code is imported on first use, so that a game without them starts a tenth sooner."""

    def size(self, num_players: int) -> int:
        return feature_size(num_players)

    def space(self, num_players: int) -> Box[Any]:
        return Box(-128 / SCALE, 128 / SCALE, (self.size(num_players),), self.dtype)

    def write(self, plain: Bytes, out: Array) -> None:
        from schwimmen_env.features.rows import FeatureWriter

        FeatureWriter(table_size(plain.shape[1])).of_many(plain, out)

    def converter(self, num_players: int) -> Callable[[Bytes], Array]:
        from schwimmen_env.features.rows import FeatureWriter

        return FeatureWriter(num_players).of_one


PLAIN = ObservationKind("plain", np.int8)
PLAIN_FLOAT32 = ObservationKind("plain-float32", np.float32)
FEATURES: ObservationKind = _Features(f"features-v{FEATURE_SET}", np.float32, cost=16)
KINDS = {PLAIN.name: PLAIN, PLAIN_FLOAT32.name: PLAIN_FLOAT32, "features": FEATURES, FEATURES.name: FEATURES}


def observation_kind(name: str | ObservationKind) -> ObservationKind:
    """The kind that `observation=name` asks for. `"features"` is the latest version of them."""
    return name if isinstance(name, ObservationKind) else KINDS[one_of("observation", name, KINDS)]


def kind_of_size(size: int) -> tuple[ObservationKind, int] | None:
    """The float32 kind and the number of players for a network with `size` inputs. No two share a length."""
    tables = range(MIN_PLAYERS, MAX_PLAYERS + 1)
    return {kind.size(seats): (kind, seats) for kind in (PLAIN_FLOAT32, FEATURES) for seats in tables}.get(size)
