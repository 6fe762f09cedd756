"""Rewrites the tables of rules.md and environment.md from the code: `python docs/make_tables.py`."""

import ast
import inspect
import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from enum import IntEnum
from pathlib import Path

from schwimmen_env import (
    KNOCK,
    NUM_ACTIONS,
    PASS,
    PRESETS,
    SWAP_ALL,
    Rules,
    Snapshot,
    Step,
    options,
    rules,
    schwimmen_v0,
)
from schwimmen_env.envs.batch import MAX_BATCH_DECKS, MAX_GAMES
from schwimmen_env.features import kinds
from schwimmen_env.features import layout as features
from schwimmen_env.kernel import layout
from schwimmen_env.support.files import MAX_SETTINGS_BYTES, write_whole

PAGES = [Path(__file__).with_name(name) for name in ("rules.md", "environment.md")]
MARKED_TABLE = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
TABLE_SIZES = range(options.MIN_PLAYERS, options.MAX_PLAYERS + 1)


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:], ""])


def code(value: object) -> str:
    return f"`{value!r}`".replace("'", '"')


def field_notes(described: type) -> dict[str, str]:
    """The docstring under each field that has one."""
    body = getattr(ast.parse(inspect.getsource(described)).body[0], "body", [])
    return {
        ast.unparse(field.target if isinstance(field, ast.AnnAssign) else field.targets[0]): ast.literal_eval(
            note.value
        )
        for field, note in itertools.pairwise(body)
        if isinstance(field, ast.AnnAssign | ast.Assign) and isinstance(note, ast.Expr)
    }


def rule_options() -> str:
    notes = field_notes(Rules)
    rows = [(f"`{field.name}`", code(field.default), notes[field.name]) for field in fields(Rules)]
    return table(["Field", "Default", "Meaning"], rows)


def presets() -> str:
    def changes(preset: Rules) -> str:
        changed = [field.name for field in fields(Rules) if getattr(preset, field.name) != field.default]
        return ", ".join(f"`{name}={code(getattr(preset, name))[1:]}" for name in changed) or "nothing"

    return table(["Preset", "Differs from the defaults in"], [(f"`{name}`", changes(r)) for name, r in PRESETS.items()])


def arguments() -> str:
    values = {
        "num_players": f"{options.MIN_PLAYERS} to {options.MAX_PLAYERS}",
        "rules": ", ".join(map(code, PRESETS)) + ", a `Rules`, a dict of its fields, or a TOML file of them",
        "episode": ", ".join(map(code, options.EPISODES)),
        "reward": ", ".join(map(code, options.REWARDS)),
        "illegal": ", ".join(map(code, options.ILLEGAL)),
        "render_mode": ", ".join(map(code, [None, *schwimmen_v0.env.metadata["render_modes"]])),
        "observation": ", ".join(map(code, kinds.KINDS)),
    }
    parameters = inspect.signature(schwimmen_v0.env).parameters.values()
    return table(
        ["Argument", "Default", "Values"], [(f"`{p.name}`", code(p.default), values[p.name]) for p in parameters]
    )


def sizes() -> str:
    rows = [
        ("Plain", *map(kinds.PLAIN.size, TABLE_SIZES)),
        ("Features", *map(kinds.FEATURES.size, TABLE_SIZES)),
        ("State", *map(layout.state_size, TABLE_SIZES)),
    ]
    return table(["Players", *TABLE_SIZES], rows)


def slices(described: tuple[layout.Field, ...]) -> str:
    places = layout.slices(described)
    rows = [(f"`{f.name}`", f"`{places[f.name].start}:{places[f.name].stop}`", f.high, f.meaning) for f in described]
    return table(["Name", "Slice", "Highest", "Meaning"], rows)


