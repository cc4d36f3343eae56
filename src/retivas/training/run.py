"""A training run from folders to a model file, with validation, checkpoints and resuming."""

import hashlib
import io
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from retivas.errors import RetivasError
from retivas.io.files import write_atomically
from retivas.io.models import TASK_KEY
from retivas.io.tables import to_json
from retivas.training.batches import batches, count_workers
from retivas.training.model_file import to_model_file
from retivas.training.task import Task
from retivas.training.trainer import Trainer


def refuse_to_overwrite(output: Path) -> None:
    if output.exists():
        raise RetivasError(f"{output} already exists; give the new model another name")


class Training:
    """Iterate `steps` to train.

    Each step's patches depend only on the seed and the step's number, so a resumed run equals an unbroken one.
    """

    def __init__(self, task: Task, output: Path, report: Callable[[str], None]) -> None:
        refuse_to_overwrite(output)
        self._output, self._checkpoint = output, output.with_name(f"{output.name}.checkpoint")
        self._preview, self._teacher = (
            output.with_name(f"{output.name}.{role}.onnx") for role in ("so-far", "teacher")
        )
        self._workspace = output.with_name(f".{output.name}.examples")
        self._task, self._recipe, self._report = task, task.recipe, report
        self._notes = {TASK_KEY: task.name, "recipe": to_json(task.recipe.flat()), **task.notes}
        output.parent.mkdir(parents=True, exist_ok=True)

        torch.manual_seed(task.recipe.seed)
        torch.set_flush_denormal(True)  # decayed weights otherwise slow a CPU down many times
        self._trainer = Trainer(task.first_network(), task.recipe, task.is_eight_bit)
        self._fingerprint = self._fingerprint_of_run()
        if self._checkpoint.exists():
            self._resume()
        elif task.start:
            self._validate("Before", task.start)

    def __len__(self) -> int:
        return self._recipe.steps - self._trainer.steps_done

    def steps(self) -> Iterator[float]:
        """Yield each step's loss. The model file appears after the last."""
        try:
            yield from self._learn()
            write_atomically(self._output, self._task.model_file(self._trainer.network, self._notes))
        finally:
            shutil.rmtree(self._workspace, ignore_errors=True)  # it holds copies of the photos
        for leftover in (self._checkpoint, self._preview, self._teacher):
            leftover.unlink(missing_ok=True)
        self._validate("After", self._output)

    def _learn(self) -> Iterator[float]:
        trainer, task, recipe = self._trainer, self._task, self._recipe
        if not trainer.is_polishing:
            task.prepare(None, self._workspace)
            yield from self._learn_until(recipe.first_polish)
        if len(self):
            if trainer.steps_done == recipe.first_polish or not self._teacher.exists():
                self._write_model(self._teacher, trainer.average.module)
            task.prepare(self._teacher, self._workspace)
            yield from self._learn_until(recipe.steps)

    def _learn_until(self, end: int) -> Iterator[float]:
        trainer, task = self._trainer, self._task
        losses: list[float] = []
        for batch in batches(task, range(trainer.steps_done, end), trainer.device, count_workers(trainer.device)):
            losses.append(trainer.step(batch, task.loss))
            if not np.isfinite(losses[-1]):
                raise RetivasError("training diverged; lower matrix_rate and vector_rate")
            if trainer.steps_done % self._recipe.checkpoint_every == 0 and len(self):
                self.save()
                self._validate(f"Step {trainer.steps_done}, loss {np.mean(losses[-100:]):.3f}", self._preview)
            yield losses[-1]

    def _fingerprint_of_run(self) -> str:
        digest = hashlib.sha256(self._recipe.changed({"checkpoint_every": 1}).to_toml().encode())
        for path in filter(None, [self._task.start, *self._task.files]):
            digest.update(path.read_bytes())
        return digest.hexdigest()

    def save(self) -> None:
        state = io.BytesIO()
        torch.save({"fingerprint": self._fingerprint, **self._trainer.state()}, state)
        write_atomically(self._checkpoint, state.getvalue())
        self._write_model(self._preview, self._trainer.average.module)

    def _resume(self) -> None:
        try:
            state = torch.load(self._checkpoint, map_location="cpu", weights_only=True)  # tensors and numbers only
            is_same_run = state["fingerprint"] == self._fingerprint
        except Exception as error:
            raise RetivasError(f"{self._checkpoint} is damaged; delete it to start again") from error
        if not is_same_run:
            raise RetivasError(
                f"{self._checkpoint} is from other photos or settings. To resume, give the same folders, --steps, "
                "--start and --recipe as before; to start anew, choose another -o"
            )
        self._trainer.restore(state)
        self._report(f"Resuming after step {self._trainer.steps_done}")

    def _write_model(self, path: Path, network: Any) -> None:
        write_atomically(path, to_model_file(network, self._notes))

    def _validate(self, title: str, model: Path) -> None:
        self._report(
            f"{title}: {'; '.join(self._task.judge(model)) or 'not scored, as no photos with masks are held out'}"
        )
