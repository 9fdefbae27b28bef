"""Highlights, exposure, the tone curve, denoising and saved stages."""

import colorsys

import numpy as np
import pytest
import tifffile
from batches import files_in, read_report, scene
from dng import mosaic, write_dng
from look import flat, within

GAINS = np.array([2, 1, 1.5])


def exposed(light):
    """What a sensor records of white-balanced light, in which green clips at 1."""
    return np.minimum(mosaic(light / GAINS) * 4095, 4095).round()


def grey(light):
    return exposed(np.repeat(light[..., None], 3, 2))


def test_partly_clipped_greys_keep_their_detail_and_stay_grey(studio):
    light = np.tile(np.linspace(0.6, 2.4, 256), (16, 1))
    darker = ("--tone", "linear", "--exposure", -1, "--sharpen", 0)
    picture = studio.develop(grey(light), *darker, gains=GAINS)[8, 8:-8] / 65535 * 2
    assert within(picture, np.minimum(light[8, 8:-8, None], 2), 0.02)
    for clipping in (("--highlights", "clip"), ("--neutral",)):
        assert within(studio.develop(grey(light), *darker, *clipping, gains=GAINS)[:, 70:], 32768)
    usual = studio.develop(grey(light), "--depth", 8, gains=GAINS)[8]
    assert usual[57, 1] < usual[85, 1] < usual[113, 1] < 255 == usual[200:].min()


@pytest.mark.parametrize("options", [(), ("--resize", "25%"), ("--denoise", 1)])
def test_soft_edges_against_a_clipped_sky_are_not_pink(studio, options):
    y, x = np.indices((96, 96))
    light = 0.05 + 3 * np.clip(np.sin((x + 0.3 * y) / 5), 0, 1) ** 2
    red, green, blue = studio.develop(grey(light), "--depth", 8, *options, gains=GAINS).T
    pink = np.minimum(red, blue) - green
    assert pink.mean() < 1.5 and np.percentile(pink, 95) < 8


@pytest.mark.parametrize("options", [(), ("--hot-pixels", "keep"), ("--demosaic", "best")])
@pytest.mark.parametrize("sky", [1.4, 3])
def test_sharp_edges_against_a_clipped_sky_are_not_pink(studio, sky, options):
    y, x = np.indices((96, 96))
    light = 0.05 + sky * np.clip(5 * np.sin((x + 0.3 * y) / 5) + 0.5, 0, 1)  # a pixel wide

    def pinkness(*more):
        red, green, blue = studio.develop(grey(light), "--depth", 8, *options, *more, gains=GAINS).T
        return np.maximum(np.minimum(red, blue) - green, 0)

    pink = pinkness()
    assert pink.mean() < 1.5 and np.percentile(pink, 95) < 8
    assert pink.mean() < pinkness("--highlights", "clip").mean() + 0.5


def test_a_bright_colour_keeps_its_rim(studio):
    light = flat((0.02, 0.02, 0.02))
    light[10:30, 10:30] = (1.8, 0.3, 0.2)
    studio.develop(exposed(light), "--save-stage", "linearize", gains=GAINS)
    assert within(saved(studio, "linearize"), mosaic(light), 1e-3)


