"""What programs read: `imform info --json`, and the options and gains in a report."""

import json

import dng
import numpy as np
import tifffile
from dng import RATIONAL, mosaic, write_dng
from numpy.testing import assert_allclose

SAMPLES = mosaic(np.full((48, 64, 3), (600, 1100, 900)), "GRBG")
TO_SRGB = np.array([[1.5, -0.3, -0.2], [-0.2, 1.4, -0.2], [0, -0.5, 1.5]])


def test_info_as_json(imform, tmp_path):
    matrix = np.diag([0.5, 1, 0.8]) @ np.linalg.inv(TO_SRGB) @ dng.XYZ_TO_SRGB
    write_dng(
        tmp_path / "a.dng",
        SAMPLES,
        cfa="GRBG",
        black=[[1, 2], [3, 4]],
        gains=(2, 1, 1.25),
        matrix=matrix,
        crop=(2, 4, 60, 40),
        orientation=6,
        baseline_exposure=0.5,
        opcodes3=[dng.vignette([1]), dng.opcode(2)],
        exif={"make": b"A\xff", "iso": 200, "location": (1, -2, 3)},
        tags={50718: (RATIONAL, (2, 1))},
    )
    (tmp_path / "b.dng").write_bytes((tmp_path / "a.dng").read_bytes()[:999])
    good, bad = json.loads(imform("info", "a.dng", "b.dng", "--json", status=1).stdout)["files"]
    expected = {
        "input": "a.dng",
        "status": "ok",
        "sensor": "bayer",
        "width": 64,
        "cfa": "GRBG",
        "pattern": [[1, 0], [2, 1]],
        "black": [[1, 2], [3, 4]],
        "white": 4095,
        "gains": [2, 1, 1.25],
        "crop": [2, 4, 60, 40],
        "scale": [2, 1],
        "orientation": 6,
        "baseline_exposure_ev": 0.5,
        "make": "A\\xff",
        "iso": 200,
        "lens": None,
        "location": {"latitude_deg": 1, "longitude_deg": -2, "altitude_m": 3},
    }
    assert {key: good[key] for key in expected} == expected
    assert_allclose(good["illuminants"][0]["xyz_to_camera"], matrix, atol=1e-6)
    assert_allclose(good["matrix"], TO_SRGB, atol=1e-3)
    assert_allclose(good["daylight_gains"], (2, 1, 1.25), atol=1e-3)
    assert [opcode["applied"] for opcode in good["opcodes"]] == [True, False]
    assert "WarpFisheye" in good["warnings"][0]
    assert bad["status"] == "failed" and "copy it again" in bad["error"]


def test_info_as_json_of_radar_data(imform):
    imform("simulate", "sar", "-o", "a.cphd", "--scene", "points", "--pulses", 16, "--samples", 16)
    (entry,) = json.loads(imform("info", "a.cphd", "--json").stdout)["files"]
    lines = imform("info", "a.cphd").stdout.splitlines()[1:]
    assert entry["kind"] == "radar" and len(entry["description"]) > 3
    said = " ".join(f"{label} {text}" for label, text in entry["description"].items())
    assert sorted(set(said.split())) == sorted(set(" ".join(lines).split()))


def test_a_report_repeats_its_run(imform, tmp_path):
    write_dng(tmp_path / "a.dng", SAMPLES, cfa="GRBG", black=100)
    imform("raw", "a.dng", "-o", "a.tif", "--wb", "auto", "--neutral", "--report", "r.json")
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["options"] == {"wb": "auto", "neutral": True}
    assert report["defaults"]["demosaic"] == "balanced" and "wb" not in report["defaults"]
    gains = report["files"][0]["wb_gains"]
    assert_allclose(gains, (2, 1, 1.25))
    imform("raw", "a.dng", "-o", "b.tif", "--preset", "r.json", "--wb", ",".join(map(str, gains)))
    assert np.array_equal(tifffile.imread(tmp_path / "a.tif"), tifffile.imread(tmp_path / "b.tif"))
    imform("raw", "--save-preset", "r.json", "--overwrite", status=2)
