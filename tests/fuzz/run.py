"""Runs the fuzzers from generated seeds. What they learn and find stays in BUILD/fuzz."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "cli"))
from seeds import SEEDERS  # noqa: E402  (it uses the CLI tests' writers)

TARGETS = sorted(source.stem for source in HERE.glob("*.c"))
# A file within the limits may need more memory than a fuzzer has. Then malloc is to fail.
SANITIZER = "allocator_may_return_null=1:max_allocation_size_mb=256:quarantine_size_mb=32"
LIMITS = ["-rss_limit_mb=1024", "-malloc_limit_mb=2000000000", "-max_len=16384", "-timeout=120"]


def fresh_folder(path):
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True)
    return path


def write_seeds(build, target):
    folder = fresh_folder(build / "fuzz" / target / "seeds")

    def imform(*arguments):
        command = [build / "imform", *arguments]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    SEEDERS[target](folder, imform)


def fuzz(build, seconds, target):
    """Tells whether the target ran clean."""
    write_seeds(build, target)
    folder = build / "fuzz" / target
    if seconds:
        corpus, length = folder / "corpus", [f"-max_total_time={seconds}"]
        corpus.mkdir(exist_ok=True)
    else:
        corpus, length = fresh_folder(folder / "short"), ["-seed=1", "-runs=5000"]
    done = subprocess.run(
        [build / f"imform-fuzz-{target}", *LIMITS, *length, "-print_final_stats=1"]
        + [f"-artifact_prefix={folder}/", corpus, folder / "seeds"],
        env=os.environ | {"ASAN_OPTIONS": SANITIZER, "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        print(f"{done.stderr[-8000:]}\nfuzz: {target} FAILED", flush=True)
        return False
    count = re.search(r"number_of_executed_units: (\d+)", done.stderr)[1]
    print(f"fuzz: {target} passed {count} inputs", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("seconds", type=int, help="for each target; 0 makes a short, seeded pass")
    parser.add_argument("target", nargs="?", choices=TARGETS)
    arguments = parser.parse_args()
    run = partial(fuzz, arguments.build.resolve(), arguments.seconds)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(run, [arguments.target] if arguments.target else TARGETS))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
