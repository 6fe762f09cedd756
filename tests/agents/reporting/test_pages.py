"""The reports in a real browser, with awkward names."""

import base64
import csv
import dataclasses
import re

import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from report_pages import made_up_report
from schwimmen_agents.benchmark import bench
from schwimmen_agents.benchmark.results.tables import summary_text
from schwimmen_agents.evaluation import Estimate, tournament
from schwimmen_agents.evaluation.output import result_text, write_report
from schwimmen_agents.reporting.charts import Chart, panels
from schwimmen_agents.reporting.plots import curves_picture
from schwimmen_agents.stats import aggregates, ratings
from web_table import chromium

LONG = "lab.experiments.policy_gradients.regularised.long_module_name:MirrorDescentWithAnnealedMagnet"
CRASHED = "my_algorithm:Lucky"
ALGORITHMS = ["ppo", LONG, *(f"my_algorithm:LinearSarsa{number}" for number in range(9)), CRASHED]
PLAYERS = {f"runs/{run}/checkpoints/step-000000065536.safetensors": run for run in ("counter", "greedy")}
PHONE = 360

BOXES = "all => all.map(it => it.getBoundingClientRect().toJSON())"
SMALLEST_FONT = "all => Math.min(...all.map(it => parseFloat(getComputedStyle(it).fontSize)))"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("reports")


