"""DNG files as scripts write them with tifffile, with the liberties that those take."""

import numpy as np
import pytest
import tifffile
from camera import develop
from dng import XYZ_TO_SRGB, mosaic

COLOUR = np.array([1000, 2000, 500])
SAMPLES = mosaic(np.full((24, 32, 3), COLOUR)).astype(np.uint16)
EXPECTED = COLOUR * (2, 1, 1) / 4095 * 65535
MATRIX = [n for value in np.ravel(XYZ_TO_SRGB) for n in (round(value * 10000), 10000)]

VERSION = {50706: ("B", 4, (1, 4, 0, 0))}
OF_CAMERA = {274: ("H", 1, 6), 50721: ("2i", 9, MATRIX), 50728: ("2I", 3, (1, 2, 1, 1, 1, 1))}
OF_SAMPLES = {33421: ("H", 2, (2, 2)), 33422: ("B", 4, (0, 1, 1, 2)), 50717: ("H", 1, 4095)}


def extra(tags):
    return {"metadata": None, "extratags": [(n, *tag, False) for n, tag in tags.items() if tag]}


def developed(imform, *options, samples=SAMPLES, tags=None, frames=1, **storage):
    tags = VERSION | OF_CAMERA | OF_SAMPLES | (tags or {})
    with tifffile.TiffWriter(imform.folder / "a.dng") as file:
        for _ in range(frames):
            file.write(samples, photometric="cfa", **extra(tags), **storage)
    return develop(imform, imform.folder / "a.dng", *options)


def is_right(picture, said, levels=2):
    return not said and picture.shape == (32, 24, 3) and np.abs(picture - EXPECTED).max() <= levels


@pytest.mark.parametrize(
    "first, raw",
    [
        (OF_CAMERA, OF_SAMPLES),
        ({}, OF_CAMERA | OF_SAMPLES),
        (OF_CAMERA | OF_SAMPLES, {}),
        (OF_CAMERA | {50717: ("H", 1, 255)}, OF_SAMPLES | {274: ("H", 1, 1)}),
    ],
)
def test_tags_count_in_either_directory(imform, tmp_path, first, raw):
    with tifffile.TiffWriter(tmp_path / "a.dng") as file:
        preview = np.zeros((24, 32, 3), np.uint8)
        file.write(preview, subfiletype=1, subifds=1, **extra(VERSION | first))
        file.write(SAMPLES, photometric="cfa", **extra(raw))
    assert is_right(*develop(imform, tmp_path / "a.dng"))


@pytest.mark.parametrize("size", [None, ("H", 2, (1, 1))])
@pytest.mark.parametrize("levels", [(60, 164, 166, 270), (60, 164, 270)])
def test_black_levels_without_their_size(imform, levels, size):
    sites = levels if len(levels) == 4 else np.take(levels, [0, 1, 1, 2])
    black = np.tile(np.reshape(sites, (2, 2)), (12, 16))
    samples = np.rint(black + SAMPLES / 4095 * (4095 - black)).astype(np.uint16)
    tags = {50713: size, 50714: ("H", len(levels), levels)}
    assert is_right(*developed(imform, samples=samples, tags=tags), levels=20)  # half a sample


def test_a_bayer_pattern_without_its_size(imform):
    assert is_right(*developed(imform, tags={33421: None}))


def test_deflate_under_its_old_number(imform):
    assert is_right(*developed(imform, compression=32946))


@pytest.mark.parametrize(
    "file, hint",
    [
        ({"frames": 2}, "several frames"),
        ({"tags": {50717: None}}, "give --white"),
        ({"tags": {50717: None}, "samples": np.float32(SAMPLES)}, "far above the white level"),
        ({"samples": SAMPLES << 4}, "far above the white level"),
        ({"tags": {50829: ("H", 2, (2, 2))}}, "ActiveArea has 2 values"),
        ({"tags": {50720: ("H", 4, (0, 0, 8, 8))}}, "DefaultCropSize has 4 values"),
        ({"tags": {50707: ("B", 4, (2, 0, 0, 0))}}, "DNG 2.0"),
    ],
)
def test_doubtful_files_get_a_warning(imform, file, hint):
    assert hint in developed(imform, **file)[1]


def test_libraw_is_right_or_warns_about_an_odd_active_area(imform):
    black = np.tile([[0, 300], [0, 0]], (12, 16))
    samples = np.rint(black + SAMPLES / 4095 * (4095 - black)).astype(np.uint16)
    tags = {50713: ("H", 2, (2, 2)), 50714: ("H", 4, (0, 300, 0, 0))}
    tags[50829] = ("H", 4, (1, 1, 25, 33))
    picture, said = developed(
        imform, "--decoder", "libraw", samples=np.pad(samples, (1, 0)), tags=tags
    )
    assert "black levels" in said or is_right(picture, said, levels=20)


def test_rows_of_zeros_get_a_warning(imform):
    samples = np.tile(SAMPLES, (4, 1))
    samples[60:] = 0
    assert "only zeros" in developed(imform, samples=samples, tags={50714: ("H", 1, 64)})[1]
    assert "36 of its 96 rows" in developed(imform, samples=samples)[1]
    samples[59] = 3
    assert developed(imform, samples=samples)[1] == ""  # With no black level, they may be dark.
    assert "96 of its 96 rows" in developed(imform, samples=samples * 0)[1]


def test_zeros_in_a_panasonic_file_are_not_taken_for_dead_pixels(imform, real_data):
    whole = real_data("raw/panasonic_lx7.rw2").read_bytes()
    (imform.folder / "a.rw2").write_bytes(whole[:-200_000] + bytes(200_000))
    assert "only zeros" in develop(imform, "a.rw2", "--resize", 100)[1]
