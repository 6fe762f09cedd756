import pickle
import random
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chisquare

from naive_response import Quirky, lookalike_decks

pyspiel = pytest.importorskip("pyspiel")

from open_spiel.python import rl_environment  # noqa: E402
from open_spiel.python.algorithms import generate_playthrough, ismcts, mcts  # noqa: E402
from open_spiel.python.algorithms.best_response import BestResponsePolicy  # noqa: E402

from schwimmen_agents.solving.exact.policies import as_policy  # noqa: E402
from schwimmen_agents.solving.exact.response import respond  # noqa: E402
from schwimmen_agents.solving.exact.walk import GameGraph  # noqa: E402
from schwimmen_env import KNOCK, PASS, PRESETS, GreedyPlayer, InputError, Rules, card_id  # noqa: E402
from schwimmen_env.openspiel import PlayerPolicy, information_states, load_game  # noqa: E402
from schwimmen_env.options import game_options  # noqa: E402
from schwimmen_env.state.game import Game  # noqa: E402

MINI = PRESETS["mini"]
SHORT = replace(MINI, max_circuits=1)
GAMES = [(2, "mini"), (2, "standard"), (3, "french"), (9, "pagat"), (2, Rules(suits=4, ranks="789", max_circuits=3))]


def after(game, *moves):
    """Moves are action ids, or texts of cards for chance to deal."""
    state = game.new_initial_state()
    for move in moves:
        for action in map(card_id, move.split()) if isinstance(move, str) else [move]:
            state.apply_action(action)
    return state


def playthrough(game, chance):
    """Each state of a round in which the seats often pass, so that tables get renewed."""
    state = game.new_initial_state()
    while not state.is_terminal():
        yield state
        if state.is_chance_node():
            state = state.child(chance.choices(*zip(*state.chance_outcomes(), strict=True))[0])
        else:
            state = state.child(PASS if chance.random() < 0.7 else chance.choice(state.legal_actions()))
    yield state


def ours(player, rules, decks):
    return respond(GameGraph(game_options(2, rules, "round"), np.array(decks, np.int8)), as_policy(player, rules))


@pytest.mark.parametrize("arguments", [*GAMES, (2, MINI, lookalike_decks(MINI, 0))])
def test_openspiels_random_sim_test(arguments):
    pyspiel.random_sim_test(load_game(*arguments), num_sims=5, serialize=True, verbose=False)


@pytest.mark.parametrize(("players", "rules"), GAMES)
def test_a_round_goes_as_it_does_from_the_same_deck_elsewhere(players, rules):
    game, chance = load_game(players, rules), random.Random(0)
    for _ in range(10):
        *states, end = playthrough(game, chance)
        dealt = [move.action for move in end.full_history() if move.player == pyspiel.PlayerId.CHANCE]
        options = game_options(players, rules, "round")
        plain = Game(options, 0, 0, [dealt + [card for card in options.rules.deck if card not in dealt]])
        for state, action in zip(states, end.history(), strict=True):
            if state.is_player_node():
                assert (state.current_player(), *state.legal_actions()) == (plain.to_move, *plain.legal_actions())
                assert state.observation_tensor() == plain.observe(plain.to_move)[0].tolist()
                plain.play(action)
        assert end.returns() == plain.rewards()


def test_every_hand_is_equally_likely_and_dealt_in_one_order():
    hands = [(load_game(rules="mini").new_initial_state(), 1.0)]
    for _ in range(3):
        hands = [(state.child(card), p * share) for state, p in hands for card, share in state.chance_outcomes()]
    assert len({frozenset(state.history()) for state, _ in hands}) == len(hands) == 120
    assert [p for _, p in hands] == pytest.approx([1 / 120] * 120)


def test_the_information_state_of_a_round_with_a_new_table():
    state = after(load_game(), "7C 8S AH", "9C QH KD", "TC JS 7D", 9, 1, PASS, PASS, "8C 8H 8D", KNOCK)
    assert state.information_state_string(1) == (
        "seat 1 holds 9C QH KD | take 9C QH KD / 7C 8S AH | swap 8S QH KD / 7C 9C AH | pass 8S QH KD / 7C 9C AH"
        " | pass 8S QH KD / 8C 8H 8D | knock 8S QH KD / 8C 8H 8D"
    )
    assert state.information_state_string(0).startswith("seat 0 holds 7C 8S AH | take TC JS 7D / 7C 8S AH | swap TC")


def test_an_information_state_is_exactly_the_seats_observations_and_actions_so_far():
    game, chance = load_game(rules=MINI, decks=lookalike_decks(MINI, 1)), random.Random(0)
    triples = set()
    for _ in range(300):
        past = defaultdict(tuple)
        for state in filter(pyspiel.State.is_player_node, playthrough(game, chance)):
            for seat in range(2):
                last = state.full_history()[-1]
                past[seat] += (last.action if last.player == seat else None, state.observation_string(seat))
                tensor = tuple(state.information_state_tensor(seat))
                triples.add((past[seat], state.information_state_string(seat), tensor))
    assert [len(set(column)) for column in zip(*triples, strict=True)] == [len(triples)] * 3


@pytest.mark.parametrize("arguments", [*GAMES, (2, MINI, lookalike_decks(MINI, 0))])
def test_a_resampled_state_looks_the_same(arguments):
    game, chance, changed = load_game(*arguments), random.Random(1), 0
    for _ in range(3):
        for state in playthrough(game, chance):
            seat = chance.randrange(game.num_players())
            other = state.resample_from_infostate(seat, chance.random)
            assert other.current_player() == state.current_player()
            assert other.information_state_string(seat) == state.information_state_string(seat)
            assert other.observation_tensor(seat) == state.observation_tensor(seat)
            changed += state.is_player_node() and other.history() != state.history()
    assert changed


