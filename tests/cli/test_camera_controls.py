"""Contrast, saturation, white balance by area and tint, local tone, curves, LUTs and filters."""

import re

import numpy as np
import pytest
from batches import read_report
from dng import mosaic
from look import flat, within
from scipy import ndimage

EXACT = ("--neutral", "--depth", 32)


def colours(size=(24, 40)):
    """A frame that is already demosaiced."""
    return np.random.default_rng(0).integers(0, 4096, (*size, 3))


def write(studio, name, text, encoding="utf-8"):
    (studio.folder / name).write_bytes(text.encode(encoding))
    return name


def refusal(studio, option, text):
    name = write(studio, "bad.txt", text)
    studio.develop(flat(500))
    said = studio.run("in.dng", "-o", "refused.png", option, name, status=1)
    assert f"{option} bad.txt: " in said and not (studio.folder / "refused.png").exists()
    return said


def test_controls_at_rest_cost_nothing(imform):
    imform("simulate", "raw", "-o", "a.dng", "--size", "64x48")
    rest = [
        word
        for name in ("contrast", "saturation", "tint", "shadows", "recover")
        for word in (f"--{name}", 0)
    ]
    plan = imform("raw", "a.dng", "--explain", "--device", "cpu", *rest).stdout
    assert "tone" in plan and not {"grade", "local", "fringes"} & set(
        plan.replace("+", " ").split()
    )


@pytest.mark.parametrize("tone", ["standard", "plain"])
def test_contrast_turns_about_middle_grey(studio, tone):
    samples = np.float32(4095 * np.repeat([[[0], [0.04], [0.18], [0.5], [1]]], 3, 2))
    before, more, less = (
        studio.develop(samples, *EXACT, "--tone", tone, "--contrast", amount)[0, :, 1]
        for amount in (0, 0.6, -0.6)
    )
    assert within(more[::2], before[::2], 1e-4) and within(less[::2], before[::2], 1e-4)
    assert (
        more[1] + 0.02 < before[1] < less[1] - 0.02 and less[3] + 0.02 < before[3] < more[3] - 0.02
    )


def test_saturation(studio):
    samples = 1000 + colours() // 8
    before, twice = (studio.develop(samples, *EXACT, "--saturation", amount) for amount in (0, 1))
    assert within(np.diff(twice), 2 * np.diff(before), 1e-4)
    assert np.ptp(studio.develop(colours(), "--saturation", -1), axis=2).max() == 0
    luminance = studio.measure(colours(), "--saturation", -1)[..., 1] / 65535
    assert within(luminance, colours() / 4095 @ (0.2126, 0.7152, 0.0722), 1e-3)


@pytest.mark.parametrize("tint", [-1, 0.4])
def test_tint_trades_green_for_magenta(studio, tint):
    red, green, blue = studio.measure(flat(1000), "--tint", tint)[9, 9]
    assert (red / green, blue / green) == pytest.approx([2 ** (tint / 2)] * 2, rel=2e-3)


@pytest.mark.parametrize("orientation", [1, 6, 3])
def test_an_area_of_the_upright_picture_is_made_grey(studio, orientation):
    light = flat((2000, 500, 300))
    light[4:20, 6:30] = (600, 1200, 900)
    file = {"orientation": orientation, "crop": (2, 2, 60, 44)}
    rows, columns = np.nonzero(studio.measure(mosaic(light), **file)[..., 1] > 19000)
    x, y = int(np.median(columns)), int(np.median(rows))
    area = ("--wb-area", f"{x - 4},{y - 4},8,8", "--report", "report.json")
    assert within(studio.measure(mosaic(light), *area, **file)[y, x], 1200 / 4095 * 65535)
    gains = read_report(studio.folder)["files"][0]["wb_gains"]
    assert gains == pytest.approx([2, 1, 4 / 3], rel=1e-4)


def test_an_area_that_tells_nothing_is_refused(studio):
    studio.develop(flat(4095))
    assert "clipped" in studio.run("in.dng", "-o", "x.png", "--wb-area", "0,0,9,9", status=1)
    assert "64 x 48 pixels" in studio.run(
        "in.dng", "-o", "x.png", "--wb-area", "60,0,9,9", status=2
    )


