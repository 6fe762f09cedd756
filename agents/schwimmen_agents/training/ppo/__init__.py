"""MaskablePPO with our network, and a trajectory for each seat."""
