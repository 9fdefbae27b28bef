"""White balance and colour matrices, against the DNG specification's model and against LibRaw."""

import shutil
import subprocess

import numpy as np
import pytest
import tifffile
from camera import develop
from dng import SRGB_TO_XYZ, XYZ_TO_SRGB, mosaic, rgb_to_xyz, write_dng
from pictures import read_picture
from PIL import Image

D65, D50, A = (0.3127, 0.3290), (0.3457, 0.3585), (0.44757, 0.40745)
TUNGSTEN = np.array([[0.80, -0.22, 0.03], [-0.40, 1.17, 0.27], [-0.04, 0.11, 0.74]])
DAYLIGHT = np.array([[0.68, -0.10, -0.08], [-0.48, 1.27, 0.23], [-0.10, 0.20, 0.61]])
TWO_LIGHTS = {"matrix": TUNGSTEN, "illuminant": 17, "matrix2": DAYLIGHT, "illuminant2": 21}
PATCH = np.array([700, 1500, 600])


def xyz(xy):
    return np.array([xy[0] / xy[1], 1, (1 - sum(xy)) / xy[1]])


def bradford(source, target):
    cones = [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
    return np.linalg.inv(cones) @ np.diag((cones @ target) / (cones @ source)) @ cones


D50_TO_SRGB = XYZ_TO_SRGB @ bradford(xyz(D50), xyz(D65))


def mccamy_kelvin(xy):
    n = (xy[0] - 0.3320) / (0.1858 - xy[1])
    return 449 * n**3 + 3525 * n**2 + 6823.3 * n + 5520.33


def between(first, second, xy):
    weight = np.clip((1 / mccamy_kelvin(xy) - 1 / 6504) / (1 / 2856 - 1 / 6504), 0, 1)
    return weight * np.asarray(first) + (1 - weight) * np.asarray(second)


def flat(imform, tmp_path, *options, colour=PATCH, **file):
    """The developed colour of a flat frame, in the raw file's units, and the warnings."""
    samples = mosaic(np.full((24, 32, len(colour)), colour), file.get("cfa", "RGGB"))
    picture, said = develop(imform, write_dng(tmp_path / "a.dng", samples, **file), *options)
    return picture[12, 16] / 65535 * 4095, said


@pytest.mark.parametrize("light", [A, (0.38, 0.38), D65, (0.29, 0.30)])
@pytest.mark.parametrize("recorded_as", ["gains", "white_xy"])
@pytest.mark.parametrize("forward", [False, True])
def test_two_illuminants(imform, tmp_path, light, recorded_as, forward):
    calibrations = np.diag([1.03, 1, 0.96]), np.eye(3) + 0.02 * np.eye(3, k=1)
    analog = np.array([1.2, 1, 0.9])
    forwards = [np.linalg.inv(D50_TO_SRGB) @ (np.eye(3) * (1 + 3 * k) - k) for k in (0.1, 0.25)]
    to_camera = np.diag(analog) @ between(*calibrations, light)
    matrix = to_camera @ between(TUNGSTEN, DAYLIGHT, light)
    neutral = matrix @ xyz(light)
    if forward:
        to_reference = np.linalg.inv(to_camera)
        to_xyz = between(*forwards, light) @ np.diag(1 / (to_reference @ neutral)) @ to_reference
    else:
        to_xyz = bradford(xyz(light), xyz(D50)) @ np.linalg.inv(matrix)
    expected = D50_TO_SRGB @ to_xyz @ PATCH * neutral.max()

    file = {"gains": 1 / neutral} if recorded_as == "gains" else {"white_xy": light}
    file |= {"calibration": calibrations[0], "calibration2": calibrations[1]}
    file |= {"forward": forwards[0], "forward2": forwards[1]} if forward else {}
    colour, said = flat(imform, tmp_path, analog_balance=analog, **TWO_LIGHTS, **file)
    assert colour == pytest.approx(np.maximum(expected, 0), abs=4)
    assert said == ""


def daylight_conversion(matrix):
    to_camera = matrix @ SRGB_TO_XYZ
    return np.linalg.pinv(to_camera / to_camera.sum(1, keepdims=True))


def test_a_lone_daylight_matrix_from_the_file_or_the_user(imform, tmp_path):
    gains = (2.2, 1, 1.4)
    expected = pytest.approx(daylight_conversion(DAYLIGHT) @ (PATCH * gains), abs=0.5)
    assert flat(imform, tmp_path, matrix=DAYLIGHT, gains=gains)[0] == expected
    matrices = {"--xyz-to-camera": DAYLIGHT, "--matrix": daylight_conversion(DAYLIGHT)}
    for option, matrix in matrices.items():
        text = ",".join(map(str, matrix.ravel()))
        colour, said = flat(imform, tmp_path, option, text, matrix=None, gains=gains)
        assert colour == expected
        assert said == ""


def test_srgb_to_four_decimals_is_srgb(imform, tmp_path):
    matrix = [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]
    colour, _ = flat(imform, tmp_path, colour=(3000, 2000, 1000), matrix=matrix)
    assert colour == pytest.approx([3000, 2000, 1000], abs=0.06)


@pytest.mark.parametrize(
    "space, primaries, white",
    [
        ("p3", [(0.68, 0.32), (0.265, 0.69), (0.15, 0.06)], D65),
        ("adobe", [(0.64, 0.33), (0.21, 0.71), (0.15, 0.06)], D65),
        ("rec2020", [(0.708, 0.292), (0.17, 0.797), (0.131, 0.046)], D65),
        ("prophoto", [(0.7347, 0.2653), (0.1596, 0.8404), (0.0366, 0.0001)], D50),
    ],
)
def test_colour_spaces(imform, tmp_path, space, primaries, white):
    to_xyz = bradford(xyz(D65), xyz(white)) @ SRGB_TO_XYZ
    expected = np.linalg.solve(rgb_to_xyz(primaries, white), to_xyz @ PATCH)
    assert flat(imform, tmp_path, "--color", space)[0] == pytest.approx(expected, abs=0.2)


@pytest.mark.parametrize(
    "balance, gains",
    [
        ("camera", (2, 1, 1.5)),
        ("none", (1, 1, 1)),
        ("512,256,768", (2, 1, 3)),
        ("auto", 1500 / PATCH),
        ("2856K", (TUNGSTEN @ xyz(A)).max() / (TUNGSTEN @ xyz(A))),
        ("6504k", (DAYLIGHT @ xyz(D65)).max() / (DAYLIGHT @ xyz(D65))),
    ],
)
def test_white_balances(imform, tmp_path, balance, gains):
    options = ("--wb", balance, "--color", "camera")
    colour, _ = flat(imform, tmp_path, *options, gains=(2, 1, 1.5), **TWO_LIGHTS)
    assert colour == pytest.approx(PATCH * gains, rel=3e-3)


def test_auto_balance_leaves_out_clipped_parts(imform, tmp_path):
    colours = np.full((48, 96, 3), PATCH)
    colours[:, 48:] = 3000, 4095, 2600
    picture, _ = develop(imform, write_dng(tmp_path / "a.dng", mosaic(colours)), "--wb", "auto")
    assert picture[24, 12] == pytest.approx([1500 / 4095 * 65535] * 3, abs=2)


def test_no_matrix_is_a_warning_that_names_the_fallback(imform, tmp_path):
    colour, said = flat(imform, tmp_path, matrix=None)
    assert "no colour matrix" in said and "linear sRGB" in said
    assert colour == pytest.approx(PATCH, abs=0.1)
    assert flat(imform, tmp_path, "--color", "camera", matrix=None)[1] == ""


def test_no_white_balance_means_daylight_whatever_the_picture(imform, tmp_path):
    colour, said = flat(imform, tmp_path, "--color", "camera", matrix=DAYLIGHT, gains=None)
    neutral = DAYLIGHT @ xyz(D65)
    assert "daylight" in said
    assert colour == pytest.approx(PATCH * neutral.max() / neutral, abs=0.2)


@pytest.mark.unsanitized
@pytest.mark.parametrize("cfa", ["RGGB", "GBRG", "xtrans"])
@pytest.mark.parametrize("storage", ["plain", "packed", "lossless"])
def test_the_simulated_chart_has_its_known_answer(imform, tmp_path, cfa, storage):
    scene = ("--size", "601x403", "--cfa", cfa, "--storage", storage)
    answer = imform("simulate", "raw", "-o", "a.dng", *scene).stdout.splitlines()[2:]
    assert len(answer) == 24
    for decoder in ("auto", "libraw"):
        imform(
            "raw",
            "a.dng",
            "-o",
            f"{decoder}.png",
            "--neutral",
            "--decoder",
            decoder,
        )
        picture = read_picture(tmp_path / f"{decoder}.png").astype(int)
        for x, y, *colour in np.loadtxt(answer, int):
            assert np.abs(picture[y, x] - colour).max() <= 1


def test_the_simulated_scene_depends_on_its_seed_alone(imform, tmp_path):
    def scene(seed, threads):
        options = ("--size", "300x200", "--noise", 1, "--seed", seed, "--threads", threads)
        imform("simulate", "raw", "-o", "a.dng", "--overwrite", *options)
        return (tmp_path / "a.dng").read_bytes()

    assert scene(1, 1) == scene(1, 3) != scene(2, 1)


def block_means(picture):
    rows, columns = picture.shape[0] // 8, picture.shape[1] // 8
    return picture[: rows * 8, : columns * 8].reshape(rows, 8, columns, 8, 3).mean((1, 3))


def distance_from_dcraw(imform, path, *options):
    """The mean difference over 8x8 blocks, in levels of 255."""
    if not shutil.which("dcraw_emu"):
        pytest.skip("dcraw_emu is not installed")
    copy = shutil.copy(path, imform.folder)
    subprocess.run(["dcraw_emu", "-w", "-W", "-c", "0", "-g", "2.4", "12.92", copy], check=True)
    imform("raw", copy, "-o", "ours.tif", "--depth", 8, "--neutral", "--overwrite", *options)
    ours, theirs = read_picture(imform.folder / "ours.tif"), np.asarray(Image.open(f"{copy}.ppm"))
    top, left = (np.array(theirs.shape[:2]) - ours.shape[:2]) // 2  # it ignores the default crop
    theirs = theirs[top : top + ours.shape[0], left : left + ours.shape[1]]
    return np.abs(block_means(ours) - block_means(theirs)).mean()


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "name",
    ["nikon_d2h.nef", "panasonic_lx7.rw2", "canon_550d_mlv_chart.dng", "lg_g4_linear_rot.dng"],
)
def test_real_files_agree_with_dcraw(imform, real_data, name):
    assert distance_from_dcraw(imform, real_data(f"raw/{name}")) <= 2


def test_a_tungsten_shot_differs_from_dcraw_by_its_matrix_alone(imform, real_data):
    """dcraw uses the daylight matrix in any light. The file has one for tungsten too."""
    path = real_data("raw/bmpcc_lj92_tiled.dng")
    with tifffile.TiffFile(path) as file:
        ratios = np.array(file.pages[0].tags["ColorMatrix2"].value)
    daylight = ",".join(map(str, ratios[::2] / ratios[1::2]))
    assert distance_from_dcraw(imform, path, "--xyz-to-camera", daylight) <= 2
    assert distance_from_dcraw(imform, path) > 1
