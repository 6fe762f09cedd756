"""The rules in force, in a few sentences."""

from schwimmen_env.render.rules_summary import rules_summary

__all__ = ["rules_summary"]
