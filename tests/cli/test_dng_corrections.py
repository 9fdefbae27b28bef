"""What a DNG's tags and opcodes ask of the picture: gains, framing, greens and warnings."""

import dng
import numpy as np
import pytest
from batches import scene
from dng import FLOAT, LONG, RATIONAL, SHORT, SRATIONAL, UNDEFINED
from look import WHOLE, flat, within

Y, X = np.indices((48, 64))
UNIT = 65535 / 4095
LINEAR = ("--tone", "linear", "--sharpen", 0, "--depth", 16)
BARREL = dng.warp_rectilinear([0.8, 0.1, 0, 0, 0, 0])
STRETCHED = {50718: (RATIONAL, (2, 1))}
USER_CROP = {51125: (RATIONAL, (0.25, 0.125, 0.75, 0.5))}


@pytest.mark.parametrize("file", [{"opcodes3": [BARREL]}, {"tags": STRETCHED | USER_CROP}])
@pytest.mark.parametrize("orientation", [1, 6])
def test_a_crop_of_a_resampled_picture_is_that_part_of_it(studio, file, orientation):
    file = file | {"orientation": orientation, "crop": (3, 1, 58, 45)}
    whole = studio.develop(scene(64, 48), "--sharpen", 3, **file)
    part = studio.develop(scene(64, 48), "--sharpen", 3, "--crop", "5,2,13,17", **file)
    assert np.array_equal(part, whole[2:19, 5:18])


@pytest.mark.parametrize("cfa", ["RGGB", None])
def test_gains_listed_after_a_warp_lie_on_the_corrected_picture(studio, cfa):
    gains = [dng.gain_map([[1, 2]], WHOLE, planes=3), dng.vignette([0.5])]
    expected = (1 + (X + 0.5) / 64) * (1 + 0.5 * np.hypot(X - 31.5, Y - 23.5) ** 2 / 40**2)
    after = studio.measure(flat(1000), "--verify", cfa=cfa, opcodes3=[BARREL, *gains])
    assert within(after, 1000 * UNIT * expected[..., None]) and "warning" not in studio.said
    before = studio.measure(flat(1000), cfa=cfa, opcodes3=[*gains, BARREL])
    assert np.abs(before - after).max() > 2000


def test_gains_after_a_warp_keep_clipped_areas_white(studio):
    opcodes = [BARREL, dng.gain_map([[[0.6, 1, 1.8]]], WHOLE, planes=3)]
    for develop in (studio.measure, studio.develop):
        assert within(develop(flat(4095), gains=(2, 1, 1.5), opcodes3=opcodes), 65535)


@pytest.mark.parametrize("where", ["opcodes2", "opcodes3"])
def test_a_radial_vignette(studio, where):
    terms = (0.5, 0.2, -0.1, 0.3, 0.1)
    file = {where: [dng.vignette(terms, (0.25, 0.5))]}
    r2 = np.hypot(X - 15.5, Y - 23.5) ** 2 / np.hypot(48, 24) ** 2
    expected = 1000 * UNIT * np.polyval([*terms[::-1], 1], r2)
    assert within(studio.measure(flat(1000), cfa=None, **file), expected[..., None])
    assert studio.said == ""
    assert within(studio.measure(flat(1000), "--lens-corrections", "none", **file), 16004)


@pytest.mark.parametrize(
    "kind, order", [(None, "<"), (None, ">"), ("u1", "<"), ("u2", ">"), ("f2", ">"), ("f4", "<")]
)
def test_a_gain_table_follows_place_and_brightness(studio, kind, order):
    curve, gamma = np.array([3, 2.5, 1.5, 1]), 0.5 if kind else 1
    tag = dng.gain_table([[curve, np.ones(4)]], kind=kind, gamma=gamma, order=order)
    levels = 20 + 30 * Y
    file = {"cfa": None, "baseline_exposure": 1, "order": order, "tags": tag}
    picture = studio.develop(levels, *LINEAR, "--exposure", -2, **file)
    left = np.interp(4 * (2 * levels / 4095) ** gamma, range(4), curve)
    expected = levels * UNIT / 2 * (left + (1 - left) * (X + 0.5) / 64)
    assert within(picture, expected[..., None]) and studio.said == ""


