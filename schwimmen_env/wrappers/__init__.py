"""Wrappers that fit the AEC environment to what other libraries expect."""

from schwimmen_env.wrappers.fixed_shape import FixedShape
from schwimmen_env.wrappers.single_seat import SingleSeat

__all__ = ["FixedShape", "SingleSeat"]
