"""Runs jobs in processes that each have their own CUDA context."""

import multiprocessing
import os
import traceback
from concurrent.futures import ProcessPoolExecutor, as_completed

from tritonir.diagnostics import TritonIRError
from tritonir.runtime.cuda import require_cuda

_SKIPPED = "skipped"


def _attempt(job, item):
    try:
        require_cuda().cuda.synchronize()
    except RuntimeError:  # After a fault, every later call in this process fails too.
        return _SKIPPED
    try:
        return job(item)
    except TritonIRError as error:
        return {"error": str(error)}
    except Exception:
        return {"error": traceback.format_exc()}


def each_result(job, items, workers=None):
    """Yields each item with the dict that `job` gives for it, or with {"error": message}."""
    pending = list(items)
    while pending:
        count = min(len(pending), workers or os.cpu_count())
        with ProcessPoolExecutor(count, multiprocessing.get_context("spawn")) as pool:
            futures = {pool.submit(_attempt, job, item): item for item in pending}
            skipped = []
            for future in as_completed(futures):
                if future.result() == _SKIPPED:
                    skipped.append(futures[future])
                else:
                    yield futures[future], future.result()
        if len(skipped) == len(pending):
            raise TritonIRError("CUDA fails even in a fresh process")
        pending = skipped