def feature_blocks() -> str:
    actions, opponents = features.SITUATION_AT, features.OPPONENTS_AT
    rows = [
        (f"`0:{actions}`", f"a block of {features.PER_ACTION} for each [action](#features-of-an-action), by id"),
        (f"`{actions}:{opponents}`", "the [situation](#features-of-the-situation)"),
        (f"`{opponents}:`", f"a block of {features.PER_OPPONENT} for each [opponent](#features-of-an-opponent)"),
    ]
    return table(["Slice", "Holds"], rows)


def feature_slices(block: type[IntEnum], size: int) -> str:
    notes, ends = field_notes(block), [*map(int, block), size][1:]
    rows = [(f"`{f.name.lower()}`", f"`{f.value}:{end}`", notes[f.name]) for f, end in zip(block, ends, strict=True)]
    return table(["Name", "Slice", "Meaning"], rows)


def actions() -> str:
    rows = [
        (
            f"0 to {SWAP_ALL - 1}",
            "`swap(hand_slot, table_slot)`",
            "",
            "swap hand slot `id // 3` with table slot `id % 3`",
            "",
        ),
        (SWAP_ALL, "`SWAP_ALL`", "take the middle", "swap all three", ""),
        (PASS, "`PASS`", "keep the hand", "pass", "do not knock"),
        (KNOCK, "`KNOCK`", "", "knock", "knock"),
    ]
    return f"`Discrete({NUM_ACTIONS})`:\n\n" + table(["Id", "Name", "Dealer's choice", "Turn", "Knock decision"], rows)


def result() -> str:
    meanings = {
        "round": "its number, from 0",
        "dealer": "a seat",
        "knocker": "a seat, or `None`",
        "hands": "by seat: three card ids, or none if it was not dealt in",
        "table": "three card ids",
        "scores": "by seat; `None` if it was not dealt in",
        "losers": "the seats that lost",
        "tokens": "by seat, after paying",
        "went_out": "the seats that this round put out",
        "placing": "by seat, from 1; `None` while it is open. A single round places by hand; ties share a place",
    }
    env = schwimmen_v0.env(episode="round")
    env.reset(seed=0)
    while env.result is None:
        env.step(PASS)
    return table(["Key", "Value"], [(f"`{key}`", meanings[key]) for key in env.result])


def step() -> str:
    return table(["Field", "Meaning"], [(f"`{name}`", note) for name, note in field_notes(Step).items()])


def snapshot() -> str:
    return ", ".join(f"`{field.name}`" for field in fields(Snapshot)) + ".\n"


def limits() -> str:
    rows = [
        ("Games in a batch", MAX_GAMES),
        ("Given decks for one game", options.MAX_DECKS),
        ("Games in a batch, times the most decks of one of them", MAX_BATCH_DECKS),
        ("Bytes in a rules file", MAX_SETTINGS_BYTES),
        ("`lives`", rules.MAX_LIVES),
        ("`max_circuits`", rules.MAX_CIRCUITS),
    ]
    return table(["What", "At most"], [(what, f"{most:,}") for what, most in rows])


TABLES: dict[str, Callable[[], str]] = {
    **{
        make.__name__: make
        for make in (rule_options, presets, arguments, sizes, feature_blocks, actions, result, step, snapshot, limits)
    },
    "common": lambda: slices(layout.COMMON_FIELDS),
    "opponent": lambda: slices(layout.OPPONENT_FIELDS),
    "action_features": lambda: feature_slices(features.Action, features.PER_ACTION),
    "situation_features": lambda: feature_slices(features.Situation, features.SITUATION),
    "opponent_features": lambda: feature_slices(features.Opponent, features.PER_OPPONENT),
}


def with_current_tables(page: str) -> str:
    """The page, with what stands between each pair of marks made anew."""
    return MARKED_TABLE.sub(lambda found: f"{found[1]}\n{TABLES[found[2]]()}\n{found[3]}", page)


def main() -> None:
    for page in PAGES:
        write_whole(page, with_current_tables(page.read_text(encoding="utf-8")))


if __name__ == "__main__":
    main()
