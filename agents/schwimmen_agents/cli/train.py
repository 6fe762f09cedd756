"""`schwimmen train`."""

import argparse
import shlex
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

from schwimmen_agents.cli.flags import PLAYER_HELP, Commands, add_game_flags, add_json_flag, add_seed_flag, print_json

if TYPE_CHECKING:
    from schwimmen_agents.training import TrainConfig, TrainResult

_GAME = ("players", "episode", "rules", "reward")
_FIXED_BY_THE_RUN = (*_GAME, "algorithm", "seed", "opponent", "init", "checkpoint_every")
_SETTINGS = (*_FIXED_BY_THE_RUN, "seconds", "steps", "device")
_INTERRUPTED = 130


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser(
        "train", help="train a player by self-play", description="Train a player, then score it against greedy."
    )
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--seconds", type=float, metavar="S", help="train this long (default: 90)")
    budget.add_argument("--steps", type=int, metavar="N", help="train for this many of the learner's decisions")
    parser.add_argument("--out", metavar="DIR", help="a new folder for the run (default: runs/run-N)")
    parser.add_argument("--config", metavar="F", help="a TOML or JSON file of settings; flags override it")
    parser.add_argument("--resume", metavar="DIR", help="finish a run's budget, or go on for --seconds or --steps more")
    add_game_flags(parser)
    add_seed_flag(parser)
    parser.add_argument("--algorithm", metavar="A", help="ppo, or qpg to aim at an equilibrium (default: ppo)")
    parser.add_argument("--opponent", metavar="PLAYER", help=f"train against this player alone: {PLAYER_HELP}")
    parser.add_argument("--init", metavar="PLAYER", help="start from the champion, a run folder or a checkpoint")
    parser.add_argument("--checkpoint-every", type=float, metavar="S", help="seconds between checkpoints (default: 20)")
    parser.add_argument("--device", metavar="D", help="PyTorch's device, or auto (default: cpu)")
    add_json_flag(parser)
    # The defaults are TrainConfig's. Here `None` tells a flag that was not given from one that overrides the file.
    parser.set_defaults(run=run, **dict.fromkeys(_SETTINGS))


def run(arguments: argparse.Namespace) -> int:
    from schwimmen_agents.training import TrainConfig, resume, train
    from schwimmen_agents.training.runs.run import Interrupted
    from schwimmen_env.errors import InputError

    given = {name: value for name in _SETTINGS if (value := getattr(arguments, name)) is not None}
    for name in (*_FIXED_BY_THE_RUN, "config", "out"):
        if arguments.resume is not None and getattr(arguments, name) is not None:
            raise InputError(f"--{name.replace('_', '-')} cannot go with --resume: a run keeps its folder and settings")
    try:
        if arguments.resume is None:
            config = TrainConfig() if arguments.config is None else TrainConfig.from_file(arguments.config)
            result = train(config.changed(**given), arguments.out, progress=True)
        else:
            result = resume(arguments.resume, **given, progress=True)
    except Interrupted as stop:
        print(f"Saved. Carry on with: schwimmen train --resume {shlex.quote(str(stop.out))}", file=sys.stderr)
        return _INTERRUPTED
    if arguments.json:
        print_json({**asdict(result), "out": str(result.out)})
    else:
        print(_summary(result, TrainConfig.from_file(result.out / "config.json")))
    return 0


def _summary(result: "TrainResult", config: "TrainConfig") -> str:
    from schwimmen_agents.players.trained_on import flags_for, game_of

    options = config.options
    folder = shlex.quote(str(result.out) if len(result.out.parts) > 1 else f"./{result.out}")
    game, rules_file = game_of(options), result.out / "rules.json"
    flags = flags_for(game, rules_file)
    table = flags_for({flag: value for flag, value in game.items() if flag != "episode"}, rules_file)
    return (
        f"Trained for {result.steps:,} steps in {result.seconds:.0f} s, into {result.out}\n"
        f"Against {config.score_against}: {result.mean:+.4f} a {options.episode} "
        f"(95% interval {result.low:+.4f} to {result.high:+.4f}, {result.games:,} games)\n\n"
        "Next:\n"
        f"  schwimmen eval {folder} champion {flags}\n"
        f"  schwimmen play {folder} {table}\n"
        f"  schwimmen exploit {folder} --method search --seconds 30 --over-time {flags}\n"
        f"  schwimmen train --resume {folder} --seconds 300\n"
        f"  tensorboard --logdir {folder}"
    )
