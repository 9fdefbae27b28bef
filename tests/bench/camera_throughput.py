"""Times long batches of compressed camera files, and a 4K stream, as whole processes."""

import json
import os
import random
import shutil
import struct
from pathlib import Path

from measure import Cost, argument_parser, measure, median, print_head, print_row, work_folder

# Each has an input, a number of files, and options.
CASES = {
    "dng": ("large.dng", 1000, "--format jpeg --device gpu"),
    "dng-auto": ("large.dng", 1000, "--format jpeg"),
    "dng-4-threads": ("large.dng", 1000, "--format jpeg --device gpu --threads 4"),
    "dng-4-gb": ("large.dng", 1000, "--format jpeg --device gpu --gpu-memory 3G"),
    "png": ("large.dng", 300, "--format png --device gpu"),
    "nef": ("large.nef", 1000, "--format jpeg --device gpu"),
    "cr2": ("large.cr2", 1000, "--format jpeg --device gpu"),
    "real": ("real", 3000, "--format jpeg --device gpu"),
    "real-auto": ("real", 3000, "--format jpeg"),
    "real-cpu": ("real", 500, "--format jpeg --device cpu"),
}
STREAM_FRAMES, FRAMES_A_FILE = 300, 10
STREAM_OPTIONS = "--format rgb --size 3840x2160 --packing u16le --cfa RGGB --white 4095"
BUS_BYTES_A_SECOND = 63e9  # PCIe 5.0 x16 carries this much each way.
COPIES_BYTES = 600e6  # Distinct copies of so many bytes do not fit into a processor's cache.


def make_batch(source: Path, folder: Path, count: int) -> Path:
    folder.mkdir()
    paths = [folder / f"{i:05}{source.suffix}" for i in range(count)]
    copies = int(COPIES_BYTES / source.stat().st_size) + 1
    for i, path in enumerate(paths):
        if i < copies:
            shutil.copyfile(source, path)
        else:
            os.link(paths[i % copies], path)
    return folder


def prepare(imform: Path, folder: Path, name: str, real: Path) -> Path:
    """Returns the case's folder of inputs. Those that are there already are used again."""
    kind, count, _ = CASES[name]
    source, inputs = real if kind == "real" else folder / kind, folder / f"{count}-{kind}.in"
    if not source.exists():
        storage = ["--storage", "lossless"] if source.suffix == ".dng" else []
        scene = ["--size", "6000x4000", "--noise", "1", *storage]
        measure([imform, "simulate", "raw", *scene, "-o", source])
    return inputs if inputs.exists() else make_batch(source, inputs, count)


def run_batch(imform: Path, inputs: Path, name: str, repeats: int) -> None:
    _, count, options = CASES[name]
    output, report = inputs.with_name("out"), inputs.with_name("report.json")
    reports: dict[Cost, str] = {}
    for _ in range(repeats):
        cost = measure([imform, "raw", inputs, "-o", output, "--report", report, *options.split()])
        reports[cost] = report.read_text()
        shutil.rmtree(output)
    cost = median(list(reports), "wall_s")
    facts = json.loads(reports[cost])
    rows = [row for file in facts["files"] for row in file["stages"]]
    busiest_way = max(
        sum(row["amount"] for row in rows if row["name"] == way) for way in ("upload", "download")
    )
    kernels_ms = sum(row["ms"] for row in rows if row["name"].startswith("linearize"))
    print_row(
        *(name, count, f"{cost.wall_s:.2f}", f"{count / cost.wall_s:.0f}"),
        f"{facts['summary']['steady_files_per_s']:.0f}",
        f"{busiest_way / cost.wall_s / BUS_BYTES_A_SECOND:.0%}",
        *(f"{kernels_ms / count:.3f}", f"{cost.peak_mib:.0f}", facts["summary"]["bound_by"]),
    )


def run_stream(imform: Path, folder: Path, repeats: int) -> None:
    frames = folder / "frames.raw"
    noise = struct.pack("<9973H", *random.choices(range(900, 1000), k=9973))
    size = 2 * 3840 * 2160
    frames.write_bytes((noise * (size // len(noise) + 1))[:size] * FRAMES_A_FILE)
    script = f'cat "$@" | "$0" raw - -o - {STREAM_OPTIONS} --device gpu | cat >/dev/null'
    inputs = [frames] * (STREAM_FRAMES // FRAMES_A_FILE)
    command: list[str | Path] = ["bash", "-o", "pipefail", "-c", script, imform, *inputs]
    cost = median([measure(command) for _ in range(repeats)], "wall_s")
    rate = f"{STREAM_FRAMES / cost.wall_s:.0f}"
    print_row("stream", STREAM_FRAMES, f"{cost.wall_s:.2f}", rate, *[""] * 5)


def main() -> None:
    parser = argument_parser(__doc__)
    names = [*CASES, "stream"]
    parser.add_argument("--case", nargs="+", choices=names, default=names)
    parser.add_argument("--real", type=Path, help="a camera's own file, such as nikon_d2h.nef")
    arguments = parser.parse_args()
    print_head(
        *("Case", "Files", "Wall s", "Files/s", "Steady files/s", "Of the bus"),
        *("Kernels, ms a file", "Peak MiB", "Bound"),
    )
    with work_folder(arguments.folder) as folder:
        for name in arguments.case:
            if name == "stream":
                run_stream(arguments.imform, folder, arguments.repeats)
            elif CASES[name][0] == "real" and not arguments.real:
                print(f"Skipped: {name}, for want of --real")
            else:
                inputs = prepare(arguments.imform, folder, name, arguments.real)
                run_batch(arguments.imform, inputs, name, arguments.repeats)


if __name__ == "__main__":
    main()