@pytest.fixture(scope="module")
def summary(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(aggregates, "RESAMPLES", 50)
        return made_up_report(folder, ALGORITHMS, crashes=[CRASHED], points=2)


@pytest.fixture(scope="module")
def contest(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ratings, "_RESAMPLES", 50)
        result = tournament(PLAYERS, games=1000, habits=True)
    write_report(result, folder / "tournament.html")
    return result


@pytest.fixture(scope="module")
def opened(folder, summary, contest):
    """One tab serves all tests, since a new one costs a second."""

    def open_page(name, width=1280):
        page.set_viewport_size({"width": width, "height": 640})
        page.mouse.move(0, 0)
        page.goto((folder / name).as_uri())
        return page

    with chromium() as browser:
        page = browser.new_page(has_touch=True)
        yield open_page


@pytest.mark.parametrize("width", [360, 800, 1400])
def test_curves_and_their_legends_fit_and_can_be_read_at_any_width(opened, width):
    page = opened("report.html", width)
    texts = page.locator(".legend bdi, .x span, .y span, .baseline, .axis")
    assert all(box["left"] >= 0 and box["right"] <= width for box in texts.evaluate_all(BOXES))
    assert texts.evaluate_all(SMALLEST_FONT) >= 12
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert not page.locator("script, link, [src]").count()
    assert LONG in page.locator(".legend bdi").all_inner_texts()
    assert len(set(page.locator(".key").evaluate_all("all => all.map(it => it.style.color)"))) == len(ALGORITHMS)


@pytest.mark.parametrize("gesture", ["hover", "tap"])
def test_a_marker_shows_its_value_within_the_screen(opened, summary, gesture):
    page = opened("report.html", PHONE)
    marker = page.locator(".chart").first.locator(".point", has_text=LONG).filter(has_text="131,072 steps")
    getattr(marker.locator("i"), gesture)()
    tip, final = page.locator(".tip:visible"), summary["tasks"]["round-2p-v1"]["algorithms"][LONG]["iqm"]
    assert "{value:+.3f} ({low:+.3f} to {high:+.3f})".format(**final) in tip.inner_text()
    box = tip.bounding_box()
    assert box["x"] >= 0 and box["x"] + box["width"] <= 360


def test_a_marker_sits_at_its_value_and_its_name_hides_it(opened, summary):
    page = opened("report.html")
    chart = page.locator(".chart").first
    marker = chart.locator(".point", has_text=LONG).filter(has_text="131,072 steps").locator("i")
    upper, lower = (chart.locator(".y", has_text=re.compile(f"^{at}$")).bounding_box()["y"] for at in ("-0.1", "-0.4"))
    box, score = marker.bounding_box(), summary["tasks"]["round-2p-v1"]["algorithms"][LONG]["iqm"]["value"]
    assert box["y"] + box["height"] / 2 == pytest.approx(upper + (lower - upper) * (score + 0.1) / -0.3, abs=2)
    page.locator(".legend label", has_text=LONG).first.click()
    assert not marker.is_visible() and chart.locator(".curve:visible").count() == 5


@pytest.mark.parametrize("name", ["report.html", "tournament.html"])
def test_a_table_that_is_scrolled_on_a_phone_keeps_its_row_names(opened, name):
    page = opened(name, PHONE)
    assert any(page.locator(".scroll").evaluate_all("all => all.map(it => (it.scrollLeft = 9999, it.scrollLeft))"))
    names = page.locator("th[scope=row]:visible").evaluate_all(BOXES)
    assert names and all(box["left"] >= 0 and box["right"] < 220 for box in names)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_published_report_opens_with_its_verdict_and_shows_every_column_and_the_final_scores_apart(opened, folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(aggregates, "RESAMPLES", 50)
        bench(folder / "published", published=True)
    page = opened("published/report.html", 1280)
    assert page.locator("h1 + p.verdict").inner_text().startswith("round-2p-v1: ")
    page.locator("details").evaluate_all("all => all.forEach(it => it.open = true)")
    assert not any(page.locator(".scroll").evaluate_all("all => all.map(it => it.scrollWidth - it.clientWidth)"))
    chart = opened("published/report.html", PHONE).locator(".chart").first
    heights = [box["y"] for box in chart.locator(".point", has_text="1,048,576 steps").locator("i").evaluate_all(BOXES)]
    assert len(heights) == 7 and max(heights) - min(heights) > 60


def test_an_algorithm_that_crashed_is_not_ranked_on_its_lucky_seed(opened, summary, folder):
    algorithms = summary["tasks"]["round-2p-v1"]["algorithms"]
    assert max(algorithms, key=lambda name: algorithms[name]["iqm"]["value"]) == CRASHED
    page = opened("report.html")
    on_page = page.locator("table", has_text="Seeds").locator("tr").all_inner_texts()
    for rows in (on_page, summary_text(summary).split("\n\n")[0].splitlines()[1:]):
        assert rows[1].startswith(ALGORITHMS[-2]) and rows[-1].startswith(CRASHED) and "not ranked" in rows[-1]
    assert page.locator(".legend .dotted").inner_text() == f"{CRASHED} (2 of 3 runs failed)"
    with (folder / "summary.csv").open() as stream:
        assert {row["failed"] for row in csv.DictReader(stream) if row["algorithm"] == CRASHED} == {"2"}


def test_a_tournament_names_its_best_player_its_columns_and_its_seats(opened, contest):
    page, best = opened("tournament.html"), next(iter(PLAYERS))
    columns = page.locator("table").nth(1).locator("th[scope=col]").all_inner_texts()[1:]
    assert all(word in column for word, column in zip(("counter", "greedy", "random"), columns, strict=True))
    for text in (page.inner_text("body"), result_text(contest)):
        assert f"{best} is best" in text and "2 seats" in text and "none against random" in text
        assert all(column in text for column in columns)


def test_the_habits_stand_side_by_side_and_their_plots_share_scales(opened):
    page = opened("tournament.html")
    names = page.locator("table", has_text="Knocks when it may").locator("th[scope=col]").all_inner_texts()[1:]
    assert len(names) == len(PLAYERS)
    for title in ("Return by seat", "by length"):
        plots = page.locator("details", has_text=title)
        assert plots.locator("figcaption").all_inner_texts() == names
        sources = plots.locator("img").evaluate_all("all => all.map(it => it.src.split(',')[1])")
        first, second = (re.findall(rb"<text.*?</text>", base64.b64decode(source)) for source in sources)
        assert first == second != []


@pytest.mark.parametrize(
    ("leans", "verdict"),
    [
        ({}, "a is best"),
        (
            {"ab": 0, "ba": 0},
            "No player is shown to be best. a is rated highest, but these games do not tell it from b.",
        ),
        ({"ab": -1, "ba": 1}, "b is best: it beats every other player. a is rated higher"),
        ({"ac": -1, "ca": 1}, "No player is shown to be best. a is rated highest, but it loses to c."),
        ({"ba": 1}, "No player is shown to be best"),  # at a larger table, each can win at a table of the other
    ],
)
def test_a_player_is_best_only_as_far_as_the_intervals_show(contest, leans, verdict):
    leans = {"ab": 1, "ac": 1, "bc": 1, "ba": -1, "ca": -1, "cb": -1} | leans
    scores = {tuple(pair): Estimate(lean + 0.1, lean - 0.5, lean + 0.5) for pair, lean in leans.items()}
    rated = dict.fromkeys("abc", Estimate(0, 0, 0))
    assert result_text(dataclasses.replace(contest, scores=scores, ratings=rated), habits=False).startswith(verdict)


def test_a_baselines_name_keeps_clear_of_the_curves_and_of_other_names():
    rising = [(x, Estimate(y, y, y)) for x, y in [(0, 0), (20, 0), (30, 1), (100, 1)]]
    levels = {"greedy": 0, "champion:1": 2, "champion:2": 1.98}
    (panel,) = panels([Chart("title", "steps", "return", {"ppo": rising}, levels)])
    (plot,) = panel.plots
    greedy, first, second = plot.baselines
    assert greedy.x > plot.x.place(20) and greedy.y == plot.y.place(0)
    assert abs(first.x - second.x) > 30


def test_the_png_has_every_name_whole_and_large_enough_for_a_phone(monkeypatch):
    figures, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda it, *rest, **more: figures.append(it) or save(it, *rest, **more))
    names = [*ALGORITHMS[:-2], "_mine:$Cost$", "算:法"]
    png = curves_picture([[Chart("title", "steps", "return", {name: [(1, Estimate(0, 0, 0))] for name in names}, {})]])
    width = int.from_bytes(png[16:20])
    legends = [part.legends[0] for part in figures[0].subfigs]
    labels = [text.get_text().replace("\n", "") for legend in legends for text in legend.get_texts()]
    assert labels == [*names[:-1], r"\u7b97:\u6cd5"]
    assert len({line.get_color() for legend in legends for line in legend.get_lines()}) == len(names)
    assert all(legend.get_window_extent().width <= width for legend in legends)
    smallest = min(text.get_fontsize() for text in figures[0].findobj(Text) if text.get_text())
    assert smallest / 72 * figures[0].dpi * 360 / width > 9
