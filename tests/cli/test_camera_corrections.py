"""Shading, warps, crops and resizing."""

import dng
import numpy as np
import pytest
import tifffile
from batches import read_report, scene
from dng import mosaic, write_dng
from look import MEASURED, WHOLE, flat, within

Y, X = np.indices((48, 64))
UNIT = 65535 / 4095


def test_a_gain_map_for_each_site_of_the_pattern(studio):
    corners = np.array([[1, 1.5], [2, 1.25]])
    maps = [
        dng.gain_map(corners * (1 + site / 4), (site // 2, site % 2, 48, 64), pitch=(2, 2))
        for site in range(4)
    ]
    u, v = (X + 0.5) / 64, (Y + 0.5) / 48
    gains = ((1 - v) * (1 + 0.5 * u) + v * (2 - 0.75 * u)) * (1 + (Y % 2 * 2 + X % 2) / 4)
    assert within(studio.measure(np.float32(1000 / gains), opcodes2=maps), 16004)
    assert within(studio.measure(flat(1000), "--lens-corrections", "none", opcodes2=maps), 16004)


@pytest.mark.parametrize("cfa", ["GRBG", None])
def test_a_gain_map_for_demosaiced_colours(studio, cfa):
    samples = flat(1000) if cfa else flat((1000, 1000, 1000))
    maps = [dng.gain_map([[[1, 2, 3]]], WHOLE, planes=3)]
    assert within(studio.measure(samples, cfa=cfa, opcodes3=maps), (16004, 32007, 48011))


def test_shading_never_tints_clipped_samples(studio):
    maps = [dng.gain_map([[0.6, 1.8]], (0, 0, 48, 64), pitch=(2, 2))]
    for develop in (studio.measure, studio.develop):
        assert within(develop(flat(4095), gains=(2, 1, 1.5), opcodes2=maps), 65535)


def test_dark_frame_and_flat_field(studio):
    dark = np.random.default_rng(1).integers(0, 200, (48, 64))
    shading = np.minimum(1, 1.4 - np.hypot(X - 32, Y - 24) / 50)
    light = mosaic(flat((1000, 2500, 1500)))
    write_dng(studio.folder / "dark.dng", 64 + dark, black=64)
    write_dng(studio.folder / "flat.dng", np.float32(64 + light * shading), black=64)
    samples = np.float32(64 + dark + 1000 * shading)
    both = ("--dark-frame", "dark.dng", "--flat-field", "flat.dng")
    assert within(studio.measure(samples, *both, "--verify", black=64), 1000 / 4031 * 65535)
    maps = [dng.gain_map([[2]], WHOLE)]
    assert within(studio.measure(samples, *both, black=64, opcodes2=maps), 1000 / 4031 * 65535)
    assert "GainMap is not applied" in studio.said


def test_a_dark_frame_with_other_settings_gets_a_warning(studio):
    write_dng(studio.folder / "dark.dng", flat(100), exif={"exposure": 30, "iso": 800})
    for exposure, iso, warned in ((30, 800, False), (2, 800, True), (30, 1600, True)):
        exif = {"exposure": exposure, "iso": iso}
        studio.measure(flat(1100), "--dark-frame", "dark.dng", exif=exif)
        assert ("30 s at ISO 800, and that is not scaled" in studio.said) == warned


def test_a_dark_frame_is_decoded_once_a_run(studio):
    write_dng(studio.folder / "dark.dng", flat(100), opcodes3=[dng.opcode(99)])
    names = [write_dng(studio.folder / f"{i}.dng", flat(1100)).name for i in range(6)]
    options = ("--dark-frame", "dark.dng", "--threads", 3, "--report", "report.json")
    said = studio.run(*names, "-o", "out", "--format", "tiff", *MEASURED, *options)
    assert said.count("--dark-frame dark.dng") == 1
    assert all(within(tifffile.imread(studio.folder / f"out/{i}.tif"), 16004) for i in range(6))
    rows = [row for file in read_report(studio.folder)["files"] for row in file["stages"]]
    assert sum(row["amount"] for row in rows if row["name"] == "decode") == 7 * 48 * 64


@pytest.mark.parametrize(
    "option, samples, cfa, cause",
    [
        ("--dark-frame", flat(0, (48, 62)), "RGGB", "62 x 48 samples, but this file has 64 x 48"),
        ("--flat-field", flat(2000), "BGGR", "another pattern"),
        ("--flat-field", flat(2000), None, "another pattern"),
        ("--flat-field", flat(4095), "RGGB", "clipped"),
        ("--flat-field", flat(1), "RGGB", "nearly black"),
        ("--dark-frame", None, None, "other.dng"),
    ],
)
def test_a_calibration_file_that_does_not_suit(studio, option, samples, cfa, cause):
    write_dng(studio.folder / "in.dng", flat(1000))
    if samples is not None:
        write_dng(studio.folder / "other.dng", samples, cfa=cfa)
    said = studio.run("in.dng", "-o", "out.png", option, "other.dng", status=1)
    assert f"in.dng: {option} other.dng" in said and cause in said
    assert not (studio.folder / "out.png").exists()


def test_each_colour_is_warped_by_its_own_terms(studio):
    terms = np.array(
        [[0.9, -0.1, 0, 0, 0, 0], [0.85, 0, 0.05, 0, 0.01, 0], [0.8, 0, 0, 0.1, 0, 0.02]]
    )
    ramp = np.repeat((500 + 30 * X + 20 * Y)[..., None], 3, 2)
    picture = studio.measure(ramp, opcodes3=[dng.warp_rectilinear(terms)])
    assert studio.said == ""
    radius = np.hypot(31.5, 23.5)
    dx, dy = (X - 31.5) / radius, (Y - 23.5) / radius
    r2 = dx**2 + dy**2
    for plane, (*radial, t0, t1) in enumerate(terms):
        f = np.polyval(radial[::-1], r2)
        x = 31.5 + radius * (f * dx + 2 * t0 * dx * dy + t1 * (r2 + 2 * dx**2))
        y = 23.5 + radius * (f * dy + 2 * t1 * dx * dy + t0 * (r2 + 2 * dy**2))
        assert within(picture[..., plane], (500 + 30 * x + 20 * y) * UNIT)


def test_a_warp_that_no_lens_needs_gets_a_warning(studio):
    wild = [dng.warp_rectilinear([1, 900, 0, 0, 0, 0])]
    assert within(studio.measure(scene(64, 48), opcodes3=wild), studio.measure(scene(64, 48)), 0)
    studio.measure(flat(1000), opcodes3=wild)
    assert "WarpRectilinear" in studio.said and "not applied" in studio.said


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_crop_is_that_part_of_the_upright_picture(studio, orientation):
    file = {"orientation": orientation, "crop": (3, 1, 58, 45)}
    whole = studio.develop(scene(64, 48), **file)
    part = studio.develop(scene(64, 48), "--crop", "5,2,31,17", "--report", "report.json", **file)
    assert np.array_equal(part, whole[2:19, 5:36])
    assert "geometry" not in str(read_report(studio.folder)["files"])


@pytest.mark.parametrize(
    "size, orientation, shape",
    [
        ("50%", 1, (24, 32)),
        ("32", 6, (32, 24)),
        ("40x12", 1, (12, 16)),
        ("12x40", 8, (16, 12)),
        ("96x96", 1, (72, 96)),
    ],
)
def test_resized_sizes(studio, size, orientation, shape):
    picture = studio.measure(flat(1000), "--resize", size, orientation=orientation)
    assert picture.shape[:2] == shape and within(picture, 16004)


def test_resizing_averages_light_and_does_not_alias(studio):
    stripes = np.tile(2047.5 + 2047.5 * np.cos(np.arange(400) * 2 * np.pi / 2.6), (20, 1))
    picture = studio.develop(stripes, "--neutral", "--depth", 8, "--resize", "30%", cfa=None)
    assert within(picture[:, 3:-3], 188, 1)  # half of the light; half of the levels would be 128


@pytest.mark.parametrize(
    "option, value, hint",
    [
        ("--crop", "10,10,60,10", "64 x 48"),
        ("--crop", "10x10", "such as"),
        ("--crop", "0,0,0,5", "such as"),
        ("--resize", "0", "such as"),
        ("--resize", "-5%", "such as"),
        ("--resize", "0.1%", "128 times"),
        ("--resize", "9000", "16 times"),
        ("--exposure", "bright", "or auto"),
        ("--save-stage", "tone,colour", "did you mean 'color'"),
    ],
)
def test_wrong_values_are_wrong_usage(imform, tmp_path, option, value, hint):
    write_dng(tmp_path / "in.dng", flat(1000))
    assert hint in imform("raw", "in.dng", "-o", "out.png", option, value, status=2).stderr
