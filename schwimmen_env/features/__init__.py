"""Inputs for a network, computed from a plain observation alone. `rows.py` assembles them."""
