"""The module among threads, signals and processes."""

import multiprocessing
import os
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import imform
import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.unsanitized


@pytest.fixture
def long_job():
    """A plan that works in many steps, and its samples."""
    track = np.linspace((-2, -100, 50), (2, -100, 50), 40_000)
    grid = {"x": (-2, 2, 0.01), "y": (-1, 1, 0.01), "memory": "8M", "device": "cpu"}
    plan = imform.Backprojector(track, freq=(1e10, 1e7), ref_range="origin", **grid)
    return plan, np.ones((len(track), 64), np.complex64)


def was_stopped(plan):
    return plan.report["files"][0].get("error", "").endswith("stopped on request")


def test_threads_agree(mosaic, camera, samples, radar):
    jobs = [
        partial(imform.develop, mosaic, **camera),
        partial(imform.backproject, samples, **radar),
    ]
    with ThreadPoolExecutor(4) as pool:
        results = [pool.submit(job) for job in jobs * 8]
    for job, result in zip(jobs * 8, results, strict=True):
        assert_array_equal(result.result(), job())


def test_python_runs_meanwhile_and_may_cancel(long_job):
    plan, samples = long_job
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(plan, samples)
        while not result.done():  # with no callback, so this runs only if the GIL is free
            plan.cancel()
    assert isinstance(result.exception(), imform.CancelledError)


def test_ctrl_c_stops_the_work(long_job):
    plan, samples = long_job
    main, steps = threading.get_ident(), []

    def interrupt_once(fraction):
        steps.append(fraction)
        if len(steps) == 1:
            signal.pthread_kill(main, signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        plan(samples, progress=interrupt_once)
    signal.signal(signal.SIGINT, before)
    assert was_stopped(plan)
    assert steps[-1] < 1


def test_a_large_grid_is_formed_in_short_steps(radar, capsys):
    track = np.linspace((-2, -100, 50), (2, -100, 50), 4096)
    large = {"positions": track, "x": (-2, 2, 0.002), "y": (-1, 1, 0.002), "threads": 1}
    imform.backproject(
        np.ones((4096, 48), "c8"), explain=True, method="direct", device="cpu", **radar | large
    )
    assert "8 of 512 pulses" in capsys.readouterr().out


def test_progress_may_raise_and_may_not_reenter(mosaic, camera):
    plan, steps = imform.Developer(**camera), []
    with pytest.raises(ZeroDivisionError):
        plan(mosaic, progress=lambda fraction: 1 / 0)
    assert was_stopped(plan)
    with pytest.raises(imform.UsageError, match="busy"):
        plan(mosaic, progress=lambda fraction: plan(mosaic))
    plan(mosaic, progress=steps.append)
    assert steps == [0, 1]


def test_no_array_is_kept_alive(mosaic, camera):
    plan, mosaic = imform.Developer(**camera), mosaic.copy()
    references = [weakref.ref(mosaic), weakref.ref(plan(mosaic))]
    del mosaic
    assert [reference() is None for reference in references] == [True, True]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_after_the_parent_used_openmp(mosaic, camera, method):
    develop = partial(imform.develop, threads=3, device="cpu", **camera)
    mosaic = np.tile(mosaic, (4, 4))
    expected = develop(mosaic)
    assert len(os.listdir("/proc/self/task")) > 3
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert_array_equal(pool.map_async(develop, [mosaic] * 3).get(60), [expected] * 3)
        with pytest.raises(imform.InputError, match=r"missing\.nef"):
            pool.apply_async(develop, ["missing.nef"]).get(60)
