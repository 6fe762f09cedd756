"""The loops over a batch. `rows` names the games; every input and output has one entry for each of them."""

from schwimmen_env.actions import NUM_ACTIONS, PASS
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.chance import decision_draw, next_episode_seed
from schwimmen_env.kernel.episode import next_round, start
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.observe import observe, write_state, write_twelve_flags
from schwimmen_env.kernel.round import legal_actions, play
from schwimmen_env.kernel.scoring import half_points
from schwimmen_env.kernel.showdown import finished_seats, reward
from schwimmen_env.kernel.single import observe_with_mask
from schwimmen_env.kernel.soundness import find_fault
from schwimmen_env.support.arrays import Bytes, Flags, Floats, Ints

NEXT_SEED = -1


@inlined
def _decks_of(decks: Bytes, row: int) -> int:
    # A batch without given decks has one empty entry for all its games.
    return min(row, len(decks) - 1)


@compiled
def start_games(games: Ints, rows: Ints, seeds: Ints, dealers: Ints, decks: Bytes, given_decks: Ints) -> None:
    """Begin an episode in each game. NEXT_SEED goes on from the game's last seed."""
    for at, row in enumerate(rows):
        seed = next_episode_seed(games[row]) if seeds[at] == NEXT_SEED else seeds[at]
        start(games[row], seed, dealers[at], decks[_decks_of(decks, row)], given_decks[at])


@compiled
def first_refused(legal: Ints, rows: Ints, actions: Ints, illegal_is_pass: bool) -> int:
    """The index of the first action that cannot be played, or -1. `legal` has each game's legal actions."""
    for at, row in enumerate(rows):
        action = actions[at]
        if not (0 <= action < NUM_ACTIONS and (illegal_is_pass or legal[row] >> action & 1)):
            return at
    return -1


@compiled
def step_games(
    games: Ints,
    legal: Ints,
    decks: Bytes,
    rows: Ints,
    actions: Ints,
    observations: Bytes,
    masks: Bytes,
    seats: Ints,
    rewards: Floats,
    terminated: Flags,
    done: Flags,
    round_over: Flags,
    illegal: Flags,
    showdowns: Ints,
) -> int:
    """Play one action in each game. Returns how many reached a showdown; those are copied to `showdowns` in order.

    The rewards and flags arrive cleared.
    """
    held = 0
    for at, row in enumerate(rows):
        game, action = games[row], actions[at]
        if not legal[row] >> action & 1:
            illegal[at], action = True, PASS
        play(game, action)
        if game[s.PHASE] >= s.ROUND_OVER:
            round_over[at], done[at] = True, game[s.PHASE] == s.EPISODE_OVER
            _report_and_deal(game, decks[_decks_of(decks, row)], rewards[at], terminated[at], showdowns[held])
            held += 1
        legal[row] = legal_actions(game)
        seats[at] = game[s.MOVER]
        write_twelve_flags(masks[at], 0, legal[row])
        observe(game, game[s.MOVER], observations[at])
    return held


@inlined
def _report_and_deal(game: Ints, decks: Bytes, rewards: Floats, terminated: Flags, copy: Ints) -> None:
    for seat in range(game[s.NUM_PLAYERS]):
        rewards[seat] = reward(game, seat)
        terminated[seat] = finished_seats(game) >> seat & 1
    for field in range(len(game)):
        copy[field] = game[field]
    if game[s.PHASE] == s.ROUND_OVER:
        next_round(game, decks)
    else:
        start(game, next_episode_seed(game), int(s.NOBODY), decks, int(False))


@compiled
def note_legal_actions(games: Ints, legal: Ints, rows: Ints) -> None:
    """Bring `legal` up to date for games that did not get where they are by `step_games`."""
    for row in rows:
        legal[row] = legal_actions(games[row])


@compiled
def observe_games(games: Ints, rows: Ints, seats: Ints, observations: Bytes, masks: Bytes) -> None:
    """One seat's observation and mask in each game."""
    for at, row in enumerate(rows):
        observe_with_mask(games[row], seats[at], observations[at], masks[at])


@compiled
def write_states(games: Ints, rows: Ints, states: Bytes) -> None:
    """Each game's full state."""
    for at, row in enumerate(rows):
        write_state(games[row], states[at])


@compiled
def decision_draws(games: Ints, rows: Ints, draws: Floats) -> None:
    """Each game's uniform number for its pending decision."""
    for at, row in enumerate(rows):
        draws[at] = decision_draw(games[row])


@compiled
def find_faults(games: Ints, blank: Ints, faults: Ints) -> None:
    """Each game's entry of `soundness.FAULTS`."""
    for at in range(len(games)):
        faults[at] = find_fault(games[at], blank)


@compiled
def score_hands(hands: Ints, scores: Floats) -> None:
    """The score of each set of three cards, and 0 for an empty one."""
    for at in range(len(hands)):
        scores[at] = half_points(hands[at]) / 2


@compiled
def first_bad_row(rows: Ints, seen: Flags) -> int:
    """The index of the first row that is out of range or repeated, or -1. `seen` has a cleared flag per game."""
    for at, row in enumerate(rows):
        if not 0 <= row < len(seen) or seen[row]:
            return at
        seen[row] = True
    return -1
