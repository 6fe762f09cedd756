"""A Stable-Baselines3 model as a player: one in memory, or one that SB3 unpickles from a trusted file."""

import inspect
import pickle
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.ars.policies import ARSPolicy
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import VecNormalize
from torch import Tensor

from schwimmen_agents.nn.card_network import CardNetwork
from schwimmen_agents.players.external.actors import Actor, lstm_memory, lstm_memory_size, lstm_state
from schwimmen_agents.players.external.models import Model
from schwimmen_agents.players.external.modules import searched_first
from schwimmen_agents.players.external.sb3_archive import uncompiled
from schwimmen_agents.players.external.sb3_inputs import WRAP_IT, TrainingInputs
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.players.protocol import as_numpy
from schwimmen_env.support.arrays import Array
from schwimmen_env.support.files import FilePath, read_bytes

_MAX_STATISTICS_BYTES = 1 << 28
_NOT_FOR_PLAYING = ("lr_schedule", "learning_rate", "clip_range", "clip_range_vf", "exploration_schedule")


class PolicyActor(Actor):
    """Any SB3 policy, behind the statistics of its VecNormalize. Both are read as they are at each call."""

    def __init__(self, policy: Any, normaliser: VecNormalize | None) -> None:
        super().__init__()
        self.policy = policy
        self._normaliser = normaliser

    def forward(self, observation: Tensor, action_mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        policy, inputs = self.policy, self.inputs(observation, action_mask)
        found: Any
        if isinstance(policy, RecurrentActorCriticPolicy):
            starts = torch.zeros_like(observation[:, 0])
            found, state = policy.get_distribution(inputs, lstm_state(memory, policy.lstm_actor), starts)
            return found.distribution.logits, lstm_memory(state)
        if isinstance(policy, ActorCriticPolicy | MaskableActorCriticPolicy):
            found = policy.get_distribution(inputs)
            return found.distribution.logits, memory
        actions = policy(inputs).reshape(-1, 1)
        return (actions == torch.arange(NUM_ACTIONS, device=actions.device)).float(), memory

    def inputs(self, observation: Tensor, action_mask: Tensor) -> Any:
        space, statistics = self.policy.observation_space, getattr(self._normaliser, "obs_rms", None)
        if not isinstance(space, spaces.Dict):
            return self._normalised(observation, statistics)
        parts = {"observation": observation, "action_mask": action_mask}
        return {key: self._normalised(parts[key], (statistics or {}).get(key)) for key in space}

    def _normalised(self, values: Tensor, statistics: Any) -> Tensor:
        if self._normaliser is None or statistics is None:
            return values
        mean, spread = self.on_device(statistics.mean, np.sqrt(statistics.var + self._normaliser.epsilon))
        return ((values.double() - mean) / spread).float().clamp(-self._normaliser.clip_obs, self._normaliser.clip_obs)


def live_model(model: Any, vec_normalize: VecNormalize | FilePath | None, deterministic: bool) -> Model:
    """An SB3 algorithm's policy. It takes the VecNormalize of its environment unless one is given."""
    normaliser = model.get_vec_normalize_env() if vec_normalize is None else vec_normalize
    predictor = model if _has_own_predict(model) else None
    policy = getattr(model.policy, "_orig_mod", model.policy)  # what torch.compile has wrapped
    return _model(policy, vars(model), normaliser, predictor, deterministic)


def trusted_model(path: Path, vec_normalize: VecNormalize | FilePath | None, deterministic: bool) -> Model:
    """Unpickles the file. It does not say which algorithm saved it, so only the policy is built."""
    with searched_first(Path.cwd()), warnings.catch_warnings(), torch.random.fork_rng(devices=[]):
        warnings.filterwarnings("error", "Could not deserialize")  # SB3 would go on without the policy's settings
        data, weights, _ = load_from_zip_file(path, custom_objects=dict.fromkeys(_NOT_FOR_PLAYING), device="cpu")
        if not data or "policy" not in weights:
            raise InputError("Stable-Baselines3 did not save it")
        policy_class, arguments = data["policy_class"], data["policy_kwargs"]
        learning_rate = [] if issubclass(policy_class, ARSPolicy) else [lambda progress: 0.0]  # ARS has no optimizer
        policy = policy_class(data["observation_space"], data["action_space"], *learning_rate, **arguments)
    policy.load_state_dict(uncompiled(weights["policy"]))
    return _model(policy, data, vec_normalize, None, deterministic)


def _model(policy: Any, state: dict[str, Any], vec_normalize: Any, predictor: Any, deterministic: bool) -> Model:
    """`state` has the algorithm's attributes. `predictor` is the algorithm, if it has a `predict` of its own."""
    if policy.action_space != spaces.Discrete(NUM_ACTIONS):
        raise InputError(f"it was not trained on Schwimmen: its action space is not Discrete({NUM_ACTIONS})")
    seen = _training_inputs(policy.observation_space, state)
    kind, seats = seen.kind_and_seats()
    actor = PolicyActor(policy, _normaliser(vec_normalize, seen, is_on_policy="buffer_size" not in state))
    memory_size = lstm_memory_size(getattr(policy, "lstm_actor", None))
    if predictor := predictor or (policy if _has_own_predict(policy) else None):
        if memory_size:
            raise InputError(f"it is recurrent and has a predict of its own: {WRAP_IT}")
        forward = partial(_through_predict, predictor, actor, deterministic)
        return Model(forward, kind.name, seats, "q_values", False, 0, seen.games(), samples_itself=not deterministic)
    is_masked = isinstance(policy, MaskableActorCriticPolicy)
    output = "logits" if is_masked or isinstance(policy, ActorCriticPolicy) else "q_values"
    plays_any_table = isinstance(getattr(policy, "mlp_extractor", None), CardNetwork)
    return Model(
        actor.answer, kind.name, None if plays_any_table else seats, output, is_masked, memory_size, seen.games()
    )


def _has_own_predict(it: Any) -> bool:
    methods = (getattr(type(it), name) for name in ("predict", "_predict") if hasattr(type(it), name))
    return not all(method.__module__.startswith(("stable_baselines3.", "sb3_contrib.")) for method in methods)


def _through_predict(predictor: Any, actor: PolicyActor, deterministic: bool, *arrays: Array) -> tuple[Array, Array]:
    """A model's `forward` where only its own `predict` knows how it plays."""
    observation, action_mask, memory = arrays
    inputs = actor.inputs(*actor.on_device(observation, action_mask))
    inputs = {key: as_numpy(it) for key, it in inputs.items()} if isinstance(inputs, dict) else as_numpy(inputs)
    takes_masks = "action_masks" in inspect.signature(predictor.predict).parameters
    masks = {"action_masks": action_mask != 0} if takes_masks else {}
    return np.eye(NUM_ACTIONS)[predictor.predict(inputs, deterministic=deterministic, **masks)[0]], memory


def _training_inputs(space: Any, state: dict[str, Any]) -> TrainingInputs:
    last = [state.get("_last_obs"), state.get("_last_original_obs")]
    if isinstance(space, spaces.Dict) and {"observation"} <= space.keys() <= {"observation", "action_mask"}:
        space, last = space["observation"], [None if rows is None else rows["observation"] for rows in last]
    if not isinstance(space, spaces.Box) or len(space.shape) != 1:
        raise InputError(f"its observation space is not Schwimmen's. If a wrapper changed it, {WRAP_IT}")
    return TrainingInputs(space.shape[0], space.high, *last)


def _normaliser(given: Any, seen: TrainingInputs, is_on_policy: bool) -> VecNormalize | None:
    remedy = "give its statistics with --vec-normalize, or as load_player(..., vec_normalize=...)"
    if given is None:
        if seen.was_normalised or (seen.was_normalised is None and is_on_policy):
            raise InputError(f"it was trained under VecNormalize: {remedy}")
        if seen.was_normalised is None:
            warnings.warn(f"this model does not show whether it had a VecNormalize. If it had, {remedy}", stacklevel=2)
        return None
    found = given if isinstance(given, VecNormalize) else pickle.loads(read_bytes(given, _MAX_STATISTICS_BYTES))
    if not isinstance(found, VecNormalize) or _training_inputs(found.observation_space, {}).size != seen.size:
        raise InputError(f"{given} is no VecNormalize of observations of size {seen.size}")
    if found.norm_obs and seen.last is not None and not seen.was_normalised:
        raise InputError("it was not trained on normalised observations, so it takes no VecNormalize")
    if seen.was_normalised and not found.norm_obs:
        raise InputError("it was trained on normalised observations, and this VecNormalize leaves them as they are")
    if found.norm_obs and found.observation_space.dtype == np.int8:
        warnings.warn(
            "this model had VecNormalize over int8 observations, so SB3 trained it on truncated copies of what it "
            'acted on, and it learned little. Train with observation="plain-float32" or "features"',
            stacklevel=2,
        )
    return found if found.norm_obs else None
