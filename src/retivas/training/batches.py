"""The batches of a run of steps, as tensors on the device that trains."""

import sys
from collections.abc import Iterator

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from retivas.training.task import Task

_MOST_WORKERS = 16


class _Steps(Dataset[list[Tensor]]):
    def __init__(self, task: Task) -> None:
        self._task = task

    def __getitem__(self, step: int) -> list[Tensor]:
        items = self._task.draw(step, self._task.recipe.rng(step))
        return [torch.from_numpy(np.stack(part)) for part in zip(*items, strict=True)]


def count_workers(device: torch.device) -> int:
    """A GPU learns from patches ten times as fast as one core draws them. The workers share the examples by forking."""
    return min(cv2.getNumberOfCPUs() - 1, _MOST_WORKERS) if device.type == "cuda" and sys.platform == "linux" else 0


def batches(task: Task, steps: range, device: torch.device, workers: int) -> Iterator[list[Tensor]]:
    loader = DataLoader(
        _Steps(task),
        batch_size=None,
        sampler=steps,
        num_workers=workers,
        pin_memory=device.type == "cuda",
        multiprocessing_context="fork" if workers else None,
        worker_init_fn=lambda _: cv2.setNumThreads(0),  # with 1, OpenCV would wait for threads that the fork left
    )
    for batch in loader:
        yield [part.to(device, non_blocking=True) for part in batch]
