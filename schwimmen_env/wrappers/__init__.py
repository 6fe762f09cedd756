"""Wrappers that fit the AEC environment to what other libraries expect."""

from schwimmen_env.envs.single_seat import SingleSeat
from schwimmen_env.wrappers.fixed_shape import FixedShape

__all__ = ["FixedShape", "SingleSeat"]
