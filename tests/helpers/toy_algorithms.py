"""Algorithms for the benchmark's tests: each does one thing that can be checked, and none needs time."""

import os
import signal
import time
from pathlib import Path

import numpy as np
import torch
from optuna import TrialPruned
from sb3_contrib import ARS
from stable_baselines3 import A2C, DQN

from schwimmen_agents.benchmark.execution.run import run_job
from schwimmen_env import KNOCK, PASS


class Fixed:
    """Always chooses one action, legal or not."""

    def __init__(self, env, seed, action=KNOCK):
        self.env, self.seed, self.action = env, seed, action

    def learn(self, steps):
        print("chatter that must stay out of --json")
        self.env.reset()
        for _ in range(steps // self.env.num_envs):
            self.env.step(np.full(self.env.num_envs, self.action))

    def probabilities(self, inputs, action_masks):
        return np.eye(12)[np.full(len(inputs), self.action)]

    @staticmethod
    def search_space(trial):
        return {"action": trial.suggest_int("action", 0, 11)}


class Insatiable(Fixed):
    def learn(self, steps):
        self.env.reset()
        while True:
            try:
                self.env.step(np.full(self.env.num_envs, PASS))
            except Exception:
                continue


class Modest(Fixed):
    def learn(self, steps):
        super().learn(steps // 2)


class Brief(Fixed):
    def learn(self, steps):
        super().learn(self.env.num_envs)


class Lazy(Fixed):
    def learn(self, steps):
        pass


class Raising(Fixed):
    """Fails on every task while the file `broken` exists."""

    def learn(self, steps):
        if Path("broken").exists():
            raise RuntimeError("<script>diverged</script>")
        super().learn(steps)


class Diverged(Fixed):
    def probabilities(self, inputs, action_masks):
        return np.full((len(inputs), 12), np.nan)


class Dying(Fixed):
    def learn(self, steps):
        os.kill(os.getpid(), signal.SIGKILL)


class Leaving(Fixed):
    def learn(self, steps):
        os._exit(0)


class Terminated(Fixed):
    """While the file `victim` exists, it sends SIGTERM to the process that the file names, and would then go on."""

    def learn(self, steps):
        if Path("victim").exists():
            Path("worker").write_text(str(os.getpid()))
            os.kill(os.getppid() if Path("victim").read_text() == "command" else os.getpid(), signal.SIGTERM)
            time.sleep(600)
        super().learn(steps)


class Counting(Fixed):
    """Remembers how many decisions it has made in each game, and notes that beside each observation."""

    def __init__(self, env, seed):
        super().__init__(env, seed, PASS)
        self.asked = []

    def initial_memory(self, count):
        return np.zeros((count, 1), np.int64)

    def probabilities_with_memory(self, inputs, action_masks, memory):
        self.asked += zip(inputs.copy(), memory[:, 0].tolist(), strict=True)
        return self.probabilities(inputs, action_masks), memory + 1


class Normed(Fixed):
    """Its network is no plain chain of layers."""

    def __init__(self, env, seed):
        super().__init__(env, seed)
        self.actor = torch.nn.Sequential(torch.nn.Linear(448, 12), torch.nn.LayerNorm(12))

    def probabilities(self, inputs, action_masks):
        return self.actor(torch.from_numpy(inputs)).softmax(dim=1).detach().numpy()


class Transposed(Normed):
    """Its weights do not lie in memory row by row."""

    def __init__(self, env, seed):
        super().__init__(env, seed)
        self.actor = torch.nn.Linear(448, 12)
        self.actor.weight.data = torch.randn(448, 12).T


class OwnFile(Fixed):
    """Hands over an ONNX file of its own making."""

    def __init__(self, env, seed, illegal="pass"):
        import onnx

        super().__init__(env, seed)
        self.weights = np.random.default_rng(seed).normal(size=(448, 12)).astype(np.float32) / 9
        header = f'<ir_version: 8, opset_import: ["": 17], metadata_props: ["illegal": "{illegal}"]>'
        graph = "net (float[B, 448] observation) => (float[B, 12] logits) {logits = MatMul(observation, weights)}"
        model = onnx.parser.parse_model(header + graph)
        model.graph.initializer.append(onnx.numpy_helper.from_array(self.weights, "weights"))
        onnx.save(model, "own.onnx")
        self.actor = "own.onnx"

    def probabilities(self, inputs, action_masks):
        return torch.from_numpy(inputs @ self.weights).softmax(dim=1)


class OwnBytes(OwnFile):
    def learn(self, steps):
        super().learn(steps)
        self.actor = Path(self.actor).read_bytes()


class OwnArray(OwnFile):
    def learn(self, steps):
        super().learn(steps)
        self.actor = self.weights


class Misleading(Normed):
    probabilities = Fixed.probabilities


class Untunable(Fixed):
    search_space = None


class Layered(Fixed):
    """Its choices are tuples, and it prunes the trials that choose an odd action."""

    def __init__(self, env, seed, action=KNOCK, layers=(8,)):
        super().__init__(env, seed, action)

    @staticmethod
    def search_space(trial):
        layers = trial.suggest_categorical("layers", [(8,), (8, 8)])
        assert isinstance(layers, tuple)
        if (action := trial.suggest_int("action", 0, 11)) % 2:
            raise TrialPruned
        return {"action": action, "layers": layers}


class Mute:
    def learn(self, steps):
        pass


class MyA2C(A2C):
    pass


class MyDQN(DQN):
    state = ()


class MyARS(ARS):
    state = ()


class InlinePool:
    """Runs jobs in the test's own process, and notes them. `limit` jobs later it is interrupted."""

    def __init__(self):
        self.limit, self.ran, self.jobs = None, [], []

    def start(self, job):
        self.jobs.append(job)

    def finished(self):
        if len(self.ran) == self.limit:
            raise KeyboardInterrupt
        self.ran.append(job := self.jobs.pop(0))
        return job, run_job(job)

    def close(self):
        self.jobs.clear()
