"""The quality of each demosaic, and whole X-Trans and four-colour files.

`pytest -sv -k table` prints the table in docs/demosaic.md.
"""

import numpy as np
import pytest
from camera import LINEAR, develop
from dng import XTRANS, XYZ_TO_SRGB, mosaic, write_dng
from pictures import read_picture

METHODS = ("bilinear", "fast", "balanced", "best")
ELECTRONS = 4000  # in a full site, for the noisy pictures
# Each filter's response to linear sRGB, in the order of the camera's colours.
FILTERS = {
    "GMCY": [[0, 1, 0], [0, 0.5, 0.5], [0.5, 0, 0.5], [0.5, 0.5, 0]],
    "RGCB": [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0.6, 0.4]],
}
SENSORS = {"bayer": "GRBG", "xtrans": XTRANS, "cmyg": "GMCY", "rgbe": "RGCB"}
sensors = pytest.mark.parametrize("cfa", SENSORS.values(), ids=SENSORS)


def scene(height=96, width=132):
    """Overlapping discs with shading and soft edges, in linear light from 0 to 1."""
    random = np.random.default_rng(1)
    y, x = np.indices((height, width))
    picture = np.full((height, width, 3), 0.3)
    for radius in np.geomspace(40, 2, 90):
        dx, dy = x - random.uniform(0, width), y - random.uniform(0, height)
        cover = np.clip(0.5 + (radius - np.hypot(dx, dy)) / 1.5, 0, 1)[..., None]
        colour = random.uniform(0.1, 0.6) * random.uniform(0.4, 1.2, 3)
        picture += cover * (colour * (1 + 0.2 * np.sin(dx + dy / 2)[..., None]) - picture)
    return picture


def photograph(path, picture, cfa, **options):
    filters = np.array(FILTERS.get(cfa, np.eye(3)))
    samples = np.rint(mosaic(picture @ filters.T, cfa) * 65535)
    return write_dng(path, samples, cfa=cfa, white=65535, matrix=filters @ XYZ_TO_SRGB, **options)


def psnr(found, truth, border=10):
    inside = np.s_[border:-border, border:-border]
    return -10 * np.log10(np.mean((found[inside] / 65535 - truth[inside]) ** 2))


def scores_of(imform, paths, score):
    """Each method's mean of score(number of the file, picture)."""
    scores = []
    for method in METHODS:
        imform("raw", *paths, "-o", "out", "--format", "tiff", "--demosaic", method, *LINEAR)
        found = (read_picture(imform.folder / "out" / f"{path.stem}.tif") for path in paths)
        scores.append(np.mean([score(*pair) for pair in enumerate(found)]))
    print(*(f"{method} {value:.2f}" for method, value in zip(METHODS, scores, strict=True)))
    return np.array(scores)


def true_colours(real_data, prefix):
    files = sorted(real_data("truecolor").glob(f"{prefix}*.png"))
    return [read_picture(file)[..., :3] / np.float32(255) for file in files]


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("cfa", "prefix", "least"),
    [
        pytest.param("RGGB", "kodim", (30.2, 35.9, 39.5, 40.2), id="bayer-kodak"),
        pytest.param("RGGB", "mcm", (32.3, 34.0, 34.5, 36.7), id="bayer-mcmaster"),
        pytest.param(XTRANS, "kodim", (29.9, 37.4, 39.1, 39.1), id="xtrans-kodak"),
        pytest.param(XTRANS, "mcm", (32.2, 33.4, 35.4, 35.4), id="xtrans-mcmaster"),
    ],
)
def test_psnr_table(imform, real_data, cfa, prefix, least):
    truths = true_colours(real_data, prefix)
    paths = [photograph(imform.folder / f"{i}.dng", t, cfa) for i, t in enumerate(truths)]
    assert np.all(scores_of(imform, paths, lambda i, found: psnr(found, truths[i])) >= least)


@pytest.mark.unsanitized
@sensors
def test_psnr_table_for_linear_noisy_light(imform, real_data, cfa):
    random = np.random.default_rng(3)
    truths = [truth[:256, :256] for truth in true_colours(real_data, "")]
    paths = []
    for i, truth in enumerate(truths):
        light = random.poisson(ELECTRONS * truth**2.2) / ELECTRONS
        paths.append(photograph(imform.folder / f"{i}.dng", np.minimum(light, 1), cfa))
    bilinear, fast, balanced, best = scores_of(
        imform, paths, lambda i, found: psnr(65535 * (found / 65535) ** (1 / 2.2), truths[i])
    )
    assert 30 < max(bilinear, fast) < balanced <= best


