"""Plumbing that both packages share: array types, files, threads and old names."""
