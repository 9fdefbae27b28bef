"""Every release in tests/releases: what it offered still works, and what it wrote still opens."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
import release
import tifffile
from conftest import ROOT
from PIL import Image
from radar import error_db

RELEASES = sorted(path for path in (ROOT / "tests" / "releases").iterdir() if path.is_dir())
# Defaults that changed on purpose, to one that gives the same result within its stated accuracy.
SUPERSEDED = {"sar --method defaults to direct", "bench sar --method defaults to direct"}


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def pinned(request):
    return request.param


@pytest.fixture
def stored(pinned, tmp_path):
    """The test's folder, with the files that the release wrote."""
    return shutil.copytree(pinned / "stored", tmp_path, dirs_exist_ok=True)


def assert_kept(record, offered):
    lines = set(record.read_text().splitlines())
    assert len(lines) > 10
    assert sorted(lines - set(offered) - SUPERSEDED) == []


def test_every_option_is_kept(pinned, program):
    assert_kept(pinned / "options.txt", release.options(program))


@pytest.mark.unsanitized
def test_every_function_is_exported(pinned, program):
    assert_kept(pinned / "functions.txt", release.functions(program))


@pytest.mark.unsanitized
def test_every_python_name_is_kept(pinned, program):
    assert_kept(pinned / "python.txt", release.python_names(program, ROOT))


def test_every_report_field_is_kept(pinned, program, stored):
    assert_kept(pinned / "reports.txt", release.report_fields(program, stored))


def test_every_exit_status_is_kept(pinned, program, stored):
    assert_kept(pinned / "statuses.txt", release.exit_statuses(program, stored))


@pytest.mark.unsanitized
def test_a_program_built_against_the_old_headers_runs(pinned, program, tmp_path):
    library = program.with_name("libimform.so")
    words = ["cc", f"-I{pinned / 'include'}", pinned / "caller.c", library, "-o", "caller"]
    subprocess.run(words, cwd=tmp_path, check=True)
    search = {"LD_LIBRARY_PATH": str(program.parent)}
    subprocess.run(["./caller"], cwd=tmp_path, env=os.environ | search, check=True)


def test_a_camera_preset_gives_the_same_pictures(imform, stored):
    for name, options in [("png", []), ("tif", ["--tone", "linear"])]:
        imform("raw", "chart.dng", "-o", f"new.{name}", "--preset", "camera.json", *options)
        imform("compare", f"new.{name}", f"chart.{name}")
    old, new = (np.array(Image.open(stored / name), int) for name in ["chart.png", "new.png"])
    assert np.abs(new - old).max() <= 1  # instruction sets round differently


def test_a_radar_preset_and_a_correction_give_the_same_image(imform, stored):
    options = ["--preset", "radar.json", "--correction", "errors.npy"]
    imform("sar", *release.ECHOES.split(), *options, "-o", "new.npy", "-o", "new.tif")
    assert error_db(np.load(stored / "new.npy"), np.load(stored / "image.npy")) < -64
    assert (
        error_db(tifffile.imread(stored / "new.tif"), tifffile.imread(stored / "image.tif")) < -64
    )


@pytest.mark.parametrize("name", ["image.npy", "image.tif", "focused.png", "orbit.tif"])
def test_stored_images_open(imform, stored, name):
    imform("compare", name, name)


def test_a_grid_record_keeps_its_fields_and_is_replaced_with_its_image(imform, stored):
    record = stored / "orbit.npy.json"
    old = json.loads(record.read_text())
    (stored / "orbit.npy").unlink()
    imform("sar", "orbit.cphd", "--x", "-4:4:0.5", "--y", "-4:4:0.5", "-o", "orbit.npy")
    new = json.loads(record.read_text())
    assert set(release.fields(old, "")) <= set(release.fields(new, ""))
    assert all(new[axis] == old[axis] for axis in "xyz")
    assert new["origin"]["ecef"] == pytest.approx(old["origin"]["ecef"], abs=1e-6)


def test_a_batch_resumes_over_stored_pictures(imform, stored):
    before = (stored / "chart.png").read_bytes()
    imform("raw", "chart.dng", "-o", ".", "--report", "report.json")
    assert json.loads((stored / "report.json").read_text())["files"][0]["status"] == "skipped"
    assert (stored / "chart.png").read_bytes() == before
