"""One game from outside: the game, its snapshot, a seat's view and its information state."""
