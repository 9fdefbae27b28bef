"""Runs 10,000 small files, every tenth damaged, with 64 descriptors; then a 240 MP mosaic."""

import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

from measure import (
    argument_parser,
    link_copies,
    make_input,
    measure,
    median,
    print_head,
    print_row,
    work_folder,
)


def damage_every_tenth(inputs: Path, whole: bytes, count: int) -> None:
    for i in range(9, count, 10):
        path = inputs / f"{i:05}.dng"
        path.unlink()
        path.write_bytes(whole[: len(whole) * i // (count + 100)])


def peak_mib(process: subprocess.Popen[bytes]) -> float:
    """0 once the process has ended."""
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM"))


def long_batch(imform: Path, folder: Path, count: int) -> None:
    raw = make_input(imform, folder / "small.dng", "320x240")
    inputs, output = link_copies(raw, folder / "in", count), folder / "out"
    damage_every_tenth(inputs, raw.read_bytes(), count)
    early = late = 0.0
    start = time.perf_counter()
    with subprocess.Popen(
        [imform, "raw", inputs, "-o", output, "--format", "jpeg", "--report", folder / "r.json"],
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
    ) as process:
        while process.poll() is None:
            late = max(late, peak_mib(process))
            early = early if (output / "00100.jpg").exists() else late
            time.sleep(0.002)
    wall_s, pictures = time.perf_counter() - start, len(os.listdir(output))
    print_head("Files", "Pictures", "Wall s", "Peak MiB after 100", "Peak MiB at the end")
    print_row(count, pictures, f"{wall_s:.1f}", f"{early:.1f}", f"{late:.1f}")
    if (process.returncode, pictures) != (1, count - count // 10):
        sys.exit(f"expected status 1 and {count - count // 10} pictures")
    shutil.rmtree(inputs)
    shutil.rmtree(output)


def large_mosaic(imform: Path, folder: Path, repeats: int) -> None:
    print_head("Mosaic", "Wall s", "CPU s", "Peak MiB", "Wall over 24 MP", "CPU over 24 MP")
    output, first = folder / "out.png", None
    for size in ("6000x4000", "18974x12650"):
        raw = make_input(imform, folder / f"{size}.dng", size)
        costs = []
        for _ in range(repeats):
            costs.append(measure([imform, "raw", raw, "-o", output, "--device", "cpu"]))
            output.unlink()
        cost = median(costs, "wall_s")
        first = first or cost
        print_row(
            *(size, f"{cost.wall_s:.2f}", f"{cost.cpu_s:.2f}", f"{cost.peak_mib:.0f}"),
            *(f"{cost.wall_s / first.wall_s:.1f}", f"{cost.cpu_s / first.cpu_s:.1f}"),
        )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--count", type=int, default=10000, help="of small files")
    arguments = parser.parse_args()
    with work_folder(arguments.folder) as folder:
        long_batch(arguments.imform, folder, arguments.count)
        large_mosaic(arguments.imform, folder, arguments.repeats)


if __name__ == "__main__":
    main()
