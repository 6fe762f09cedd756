"""The algorithms: their names, their settings, and the adapter for those of Stable-Baselines3."""
