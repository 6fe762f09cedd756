"""Keeps the module paths and keywords of earlier releases working."""

import sys
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from importlib.machinery import ModuleSpec
from operator import attrgetter
from types import ModuleType
from typing import Any, TypeVar

MOVED = {
    "schwimmen_env.aec": "schwimmen_env.envs.aec",
    "schwimmen_env.batch": "schwimmen_env.envs.batch",
    "schwimmen_env.game": "schwimmen_env.state.game",  # in pickled environments
    "schwimmen_env.seat_batch": "schwimmen_env.envs.seat_batch",
    "schwimmen_env.single_seat": "schwimmen_env.envs.single_seat",
    "schwimmen_env.snapshot": "schwimmen_env.state.snapshot",
    "schwimmen_env.spaces": "schwimmen_env.envs.spaces",
    "schwimmen_env.step": "schwimmen_env.envs.step",
    "schwimmen_env.view": "schwimmen_env.state.view",
    "schwimmen_agents.benchmark.jobs": "schwimmen_agents.benchmark",
    "schwimmen_agents.evaluation.exact": "schwimmen_agents.solving.exact",
    "schwimmen_agents.evaluation.exact.response": "schwimmen_agents.solving.exact",
    "schwimmen_agents.evaluation.exact.table": "schwimmen_agents.solving.exact",
    "schwimmen_agents.evaluation.intervals": "schwimmen_agents.evaluation.stats.intervals",
    "schwimmen_agents.evaluation.luck": "schwimmen_agents.evaluation.aivat",
    "schwimmen_agents.evaluation.luck.fitting": "schwimmen_agents.evaluation.aivat",
    "schwimmen_agents.evaluation.settings": "schwimmen_agents.evaluation.arena.settings",
    "schwimmen_agents.players.features": "schwimmen_env.features.rows",
    "schwimmen_agents.players.search": "schwimmen_agents.solving.search",
    "schwimmen_agents.training.run": "schwimmen_agents.training.runs.run",
    "schwimmen_agents.training.vec_env": "schwimmen_agents.training.envs.vec_env",
}
"""Each module that held a public name, and where its names are now."""

RENAMED = {"STAND_INS": "BASELINES", "Manner": "SearchSettings"}
"""Names within those modules."""

Target = TypeVar("Target", bound=Callable[..., Any])


class _OldPaths:
    """An import hook. An old module is empty, and looks each name up in the new one."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Python's own kind of module will do."""

    def exec_module(self, module: ModuleType) -> None:
        new = import_module(MOVED[module.__name__])
        public = getattr(new, "__all__", [name for name in vars(new) if not name.startswith("_")])
        vars(module).update(
            __all__=[*public, *(old for old, now in RENAMED.items() if now in public)],
            __getattr__=lambda name: getattr(new, RENAMED.get(name) or name),
        )


def keep_old_paths() -> None:
    """Let `import` find the paths in MOVED. It goes first, or an upgraded clone's emptied folders would be found."""
    sys.meta_path.insert(0, _OldPaths())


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
