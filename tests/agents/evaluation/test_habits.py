import re
from collections import Counter, defaultdict

import numpy as np
import pytest

from arena_players import Sloppy
from schwimmen_agents import evaluate
from schwimmen_agents.evaluation import Rate, mixed_table, tournament
from schwimmen_agents.evaluation.output import result_text
from schwimmen_env import KNOCK, PASS, SWAP_ALL, decode, schwimmen_v0, score
from schwimmen_env.records import read_records


def score_after(view, action):
    if action < SWAP_ALL:
        return score([card for card in view.hand if card != view.hand[action // 3]] + [view.table[action % 3]])
    return score(view.table if action == SWAP_ALL else view.hand)


def count_again(records, name):
    """The same counts from the records, through PettingZoo and `decode`."""
    events, lengths, by_seat = defaultdict(list), Counter(), defaultdict(list)
    for record in records:
        options = record.options
        env = schwimmen_v0.env(options.num_players, options.rules, options.episode, options.reward)
        env.reset(options={"dealer": record.dealer, "decks": record.decks})
        own, actions = [seat for seat, player in enumerate(record.players) if player == name], iter(record.actions)
        rounds = []
        for agent in env.agent_iter():
            seen, _, terminated, _, _ = env.last()
            if terminated:
                env.step(None)
                continue
            seat, view, action = env.possible_agents.index(agent), decode(seen["observation"]), next(actions)
            if view.phase == "dealers_choice":
                is_in = any(view.seats[(other - seat) % len(view.seats)].in_play for other in own)
                rounds.append((is_in, Counter()))
            turns = rounds[-1][1]
            turns[seat] += view.phase == "turn"
            if seat in own:
                legal = np.flatnonzero(seen["action_mask"])
                if view.phase == "dealers_choice":
                    events["keep", view.score].append(action == PASS)
                if KNOCK in legal:
                    events["knock", (turns[seat], view.score)].append(action == KNOCK)
                if view.phase == "turn" and max(score_after(view, each) for each in legal) >= 31:
                    events["miss", None].append(score_after(view, action) < 31)
            env.step(action)
        lengths.update(turns.total() for is_in, turns in rounds if is_in)
        for seat in own:
            by_seat[(seat - record.dealer) % options.num_players].append(record.returns[seat])
    rates = defaultdict(dict)
    for (kind, key), happened in events.items():
        rates[kind][key] = Rate(sum(happened), len(happened))
    return rates, lengths, [np.mean(by_seat[seat]) for seat in sorted(by_seat)]


@pytest.mark.parametrize(
    "game", [{"games": 200}, {"games": 24, "num_players": 3, "rules": "pagat", "episode": "match"}]
)
def test_the_counts_are_those_of_the_recorded_games(game, tmp_path):
    result = evaluate(Sloppy(slips=0.3), "greedy", habits=True, record=tmp_path / "games.jsonl", batch_size=12, **game)
    for name, habits in result.habits.items():
        rates, lengths, by_seat = count_again(read_records(tmp_path / "games.jsonl"), name)
        assert habits.knocks == rates["knock"]
        assert habits.keeps == rates["keep"]
        assert habits.missed_31s == rates["miss"][None]
        assert habits.round_lengths == lengths
        assert [seat.mean for seat in habits.by_seat] == pytest.approx(by_seat)


def test_lost_knocks_and_endings_are_those_of_the_showdowns(tmp_path):
    rules = {"max_circuits": 3}
    habits = evaluate("greedy:20", "greedy:30", rules=rules, games=400, habits=True, record=tmp_path / "g.jsonl").habits
    knocks, endings = defaultdict(list), Counter()
    for record in read_records(tmp_path / "g.jsonl"):
        *_, (game, _) = record.replay()
        scores, knocker, losers = (game.result()[key] for key in ("scores", "knocker", "losers"))
        endings["thirty_one" if max(scores) >= 31 else "limit" if knocker is None else "knock"] += 1
        if knocker is not None and record.players[knocker] == "greedy:20":
            knocks[scores[knocker]].append(knocker in losers)
    assert habits["greedy:20"].lost_knocks == {at: Rate(sum(lost), len(lost)) for at, lost in knocks.items()}
    assert habits["greedy:20"].endings == endings
    assert len(endings) == 3


@pytest.mark.parametrize("seats", [2, 3])
def test_games_against_a_random_that_nobody_entered_stay_out_of_the_habits(seats, tmp_path):
    result = tournament(["greedy:20", "greedy:30"], seats, games=24, habits=True, record=tmp_path / "g.jsonl")
    records = list(read_records(tmp_path / "g.jsonl"))
    assert result.added == "random"
    for name, habits in result.habits.items():
        counted = [it for it in records if name in it.players and ("random" in it.players) == (name == "random")]
        rates, lengths, by_seat = count_again(counted, name)
        assert (habits.knocks, habits.keeps, habits.round_lengths) == (rates["knock"], rates["keep"], lengths)
        assert [seat.mean for seat in habits.by_seat] == pytest.approx(by_seat)


@pytest.mark.parametrize(("players", "rounds"), [(["greedy"], 20), (["greedy", "greedy:20", "random"], 40)])
def test_they_count_if_random_was_entered_or_nobody_else_was(players, rounds):
    assert sum(tournament(players, games=20, habits=True).habits["greedy"].endings.values()) == rounds


def test_greedy_shows_its_own_rules():
    habits = evaluate("greedy:27", "greedy", games=4000, habits=True).habits["greedy:27"]
    assert all(rate.share == (at >= 18) for at, rate in habits.keeps.items())
    assert min(at for (_, at), rate in habits.knocks.items() if rate.count) == 27
    assert habits.missed_31s.count == 0 < habits.missed_31s.chances


@pytest.mark.parametrize("game", [{"games": 300}, {"games": 45, "num_players": 3, "episode": "match"}])
def test_a_missed_31_reads_as_a_fault_only_where_the_round_was_lost(game, tmp_path):
    result = evaluate(Sloppy(slips=0.6), "greedy:30", habits=True, record=tmp_path / "g.jsonl", **game)
    missed, lost = [], []
    for record in read_records(tmp_path / "g.jsonl"):
        for now, action in record.replay():
            if action is None:
                lost, missed = lost + [seat in now.result()["losers"] for seat in missed], []
            elif record.players[now.to_move] == "Sloppy" and (view := decode(now.observe(now.to_move)[0])).table:
                best = max(score_after(view, each) for each in now.legal_actions())
                missed += [now.to_move] * (best >= 31 > score_after(view, action))
    habits = result.habits["Sloppy"]
    assert habits.lost_after_missed_31s == Rate(sum(lost), habits.missed_31s.count)
    assert 0 < sum(lost) < len(lost)
    assert re.search(rf"Missed 31s in rounds it lost +{sum(lost)} ", result_text(result))


def test_the_habits_of_a_full_table_stand_side_by_side_in_the_terminal():
    text = result_text(mixed_table(dict.fromkeys("abcdefghi", "greedy"), games=90, habits=True))
    assert [line.split()[1:] for line in text.splitlines() if line.startswith("Habit ")] == [list("abcdefghi")]
    assert max(map(len, text[text.index("Habit ") :].splitlines())) <= 120


def test_random_misses_most_31s():
    assert 0.8 < evaluate("random", "greedy", games=4000, habits=True).habits["random"].missed_31s.share < 0.95
