"""The viewer and the browsers, for its tests, its benchmark and the manual's picture."""

import http.client
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

BROWSERS = {
    "chromium": shutil.which("chromium") or shutil.which("chromium-browser"),
    "firefox": shutil.which("firefox-esr") or shutil.which("firefox"),
}


@contextmanager
def started_browser(name="chromium"):
    """The system's own, with no way to any host but 127.0.0.1."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if name == "firefox":  # this channel drives an unpatched Firefox, through WebDriver BiDi
            offline = {"network.dns.disabled": True}
            browser = playwright.firefox.launch(
                channel="moz-firefox", executable_path=BROWSERS[name], firefox_user_prefs=offline
            )
        else:
            is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # as which Chromium's sandbox does not start
            offline = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
            browser = playwright.chromium.launch(
                executable_path=BROWSERS[name], chromium_sandbox=not is_root, args=offline
            )
        try:
            yield browser
        finally:
            browser.close()


def new_page(browser):
    return browser.new_page(viewport={"width": 1400, "height": 860})


@contextmanager
def browser_page():
    with started_browser() as browser:
        yield new_page(browser)


def page_state(page, expression):
    """Read something from the page's state, such as ``state.view.zoom``."""
    return page.evaluate(f"import(new URL('state.js', location.href)).then(({{ state }}) => {expression})")


def wait_for_eye(page, edits=0):
    page.wait_for_selector(f'#eye[data-ready$=" {edits}"]:not([inert])')


def on_screen(page, x, y):
    """Where a pixel of the photo now is."""
    box, view = page.locator("#stage").bounding_box(), page_state(page, "state.view")
    across, down = ((place - centre) * view["zoom"] for place, centre in zip((x, y), view["centre"], strict=True))
    return box["x"] + box["width"] / 2 + across, box["y"] + box["height"] / 2 + down


@contextmanager
def viewer(folder, *options):
    """Yields the printed address and the process."""
    command = [sys.executable, "-m", "retivas", "view", folder, "--no-browser", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip(), process
        finally:
            process.terminate()


class Client:
    """Talks to the viewer as its page does."""

    def __init__(self, address):
        parts = urlsplit(address)
        self.host, self.root = parts.netloc, parts.path.rstrip("/")

    def respond(self, path, method="GET", body=None, root=None, **headers):
        connection = http.client.HTTPConnection(self.host)
        headers = {"Content-Type": "application/json"} | {k.replace("_", "-"): v for k, v in headers.items()}
        content = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method, (self.root if root is None else root) + path, content, headers)
        return connection.getresponse()

    def send(self, *request, **options):
        response = self.respond(*request, **options)
        return response.status, response.read()

    def ask(self, path, *more):
        status, content = self.send(f"/api/{path}", *more)
        assert status == 200, content
        return json.loads(content)

    def eye(self, number):
        return f"eyes/{self.ask('cohort')['values']['key'][number]}"

    def edit(self, **edit):
        eye = self.eye(0)
        self.ask(f"{eye}/edits", "POST", {"version": self.ask(eye)["version"], "edit": edit})
        return self.ask(eye)["row"]