def sky_and_land():
    """Each has a fine texture, and the border between them has a corner."""
    y, x = np.indices((192, 288))
    sky = (y < 80) & (x > 60)
    return sky, np.where(sky, 0.7, 0.01) * (1 + 0.1 * (-1) ** (x // 4 + y // 4))


def local_gain(studio, light, *options):
    samples = np.float32(4095 * np.repeat(light[..., None], 3, 2))
    return np.log2(studio.develop(samples, *EXACT, "--tone", "linear", *options)[..., 1] / light)


def test_one_setting_holds_sky_and_land_without_halos(studio):
    sky, light = sky_and_land()
    stops = local_gain(studio, light, "--shadows", 1, "--recover", 1)
    assert stops[sky].max() < -0.9 and stops[~sky].min() > 1.5
    assert np.ptp(stops[sky]) < 0.03 and np.ptp(stops[~sky]) < 0.03  # a curve would give 0.15
    in_bands = local_gain(studio, light, "--shadows", 1, "--recover", 1, "--memory", "2M")
    assert np.array_equal(in_bands, stops)
    assert within(local_gain(studio, light, "--shadows", 1)[sky], 0, 0.02)
    assert within(local_gain(studio, light, "--recover", 1)[~sky], 0, 0.02)


def test_local_tone_reverses_no_gradient(studio):
    x = np.arange(400)
    light = np.tile(2 ** (-2.2 + 2 * np.tanh((x - 200) / 8)), (100, 1))
    stops = local_gain(studio, light, "--shadows", 1, "--recover", 1) + np.log2(light)
    assert np.diff(stops[50, 185:215]).min() > 0


def test_local_tone_is_the_same_in_a_crop(studio):
    samples, options = 4095 * sky_and_land()[1], ("--shadows", 0.7, "--recover", 0.5)
    whole = studio.develop(samples.round(), *options)
    part = studio.develop(samples.round(), *options, "--crop", "40,60,100,50")
    assert np.array_equal(part, whole[60:110, 40:140])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0 1\n1 0\n", lambda v: 1 - v),
        ("\ufeffin;out\r\n0;0,1\r\n1;0,9\r\n", lambda v: 0.1 + 0.8 * v),
        ("# levels\n0,0\n255,127.5\n", lambda v: v / 2),
        ("0 0 1 0.5\n1 1 0 0.5\n", lambda v: v * (1, -1, 0) + (0, 1, 0.5)),
        ("\n".join(str((i / 255) ** 2) for i in range(256)), lambda v: v**2),
        ("0.25 0\n0.75 1\n", lambda v: np.clip(2 * v - 0.5, 0, 1)),
    ],
    ids=["negative", "spreadsheet", "levels", "colours", "one column", "held"],
)
def test_curves(studio, text, expected):
    before = studio.develop(colours(), *EXACT)
    after = studio.develop(colours(), *EXACT, "--curve", write(studio, "curve.txt", text))
    assert within(after, expected(before), 1e-4)


def test_a_curve_is_smooth_and_never_overshoots(studio):
    samples = np.float32(np.linspace(0, 4095, 1001)[None, :, None].repeat(3, 2))
    curve = write(studio, "curve.txt", "0 0\n0.2 0.6\n0.5 0.7\n1 0.7\n")
    values = studio.develop(samples, *EXACT, "--tone", "linear", "--curve", curve)[0, :, 0]
    assert within(values[[200, 500, 900]], (0.6, 0.7, 0.7), 1e-5)
    assert np.diff(values).min() > -1e-6 and np.abs(np.diff(values, 2)).max() < 1e-4


def cube(size, function, header=""):
    blue, green, red = np.indices((size,) * 3).reshape(3, -1) / (size - 1)
    rows = function(np.stack([red, green, blue], 1))
    return f"{header}LUT_3D_SIZE {size}\n" + "".join(f"{r} {g} {b}\n" for r, g, b in rows)


def mixed(values):
    return values[..., [1, 2, 0]] * 0.5 + values**2 * 0.5


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (cube(17, mixed, 'TITLE "A look"\n# made by a test\n\n'), mixed),
        (
            cube(2, lambda v: v, "DOMAIN_MIN 0 0 -1\nDOMAIN_MAX 2 1 1\n"),
            lambda v: (v + (0, 0, 1)) / (2, 1, 2),
        ),
        ("LUT_1D_SIZE 2\n1 0 0\n0 1 0.5\n", lambda v: v * (-1, 1, 0.5) + (1, 0, 0)),
        ("LUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE 0 2\n0 0 0\n1 1 1", lambda v: v / 2),
    ],
    ids=["3-D", "domain", "1-D", "range"],
)
def test_luts_act_on_encoded_values(studio, text, expected):
    before = studio.develop(colours(), "--sharpen", 0, "--depth", 32)
    after = studio.develop_file(
        "in.dng", "--sharpen", 0, "--depth", 32, "--lut", write(studio, "a.cube", text)
    )
    assert within(after, expected(before), 1e-3)


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_a_lut_as_editors_save_it(studio, encoding, end):
    text = cube(3, mixed, 'TITLE "Été"\n')
    clean = studio.develop(colours(), "--lut", write(studio, "a.cube", text))
    saved = write(studio, "b.cube", text.replace(" ", " \t").replace("\n", " " + end), encoding)
    assert np.array_equal(studio.develop(colours(), "--lut", saved), clean)


