"""The page in real Chromium. Its clock stands still, and the tests wind it on."""

from contextlib import ExitStack
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from recorded import played, saved
from schwimmen_agents.play.web.lobby import RecordFile
from schwimmen_env.records import read_records
from web_table import LAPTOP, PHONE, chromium, lobby, served

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    faults = []

    def visit(room, device=LAPTOP):
        url = stack.enter_context(served(room))
        context = stack.enter_context(browser.new_context(**device, reduced_motion="reduce"))
        context.clock.install(time=0)
        context.clock.pause_at(1000)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda message: faults.append(message.text))
        context.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        page = context.new_page()
        page.goto(url)
        page.wait_for_selector(".seat")
        return page

    with ExitStack() as stack:
        yield visit
    assert faults == []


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
    with page.expect_download() as download:
        page.click("#save")
    [record] = read_records(download.value.path())
    expect(page.locator(".verdict h2")).to_have_text("You won" if record.returns[0] == 1 else "greedy won")
    assert swapped_in
    page.click("#review")
    expect(page.locator("#round")).to_have_text(f"Round 1 of {len(record.decks)}")
    assert len(cards(page, "#felt")) == 9


def test_the_keyboard_does_it_all_and_the_coach_reviews_the_round(visit):
    page = visit(lobby())
    to_my_turn(page)
    expect(page.locator("#advice")).to_be_hidden()
    page.keyboard.press("c")
    expect(page.locator("#advice .choice").first).to_contain_text("100%")
    page.keyboard.press("r")
    expect(page.locator("#rules")).to_contain_text("Everyone else gets one last turn")
    page.keyboard.press("Escape")
    wanted = cards(page, ".pool")[0]
    page.keyboard.press("3")
    one_step(page, page.keyboard.press, "1")
    assert wanted in cards(page, ".own")
    while waiting_for(page) != "deal":
        one_step(page, *((page.keyboard.press, "a") if waiting_for(page) == "person" else (page.clock.run_for, 1200)))
    expect(page.locator(".difference").last).to_contain_text("You: swap all")
    one_step(page, page.keyboard.press, "Enter")
    expect(page.locator("#round")).to_have_text("Round 2")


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

    # Like a duplicated tab, this one starts with a copy of the first one's session storage.
    with page.context.expect_page() as opened:
        page.evaluate("void window.open(location.href)")
    other = opened.value
    while not other.locator(".seat").count():
        other.clock.run_for(100)
    assert len({tab.evaluate("sessionStorage.place") for tab in (page, other)}) == 2
    assert cards(other, ".own") != cards(page, ".own")


def test_a_record_is_stepped_back_and_forth_and_its_names_stay_text(visit, tmp_path):
    first, second = replace(played(), players=["<img src=x>", "b"]), played(seats=3)
    page = visit(lobby(file=RecordFile(saved(tmp_path / "two.jsonl", first, second))))
    expect(page.locator("#seat-0 .name")).to_have_text("<img src=x>")
    start = page.inner_html("#felt")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#log li")).to_have_count(2)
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
    page.fill("#game", "2")
    page.keyboard.press("Enter")
    expect(page.locator(".seat")).to_have_count(3)


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_full_table_fits_the_screen_without_overlaps(visit, device):
    page = visit(lobby(), device)
    page.click("#open-new")
    page.select_option("#seats", "9")
    page.click("button[value=play]")
    expect(page.locator(".seat")).to_have_count(9)
    to_my_turn(page)
    boxes = page.locator(".card, .plate, #actions button").evaluate_all(
        "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"
    )
    screen = device["viewport"]
    for index, box in enumerate(boxes):
        assert box["left"] >= 0 and box["right"] <= screen["width"] and box["bottom"] <= screen["height"]
        for other in boxes[:index]:
            wide = min(box["right"], other["right"]) - max(box["left"], other["left"])
            high = min(box["bottom"], other["bottom"]) - max(box["top"], other["top"])
            assert wide <= 0 or high <= 0
