"""Seats the players, deals, plays and counts."""
