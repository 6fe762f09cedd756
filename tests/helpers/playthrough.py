"""Writes an episode as text, with every player's view. The files in game/playthroughs pin `schwimmen-v0`.

A file's first line holds the options, and its `plays` lines hold the actions; all else follows from those.
"""

import json
import re
import zlib

import numpy as np

from schwimmen_env import decode, schwimmen_v0
from schwimmen_env.render.moves import action_text
from scripted_game import text


def replayed(playthrough):
    """The text that the file's options and actions give today."""
    actions = map(int, re.findall(r"^player_\d plays (\d+)", playthrough, re.MULTILINE))
    return played(json.loads(playthrough.partition("\n")[0]), lambda observed: next(actions))


def played(header, choose):
    env = schwimmen_v0.env(**{key: value for key, value in header.items() if key != "seed"})
    env.reset(seed=header["seed"])
    lines = [json.dumps(header)]
    for agent in env.agent_iter():
        observed, reward, terminated, _, _ = env.last()
        if terminated:
            lines += ["", *view_lines(env, agent), f"{agent} leaves with reward {reward:+.4f}"]
            env.step(None)
            continue
        now, action, earlier = env.snapshot(), int(choose(observed)), env.result
        if now.phase == "dealers_choice":
            lines += ["", f"=== round {now.round}, dealt by player_{now.dealer} from {text(now.deck)}"]
        lines += ["", *(line for each in env.agents for line in view_lines(env, each))]
        words = action_text(action, now.hands[now.to_move], decode(observed["observation"]).table)
        legal = " ".join(map(str, np.flatnonzero(observed["action_mask"])))
        lines.append(f"{agent} plays {action} ({words}) out of {legal}; state {checksum(env.state())}")
        env.step(action)
        if env.result is not earlier:
            lines += result_lines(env)
    env.reset()
    return "\n".join([*lines, "", f"the next episode is dealt from {text(env.snapshot().deck)}", ""])


def view_lines(env, agent):
    observation = env.observe(agent)["observation"]
    view = decode(observation)
    cards = labelled(hand=view.hand, table=view.table, gone=view.gone)
    progress = f"{view.phase}, passes {view.passes}, circuits {view.circuits}"
    seats = [f"    +{offset} {seat_text(seat)}" for offset, seat in enumerate(view.seats) if seat.in_play]
    return [f"  {agent} sees {'; '.join([*cards, progress])}; bytes {checksum(observation)}", *seats]


def seat_text(seat):
    flags = [name for name in ("is_dealer", "knocked", "to_move") if getattr(seat, name)]
    cards = labelled(holds=seat.holds, laid=seat.laid_down, left=seat.left_lying)
    recent = ["recent " + " ".join(turn.kind for turn in seat.recent)] if seat.recent else []
    return "; ".join([f"tokens {seat.tokens}", *flags, *cards, *recent])


def result_lines(env):
    hands = zip(env.result["hands"], env.result["scores"], strict=True)
    return [
        "showdown: " + ", ".join(f"{text(hand)} = {score:g}" if hand else "out" for hand, score in hands),
        "; ".join(f"{key} {env.result[key]}" for key in ("losers", "tokens", "went_out", "placing")),
        "rewards: " + ", ".join(f"{agent} {reward:+.4f}" for agent, reward in env.rewards.items()),
    ]


def labelled(**cards):
    return [f"{label} {text(held)}" for label, held in cards.items() if held]


def checksum(array):
    return f"{zlib.crc32(array.tobytes()):08x}"
