"""What PyTorch, SB3, Tianshou and TorchRL expect of us, and the examples for the last two."""

import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from schwimmen_agents import evaluate
from schwimmen_env import PASS, InputError, decode, schwimmen_v0
from schwimmen_env.wrappers import FixedShape, SingleSeat

pytestmark = pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL", "ignore::DeprecationWarning")

SHORT_MATCH = {"num_players": 4, "rules": {"lives": 1, "swimming": False}}


def test_a_tensor_is_an_action():
    aec, seat, one = schwimmen_v0.env(), SingleSeat(schwimmen_v0.env()), gymnasium.make("Schwimmen-v0").unwrapped
    for env in (aec, seat, one):
        env.reset(seed=0, options={"dealer": 0})
        for wrong in (torch.tensor(10.0), torch.tensor(True), torch.tensor([PASS, PASS]), torch.tensor(12)):
            with pytest.raises(InputError, match="an action must be"):
                env.step(wrong)
        env.step(torch.tensor(9))
    observations = aec.observe("player_0"), seat.env.observe("player_0"), {"observation": one.step(PASS)[0]}
    assert all(decode(observed["observation"]).dealer_took_middle for observed in observations)


@pytest.mark.parametrize(
    "make",
    [lambda: SingleSeat(schwimmen_v0.env()), lambda: gymnasium.make("Schwimmen-v0")],
)
def test_sb3_gets_floats_and_reaches_the_opponent_through_its_wrappers(make):
    tables = VecNormalize(make_vec_env(make, 2))
    tables.env_method("set_wrapper_attr", "opponent", "random", indices=[1])
    assert [env.unwrapped.opponent.name for env in tables.venv.envs] == ["greedy", "random"]
    assert [kind.name for kind in tables.get_attr("observation_kind")] == ["plain-float32"] * 2
    assert tables.get_attr("options")[0].num_players == 4
    assert tables.observation_space.dtype == np.float32


@pytest.mark.parametrize("options", [{"num_players": 2, "episode": "round", "rules": {"max_circuits": 1}}, SHORT_MATCH])
def test_tianshous_collector_gets_every_seats_return(options):
    pytest.importorskip("tianshou")
    from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
    from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as Random
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv, PettingZooEnv

    def make():
        return PettingZooEnv(FixedShape(schwimmen_v0.env(**options)))

    env, tables, buffer = make(), DummyVectorEnv([make] * 4), VectorReplayBuffer(4000, 4)
    np.random.seed(0)
    tables.seed(0)
    players = MultiAgentOffPolicyAlgorithm(algorithms=[Random(env.action_space) for _ in env.agents], env=env)
    returns = Collector(players, tables, buffer).collect(n_episode=12, reset_before_collect=True).returns
    assert returns.shape == (12, options["num_players"]) and np.allclose(returns.sum(axis=1), 0)
    assert returns.max() == (1 if options is SHORT_MATCH else 0.5)
    steps = buffer[buffer.sample_indices(0)]
    assert (steps.info.placing[steps.terminated] > 0).all()


def test_tianshous_collector_stores_a_single_seats_info():
    pytest.importorskip("tianshou")
    from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as Random
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv

    tables = DummyVectorEnv([lambda: SingleSeat(schwimmen_v0.env(**SHORT_MATCH, illegal="pass"))] * 4)
    tables.seed(0)
    collector = Collector(Random(tables.action_space[0]), tables, buffer := VectorReplayBuffer(400, 4))
    collector.collect(n_episode=8, random=True, reset_before_collect=True)
    steps = buffer[buffer.sample_indices(0)]
    assert steps.terminated.sum() == 8 and (steps.info.placing[steps.terminated, 0] > 0).all()


def test_torchrl_plays_a_match_to_its_end():
    envs = pytest.importorskip("torchrl.envs")
    env = FixedShape(schwimmen_v0.env(**SHORT_MATCH))
    torch.manual_seed(0)
    steps = envs.PettingZooWrapper(env, use_mask=True, categorical_actions=True, seed=0).rollout(2000)
    returns = [steps["next", agent, "reward"].sum().item() for agent in env.possible_agents]
    assert steps["next", "done"][-1] and env.result["round"] > 0
    assert returns == pytest.approx([1 if place == 1 else -1 / 3 for place in env.result["placing"]])


@pytest.mark.parametrize("mode", ["SameStep", "Disabled"])
def test_torchrl_steps_the_vector_environment(mode):
    envs = pytest.importorskip("torchrl.envs")
    env = envs.GymWrapper(gymnasium.make_vec("Schwimmen-v0", 8, autoreset_mode=mode, **SHORT_MATCH))
    torch.manual_seed(0)
    env.set_seed(0)
    steps = env.rollout(25, break_when_any_done=False)
    done = steps["next", "done"].squeeze(-1)
    assert done.sum() > 8 and (steps["next", "reward"][done] != 0).all()
    assert all(
        view.me.to_move or not view.me.in_play for view in map(decode, steps["observation"].flatten(0, 1).numpy())
    )
    assert not any(decode(row).seats[0].to_move for row in steps["next", "observation"][done].numpy())


@pytest.mark.parametrize(("name", "steps"), [("torchrl_ppo", 35_000), ("tianshou_dqn", 3_000)])
def test_an_example_learns_and_saves_a_player(name, steps, tmp_path):
    """`random` loses 0.44 a round. The full runs are in docs/training-methods.md."""
    pytest.importorskip(name.partition("_")[0])
    threads, out = torch.get_num_threads(), str(tmp_path / "player.onnx")
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / f"{name}.py"))["train"](steps, 0, out)
    torch.set_num_threads(threads)
    assert evaluate(out, "greedy", games=2000, seed=0).low > -0.38
