"""The exploitability of a short heads-up round on any deck, from best responses below sampled openings."""
