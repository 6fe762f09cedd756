import errno
import json
import os
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from arena_players import Patient, Wrapped
from naive_costs import ExactValues
from recorded import one_round
from schwimmen_agents import TextPlayer, analyze, analyze_position, evaluate, load_player
from schwimmen_agents.cli import main
from schwimmen_agents.evaluation.analysis import analysis_text, write_analysis
from schwimmen_agents.evaluation.analysis.results import loss_per_round
from schwimmen_env import KNOCK, PASS, SWAP_ALL, InputError, decode, swap
from schwimmen_env.cards import card_ids
from schwimmen_env.options import game_options
from schwimmen_env.records import Record, read_records

QUICK = {"judge": "counter", "opponent": "greedy", "rollouts": 32, "worst": 0}
COMMAND = ["analyze", "random", "--games", "5", "--judge", "greedy", "--rollouts", "16", "--worst", "1"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Mixed:
    """Knocks early or late, so its moves tell something of its hand, but not all."""

    def probabilities(self, observations, action_masks):
        early, late = (load_player(f"greedy:{at}").probabilities(observations, action_masks) for at in (20, 28))
        return 0.3 * early + 0.7 * late

    def act(self, observations, action_masks):
        raise AssertionError


class Flawed:
    """The counter, except where `flaw` returns an action."""

    def __init__(self, flaw):
        self.flaw, self.player = flaw, load_player("counter")

    def act(self, observations, action_masks):
        actions = self.player.act(observations, action_masks)
        for row, observation in enumerate(observations):
            action = self.flaw(decode(observation), actions[row])
            actions[row] = action if action and action_masks[row, action] else actions[row]
        return actions


@pytest.fixture(scope="module")
def exact():
    return ExactValues("mini", load_player("greedy:20"), load_player("greedy:28"), Mixed())


def on_mini(exact, games, **settings):
    found = analyze(
        exact.player, exact.opponent, 2, "mini", games=games, judge=exact.judge, record="g.jsonl", **settings
    )
    values = np.array([row for record in read_records("g.jsonl") for row in exact.along(record)])
    played, chosen = (values[np.arange(len(values)), found.decisions[key]] for key in ("action", "best_action"))
    return found, values.max(axis=1) - played, chosen - played


def test_the_costs_on_mini_are_the_exact_ones(exact):
    found, against_best, _ = on_mini(exact, 500)
    assert found.low < exact.loss < found.high < 1.3 * exact.loss
    assert found.decisions.cost.sum() == pytest.approx(against_best.sum(), rel=0.04)
    assert np.std(found.decisions.cost - against_best) < 0.5 / found.rollouts**0.5
    assert len(found.worst) == 10
    for it in found.worst:
        [row] = np.flatnonzero((found.decisions.game == it.game) & (found.decisions.move == it.move))
        assert it.cost == pytest.approx(against_best[row], abs=0.03)
        assert against_best[row] >= np.sort(against_best)[-25]


def test_few_rollouts_find_less_but_add_nothing(exact):
    found, against_best, against_chosen = on_mini(exact, 1000, rollouts=16, worst=0)
    errors = found.decisions.cost - against_chosen
    assert abs(errors.sum()) < 3 * errors.std() * len(errors) ** 0.5 < 0.1 * against_best.sum()
    assert found.decisions.cost.sum() < against_best.sum()


def test_a_positions_values_on_mini_are_the_exact_ones(exact):
    deck = card_ids("7C 9C AS  TC JS 9S  AC 7S TS  JC")
    [values] = exact.along(Record(game_options(2, "mini", "round"), "ab", 1, [deck], [PASS, PASS]))
    found = analyze_position("7C 9C AS", "AC 7S TS", None, [], 2, "mini", opponent=exact.opponent, judge=exact.judge)
    assert len(found.moves) == 12
    assert [move.value for move in found.moves] == pytest.approx([values[it.action] for it in found.moves], abs=0.015)
    assert values[found.moves[0].action] == pytest.approx(values.max())


@pytest.mark.parametrize(
    ("kind", "flaw"),
    [
        ("dealers_choice", lambda view, action: view.phase == "dealers_choice" and SWAP_ALL + PASS - action),
        ("swap", lambda view, action: view.phase == "turn" and view.knocker is None and action <= SWAP_ALL and PASS),
        ("knock_too_early", lambda view, action: view.score >= 15 and KNOCK),
        ("knock_too_late", lambda view, action: action == KNOCK and PASS),
        ("last_turn", lambda view, action: view.knocker is not None and SWAP_ALL),
    ],
)
def test_a_known_flaw_is_at_the_top(kind, flaw):
    found = analyze(Flawed(flaw), "greedy", games=200, judge="counter", rollouts=16, worst=0)
    (first, largest), (_, second), *_ = found.judge_kinds.items()
    assert first == kind
    assert largest.low > second.mean


def test_the_loss_of_swaps_is_split_by_its_cause():
    def idle(view, action):
        return view.phase == "turn" and view.knocker is None and action <= SWAP_ALL and view.score < 15 and PASS

    found = analyze(Flawed(idle), "greedy", games=60, judge="greedy", rollouts=16, worst=1)
    for kinds, causes in ((found.kinds, found.causes), (found.judge_kinds, found.judge_causes)):
        assert sum(it.mean for it in causes.values()) == pytest.approx(kinds["swap"].mean)
        assert next(iter(causes)) == "weaker_hand"
    assert found.to_dict()["worst"][0]["reason"] in analysis_text(found)


def test_a_standoff_is_shown_once():
    back_and_forth = [swap(2, 0), PASS, swap(0, 2), PASS]  # Ann passes each time, and leaves K♠ and Q♠
    standoff = one_round("9S 7H 8H  TC 9H 7D  8C QS KS", [PASS, *back_and_forth * 2], episode="round")
    found = analyze([standoff], name="Ann", **QUICK | {"worst": 10})
    assert np.count_nonzero(found.decisions.cost > 0.1) > 1 == len(found.worst)


def test_the_judge_is_not_compared_with_itself_under_any_of_its_names():
    evaluate("champion", "champion:2", games=2, record="g.jsonl")
    for source, is_judge in (("champion:2", True), ("g.jsonl", True), ("champion:1", False)):
        text = analysis_text(analyze(source, games=1, rollouts=16, worst=0))
        assert ("own moves" in text) != is_judge
        assert "not the exploitability" in text


def test_the_loss_against_the_judges_moves_is_the_difference_of_their_scores():
    scores = [evaluate(player, "greedy", games=100_000).mean for player in ("greedy:27", "greedy:31")]
    found = analyze("greedy:31", "greedy", games=600, judge="greedy:27", rollouts=16, worst=0)
    assert 0 < found.behind_judge.low < scores[0] - scores[1] < found.behind_judge.high


def test_a_cost_does_not_depend_on_cards_that_the_seat_cannot_see():
    def costs(hidden):
        deck = card_ids(f"AS KS 7H {hidden} QS 9D 8C")
        deck += [card for card in range(32) if card not in deck]
        record = Record(game_options(2, "standard", "round"), ["me", "other"], 1, [deck], [PASS, PASS])
        return analyze([record], name="me", **QUICK).decisions.cost.tolist()

    assert costs("AH KH 9H") == costs("7C 8D 9S") > [0.1]


@pytest.mark.parametrize("game", [{"num_players": 9}, {"num_players": 3, "rules": "pagat", "episode": "match"}])
def test_a_slow_player_is_asked_only_in_its_games_and_its_records_give_the_same(game):
    asked = []
    found = analyze(Flawed(lambda *_: asked.append(1) or PASS), games=4, record="g.jsonl", **game, **QUICK)
    assert len(asked) == len(found.decisions)
    assert found.loss == pytest.approx(found.decisions.cost.sum() / found.rounds)
    showdowns = [now.result() for it in read_records("g.jsonl") for now, action in it.replay() if action is None]
    assert found.rounds == sum(bool(showdown["hands"][0]) for showdown in showdowns)
    assert analyze("g.jsonl", name="Flawed", **QUICK).decisions.tolist() == found.decisions.tolist()


def test_records_are_judged_in_every_seat_under_their_own_rules():
    evaluate("random", "greedy", games=20, record="a.jsonl")
    evaluate("random", "greedy", 3, "french", games=9, record="b.jsonl")
    records = [*read_records("a.jsonl"), *read_records("b.jsonl")]
    found = analyze([*records, replace(records[0], actions=[], returns=None)], **QUICK)
    assert (found.games, found.rounds, len(found.options)) == (29, 67, 2)
    assert len(found.decisions) == sum(len(record.actions) for record in records)
    assert list(found.players) == ["random", "greedy"]


def test_an_opponent_may_have_a_memory_and_the_judge_stands_in_for_a_slow_one():
    assert analyze("greedy", games=4, **QUICK | {"opponent": Patient()}).opponent == "Patient"
    found = analyze("greedy", games=4, **QUICK | {"opponent": Wrapped("greedy")})
    assert (found.played_against, found.opponent) == ("Wrapped", None)
    with pytest.raises(InputError, match="cannot judge"):
        analyze("greedy", judge=Patient())


def test_a_text_players_unreadable_answers_are_reported():
    with pytest.warns(UserWarning, match="pass"):
        found = analyze(TextPlayer(lambda prompt: "hm", retries=0), games=3, **QUICK)
    assert found.to_dict()["answers"]["text"]["forced_passes"] == len(found.decisions)
    assert f"unreadable answers: {len(found.decisions)}" in analysis_text(found)


def test_the_interval_of_a_loss_covers_it_with_few_games():
    generator, covered = np.random.default_rng(0), 0
    for _ in range(400):
        rounds = generator.integers(1, 3, 30).astype(float)
        loss = loss_per_round(0.6 * generator.binomial(rounds.astype(int), 0.1), rounds)
        covered += loss.low <= 0.06 <= loss.high
    assert covered >= 380


def test_each_of_the_worst_leads_into_the_replay(capsys):
    analyze("greedy", games=3, record="my games.jsonl", **QUICK)  # these stay, and so shift the numbers
    flags = ["--games", "6", "--judge", "counter", "--rollouts", "32", "--worst", "2", "--json"]
    assert main(["analyze", "random", *flags, "--record", "my games.jsonl"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["loss"] == pytest.approx(sum(kind["loss"] for kind in found["kinds"]), abs=0.01)
    assert len(found["worst"]) == 2
    records = list(read_records("my games.jsonl"))
    for it in found["worst"]:
        assert records[it["game"] - 1].players[it["seat"]] == "random"
        assert records[it["game"] - 1].actions[it["move"] - 1] == it["action"]
        assert main(shlex.split(it["replay"])[1:]) == 0
        assert it["log"][-1] in capsys.readouterr().out


def test_a_reports_commands_open_the_page_at_its_moves_from_a_file_beside_it(tmp_path, capsys):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "a-1.jsonl").write_text("the user's")
    for flags, file in ((["--report", "out/a.html"], "out/a-2.jsonl"), ([], "analysis-1.jsonl")):
        assert main([*COMMAND, *flags]) == 0
        text = capsys.readouterr().out
        [after] = re.findall(rf"replay {tmp_path / file} --game \d --round 1 --after (\d+) --seat 0 --web", text)
        assert f"after move {after}\n" in text
        assert not re.search(r"swap \w[CSHD]", text) and re.search(r"(Played|Best) +\w+[♣♠♥♦] for ", text)
        assert len(list(read_records(file))) == 5
    assert (tmp_path / "out" / "a-1.jsonl").read_text() == "the user's"


def test_the_same_command_twice_keeps_other_games_and_files(capsys):
    evaluate("random", "greedy", games=4, record="g.jsonl")
    earlier, outputs = list(read_records("g.jsonl")), []
    for _ in range(2):
        assert main([*COMMAND, "--record", "g.jsonl", "--report", "a.html"]) == 0
        outputs.append((capsys.readouterr().out, list(read_records("g.jsonl"))))
    (text, records), again = outputs
    assert (records[:4], len(records), again) == (earlier, 4 + 5, (text, records))
    for flag, file in (("--report", Path("g.jsonl")), ("--record", Path("a.html"))):
        before = file.read_bytes()
        assert main([*COMMAND, flag, str(file)]) == 2
        assert file.read_bytes() == before


@pytest.mark.parametrize("error", [ConnectionError("no credit"), KeyboardInterrupt()])
def test_the_games_before_an_error_are_kept_and_their_file_is_named(error, monkeypatch, capsys):
    moves = []

    def flaw(view, action):
        moves.append(action)
        if len(moves) > limit:
            raise error

    limit = np.inf
    analyze(Flawed(flaw), games=20, record="whole.jsonl", **QUICK | {"rollouts": 16})
    limit, moves = len(moves) - 1, []
    monkeypatch.setattr("schwimmen_agents.cli.analyze.trusted_players", lambda *_: [Flawed(flaw), "greedy", "counter"])
    assert main(["analyze", "paid", "--games", "20"]) in (2, 130)
    file = "analysis-1.jsonl"
    assert f"The finished games are in {file}" in capsys.readouterr().err
    kept, whole = list(read_records(file)), list(read_records("whole.jsonl"))
    assert 10 < len(kept) < 20 and all(record in whole for record in kept)


def test_a_full_disk_does_not_cost_the_analysis(monkeypatch, capsys):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert main([*COMMAND, "--json"]) == 0
    expected = json.loads(capsys.readouterr().out)
    monkeypatch.setattr(os, "fsync", full)
    for flag in ("--record", "--report"):
        assert main([*COMMAND, "--json", flag, "out"]) == 2
        output, errors = capsys.readouterr()
        assert json.loads(output)["loss"] == expected["loss"] > 0
        assert "No space left" in errors


def test_a_name_stays_text(tmp_path):
    player = Wrapped("random")
    player.name = "<script>\x1b[2J"
    found = analyze(player, games=6, **QUICK | {"worst": 1})
    write_analysis(found, "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert page.count('class="card ') == 3 + len(found.worst[0].table)
    assert "\x1b" not in page + analysis_text(found)


def test_a_position_has_each_moves_value_and_each_players_probabilities(capsys):
    position = ["--hand", "as ks 7♥", "--table", "QS 9D 8C", "--judge", "counter", "--rollouts", "64"]
    assert main(["analyze", "greedy", "random", *position, "--json"]) == 0
    best, *others = (found := json.loads(capsys.readouterr().out))["moves"]
    assert found["reason"].startswith(f"Swapping {best['label']} makes 31")
    assert (best["words"], best["value"]) == ("swap 7H QS", 0.5)
    assert best["probabilities"] == {"greedy": 1, "random": pytest.approx(1 / 12)}
    assert sorted(move["action"] for move in (best, *others)) == list(range(12))


def test_the_moves_so_far_count():
    def passing(opponent):
        found = analyze_position("TS 9S 7H", "7D 8D 7C", "keep, knock", [], opponent=opponent, rollouts=256)
        return next(move.value for move in found.moves if move.action == PASS)

    assert passing("greedy:25") == -0.5 < 0 < passing("random")
    for waits, passes in ((1, 0), (2, 1)):
        found = analyze_position("AS KS 7H", "QS 9D 8C", "keep, swap 7C 9D", [Patient(waits)], rollouts=16)
        assert next(move.probabilities["Patient"] for move in found.moves if move.action == PASS) == passes


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "name one player"),
        ("greedy random", "--opponent"),
        ("greedy --table 'QS 9D 8C'", "--table goes with --hand"),
        ("--hand 'AS KS 7H' --games 5", "--games does not go with --hand"),
        ("--hand 'AS KS'", "3 cards"),
        ("greedy --rollouts 0", "rollouts must be"),
        ("greedy --games 0", "games must be"),
        ("greedy --name me", "name picks"),
        ("none.jsonl", "cannot read"),
        ("g.jsonl --name gredy", "Did you mean 'greedy'"),
        ("g.jsonl --rules mini", "--rules does not go with records"),
        ("g.jsonl --deterministic", "--deterministic goes with a player"),
        ("g.jsonl --report g.jsonl", "cannot write"),
        (f"greedy --report {'a' * 250}.html", "Name another file with --record"),
    ],
)
def test_a_mistake_is_named(line, cause, capsys, tmp_path):
    evaluate("greedy", "random", games=2, record="g.jsonl")
    assert main(["analyze", *shlex.split(line)]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.glob("analysis-*"))
