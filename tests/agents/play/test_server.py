import mimetypes
import os
import signal
import socket
import sys
import threading
from dataclasses import asdict, replace
from itertools import count
from types import SimpleNamespace

import httpx
import pytest

from recorded import FIXTURE, deck, one_round, played, saved
from schwimmen_agents.cli import main
from schwimmen_agents.play import session as session
from schwimmen_agents.play.web import app, record_file, server
from schwimmen_agents.play.web import lobby as lobbies
from schwimmen_agents.play.web.record_file import RecordFile
from schwimmen_env import KNOCK, PASS, Rules, swap
from schwimmen_env.records import read_records
from schwimmen_env.render.rules_summary import rules_in_brief
from schwimmen_env.state.game import Game
from web_table import lobby, served


@pytest.fixture(scope="module")
def api():
    with served() as site, httpx.Client(base_url=f"{site.url}api", trust_env=False) as api:
        site.open(lobby("greedy", "random", seats=3))
        yield api


class Table:
    def __init__(self, api, players=("greedy",)):
        self.api = api
        self.path = "/games/" + api.post("/games", json={"players": players}).json()["key"]

    @property
    def state(self):
        return self.api.get(self.path).json()

    def send(self, route, **body):
        return self.api.post(f"{self.path}/{route}", json={"step": self.state["step"], **body})

    def hints(self, **position):
        state = self.state
        position = {"round": state["scene"]["round"], "move": state["move"]} | position
        return self.api.get(f"{self.path}/hints", params=position)

    def pass_until(self, goal):
        while (state := self.state)["waiting_for"] != goal:
            answer = self.send("move", action=PASS) if state["waiting_for"] == "person" else self.send("advance")
            answer.raise_for_status()
        return state


@pytest.fixture
def dealt(api, monkeypatch):
    """A heads-up table from a given deck."""

    def dealt(top, dealer=0):
        monkeypatch.setattr(session, "Game", lambda options, seed, **_: Game(options, 0, dealer, [deck(top)]))
        return Table(api)

    return dealt


def test_no_answer_depends_on_a_hidden_card(dealt):
    def answers(top):
        table = dealt(top)
        first = [table.api.get(table.path), table.api.get(f"{table.path}/review"), table.hints()]
        moves = [table.send("move", action=PASS), table.send("advance"), table.send("move", action=99), table.hints()]
        return [(answer.status_code, answer.text) for answer in first + moves]

    # The opponent lays down 8♠ in both, from its second slot and from its third. The stocks differ too.
    one, other = answers("7H 8D 9D  7C 8S 9H  AC 9S 7D  KS"), answers("7H 8D 9D  8C 9C 8S  AC 9S 7D  QD")
    assert "greedy swapped 8♠ for A♣" in one[4][1] and "reason" in one[-1][1]
    assert one == other


def test_a_refused_move_gets_a_reason_and_changes_nothing(dealt):
    table = dealt("7C 8D 9D  8S 7H 8H  AH 9C 7D")

    def refused(route, status, reason, **body):
        before, answer = table.state, table.send(route, **body)
        assert (answer.status_code, table.state) == (status, before)
        assert reason in answer.json()["detail"]

    refused("move", 400, "the dealer keeps the hand", action=KNOCK)
    refused("move", 400, "from 0 to 11", action=-1)
    refused("move", 422, "action", action="10")
    refused("move", 422, "action", action=True)
    refused("move", 409, "step 5", action=PASS, step=5)
    refused("advance", 400, "it is your turn")
    refused("advance", 400, "still in play", to_the_end=True)
    assert table.send("move", action=PASS).status_code == 200
    refused("move", 409, "step 0", action=PASS, step=0)
    refused("move", 400, "not your turn", action=PASS)
    table.pass_until("deal")
    refused("move", 400, "the round is over", action=PASS)


