"""DNG 1.7's ways to store samples, and the sites that a file marks as bad."""

import dng
import numpy as np
import pytest
from camera import develop, noise, refusal, samples_of
from dng import LONG, SHORT, write_dng

Y, X = np.indices((48, 64))
BLOCKS = [{}, {"tile": (32, 16)}, {"rows_per_strip": 7}]


def colours_of(imform, path):
    return develop(imform, path, "--color", "camera")[0]


@pytest.mark.parametrize("blocks", BLOCKS)
@pytest.mark.parametrize("compression", [None, "ljpeg", "deflate", "jxl"])
@pytest.mark.parametrize("fields", [(2, 2), (3, 1), (1, 5)])
def test_interleaved_rows_and_columns(imform, tmp_path, blocks, compression, fields):
    samples, table = noise((37, 54)), np.arange(4096) * 3
    file = {"compression": compression, "fields": fields, "active_area": (2, 4, 35, 51)}
    path = write_dng(
        tmp_path / "in.dng",
        samples,
        bits=12 if compression != "deflate" else 16,
        linearization=table,
        **file,
        **blocks,
    )
    assert np.array_equal(samples_of(imform, path), 3 * samples[2:35, 4:51])


@pytest.mark.parametrize("compression", [None, "ljpeg", "deflate", "jxl"])
@pytest.mark.parametrize(
    "planar, fields", [(True, (1, 1)), (True, (2, 3)), (False, (2, 2)), (False, (1, 1))]
)
def test_linear_files_in_planes_and_fields(imform, tmp_path, compression, planar, fields):
    samples = noise((21, 40, 3), 16)
    file = {"compression": compression, "planar": planar, "fields": fields, "tile": (16, 16)}
    predictor = 2 if compression == "deflate" else 1
    path = write_dng(tmp_path / "in.dng", samples, white=65535, predictor=predictor, **file)
    assert np.array_equal(colours_of(imform, path), samples)


@pytest.mark.parametrize(
    "compression, bits", [(None, 32), ("deflate", 16), ("jxl", 16), ("jxl", 32)]
)
@pytest.mark.parametrize("planar", [False, True])
def test_floats_in_planes_and_jpeg_xl(imform, tmp_path, compression, bits, planar):
    samples = np.float32(noise((9, 300, 3), 10) / 1024)
    file = {"compression": compression, "bits": bits, "planar": planar, "predictor": 3}
    path = write_dng(tmp_path / "in.dng", samples, white=None, **file)
    assert np.abs(colours_of(imform, path) - samples * 65535).max() <= 0.51


@pytest.mark.parametrize(
    "bits, white, scale", [(8, 255, 1), (14, 16000, 1), (16, 4095, 1), (10, 65535, 65535 / 1023)]
)
def test_the_depth_of_jpeg_xl(imform, tmp_path, bits, white, scale):
    samples = noise((300, 280), min(bits, 12))  # several of libjxl's groups
    path = write_dng(tmp_path / "in.dng", samples, compression="jxl", bits=bits, white=white)
    assert np.abs(samples_of(imform, path, "--threads", 3) - samples * scale).max() <= 0.51
    assert "JPEG XL" in imform("info", path).stdout


@pytest.mark.parametrize("floating", [False, True])
def test_lossy_jpeg_xl(imform, tmp_path, floating):
    light = np.dstack([0.1 + X / 100, 0.2 + Y / 100, 0.3 + 0 * X])
    samples, white = (np.float32(light), None) if floating else (light * 65535, 65535)
    path = write_dng(tmp_path / "in.dng", samples, compression="lossy jxl", bits=16, white=white)
    assert np.abs(colours_of(imform, path) / 65535 - light).mean() < 0.005


def test_damaged_jpeg_xl_is_refused(imform, tmp_path):
    path, file = tmp_path / "in.dng", {"compression": "jxl"}
    for tags, cause in [
        ({279: (LONG, 500)}, "corrupt or ends early"),
        ({256: (LONG, 60)}, "size of its block"),
        ({339: (SHORT, 3)}, "other samples"),
    ]:
        assert cause in refusal(imform, write_dng(path, noise((48, 64)), tags=tags, **file))


def test_libraw_is_not_given_what_it_would_misread(imform, tmp_path):
    path = write_dng(tmp_path / "in.dng", noise((48, 64)), fields=(2, 2))
    picture, said = develop(imform, path, "--decoder", "libraw")
    assert np.array_equal(picture, develop(imform, path)[0]) and "not followed" in said


@pytest.mark.parametrize("cfa", ["GRBG", dng.XTRANS, None])
@pytest.mark.parametrize("table", [None, np.maximum(np.arange(4096), 700)])
def test_marked_bad_sites_are_interpolated(imform, tmp_path, cfa, table):
    clean = (
        700 + 9 * X + 14 * Y + (dng.mosaic(np.full((48, 64, 3), (0, 800, 300)), cfa) if cfa else 0)
    )
    stored = np.pad(clean, ((2, 0), (6, 0)), constant_values=5)
    stored[[10, 10, 12, 31], [20, 22, 20, 45]] = 0  # marked by their value
    stored[[20, 40], [30, 15]] = stored[8:44, 50:53] = 4000
    marks = [dng.bad_value(0), dng.bad_list([(20, 30), (40, 15), (0, 0)], [(8, 50, 44, 53)])]
    file = {"cfa": cfa, "linearization": table, "active_area": (2, 6, 50, 70)}
    path = write_dng(tmp_path / "in.dng", stored, opcodes1=marks, **file)
    assert np.abs(samples_of(imform, path) - clean).max() <= 1
    assert develop(imform, path)[1] == ""


def test_a_bad_site_on_an_edge_follows_it(imform, tmp_path):
    clean = np.where(X < 31, 500, 3000)
    marks = [dng.bad_list([(20, 30), (0, 0), (47, 63)])]
    stored = np.where(np.isin(64 * Y + X, (20 * 64 + 30, 0, 47 * 64 + 63)), 0, clean)
    path = write_dng(tmp_path / "in.dng", stored, opcodes2=marks)
    assert np.abs(samples_of(imform, path) - clean).max() <= 1


def test_a_bad_area_too_large_to_repair_gets_a_warning(imform, tmp_path):
    path = write_dng(
        tmp_path / "in.dng", noise((48, 64)), opcodes1=[dng.bad_list([], [(0, 0, 40, 40)])]
    )
    assert "FixBadPixelsList" in develop(imform, path)[1]
