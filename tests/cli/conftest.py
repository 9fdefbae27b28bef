"""Fixtures for the tests that drive the built program.

IMFORM names the program (default: build/imform). IMFORM_TEST_DATA names a folder of real
recordings; the tests that need one are reported as skipped without it. IMFORM_REQUIRE lists
what must be there ("gpu,data,browser"): a test that lacks one of those fails instead.
"""

import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import radar
import recordings
from look import Studio
from required import skip_without

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("IMFORM", ROOT / "build" / "imform")).resolve()
DATA = os.environ.get("IMFORM_TEST_DATA")

# A shell's background job ignores Ctrl-C, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """Starting Chromium is slow, and the page is the same from every build."""
    for item in items:
        if "browse" in item.fixturenames:
            item.add_marker(pytest.mark.unsanitized)


@pytest.fixture
def program():
    return PROGRAM


@pytest.fixture
def imform(tmp_path):
    """Runs the program in the test's own folder, and checks its exit status."""

    def run(*arguments, status=0, **options):
        done = subprocess.run(
            [PROGRAM, *map(str, arguments)],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
            **options,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    run.folder = tmp_path
    return run


@pytest.fixture
def real_data():
    """Gives the path of a real recording, or skips the test."""

    def find(name):
        assert recordings.under(name), f"{name} is not listed in data/recordings.tsv"
        if not DATA or not Path(DATA, name).exists():
            skip_without("data", f"the real recording {name} is not in IMFORM_TEST_DATA")
        recordings.check(Path(DATA), name)
        return Path(DATA, name).resolve()

    return find


@pytest.fixture
def point_target(tmp_path):
    """The arguments of `imform sar` that read the echoes of a unit target at the origin."""
    np.save(tmp_path / "samples.npy", np.ones((64, 48), np.complex64))
    np.save(tmp_path / "track.npy", [[x, -100, 50] for x in np.linspace(-4, 4, 64)])
    return [
        "samples.npy",
        "--positions",
        "track.npy",
        "--freq",
        "1e10:1e7",
        "--ref-range",
        "origin",
    ]


@pytest.fixture(scope="session")
def has_gpu():
    listing = subprocess.run([PROGRAM, "devices"], capture_output=True, text=True, check=True)
    return "multiprocessors" in listing.stdout


@pytest.fixture
def gpu(has_gpu):
    if not has_gpu:
        skip_without("gpu", "no usable GPU")


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    """Repeats a test for each value of --device."""
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def sar(imform, tmp_path):
    """Forms a complex radar image, and gives it with its grid and its report."""
    return lambda *arguments: radar.form(imform, tmp_path, *arguments)


@pytest.fixture
def studio(imform, device):
    """Develops generated camera frames, on each device."""
    return Studio(imform, device)
