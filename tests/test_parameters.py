import pytest

from retivas import RetivasError
from retivas.methods import METHODS, choose_parameters, load_method


@pytest.mark.parametrize("method", METHODS)
def test_every_preset_survives_a_toml_file(tmp_path, method):
    for preset in load_method(method).PRESETS.values():
        (tmp_path / "a.toml").write_text(preset.to_toml(), encoding="utf-8-sig")
        assert choose_parameters(method, changes=tmp_path / "a.toml") == preset


def test_tables_and_dotted_names_change_only_what_they_name():
    before = choose_parameters("fcm", "paper").flat()
    after = choose_parameters("fcm", "paper", {"filters": {"gabor": {"angles": 4}}, "filters.gabor.sigma": 2}).flat()
    assert after == before | {"filters.gabor.angles": 4, "filters.gabor.sigma": 2.0}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"min_blobs": 3}, "did you mean 'min_blob'"),
        ({"steps": 3}, "did you mean 'level_set.steps'"),
        ({"min_blob": -1}, "from 0"),
        ({"min_blob": 2.5}, "whole number"),
        ({"min_blob": "30"}, "whole number"),
        ({"level_set": 1}, "table"),
        ({"level_set.smoothness": float("nan")}, "nan"),
        ("absent.toml", "cannot read"),
    ],
)
def test_mistakes_are_named(changes, cause):
    with pytest.raises(RetivasError, match=cause):
        choose_parameters("fcm", changes=changes)


@pytest.mark.parametrize("method", [method for method in METHODS if method != "net"])
def test_every_parameter_is_printed_below_its_description(retivas_command, method):
    lines = retivas_command("parameters", "--method", method).out.splitlines()
    assert [line.partition(" = ")[0] for line in lines[1::2]] == list(choose_parameters(method).flat())
    assert all(line.startswith("# ") and line.endswith(".") for line in lines[::2])
