"""Load a model file and run it. A model is an ONNX graph: it holds no code."""

import functools
import hashlib
import os
from pathlib import Path

import cv2
from numpy.typing import NDArray

from retivas.arrays import Floats
from retivas.errors import RetivasError
from retivas.io.devices import CPU, choose_providers

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when ONNX Runtime loads, which is on first use

type ModelPath = str | os.PathLike[str] | None

VESSELS, LANDMARKS, TREES = "vessels", "landmarks", "trees"  # the tasks
FORMAT_VERSION = 3
FORMAT_KEY, TASK_KEY, CLASSES_KEY = "retivas_format", "task", "knows_artery_vein"
UPRIGHT_KEY = "knows_upright_discs"
_MAX_BYTES = 200_000_000


class Model:
    def __init__(self, path: Path, threads: int, device: str) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads, options.log_severity_level = threads, 1, 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        providers = choose_providers(device, onnxruntime.get_available_providers())
        self.content = path.read_bytes()
        try:
            self._session = onnxruntime.InferenceSession(self.content, options, providers=providers)
            metadata = self._session.get_modelmeta().custom_metadata_map
            self.version = int(metadata[FORMAT_KEY])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise RetivasError(f"{path} is not a model written by 'retivas train', or it is damaged") from error
        wanted, _ = providers[0]
        if wanted not in self._session.get_providers():  # ONNX Runtime would go on with the CPU, and only warn
            raise RetivasError(f"ONNX Runtime's {wanted} did not start; check the GPU's driver, or use the device cpu")
        if self.version > FORMAT_VERSION:
            raise RetivasError(f"{path} was written by a newer retivas; upgrade to use it")
        self.task = metadata.get(TASK_KEY, VESSELS)
        self.knows_artery_vein = metadata.get(CLASSES_KEY) == "true"
        self.knows_upright_discs = metadata.get(UPRIGHT_KEY) == "true"

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def __call__(self, *inputs: NDArray) -> list[Floats]:
        """The network's outputs for one picture or graph. Neither they nor the inputs have an axis for the batch."""
        named = {slot.name: values[None] for slot, values in zip(self._session.get_inputs(), inputs, strict=True)}
        return [output[0] for output in self._session.run(None, named)]


def shipped(task: str) -> Path:
    return Path(__file__).parents[1] / "weights" / f"{task}.onnx"


def load_model(path: ModelPath = None, task: str = VESSELS, device: str = CPU) -> Model:
    """The shipped model for a task, or a user's. On the CPU it has as many threads as OpenCV does."""
    file = Path(path or shipped(task))
    if not file.exists():
        raise RetivasError(f"the model {file} does not exist")
    if not file.is_file() or (status := file.stat()).st_size > _MAX_BYTES:
        raise RetivasError(f"{file} is not a model file")
    stamp = status.st_ino, status.st_size, status.st_mtime_ns
    model = _loaded(file.absolute(), max(1, cv2.getNumThreads()), device, stamp)
    if model.task != task:
        raise RetivasError(f"{file} is a model for {model.task}, not for {task}")
    return model


@functools.lru_cache(maxsize=4)
def _loaded(file: Path, threads: int, device: str, stamp: tuple[int, ...]) -> Model:
    """``stamp`` is only part of the key, so that a replaced file is read again."""
    return Model(file, threads, device)
