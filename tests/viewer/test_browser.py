"""The page in Chromium and in Firefox. Each test goes through several things, as starting a viewer takes seconds."""

import csv
import json
import re

import pytest
from browsing import BROWSERS, new_page, on_screen, page_state, started_browser, viewer, wait_for_eye
from PIL import Image

import retivas
from retivas.store.folder import OutputFolder

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

ODD_NAME = "b <img src=x onerror=alert(1)>.png"


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    if not BROWSERS[request.param]:
        pytest.skip(f"needs {request.param}")
    with started_browser(request.param) as browser:
        try:
            new_page(browser).context.close()
        except playwright.Error as error:
            if "unknown command" not in error.message:
                raise
            pytest.skip(f"this Playwright cannot drive {request.param}; pyproject.toml names one that can")
        yield browser


@pytest.fixture
def page(browser):
    page, faults = new_page(browser), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "beforeunload" else faults.append(dialog))
    page.on("request", lambda request: request.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(request))
    yield page
    page.context.close()
    assert not faults


def open_photo(page, address, name="a.png"):
    page.goto(address)
    page.get_by_role("link", name=name, exact=True).click()
    expect(page.locator("#name")).to_contain_text(name)
    wait_for_eye(page)


def drag(page, *places, release=True):
    page.mouse.move(*on_screen(page, *places[0]))
    page.mouse.down()
    for place in places[1:]:
        page.mouse.move(*on_screen(page, *place), steps=4)
    if release:
        page.mouse.up()


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def fetched(page, text):
    return page.get_by_text(text).evaluate("link => fetch(link.href).then((response) => response.text())")


def stored_edits(out):
    return json.loads((out / "corrections" / "a.png.json").read_text())["edits"]


def test_open_filter_swap_brush_undo_reload_export(page, out, read_table):
    with viewer(out) as (address, _):
        page.goto(address)
        rows, avr = page.locator("#rows tr"), page.locator("#value-avr")
        expect(rows).to_have_count(3)
        page.click("#sort-quality")
        expect(rows.first).to_contain_text(ODD_NAME)
        page.select_option("#show", "Failed")
        expect(rows).to_contain_text(["the file is empty"])
        page.select_option("#show", "Not reviewed")
        page.fill("#search", " A.png ")
        expect(rows).to_have_count(1)
        rows.first.click()
        wait_for_eye(page)
        automatic = avr.text_content()

        number = page_state(page, "state.eye.calibreVessels.find((vessel) => vessel.isTicked).number")
        place = on_screen(page, *page_state(page, f"state.eye.segments[{number - 1}].anchor"))
        page.mouse.move(*place)
        expect(page.locator("#tip-title")).to_contain_text(f"Segment {number} ")
        figures = [float(text.split()[0]) for text in page.locator("#tip dd").all_text_contents()[:3]]
        segment = read_table(out, "segments.csv")[number - 1]
        assert figures == pytest.approx(
            [float(segment[name]) for name in ("width_px", "length_px", "tortuosity")], 2e-3
        )
        press(page, "s")
        page.mouse.click(*place)
        wait_for_eye(page, 1)
        swapped, density = avr.text_content(), page.text_content("#value-vessel_density")
        assert swapped != automatic

        press(page, "b Control+a")
        page.fill("#size", "20")
        drag(page, (350, 400), (600, 380))
        wait_for_eye(page, 2)
        assert stored_edits(out)[1]["strokes"][0]["points"][-1] == pytest.approx([600, 380], abs=2)
        assert float(page.text_content("#value-vessel_density")) > float(density)
        for keys, edits in (("z", 1), ("Shift+Z", 2), ("Control+z", 1)):
            press(page, keys)
            wait_for_eye(page, edits)
        assert page.text_content("#value-vessel_density") == density

        page.fill("#note", "=1+1 <b>checked</b>")
        page.click("#accept")
        expect(page.locator("#notice")).to_have_text("✓ Accepted a.png")
        page.reload()
        wait_for_eye(page, 1)
        assert (avr.text_content(), page.input_value("#note")) == (swapped, "=1+1 <b>checked</b>")

        assert "&lt;b&gt;checked" in fetched(page, "Export report")
        row = next(csv.DictReader(fetched(page, "Download table").splitlines()))
        assert (row["corrected"], row["review"], row["review_note"]) == ("yes", "accepted", "'=1+1 <b>checked</b>")
        assert float(row["avr"]) == pytest.approx(float(swapped), abs=0.001)
        assert not page.context.cookies()


