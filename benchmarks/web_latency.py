"""How long the web table takes to answer a move: `python benchmarks/web_latency.py [PLAYER ...] [--players N]`."""

import subprocess
import sys
import time

import httpx
import numpy as np

MATCHES = 5


def play_match(api: httpx.Client, opponents: list[str]) -> list[float]:
    """The seconds that each move took, the person's and the opponents'. The person follows the coach."""
    game = "/games/" + api.post("/games", json={"players": opponents}).json()["key"]
    state, seconds = api.get(game).json(), []
    while state["waiting_for"] != "nothing":
        move = {"action": state["choices"][0]["action"]} if state["choices"] else {}
        start = time.perf_counter()
        answer = api.post(f"{game}/{'move' if move else 'advance'}", json={"step": state["step"], **move})
        seconds.append(time.perf_counter() - start)
        state = answer.raise_for_status().json()
    return seconds


def main() -> None:
    command = [sys.executable, "-m", "schwimmen_agents", "play", "--web", "--port", "0", "--seed", "0", *sys.argv[1:]]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            url = next(word for word in server.stdout.readline().split() if word.startswith("http"))
            with httpx.Client(base_url=f"{url}api", trust_env=False, timeout=60) as api:
                opponents = api.get("/setup").json()["seated"]
                milliseconds = 1000 * np.concatenate([play_match(api, opponents) for _ in range(MATCHES)])
        finally:
            server.terminate()
    print(f"{len(milliseconds)} moves: median {np.median(milliseconds):.1f} ms, slowest {milliseconds.max():.1f} ms")


if __name__ == "__main__":
    main()
