"""Describes what a build offers to programs and what it writes, so that a release can be pinned.

`python tests/cli/release.py BUILD/imform SOURCE tests/releases/VERSION` records a release, from
its build and its source folder. test_releases.py holds every later build to each record.
"""

import inspect
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import radar

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools" / "reference"))
from help_pages import read_program  # noqa: E402

GRID = "--x -16:16:1 --y -14:14:1"
ECHOES = "echoes.npy --positions track.npy --freq 9.4e9:4.4e6 --ref-range origin"
# These write the files that users keep: presets, images, grid records and corrections.
STORING = [
    "simulate raw -o chart.dng --size 96x64",
    "raw --demosaic best --exposure 0.5 --neutral --wb 2,1,1.5 --save-preset camera.json",
    "raw chart.dng -o chart.png --preset camera.json",
    "raw chart.dng -o chart.tif --preset camera.json --tone linear --compress small",
    f"sar {GRID} --window none --accuracy 70 --save-preset radar.json",
    f"sar {ECHOES} --preset radar.json --autofocus --save-correction errors.npy -o focused.png",
    f"sar {ECHOES} --preset radar.json --correction errors.npy -o image.npy -o image.tif",
    "simulate sar -o orbit.cphd --scene points --pulses 32 --samples 32",
    "sar orbit.cphd --x -4:4:0.5 --y -4:4:0.5 -o orbit.tif -o orbit.npy",
]
# Each of these writes JSON, to report.json or else to standard output.
REPORTING = {
    "raw": "raw chart.dng missing.dng -o batch --verify --report report.json",
    "sar": f"sar {ECHOES} {GRID} -o new.png --autofocus --verify --point-target 0,0"
    " --method factorized --report report.json",
    "located": "sar orbit.cphd --x -4:4:0.5 --y -4:4:0.5 -o new.npy --report report.json",
    "pictures": "compare chart.png chart.tif --json",
    "images": "compare image.npy image.npy --json",
    "bench": "bench --quick --device cpu --case sar/far/small --json",
}
ENDING = [
    "--version",
    "devices",
    "info chart.dng orbit.cphd",
    "info missing.dng",
    "develop",
    "raw",
    "raw chart.dng -o chart.png",
    "raw chart.dng -o a.png --exposure much",
    "raw chart.dng -o a.png --device gpu:999",
    "raw missing.dng -o a.png",
    "raw chart.dng missing.dng -o both",
    "sar orbit.cphd -o orbit.npy",
    "sar orbit.cphd -o a.npy --device gpu:999",
    "sar missing.cphd -o a.npy",
    "compare chart.png chart.png",
    "compare chart.png chart.tif",
    "compare chart.png missing.png",
]


def run(program, folder, line):
    return subprocess.run([program, *line.split()], cwd=folder, capture_output=True, text=True)


def store_files(program, folder):
    seen = radar.spotlight(pulses=64, samples=80)
    errors = 3 * np.sin(np.linspace(0, 5, 64))[:, None]
    echoes = seen.echoes(radar.TARGETS) * np.exp(1j * errors)
    np.save(folder / "echoes.npy", echoes.astype(np.complex64))
    np.save(folder / "track.npy", seen.tx)
    for line in STORING:
        run(program, folder, line).check_returncode()


def options(program):
    """A line for each option, each word that it takes, and its default."""
    for command in read_program(program).commands:
        for option in command.options:
            name = f"{command.name} --{option.name}"
            yield f"{name} takes {'a value' if option.value else 'no value'}"
            yield from (f"{name} accepts {word}" for word in option.keywords)
            if option.default:
                yield f"{name} defaults to {option.default}"


def functions(program):
    words = ["nm", "--dynamic", "--defined-only", "--just-symbols", "libimform.so"]
    return subprocess.check_output(words, cwd=program.parent, text=True).split()


def parameters(name, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = f" at {position}" if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD else ""
        need = "required" if parameter.default is parameter.empty else "optional"
        yield f"{name} takes {parameter.kind.description} {parameter.name}{place}, {need}"


def module_names():
    import imform

    for name in imform.__all__:
        value = getattr(imform, name)
        yield name
        if inspect.isfunction(value):
            yield from parameters(name, value)
        if not inspect.isclass(value):
            continue
        bases = [base.__name__ for base in value.__mro__[1:]]
        yield from (f"{name} is a {base}" for base in bases if not base.startswith("_"))
        yield from (f"{name}.{field}" for field in getattr(value, "__annotations__", {}))
        for member, body in inspect.getmembers(value):
            if inspect.isfunction(body) and (member[0] != "_" or member.endswith("__")):
                if body.__code__.co_filename.startswith(imform.__path__[0]):
                    yield from parameters(f"{name}.{member}", body)
            elif isinstance(body, property) and member[0] != "_":
                yield f"{name}.{member}"


def python_names(program, source):
    """In a process of its own, since the module loads the library that lies beside `program`."""
    paths = os.pathsep.join([str(source / "app" / "python"), str(Path(__file__).parent)])
    environment = {"PYTHONPATH": paths, "IMFORM_LIBRARY": str(program.with_name("libimform.so"))}
    words = [sys.executable, "-c", "import release; print(*release.module_names(), sep='\\n')"]
    return subprocess.check_output(words, env=os.environ | environment, text=True).splitlines()


def fields(value, path):
    """A line for each field of a JSON value, with its type."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from fields(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, f"{path}[]")
    elif value is not None:
        yield f"{path} is {type(value).__name__.replace('int', 'float')}"


def report_fields(program, folder):
    for name, line in REPORTING.items():
        done = run(program, folder, line)
        text = (folder / "report.json").read_text() if "report.json" in line else done.stdout
        yield from fields(json.loads(text), name)


def exit_statuses(program, folder):
    return [f"{line} exits {run(program, folder, line).returncode}" for line in ENDING]


def record(program, source, release):
    shutil.copytree(source / "pipeline" / "include", release / "include", dirs_exist_ok=True)
    (release / "stored").mkdir()
    store_files(program, release / "stored")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(release / "stored", Path(scratch, "stored")))
        offers = {
            "options": options(program),
            "functions": functions(program),
            "python": python_names(program, source),
            "reports": report_fields(program, folder),
            "statuses": exit_statuses(program, folder),
        }
        for name, lines in offers.items():
            (release / f"{name}.txt").write_text("\n".join(sorted(set(lines))) + "\n")


if __name__ == "__main__":
    record(*(Path(argument).resolve() for argument in sys.argv[1:]))
