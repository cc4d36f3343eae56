"""Memari's method in plain SciPy and scikit-image, equation by equation: what the fast stages are tested against."""

import numpy as np
from scipy import ndimage
from skimage import exposure, filters, morphology


def extend_border(image, known, rings):
    image, known, around = image * known.astype(float), known.copy(), np.ones((3, 3))
    for _ in range(rings):
        count = ndimage.convolve(known.astype(float), around, mode="constant")
        ring = (count > 0) & ~known
        image[ring] = ndimage.convolve(image, around, mode="constant")[ring] / count[ring]
        known |= ring
    return image, known


def gabor(image, angles, wavelength, sigma, aspect):
    reach = int(np.ceil(3 * sigma / min(aspect, 1)))
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    responses = []
    for angle in np.arange(angles) * np.pi / angles:
        across, along = x * np.cos(angle) + y * np.sin(angle), -x * np.sin(angle) + y * np.cos(angle)
        envelope = np.exp(-(across**2 + aspect**2 * along**2) / (2 * sigma**2))
        kernel = envelope * np.cos(2 * np.pi * across / wavelength)
        kernel -= envelope * kernel.sum() / envelope.sum()
        responses.append(ndimage.convolve(image, kernel / kernel[kernel > 0].sum(), mode="wrap"))
    return np.max(responses, axis=0)


def frangi(image, sigmas, power, alpha, beta):
    best = np.zeros(image.shape)
    for sigma in sigmas:
        smooth = ndimage.gaussian_filter(image, sigma, mode="mirror", radius=int(np.ceil(3 * sigma))) * sigma**power
        yy, xx = (ndimage.convolve1d(smooth, [1, -2, 1], axis) for axis in (0, 1))
        xy = np.gradient(np.gradient(smooth, axis=0), axis=1)
        mean, root = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
        small, large = np.where(mean < 0, [mean + root, mean - root], [mean - root, mean + root])
        blobness = np.exp(-((small / (large - 1e-30)) ** 2) / (2 * alpha**2))
        value = blobness * (1 - np.exp(-(small**2 + large**2) / (2 * beta**2)))
        best = np.maximum(best, np.where(large < 0, value, 0))
    return best


def spatial_c_means(feature, inside, weight, steps=40):
    """The membership of the brighter of two clusters, and the centres."""
    x, mean = feature[inside], ndimage.uniform_filter(feature, 3, mode="mirror")[inside]
    centres = np.array([[x.min()], [x.max()]])
    for _ in range(steps):
        closeness = 1 / ((x - centres) ** 2 + weight * (mean - centres) ** 2 + 1e-12)
        u = closeness / closeness.sum(axis=0)
        centres = (u**2 * (x + weight * mean)).sum(axis=1, keepdims=True) / ((1 + weight) * (u**2).sum(axis=1))[:, None]
    membership = np.zeros(feature.shape)
    membership[inside] = u[1]
    return membership, centres.ravel()


def level_set(start, force, g, steps, height, smoothness, regularity, epsilon=1.5):
    zeta = start.sum() / (start & ~ndimage.binary_erosion(start, border_value=1)).sum()
    tau, mu, weight = zeta, regularity / zeta, smoothness * zeta
    phi, (gy, gx) = np.where(start, height, -height) * epsilon, np.gradient(g)
    for _ in range(steps):
        dy, dx = np.gradient(phi)
        ny, nx = np.array([dy, dx]) / np.sqrt(dx**2 + dy**2 + 2.5e-7)
        curvature = np.gradient(nx, axis=1) + np.gradient(ny, axis=0)
        dirac = np.where(np.abs(phi) <= epsilon, (1 + np.cos(np.pi * phi / epsilon)) / (2 * epsilon), 0)
        xi = weight * dirac * (gx * nx + gy * ny + g * curvature) + g * force * dirac
        phi = phi + tau * (mu * (ndimage.laplace(phi) - curvature) + xi)
    return phi


def segment(pixels):
    """The whole method with the paper's constants, less the genetic search."""
    field = ndimage.binary_fill_holes(ndimage.median_filter(pixels[..., 0], 5) > 30)
    green, _ = extend_border(ndimage.median_filter(pixels[..., 1], 3), ndimage.binary_erosion(field, iterations=5), 50)
    equalised = 255 * exposure.equalize_adapthist(green / 255, clip_limit=0.0062)
    disc = morphology.disk(8)
    hats = 255 - equalised - morphology.white_tophat(equalised, disc) + morphology.black_tophat(equalised, disc)
    enhanced = hats + gabor(hats, 12, 8, 4.48, 0.5)
    ridges = morphology.white_tophat(np.maximum(enhanced - ndimage.median_filter(enhanced, 41), 0), disc)
    membership, _ = spatial_c_means(frangi(ridges, np.linspace(1, 4, 31), 2, 0.9, 13), field, 1)
    g = 1 / (1 + np.hypot(*np.gradient(filters.gaussian(ridges, 2, truncate=1))) ** 2)
    vessels = (level_set(membership >= 0.5, 2 * membership - 1, g, 100, 2, 0.1, 0.2) > 0) & field
    labels, _ = ndimage.label(vessels, np.ones((3, 3)))
    return vessels & (np.bincount(labels.ravel()) >= 30)[labels]
