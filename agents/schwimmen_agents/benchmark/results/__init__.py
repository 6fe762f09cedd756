"""Stored results, their summary and the report."""
