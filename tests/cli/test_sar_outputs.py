"""The pictures and maps that `imform sar` writes, the maps that it reads, and its guide."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from radar import TARGETS, C, Radar, earth, east_north_up, grid_points, line, save, spotlight

GRID = ["--x", "-16:16:0.5", "--y", "-12:16:0.5"]
SITE = (-33.9, 151.2, 80.0)
LOCATED = ["--origin", ",".join(map(str, SITE))]


@pytest.fixture
def recording(tmp_path):
    radar = spotlight()
    return [*save(tmp_path, radar, radar.echoes(TARGETS)), *GRID]


@pytest.fixture
def gdal(tmp_path):
    if not shutil.which("gdalinfo"):
        pytest.skip("GDAL is not installed")

    def run(*command, text=""):
        return subprocess.check_output(list(map(str, command)), cwd=tmp_path, input=text, text=True)

    return run


def shades(magnitudes, span):
    return 255 * np.clip(1 + 20 * np.log10(magnitudes / magnitudes.max()) / span, 0, 1)


def test_a_picture_is_in_decibels_with_y_up(sar, tmp_path, recording, device):
    formed = sar(*recording, "-o", "out.png", "--dynamic-range", 40, "--device", device)
    picture = Image.open(tmp_path / "out.png")
    assert np.abs(np.array(picture) - shades(np.abs(formed.image), 40)[::-1]).max() < 0.7
    record = json.loads(picture.text["Description"])
    assert record["y"] == {"first": -12, "step": 0.5, "count": 57}
    assert record["black_db"] == pytest.approx(-40, abs=0.1)


def test_looks_average_power(sar, tmp_path, recording, device):
    image = sar(*recording, "-o", "out.tif", "--looks", "2,3", "--device", device).image
    power = np.abs(image[:, :64].reshape(19, 3, 32, 2)) ** 2
    picture = Image.open(tmp_path / "out.tif")
    assert np.allclose(np.array(picture)[::-1], np.sqrt(power.mean(axis=(1, 3))), rtol=1e-5)
    assert json.loads(picture.tag_v2[270])["x"] == {"first": -15.75, "step": 1, "count": 32}


def test_colours_and_axes(sar, tmp_path, recording):
    sar(*recording, "-o", "plain.png", "--color-map", "viridis")
    plain = np.array(Image.open(tmp_path / "plain.png"))
    assert tuple(plain[32, 32]) == (0xFD, 0xE7, 0x25) and tuple(plain[-1, 0]) == (0x44, 0x01, 0x54)
    sar(*recording, "-o", "axes.png", "--color-map", "viridis", "--axes")
    framed = np.array(Image.open(tmp_path / "axes.png"))
    top, left = np.argwhere(np.ptp(framed, axis=2) > 0)[0]
    assert np.array_equal(framed[top : top + 285 : 5, left : left + 325 : 5], plain)
    ticks = np.flatnonzero(framed[top + 287, left : left + 325, 0] == 0)
    assert np.allclose((ticks + 0.5) / 10 - 16.25, (-10, 0, 10), atol=0.1)


def test_a_volume_gives_projections_and_pages(sar, tmp_path, recording):
    arguments = ["--z", "-1:2:0.5", "-o", "out.png", "-o", "out.tif", "--dynamic-range", 30]
    volume = np.abs(sar(*recording, *arguments).image)
    picture = np.array(Image.open(tmp_path / "out.png"))[::-1]
    for axis, left in enumerate((0, 69, 138)):
        expected = shades(volume.max(axis=axis), 30)
        shown = picture[: expected.shape[0], left : left + expected.shape[1]]
        assert np.abs(shown - expected).max() < 0.7
    pages = Image.open(tmp_path / "out.tif")
    assert pages.n_frames == 7
    for index, layer in enumerate(volume):
        pages.seek(index)
        assert np.allclose(np.array(pages)[::-1], layer, rtol=1e-5)


def test_nothing_is_replaced_unasked(imform, tmp_path, recording):
    (tmp_path / "out.npy.json").write_text("{}")
    assert "already there" in imform("sar", *recording, "-o", "out.npy", status=2).stderr
    imform("sar", *recording, "-o", "out.npy", "--overwrite")
    (tmp_path / "out.npy").unlink()
    imform("sar", *recording, "-o", "out.npy")
    (tmp_path / "in").mkdir()
    (tmp_path / "samples.npy").rename(tmp_path / "in/a.npy")
    done = imform("sar", "in", *recording[1:], "-o", "in/a.npy", "--overwrite", status=2)
    assert "is an input" in done.stderr


def pixel_on_earth(gdal, name, column, row, height):
    text = gdal("gdaltransform", "-t_srs", "EPSG:4326", name, text=f"{column + 0.5} {row + 0.5}")
    longitude, latitude, _ = map(float, text.split())
    return earth(latitude, longitude, height)


def test_gdal_places_a_complex_geotiff(sar, gdal, recording):
    grid = ["--x", "2000:2032:0.5", "--y", "-3012:-2984:0.25"]
    formed = sar(*recording, *grid, *LOCATED, "-o", "out.tif", "--complex")
    assert json.loads(gdal("gdalinfo", "-json", "out.tif"))["bands"][0]["type"] == "CFloat32"
    found = (pixel_on_earth(gdal, "out.tif", 60, 4, 81) - earth(*SITE)) @ east_north_up(*SITE[:2]).T
    assert np.allclose(found[:2], (2030, -2985), atol=0.005)
    value = gdal("gdallocationinfo", "-valonly", "out.tif", 60, 4).replace("+-", "-")
    assert complex(value.replace("i", "j")) == pytest.approx(formed.at((2030, -2985)))


@pytest.mark.parametrize("surface", ["plane", "ellipsoid"])
def test_gdal_places_a_turned_cphd_image(imform, sar, gdal, tmp_path, surface):
    imform("simulate", "sar", "-o", "in.cphd", "--pulses", 32, "--samples", 32)
    axes = np.array([[0.6, 0.8], [-0.8, 0.6]]) @ east_north_up(45, -30)[:2]
    turn = np.array([[0.8 / 6.367e6, 0.6 / 4.518e6], [0.6 / 6.367e6, -0.8 / 4.518e6]])
    kind, suffix, names, rows = ("Planar", "", "XYZ", axes)
    expected = earth(45, -30, 0) + (9, -7) @ axes
    if surface == "ellipsoid":
        kind, suffix, names, rows = ("HAE", "LL", ("Lat", "Lon"), turn)
        expected = earth(*((45, -30) + np.degrees((9, -7) @ turn)), 0)
    text = ""
    for axis, row in zip("XY", rows, strict=True):
        values = "".join(f"<{n}>{v:.10g}</{n}>" for n, v in zip(names, row, strict=True))
        text += f"<uIA{axis}{suffix}>{values}</uIA{axis}{suffix}>"
    new = f"<{kind}>{text}</{kind}>".encode()
    data = (tmp_path / "in.cphd").read_bytes()
    data = re.sub(b"<Planar>.*</Planar>", lambda old: new.ljust(len(old[0])), data)
    (tmp_path / "in.cphd").write_bytes(data)
    sar("in.cphd", "--x", "-10:10:1", "--y", "-8:8:1", "-o", "out.tif")
    assert np.linalg.norm(pixel_on_earth(gdal, "out.tif", 19, 15, 0) - expected) < 0.002


def write_slope(tmp_path, gdal, latitude, longitude, *options):
    """A map of ground that is 30 m above the origin at a place, and rises to the north."""
    rows = 85 + 0.25 * np.arange(200, -1, -1)
    header = f"ncols 201\nnrows 201\nxllcenter {longitude - 1e-3}\nyllcenter {latitude - 1e-3}\n"
    np.savetxt(
        tmp_path / "dem.asc",
        np.tile(rows, (201, 1)).T,
        header=header + "cellsize 1e-5",
        comments="",
    )
    gdal("gdalwarp", "-s_srs", "EPSG:4326", "-r", "bilinear", *options, "dem.asc", "dem.tif")


@pytest.mark.parametrize(
    "options", [[], ["-t_srs", "EPSG:32756", "-co", "TILED=YES", "-co", "COMPRESS=DEFLATE"]]
)
def test_a_geotiff_gives_the_heights(imform, sar, gdal, tmp_path, options):
    latitude, longitude = SITE[0] + 9 / 110_922, SITE[1] + 4 / 92_494
    write_slope(tmp_path, gdal, latitude, longitude, *options)
    radar = spotlight(samples=160)
    radar.df /= 2
    arguments = [*save(tmp_path, radar, radar.echoes([((4, 9, 32), 1)])), *GRID, "--dem", "dem.tif"]
    formed = sar(*arguments, *LOCATED, "--dem-offset", 2)
    assert tuple(formed.peak()) == (4, 9) and abs(formed.at((4, 9))) > 0.99
    assert "give --origin" in imform("sar", *arguments, "--explain", status=2).stderr
    done = imform("sar", *arguments, *LOCATED, "--x", "0:200:1", "--explain", status=1)
    assert "dem.tif: has no height" in done.stderr


@pytest.mark.parametrize(("system", "unit"), [("EPSG:4326", 1), ("EPSG:4326+8228", 0.3048)])
def test_a_geotiff_of_scaled_heights(sar, tmp_path, gdal, system, unit):
    Image.fromarray(np.full((8, 8), 900, np.uint16)).save(tmp_path / "posts.tif")
    corners = [SITE[1] - 0.01, SITE[0] + 0.01, SITE[1] + 0.01, SITE[0] - 0.01]
    place = ["-a_srs", system, "-a_ullr", *map(str, corners)]
    gdal("gdal_translate", *place, "-a_scale", "0.1", "-a_offset", "200", "posts.tif", "dem.tif")
    radar = spotlight()
    echoes = radar.echoes([((4, 9, 290 * unit - SITE[2]), 1)])
    arguments = [*save(tmp_path, radar, echoes), *GRID, *LOCATED, "--dem", "dem.tif"]
    formed = sar(*arguments)
    assert abs(formed.at((4, 9))) > 0.99
    assert ("above sea level (code 8228)" in formed.warnings) == ("8228" in system)
    assert "sea level" not in sar(*arguments, "--dem-offset", 0).warnings


def test_a_plain_tiff_is_a_picture_of_the_heights(sar, tmp_path, recording):
    heights = np.random.default_rng(6).integers(0, 3, (57, 65)).astype(np.uint8)
    np.save(tmp_path / "dem.npy", heights)
    Image.fromarray(heights[::-1]).save(tmp_path / "dem.tif")
    expected = sar(*recording, "--dem", "dem.npy").image
    assert np.array_equal(sar(*recording, "--dem", "dem.tif").image, expected)


def write_guide_recordings(folder):
    rail = Radar(line((-0.75, 0, 0), (0.75, 0, 0), 151), 5e9, 1e7, 101, ref=np.array([-0.42]))
    np.save(folder / "rail.npy", rail.echoes([((1, 6, 0), 1)]) + 5)
    np.save(folder / "empty.npy", np.full(101, 5 + 0j))
    np.savetxt(folder / "rail.csv", rail.tx * 1000, "%.1f", ";", header="x (mm);y (mm);z (mm)")
    steps = (np.arange(24) - 11.5) * 0.002
    scan = Radar(grid_points(steps, steps)[0], 0, 0, 0)
    scan.tx[1::2] = scan.tx[1::2, ::-1].copy()
    delay, time = 2 * scan.ranges(np.array([0.01, 0, 0.25]))[..., None] / C, np.arange(64) / 1.25e6
    beat = 1000 * np.exp(2j * np.pi * (77e9 * delay + 70e12 * delay * (time - delay / 2)))
    np.stack([beat.real, beat.imag], axis=-1).astype("<i2").tofile(folder / "scan.bin")


@pytest.mark.unsanitized
def test_the_guide_runs(imform, tmp_path):
    write_guide_recordings(tmp_path)
    guide = (Path(__file__).parents[2] / "docs" / "radar.md").read_text().replace("\\\n", "")
    commands = re.findall(r"^imform (.*)$", guide, re.MULTILINE)
    commands = [command for command in commands if not re.search("drone|slab", command)]
    assert len(commands) >= 8
    printed = ""
    for command in commands:
        done = imform(*shlex.split(command))
        assert "warning" not in done.stderr, command
        printed += done.stdout
    for place in ((1, 6, 0), (0.01, 0, 0.25)):
        found = np.array(re.findall(r"at x (\S+), y (\S+), z (\S+) m", printed), float)
        assert np.abs(found - place).max(axis=1).min() < 2e-3
