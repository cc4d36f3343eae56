"""The registry of segmentation methods. A method is imported only when it is used, so that start-up is quick."""

import pkgutil
from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, cast

from retivas.errors import RetivasError
from retivas.io.devices import CPU, check_device_name
from retivas.parameters import Parameters, read_parameter_file

if TYPE_CHECKING:
    from retivas.methods.protocol import Method

METHODS = {
    "net": "retivas.methods.net:NET",
    "pcnn": "retivas.methods.pcnn",
    "fcm": "retivas.methods.fcm",
    "frangi": "retivas.methods.baselines:FRANGI",
    "line": "retivas.methods.baselines:LINE",
    "tophat": "retivas.methods.baselines:TOP_HAT",
    "homomorphic": "retivas.methods.baselines:HOMOMORPHIC",
    "illumination": "retivas.methods.baselines:ILLUMINATION",
    "threshold": "retivas.methods.threshold",
}
DEFAULT_METHOD = "net"

type ParameterSource = Parameters | Mapping[str, Any] | str | PathLike[str] | None


def load_method(name: str, model: str | PathLike[str] | None = None, device: str = CPU) -> Method:
    """With a user's ``model`` in place of the shipped one."""
    if name not in METHODS:
        raise RetivasError(f"unknown method '{name}'; the choices are {', '.join(METHODS)}")
    if model and not takes_model(name):
        raise RetivasError(f"the method {name} uses no model")
    method = pkgutil.resolve_name(METHODS[name])
    if device != CPU:
        check_device_name(device)
        if not hasattr(method, "on_device"):
            raise RetivasError(f"the method {name} runs only on the CPU")
        method = method.on_device(device)
    return cast("Method", method.with_model(model) if model else method)


def takes_model(name: str) -> bool:
    return hasattr(load_method(name), "with_model")


def choose_parameters(method: str, preset: str = "default", changes: ParameterSource = None) -> Parameters:
    """A method's preset, changed by a mapping or a TOML file. A whole parameter set is taken as it is."""
    presets = load_method(method).PRESETS
    if preset not in presets:
        raise RetivasError(f"{method} has no preset '{preset}'; the choices are {', '.join(presets)}")
    if isinstance(changes, Parameters):
        if type(changes) is not type(presets[preset]):
            raise RetivasError(f"{method} takes {type(presets[preset]).__name__}, not {type(changes).__name__}")
        return changes
    values = read_parameter_file(changes) if isinstance(changes, str | PathLike) else changes or {}
    try:
        return presets[preset].changed(values)
    except RetivasError as error:
        raise RetivasError(f"{method}: {error}") from None