def test_a_gain_table_weighs_prophoto_colours(studio):
    red = flat((2000, 0, 0))
    tag = dng.gain_table([[[1, 2]]], weights=(0.5, 0, 0, 0, 0))
    expected = 2000 * UNIT * (1 + 0.5293 * 2000 / 4095)  # sRGB's red holds that much of ProPhoto's
    for space in ("srgb", "camera"):
        assert within(studio.develop(red, *LINEAR, "--color", space, tags=tag)[..., 0], expected, 8)


def test_when_a_gain_table_is_applied(studio):
    tag = dng.gain_table(np.full((2, 2, 2), 2.5))
    assert within(studio.develop(flat(200), tags=tag), studio.develop(flat(500)), 1)
    assert within(studio.develop(flat(200), *LINEAR, "--gain-table", "none", tags=tag), 3201)
    assert within(studio.measure(flat(200), tags=tag), 3201)
    assert within(studio.measure(flat(200), "--gain-table", "file", tags=tag), 8002)
    both = tag | dng.gain_table([[[2]]], kind="f4")
    assert within(studio.develop(flat(200), *LINEAR, tags=both), 6401)


def test_a_gain_table_stays_in_place_under_a_crop_and_a_half_size(studio):
    file = {"tags": dng.gain_table([[[1], [3]]]), "crop": (16, 0, 48, 48)}
    picture = studio.develop(flat(500), *LINEAR, "--demosaic", "half", "--crop", "4,4,16,8", **file)
    assert within(picture, 500 * UNIT * (1 + 2 * (np.arange(12, 28)[:, None] + 0.5) / 32))


@pytest.mark.parametrize("orientation, shape", [(1, (24, 48)), (6, (48, 24))])
def test_framing(studio, orientation, shape):
    ramp, file = 500 + 30 * X + 10 * Y, {"cfa": None, "orientation": orientation}
    whole = studio.measure(ramp, "--framing", "whole", tags=STRETCHED | USER_CROP, **file)
    assert np.array_equal(whole, studio.measure(ramp, **file))
    picture = studio.measure(ramp, tags=STRETCHED | USER_CROP, **file)[..., 0]
    assert picture.shape == shape and studio.said == ""
    y, x = np.mgrid[12:36, 16:64]
    expected = (500 + 30 * (x / 2 - 0.25) + 10 * y) * UNIT
    assert within(picture, expected if orientation == 1 else np.rot90(expected, -1))


def test_a_user_crop_is_a_part_of_the_default_crop(studio):
    whole = studio.develop(scene(64, 48), crop=(8, 4, 48, 40))
    part = studio.develop(scene(64, 48), crop=(8, 4, 48, 40), tags=USER_CROP)
    assert np.array_equal(part, whole[10:30, 6:24])


def test_a_warp_is_round_in_square_pixels(studio):
    picture = studio.measure(
        500 + 30 * X, "--framing", "whole", cfa=None, opcodes3=[BARREL], tags=STRETCHED
    )
    r2 = np.hypot(2 * (X - 31.5), Y - 23.5) ** 2 / np.hypot(63, 23.5) ** 2
    assert within(picture[..., 0], (500 + 30 * (31.5 + (X - 31.5) * (0.8 + 0.1 * r2))) * UNIT)


def test_no_enlarge(studio):
    assert studio.measure(flat(9), "--resize", 100, "--no-enlarge").shape[:2] == (48, 64)
    assert studio.measure(flat(9), "--resize", 32, "--no-enlarge").shape[:2] == (24, 32)


@pytest.mark.parametrize("cfa", ["RGGB", "GBRG"])
def test_split_greens_are_evened(studio, cfa):
    green = dng.mosaic(flat((0, 1, 0)), cfa)
    samples = np.float32(1000 * (1 + green * (Y % 2 - 0.5) * 0.04 * np.cos(X * np.pi / 63)))
    tags = {50733: (LONG, 500)}
    assert within(studio.measure(samples, cfa=cfa, tags=tags), 16004, 10)
    assert within(studio.measure(samples, "--green-split", 500, cfa=cfa), 16004, 10)
    assert not within(studio.measure(samples, "--green-split", 0, cfa=cfa, tags=tags), 16004, 200)


