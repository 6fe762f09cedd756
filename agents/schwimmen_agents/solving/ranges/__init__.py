"""Public states and ranges: the hands that a seat may hold, and how likely each is."""

from schwimmen_agents.solving.ranges.public import PublicState

__all__ = ["PublicState"]
