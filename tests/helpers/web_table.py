"""The web table on a port of its own, and a real browser to look at it."""

import os
import shutil
import threading
from contextlib import contextmanager

import pytest
import uvicorn
from playwright.sync_api import Error, sync_playwright

from schwimmen_agents.play.advice import load_coach
from schwimmen_agents.play.session import seat_players
from schwimmen_agents.play.web.app import create_app
from schwimmen_agents.play.web.lobby import Lobby
from schwimmen_agents.play.web.server import listen
from schwimmen_env.options import game_options

LAPTOP = {"viewport": {"width": 1366, "height": 700}}

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
# Without a graphics card Chromium would emulate one, which is slower than drawing without one.
_NO_GPU = ["--disable-gpu", "--disable-gpu-rasterization", "--disable-software-rasterizer"]
_FIREFOX_SETTINGS = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "app.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "browser.download.alwaysOpenPanel": False,  # it would take the keyboard
    "ui.prefersReducedMotion": 1,
}


def lobby(*names, seats=2, rules="standard", seed=0, coach="greedy", person=True, file=None):
    occupants = [] if file else seat_players(names or ["greedy"], seats, person, seed)
    return Lobby(game_options(seats, rules, "match"), occupants, load_coach(coach), seed, file)


class Site:
    """A running server. To `open` another lobby is to restart it, since a lobby holds all that a server knows."""

    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}/"

    def open(self, lobby):
        self.app = create_app(lobby)

    async def __call__(self, scope, receive, send):
        await self.app(scope, receive, send)


@contextmanager
def served():
    with listen(0) as listener:
        site = Site(listener.getsockname()[1])
        server = uvicorn.Server(uvicorn.Config(site, log_level="warning", lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield site
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def chromium(**options):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("needs Chromium on the PATH (Debian: chromium)")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_OFFLINE + _NO_GPU, **options)
        yield browser
        browser.close()


@contextmanager
def firefox(**options):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("needs Firefox on the PATH (Debian: firefox-esr)")
    with sync_playwright() as playwright:
        options |= {"channel": "moz-firefox", "executable_path": program, "firefox_user_prefs": _FIREFOX_SETTINGS}
        with playwright.firefox.launch(**options) as browser:
            try:
                browser.new_context().close()
            except Error as error:
                if "unknown command" not in error.message:
                    raise
                pytest.skip(f"this Playwright needs a later Firefox than {browser.version}; 1.64 drives Firefox 153")
            yield browser
