"""Analysis: what each decision cost against the best move."""

from schwimmen_agents.evaluation.analysis.games import analyze
from schwimmen_agents.evaluation.analysis.position import MoveValue, PositionAnalysis, analyze_position
from schwimmen_agents.evaluation.analysis.report import analysis_text, write_analysis
from schwimmen_agents.evaluation.analysis.results import CAUSES, KINDS, Analysis, Mistake

__all__ = [
    "CAUSES",
    "KINDS",
    "Analysis",
    "Mistake",
    "MoveValue",
    "PositionAnalysis",
    "analysis_text",
    "analyze",
    "analyze_position",
    "write_analysis",
]
