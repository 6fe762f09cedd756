"""An analysis as text and as a web page."""

from schwimmen_agents.evaluation.analysis.decisions import TURNS_SEARCHED
from schwimmen_agents.evaluation.analysis.judge import NOISE
from schwimmen_agents.evaluation.analysis.position import PositionAnalysis
from schwimmen_agents.evaluation.analysis.results import CAUSES, KINDS, Analysis, Mistake
from schwimmen_agents.reporting.page import (
    Block,
    CardRows,
    Cell,
    Note,
    ReportTable,
    Section,
    as_html,
    as_text,
    headings,
    write_page,
)
from schwimmen_agents.reporting.text import printable
from schwimmen_agents.stats.intervals import Estimate
from schwimmen_env.options import GameOptions
from schwimmen_env.rules import rules_name
from schwimmen_env.support.files import FilePath

_LAST_MOVES = 4
_MEANING = """\
That is the sum of what each decision would have gained if it alone had been changed, against these opponents.
It is not the exploitability, which is what an opponent built to beat the player wins."""


def analysis_text(analysis: Analysis | PositionAnalysis) -> str:
    """What `schwimmen analyze` prints."""
    return as_text(_blocks(analysis))


def analysis_html(analysis: Analysis | PositionAnalysis) -> str:
    """The same for a notebook."""
    return as_html(_blocks(analysis))


def write_analysis(analysis: Analysis | PositionAnalysis, path: FilePath) -> None:
    """Write a page that needs no other file."""
    if isinstance(analysis, PositionAnalysis):
        write_page(path, "position", _moves(analysis))
        return
    worst = [Section("The worst decisions", _worst(analysis), style="positions")] * bool(analysis.worst)
    write_page(path, "analysis", [*_losses(analysis), *worst, Section("How it was judged", [_conditions(analysis)])])


def _blocks(analysis: Analysis | PositionAnalysis) -> list[Block]:
    if isinstance(analysis, PositionAnalysis):
        return _moves(analysis)
    return [*_losses(analysis), *_worst(analysis), _conditions(analysis)]


def _assumptions(judge: str, opponent: str | None) -> str:
    """Who plays on in the rollouts, in words."""
    others = f"It stands in for the others too, with {NOISE:.0%} of their past moves taken as random."
    if opponent is not None:
        others = f"The others play as {printable(opponent)}."
    return f"After the move, {printable(judge)} plays the seat to the round's end. {others}"


def _moves(it: PositionAnalysis) -> list[Block]:
    best, names = it.moves[0], headings(list(it.moves[0].probabilities))
    rows: list[tuple[str | Cell, ...]] = [
        (
            move.label,
            _cell(Estimate(move.value, move.low, move.high), 3, is_signed=True),
            f"{best.value - move.value:.3f}",
            *(f"{move.probabilities[name]:.1%}" for name in names),
        )
        for move in it.moves
    ]
    lines = "A value is the round's expected reward, with its 95% interval.", _assumptions(it.judge, it.opponent)
    return [
        CardRows(f"{_game(it.options)}; seed {it.seed}", _cards(it), {}),
        ReportTable(["Move", "Value", "Cost", *names.values()], rows),
        Note(it.reason, "verdict"),
        Note("\n".join(lines)),
    ]


def _cell(estimate: Estimate, digits: int, is_signed: bool = False) -> Cell:
    """A loss goes without plus signs: "loses +0.1" would read as a gain."""
    mean, interval = (text if is_signed else text.replace("+", "") for text in estimate.figures(digits))
    return Cell(mean, f"({interval})")


def _cards(it: Mistake | PositionAnalysis) -> dict[str, list[str]]:
    return {"Hand": it.hand} | ({"Table": it.table} if it.table else {})


def _game(options: GameOptions) -> str:
    return f"{options.num_players} seats, rules: {rules_name(options.rules)}"


def _losses(it: Analysis) -> list[Block]:
    who = f"{printable(next(iter(it.players)))} loses" if len(it.players) == 1 else "these players lose"
    judge = printable(it.judge)
    blocks = _by_kind(f"Against the best moves, {who}", Estimate(it.loss, it.low, it.high), it.kinds, it.causes)
    blocks.insert(1, Note(_MEANING))
    if it.behind_judge.low > 0 and not it.is_judge:
        blocks += _by_kind(f"Against {judge}'s own moves, {who}", it.behind_judge, it.judge_kinds, it.judge_causes)
    elif not it.is_judge:
        blocks.append(Note(f"These games do not show that {judge}'s own moves would do better."))
    return blocks + [_table("Player", it.players)] * (len(it.players) > 1)


def _by_kind(opening: str, total: Estimate, kinds: dict[str, Estimate], causes: dict[str, Estimate]) -> list[Block]:
    (kind, largest), (_, second), *_ = kinds.items()
    loss = _cell(total, 3)
    verdict = f"{opening} {loss.text} a round {loss.small}."
    verdict += f" The largest part: {KINDS[kind]}." * (largest.low > second.mean)
    by_kind = _table("Kind of decision", {KINDS[kind]: loss for kind, loss in kinds.items()})
    by_cause = _table("The move played", {CAUSES[cause]: loss for cause, loss in causes.items() if loss.mean})
    return [
        Note(verdict, "verdict"),
        by_kind,
        *[by_cause._replace(caption="Swap or pass, by cause")] * bool(by_cause.rows),
    ]


def _table(heading: str, losses: dict[str, Estimate]) -> ReportTable:
    rows = [(name, _cell(it, 4)) for name, it in losses.items()]
    bars = [(it.low, it.mean, it.high) for it in losses.values()]
    return ReportTable([heading, "Loss a round (95% interval)"], rows, bars=bars)


def _worst(analysis: Analysis) -> list[Block]:
    return [_position(rank, it, len(analysis.players) > 1) for rank, it in enumerate(analysis.worst, 1)]


def _position(rank: int, it: Mistake, with_name: bool) -> CardRows:
    title = f"{rank}. {KINDS[it.kind].capitalize()}: cost {_cell(Estimate(it.cost, it.low, it.high), 2)}"
    lines = {
        "Before": "... " * (len(it.log) > _LAST_MOVES) + " ".join(it.log[-_LAST_MOVES:]),
        "Played": it.played_label + f", by {it.player}" * with_name,
        "Best": it.best_label,
        "Why": it.reason,
        "Where": f"game {it.game:,}, round {it.round}, {f'after move {it.move - 1}' if it.move > 1 else 'at the deal'}",
    }
    # Any free port, so that the next command runs while this one's page is still open.
    return CardRows(title, _cards(it), lines, f"{it.replay} --web --port 0" if it.replay else "")


def _conditions(analysis: Analysis) -> Note:
    games = "; ".join(dict.fromkeys(map(_game, analysis.options)))
    against = "" if analysis.played_against is None else f" against {printable(analysis.played_against)}"
    lines = [
        f"{len(analysis.decisions):,} decisions in {analysis.games:,} games{against}; {games}; seed {analysis.seed}.",
        "A cost is in units of the round's reward: heads-up, 0.10 is a tenth of the rounds lost instead of won.",
        _assumptions(analysis.judge, analysis.opponent),
        f"The best move is chosen on some rollouts and valued on others (--rollouts {analysis.rollouts}).",
        f"From a seat's turn {TURNS_SEARCHED + 1} until a knock, the judge's own move is taken for the best.",
        *(f"{printable(name)}: {counts}." for name, counts in analysis.answers.items()),
    ]
    return Note("\n".join(lines))