@pytest.mark.parametrize("size", [(21, 3), (3, 21), (21, 2)])
@pytest.mark.parametrize("cfa", ["RGGB", "mono"])
def test_a_hot_pixel_in_a_narrow_frame_is_repaired(studio, size, cfa):
    samples = flat(300, size)
    clean = studio.develop(samples, "--cfa", cfa)
    samples[size[0] // 2, size[1] // 2] = 4095
    assert within(studio.develop(samples, "--cfa", cfa), clean)


def test_a_bright_colour_that_has_not_clipped_is_kept(studio):
    samples = exposed(flat((1.8, 0.3, 0.2)))
    picture = studio.develop(samples, "--tone", "linear", "--exposure", -1, gains=GAINS)
    assert within(picture / 65535, (0.9, 0.15, 0.1), 1e-3)


def test_baseline_exposure_counts_except_with_neutral(studio):
    assert within(studio.develop(flat(1000), "--tone", "linear", baseline_exposure=1), 32007)
    assert within(studio.measure(flat(1000), baseline_exposure=1), 16004)
    assert within(studio.measure(flat(1000), "--exposure", -1), 8002)


@pytest.mark.parametrize("tone", ["standard", "plain"])
def test_automatic_exposure_makes_any_grey_middle_grey(studio, tone):
    options = ("--exposure", "auto", "--tone", tone, "--depth", 8, "--report", "report.json")
    for level in (40, 3000):
        picture = studio.develop(flat(level), *options, baseline_exposure=0.5)
        assert within(picture, 118, 3)
    stops = read_report(studio.folder)["files"][0]["exposure_ev"]
    assert within(studio.develop_file("in.dng", *options, "--exposure", stops), picture, 0)


def test_automatic_exposure_spares_highlights(studio):
    samples = flat(20)
    samples[:8] = 1024
    assert within(studio.measure(samples, "--exposure", "auto")[16:] / 65535, 20 / 1024, 5e-4)


@pytest.mark.parametrize("gains", [1, (1.2, 1, 1.1), (2.5, 1, 2)])
def test_the_standard_curve_rises_from_black_to_white(studio, gains):
    light = np.linspace(0, 2.6, 1301)
    samples = np.float32(np.minimum(light[None, :, None] / np.broadcast_to(gains, 3), 1) * 4095)
    curve = studio.develop(samples, "--sharpen", 0, gains=gains)[0, :, 1] / 257
    assert curve[0] == 0 and curve[-1] > 254.99 and np.diff(curve).min() >= 0
    assert curve[90] == pytest.approx(158, abs=1)  # 18% grey


@pytest.mark.parametrize("stops", [0, 2, 5])
@pytest.mark.parametrize("source", ["option", "baseline"])
def test_what_the_sensor_kept_stays_distinct_at_any_exposure(studio, stops, source):
    light = np.tile([0.25, 0.5, 0.75, 0.9, 1], (1, 1))
    samples = np.float32(4095 * np.repeat(light[..., None], 3, 2))
    options = ("--depth", 8, "--sharpen", 0, "--exposure", stops * (source == "option"))
    levels = studio.develop(samples, *options, baseline_exposure=stops * (source == "baseline"))
    assert np.diff(levels[0, :, 1]).min() >= 1 and levels[0, -1].min() == 255


def hsv(picture):
    """Hue in degrees, and saturation."""
    values = np.apply_along_axis(lambda rgb: colorsys.rgb_to_hsv(*rgb), -1, picture)
    return 360 * values[..., 0], values[..., 1]


@pytest.mark.parametrize("depth", [8, 16])
def test_brightening_keeps_hue_and_goes_smoothly_to_white(studio, depth):
    colours = np.array(
        [(1, 0.33, 0.05), (0, 0.3, 1), (1, 0.55, 0.5), (0.5, 1, 0.2), (1, 0.1, 0.6), (1, 0.8, 0.03)]
    )
    light = colours[:, None] * 2.0 ** np.linspace(-9, 0, 145)[:, None]
    samples = np.float32(4095 * light)
    plain, _ = hsv(studio.develop(samples, "--neutral")[:, -16:-15])
    picture = studio.develop(samples, "--exposure", 5, "--sharpen", 0, "--depth", depth)
    picture *= 255 / (2**depth - 1)
    hue, saturation = hsv(picture)
    coloured = np.ptp(picture, axis=2) > 25
    assert np.abs((hue - plain + 180) % 360 - 180)[coloured].max() < 5
    steps = np.diff(picture, axis=1)
    assert steps.min() >= (-1 if depth == 8 else -0.01) and steps.max() < 8
    assert saturation[:, -1].max() < 0.03 < 0.15 < saturation[:, 64].min()


def test_a_bright_scene_with_a_baseline_exposure_is_not_burnt_out(studio):
    light = np.tile(np.linspace(0.02, 0.9, 256), (16, 1))
    picture = studio.develop(grey(light), "--depth", 8, gains=GAINS, baseline_exposure=2.65)
    assert picture.max() < 255 and len(np.unique(picture[8, 64:, 1])) > 10


def test_the_charts_skin_and_orange_are_the_cameras(studio, real_data):
    picture = studio.develop_file(real_data("raw/nikon_d2h.nef"), "--depth", 8)
    skin, orange = (
        picture[y : y + 40, x : x + 40].mean((0, 1)) for x, y in [(920, 550), (730, 740)]
    )
    assert skin[0] - skin[1] == pytest.approx(45, abs=8)
    assert hsv(orange)[0] == pytest.approx(27, abs=3)


def test_denoising_removes_noise_and_keeps_edges(studio):
    truth = flat((0.05, 0.05, 0.05), (192, 256))
    truth[:, 128:], truth[64:128, 40:90] = (0.4, 0.35, 0.3), (0.2, 0.04, 0.02)
    clean = mosaic(truth / GAINS)
    samples = 256 + 3839 * np.random.default_rng(0).normal(clean, np.sqrt(1e-3 * clean + 1e-5))
    errors = [
        studio.measure(samples.round(), "--denoise", amount, black=256, gains=GAINS) / 65535 - truth
        for amount in (0, 0.5, 1)
    ]
    off, half, full = (-10 * np.log10(np.mean(error**2)) for error in errors)
    assert off + 2 < half < full and off + 6 < full
    luma = [error[:, 150:].mean(2).std() for error in errors]
    chroma = [(error[:, 150:, 0] - error[:, 150:, 2]).std() for error in errors]
    assert luma[2] < luma[0] / 2 and chroma[2] < chroma[0] / 4
    assert np.abs(errors[2][:, [125, 130]].mean(0)).max() < 0.01  # beside a step of 0.3


def test_denoising_leaves_no_dark_specks_in_dim_light(studio):
    light = np.tile(np.linspace(2, 60, 256), (192, 1))  # electrons
    electrons = np.random.default_rng(0).poisson(mosaic(light[..., None] / GAINS))
    picture = studio.measure(electrons * 20, "--denoise", 1, gains=GAINS).mean(2)
    assert (picture / 65535 < 0.5 * light * 20 / 4095).mean() < 2e-4


def test_denoising_leaves_a_clean_picture_alone(studio):
    samples = flat(500)
    samples[11:30, 21:40] = 520
    assert within(studio.measure(samples, "--denoise", 1), studio.measure(samples))


def saved(studio, stage):
    values = tifffile.imread(studio.folder / f"out.{stage}.tif")
    assert values.dtype == np.float32
    return values


def test_saved_stages(studio):
    samples = scene(64, 48).round()
    options = ("--hot-pixels", "keep", "--denoise", 1, "--resize", "50%", "--depth", 32)
    usual = studio.develop(samples, *options, gains=GAINS)
    assert np.array_equal(studio.develop_file("in.dng", *options, "--save-stage", "all"), usual)
    assert len(files_in(studio.folder)) == 2 + 8
    assert np.array_equal(saved(studio, "decode"), samples)
    assert within(saved(studio, "linearize"), samples / 4095 * mosaic(flat(GAINS)), 1e-6)
    assert within(mosaic(saved(studio, "demosaic")), saved(studio, "linearize"), 1e-6)
    assert saved(studio, "denoise").shape == (48, 64, 3)
    assert within(saved(studio, "color"), saved(studio, "geometry"), 1e-4)
    assert np.array_equal(saved(studio, "sharpen"), usual)


def test_saved_stages_replace_nothing(imform, tmp_path):
    write_dng(tmp_path / "a.dng", flat(1000))
    (tmp_path / "a.tone.tif").write_text("mine")
    said = imform("raw", "a.dng", "-o", ".", "--save-stage", "color,tone").stderr
    assert "a.tone.tif is already there" in said and (tmp_path / "a.tone.tif").read_text() == "mine"
    assert files_in(tmp_path) == ["a.color.tif", "a.dng", "a.png", "a.tone.tif"]
    again = ("-o", ".", "--save-stage", "tone", "--overwrite")
    assert "an input" in imform("raw", "a.dng", "a.tone.tif", *again, status=1).stderr
    assert (tmp_path / "a.tone.tif").read_text() == "mine"
