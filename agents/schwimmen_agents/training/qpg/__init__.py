"""Regularised Q-based policy gradient: self-play that ends close to an equilibrium."""
