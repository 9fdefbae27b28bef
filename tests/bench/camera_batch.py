"""Times batches to JPEG, start-up included, with --device auto against cpu and gpu."""

import json
import shutil
import subprocess
from pathlib import Path

from measure import (
    Cost,
    argument_parser,
    link_copies,
    make_input,
    measure,
    median,
    print_head,
    print_row,
    work_folder,
)


def usable_devices(imform: Path) -> list[str]:
    listing = subprocess.check_output([imform, "devices"], text=True)
    if "multiprocessors" in listing:
        return ["cpu", "gpu", "auto"]
    print("Skipped: --device gpu, since no GPU is usable")
    return ["cpu", "auto"]


def run_once(imform: Path, inputs: Path, options: list[str]) -> tuple[Cost, str]:
    """Returns the cost, and what the report says of the run."""
    output, report = inputs.with_name("out"), inputs.with_name("report.json")
    cost = measure(
        [imform, "raw", inputs, "-o", output, "--format", "jpeg", "--report", report, *options]
    )
    shutil.rmtree(output)
    facts = json.loads(report.read_text())
    summary, files = facts["summary"], facts["files"]
    on_gpu = sum(any(row["device"] == "gpu" for row in file["stages"]) for file in files)
    steady = summary["steady_files_per_s"]
    cells = [f"{summary['first_file_ms']:.0f}", f"{steady:.1f}" if steady else "", str(on_gpu)]
    return cost, " | ".join([*cells, summary["bound_by"]])


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--input", type=Path, help="the large raw file (default: 24 MP, generated)")
    parser.add_argument("--large", type=int, nargs="*", default=[1, 20, 200], metavar="COUNT")
    parser.add_argument("--small", type=int, nargs="*", default=[1, 1000], metavar="COUNT")
    parser.epilog = "Other options go to imform."
    arguments, options = parser.parse_known_args()
    imform, devices = arguments.imform, usable_devices(arguments.imform)
    print_head(
        *("Files", "Device", "Wall s", "Files/s", "Over the best", "CPU s", "Peak MiB"),
        *("First file ms", "Steady files/s", "Files on the GPU", "Bound"),
    )
    with work_folder(arguments.folder) as folder:
        large = make_input(imform, folder / "large.dng", "6000x4000", arguments.input)
        small = make_input(imform, folder / "small.dng", "640x480")
        batches = [(large, n) for n in arguments.large] + [(small, n) for n in arguments.small]
        for raw, count in batches:
            inputs = link_copies(raw, folder / "in", count)
            runs: dict[str, dict[Cost, str]] = {device: {} for device in devices}
            for device in devices * arguments.repeats:
                cost, facts = run_once(imform, inputs, ["--device", device, *options])
                runs[device][cost] = facts
            shutil.rmtree(inputs)
            costs = {device: median(list(runs[device]), "wall_s") for device in devices}
            best_s = min(costs[device].wall_s for device in devices if device != "auto")
            for device, cost in costs.items():
                print_row(
                    *(f"{count} {raw.stem}", device, f"{cost.wall_s:.3f}"),
                    *(f"{count / cost.wall_s:.1f}", f"{cost.wall_s / best_s:.2f}"),
                    *(f"{cost.cpu_s:.2f}", f"{cost.peak_mib:.0f}", runs[device][cost]),
                )


if __name__ == "__main__":
    main()
