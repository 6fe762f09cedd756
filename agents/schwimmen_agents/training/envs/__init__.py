"""Vector environments for Stable-Baselines3."""
