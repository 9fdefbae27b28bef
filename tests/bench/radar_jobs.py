"""Times whole radar jobs, from file to file, beside FastSAR where it is installed.

A and B are simulated spotlight collections with the sizes of two of Umbra's open ones. The strip is
40,000 pulses under a beam of 3 degrees. All the inputs together take 10 GB.
"""

import argparse
import importlib.util
import json
import math
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from measure import Command, argument_parser, measure, median, print_head, print_row, work_folder

STRIP_PULSES, STRIP_RANGE = 40000, 50e3
FASTSAR = """
import sys, fastsar, numpy
formed = fastsar.form_cphd(sys.argv[1], spacing=(0.5, 0.5), extent=(6103.5, 4404))
numpy.save(sys.argv[2], formed["image"])
"""


@dataclass(frozen=True)
class Workload:
    input: str
    simulated: str
    options: str
    output: str


WORKLOADS = {
    "A": Workload(
        "a.cphd",
        "--range 738e3 --resolution 0.62 --pulses 15186 --samples 14399",
        "--x -3051.5:3051.5:0.5 --y -2202:2201.5:0.5",
        "a.npy",
    ),
    "B": Workload(
        "b.cphd",
        "--range 770e3 --resolution 0.5 --pulses 23178 --samples 32768",
        "--x -4108:4107.605:0.395 --y -4108:4107.605:0.395",
        "b.tif",
    ),
    "strip": Workload(
        "strip.npy",
        f"--pulses {STRIP_PULSES} --samples 4096",
        "--freq 9.3e9:146484.375 --beam 3 --x -2500:2499.75:0.25 --y -625:624.75:0.25",
        "strip.tif",
    ),
}
CASES = {
    "A": ("A", ""),
    "A-direct": ("A", "--method direct"),
    "A-factorized": ("A", "--method factorized"),
    "A-cpu": ("A", "--device cpu"),
    "B": ("B", ""),
    "B-1G": ("B", "--memory 1G"),
    "B-1G-host": ("B", "--memory 1G --gpu-memory 40G"),
    "strip": ("strip", ""),
    "strip-direct": ("strip", "--method direct"),
}


def simulate(imform: Path, workload: Workload, folder: Path) -> Path:
    path = folder / workload.input
    if not path.exists():
        scene = ["--scene", "points", "--target", "0,0", *workload.simulated.split()]
        measure([imform, "simulate", "sar", "-o", path, *scene])
    return path


def straight_track(folder: Path) -> Command:
    """Only the geometry decides the time, so the strip borrows the samples of a spotlight."""
    side = STRIP_RANGE / math.sqrt(2)
    rows = (f"{0.2 * (pulse - STRIP_PULSES / 2)},{-side},{side}\n" for pulse in range(STRIP_PULSES))
    (folder / "track.csv").write_text("".join(rows))
    return ["--positions", folder / "track.csv", "--ref-range", str(STRIP_RANGE)]


def time_case(name: str, settings: argparse.Namespace, folder: Path) -> None:
    workload = WORKLOADS[CASES[name][0]]
    output, report = folder / workload.output, folder / "report.json"
    command = [
        settings.imform,
        "sar",
        simulate(settings.imform, workload, settings.inputs or folder),
    ]
    command += [
        *workload.options.split(),
        *CASES[name][1].split(),
        "-o",
        output,
        "--report",
        report,
    ]
    if workload is WORKLOADS["strip"]:
        command += straight_track(folder)
    runs = []
    for _ in range(settings.repeats):
        runs.append((measure(command), json.loads(report.read_text())["files"][0]))
        output.unlink()
        report.unlink()
    cost = median([cost for cost, _ in runs], "wall_s")
    record = next(record for other, record in runs if other is cost)
    rows = ", ".join(f"{row['name']} {row['ms']:.0f}" for row in record["stages"])
    print_row(name, f"{cost.wall_s:.2f}", f"{cost.peak_mib:.0f}", record["method"], rows)


def time_warm_python(repeats: int) -> None:
    """A's sizes and geometry, from an array in host memory to another."""
    import imform
    import numpy as np

    side = 738e3 / math.sqrt(2)
    track = np.linspace((-9295, -side, side), (9295, -side, side), 15186)
    samples = np.full((15186, 14399), 1, np.complex64)
    out = np.empty((8808, 12207), np.complex64)
    grid = {"x": (-3051.5, 3051.5, 0.5), "y": (-2202, 2201.5, 0.5)}
    plan = imform.Backprojector(track, freq=(9.429e9, 23745.0), ref_range="origin", **grid)
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        plan(samples, out=out)
        times.append(time.perf_counter() - start)
    print_row("A-python", f"{statistics.median(times[1:]):.3f}", "", "", "")


def time_fastsar(settings: argparse.Namespace, folder: Path) -> None:
    if not importlib.util.find_spec("fastsar"):
        print_row("A-fastsar", "skipped: pip install 'fastsar[cuda,io]'", "", "", "")
        return
    source = simulate(settings.imform, WORKLOADS["A"], settings.inputs or folder)
    command: Command = [sys.executable, "-c", FASTSAR, source, folder / "peer.npy"]
    measure(command)  # The first run compiles its kernels.
    cost = median([measure(command) for _ in range(settings.repeats)], "wall_s")
    print_row("A-fastsar", f"{cost.wall_s:.2f}", f"{cost.peak_mib:.0f}", "", "")


def main() -> None:
    names = [*CASES, "A-python", "A-fastsar"]
    parser = argument_parser(__doc__)
    parser.add_argument("--case", action="append", choices=names, help="by default all")
    parser.add_argument("--inputs", type=Path, help="a folder that keeps the inputs between runs")
    settings = parser.parse_args()
    print_head("Case", "Seconds", "Peak MiB", "Method", "Stages, ms")
    with work_folder(settings.folder) as folder:
        for name in settings.case or names:
            if name == "A-python":
                time_warm_python(settings.repeats)
            elif name == "A-fastsar":
                time_fastsar(settings, folder)
            else:
                time_case(name, settings, folder)


if __name__ == "__main__":
    main()
