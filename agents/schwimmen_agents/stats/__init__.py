"""Intervals, ratings, and aggregates over runs."""
