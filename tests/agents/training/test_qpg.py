import numpy as np
import pytest
import torch

from schwimmen_agents import TrainConfig, exploit, load_player, train
from schwimmen_agents.nn.checkpoints import run_checkpoints
from schwimmen_agents.training import resume
from schwimmen_agents.training.envs.privileged import QPG_SIZE
from schwimmen_agents.training.optimisers import make_optimiser
from schwimmen_agents.training.qpg.learner import QpgLearner
from schwimmen_agents.training.qpg.retrace import RetraceTargets
from schwimmen_env import PASS, BatchEnv, InputError
from schwimmen_env.features.rows import feature_bytes

MIXED = [{"players": 2}, {"players": 3, "episode": "match"}, {"players": 5, "rules": "pagat"}]
needs_a_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def small(**settings):
    return TrainConfig(**{"algorithm": "qpg", "n_envs": 32, "n_steps": 10, "steps": 640} | settings)


def retrace(steps, first, heads_up, decay):
    """The recursive definition, for the decision at `first` of one game."""
    seat = steps[first]["seat"]
    for later in range(first, len(steps)):
        if steps[later]["over"]:
            return steps[later]["rewards"][seat]
        if later + 1 < len(steps) and (heads_up or steps[later + 1]["seat"] == seat):
            then = steps[later + 1]
            error = retrace(steps, later + 1, heads_up, decay) - then["action_value"]
            return (then["value"] + decay * min(then["ratio"], 1) * error) * (1 if then["seat"] == seat else -1)
    return steps[first]["action_value"]


@pytest.mark.parametrize("seats", [2, 4])
def test_the_targets_are_those_of_retrace(seats):
    generator, length, steps = np.random.default_rng(0), 6, []
    traces = RetraceTargets(length, torch.tensor([seats == 2]), 0.7)
    for at in range(300):
        rewards = generator.normal(size=seats).astype(np.float32)
        step = dict(zip(("value", "action_value", "ratio"), generator.uniform(0, 2, 3).tolist(), strict=True))
        steps.append(
            step | {"seat": int(generator.integers(seats)), "over": False, "rewards": rewards - rewards.mean()}
        )
        target = traces.decide(*(torch.tensor([steps[-1][key]]) for key in ("seat", "value", "action_value", "ratio")))
        if at >= length:
            assert target.item() == pytest.approx(retrace(steps, at - length, seats == 2, 0.7), abs=1e-5)
        steps[-1]["over"] = bool(generator.random() < 0.15)
        traces.pay(torch.tensor(steps[-1]["rewards"][None]), torch.tensor([steps[-1]["over"]]))


def test_it_nears_an_equilibrium(tmp_path):
    train(TrainConfig(algorithm="qpg", rules="tiny", n_envs=512, steps=120_000, final_ent_coef=0.015), tmp_path)
    assert exploit(tmp_path, "exact", rules="tiny").value < 0.02


def test_the_policy_reads_only_the_movers_features_and_the_critic_the_other_hand_too():
    config = small(tables=MIXED)
    learner = QpgLearner(config)
    games, _ = learner._halves[1]
    learner._pending[1].result()
    for _ in range(3):
        rows, masks, seats, *_ = games.step(np.full(16, PASS))
    for group in games.groups:
        seen = feature_bytes(group.batch.observe(seats[group.rows]), use_tactics=True, use_cards=True)
        assert (rows[group.rows, : seen.shape[1]] == seen).all()
    rows, masks, policy = torch.tensor(rows), torch.tensor(masks), learner._policy
    other = rows.clone()
    other[:, -QPG_SIZE:] = rows[:, -QPG_SIZE:].roll(1, 0)
    (logits, values), (other_logits, other_values) = policy(rows, masks), policy(other, masks)
    assert torch.equal(logits, other_logits)
    assert not torch.allclose(values, other_values)


def test_a_seed_fixes_the_weights_and_a_run_resumes(tmp_path):
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        train(small(seed=seed, tables=MIXED), tmp_path / name)
    first, again, other = (run_checkpoints(tmp_path / name)[-1].read_bytes() for name in ("first", "again", "other"))
    assert first == again != other
    assert resume(tmp_path / "first", steps=640).steps == 1280
    assert run_checkpoints(tmp_path / "first")[-1].read_bytes()[-1000:] != first[-1000:]


def test_a_network_without_the_card_features_grows_them_and_plays_as_it_did(tmp_path):
    train(small(init="champion:1", learning_rate=1e-12, final_learning_rate=0), tmp_path)
    step = BatchEnv(50, 3, seed=0).reset()
    players = load_player(tmp_path), load_player("champion:1")
    assert players[0].weights.shape.cards
    np.testing.assert_allclose(*(it.probabilities(step.observation, step.action_mask) for it in players), atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"opponent": "greedy"}, "opponent is a setting of ppo"),
        ({"batch_size": 64}, "batch_size is a setting of ppo"),
        ({"algorithm": "ppo", "exploration": 0.5}, "exploration is a setting of qpg"),
        ({"n_envs": 33}, "an even n_envs"),
        ({"n_envs": 4, "tables": MIXED}, "two games for each table"),
        ({"network": {"beliefs": False}}, "needs beliefs"),
        ({"algorithm": "qgp"}, "algorithm"),
    ],
)
def test_a_setting_that_would_do_nothing_or_cannot_work_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        small(**settings)


def test_weights_that_diverge_end_the_run_with_a_message(tmp_path):
    with pytest.raises(InputError, match="became NaN"):
        train(small(learning_rate=1e30), tmp_path)


@pytest.mark.parametrize("shape", [(12, 30), (30, 12)])
def test_muon_takes_the_steps_of_pytorchs(shape):
    torch.manual_seed(0)
    ours, theirs, bias = (torch.ones(size, requires_grad=True) for size in (shape, shape, 3))
    reference = torch.optim.Muon([theirs], lr=0.1, weight_decay=0.03, adjust_lr_fn="match_rms_adamw")
    optimiser = make_optimiser("muon", [ours, bias], 0.1, bfloat16=False)
    for _ in range(3):
        ours.grad = torch.randn(shape)
        theirs.grad = ours.grad.clone()
        optimiser.step()
        reference.step()
    torch.testing.assert_close(ours, theirs, atol=5e-3, rtol=0)
    assert (ours - 1).abs().mean() > 0.02


@needs_a_gpu
@pytest.mark.parametrize("algorithm", ["ppo", "qpg"])
def test_a_run_learns_on_a_gpu_and_goes_on_on_the_cpu(tmp_path, algorithm):
    assert train(TrainConfig(algorithm=algorithm, steps=400_000, device="cuda"), tmp_path).mean > 0
    assert resume(tmp_path, steps=1, device="cpu").mean > 0
