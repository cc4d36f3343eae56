"""Frozen, range-checked parameter sets that can be changed from a mapping or a TOML file."""

import dataclasses
import difflib
import json
import numbers
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

from retivas.errors import RetivasError


def between[Number: (int, float)](default: Number, low: float, high: float, about: str = "") -> Number:
    """Declare a number's default, the closed range that it must lie in, and a sentence that describes it."""
    return dataclasses.field(default=default, metadata={"range": (low, high), "about": about})


def one_of(*choices: str, about: str = "") -> str:
    """Declare a choice between words. The first is the default."""
    return dataclasses.field(default=choices[0], metadata={"choices": choices, "about": about})


def switch(default: bool, about: str) -> bool:
    """Declare a choice between true and false."""
    return dataclasses.field(default=default, metadata={"about": about})


def redeclared[Number: (int, float)](base: type[Parameters], name: str, default: Number) -> Number:
    """Give an inherited number another default. Its range and description stay."""
    return dataclasses.field(default=default, metadata=base.__dataclass_fields__[name].metadata)


@dataclasses.dataclass(frozen=True)
class Parameters:
    """Base of every parameter set. A field is declared with `between`, `one_of` or `switch`, or is another set."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            kind: Any = type(field.default)
            if "range" in field.metadata:
                low, high = field.metadata["range"]
                family, noun = (numbers.Integral, "whole number") if kind is int else (numbers.Real, "number")
                if isinstance(value, bool) or not isinstance(value, family) or not low <= value <= high:
                    raise RetivasError(f"{field.name} must be a {noun} from {low:g} to {high:g}, not {value!r}")
                object.__setattr__(self, field.name, kind(value))
            elif "choices" in field.metadata:
                if value not in field.metadata["choices"]:
                    raise RetivasError(
                        f"{field.name} must be one of {', '.join(field.metadata['choices'])}, not {value!r}"
                    )
            elif not isinstance(value, kind):
                expected = "true or false" if kind is bool else "a table of parameters"
                raise RetivasError(f"{field.name} must be {expected}, not {value!r}")

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with some values replaced. Nested mappings and dotted names both reach nested sets."""
        if not isinstance(changes, Mapping):
            raise RetivasError(f"parameters must be a mapping of names to values, not {changes!r}")
        names = [field.name for field in dataclasses.fields(self)]
        values = {name: getattr(self, name) for name in names}
        nested: dict[str, dict[str, Any]] = {}  # gathered first, so that a set is checked once all its values are in
        for key, value in changes.items():
            name, _, rest = key.partition(".")
            is_table = isinstance(values.get(name), Parameters)
            if name not in names or (rest and not is_table):
                raise RetivasError(f"unknown parameter '{key}'; {self._advice(key, names)}")
            if is_table and (rest or isinstance(value, Mapping)):
                nested.setdefault(name, {}).update({rest: value} if rest else value)
            else:
                values[name] = value
        for name, inner in nested.items():
            try:
                values[name] = values[name].changed(inner)
            except RetivasError as error:
                raise RetivasError(f"{name}: {error}") from None
        return type(self)(**values)

    def flat(self) -> dict[str, Any]:
        """Every value under its dotted name."""
        values: dict[str, Any] = {}
        for name, value in vars(self).items():
            if isinstance(value, Parameters):
                values |= {f"{name}.{inner}": item for inner, item in value.flat().items()}
            else:
                values[name] = value
        return values

    def to_toml(self, prefix: str = "") -> str:
        """Every value under its dotted name, each below its description as a comment."""
        text = ""
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(value, Parameters):
                text += value.to_toml(f"{prefix}{field.name}.")
                continue
            if about := field.metadata.get("about"):
                text += f"# {about}\n"
            text += f"{prefix}{field.name} = {json.dumps(value)}\n"
        return text

    def _advice(self, key: str, names: list[str]) -> str:
        nested = [name for name in self.flat() if name.endswith(f".{key}")]
        close = nested or difflib.get_close_matches(key.lower(), [*names, *self.flat()], n=1)
        return f"did you mean '{close[0]}'?" if close else f"the choices are {', '.join(names)}"


def read_parameter_file(path: str | PathLike[str]) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise RetivasError(f"cannot read {path} as a UTF-8 TOML file: {error}") from error
