"""Plays at random under every combination of the options, and checks what must always hold."""

from schwimmen_env.soak.run import SoakReport, soak

__all__ = ["SoakReport", "soak"]
