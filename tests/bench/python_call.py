"""Measures what a call from Python adds to the library's own time, for a 24 MP frame.

    IMFORM_LIBRARY=build/libimform.so PYTHONPATH=app/python python tests/bench/python_call.py

The library's time is the wall time in its report, so for `develop` the release of its buffers
counts as added. With PyTorch and a GPU, frames that stay on the GPU are timed too.
"""

import argparse
import importlib.util
import statistics
import time

import imform
import numpy as np

OPTIONS = {"cfa": "RGGB", "black": 64, "white": 4095, "wb": (2, 1, 1.5), "matrix": np.eye(3)}


def measure(title, call, frames):
    """`call` develops a frame, and returns it with the plan that did."""
    library_ms, added_ms = [], []
    for _ in range(frames + 1):
        start = time.perf_counter()
        picture, plan = call()
        total_ms = (time.perf_counter() - start) * 1e3
        library_ms.append(plan.report["wall_ms"])
        added_ms.append(total_ms - library_ms[-1])
        del picture, plan
    library, added = statistics.median(library_ms[1:]), statistics.median(added_ms[1:])
    print(f"{title:34} library {library:8.3f} ms   added {added:6.3f} ms   {added / library:6.2%}")


def once(mosaic, options):
    """The body of imform.develop, which hides its plan."""
    plan = imform.Developer()
    return plan._form(mosaic, None, None, None, options), plan


def measure_all(place, mosaic, options, frames):
    plan = imform.Developer(**options)
    out = plan(mosaic)
    measure(f"{place}, develop", lambda: once(mosaic, options), frames)
    measure(f"{place}, Developer", lambda: (plan(mosaic), plan), frames)
    measure(f"{place}, Developer with out", lambda: (plan(mosaic, out=out), plan), frames)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cpu", help="for the frames in host memory")
    parser.add_argument("--frames", type=int, default=30)
    arguments = parser.parse_args()
    ramp = np.add.outer(np.arange(4000, dtype="u2"), np.arange(6000, dtype="u2")) // 4
    mosaic = ramp + np.random.default_rng(0).integers(64, 128, ramp.shape, np.uint16)
    measure_all("NumPy", mosaic, OPTIONS | {"device": arguments.device}, arguments.frames)
    torch = importlib.util.find_spec("torch") and importlib.import_module("torch")
    if torch and torch.cuda.is_available():
        measure_all("PyTorch", torch.from_numpy(mosaic).cuda(), OPTIONS, arguments.frames)


if __name__ == "__main__":
    main()
