"""Ou's networks and fitness in plain NumPy, on whole pictures: what the fast search is tested against."""

import numpy as np
from scipy import ndimage

from retivas.methods.pcnn.neurons import feeding, modulation

EDGES = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.float32)
CORNERS = np.array([[1, 0, 1], [0, 0, 0], [1, 0, 1]], np.float32)


def around(picture, edge, corner):
    return edge * ndimage.convolve(picture, EDGES, mode="constant") + corner * ndimage.convolve(
        picture, CORNERS, mode="constant"
    )


def latching(stimulus, crest, network, position):
    decay, strength, amplitude = position
    feed, on = feeding(stimulus, network), np.zeros_like(stimulus)
    for step in range(network.steps):
        activity = feed * modulation(stimulus, network) + feed * (
            np.float32(strength) * around(on * crest, *network.linking_weights()) * crest
        )
        on = np.maximum(on, activity > np.float32(amplitude * np.exp(-decay * step)))
    return on > 0


def loose_ends(mask, crest):
    touched = ndimage.binary_dilation(mask & crest, np.ones((3, 3)))
    return np.sum(touched & crest & ~mask) / max(np.sum(mask & crest), 1)


def pulsing(stimulus, network, position):
    decay, strength, amplitude = np.float32([np.exp(-position[0]), *position[1:]])
    fired, threshold, pulses, feed, link = np.zeros((5, *stimulus.shape), np.float32)
    gaussian = network.gaussian_kernel()
    for _ in range(network.steps):
        if network.kind == "traditional":
            leaks, spread = (
                np.float32(np.exp([-network.feeding_decay, -network.linking_decay])),
                np.float32(network.feeding_gain) * gaussian,
            )
            nearby = spread[1, 1] * fired + around(fired, spread[0, 1], spread[0, 0])
            feed = leaks[0] * feed + stimulus + nearby * (stimulus > 0)
            link = leaks[1] * link + around(fired, *network.linking_weights())
            activity = feed * (1 + strength * link)
        else:
            switch = (network.sharpening_kernel() - gaussian) * (network.sharpening > 0)
            sides, corners = around(fired * stimulus, switch[0, 1], 0), around(fired * stimulus, 0, switch[0, 0])
            feed = feeding(stimulus, network) + fired * (switch[1, 1] * stimulus + sides + corners)
            activity = feed * (modulation(stimulus, network) + strength * around(fired, *network.linking_weights()))
        fired = (activity > threshold).astype(np.float32)
        threshold = decay * threshold + amplitude * fired
        pulses += fired
    return pulses > network.steps / 2


def fitness(stimulus, mask, criteria):
    """Eq. 17-20, straight from a mask."""
    inside, image = stimulus > 0, stimulus.astype(float)
    floor = min(criteria.floor, np.quantile(image[inside], 1 - criteria.least_share, method="inverted_cdf"))
    levels, on = np.maximum(image[inside] - floor, 1), mask[inside]
    means = np.where(on, levels[on].mean(), levels[~on].mean())

    def cross_entropy(means):
        return np.sum(levels * np.log(levels / means) + means * np.log(means / levels))

    down, left, falling, rising = (
        ndimage.shift(image, -np.array(step), order=0, mode="nearest")
        - ndimage.shift(image, step, order=0, mode="nearest")
        for step in ((1, 0), (0, -1), (1, 1), (1, -1))
    )
    square = (
        down**2
        + left**2
        + falling**2
        + rising**2
        + np.sqrt(2) * (down * (falling + rising) - left * (falling - rising))
    )
    delta = np.sqrt(np.maximum(square, 0))[inside]
    is_above = (image >= ndimage.uniform_filter(image, criteria.shape_window, mode="mirror") - 1e-6)[inside]
    shape = np.sum(np.where(is_above == on, delta, -delta)) / delta.sum()
    within = np.sum((levels - means) ** 2)
    if criteria.balanced:
        return (
            1 - cross_entropy(means) / cross_entropy(levels.mean()) + shape + 1 - within / (levels.var() * len(levels))
        )
    return 255 * len(levels) / cross_entropy(means) + shape + 1 - within / (len(levels) * np.ptp(levels) ** 2 / 2)
