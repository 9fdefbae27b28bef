"""GeoTIFF's keys: beside GDAL in one process, and damaged."""

import ctypes.util
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile

GRID = ["--x", "-2:2:1", "--y", "-2:2:1", "--origin", "10,20,0"]
KEYS = [1, 1, 0, 3, 1024, 0, 1, 2, 1025, 0, 1, 1, 2048, 0, 1, 4326]
SCALE = '<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.1</Item></GDALMetadata>'
BESIDE_GDAL = """
import ctypes, sys, numpy, imform
gdal = ctypes.CDLL(sys.argv[1])
gdal.GDALAllRegister()
gdal.GDALOpen.restype = ctypes.c_void_p
assert gdal.GDALOpen(b"dem.tif", 0)
numpy.save("beside.npy", imform.backproject(
    "samples.npy", "track.npy", freq=(1e10, 1e7), ref_range="origin", x=(-2, 2, 1), y=(-2, 2, 1),
    origin=(10, 20, 0), dem="dem.tif", device="cpu"))
"""


def write_map(path, keys):
    tags = [
        (33550, "d", 3, (0.001, 0.001, 0)),
        (33922, "d", 6, (0, 0, 0, 19.996, 10.004, 0)),
        (34735, "H", len(keys), keys),
        (42112, "s", 0, SCALE),
    ]
    tifffile.imwrite(path, np.arange(64, dtype=np.uint16).reshape(8, 8), extratags=tags)


@pytest.mark.unsanitized
def test_heights_are_read_where_gdal_has_opened_a_tiff(imform, program, point_target):
    gdal, library = ctypes.util.find_library("gdal"), program.with_name("libimform.so")
    if not gdal or not library.exists():
        pytest.skip("needs GDAL and libimform.so")
    write_map(imform.folder / "dem.tif", KEYS)
    imform("sar", *point_target, *GRID, "--dem", "dem.tif", "--device", "cpu", "-o", "alone.npy")
    module = Path(__file__).resolve().parents[2] / "app" / "python"
    environment = {**os.environ, "PYTHONPATH": str(module), "IMFORM_LIBRARY": str(library)}
    command = [sys.executable, "-c", BESIDE_GDAL, gdal]
    subprocess.run(command, cwd=imform.folder, env=environment, check=True)
    alone, beside = (np.load(imform.folder / f"{name}.npy") for name in ("alone", "beside"))
    assert np.array_equal(alone, beside)


@pytest.mark.parametrize("keys", [KEYS[:12], [*KEYS[:13], 34736, 1, 9]], ids=["short", "astray"])
def test_damaged_keys_are_refused(imform, point_target, keys):
    write_map(imform.folder / "dem.tif", keys)
    done = imform("sar", *point_target, *GRID, "--dem", "dem.tif", "--explain", status=1)
    assert "dem.tif: its GeoTIFF keys are damaged" in done.stderr
