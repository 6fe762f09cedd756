"""Players that users bring: SB3 models and their own modules."""
