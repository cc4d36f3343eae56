"""Share work out over processes or a cluster, one thread for each piece, and outlive the workers that die."""

import faulthandler
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice

import cv2

from retivas.errors import RetivasError

_ITEMS_WORTH_A_WORKER = 4
_MOST_ON_WINDOWS = 61  # processes that its ProcessPoolExecutor can wait for
_LONGEST_ITEM = 900  # seconds, after which a worker is taken to hang


@dataclass(frozen=True)
class _Workers:
    executor: Executor
    size: Callable[[], int]
    deaths: tuple[type[BaseException], ...] = (BrokenExecutor,)


class WorkerDied(Exception):
    """An item killed its worker, also when it ran alone."""


type Batch[Item, Result] = Sequence[tuple[Item, Result | WorkerDied]]


@dataclass
class WorkerPool[Item, Result]:
    """``jobs`` is the number of cores, by default all that pay for their start; ``scheduler`` is a Dask address."""

    work: Callable[[Item], Result]
    jobs: int | None = None
    scheduler: str | None = None
    isolates: bool = False  # even a single item, which otherwise runs in this process
    notify: Callable[[str], None] = logging.getLogger("retivas").warning

    def in_batches(self, items: Iterable[Item], count: int) -> Generator[Batch[Item, Result]]:
        """Each batch has what finished since the last. Few items are in flight, so memory does not grow with them."""
        if count <= 1 and not (count and (self.scheduler or self.isolates)):
            yield from ([(item, _alone(self.work, item))] for item in items)
            return
        waiting = iter(items)
        while suspects := (yield from self._drain(count_workers(self.jobs, count), waiting, None)):
            while suspects:  # one at a time, to learn which is to blame
                rest = iter(suspects)
                for item in (yield from self._drain(1, rest, 1)):
                    yield [(item, WorkerDied())]
                suspects = list(rest)

    def in_order(self, items: Sequence[Item]) -> Iterator[Result]:
        done: dict[int, Result | WorkerDied] = {}
        numbered = WorkerPool(partial(_second, self.work), self.jobs, self.scheduler)
        with closing(numbered.in_batches(enumerate(items), len(items))) as batches:
            for turn in range(len(items)):
                while turn not in done:
                    done |= {index: result for (index, _), result in next(batches)}
                if isinstance(result := done.pop(turn), WorkerDied):
                    raise RetivasError("a worker process died, perhaps for lack of memory; try a smaller --jobs")
                yield result

    def _drain(
        self, jobs: int, waiting: Iterator[Item], limit: int | None
    ) -> Generator[Batch[Item, Result], None, list[Item]]:
        """Work until the items run out or a worker dies. Returns the items that were in flight then."""
        opened: AbstractContextManager[_Workers] = _cluster(self.scheduler) if self.scheduler else _processes(jobs)
        task = partial(_alone if self.scheduler else _watched, self.work)
        flying: dict[Future[Result], Item] = {}
        lost: list[Item] = []
        with opened as workers:
            had_workers = True
            while True:
                size = workers.size()
                if had_workers and not size:
                    self.notify(
                        f"The scheduler at {self.scheduler} has no workers. Waiting for `dask worker` to start one"
                    )
                had_workers, room = bool(size), (limit or 2 * max(1, size)) - len(flying)
                for item in islice(waiting, 0 if lost else max(0, room)):
                    try:
                        flying[workers.executor.submit(task, item)] = item
                    except workers.deaths:
                        lost.append(item)
                if not flying:
                    return lost
                done = wait(flying, timeout=10, return_when=FIRST_COMPLETED).done
                died = {future for future in done if isinstance(future.exception(), workers.deaths)}
                lost += map(flying.pop, died)
                yield [(flying.pop(future), future.result()) for future in done - died]


def count_workers(jobs: int | None, items: int) -> int:
    wanted = jobs or max(1, min(cv2.getNumberOfCPUs(), items // _ITEMS_WORTH_A_WORKER))
    return min(wanted, items, _MOST_ON_WINDOWS if sys.platform == "win32" else items)


@contextmanager
def _processes(jobs: int) -> Iterator[_Workers]:
    others = set(multiprocessing.active_children())
    executor = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), initializer=_start_worker)
    try:
        for probe in [executor.submit(int) for _ in range(jobs)]:
            if probe.exception():
                raise RetivasError(
                    'the worker processes did not start. A script must do its work under `if __name__ == "__main__":`'
                )
        yield _Workers(executor, lambda: jobs)
    finally:
        try:
            executor.shutdown(cancel_futures=True)
        except KeyboardInterrupt:  # an interrupted shutdown leaves its workers waiting, and Python's exit with them
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


@contextmanager
def _cluster(address: str) -> Iterator[_Workers]:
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
            yield _Workers(
                client.get_executor(pure=False),
                lambda: sum(client.nthreads().values()),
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


def _alone[Item, Result](work: Callable[[Item], Result], item: Item) -> Result:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)  # the networks follow
    try:
        return work(item)
    finally:
        if multiprocessing.parent_process() is None and threading.current_thread() is threading.main_thread():
            cv2.setNumThreads(threads)


def _watched[Item, Result](work: Callable[[Item], Result], item: Item) -> Result:
    faulthandler.dump_traceback_later(_LONGEST_ITEM, exit=True)
    try:
        return _alone(work, item)
    finally:
        faulthandler.cancel_dump_traceback_later()


def _second[Item, Result](work: Callable[[Item], Result], pair: tuple[int, Item]) -> Result:
    return work(pair[1])
