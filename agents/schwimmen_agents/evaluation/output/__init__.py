"""A result as text, CSV or a web page."""

from schwimmen_agents.evaluation.output.report import write_report
from schwimmen_agents.evaluation.output.spreadsheet import write_csv
from schwimmen_agents.evaluation.output.text import result_text

__all__ = ["result_text", "write_csv", "write_report"]
