import cv2
import drawn
import numpy as np
import pytest
from reference import plain_fcm

import retivas
from retivas.imaging.contrast import blur
from retivas.methods.fcm.clustering import Clustering, cluster
from retivas.methods.fcm.level_set import LevelSet, area_to_length, balloon_force, edge_indicator, evolve_level_set
from retivas.methods.fcm.local_edge import LocalEdge, edge_force
from retivas.optimize.genetic import Evolution

EVERYWHERE = np.ones((240, 240), bool)


@pytest.fixture
def noisy_disc():
    disc = drawn.disc(EVERYWHERE.shape, (120, 120), 60)
    return disc, (disc + np.random.default_rng(0).normal(0, 0.3, disc.shape)).astype(np.float32)


def test_the_histogram_search_equals_c_means_on_pixels(noisy_disc):
    membership, search = cluster(noisy_disc[1], EVERYWHERE, Clustering(neighbour_weight=1), np.random.default_rng(0))
    expected, centres = plain_fcm.spatial_c_means(noisy_disc[1], EVERYWHERE, 1)
    assert search.position == pytest.approx(centres, abs=0.01)
    assert np.abs(membership - expected).max() < 0.02


def test_the_spatial_term_resists_noise(noisy_disc):
    disc, feature = noisy_disc
    plain, spatial = (
        cluster(feature, EVERYWHERE, Clustering(neighbour_weight=weight), np.random.default_rng(0))[0] > 0.5
        for weight in (0, 3)
    )
    assert drawn.dice(plain, disc) < 0.9 < 0.98 < drawn.dice(spatial, disc)


def test_three_levels_give_three_centres():
    feature = np.repeat(np.float32([0.1, 0.5, 0.9]), 80)[:, None] * np.ones(240, np.float32)
    _, search = cluster(feature, EVERYWHERE, Clustering(clusters=3, neighbour_weight=0), np.random.default_rng(0))
    assert search.position == pytest.approx([0.1, 0.5, 0.9], abs=1e-3)


def test_two_responses_separate_what_neither_does_alone():
    centres = np.float32([[0, 0], [0, 0.6], [0.9, 0.6]])
    responses = np.repeat(centres.T, 80, axis=1)[..., None] * np.ones(240, np.float32)
    membership, search = cluster(
        responses, EVERYWHERE, Clustering(clusters=3, vessel_clusters=1, neighbour_weight=0), np.random.default_rng(0)
    )
    assert search.position.reshape(3, 2) == pytest.approx(centres, abs=1e-3)
    assert membership[[40, 120, 200], 0] == pytest.approx([0, 0, 1], abs=1e-3)


def test_the_genetic_search_escapes_a_local_minimum():
    """With one wide cloud and two tight ones, c-means may split the wide one and merge the others."""
    rng = np.random.default_rng(0)
    centres = np.float32([[0.1, 0.1], [0.9, 0.6], [0.6, 0.9]])[np.repeat([0, 1, 2], [180, 30, 30])]
    responses = (centres.T[..., None] + rng.normal(0, 0.04, (2, 240, 240))).astype(np.float32)

    def costs(genetic):
        settings = Clustering(clusters=3, vessel_clusters=2, first_steps=60, genetic=genetic)
        return [
            cluster(responses, EVERYWHERE, settings, np.random.default_rng(seed))[1].curve[-1] for seed in range(40)
        ]

    alone, searched = costs(Evolution(population=1, generations=0)), costs(Evolution())
    assert max(alone) > 1.5 * min(alone)
    assert max(searched) == pytest.approx(min(alone), rel=0.01)


@pytest.mark.parametrize("depth", [20, 80])
def test_the_edge_force_is_positive_over_the_width_at_half_depth(depth):
    green = np.rint(150 - depth * drawn.ridge(240, sigma=4)).astype(np.uint8)
    settings = LocalEdge(level=0.5, reach=8, sigma=0, background_size=100)
    assert (edge_force(green, EVERYWHERE, 1, 0, settings)[120] > 0).sum() == 9  # the width is 2.35 sigma


def test_the_level_set_betters_the_edges_of_a_large_photo():
    pixels, vessels, _ = drawn.eye(1500)
    fine, coarse = (
        retivas.segment(pixels, "fcm", parameters=changes)
        for changes in ({}, {"level_set": {"steps": 0, "largest_diameter": 0}})
    )
    assert fine.working.frame.diameter == pytest.approx(0.94 * 1500, rel=0.01)
    assert drawn.dice(fine.vessels, vessels) > drawn.dice(coarse.vessels, vessels) + 0.005


def test_the_papers_lengths_follow_the_photos_size(eye):
    large = cv2.resize(eye.pixels, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    small_mask, large_mask = (retivas.segment(each, "fcm", preset="paper").vessels for each in (eye.pixels, large))
    assert drawn.dice(large_mask[1::3, 1::3], small_mask) > 0.9


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"clustering": {"clusters": 2, "vessel_clusters": 2}}, "below clusters"),
        ({"responses": dict.fromkeys(("frangi", "ridge", "gabor", "wide_gabor"), 0)}, "above 0"),
    ],
)
def test_contradictions_are_refused(eye, changes, cause):
    with pytest.raises(retivas.RetivasError, match=cause):
        retivas.segment(eye.pixels, "fcm", parameters=changes)


def test_a_featureless_picture_has_no_vessels():
    membership, _ = cluster(np.ones((240, 240), np.float32), EVERYWHERE, Clustering(), np.random.default_rng(0))
    assert not membership.any()


def test_zeta_of_a_square():
    assert area_to_length(np.pad(np.ones((10, 10), bool), 3)) == 100 / 36


def test_the_level_set_equals_the_equations():
    membership = blur(drawn.ridge(angle=0.4, sigma=3) * drawn.disc((96, 96), (48, 48), 30), 1.0)
    settings = LevelSet(steps=4, start_membership=0.5, start_height=0.6, smoothness=0.1, regularity=0.2)
    force, edges = 2 * membership - 1, edge_indicator(membership, 3)
    expected = plain_fcm.level_set(membership >= 0.5, force, edges, 4, 0.6, 0.1, 0.2)
    difference = np.abs(evolve_level_set(membership, force, edges, settings) - expected)
    assert difference.mean() < 0.005
    assert np.percentile(difference, 99) < 0.1  # a normal is ill-defined where phi is flat


@pytest.mark.parametrize("start", [0.2, 0.9])
def test_the_balloon_moves_the_contour_to_neutral_membership(start):
    membership = drawn.ridge(sigma=8)
    settings = LevelSet(steps=60, start_membership=start, neutral_membership=0.5)
    phi = evolve_level_set(membership, balloon_force(membership, settings), np.ones_like(membership), settings)
    assert drawn.dice(phi > 0, membership > 0.5) > 0.97