def test_hints_are_for_the_position_that_is_named_and_for_the_persons_seat_only(dealt):
    table = dealt("7C KD AD  8S 7H 8H  AH 9C QD")
    as_dealer = table.hints().json()
    assert [hint["words"] for hint in as_dealer["moves"]] == ["keep", "take the middle"]
    assert table.send("move", action=PASS).json()["legal"] == []
    for position in ({}, {"move": 2}, {"move": -1}, {"round": 0, "move": 0}, {"round": 2, "move": 0}):
        assert "not your turn" in table.hints(**position).json()["detail"]
    legal = table.send("advance").json()["legal"]
    moves = table.hints().json()["moves"]
    assert (moves[0]["action"], moves[0]["cost"]) == (swap(0, 2), 0)
    assert sorted(hint["action"] for hint in moves) == legal
    assert table.hints(move=0).json() == as_dealer


def test_a_move_does_not_wait_for_a_hint(dealt, monkeypatch):
    def slow_hints(so_far, *_):
        is_thinking.set()
        waits.append((has_moved.wait(20), so_far.actions))
        return []

    table, is_thinking, has_moved, waits = dealt("7C KD AD"), threading.Event(), threading.Event(), []
    monkeypatch.setattr(app, "hints", slow_hints)
    (asking := threading.Thread(target=table.hints)).start()
    assert is_thinking.wait(20)
    table.send("move", action=PASS).raise_for_status()
    has_moved.set()
    asking.join()
    assert waits == [(True, [])]


@pytest.mark.parametrize(
    ("top", "costly"),
    [
        ("7C 8S 9H  QD KD 9D  TC 7H 8H", []),  # greedy has knocked, so 17 would lose as 9 does
        ("7C KS AS  QD KD 9D  QS 8H 8C", [("pass", "7♣ for Q♠", 1)]),
    ],
)
def test_the_review_names_a_last_turn_only_if_it_cost_something(dealt, top, costly):
    table = dealt(top)
    assert table.api.get(f"{table.path}/review").status_code == 400
    table.pass_until("deal")
    moves = table.api.get(f"{table.path}/review").json()["moves"]
    assert [(move["yours"], move["best"], move["cost"]) for move in moves if move["table"]] == costly
    table.send("advance")
    assert table.api.get(f"{table.path}/review?round=2").status_code == 400
    table.pass_until("deal")
    assert table.api.get(f"{table.path}/review?round=1").json() == {"round": 1, "moves": moves}


def test_a_saved_game_holds_the_finished_rounds_only(api, tmp_path):
    def download():
        (tmp_path / "game.jsonl").write_text(table.state["record"])
        return next(read_records(tmp_path / "game.jsonl"))

    table = Table(api)
    table.pass_until("deal")
    first = download()
    table.send("advance")
    assert download() == first and len(first.decks) == 1
    seats = table.pass_until("nothing")["scene"]["seats"]
    assert download().returns == tuple(1 if seat["wins"] else -1 for seat in seats)


def test_a_game_between_players_shows_each_ones_own_probabilities(api):
    key = api.post("/showings", json={"players": ["greedy", "random"]}).json()["key"]
    *decisions, showdown = api.get(f"/showings/{key}/rounds/2").json()["frames"]
    assert showdown["scene"]["verdict"]
    for frame in decisions:
        seat, hints = frame["scene"]["to_move"], {one["action"]: one["probability"] for one in frame["hints"]}
        assert hints[frame["action"]] == pytest.approx([1, 1 / len(hints)][seat])
    assert api.get(f"/showings/{key}/rounds/99").status_code == 400


@pytest.mark.parametrize(
    "table",
    [
        {"players": ["counter"]},
        {"players": ["this:Player"]},
        {"players": [str(FIXTURE)]},
        {"players": []},
        {"players": ["greedy"] * 10},
        {"players": ["greedy"], "rules": "pyproject.toml"},
    ],
)
def test_a_request_picks_only_among_what_the_command_line_named(api, table):
    assert [api.post(route, json=table).status_code for route in ("/games", "/showings")] == [400, 400]
    assert "this" not in sys.modules