def test_resampling_is_even_over_the_hands_that_would_not_have_ended_the_round():
    # Seat 1 lays down 7C and takes AS. Of the unseen 9S, TS and JS, it cannot hold both TS and JS: that makes 31.
    state = after(load_game(rules="mini"), "9C TC 7S", "7C 9S TS", "JC AC AS", PASS, 2)
    sampler = random.Random(0).random
    hands = Counter(tuple(state.resample_from_infostate(0, sampler).history()[3:6]) for _ in range(300))
    assert set(hands) == {tuple(map(card_id, hand.split())) for hand in ("7C 9S TS", "7C 9S JS")}
    assert chisquare(list(hands.values())).pvalue > 1e-3


@pytest.mark.parametrize(
    ("rules", "decks", "player"),
    [(SHORT, lookalike_decks(SHORT, 8, 4), Quirky(0)), (MINI, lookalike_decks(MINI, 8, 3), GreedyPlayer())],
)
def test_our_best_response_equals_openspiels(rules, decks, player):
    class Sparse(PlayerPolicy):
        def action_probabilities(self, state, player_id=None):
            return {action: p for action, p in super().action_probabilities(state).items() if p}

    game, found = load_game(rules=rules, decks=decks), ours(player, rules, decks)
    theirs = [BestResponsePolicy(game, seat, Sparse(game, player)).value(game.new_initial_state()) for seat in (0, 1)]
    assert [found.as_dealer, found.as_non_dealer] == pytest.approx(theirs, abs=1e-9)
    assert max(theirs) < 0.4, "a best response that wins every round would show little"


def test_mccfr_drives_the_exploitability_of_its_table_towards_zero():
    decks = lookalike_decks(SHORT, 1, 3)
    game = load_game(rules=SHORT, decks=decks)
    states, solver, values = information_states(game), pyspiel.ExternalSamplingMCCFRSolver(game, 0), []
    for iterations in (5, 600):
        for _ in range(iterations):
            solver.run_iteration()
        policy = solver.average_policy()
        table = {text: policy.get_state_policy(state) for text, state in states.items()}
        values.append(ours(table, SHORT, decks).value)
    assert values[-1] == pytest.approx(pyspiel.exploitability(game, table), abs=1e-9)
    assert 0 <= values[-1] < values[0] / 5


def test_ismcts_finds_the_swap_that_makes_31():
    game = load_game(rules="mini")
    state = after(game, "9C TC AC", "7C TS AS", "7S 9S JS", PASS)
    chance = np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, chance), 0.5, 300, random_state=chance)
    assert state.action_to_string(bot.step(state)) == "swap 7C JS"


def test_nfsp_trains():
    from open_spiel.python.pytorch.nfsp import NFSP

    env = rl_environment.Environment(load_game(rules="mini"))
    env.seed(0)
    size = env.observation_spec()["info_state"][0]
    settings = {"batch_size": 8, "min_buffer_size_to_learn": 8, "learn_every": 8, "replay_buffer_capacity": 100}
    agents = [NFSP(seat, size, 12, [16], 100, anticipatory_param=0.5, **settings) for seat in range(2)]
    for _ in range(60):
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.current_player()].step(step).action])
        for agent in agents:
            agent.step(step)
    assert all(np.isfinite(float(loss)) for agent in agents for loss in agent.loss)


def test_game_strings_and_pickles_keep_the_rules_and_the_round():
    rules = Rules(suits=3, ranks="789", swap_all=False, knock="after_move")
    state = after(pyspiel.load_game(str(load_game(rules=rules))), "7C 8C 7S", "9C 8S 7H", "9S 8H 9H", PASS, 0)
    copy = pickle.loads(pickle.dumps(state))
    assert copy.get_game().start.options.rules == rules
    assert (copy.history(), copy.legal_actions()) == (state.history(), [PASS, KNOCK])
    assert pyspiel.load_game("schwimmen(rules=mini)").start.options.rules == MINI


def test_openspiel_writes_a_playthrough_without_the_observers_that_we_lack():
    text = generate_playthrough.playthrough("schwimmen", None, seed=0)
    assert "IsTerminal() = True" in text and "InformationStateString(1)" in text
    assert "PublicObservationString" not in text


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: pyspiel.load_game("schwimmen(rules=minni)"), "Did you mean 'mini'"),
        (lambda: pyspiel.load_game("schwimmen(rules=suit:3)"), "Did you mean 'suits'"),
        (lambda: pyspiel.load_game("schwimmen(rules=suits:x)"), "suits must be"),
        (lambda: pyspiel.load_game("schwimmen(rules=mini,players=3)"), "two players only"),
        (lambda: load_game(rules="mini", decks=["7C"]), "all 10 cards"),
        (lambda: load_game(rules="mini", decks=[]), "at least one deck"),
        (lambda: after(load_game(), "7C 7C"), "chance cannot bring 0"),
        (lambda: after(load_game(), "7C 8S AH", "9C QH KD", "TC JS 7D", KNOCK), "action 11 is illegal"),
        (lambda: information_states(load_game(), limit=50), "limit of 50"),
    ],
)
def test_mistakes_are_named(mistake, cause):
    with pytest.raises(InputError, match=cause):
        mistake()


def test_without_the_extra_the_import_says_what_to_install():
    code = "import sys; sys.modules['pyspiel'] = None; import schwimmen_env.openspiel"
    assert ".[openspiel]" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
