"""Inputs for tests of batches, and ways to look at a run."""

import json
import os
import signal
import time

import numpy as np
import pytest
from dng import write_dng

# A limit on the size of files. The sanitized build's OpenMP runtime cannot start under it.
NO_ROOM = pytest.param(0, marks=pytest.mark.unsanitized)


def scene(width, height, seed=0):
    """A 12-bit mosaic of waves and sensor noise."""
    y, x = np.indices((height, width))
    waves = 900 + 600 * np.sin(x / 23 + seed) * np.cos(y / 31)
    return np.random.default_rng(seed).normal(waves, 12).clip(0, 4095)


def write_raws(folder, *names, size=(64, 48), **options):
    """A different DNG under each name."""
    for seed, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_dng(folder / name, scene(*size, seed), **options)


def files_in(folder):
    """All files under a folder, hidden ones too."""
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def contents_of(folder):
    return {name: (folder / name).read_bytes() for name in files_in(folder)}


def read_report(folder):
    return json.loads((folder / "report.json").read_text())


def statuses(folder):
    return {entry["input"]: entry["status"] for entry in read_report(folder)["files"]}


def freeze_when(process, condition):
    """Lets a process run in short steps, and leaves it stopped once `condition()` holds."""
    while True:
        process.send_signal(signal.SIGSTOP)
        _, state = os.waitpid(process.pid, os.WUNTRACED)
        assert os.WIFSTOPPED(state), "the run ended too early"
        if condition():
            return
        process.send_signal(signal.SIGCONT)
        time.sleep(0.002)
