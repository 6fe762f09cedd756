import numpy as np

from schwimmen_agents.play.advice import probabilities
from schwimmen_agents.play.replay import Replay
from schwimmen_agents.play.session import PERSON, Occupant, Session, check_players
from schwimmen_env import PASS, GreedyPlayer
from schwimmen_env.options import game_options
from schwimmen_env.players.checked import CheckedPlayer


class Patient(GreedyPlayer):
    """Passes at every other decision of its episode, and else takes its lowest action."""

    def initial_memory(self, count):
        return np.zeros(count, int)

    def probabilities_with_memory(self, observations, masks, memory):
        return np.eye(12)[np.where(memory % 2, masks.argmax(axis=1), PASS)], memory + 1


PATIENT = Occupant("patient", CheckedPlayer(Patient()))
OPTIONS = game_options(3, "standard", "match")


def test_each_seat_keeps_its_memory_over_the_rounds_in_play_and_in_the_replay():
    check_players(OPTIONS, [PATIENT])
    session = Session(OPTIONS, [PATIENT] * 3, seed=0)
    session.play_out()
    replay = Replay(session.record(), None, players={"patient": PATIENT})
    frames = [
        frame for number in range(session.finished_rounds) for frame in replay.frames(number + 1) if frame.adviser
    ]
    assert all(frame.hints[0].action == frame.action for frame in frames)
    for seat in range(3):
        passes = [frame.action == PASS for frame in frames if frame.scene.to_move == seat]
        assert len(passes) > 10 and passes == [at % 2 == 0 for at in range(len(passes))]


def test_a_restored_game_restores_the_memories():
    whole, begun = (Session(OPTIONS, [PATIENT] * 3, seed=0) for _ in range(2))
    whole.play_out()
    for rounds in range(1, 4):
        while begun.finished_rounds < rounds:
            begun.advance()
        restored = Session(OPTIONS, [PATIENT] * 3, seed=0, past=begun.record())
        restored.play_out()
        assert restored.record() == whole.record()


def test_a_coach_remembers_each_decision_once_however_often_it_is_asked():
    session, seen, advised = Session(OPTIONS, [PERSON, PATIENT, PATIENT], seed=0), [], []
    while len(advised) < 6:
        if session.waiting_for == "person":
            seen.append(session.game.observe(0))
            probabilities(seen, PATIENT)
            advised.append(probabilities(seen, PATIENT)[0].action == PASS)
            session.play(PASS)
        else:
            session.advance()
    assert advised == [True, False] * 3
