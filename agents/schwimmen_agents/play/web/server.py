"""Runs the site for one person's machine."""

import errno
import socket
from contextlib import suppress
from importlib.util import find_spec

from schwimmen_agents.play.web.lobby import Lobby
from schwimmen_env.errors import InputError, missing_library, whole_number

_ADDRESS, _DEFAULT_PORT = "127.0.0.1", 8031


def listen(port: int | None) -> socket.socket:
    """Take a port, or for 0 any free one. Call it before loading players, so that a mistake shows at once."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError(missing_library("FastAPI or uvicorn", "web"))
    port = _DEFAULT_PORT if port is None else whole_number("the port", port, 0, 65535)
    try:
        listener = socket.create_server((_ADDRESS, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
        raise InputError(f"port {port} {cause}: choose another with --port, or --port 0 for any free one") from None
    # Connections inherit this. Without it each answer's body waits some 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(lobby: Lobby, listener: socket.socket) -> None:
    """Answer until Ctrl-C or SIGTERM."""
    import uvicorn

    from schwimmen_agents.play.web.app import create_app

    server = uvicorn.Server(uvicorn.Config(create_app(lobby), log_level="warning", lifespan="off"))
    with suppress(KeyboardInterrupt):
        print(f"The table is at http://{_ADDRESS}:{listener.getsockname()[1]}/ (Ctrl-C closes it)", flush=True)
        server.run([listener])
