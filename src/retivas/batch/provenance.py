"""What decides a result besides the photo and the user's options: the weights, and the libraries' versions."""

from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

import cv2

from retivas.io.files import sha256_of
from retivas.io.models import VESSELS, load_model, shipped

_LIBRARIES = ("numpy", "scipy", "numba", "onnxruntime", "pillow", "simplejpeg", "tifffile", "pydicom", "imagecodecs")


@cache
def library_versions() -> dict[str, str]:
    versions = {"opencv": cv2.__version__}  # it comes in packages of several names
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def shipped_weights() -> dict[str, str]:
    """The SHA-256 of each file."""
    return {path.name: sha256_of(path) for path in sorted(shipped(VESSELS).parent.glob("[!.]*.*"))}


def model_sha256(path: Path | None, task: str) -> str:
    """A user's model is loaded, so that one that cannot be used is refused before any photo."""
    return load_model(path, task).sha256 if path else sha256_of(shipped(task))
