import csv

import pytest
from browsing import CHROMIUM, browser_page, on_screen, viewer, wait_for_eye

from retivas.measure.panel.calibre import chosen_vessels

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")


@pytest.fixture
def page():
    with browser_page() as page:
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        yield page
        assert not faults


def downloaded(page, text):
    with page.expect_download() as download:
        page.get_by_text(text).click()
    return download.value.path().read_text(encoding="utf-8")


def test_open_filter_swap_brush_undo_reload_export(page, out, analyzed):
    with viewer(out) as (address, _):
        page.goto(address)
        rows, avr = page.locator("#photos tbody tr"), page.locator("#value-avr")
        expect(rows).to_have_count(3)
        assert "token" not in page.url
        page.get_by_role("button", name="Quality").click()
        expect(rows.first).to_contain_text("b <img src=x onerror=alert(1)>.png")
        page.select_option("#show", "Failed")
        expect(rows).to_contain_text(["the file is empty"])
        page.select_option("#show", "Not reviewed")
        page.fill("#least", "0.78")
        expect(rows).to_have_count(1)
        rows.first.click()
        wait_for_eye(page)
        automatic = avr.text_content()

        place = chosen_vessels(analyzed.retina)[1].stations.places[1]
        page.mouse.move(*on_screen(page, place.real, place.imag, 800, 800))
        expect(page.locator("#tip")).to_contain_text("Tortuosity")
        page.keyboard.press("s")
        page.mouse.click(*on_screen(page, place.real, place.imag, 800, 800))
        wait_for_eye(page, 1)
        swapped, density = avr.text_content(), page.text_content("#value-vessel_density")
        assert swapped != automatic

        page.keyboard.press("b")
        page.fill("#size", "20")
        page.mouse.move(*on_screen(page, 350, 400, 800, 800))
        page.mouse.down()
        page.mouse.move(*on_screen(page, 600, 380, 800, 800), steps=5)
        page.mouse.up()
        wait_for_eye(page, 2)
        assert float(page.text_content("#value-vessel_density")) > float(density)
        page.keyboard.press("z")
        wait_for_eye(page, 1)
        assert page.text_content("#value-vessel_density") == density

        page.fill("#note", "=1+1 <b>checked</b>")
        page.click("#accept")
        expect(page.locator("#accept")).to_have_attribute("aria-pressed", "true")
        page.reload()
        wait_for_eye(page, 1)
        assert (avr.text_content(), page.input_value("#note")) == (swapped, "=1+1 <b>checked</b>")

        assert "&lt;b&gt;checked" in downloaded(page, "Export report")
        row = next(csv.DictReader(downloaded(page, "Download table").splitlines()))
        assert (row["corrected"], row["review"], row["review_note"]) == ("yes", "accepted", "'=1+1 <b>checked</b>")
        assert float(row["avr"]) == pytest.approx(float(swapped), abs=0.001)


def test_by_keyboard_alone(page, out, read_table):
    with viewer(out) as (address, _):
        page.goto(address)
        page.get_by_role("link", name="a.png", exact=True).press("Enter")
        wait_for_eye(page)
        for key in ("f", "ArrowRight", "ArrowDown", "Enter"):
            page.keyboard.press(key)
        wait_for_eye(page, 1)
        with page.expect_response("**/mask?method=fcm") as other:
            page.keyboard.press("c")
        assert other.value.ok
        page.keyboard.press("x")
        expect(page.locator("#name")).to_contain_text("b <img")
        page.keyboard.press("Escape")
        expect(page.locator("#photos tbody tr").first).to_contain_text("excluded")
    row = read_table(out)[0]
    assert row["review"] == "excluded" and 410 < float(row["fovea_x_px"]) < 425


def test_haste_puts_no_verdict_or_note_on_the_wrong_eye(page, out, read_table):
    with viewer(out) as (address, _):
        page.goto(address)
        page.click("#photos tbody tr")
        wait_for_eye(page)
        page.evaluate(
            "for (const key of 'ax') stage.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }))"
        )
        expect(page.locator("#name")).to_contain_text("b <img")
        page.fill("#note", "blurred")
        page.go_back()
        expect(page.locator("#name")).to_have_text("a.png")
    assert [(row["review"], row["review_note"]) for row in read_table(out)[:2]] == [("accepted", ""), ("", "blurred")]


def test_photos_are_added_to_an_empty_folder_and_opened_from_the_plot(page, out, tmp_path):
    (tmp_path / "new").mkdir()
    with viewer(tmp_path / "new") as (address, _):
        page.goto(address)
        expect(page.locator("#nothing")).to_contain_text("Drop")
        page.set_input_files("#files", out.parent / "photos" / "a.png")
        expect(page.locator("#photos tbody tr")).to_contain_text(["dropped/a.png"])
        page.select_option("#plot-y", "quality")
        page.locator("#plot").click(position={"x": 172, "y": 138})
        expect(page.locator("#name")).to_have_text("dropped/a.png")
        assert len(downloaded(page, "Download table").splitlines()) == 2
