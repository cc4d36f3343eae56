"""What a row shows of values that cannot be trusted, and of a scale that is only assumed."""

import pytest
from PIL import Image

import retivas
from retivas.measure.repeatability import ICCS
from retivas.overrides import Disc


@pytest.fixture
def tiny(study, small_photo):
    Image.fromarray(small_photo).resize((260, 260), Image.BOX).save(study.photos / "tiny.png")
    return study


def test_an_acceptance_lifts_a_doubt_for_as_long_as_it_stands(tiny):
    row = tiny.run()["tiny.png"]
    assert row["vessel_density"] is None and "too_few_pixels" in row["flags"] and "no pixel size" not in row["message"]
    accepted = tiny.review("tiny.png", review="accepted")
    assert accepted["vessel_density"] > 0 and "doubts_lifted" in accepted["flags"]
    assert tiny.review("tiny.png", review="")["vessel_density"] is None


def test_raw_values_need_no_new_analysis(tiny, monkeypatch):
    usual = tiny.run()["tiny.png"]
    monkeypatch.setattr("retivas.batch.job.analyze", None)
    raw = tiny.run(raw=True)["tiny.png"]
    assert raw["vessel_density"] > 0 and "raw_values" in raw["flags"]
    assert tiny.run()["tiny.png"] == usual


def test_the_dictionary_has_the_iccs(study, read_table):
    (avr,) = (row for row in read_table(study.out, "dictionary.csv") if row["column"] == "avr")
    assert 0.6 < float(avr["icc_ridb"]) < 1 and 0.6 < float(avr["icc_mexico"]) < 1


def test_no_column_repeats_poorly_on_both_sets():
    assert len(ICCS) > 70 and all(max(by_set.values()) >= 0.5 for by_set in ICCS.values())


def test_an_assumed_disc_is_remembered_and_follows_a_correction(study):
    assert study.run()["a.png"]["pixel_size_um"] is None
    study.run(disc_diameter_um=1800)
    row = study.run()["a.png"]
    assert (row["pixel_size_source"], row["disc_diameter_um"]) == ("disc", pytest.approx(1800))
    corrected = study.review("a.png", Disc("disc", row["disc_x_px"], row["disc_y_px"], 90))
    assert corrected["pixel_size_um"] == pytest.approx(20)


def test_a_field_angle_with_bennetts_correction(study):
    (manifest := study.home / "lengths.csv").write_text("image;Axial_Length_mm\na.png;26,82\nb.png;NA\n")
    study.run(disc_diameter_um=1800)
    long, usual = study.run(field_angle=45, manifest=manifest).values()
    assert (long["pixel_size_source"], usual["pixel_size_source"]) == ("axial_length", "field_angle")
    assert long["pixel_size_um"] * long["field_diameter_px"] == pytest.approx(45 * 13.06 * 25)
    assert study.run(pixel_size_um=25)["a.png"]["pixel_size_source"] == "given"


@pytest.mark.parametrize("given", [{"disc_diameter_um": 1.8}, {"field_angle": 200}, {"axial_length_mm": 24}])
def test_an_unlikely_assumption_is_refused(small_photo, given):
    with pytest.raises(retivas.RetivasError, match=r"must be|only with"):
        retivas.analyze(small_photo, **given)
