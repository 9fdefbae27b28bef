"""What the benchmark scripts share. They need only Python's standard library."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    """Of a whole process, with its threads and the children that it waited for."""

    wall_s: float
    user_s: float
    system_s: float
    peak_mib: float
    page_faults: int

    @property
    def cpu_s(self) -> float:
        return self.user_s + self.system_s


def measure(command: Command, status: int = 0) -> Cost:
    """The kernel counts this script's own memory, some 10 MiB, as the least peak of a child."""
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, state, use = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(state)
        if process.returncode != status:
            log.seek(0)
            ending = log.read()[-2000:].decode(errors="replace")
            sys.exit(f"{' '.join(map(str, command))} ended with {process.returncode}:\n{ending}")
    return Cost(wall_s, use.ru_utime, use.ru_stime, use.ru_maxrss / 1024, use.ru_minflt)


def median(costs: Sequence[Cost], field: str) -> Cost:
    return sorted(costs, key=lambda cost: float(getattr(cost, field)))[(len(costs) - 1) // 2]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    default = Path(__file__).resolve().parents[2] / "build" / "imform"
    parser.add_argument("--imform", type=Path, default=os.environ.get("IMFORM", default))
    parser.add_argument("--folder", default="/dev/shm", help="where to work (default: in memory)")
    parser.add_argument("--repeats", type=int, default=3, help="the median of so many runs counts")
    return parser


@contextmanager
def work_folder(parent: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="imform-bench-", dir=parent) as name:
        yield Path(name)


def make_input(imform: Path, path: Path, size: str, given: Path | None = None) -> Path:
    """A copy of the file given, else a generated DNG with fine detail and sensor noise."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if given:
        return Path(shutil.copyfile(given, path.with_suffix(given.suffix)))
    measure([imform, "simulate", "raw", "--noise", "1", "--size", size, "-o", path])
    return path


def link_copies(source: Path, folder: Path, count: int) -> Path:
    folder.mkdir()
    for i in range(count):
        os.link(source, folder / f"{i:05}{source.suffix}")
    return folder


def print_row(*cells: object) -> None:
    """A row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|" + "---|" * len(titles))
