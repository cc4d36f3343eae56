"""Spread work over processes or a cluster, one thread for each piece, and outlive the workers that die."""

import faulthandler
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Generic, TypeVar

import cv2

from retivas.errors import RetivasError

Item = TypeVar("Item")
Result = TypeVar("Result")

_ITEMS_WORTH_A_WORKER = 4
_LONGEST_ITEM = 900  # seconds, after which a worker is taken to hang


@dataclass(frozen=True)
class Pool:
    executor: Executor
    size: Callable[[], int]
    deaths: tuple[type[BaseException], ...] = (BrokenExecutor,)


class WorkerDied(Exception):
    """An item killed its worker, also when it ran alone."""


@dataclass
class WorkerPool(Generic[Item, Result]):
    """``jobs`` is the number of cores, by default all that pay for their start; ``scheduler`` is a Dask address."""

    work: Callable[[Item], Result]
    jobs: int | None = None
    scheduler: str | None = None
    isolates: bool = False  # even a single item, which otherwise runs in this process

    def as_finished(self, items: Sequence[Item]) -> Generator[tuple[Item, Result | WorkerDied], None, None]:
        """Few items are in flight at a time, so memory does not grow with their number."""
        if len(items) <= 1 and not (items and (self.scheduler or self.isolates)):
            yield from ((item, _alone(self.work, item)) for item in items)
            return
        jobs = min(self.jobs or max(1, min(cv2.getNumberOfCPUs(), len(items) // _ITEMS_WORTH_A_WORKER)), len(items))
        waiting = iter(items)
        while suspects := (yield from self._drain(jobs, waiting, None)):
            while suspects:  # one at a time, to learn which is to blame
                rest = iter(suspects)
                for item in (yield from self._drain(1, rest, 1)):
                    yield item, WorkerDied()
                suspects = list(rest)

    def in_order(self, items: Sequence[Item]) -> Iterator[Result]:
        done: dict[int, Result | WorkerDied] = {}
        numbered = WorkerPool(partial(_second, self.work), self.jobs, self.scheduler).as_finished(
            list(enumerate(items))
        )
        for turn in range(len(items)):
            while turn not in done:
                (index, _), done[index] = next(numbered)
            if isinstance(result := done.pop(turn), WorkerDied):
                raise RetivasError("a worker process died, perhaps for lack of memory; try a smaller --jobs")
            yield result
        numbered.close()

    def _drain(
        self, jobs: int, waiting: Iterator[Item], limit: int | None
    ) -> Generator[tuple[Item, Result], None, list[Item]]:
        """Work until the items run out or a worker dies. Returns the items that were in flight then."""
        opened: AbstractContextManager[Pool] = _cluster(self.scheduler) if self.scheduler else _processes(jobs)
        task = partial(_alone if self.scheduler else _watched, self.work)
        flying: dict[Future[Result], Item] = {}
        lost: list[Item] = []
        with opened as pool:
            while True:
                for item in islice(waiting, 0 if lost else max(0, (limit or 2 * pool.size()) - len(flying))):
                    try:
                        flying[pool.executor.submit(task, item)] = item
                    except pool.deaths:
                        lost.append(item)
                if not flying:
                    return lost
                for future in wait(flying, timeout=10, return_when=FIRST_COMPLETED).done:
                    item = flying.pop(future)
                    if isinstance(future.exception(), pool.deaths):
                        lost.append(item)
                    else:
                        yield item, future.result()


@contextmanager
def _processes(jobs: int) -> Iterator[Pool]:
    executor = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), initializer=_start_worker)
    try:
        for probe in [executor.submit(int) for _ in range(jobs)]:
            if probe.exception():
                raise RetivasError(
                    'the worker processes did not start. A script must do its work under `if __name__ == "__main__":`'
                )
        yield Pool(executor, lambda: jobs)
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
    try:
        import distributed
    except ImportError as error:
        raise RetivasError('--scheduler needs the extra "cluster": in a clone, run pip install ".[cluster]"') from error
    try:
        client = distributed.Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RetivasError(f"no Dask scheduler answers at {address}") from error
    try:
        with client:
            yield Pool(
                client.get_executor(pure=False),
                lambda: max(1, sum(client.nthreads().values())),
                (distributed.KilledWorker,),
            )
    except (distributed.CancelledError, distributed.comm.CommClosedError) as error:
        raise RetivasError(f"the scheduler at {address} was lost; the same command finishes the rest") from error


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports Ctrl-C, once
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """Or a killed run's workers would go on writing under the next run."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _alone(work: Callable[[Item], Result], item: Item) -> Result:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)  # the networks follow
    try:
        return work(item)
    finally:
        if multiprocessing.parent_process() is None and threading.current_thread() is threading.main_thread():
            cv2.setNumThreads(threads)


def _watched(work: Callable[[Item], Result], item: Item) -> Result:
    faulthandler.dump_traceback_later(_LONGEST_ITEM, exit=True)
    try:
        return _alone(work, item)
    finally:
        faulthandler.cancel_dump_traceback_later()


def _second(work: Callable[[Item], Result], pair: tuple[int, Item]) -> Result:
    return work(pair[1])
