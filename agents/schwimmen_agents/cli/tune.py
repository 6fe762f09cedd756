"""`schwimmen tune`."""

import argparse

from schwimmen_agents.cli.bench import add_run_flags, run_arguments
from schwimmen_agents.cli.flags import Commands, add_json_flag, add_seed_flag, print_json


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser(
        "tune",
        help="search the settings of RL algorithms",
        description="Give each algorithm the same number of Optuna trials, and write the best settings for "
        "'schwimmen bench --settings'. The same command again goes on where it stopped.",
    )
    add_run_flags(parser)
    parser.add_argument("--task", help="the task that trials are scored on (default: round-2p, or short for self-play)")
    parser.add_argument(
        "--trials", type=int, metavar="N", help="for each algorithm, earlier ones included (default: 20)"
    )
    add_seed_flag(parser)
    parser.add_argument("--settings", metavar="FILE", help="TOML or JSON, a table per algorithm: values to hold fixed")
    parser.add_argument("--out", default="results/tune", metavar="DIR", help="(default: results/tune)")
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(parsed: argparse.Namespace) -> int:
    from schwimmen_agents.benchmark import tune
    from schwimmen_agents.reporting.progress import runs_progress

    with runs_progress() as progress:
        result = tune(parsed.out, **run_arguments(vars(parsed), "task", "trials"), progress=progress)
    names = dict.fromkeys(trial["algorithm"] for trial in result.trials)
    if parsed.json:
        print_json({"out": str(result.out), "settings": result.settings, "trials": result.trials})
    else:
        for name in names:
            own = [trial for trial in result.trials if trial["algorithm"] == name]
            best = next((it for it in own if it["score"] is not None and it["settings"] == result.settings[name]), None)
            found = f"trial {best['trial']} scored best, {best['score']:+.3f}" if best else "no trial finished"
            print(f"{name}: {found} ({len(own)} trials, {sum(trial['score'] is None for trial in own)} failed)")
        print(f"Settings for 'schwimmen bench --settings': {result.out / 'settings.json'}")
    return 0 if len(result.settings) == len(names) else 1
