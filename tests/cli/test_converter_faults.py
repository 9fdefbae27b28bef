"""Ten faults that users of other raw converters have reported."""

import dng
import numpy as np
import pytest
import tifffile
from dng import mosaic
from look import MEASURED, WHOLE, flat, within


def test_gain_does_not_depend_on_a_bright_patch(studio):
    samples = flat(1000)
    assert within(studio.measure(samples), 16004)
    usual = studio.develop(samples)
    samples[:12, :12] = 4095
    assert within(studio.measure(samples)[24:, 32:], 16004)
    assert within(studio.develop(samples)[24:, 32:], usual[24:, 32:], 0)


@pytest.mark.parametrize("decoder", ["auto", "libraw"])
def test_each_black_level_counts_once(studio, decoder):
    black = [[60, 64], [66, 70]]
    samples = np.tile(black, (24, 32))
    assert within(studio.measure(samples, "--decoder", decoder, black=black), 0)
    picture = studio.measure(samples + 100, "--decoder", decoder, black=black)
    assert picture.min() >= 1622 and picture.max() <= 1629


@pytest.mark.parametrize("white", [4095, 15360])
def test_clipped_samples_are_white(studio, white):
    for develop in (studio.measure, studio.develop):
        assert within(develop(flat(white), white=white, gains=(2, 1, 1.5)), 65535)


CORNERS = ["TL", "TR", "BR", "BL", "TL", "TR", "BR", "BL"]


def bright_corners(picture):
    places = {"TL": (3, 3), "TR": (3, -4), "BR": (-4, -4), "BL": (-4, 3)}
    return [name for name, place in places.items() if picture[place].min() > 32768]


def orientation_tag(path):
    with tifffile.TiffFile(path) as file:
        return file.pages[0].tags.valueof(274, 1)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(studio, orientation):
    samples = flat(100)
    samples[:12, :12] = 4000
    picture = studio.measure(samples, orientation=orientation)
    assert picture.shape[:2] == ((48, 64) if orientation <= 4 else (64, 48))
    assert bright_corners(picture) == [CORNERS[orientation - 1]]
    assert orientation_tag(studio.folder / "out.tif") == 1
    kept = studio.measure(samples, "--orientation", "sensor", orientation=orientation)
    assert kept.shape[:2] == (48, 64) and bright_corners(kept) == ["TL"]


@pytest.mark.parametrize("cfa", ["RGGB", "GRBG", "GBRG", "BGGR"])
def test_flat_colour_stays_flat_with_every_demosaic(studio, cfa):
    refusal = studio.run("in.dng", "-o", "out.tif", "--demosaic", "?", status=2)
    methods = refusal.split("expected ")[1].split()[0].split("|")
    assert {"fast", "balanced", "bilinear"} <= set(methods)
    samples = mosaic(flat((3000, 2000, 1000), (47, 65)), cfa)
    for method in methods:
        assert within(studio.measure(samples, "--demosaic", method, cfa=cfa), (48011, 32007, 16004))


def test_a_default_crop_is_exact(studio):
    picture = studio.measure(mosaic(flat((3000, 2000, 1000), (61, 83))), crop=(15, 7, 64, 48))
    assert picture.shape == (48, 64, 3) and within(picture, (48011, 32007, 16004))


@pytest.mark.parametrize("padding", [0, 3])
def test_raw10_bytes(studio, padding):
    (studio.folder / "a.raw").write_bytes((bytes.fromhex("004080FFE4") + b"\xaa" * padding) * 4)
    layout = ("--size", "4x4", "--packing", "mipi10", "--stride", 5 + padding, "--cfa", "mono")
    picture = studio.develop_file("a.raw", *MEASURED, *layout)
    assert within(picture, np.array([0, 257, 514, 1023])[:, None] * 65535 / 1023)


def test_a_gain_map_is_applied_and_another_opcode_gets_a_warning(studio):
    doubling = dng.gain_map(np.full((2, 2), 2.0), WHOLE)
    assert within(studio.measure(flat(1000), opcodes2=[doubling]), 32007)
    assert studio.said == ""
    assert within(studio.measure(flat(1000), opcodes3=[dng.opcode(2, bytes(52))]), 16004)
    assert "WarpFisheye" in studio.said and "not applied" in studio.said


def test_no_matrix_gets_a_warning_that_names_the_fallback(studio):
    assert within(studio.measure(flat(1000), matrix=None), 16004)
    assert "no colour matrix" in studio.said and "linear sRGB" in studio.said


def test_middle_grey_is_118(studio):
    assert within(studio.develop(flat(round(0.18 * 4095)), "--neutral", "--depth", 8), 118, 0)


def check_dump_is_refused(studio, path):
    assert "--size 768x512 --packing u16le" in studio.run(path, "-o", "out.tif", status=1)
    assert not (studio.folder / "out.tif").exists()
    assert studio.develop_file(path, "--guess-camera").shape == (768, 1024, 3)


def test_a_bare_dump_is_not_taken_for_a_cameras_file(studio):
    np.random.default_rng(0).integers(0, 4096, (512, 768), "<u2").tofile(studio.folder / "a.raw")
    check_dump_is_refused(studio, "a.raw")


def test_nor_is_a_real_one(studio, real_data):
    check_dump_is_refused(studio, real_data("dumps/rose_768x512_rggb_u16.raw"))
