"""Regularised Q-based policy gradient: self-play that aims at an equilibrium."""
