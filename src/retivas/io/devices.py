"""Where the networks run: on the CPU, or on a GPU through one of ONNX Runtime's providers."""

from retivas.errors import RetivasError

CPU, GPU = DEVICES = "cpu", "gpu"
type Provider = tuple[str, dict[str, str]]  # its name and its options

_CPU_PROVIDER: Provider = ("CPUExecutionProvider", {})
_GPU_PROVIDERS: list[Provider] = [
    ("CUDAExecutionProvider", {"use_tf32": "0"}),  # TF32 keeps only 10 bits, and calibres must match the CPU's
    ("MIGraphXExecutionProvider", {}),
    ("ROCMExecutionProvider", {}),
    ("DmlExecutionProvider", {}),
]


def check_device_name(device: str) -> None:
    if device not in DEVICES:
        raise RetivasError(f"unknown device '{device}'; the choices are {', '.join(DEVICES)}")


def choose_providers(device: str, available: list[str]) -> list[Provider]:
    """In order of preference. The CPU comes last, for any step that a GPU's provider lacks."""
    check_device_name(device)
    if device == CPU:
        return [_CPU_PROVIDER]
    for name, options in _GPU_PROVIDERS:
        if name in available:
            return [(name, options), _CPU_PROVIDER]
    raise RetivasError(
        "the device gpu needs an ONNX Runtime with a GPU provider, and this one has none; "
        "install onnxruntime-gpu in place of onnxruntime, or use the device cpu"
    )
