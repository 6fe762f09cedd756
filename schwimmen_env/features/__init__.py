"""What a network reads, computed from an observation alone."""
