"""The command line of a benchmark that has several parts."""

import argparse
from collections.abc import Callable


def run_groups(description: str | None, *parts: Callable[[], None]) -> None:
    """Run the parts that the command line names, or all."""
    groups = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("groups", nargs="*", default=list(groups), metavar="GROUP", help=", ".join(groups))
    names = parser.parse_args().groups
    if unknown := set(names) - set(groups):
        parser.error(f"unknown group {min(unknown)!r}: choose from {', '.join(groups)}")
    for name in names:
        groups[name]()
