"""Fixtures for the Python module's tests, which need only NumPy and pytest.

If libimform.so lies beside the program that IMFORM names (default: build/imform), they test it with
the checkout's sources. Otherwise they test the installed module and program.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
SOURCES = str(ROOT / "app" / "python")
PROGRAM = Path(os.environ.get("IMFORM", ROOT / "build" / "imform")).resolve()

if PROGRAM.with_name("libimform.so").exists():
    os.environ["IMFORM_LIBRARY"] = str(PROGRAM.with_name("libimform.so"))
    sys.path.insert(0, SOURCES)
else:
    PROGRAM = shutil.which("imform", path=Path(sys.executable).parent) or "imform"
    sys.path.append(SOURCES)  # so that tests can be collected without either


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the program in the test's own folder, which becomes the current one."""
    monkeypatch.chdir(tmp_path)
    return lambda line: subprocess.run([PROGRAM, *line.split()], check=True)


@pytest.fixture
def mosaic():
    return np.random.default_rng(1).integers(64, 4096, (70, 94), np.uint16)


@pytest.fixture
def camera():
    """Options for the mosaic, with which nothing is warned of."""
    matrix = [[1.5, -0.3, -0.2], [-0.2, 1.4, -0.2], [0, -0.5, 1.5]]
    return {"cfa": "RGGB", "black": 64, "white": 4095, "wb": (2, 1, 1.5), "matrix": matrix}


@pytest.fixture
def samples():
    """A unit target at the origin, in noise."""
    noise = np.random.default_rng(2).normal(0, 0.1, (64, 48, 2))
    return (1 + noise @ [1, 1j]).astype(np.complex64)


@pytest.fixture
def radar():
    """Options for the samples."""
    track = np.linspace((-2, -100, 50), (2, -100, 50), 64)
    grid = {"x": (-2, 2, 0.1), "y": (-1, 1, 0.1)}
    return {"positions": track, "freq": (1e10, 1e7), "ref_range": "origin", **grid}
