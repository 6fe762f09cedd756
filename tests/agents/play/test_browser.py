"""The page in real browsers. Their clock stands still, and the tests wind it on.

They run in Chromium, and with `BROWSERS=chromium,firefox` in Firefox too.
"""

import os
import re
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

import web_table
from recorded import one_round, played, saved
from schwimmen_agents.play.session import PERSON, Occupant
from schwimmen_agents.play.web import app
from schwimmen_agents.play.web.lobby import Lobby
from schwimmen_agents.play.web.record_file import RecordFile
from schwimmen_env import KNOCK, PASS, GreedyPlayer
from schwimmen_env.options import game_options
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.records import read_records
from web_table import LAPTOP, lobby, served

expect.set_options(timeout=30_000)

LAYOUT_FAULTS = Path(web_table.__file__).with_name("layout_faults.js").read_text()
CHECKPOINTS = [f"runs/{run}/checkpoints/step-000000065536.safetensors" for run in ("wide", "deep")]
GREEDY = CheckedPlayer(GreedyPlayer())


@pytest.fixture(scope="module", params=os.environ.get("BROWSERS", "chromium").split(","))
def browser(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("downloads")
    with getattr(web_table, request.param)(downloads_path=folder) as browser:
        browser.downloads = folder
        yield browser


@pytest.fixture(scope="module")
def site():
    with served() as site:
        yield site


@pytest.fixture(scope="module")
def window(browser, site):
    """One for all tests, since a new one costs Chromium a second. Its `faults` must stay empty."""

    def check_address(request):
        if not request.url.removeprefix("blob:").startswith(site.url):
            faults.append(request.url)

    def check_message(message):
        # A refused request is logged too, and the page must handle that. The favicon is asked for between tests.
        if not any(part in message.location["url"] for part in ("/api/", "/favicon.ico")):
            faults.append(message.text)

    with browser.new_context(**LAPTOP, reduced_motion="reduce") as context:
        context.faults = faults = []
        context.clock.install(time=0)
        context.clock.pause_at(1000)
        context.on("request", check_address)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", check_message)
        context.new_page()
        yield context


@pytest.fixture
def visit(window, site):
    [page] = window.pages

    def visit(room):
        site.open(room)
        page.goto(site.url)
        page.wait_for_selector(".seat")
        return page

    window.faults.clear()
    yield visit
    for other in window.pages[1:]:
        other.close()
    window.set_offline(False)
    page.goto(f"{site.url}icon.svg")  # the page has stopped, and cannot fill its storage again
    page.evaluate("localStorage.clear(), sessionStorage.clear()")
    page.set_viewport_size(LAPTOP["viewport"])
    assert window.faults == []


def waiting_for(page):
    return page.get_attribute("body", "data-waiting-for")


def one_step(page, act, *arguments):
    step = page.get_attribute("body", "data-step")
    act(*arguments)
    page.wait_for_selector(f'body[data-step="{int(step) + 1}"]')


def to_my_turn(page):
    while not page.locator("button.card").count():
        if waiting_for(page) == "player":
            one_step(page, page.clock.run_for, 1200)
        else:
            one_step(page, page.keyboard.press, "k" if waiting_for(page) == "person" else "Enter")


def to_the_showdown(page):
    while (state := waiting_for(page)) in ("person", "player"):
        one_step(
            page,
            *(
                (
                    page.keyboard.press,
                    "k"
                    if page.locator("#action-11:enabled").count() or not page.locator("button.card").count()
                    else "p",
                )
                if state == "person"
                else (page.clock.run_for, 1200)
            ),
        )


def saved_game(page, button="#save"):
    """By the folder, since Firefox tells Playwright nothing of a file that the page made itself."""
    folder = page.context.browser.downloads
    before = set(folder.iterdir())
    page.click(button)
    for _ in range(300):
        page.wait_for_timeout(100)
        for file in set(folder.iterdir()) - before:
            if file.suffix in ("", ".jsonl") and file.stat().st_size:
                [record] = read_records(file)
                return record
    pytest.fail("nothing was saved")


def pick_game(page, number):
    page.focus("#game")
    for key in ("ControlOrMeta+a", *number, "Enter"):
        page.keyboard.press(key)


def count_requests(page):
    page.evaluate("() => { window.real = fetch; window.asked = 0; fetch = (...all) => (asked++, real(...all)) }")


def cards(page, where):
    return page.locator(f"{where} .card[id]").evaluate_all("cards => cards.map(card => card.id)")


def test_a_match_is_played_to_its_end_by_clicking_then_saved_and_watched(visit, tmp_path):
    page, swapped_in = visit(lobby(rules={"lives": 1})), set()
    while (state := waiting_for(page)) != "nothing":
        if state == "player":
            one_step(page, page.clock.run_for, 1200)
        elif state == "deal":
            expect(page.locator(".verdict")).to_contain_text("lost with")
            one_step(page, page.click, "#deal")
        elif not page.locator("button.card").count():
            one_step(page, page.click, "button:has-text('Keep')")
        elif page.inner_text("#round") not in swapped_in:
            swapped_in.add(page.inner_text("#round"))
            mine, wanted = cards(page, ".own")[1], cards(page, ".pool")[2]
            page.click(f"#{mine}")
            one_step(page, page.click, f"#{wanted}")
            assert wanted in cards(page, ".own") and mine not in cards(page, ".own")
        else:
            one_step(page, page.click, "#action-11" if page.is_enabled("#action-11") else "#action-10")
    record = saved_game(page)
    address = page.url
    page.keyboard.press("Enter")  # one too many
    expect(page.locator(".verdict h2")).to_have_text("You won" if record.returns[0] == 1 else "greedy won")
    assert swapped_in and page.url == address
    page.click("#review")
    expect(page.locator("#round")).to_have_text(f"Round 1 of {len(record.decks)}")
    assert len(cards(page, "#felt")) == 9


def test_the_keyboard_does_it_all_and_the_coach_advises_and_reviews(visit, site, monkeypatch):
    def hints(*position):
        may_answer.acquire(timeout=30)
        return real_hints(*position)

    def shown():
        return page.locator("#advice summary > :first-child").all_text_contents()

    may_answer, real_hints = threading.Semaphore(0), app.hints
    monkeypatch.setattr(app, "hints", hints)
    page = visit(lobby())
    expect(page.locator("#trouble")).to_contain_text("Start with Rules")
    to_my_turn(page)
    expect(page.locator("#advice")).to_be_hidden()
    page.keyboard.press("c")
    page.keyboard.press("r")
    expect(page.locator("#rules")).to_contain_text("Everyone else gets one last turn")
    page.keyboard.press("Escape")
    wanted = cards(page, ".pool")[0]
    page.keyboard.press("3")
    one_step(page, page.keyboard.press, "1")
    assert wanted in cards(page, ".own")
    to_my_turn(page)
    with page.expect_request("**/hints?*"):
        may_answer.release()  # the hints of the turn before
    assert shown() == [] and not page.locator(".badge:visible").count()
    card = page.query_selector(".own .card")
    may_answer.release(99)
    expect(page.locator(".badge.best").first).to_be_visible()
    assert card.is_visible()  # it was not drawn anew, which would lose a click
    hinted, move = shown(), page.locator("#log li").count() - 1

    one_step(page, page.keyboard.press, "a")
    to_the_showdown(page)
    expect(page.locator("#advice")).to_contain_text("You: swap all")
    review = page.text_content("#advice")
    one_step(page, page.keyboard.press, "Enter")
    expect(page.locator("#round")).to_have_text("Round 2")
    site.open(lobby(seed=1))
    page.click("text=Review round 1")
    expect(page.locator("#advice")).to_have_text(review)
    page.fill("#position", str(move))
    expect(page.locator("#advice .played")).to_contain_text("swap all")
    assert sorted(shown()) == sorted(hinted) and shown()[0] == hinted[0]
    page.click("text=Back to your game")
    expect(page.locator("#deal")).to_be_visible()


def test_opponents_move_one_at_a_time_and_a_reload_keeps_the_game_but_a_second_tab_has_its_own(visit):
    page = visit(lobby(seats=4))
    to_my_turn(page)
    one_step(page, page.click, "#action-10")
    step = page.get_attribute("body", "data-step")
    page.clock.run_for(900)
    before = page.inner_html("#felt")
    page.reload()
    page.wait_for_selector(f'body[data-step="{step}"]')
    assert page.inner_html("#felt") == before
    one_step(page, page.clock.run_for, 1200)

    with page.context.expect_page() as opened:
        page.evaluate("void window.open(location.href)")
    other = opened.value
    while not other.locator(".seat").count():
        other.clock.run_for(100)
    address, hand = other.url, cards(other, ".own")
    assert address != page.url and hand != cards(page, ".own")
    expect(other.locator("#trouble")).to_contain_text("open in another tab")
    other.keyboard.press("l")
    other.click("#games-list li:not(.current) >> text=Continue")
    while "Close it there" not in other.text_content("#trouble"):
        other.clock.run_for(100)
    other.wait_for_selector(".seat")
    assert (other.url, cards(other, ".own")) == (address, hand)


def test_a_record_is_stepped_back_and_forth_and_its_names_stay_text(visit, tmp_path):
    first, second = replace(played(), players=["<img src=x>", "b"]), played(seats=3)
    page = visit(lobby(file=RecordFile(saved(tmp_path / "two.jsonl", first, second))))
    expect(page.locator("#seat-0 .name")).to_have_text("<img src=x>")
    start = page.inner_html("#felt")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#prompt")).to_contain_text("After move 1 of")
    expect(page.locator(".choice.played")).to_have_count(1)
    page.click("#back")
    assert page.inner_html("#felt") == start
    page.click("#later-round")
    expect(page.locator("#round")).to_contain_text("Round 2 of")
    page.click("#back")
    expect(page.locator(".verdict")).to_be_visible()
    page.reload()
    expect(page.locator(".verdict")).to_be_visible()
    page.click("#run")
    expect(page.locator("#round")).to_contain_text("Round 2 of")
    pick_game(page, "2")
    expect(page.locator(".seat")).to_have_count(3)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#log li")).to_have_count(2)


def test_an_earlier_match_is_found_saved_and_continued_and_new_keeps_the_rules(visit):
    page = visit(lobby())
    to_my_turn(page)
    to_the_showdown(page)
    record, felt, address = saved_game(page), page.inner_text("#felt"), page.url
    page.keyboard.press("n")
    page.select_option("#preset", "mini")
    page.select_option("#seats", "4")
    expect(page.locator("#brief")).to_contain_text("mini is enough for 2 seats")
    expect(page.locator("#new [value=play]")).to_be_disabled()
    page.select_option("#preset", "french")
    expect(page.locator("#brief")).to_contain_text("cannot swap all")
    page.click("#new [value=play]")
    expect(page.locator("#rules-name")).to_have_text("french")
    expect(page.locator(".seat")).to_have_count(4)
    to_my_turn(page)
    assert page.locator("#actions button").evaluate_all("all => all.map(one => one.id)") == ["action-10", "action-11"]
    page.keyboard.press("n")
    assert [page.input_value(field) for field in ("#seats", "#preset")] == ["4", "french"]
    page.keyboard.press("Escape")
    page.keyboard.press("l")
    assert saved_game(page, "#games-list button:text('Save')") == record
    for word, entries in (("Remove", 1), ("Undo", 2)):
        page.click(f"#games-list li:not(.current) >> text={word}")
        assert page.evaluate("localStorage.length") == entries
    page.evaluate("() => { window.real = fetch; fetch = () => Promise.reject() }")
    page.click("#games-list li:not(.current) >> text=Continue")
    expect(page.locator(".seat")).to_have_count(0)  # the other match must not stand under this one's address
    page.evaluate("void (fetch = real)")
    while not page.locator(".seat").count():
        page.clock.run_for(500)
    expect(page.locator(".verdict")).to_be_visible()
    assert (page.inner_text("#felt"), page.url) == (felt, address)


def test_the_table_waits_out_a_lost_or_slow_connection_and_a_dialog(visit):
    page = visit(lobby(seats=4))
    to_my_turn(page)
    one_step(page, page.keyboard.press, "p")
    step = page.get_attribute("body", "data-step")
    page.keyboard.press("r")
    count_requests(page)
    page.clock.run_for(10_000)
    assert page.evaluate("asked") == 0
    page.context.set_offline(True)
    page.keyboard.press("Escape")
    while page.evaluate("asked") < 3:
        page.clock.run_for(5000)
    expect(page.locator("#trouble")).to_contain_text("Trying again")
    page.context.set_offline(False)
    while page.get_attribute("body", "data-step") == step:
        page.clock.run_for(100)
    expect(page.locator("#trouble")).to_be_hidden()
    page.evaluate(
        "() => { fetch = (...all) => new Promise((resolve) => (window.answer = () => resolve(real(...all)))) }"
    )
    page.clock.run_for(20_000)
    expect(page.locator("#trouble")).to_contain_text("Waiting for the server")
    one_step(page, page.evaluate, "answer()")
    expect(page.locator("#trouble")).to_be_hidden()


def test_a_match_outlives_the_server_or_the_page_says_why_not(visit, site):
    page = visit(lobby())
    address = page.url
    site.open(lobby())
    page.keyboard.press("l")
    page.click("#games-list >> text=Deal again")
    expect(page.locator("#trouble")).to_contain_text("the first is dealt again")
    assert page.url == address
    to_my_turn(page)
    to_the_showdown(page)
    record, felt = saved_game(page), page.inner_text("#felt")
    site.open(lobby("random"))
    page.keyboard.press("Enter")
    expect(page.locator("#felt")).to_contain_text("without the player 'greedy'")
    page.context.set_offline(True)
    assert saved_game(page) == record
    page.context.set_offline(False)
    site.open(lobby(seed=5))
    page.reload()
    expect(page.locator("#trouble")).to_contain_text("goes on from the last showdown")
    assert page.inner_text("#felt") == felt
    site.open(lobby(seed=6))
    page.click("#dismiss")
    page.keyboard.press("c")
    expect(page.locator("#advice h2")).to_have_text(re.compile("Your round|What your moves cost"))
    expect(page.locator("#trouble")).to_contain_text("goes on from the last showdown")
    page.keyboard.press("c")
    one_step(page, page.keyboard.press, "Enter")
    expect(page.locator("#round")).to_have_text("Round 2")


def test_the_focus_stays_at_the_table(visit):
    page = visit(lobby(rules="pagat"))
    to_my_turn(page)
    expect(page.locator(".own .card").first).to_be_focused()
    expect(page.locator("#action-11")).to_have_count(0)
    page.focus("#action-10")
    one_step(page, page.keyboard.press, "Enter")
    expect(page.locator("#prompt")).to_be_focused()
    to_the_showdown(page)
    count_requests(page)
    page.focus("#open-rules")
    page.set_viewport_size({"width": 640, "height": 360})
    page.keyboard.down("Enter")
    for words in ("pagat", "30.5 the higher rank", "nobody does"):
        expect(page.locator("#rules")).to_contain_text(words)
    expect(page.locator("#more-rules")).to_be_in_viewport()
    page.keyboard.press("End")
    expect(page.locator("#more-rules")).to_be_hidden()
    page.keyboard.press("Escape")
    page.keyboard.down("Enter")  # still held, and now on Next round
    page.keyboard.up("Enter")
    assert page.evaluate("asked") == 0
    one_step(page, page.keyboard.press, "Enter")
    expect(page.locator("#round")).to_have_text("Round 2")


def test_a_files_games_are_filtered_by_result_and_each_position_has_an_address(visit, site, tmp_path):
    dealer_wins = one_round("AH KH 7C  7S 8D 9H", [PASS, KNOCK, PASS], episode="round")
    games = [replace(dealer_wins, players=CHECKPOINTS[:: -1 if number in (7, 104) else 1]) for number in range(1, 111)]
    games[4] = replace(games[4], actions=[KNOCK])
    page = visit(lobby(file=RecordFile(saved(tmp_path / "games.jsonl", *games))))
    expect(page.locator("header")).to_contain_text("games.jsonl")
    for key, game in (("g", "2"), ("x", "7"), ("x", "104")):
        page.keyboard.press(key)
        expect(page.locator("#game")).to_have_value(game)
    expect(page.locator("#seat-0 .name")).to_have_text("…deep/…step-65536")
    page.keyboard.press("l")
    expect(page.locator("#games-list .current a")).to_be_focused()
    page.click("#earlier-page")
    expect(page.locator("#games-list li")).to_have_count(100)
    page.select_option("#result", "lost")
    expect(page.locator("#games-list b")).to_have_text(["7", "104"])
    page.click("#games-list a >> nth=0")
    page.wait_for_url("**#game=7&round=1&move=0")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    assert page.url.endswith("#game=7&round=1&move=2")
    felt = page.text_content("#felt")
    page.focus("#game")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#felt")).to_contain_text("games.jsonl, line 5: move 1")
    expect(page.locator(".seat")).to_have_count(0)
    pick_game(page, "111")
    expect(page.locator("#trouble")).to_contain_text("games 1 to 110")
    expect(page.locator("#game")).to_have_value("5")
    page.evaluate("history.go(-2)")
    expect(page.locator("#felt")).to_have_text(felt)

    site.open(lobby(file=RecordFile(saved(tmp_path / "other.jsonl", dealer_wins))))
    page.keyboard.press("l")
    expect(page.locator("#player option")).to_have_text(["anyone", "Ann", "Bob"])
    expect(page.locator("#list-title")).to_contain_text("other.jsonl")
    expect(page.locator("#seat-0 .name")).to_have_text("Ann")


def test_a_watched_player_shows_no_probabilities_but_its_own_and_autoplay_waits_for_a_dialog(visit, site):
    class Mute:
        act = GreedyPlayer().act

    occupants = [Occupant("mute", CheckedPlayer(Mute())), Occupant("greedy", GREEDY)]
    room, restarted = (Lobby(game_options(2, "standard", "match"), occupants, occupants[1], seed=0) for _ in range(2))
    page = visit(room)
    shown = set()
    for _ in range(2):
        shown.add((page.inner_text("#advice h2"), "%" in page.inner_text("#advice")))
        page.keyboard.press("ArrowRight")
    assert shown == {("mute to move", False), ("greedy to move", True)}
    page.keyboard.press("ArrowUp")
    page.keyboard.press("p")
    page.keyboard.press("r")
    page.clock.run_for(10_000)
    assert page.input_value("#position") == "1"
    page.keyboard.press("Escape")
    while page.input_value("#position") == "1":
        page.clock.run_for(1000)
    site.open(restarted)
    page.keyboard.press("ArrowDown")
    expect(page.locator("#round")).to_contain_text("Round 2 of")


@pytest.mark.parametrize("seats", [2, 9])
def test_nothing_is_covered_or_cut_on_any_screen(visit, seats):
    def check():
        for width, height in ((360, 640), (390, 664), (640, 360), (844, 390), (1001, 591), (1280, 600)):
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate("dispatchEvent(new Event('resize'))")  # the browser's own comes with its next frame
            assert page.evaluate(LAYOUT_FAULTS) == [], (width, height)
            assert page.locator("#advice h2, #peek").evaluate_all(
                "all => all.some(one => one.offsetParent && one.getBoundingClientRect().bottom <= innerHeight)"
            )

    players = [Occupant(CHECKPOINTS[seat % 2], GREEDY) for seat in range(1, seats)]
    page = visit(Lobby(game_options(seats, "standard", "match"), [PERSON, *players], players[0], seed=3))
    if seats == 9:
        page.click("#dismiss")  # with a notice above them, nine seats make the lowest screens scroll
    to_my_turn(page)
    page.keyboard.press("c")
    page.wait_for_selector(".badge.best")
    check()
    to_the_showdown(page)
    check()
    page.keyboard.press("l")
    page.click("#games-list >> text=Watch")
    page.wait_for_selector("#prompt:has-text('At the deal')")
    check()


def test_the_longest_verdict_fits_the_smallest_screen(visit, tmp_path):
    feuer = replace(one_round("AH AS AD", [PASS], seats=9), players=[CHECKPOINTS[seat % 2] for seat in range(9)])
    page = visit(lobby(file=RecordFile(saved(tmp_path / "games.jsonl", feuer, feuer))))
    page.set_viewport_size({"width": 360, "height": 640})
    page.keyboard.press("ArrowRight")
    expect(page.locator(".verdict")).to_contain_text("8 players lost to it.")
    assert page.evaluate(LAYOUT_FAULTS) == []
