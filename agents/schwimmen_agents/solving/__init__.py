"""Search and best responses."""
