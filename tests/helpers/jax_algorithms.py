"""Algorithms in JAX for the benchmark's tests."""

import numpy as np

from quick_jax import jax


class Jitted:
    """Steps its environment from a jitted loop, five times a call, for as long as it is let."""

    def __init__(self, env, seed, action_count=None):
        self.env, self.actions = env, np.full(action_count or env.num_envs, 10)
        generator = np.random.default_rng(seed)
        weights = {
            name: {"bias": generator.normal(size=outputs), "kernel": generator.normal(size=(inputs, outputs)) / 9}
            for name, inputs, outputs in [("Dense_0", 448, 12), ("Dense_1", 12, 12)]
        }
        self.actor, self.policy, self.compiled_sizes = jax.device_put(weights), jax.jit(self._policy), []

    def _policy(self, weights, inputs, masks):
        self.compiled_sizes.append(len(inputs))
        first, second = weights.values()
        logits = jax.nn.elu(inputs @ first["kernel"] + first["bias"]) @ second["kernel"] + second["bias"]
        return jax.nn.softmax(logits, where=masks == 1)

    def probabilities(self, inputs, action_masks):
        return self.policy(self.actor, inputs, action_masks)

    def _step(self):
        assert all(array.is_ready() for array in jax.tree.leaves(self.actor)), "scoring would wait for ever"
        self.env.step(self.actions)

    def learn(self, steps):
        def step(weights, _):
            jax.experimental.io_callback(self._step, None, ordered=True)
            return weights, None

        update = jax.jit(lambda weights, rows: jax.lax.scan(step, weights, rows)[0], keep_unused=True)
        slowly = jax.jit(lambda square: (square @ square)[:5])
        self.env.reset()
        while True:  # with an input that is not ready, a call returns before it has run
            self.actor = update(self.actor, slowly(np.ones((400, 400), np.float32)))
