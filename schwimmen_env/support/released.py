"""Keeps the module paths and keywords of earlier releases working."""

from collections.abc import Callable
from functools import wraps
from operator import attrgetter
from typing import Any, TypeVar

Target = TypeVar("Target", bound=Callable[..., Any])


def renamed(**new_names: str) -> Callable[[Target], Target]:
    """`@renamed(old="new")` lets a function or class take the old keyword, and gives a class the old attribute."""

    def translating(function: Any) -> Any:
        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Any:
            # The old one wins, since `dataclasses.replace` passes every field under its new name too.
            old = {new: keywords.pop(name) for name, new in new_names.items() if name in keywords}
            return function(*arguments, **keywords | old)

        return call

    def decorate(target: Any) -> Any:
        if isinstance(target, type):
            target.__init__ = translating(target.__init__)  # type: ignore[misc]
            for old, new in new_names.items():
                setattr(target, old, property(attrgetter(new), lambda it, value, new=new: setattr(it, new, value)))  # type: ignore[misc]
        else:
            target = translating(target)
        target.renamed = new_names
        return target

    return decorate