def test_grading_in_zone_b_and_hasty_edits(page, out):
    with viewer(out) as (address, _):
        page.set_viewport_size({"width": 1024, "height": 700})
        open_photo(page, address)
        box = page.locator("#stage").bounding_box()
        page.locator("#veins button").first.click()
        expect(page.locator("#zone")).to_have_attribute("aria-pressed", "true")
        crve = float(page.text_content("#value-crve_px"))

        # A handle lies 9 pixels on the screen beyond its edge.
        x0, y0, x1, y1 = page_state(page, "state.eye.calibreVessels.find((each) => each.kind === 'vein').caliper")
        edge, across = complex(x1, y1), complex(x1 - x0, y1 - y0)
        handle = edge + across / abs(across) * 9 / page_state(page, "state.view.zoom")
        drag(page, *((each.real, each.imag) for each in (handle, handle + across)))
        wait_for_eye(page, 1)
        one, other = (complex(*each) for each in stored_edits(out)[0]["edges"])
        assert abs(other - one) == pytest.approx(2 * abs(across), rel=0.1)
        assert float(page.text_content("#value-crve_px")) > crve
        press(page, "t")
        wait_for_eye(page, 2)
        assert float(page.text_content("#value-crve_px")) < crve

        # A stroke that the browser or Esc cancels is dropped.
        press(page, "0 b")
        drag(page, (300, 300), (400, 300), release=False)
        press(page, "Escape")
        page.mouse.up()
        page.evaluate("addEventListener('pointerdown', (event) => { window.pressed = event.pointerId })")
        drag(page, (300, 300), (400, 300), release=False)
        page.evaluate("stage.dispatchEvent(new PointerEvent('pointercancel', { pointerId: pressed }))")
        page.mouse.up()
        assert page.locator("#stage").bounding_box() == box

        press(page, "d")
        disc = page_state(page, "state.eye.facts.disc")
        x, y = disc["centre"]
        drag(page, (x, y), (x + 20, y))
        press(page, "] f ArrowRight Enter")
        wait_for_eye(page, 5)
        edits = stored_edits(out)
        assert [edit["action"] for edit in edits] == ["width", "tick", "disc", "disc", "fovea"]
        assert (edits[3]["x"], edits[3]["diameter"]) == pytest.approx((x + 20, 1.03 * disc["diameter"]), abs=1.5)

        view = page_state(page, "state.view")
        press(page, "c")
        expect(page.locator("#compare")).to_have_attribute("aria-pressed", "true")
        assert page_state(page, "state.view") == view


def test_the_queue_keeps_its_place_and_no_verdict_falls_on_the_wrong_eye(page, out, read_table):
    with viewer(out) as (address, _):
        page.goto(address)
        page.select_option("#show", "Not reviewed")
        page.click("#start-queue")
        wait_for_eye(page)
        expect(page.locator("#name")).to_have_text(ODD_NAME)
        expect(page.locator("#doubts .warning")).to_be_visible()
        expect(page.locator("#withheld-count")).to_contain_text("doubtful values into the table")
        page.keyboard.type("xan artefact")
        expect(page.locator("#notice")).to_have_text(f"✕ Excluded {ODD_NAME}")
        with page.expect_response("**/bookmarks"):
            press(page, "Enter")
        expect(page.locator("#name")).to_have_text("a.png")
        expect(page.locator("#saved")).to_have_text("All saved")
    with viewer(out) as (address, _):
        page.goto(address)
        expect(page.locator("#name")).to_have_text("a.png")
        expect(page.locator(".counter")).to_have_text("2 of 2Queue · 1 done")
        page.evaluate("for (const key of 'pa') stage.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))")
        expect(page.locator("#note")).to_have_value("an artefact")
        press(page, "Escape")
        expect(page.locator("#rows tr")).to_have_count(1)
        page.click("#clear-filters")
        page.select_option("#plot-x", "quality")
        expect(page.locator("#plot-counts")).to_contain_text("1 plotted, 1 excluded and left out")
    verdicts = [(row["review"], row["review_note"]) for row in read_table(out)[:2]]
    assert verdicts == [("", ""), ("excluded", "an artefact")]


