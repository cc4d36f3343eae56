"""The viewer in Chromium, from a person's action until the page shows its result."""

import statistics
import time

from browsing import browser_page, on_screen, viewer, wait_for_eye

import retivas
from timing.bench import header, row
from timing.stored import large_folder


def timed(action, until):
    started = time.perf_counter()
    action()
    until()
    return time.perf_counter() - started


def in_a_browser(bench):
    photos = sorted(bench.hrf[:15:3], key=lambda photo: photo.name)
    _, out = large_folder(bench, photos, 10_000)
    with browser_page() as page, viewer(out) as (address, _):

        def wait(condition):
            return lambda: page.evaluate(
                f"async () => {{ while (!({condition})) await new Promise((go) => setTimeout(go, 4)) }}"
            )

        first = timed(lambda: page.goto(address), wait("document.querySelector('#photos tbody tr')"))
        opening, swapping = [], []
        for number, photo in list(enumerate(photos))[1:]:
            time.sleep(4)  # as a person would look first
            link = page.locator("#photos tbody a").nth(number).get_attribute("href")
            opening.append(
                timed(
                    lambda link=link: page.evaluate(f"location.hash = '{link}'"),
                    wait(f"document.querySelector('#name').textContent == '{photo.name}'"),
                )
            )
            page.wait_for_selector(f'#eye[data-ready="{link[1:]} 0"]')
            eye = retivas.analyze(photo)
            widest = max(eye.retina.segments(), key=lambda each: len(each.stations.widths) * (each.width or 0) ** 3)
            place = widest.points[len(widest.points) // 2]
            page.keyboard.press("s")
            page.mouse.move(*on_screen(page, place.real, place.imag))
            page.mouse.down()
            time.sleep(0.5)
            page.evaluate("window.oldAvr = document.querySelector('#value-avr')")
            swapping.append(timed(page.mouse.up, wait("document.querySelector('#value-avr') !== oldAvr")))
            wait_for_eye(page, 1)
            page.keyboard.press("Escape")
            page.wait_for_selector("#cohort")
    header("Viewer, in a run of 10,000 photos", "Seconds", "F")
    for title, times in (
        ("First screen", [first]),
        ("Opening an HRF eye", opening),
        ("A swap, until the new AVR shows", swapping),
    ):
        row(title, f"{statistics.median(times):.2f}", bench.in_f(statistics.median(times)))
