"""Spread work over processes, one thread each."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")

_ITEMS_WORTH_A_WORKER = 25  # starting one costs about as much as this many small photos


def map_in_order(work: Callable[[Item], Result], items: Sequence[Item], jobs: int | None) -> Iterator[Result]:
    """Apply ``work`` on ``jobs`` cores; by default on as many as pay for their start."""
    if jobs is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        jobs = min(cores, len(items) // _ITEMS_WORTH_A_WORKER)
    jobs = min(jobs, len(items))
    if jobs <= 1:
        cv2.setNumThreads(1)
        yield from map(work, items)
        return
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), initializer=_start_worker) as executor:
        yield from map_bounded(executor, work, items, in_flight=2 * jobs)


def map_bounded(
    executor: Executor, work: Callable[[Item], Result], items: Iterable[Item], in_flight: int
) -> Iterator[Result]:
    """Like ``executor.map``, but with few items submitted at a time, so memory does not grow with their number."""
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(executor.submit(work, item))
        if len(pending) >= in_flight:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _start_worker() -> None:
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports Ctrl-C, once