@pytest.mark.parametrize(
    ("option", "text", "cause"),
    [
        ("--lut", "LUT_3D_SIZE 2\n" + "0 0 0\n" * 7, "fewer than the 8 rows"),
        ("--lut", "LUT_1D_SIZE 2\n" + "0 0 0\n" * 3, "more than the 2 rows"),
        ("--lut", "LUT_1D_SIZE 2\n0 0 0\n0,5 1 1\n", "line 3: expected 3 numbers"),
        ("--lut", "LUT_1D_SIZE 2\n0 0 0\nnan 1 1\n", "line 3"),
        ("--lut", "LUT_3D_SIZE 300\n", "from 2 to 129"),
        ("--lut", "LUT_IN_VIDEO_RANGE\n", "line 1"),
        ("--lut", "0 0 0\n", "no LUT_1D_SIZE"),
        ("--lut", "LUT_1D_SIZE 2\nDOMAIN_MAX 0 1 1\n0 0 0\n1 1 1\n", "domain"),
        ("--curve", "0 0\n0.6 0.5\n0.4 0.7\n", "point 3"),
        ("--curve", "0 0\n200 255\n", "scale is unclear"),
        ("--lut", "LUT_1D_SIZE 3\n0 0 0\n512 512 512\n1023 1023 1023\n", "far above 1"),
        ("--curve", "0.5 0.5\n", "two rows"),
        ("--curve", "Out,In\n0,0\n0.5,1\n", 'column 1 is named "Out"'),
        ("--curve", "# input blue green red\n0 0 0 0\n1 0 1 1\n", 'column 2 is named "blue"'),
        ("--curve", "# red green in blue\n0 0 0 0\n1 1 1 1\n", 'column 1 is named "red"'),
        ("--filter", "1/4 1/4\n0.25 0.25\n", "line 1"),
        ("--filter", "A blur\n1/8,1/8\n1/8,1/8\n0.25,0.25\n", "line 2"),
        ("--filter", "1 " * 16, "at most 15 x 15"),
        ("--filter", "1 2 1\n2 4\n1 2 1\n", "line 2"),
        ("--filter", "1 2 1\n2 nan 2\n1 2 1\n", "line 2"),
        ("--filter", "", "numbers"),
    ],
)
def test_bad_tables_are_refused(studio, option, text, cause):
    assert cause in refusal(studio, option, text)


@pytest.mark.parametrize(
    ("orientation", "shape"), [(1, (15, 15)), (6, (3, 5)), (8, (4, 2)), (2, (1, 7))]
)
def test_a_filter_is_applied_as_it_is_to_the_upright_picture(studio, orientation, shape):
    taps = np.random.default_rng(1).normal(size=shape).round(3) / 8
    np.savetxt(studio.folder / "taps.csv", taps, delimiter=",")
    options = ("--tone", "linear", "--depth", 32)
    before = studio.develop(colours(), *options, "--sharpen", 0, orientation=orientation)
    after = studio.develop_file("in.dng", *options, "--filter", "taps.csv")
    assert within(after, ndimage.correlate(before, taps[..., None], mode="mirror"), 2e-5)


def test_a_filter_says_that_it_replaces_sharpening(studio):
    options = ("--filter", write(studio, "one.txt", "1\n"))
    plain = studio.develop(colours(), "--sharpen", 0)
    assert np.array_equal(studio.develop(colours(), *options), plain) and not studio.said
    studio.develop(colours(), *options, "--sharpen", 1)
    assert "--sharpen has no effect with --filter" in studio.said


def test_the_help_shows_common_options_first_and_once(imform):
    options = re.findall(r"^  --(\S+)", imform("raw", "--help").stdout.split("\ncommon:")[1], re.M)
    assert options[0] == "preset" and options.index("exposure") < 15 < options.index("packing")
    assert len(options) == len(set(options))
