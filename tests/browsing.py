"""The viewer and Chromium, for its tests, its benchmark and the manual's picture."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def browser_page():
    from playwright.sync_api import sync_playwright

    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # as which Chromium's sandbox does not start
    with sync_playwright() as playwright:
        offline = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, chromium_sandbox=not is_root, args=offline)
        yield browser.new_page(viewport={"width": 1400, "height": 860})


def wait_for_eye(page, edits=0):
    page.wait_for_selector(f'#eye[data-ready$=" {edits}"]')


def on_screen(page, x, y, width, height):
    """Where a pixel of the photo is, while the whole photo is shown."""
    box = page.locator("#stage").bounding_box()
    zoom = 0.98 * min(box["width"] / width, box["height"] / height)
    return box["x"] + box["width"] / 2 + (x - width / 2) * zoom, box["y"] + box["height"] / 2 + (y - height / 2) * zoom


@contextmanager
def viewer(folder):
    """Yields the printed address and the process."""
    command = [sys.executable, "-m", "retivas", "view", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip(), process
        finally:
            process.terminate()