def test_evening_the_greens_spares_detail(studio):
    for detail in (1000 + 500 * (X % 2), 1000 + 10 * np.cos(X * np.pi / 2)):
        inside = [studio.measure(np.float32(detail), "--green-split", n)[:, 9:-9] for n in (0, 500)]
        assert within(*inside, 1)


@pytest.mark.parametrize("cfa", ["RGGB", dng.XTRANS, None])
@pytest.mark.parametrize("level", [150, 2000])
def test_dead_sites_are_repaired(studio, cfa, level):
    samples = flat(64 + level)
    samples[[0, 9, 20, 21, 47], [0, 30, 11, 50, 40]] = 0, 0, 64, 70, 0
    file = {"cfa": cfa, "black": 64}
    assert within(studio.develop(samples, *LINEAR, **file), level / 4031 * 65535)
    assert studio.develop(samples, *LINEAR, "--hot-pixels", "keep", **file).min() < level


def test_dark_specks_and_lines_are_not_dead_sites(studio):
    speck = 2000 * (1 - np.exp(-((X - 20) ** 2 + (Y - 20) ** 2) / (2 * 0.55**2)))
    samples = np.where((X == 40) | (Y == 40), 0, speck)
    assert np.array_equal(studio.develop(samples), studio.develop(samples, "--hot-pixels", "keep"))


@pytest.mark.parametrize(
    "name, tags",
    [
        ("ProfileToneCurve", {50940: (FLOAT, (0, 0, 0.5, 0.7, 1, 1))}),
        ("ProfileHueSatMapData", {50938: (FLOAT, (0, 1, 1, 5, 1, 1))}),
        ("ProfileLookTableData", {50982: (FLOAT, (0, 1.2, 1))}),
        ("RGBTables", {52543: (UNDEFINED, bytes(8))}),
        ("ColorMatrix3", {52531: (SRATIONAL, np.eye(3))}),
        ("ColorMatrix2", {50722: (SRATIONAL, np.eye(3))}),
        ("ForwardMatrix1", {50964: (SRATIONAL, np.ones(9))}),
        ("CameraCalibration1", {50723: (SRATIONAL, np.ones(4))}),
        ("AnalogBalance", {50727: (RATIONAL, (1, 0, 1))}),
        ("ColorimetricReference", {50879: (SHORT, 1)}),
        ("LinearResponseLimit", {50734: (RATIONAL, 0.8)}),
        ("Orientation", {274: (SHORT, 90)}),
        ("DefaultScale", {50718: (RATIONAL, (0, 1))}),
        ("DefaultUserCrop", {51125: (RATIONAL, (0.5, 0, 0.25, 1))}),
        ("ProfileGainTableMap", dng.gain_table([[[np.nan]]])),
        ("ProfileGainTableMap", {52525: (UNDEFINED, dng.gain_table([[[2, 2]]])[52525][1][:-1])}),
        ("transparency mask", {330: (LONG, {254: (LONG, 4)})}),
    ],
)
def test_a_tag_that_is_not_applied_gets_a_warning(studio, name, tags):
    assert within(studio.develop(flat(1000), *LINEAR, tags=tags), 16004)
    assert name in studio.said and len(studio.said.splitlines()) == 1


def test_a_forward_matrix_that_relies_on_a_hue_map_is_not_used(studio):
    colour, pale = (2000, 500, 300), dng.SRGB_TO_XYZ @ (0.7 * np.eye(3) + 0.1)
    hue_map = {50938: (FLOAT, (0, 1.4, 1) * 2)}
    assert within(
        studio.measure(flat(colour), forward=pale, tags=hue_map), np.multiply(colour, UNIT)
    )
    assert not within(studio.measure(flat(colour), forward=pale), np.multiply(colour, UNIT), 999)


def test_tags_that_change_nothing_get_no_warning(studio):
    studio.measure(
        flat(1000),
        tags={50940: (FLOAT, (0, 0, 1, 1)), 50938: (FLOAT, (0, 1, 1) * 4), 50734: (RATIONAL, 1)},
    )
    assert studio.said == ""