def test_a_record_loads_no_player_and_a_seats_view_keeps_the_others_moves_hidden(tmp_path):
    path = saved(tmp_path / "game.jsonl", replace(played(), players=["this:Player", "random"]))
    room = lobby(file=RecordFile(path, viewer=1))
    frames = room.replays[room.show_record(1)].frames(1)[:-1]
    assert {(frame.scene.to_move, frame.adviser, frame.action is None) for frame in frames} == {
        (0, None, True),
        (1, "greedy", False),
    }
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    "headers", [{"Host": "other.test"}, {"Host": "localhost.test"}, {"Origin": "http://other.test"}, {"Origin": "null"}]
)
def test_other_sites_are_refused(api, headers):
    assert api.get("/setup", headers=headers).status_code == 403
    assert api.post("/games", json={"players": ["greedy"]}, headers=headers).status_code == 403


def test_localhost_is_answered_but_not_another_port_of_it(api):
    assert api.get("/setup", headers={"Host": "localhost:9000", "Origin": "http://localhost:9000"}).status_code == 200
    assert api.get("/setup", headers={"Host": "localhost:9000", "Origin": "http://localhost:9001"}).status_code == 403


def test_malformed_and_huge_requests_are_refused(api):
    as_json = {"Content-Type": "application/json"}
    for body in (b"{", b"[]", b"\xff", b"[" * 50_000, b'{"players": ["\\ud800"]}', b'{"\\ud800": 1}'):
        assert api.post("/games", content=body, headers=as_json).is_client_error
    assert api.post("/games", content=b" " * 70_000, headers=as_json).status_code == 413


def test_the_longest_untouched_game_makes_room(api, monkeypatch):
    monkeypatch.setattr(lobbies, "MAX_GAMES", 2)
    store = lobbies.Store()
    first, second = store.add("first"), store.add("second")
    assert store[first] == "first"
    store.add("third")
    assert store[first] == "first"
    with pytest.raises(lobbies.GoneError):
        store[second]
    assert api.get(f"/games/{second}").status_code == 404


