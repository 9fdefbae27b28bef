"""Times imform-mpi on 1 to 16 single-thread ranks, for a camera batch and a radar job on the CPU.

Speed-up is throughput over that of plain imform on one thread. The work grows with the ranks, so
that every run takes about as long; --same-job gives every run the work of the largest instead.
Beside each run, as many separate imform processes share the same work without a word between
them. Their speed-up is the most that this machine allows. It takes about a minute, and needs
imform-mpi beside imform, and an mpirun that will start so many ranks.
"""

import argparse
import json
import shlex
import shutil
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from measure import (
    Command,
    argument_parser,
    link_copies,
    make_input,
    measure,
    print_head,
    print_row,
    work_folder,
)

ONE_THREAD = ["--device", "cpu", "--threads", "1", "--quiet"]
RADAR_SIDE = 1024


@dataclass(frozen=True)
class Job:
    title: str
    unit: str
    amount: float  # of one portion, in `unit`
    # The arguments for so many portions from a first one, with all outputs in a new folder.
    arguments: Callable[[int, int, Path], Command]


def camera_job(options: argparse.Namespace, folder: Path) -> Job:
    source = make_input(options.imform, folder / "frame.dng", options.size)

    def arguments(_first: int, count: int, place: Path) -> Command:
        inputs = link_copies(source, place / "in", count * options.files)
        return ["raw", inputs, "-o", place / "out", "--format", "jpeg"]

    title = f"Camera: {options.files} DNG files of {options.size} a portion, to JPEG"
    return Job(title, "files", options.files, arguments)


def radar_job(options: argparse.Namespace, folder: Path) -> Job:
    echoes, pulses = folder / "echoes.cphd", options.pulses
    shape = ["--pulses", str(pulses * max(options.ranks)), "--samples", "512", "--range", "200e3"]
    measure([options.imform, "simulate", "sar", "--scene", "points", *shape, "-o", echoes])
    axis = f"-128:{-128 + (RADAR_SIDE - 1) / 4}:0.25"

    def arguments(first: int, count: int, place: Path) -> Command:
        part = f"{first * pulses}:{(first + count) * pulses}"
        # The factorized method would finish a portion in less time than MPI takes to start.
        how = ["--pulses", part, "--x", axis, "--y", axis, "--method", "direct"]
        return ["sar", echoes, *how, "-o", place / "a.npy"]

    title = f"Radar: {pulses} pulses of 512 samples a portion, onto {RADAR_SIDE} x {RADAR_SIDE}"
    return Job(title, "Gbp", pulses * RADAR_SIDE**2 / 1e9, arguments)


def time_separately(imform: Path, job: Job, processes: int, portions: int, folder: Path) -> float:
    commands = []
    for i in range(processes):
        first, end = i * portions // processes, (i + 1) * portions // processes
        (folder / str(i)).mkdir(parents=True)
        commands.append([imform, *job.arguments(first, end - first, folder / str(i)), *ONE_THREAD])
    start = time.perf_counter()
    with ThreadPoolExecutor(processes) as pool:
        list(pool.map(measure, commands))
    seconds = time.perf_counter() - start
    shutil.rmtree(folder)
    return seconds


def time_ranks(launch: Command, job: Job, portions: int, folder: Path) -> tuple[float, float]:
    """Seconds from mpirun's start to its end, and for the job alone."""
    folder.mkdir()
    report = folder / "report.json"
    cost = measure([*launch, *job.arguments(0, portions, folder), *ONE_THREAD, "--report", report])
    job_s = json.loads(report.read_text())["wall_ms"] / 1e3
    shutil.rmtree(folder)
    return cost.wall_s, job_s


def print_scaling(options: argparse.Namespace, job: Job, folder: Path) -> None:
    print(f"\n{job.title}")
    print_head(
        *("Ranks", "Portions", "Seconds", f"{job.unit}/s", "Speed-up", "Without MPI's start"),
        *("Separate processes", "Share of their speed"),
    )
    portion_s = 0.0
    for ranks in sorted({1, *options.ranks}):
        portions = max(options.ranks) if options.same_job else ranks
        launch = [*shlex.split(options.mpirun), "-n", str(ranks), f"{options.imform}-mpi"]
        trials = [
            (
                time_separately(options.imform, job, ranks, portions, folder),
                *time_ranks(launch, job, portions, folder),
            )
            for _ in range(options.repeats)
        ]
        separate_s, whole_s, job_s = map(statistics.median, zip(*trials, strict=True))
        portion_s = portion_s or separate_s / portions
        speed_ups = [f"{portions * portion_s / s:.2f}x" for s in (whole_s, job_s, separate_s)]
        rate = f"{portions * job.amount / whole_s:.2f}"
        print_row(
            ranks, portions, f"{whole_s:.2f}", rate, *speed_ups, f"{separate_s / whole_s:.0%}"
        )


def main() -> None:
    jobs = {"camera": camera_job, "radar": radar_job}
    parser = argument_parser(__doc__)
    parser.set_defaults(repeats=1)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2, 4, 8, 16])
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=list(jobs))
    parser.add_argument("--mpirun", default="mpirun --bind-to none", help="with its options")
    parser.add_argument("--same-job", action="store_true")
    parser.add_argument("--size", default="4000x3000", help="of a camera frame")
    parser.add_argument("--files", type=int, default=11, help="in a portion")
    parser.add_argument("--pulses", type=int, default=1536, help="in a portion")
    options = parser.parse_args()
    with work_folder(options.folder) as folder:
        for name in options.jobs:
            print_scaling(options, jobs[name](options, folder), folder / "run")


if __name__ == "__main__":
    main()
