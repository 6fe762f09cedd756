"""Statistics: means with their intervals, ratings, and aggregates over training runs."""