def test_changes_wait_for_a_run_and_for_a_stopped_viewer(page, out, read_table):
    with viewer(out) as (address, process):
        open_photo(page, address)
        with OutputFolder(out).writing():
            page.fill("#note", "during a run")
            expect(page.locator("#problems")).to_contain_text("another run")
        expect(page.locator("#saved")).to_have_text("All saved")
        process.terminate()
        process.wait()
        page.click("#tool-brush")
        drag(page, (350, 400), (450, 400))
        drag(page, (350, 420), (450, 420))
        expect(page.locator("#saved")).to_contain_text("2 unsaved")
        press(page, "a")
        expect(page.locator("#notice")).to_contain_text("Not accepted")
    with viewer(out) as (address, _):
        page.goto(address)
        wait_for_eye(page, 2)
    assert [read_table(out)[0][name] for name in ("corrected", "review", "review_note")] == ["yes", "", "during a run"]


def test_photos_are_added_and_a_failed_one_is_shown(page, out, tmp_path, read_table):
    from skimage.data import astronaut

    Image.fromarray(astronaut()).save(tmp_path / "portrait.png")
    (new := tmp_path / "new").mkdir()
    with viewer(new) as (address, _):
        page.goto(address)
        expect(page.locator("#nothing")).to_contain_text("Drop")
        page.set_input_files("#files", [out.parent / "photos" / "a.png", tmp_path / "portrait.png"])
        expect(page.locator("#notice")).to_have_text("1 analysed, 1 failed")
        expect(page.locator("#failures")).to_have_text("1 × not a fundus photo")  # noqa: RUF001
        page.select_option("#plot-y", "quality")
        expect(page.locator("#plot-counts")).to_contain_text("1 plotted")
        page.locator("#plot").click()
        expect(page.locator("#name")).to_have_text("dropped/a.png")
        press(page, "n")
        expect(page.locator("#doubts")).to_have_text("Failed: not a fundus photo")
        assert page_state(page, "state.eye.photo.width") == 512
        page.fill("#note", "wrong file")
        expect(page.locator("#saved")).to_have_text("All saved")
    assert [row["review_note"] for row in read_table(new)] == ["", "wrong file"]


def test_a_filter_on_the_manifest_and_two_photos_of_one_eye(page, visits):
    with viewer(visits) as (address, _):
        page.goto(address)
        page.select_option("#add-condition", "age")
        page.fill("#wanted-0", "60")
        expect(page.locator("#rows tr")).to_contain_text(["later.png"])
        expect(page.locator("#rows tr")).to_have_count(1)
        page.select_option("#plot-x", "age")
        page.click("#rows tr")
        wait_for_eye(page)
        with page.expect_response("**/aligned/*") as aligned:
            press(page, "o")
        assert aligned.value.ok
        expect(page.locator("#pane-problems p")).to_have_text(["", ""])
        press(page, "l")
        expect(page.locator("#pane-problems p")).to_have_count(1)


@pytest.fixture
def visits(visits_once):
    (visits_once / ".retivas-viewer.json").unlink(missing_ok=True)
    return visits_once


@pytest.fixture(scope="module")
def visits_once(tmp_path_factory, photo):
    home, picture = tmp_path_factory.mktemp("visits"), Image.fromarray(photo).resize((500, 500))
    picture.save(home / "first.png")
    picture.rotate(5, Image.Resampling.BICUBIC).save(home / "later.png")
    (home / "m.csv").write_text("image,id,age\nfirst.png,1,NA\nlater.png,1,64\n")
    list(retivas.Cohort(sorted(home.glob("*.png")), home / "out", manifest=home / "m.csv", jobs=1))
    return home / "out"


def test_a_report_prints_on_one_page(page, analyzed):
    if page.context.browser.browser_type.name != "chromium":
        pytest.skip("only Chromium prints for Playwright")
    from retivas.drawing.report import report_page

    notes = ["a long note " * 166, *["the photo is too blurred (crae_px, crve_px, avr and 40 more)"] * 8]
    page.set_content(report_page("a.png", analyzed.overlay(), analyzed.raw_measurements, notes))
    assert [len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) for paper in ("A4", "Letter")] == [1, 1]
