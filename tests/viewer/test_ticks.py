"""Ticks on vessels that count in part, or whose line turns beside the disc."""

from dataclasses import replace

import numpy as np
import pytest
from phantom import ray, star

from retivas.measure.calibre_vessels import chosen_vessels
from retivas.measure.equivalents import knudtson
from retivas.overrides import Tick, apply_overrides
from retivas.viewer.actions import anchor_of, edits_after
from retivas.viewer.messages import Toggle
from retivas.viewer.open_eye import OpenEye


def test_a_second_tick_restores_a_vessel_that_counts_in_part(analyzed):
    eye = OpenEye(analyzed)
    vessel = min(chosen_vessels(analyzed.retina, 0.01), key=lambda each: abs(each.share - 0.5))
    x, y = anchor_of(vessel.segment)
    for stored in (1, 0):
        eye.show(edits_after(eye, Toggle(action="tick", x=x, y=y)))
        assert len(eye.edits) == stored


def test_a_line_that_turns_is_listed_once_and_counts_once_when_ticked(analyzed):
    phantom = star([10, 9, 8], [12] * 4, size=800, radius=70)
    phantom.add(ray(ray(complex(*phantom.disc.centre), 270, 0, 140)[-1], 0, -120, 150), 14)
    retina = phantom.retina()
    eye = replace(analyzed, retina=retina, vessels=retina.vessel_mask, field=np.ones((800, 800), bool))
    (turning,) = (each for each in chosen_vessels(retina, 0) if each.segment.kind == "artery" and each.width > 13)
    ticked = apply_overrides(eye, [Tick("tick", *anchor_of(turning.segment), True)])
    assert ticked.raw_measurements["crae_px"] == pytest.approx(knudtson([10, 9, 8, 14], 0.88), rel=0.02)
