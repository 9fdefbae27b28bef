"""Times --filter on the GPU beside CuPy's filter, on three float planes of 24 megapixels.

    IMFORM_LIBRARY=build/libimform.so PYTHONPATH=app/python python tests/bench/camera_filter.py

imform's time is its `sharpen` row, which also stores the planes as an interleaved picture.
"""

import statistics

import cupy
import imform
import numpy as np
from cupyx.scipy import ndimage

OPTIONS = {"cfa": "RGGB", "white": 4095, "wb": "none", "matrix": np.eye(3), "depth": 32}
REPEATS = 5


def imform_ms(mosaic, taps):
    plan = imform.Developer(**OPTIONS, neutral=True, tone="linear", filter=taps)
    picture, times = plan(mosaic), []
    for _ in range(REPEATS):
        plan(mosaic, out=picture)
        rows = plan.report["files"][0]["stages"]
        times.append(sum(row["ms"] for row in rows if row["name"] == "sharpen"))
    return statistics.median(times), picture


def cupy_ms(planes, taps):
    weights, out, times = cupy.asarray(taps[None]), cupy.empty_like(planes), []
    for _ in range(REPEATS + 1):
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        ndimage.correlate(planes, weights, output=out, mode="mirror")
        end.record()
        end.synchronize()
        times.append(cupy.cuda.get_elapsed_time(start, end))
    return statistics.median(times[1:]), out


def main():
    mosaic = cupy.random.randint(0, 4096, (4000, 6000)).astype(cupy.uint16)
    picture = imform.develop(mosaic, **OPTIONS, neutral=True, tone="linear")
    planes = cupy.ascontiguousarray(picture.transpose(2, 0, 1))
    print("| Taps | imform, ms | CuPy, ms | Largest difference |\n|---|---|---|---|")
    for side in (15, 3, 7):
        taps = np.random.default_rng(side).random((side, side), np.float32) / side**2
        (own, found), (peer, expected) = imform_ms(mosaic, taps), cupy_ms(planes, taps)
        difference = float(abs(found.transpose(2, 0, 1) - expected).max())
        print(f"| {side} x {side} | {own:.2f} | {peer:.2f} | {difference:.1e} |", flush=True)


if __name__ == "__main__":
    main()
