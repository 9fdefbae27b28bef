"""Threads that make the library's calls, while their callers wait.

A waiting caller can take a signal, such as Ctrl-C, at any time, and keeps its current GPU. gcc's
OpenMP hangs on the thread that a forked process inherits, but works on a new one.
"""

import atexit
import os
import threading
from collections.abc import Callable
from queue import SimpleQueue
from weakref import WeakSet


class _Job:
    def __init__(self, work: Callable[[], None]) -> None:
        self.work = work
        self.error: BaseException | None = None
        self.done = False
        self.running = threading.Lock()
        self.running.acquire()


# The last to finish is the next to start, so its OpenMP threads and its caches are warm.
_idle: list[SimpleQueue[_Job]] = []
os.register_at_fork(after_in_child=_idle.clear)
# Those that nobody waits for.
_posted: WeakSet[_Job] = WeakSet()
os.register_at_fork(after_in_child=_posted.clear)


def _serve(jobs: SimpleQueue[_Job]) -> None:
    while True:
        job = jobs.get()
        try:
            job.work()
        except BaseException as error:
            job.error = error
        del job.work  # or it would keep the caller's arrays alive
        _idle.append(jobs)
        job.done = True
        job.running.release()
        del job


def _take() -> SimpleQueue[_Job]:
    try:
        return _idle.pop()
    except IndexError:
        jobs: SimpleQueue[_Job] = SimpleQueue()
        threading.Thread(target=_serve, args=(jobs,), name="imform", daemon=True).start()
        return jobs


def call(work: Callable[[], None], cancel: Callable[[], None]) -> None:
    """Waits for `work`. If that is interrupted, it waits for `cancel` to take effect."""
    job, worker = _Job(work), _take()
    try:
        worker.put(job)
        job.running.acquire()
    except BaseException:
        while not job.done:
            cancel()  # again and again, since the work may not have begun
            job.running.acquire(timeout=0.02)
        raise
    if job.error:
        try:
            raise job.error
        finally:
            job.error = None


def post(work: Callable[[], None]) -> None:
    """For finalizers, which may neither wait nor start a thread."""
    try:
        worker = _idle.pop()
    except IndexError:
        work()
        return
    job = _Job(work)
    _posted.add(job)
    worker.put(job)


@atexit.register
def _await_posted() -> None:
    """CUDA must not be torn down under them."""
    for job in list(_posted):
        job.running.acquire()
