"""Records for tests."""

from pathlib import Path

from schwimmen_agents.play.session import Session, seat_players
from schwimmen_env.cards import card_ids
from schwimmen_env.options import game_options
from schwimmen_env.records import Record, RecordWriter

FIXTURE = Path(__file__).parents[1] / "fixtures" / "records-format-1.jsonl"


def played(names=("greedy", "random"), seats=2, rules="standard", episode="match", reward="win", seed=0):
    session = Session(game_options(seats, rules, episode, reward), seat_players(names, seats, False), seed)
    session.play_out()
    return session.record()


def deck(top):
    """These cards, and then the others in order."""
    first = card_ids(top)
    return first + [card for card in range(32) if card not in first]


def one_round(top, actions, seats=2, rules="standard", episode="match"):
    """Seat 0 deals, from a deck that begins with `top`."""
    names = ["Ann", "Bob", "Cy"][:seats]
    return Record(game_options(seats, rules, episode), names, 0, [deck(top)], actions)


def saved(path, *records):
    with RecordWriter(path) as writer:
        for record in records:
            writer.write(record)
    return path
