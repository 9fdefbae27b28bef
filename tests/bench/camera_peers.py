"""Times one raw file from file to file: imform beside dcraw_emu, RawTherapee and darktable."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from measure import (
    Command,
    Cost,
    argument_parser,
    make_input,
    measure,
    median,
    print_head,
    print_row,
    work_folder,
)

AMAZE_PROFILE = "[RAW Bayer]\nMethod=amaze\n"


@dataclass(frozen=True)
class Case:
    title: str
    command: Command
    output: Path
    rival: str = ""  # the title of the case that this one is measured against


def peer_cases(raw: Path, folder: Path) -> list[Case]:
    tiff, png, jpeg = (folder / f"out.{extension}" for extension in ("tif", "png", "jpg"))
    profile = folder / "amaze.pp3"
    profile.write_text(AMAZE_PROFILE)
    cases = [
        Case(f"dcraw_emu -q {q}", ["dcraw_emu", "-w", "-6", "-T", "-q", q, "-Z", tiff, raw], tiff)
        for q in ("2", "3")
    ]
    for name, output, flags in [
        ("TIFF", tiff, ["-t", "-b16"]),
        ("PNG", png, ["-n", "-b8"]),
        ("JPEG", jpeg, ["-j90"]),
    ]:
        therapee: Command = ["rawtherapee-cli", "-o", output, "-p", profile, *flags, "-c", raw]
        darktable: Command = [
            *("darktable-cli", raw, output, "--core", "--disable-opencl"),
            *("--configdir", folder / "darktable", "--cachedir", folder / "darktable"),
            *("--conf", "plugins/imageio/format/tiff/bpp=16"),
            *("--conf", "plugins/imageio/format/tiff/compress=0"),
        ]
        cases.append(Case(f"RawTherapee {name}", therapee, output))
        cases.append(Case(f"darktable {name}", darktable, output))
    return cases


def own_cases(imform: Path, raw: Path, folder: Path, options: list[str]) -> list[Case]:
    def case(title: str, name: str, rival: str, *more: str) -> Case:
        command: Command = [imform, "raw", raw, "-o", folder / name, "--device", "cpu"]
        return Case(f"imform {title}", [*command, *more, *options], folder / name, rival)

    return [
        case("TIFF, fast", "out.tif", "dcraw_emu -q 2", "--demosaic", "fast"),
        case("TIFF, balanced", "out.tif", "dcraw_emu -q 3"),
        case("PNG", "out.png", "RawTherapee PNG"),
        case("JPEG", "out.jpg", "RawTherapee JPEG"),
    ]


def run_once(case: Case) -> tuple[Cost, int]:
    cost = measure(case.command)
    size = case.output.stat().st_size
    case.output.unlink()
    return cost, size


def compare_cases(cases: list[Case], repeats: int) -> None:
    """Goes round all the cases in each repeat, so that a busy spell does not fall on only one."""
    rounds = [[run_once(case) for case in cases] for _ in range(repeats)]
    print_head(
        "Case", "CPU s", "System s", "Wall s", "Peak MiB", "Page faults", "File MB", "Less CPU by"
    )
    costs: dict[str, Cost] = {}
    for case, runs in zip(cases, zip(*rounds, strict=True), strict=True):
        cost = costs[case.title] = median([cost for cost, _ in runs], "cpu_s")
        rival = costs.get(case.rival)
        print_row(
            case.title,
            *(f"{seconds:.3f}" for seconds in (cost.cpu_s, cost.system_s, cost.wall_s)),
            f"{cost.peak_mib:.0f}",
            cost.page_faults,
            f"{runs[0][1] / 1e6:.1f}",
            f"{rival.cpu_s / cost.cpu_s:.1f}x ({case.rival})" if rival else "",
        )


def compare_start(imform: Path) -> None:
    print_head("Start-up", "Wall ms")
    commands: list[tuple[Command, int]] = [([imform, "--version"], 0), (["dcraw_emu"], 1)]
    for command, status in commands:
        if shutil.which(command[0]):
            cost = median([measure(command, status) for _ in range(51)], "wall_s")
            print_row(Path(command[0]).name, f"{cost.wall_s * 1e3:.2f}")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--input", type=Path, help="a raw file (default: 24 MP, generated)")
    parser.add_argument("--skip", nargs="+", default=[], metavar="PROGRAM", help="peers to omit")
    parser.add_argument("--threads", help="for imform")
    arguments = parser.parse_args()
    options = ["--threads", arguments.threads] if arguments.threads else []
    with work_folder(arguments.folder) as folder:
        raw = make_input(arguments.imform, folder / "in.dng", "6000x4000", arguments.input)
        peers = peer_cases(raw, folder)
        programs = {str(case.command[0]) for case in peers}
        absent = {name for name in programs if name in arguments.skip or not shutil.which(name)}
        if absent:
            print("Skipped:", ", ".join(sorted(absent)))
        cases = [case for case in peers if case.command[0] not in absent]
        compare_cases(cases + own_cases(arguments.imform, raw, folder, options), arguments.repeats)
    compare_start(arguments.imform)


if __name__ == "__main__":
    main()
