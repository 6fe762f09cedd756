"""A person plays or watches, in the terminal or in the browser."""
