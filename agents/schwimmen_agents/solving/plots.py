"""The plot that `solve` and `exploit` write beside their results. Nothing else of theirs needs Matplotlib."""

import warnings
from pathlib import Path

from schwimmen_agents.reporting.charts import Chart
from schwimmen_env.errors import InputError, missing_library
from schwimmen_env.support.files import check_kind, write_whole


def write_plot(path: Path, chart: Chart) -> None:
    """Write a chart as a PNG, or warn of why not. A plot costs neither the result nor a file of another kind."""
    try:
        from schwimmen_agents.reporting.plots import curves_picture

        check_kind(path, "PNG picture", rb"\x89PNG")
        write_whole(path, curves_picture([[chart]]))
    except ModuleNotFoundError:
        warnings.warn(f"no plot was drawn: {missing_library('matplotlib')}", stacklevel=2)
    except (InputError, OSError) as error:
        warnings.warn(f"no plot was drawn: {error}", stacklevel=2)
