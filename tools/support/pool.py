"""Runs jobs in child processes, so that one that crashes or hangs costs only its own result."""

import multiprocessing
import os
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from queue import SimpleQueue
from typing import NamedTuple

from tritonir.diagnostics import TritonIRError


class Failed(NamedTuple):
    """Stands for the result of a job that raised, crashed or ran out of time."""

    message: str


def each_result(job, items, workers=None, seconds=None):
    """Yields each item, in order, with `job(item)` or a `Failed`."""
    items = list(items)
    count = max(1, min(len(items), workers or os.cpu_count()))
    workers, idle = [Worker() for _ in range(count)], SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def attempt(item):
        worker = idle.get()
        try:
            return worker.run(job, item, seconds)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(count)
    try:
        yield from zip(items, threads.map(attempt, items), strict=True)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.stop()


def all_results(job, items, workers=None):
    """Yields each `job(item)`, in order. A failure ends the tool."""
    for item, result in each_result(job, items, workers):
        if isinstance(result, Failed):
            sys.exit(f"{item}: {result.message}")
        yield result


class Worker:
    """One child process. It starts with its first job, and again after a failure."""

    def __init__(self):
        self._pool = self._process = None

    def run(self, job, item, seconds=None):
        if self._pool is None:
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            self._process = self._pool.submit(os.getpid).result()
        try:
            return self._pool.submit(job, item).result(seconds)
        except TritonIRError as error:
            failure = Failed(str(error))
        except BrokenProcessPool:
            failure, self._process = Failed("the process crashed"), None
        except TimeoutError:
            failure = Failed(f"no result after {seconds} s")
        except Exception:
            failure = Failed(traceback.format_exc())
        # After a fault on a GPU, every later call in that process fails too.
        self.stop()
        return failure

    def stop(self):
        for child in multiprocessing.active_children():
            if child.pid == self._process:
                child.kill()
        if self._pool:
            self._pool.shutdown()
        self._pool = self._process = None
