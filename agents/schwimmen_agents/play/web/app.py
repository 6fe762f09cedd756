"""The page and its JSON routes.

They are coroutines, so requests take turns and need no lock. Only the coach works in a thread, on a copy of the game.
"""

import mimetypes
import zlib
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict

from schwimmen_agents.play.advice import hints
from schwimmen_agents.play.review import costly_moves
from schwimmen_agents.play.web.lobby import GoneError, Lobby, StaleError
from schwimmen_agents.play.web.record_file import Outcome
from schwimmen_env.errors import InputError
from schwimmen_env.records.line import record_line
from schwimmen_env.records.reading import checked_record
from schwimmen_env.render.rules_summary import rules_summary

MAX_REQUEST_BYTES = 1 << 16

_OWN_HOSTS = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class _TableRequest(_Body):
    players: list[str]
    rules: str | None = None


class _MoveRequest(_Body):
    step: int
    action: int


class _AdvanceRequest(_Body):
    step: int
    to_the_end: bool = False


class _RecordRequest(_Body):
    record: str


def create_app(lobby: Lobby) -> FastAPI:
    """The whole site."""
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry often says text/plain, which no browser runs
    mimetypes.add_type("text/css", ".css")
    app = FastAPI(openapi_url=None)  # without the API pages, which load scripts from a CDN
    app.state.setup = str(zlib.crc32(ascii(lobby.setup()).encode()))
    app.middleware("http")(_guard)
    app.exception_handler(InputError)(_explain_refusal)
    app.exception_handler(RequestValidationError)(_explain_malformed)
    app.include_router(_routes(lobby), prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app


def _routes(lobby: Lobby) -> APIRouter:
    routes = APIRouter()

    @routes.get("/setup")
    async def setup() -> dict[str, Any]:
        return lobby.setup()

    @routes.post("/games")
    async def start(table: _TableRequest) -> dict[str, str]:
        return {"key": lobby.start_game(table.players, table.rules)}

    @routes.get("/games/{key}")
    async def state(key: str) -> dict[str, Any]:
        return lobby.state(key)

    @routes.put("/games/{key}")
    async def restore(key: str, body: _RecordRequest | _TableRequest) -> dict[str, Any]:
        if key not in lobby.games and isinstance(body, _RecordRequest):
            lobby.restore_game(key, checked_record(body.record))
        elif key not in lobby.games and isinstance(body, _TableRequest):  # it has no finished round
            lobby.start_game(body.players, body.rules, key)
        return lobby.state(key)

    @routes.post("/games/{key}/move")
    async def move(key: str, body: _MoveRequest) -> dict[str, Any]:
        lobby.at_step(key, body.step).play(body.action)
        return lobby.state(key)

    @routes.post("/games/{key}/advance")
    async def advance(key: str, body: _AdvanceRequest) -> dict[str, Any]:
        session = lobby.at_step(key, body.step)
        (session.play_out if body.to_the_end else session.advance)()
        return lobby.state(key)

    @routes.get("/games/{key}/hints")
    async def advice(key: str, round: int, move: int) -> dict[str, Any]:
        session = lobby.games[key]
        moves = await run_in_threadpool(hints, session.decision(round, move), session.occupants, lobby.coach)
        return {"coach": session.label(lobby.coach), "moves": list(map(asdict, moves))}

    @routes.get("/games/{key}/review")
    async def review(key: str, round: int | None = None) -> dict[str, Any]:
        session = lobby.games[key]
        record = session.record(round)
        moves = await run_in_threadpool(costly_moves, record, session.occupants, lobby.coach)
        return {"round": len(record.decks), "moves": list(map(asdict, moves))}

    @routes.get("/records")
    async def listing(
        player: int | None = None, result: Outcome | None = None, game: int = 1, page: int | None = None
    ) -> dict[str, Any]:
        return lobby.file.listing(player, result, game, page)

    @routes.put("/showings/{key}")
    async def of_kept(key: str, body: _RecordRequest) -> dict[str, str]:
        return {"key": lobby.show(checked_record(body.record), key)}

    @routes.post("/showings")
    async def of_players(table: _TableRequest) -> dict[str, str]:
        return {"key": lobby.show_players(table.players, table.rules)}

    @routes.post("/records/{number}/showing")
    async def of_record(number: int) -> dict[str, str]:
        return {"key": lobby.show_record(number)}

    @routes.get("/showings/{key}/rounds/{number}")
    async def frames(key: str, number: int) -> dict[str, Any]:
        replay = lobby.replays[key]
        return {
            "frames": list(map(asdict, replay.frames(number))),
            "rounds": len(replay.record.decks),
            "rules": rules_summary(replay.record.options),
            "record": record_line(replay.record),
        }

    return routes


async def _guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    """Keep out other sites that are open in the person's browser. Any port passes, so that a tunnel works."""
    host, size = request.headers.get("host", ""), request.headers.get("content-length", "0")
    name, _, port = host.partition(":")
    if name.lower() not in _OWN_HOSTS or not (port or "80").isdecimal():
        return _refusal(403, "this server answers only as 127.0.0.1 or localhost")
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return _refusal(403, "this server answers only its own page")
    if "transfer-encoding" in request.headers or not size.isdecimal() or int(size) > MAX_REQUEST_BYTES:
        return _refusal(413, f"a request must state its length, up to {MAX_REQUEST_BYTES:,} bytes")
    response = await answer(request)
    # By this an open page notices that the server was started again with another file or other players.
    response.headers.update(_HEADERS | {"Setup-Checksum": request.app.state.setup})
    return response


async def _explain_refusal(request: Request, error: InputError) -> Response:
    return _refusal({GoneError: 404, StaleError: 409}.get(type(error), 400), str(error))


async def _explain_malformed(request: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    return _refusal(422, f"{first['loc'][-1]!r}: {first['msg']}")


def _refusal(status: int, reason: str) -> Response:
    return JSONResponse({"detail": reason}, status, _HEADERS)
