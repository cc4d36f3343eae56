"""No GPU is used here: ONNX Runtime is made to offer a provider, and runs the CPU's in its place."""

import onnxruntime
import pytest
from PIL import Image

import retivas
from retivas.io import models

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


@pytest.fixture
def runtime(monkeypatch):
    class Session(onnxruntime.InferenceSession):
        available, starts, asked = [CUDA, CPU], True, []

        def __init__(self, content, options, providers):
            super().__init__(content, options, providers=[CPU])
            self.asked.append(providers)

        def get_providers(self):
            return [CUDA, CPU] if self.starts else [CPU]

    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: Session.available)
    models._loaded.cache_clear()
    yield Session
    models._loaded.cache_clear()


@pytest.fixture
def file(tmp_path, photo):
    Image.fromarray(photo).save(path := tmp_path / "eye.png", compress_level=1)
    return path


def test_the_cpu_is_the_default_even_beside_a_gpu(runtime, photo):
    retivas.segment(photo)
    assert runtime.asked == [[(CPU, {})]]


def test_all_three_networks_go_to_the_gpu_at_full_precision(runtime, retivas_command, file):
    assert retivas_command("analyze", file, "-o", file.parent / "out", "--device", "gpu").status == 0
    assert runtime.asked == 3 * [[(CUDA, {"use_tf32": "0"}), (CPU, {})]]
    assert "device gpu" in (file.parent / "out" / "results.csv").read_text(encoding="utf-8")


def test_a_provider_that_does_not_start_is_an_error_and_no_slow_run(runtime, photo):
    runtime.starts = False
    with pytest.raises(retivas.RetivasError, match="CUDAExecutionProvider did not start"):
        retivas.segment(photo, device="gpu")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("segment --device gpu", "install onnxruntime-gpu"),
        ("analyze --device gpu --method frangi", "install onnxruntime-gpu"),
        ("segment --device gpu --method frangi", "runs only on the CPU"),
        ("analyze --device cuda", "the choices are cpu, gpu"),
    ],
)
def test_a_device_that_cannot_be_used_is_a_wrong_call(runtime, retivas_command, file, call, message):
    runtime.available = [CPU]
    run = retivas_command(*call.split(), file, "-o", file.parent / "out")
    assert run.status == 2 and message in run.err
    assert not (file.parent / "out").exists()
