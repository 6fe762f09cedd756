"""The tables, plots, pages and progress bars that all commands share."""
