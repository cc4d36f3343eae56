"""Overlays, reports and the aligned photo."""

import io

import cv2
import numpy as np
from PIL import Image

from retivas.drawing.pictures import BLUE, YELLOW, outlined
from retivas.viewer.pictures import warped_jpeg


def test_an_outline_leaves_the_colour_of_the_vessel_and_of_the_retina(analyzed):
    pixels, codes = analyzed.photo.pixels, analyzed.retina.codes
    picture = outlined(pixels, codes, 800, analyzed.field)
    near = {code: cv2.dilate((codes == code).view(np.uint8), np.ones((3, 3), np.uint8)) > 0 for code in (1, 2, 3)}
    is_changed = (picture != pixels).any(axis=2) & analyzed.field
    assert not is_changed[codes > 0].any() and not is_changed[~(near[1] | near[2] | near[3])].any()
    for code, colour in ((1, YELLOW), (2, BLUE)):
        assert np.abs(np.median(picture[is_changed & near[code]], axis=0) - colour).max() < 70


def test_an_overlay_has_a_legend_and_keeps_to_its_size(analyzed):
    for side in (300, 2000):
        overlay = analyzed.overlay(side)
        legend = overlay[overlay.shape[1] :].reshape(-1, 3).astype(int)
        assert max(overlay.shape) <= side
        assert all(np.abs(legend - colour).max(axis=1).min() < 110 for colour in (YELLOW, BLUE))


def test_the_full_panel_is_in_a_report_only_when_asked(analyzed):
    assert "disc_x_px" not in analyzed.report() and "disc_x_px" in analyzed.report(full=True)


def test_a_warped_photo_takes_each_pixel_from_its_place(analyzed):
    content = warped_jpeg(analyzed.photo, analyzed.field, lambda places: places + (30 + 20j), (701, 653))
    expected = (analyzed.photo.pixels * analyzed.field[..., None])[20:721, 30:683]
    assert np.abs(np.array(Image.open(io.BytesIO(content)), int) - expected).mean() < 1.5
