"""AIVAT, a control variate: takes the luck of the cards out of a score, and leaves its mean where it is.

Let V be a round's expected result when fast baseline players play on from a position. The real result is V at the start
of the round, plus what each decision adds to V, plus what each card dealt adds to V. The last part is the control
variate: it has mean zero, whoever plays. The other two are estimated without bias from rollouts, so it is known too.

A decision is not judged by the cards that the others happened to hold, but by all that they might have held, weighted
by how they played. That needs their policy, so it is done for a player that is fast to ask.
"""
