"""The only place that knows how a game moves: Numba functions over one flat int64 array per game.

Nothing here checks bounds. `schwimmen_env.options` and the environments check input before it arrives.
"""
