"""Large radar images: pieces and bands, tiles and overviews, and the automatic grid and method."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from radar import TARGETS, error_db, save, spotlight

RADAR = spotlight(pulses=48, samples=64)
OUTPUTS = ["a.npy", "a.tif", "a.png"]


@pytest.fixture
def recording(tmp_path):
    noise = np.random.default_rng(1).normal(0, 0.3, (48, 64, 2)) @ [1, 1j]
    return save(tmp_path, RADAR, RADAR.echoes(TARGETS) + noise)


@pytest.fixture(params=["disk", "memory"])
def folder(request, tmp_path):
    """Large files are mapped in a memory-backed folder, and written elsewhere."""
    if request.param == "disk":
        yield tmp_path
        return
    if not Path("/dev/shm").is_dir() or shutil.disk_usage("/dev/shm").free < 1e9:
        pytest.skip("there is no room in /dev/shm")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        yield Path(name)


def form_all(imform, *arguments):
    imform("sar", *arguments, *(word for name in OUTPUTS for word in ("-o", name)), "--overwrite")
    array, tiff, png = (imform.folder / name for name in OUTPUTS)
    return np.load(array), tifffile.imread(tiff), np.array(Image.open(png), int)


def mean_power(image, down, across):
    rows, columns = image.shape[-2] // down, image.shape[-1] // across
    power = np.abs(image[..., : rows * down, : columns * across].astype(complex)) ** 2
    return power.reshape(*image.shape[:-2], rows, down, columns, across).mean(axis=(-3, -1))


@pytest.mark.parametrize("placement", ["{}", "{},detect=cpu", "cpu,detect={}"])
@pytest.mark.parametrize("z", ["0", "0:2:1"])
def test_an_image_beyond_the_budget_is_written_in_pieces(imform, recording, device, placement, z):
    if device == "cpu" and placement != "{}":
        pytest.skip("the same as on the CPU alone")
    grid = ["--x", "-15:15:0.05", "--y", "-14:14:0.04", "--z", z, "--looks", "2,3", "--axes"]
    arguments = [*recording, *grid, "--accuracy", 80, "--device", placement.format(device)]
    pieces = imform("sar", *arguments, "--memory", "1M", "--explain").stdout
    whole, _, picture = form_all(imform, *arguments)
    image, magnitudes, pieced_picture = form_all(imform, *arguments, "--memory", "1M")
    assert int(re.search(r"each of (\d+) pieces", pieces)[1]) >= 5
    assert error_db(image, whole) < -74
    assert error_db(magnitudes[..., ::-1, :], np.sqrt(mean_power(image, 3, 2))) < -120
    assert np.abs(pieced_picture - picture).max() <= 2


@pytest.mark.unsanitized
@pytest.mark.parametrize("options", [["--memory", "40M"], ["--complex"]], ids=["pieces", "complex"])
def test_a_large_tiff_has_tiles_and_overviews(imform, tmp_path, folder, options):
    few = spotlight(pulses=4, samples=8)
    recording = save(tmp_path, few, few.echoes(TARGETS))
    grid = ["--x", "0:4202:1", "--y", "0:4100:1", "--origin", "47,8,400", "--device", "cpu"]
    imform("sar", *recording, *grid, *options, "-o", folder / "a.tif", "-o", folder / "a.npy")
    image = np.load(folder / "a.npy")[::-1]
    with tifffile.TiffFile(folder / "a.tif") as tiff:
        pages = [page.asarray() for page in tiff.pages]
        assert [page.is_reduced for page in tiff.pages] == [False, True, True, True]
        assert all(page.is_tiled for page in tiff.pages)
    assert [page.shape for page in pages] == [(4101, 4203), (1026, 1051), (513, 526), (257, 263)]
    expected = image if "--complex" in options else np.abs(image)
    assert np.allclose(pages[0], expected, rtol=1e-6, atol=1e-9)
    for source, overview, factor in zip(pages, pages[1:], [4, 2, 2], strict=False):
        starts = [np.arange(0, side, factor) for side in source.shape]
        sums = np.add.reduceat(np.add.reduceat(np.abs(source) ** 2, starts[0]), starts[1], axis=1)
        counts = np.outer(*(np.diff([*a, n]) for a, n in zip(starts, source.shape, strict=True)))
        assert np.allclose(overview, np.sqrt(sums / counts), rtol=1e-4)
    imform("compare", folder / "a.tif", folder / "a.tif", "--metrics", "basic")
    if not shutil.which("gdalinfo"):
        pytest.skip("all but GDAL's view was checked: gdalinfo is not installed")
    seen = json.loads(subprocess.check_output(["gdalinfo", "-json", folder / "a.tif"]))
    assert seen["bands"][0]["block"] == [512, 512]
    assert [one["size"] for one in seen["bands"][0]["overviews"]][0] == [1051, 1026]
    assert "Transverse Mercator" in seen["coordinateSystem"]["wkt"]


def test_an_image_larger_than_its_folder_is_refused_at_once(imform, tmp_path, recording):
    side = int((1.1 * shutil.disk_usage(tmp_path).total / 8) ** 0.5)
    if side**2 > 2**36:
        pytest.skip("this folder has room for the largest image")
    grid = ["--x", f"1:{side}:1", "--y", f"1:{side}:1"]
    message = imform("sar", *recording, *grid, "-o", "a.npy", status=1).stderr
    assert re.search(r"a\.npy: would take .* has room for", message)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["samples.npy", "track.npy"]


@pytest.mark.unsanitized
def test_the_first_picture_of_a_large_scene_shows_equal_targets_alike(imform, tmp_path, device):
    places = np.random.default_rng(3).uniform(-1, 1, (12, 2)) * [1500, 30]
    targets = [word for x, y in places for word in ("--target", f"{x},{y}")]
    size = ["--pulses", 4600, "--samples", 280, "--range", 700e3]
    imform("simulate", "sar", "-o", "a.cphd", "--scene", "points", *size, *targets)
    done = imform("sar", "a.cphd", "-o", "a.tif", "-o", "a.png", "--device", device)
    magnitudes, picture = tifffile.imread(tmp_path / "a.tif"), Image.open(tmp_path / "a.png")
    height, width = magnitudes.shape
    assert width > 4096 >= picture.width
    assert done.stderr.startswith(f"imform: forming {width} x {height} points")
    assert "warning" not in done.stderr
    record = json.loads(picture.info["Description"])
    span = record["white_db"] - record["black_db"]
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        full = json.loads(tiff.pages[0].description)

    def brightest(image, grid, place):
        column, row = (
            round((v - grid[n]["first"]) / grid[n]["step"])
            for n, v in zip("xy", place, strict=True)
        )
        return image[::-1][row - 2 : row + 3, column - 2 : column + 3].max()

    assert all(0.85 < brightest(magnitudes, full, place) < 1.02 for place in places)
    shades = [int(brightest(np.array(picture), record, place)) for place in places]
    assert (max(shades) - min(shades)) / 255 * span < 4


@pytest.mark.unsanitized
def test_auto_takes_the_method_that_is_faster_and_names_it(imform, sar, tmp_path):
    seen = spotlight(pulses=640, samples=640)
    recording = [*save(tmp_path, seen, seen.echoes(TARGETS)), "--device", "cpu"]
    large, small = ["--x", "-120:120:0.3", "--y", "-16:16:0.03"], ["--x", "-2:2:1", "--y", "0"]
    cases = [(large, "factorized"), (small, "direct"), ([*large, "--accuracy", 90], "direct")]
    for options, method in cases:
        plan = imform("sar", *recording, *options, "--explain").stdout
        assert re.search(r"method +(\w+)", plan)[1] == method
    for options, method in cases[:2]:
        formed = sar(*recording, *options)
        assert formed.report["method"] == method
        assert error_db(formed.image, sar(*recording, *options, "--method", method).image) < -200


@pytest.mark.unsanitized
def test_auto_holds_the_accuracy_on_random_tracks(sar, tmp_path):
    methods = set()
    for seed in range(10):
        random = np.random.default_rng(seed)
        pulses, distance = int(random.integers(100, 900)), 10 ** random.uniform(2.7, 5.8)
        seen = spotlight(distance, pulses, samples=int(random.integers(40, 90)))
        seen.tx += random.normal(0, 10 ** random.uniform(-4, -0.5), 3) * np.sin(seen.tx[:, :1] / 9)
        noise = random.normal(0, 1, (pulses, seen.samples, 2)) @ [1, 1j]
        recording = save(tmp_path, seen, seen.echoes(TARGETS) + noise)
        half, accuracy = random.uniform(8, 20), random.uniform(25, 62)
        axis = f"{-half}:{half}:{half / random.integers(200, 450)}"
        arguments = [*recording, "--x", axis, "--y", axis, "--device", "cpu"]
        formed = sar(*arguments, "--accuracy", accuracy)
        exact = sar(*arguments, "--method", "direct", "--accuracy", 80)
        assert error_db(formed.image, exact.image) < -accuracy, seed
        methods.add(formed.report["method"])
    assert methods == {"direct", "factorized"}


@pytest.mark.parametrize(
    ("placement", "output"),
    [
        ("gpu", "a.png"),
        ("gpu", "a.npy"),
        ("cpu,compress=gpu", "a.tif"),
        ("cpu,detect=gpu", "a.png"),
    ],
)
def test_the_copies_that_are_explained_are_those_that_run(
    imform, recording, gpu, placement, output
):
    arguments = [*recording, "--x", "-5:5:0.1", "--y", "-5:5:0.1", "--device", placement]
    plan = imform("sar", *arguments, "-o", output, "--explain").stdout
    imform("sar", *arguments, "-o", output, "--report", "report.json")
    rows = json.loads((imform.folder / "report.json").read_text())["files"][0]["stages"]
    explained = re.findall(r"^  (\w+) +(cpu|gpu|copy) ", plan, re.MULTILINE)
    ran = {(row["name"], row["device"]) for row in rows} - {("plan", "cpu"), ("gpu-start", "gpu")}
    assert {(name, place.replace("copy", "gpu")) for name, place in explained} == ran
    if (placement, output) == ("gpu", "a.png"):
        assert next(row["amount"] for row in rows if row["name"] == "download") == 2 * 101 * 101


def test_the_gpu_may_have_a_budget_of_its_own(imform, recording, gpu):
    def pieces(*budgets):
        grid = ["--x", "-15:15:0.05", "--y", "-14:14:0.04", "--device", "gpu", "-o", "a.tif"]
        plan = imform("sar", *recording, *grid, *budgets, "--explain").stdout
        return int(re.search(r"each of (\d+) piece", plan)[1])

    assert pieces("--memory", "2M", "--gpu-memory", "200M") == 1
    assert pieces("--memory", "200M", "--gpu-memory", "2M") > 3


def test_pulses_too_long_for_the_budget_are_warned_of(sar, tmp_path):
    long = spotlight(pulses=4, samples=2**16)
    long.df = 5e3
    arguments = [*save(tmp_path, long, long.echoes(TARGETS)), "--x", "-1:1:0.2", "--y", "-1:1:0.2"]
    cramped = sar(*arguments, "--device", "cpu", "--memory", "4M")
    roomy = sar(*arguments, "--device", "cpu", "--memory", "64M")
    assert re.search(r"needs [\d.]+ MiB, beyond the budget of 4", cramped.stderr)
    assert "budget" not in roomy.stderr
    assert error_db(cramped.image, roomy.image) < -120