@pytest.mark.unsanitized
@sensors
@pytest.mark.parametrize("noise", [0, 0.01])
def test_methods_beat_bilinear_on_a_linear_scene_of_strong_colours(imform, cfa, noise):
    truth = scene()
    noisy = truth + noise * np.sqrt(truth) * np.random.default_rng(2).normal(size=truth.shape)
    path = photograph(imform.folder / "a.dng", noisy, cfa)
    bilinear, fast, balanced, best = (
        psnr(develop(imform, path, "--demosaic", method)[0], truth) for method in METHODS
    )
    assert 30 < bilinear < fast
    assert balanced > bilinear + 1
    assert best > balanced + 1 if cfa == "GRBG" else best == balanced


def test_every_phase_of_xtrans_gives_the_same_picture(imform):
    truth, letters = scene(48, 54), np.array([*XTRANS]).reshape(6, 6)
    paths = []
    for y, x in np.ndindex(6, 6):
        cfa = "".join(np.roll(letters, (-y, -x), (0, 1)).flat)
        paths.append(photograph(imform.folder / f"{y}{x}.dng", truth[y:, x:], cfa))
    imform("raw", *paths, "-o", "out", "--format", "tiff", *LINEAR)
    pictures = [read_picture(imform.folder / "out" / f"{path.stem}.tif") for path in paths]
    shared = np.array([picture[-37:-5, -43:-5] for picture in pictures], int)
    assert np.abs(shared - shared[0]).max() <= 1


@sensors
@pytest.mark.parametrize("method", [*METHODS, "half"])
def test_a_flat_colour_is_exact_at_every_pixel(imform, device, cfa, method):
    levels = np.array([48000, 32000, 16000])
    path = photograph(imform.folder / "a.dng", np.full((23, 37, 3), levels / 65535), cfa)
    picture, _ = develop(imform, path, "--demosaic", method, "--device", device)
    assert picture.shape == ((11, 18, 3) if method == "half" else (23, 37, 3))
    assert np.abs(picture - levels).max() <= 1


@pytest.mark.unsanitized
@sensors
@pytest.mark.parametrize("method", ["best", "half"])
def test_crops_and_orientations_only_move_pixels(imform, cfa, method):
    truth, scale = scene(), 2 if method == "half" else 1
    whole, _ = develop(
        imform, photograph(imform.folder / "a.dng", truth, cfa), "--demosaic", method
    )
    part = whole[7 // scale :, 15 // scale :][: 48 // scale, : 64 // scale]
    upright = [part, part[:, ::-1], part[::-1, ::-1], part[::-1]]
    upright += [upright[i].transpose(1, 0, 2) for i in (0, 3, 2, 1)]
    for orientation, expected in enumerate(upright, 1):
        path = imform.folder / "b.dng"
        photograph(path, truth, cfa, crop=(15, 7, 64, 48), orientation=orientation)
        picture, _ = develop(imform, path, "--demosaic", method)
        assert picture.shape == expected.shape
        assert np.abs(picture - expected).max() <= 1


@sensors
def test_half_is_the_mean_of_four_pixels(imform, cfa):
    truth = scene()
    path = photograph(imform.folder / "a.dng", truth, cfa)
    picture, _ = develop(imform, path, "--demosaic", "half")
    assert psnr(picture, truth.reshape(48, 2, 66, 2, 3).mean((1, 3)), 2) > 28


@sensors
def test_hot_pixels_go_at_every_site_of_the_pattern(imform, cfa):
    y, x = np.indices((48, 48))
    truth = (0.1 + 0.001 * x + 0.0005 * y)[..., None] * [1, 0.8, 0.6]
    hot = truth.copy()
    hot[5::7, 5::7] = 1
    clean, _ = develop(imform, photograph(imform.folder / "a.dng", truth, cfa))
    path = photograph(imform.folder / "b.dng", hot, cfa)
    assert np.abs(develop(imform, path)[0] - clean).max() > 30000
    assert np.abs(develop(imform, path, "--hot-pixels", "repair")[0] - clean).max() < 500


@sensors
def test_hot_pixel_repair_leaves_a_scene_alone(imform, cfa):
    path = photograph(imform.folder / "a.dng", scene(), cfa)
    changed = develop(imform, path, "--hot-pixels", "repair")[0] != develop(imform, path)[0]
    assert changed.mean() < 0.002


def test_a_pattern_with_a_rare_colour_is_refused(imform):
    cfa = "C" + ("GRGRGRGR" + "BGBGBGBG")[1:] + "GRGRGRGRBGBGBGBG" * 3
    matrix = FILTERS["RGCB"] @ XYZ_TO_SRGB
    path = write_dng(imform.folder / "a.dng", np.ones((16, 16), int), cfa=cfa, matrix=matrix)
    assert "within 3 pixels" in imform("raw", path, "-o", "a.png", status=1).stderr