def test_scripts_are_served_as_scripts_whatever_the_system_says(monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    with served() as site:
        site.open(lobby())
        answer = httpx.get(f"{site.url}scripts/main.js", trust_env=False)
    assert answer.headers["Content-Type"] == "text/javascript; charset=utf-8"


def test_a_kept_record_loads_no_player_and_replaces_no_running_game(api):
    table = Table(api)
    record = table.pass_until("deal")["record"]
    running = table.send("advance").json()
    assert api.put(table.path, json={"record": record}).json() == running
    assert api.put(table.path, json=running["table"]).json() == running
    for changed in (record.replace("greedy", "this:Player"), record[:50]):
        assert api.put("/games/another", json={"record": changed}).status_code == 400
    assert "this" not in sys.modules


@pytest.fixture
def pipe():
    reader, writer = os.pipe()
    os.write(writer, FIXTURE.read_bytes())
    os.close(writer)
    yield f"/dev/fd/{reader}"
    os.close(reader)


def test_a_piped_file_is_listed_with_its_results_a_little_at_a_time(pipe, monkeypatch):
    monkeypatch.setattr(record_file, "time", SimpleNamespace(monotonic=count(step=0.2).__next__))
    file = RecordFile(pipe)
    assert [file.listing(None, None, 1)["checked"] for _ in range(5)] == [2, 3, 4, 5, 6]
    games = list(read_records(FIXTURE))
    assert [file.record(number) for number in (6, 1)] == [games[5], games[0]]
    *finished, unfinished = (game["results"] for game in file.listing(None, None, 1)["games"])
    assert unfinished == ("unfinished",) * 2
    for game, results in zip(games, finished, strict=False):
        assert results.count("won") == 1
        assert game.options.reward == "lives" or game.returns[results.index("won")] > 0


def test_a_listing_opens_at_a_game_and_names_the_next_that_fits(tmp_path, monkeypatch):
    monkeypatch.setattr(record_file, "PAGE", 2)
    monkeypatch.setattr(record_file, "_SECONDS_AT_ONCE", 60)
    won = one_round("AH KH 7C  7S 8D 9H", [PASS, KNOCK, PASS], episode="round")
    lost = replace(won, players=won.players[::-1])
    file = RecordFile(saved(tmp_path / "games.jsonl", won, lost, won, lost, won, lost, won))

    def listed(*query):
        listing = file.listing(*query)
        return [row["game"] for row in listing["games"]], listing["next"]

    assert [listed(None, None, game) for game in (2, 3, 7)] == [([1, 2], 3), ([3, 4], 4), ([7], None)]
    assert [listed(0, "lost", game) for game in (1, 4, 7)] == [([2, 4], 2), ([2, 4], 6), ([6], None)]
    assert listed(0, "lost", 7, 0) == ([2, 4], None)
    assert listed(0, "tied", 1) == ([], None)


def test_a_restart_shows_only_if_the_file_or_the_table_has_changed(tmp_path):
    def checksum(*records, **table):
        (path := tmp_path / "games.jsonl").unlink(missing_ok=True)
        return app.create_app(lobby(file=RecordFile(saved(path, *records)) if records else None, **table)).state.setup

    assert checksum(played()) == checksum(played()) != checksum(played(seed=1))
    assert checksum() == checksum(seed=1) != checksum(seats=3)


def test_new_describes_each_rule_set_and_the_rules_name_the_deck(api):
    setup = api.get("/setup").json()
    briefs = dict(zip(setup["rules"], setup["briefs"], strict=True))
    assert briefs["mini"] == "The deck is only 7 9 10 J A, in ♣ ♠. The limit of turns is 2 each."
    assert briefs["french"] == "You cannot swap all three cards. A knock ends the round at once."
    changes = {"lives": 2, "swimming": False, "swap_all": False, "knock": "after_move", "last_turn": False}
    changes |= {"first_turn_knock": False, "ties": "rank", "max_circuits": 1, "suits": 3, "ranks": "9TA"}
    assert set(changes) == set(asdict(Rules()))
    assert len({briefs["standard"], *(rules_in_brief(Rules(**{name: it})) for name, it in changes.items())}) == 11
    assert Table(api).state["rules"]["Deck"] == "7 8 9 10 J Q K A, in ♣ ♠ ♥ ♦."


def test_any_game_of_a_pipe_can_be_checked(pipe, capsys):
    assert main(["replay", pipe, "--game", "6", "--check"]) == 0
    assert "game 6 is sound" in capsys.readouterr().out


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["play", "--web", "--port", str(port)]) == 2
    assert f"port {port} is in use: choose another" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "stop", "place"),
    [
        (["play", "greedy"], signal.SIGINT, None),
        (["replay", str(FIXTURE), "--game", "3", "--after", "1"], signal.SIGTERM, {"game": 3, "round": 1, "move": 1}),
        (["replay", "damaged.jsonl"], signal.SIGTERM, {"game": 2, "round": 1, "move": 0}),
    ],
)
def test_the_commands_serve_the_page_until_they_are_stopped(command, stop, place, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "damaged.jsonl").write_bytes(FIXTURE.read_bytes()[9:])
    answers = []

    def visit(url):
        try:
            answers.append(httpx.get(f"{url}api/setup", trust_env=False, timeout=60))
        finally:
            os.kill(os.getpid(), stop)

    def on_address(line, flush):
        threading.Thread(target=visit, args=[line.split()[4]]).start()

    monkeypatch.setattr(server, "print", on_address, raising=False)
    assert main([*command, "--coach", "greedy", "--web", "--port", "0"]) == 0
    [answer] = answers
    assert (answer.url.host, (answer.json()["file"] or {}).get("place")) == ("127.0.0.1", place)
    assert answer.headers["Content-Security-Policy"].startswith("default-src 'self'")
