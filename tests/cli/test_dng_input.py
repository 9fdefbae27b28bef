"""DNG files: every way of storing samples, their levels, their opcodes, and damage."""

import io
import struct

import dng
import numpy as np
import pytest
from camera import develop, noise, refusal, samples_of
from dng import LONG, RATIONAL, SHORT, SRATIONAL, UNDEFINED, write_dng
from PIL import Image

LJPEG = {"compression": "ljpeg"}
SHARED_WITH_LIBRAW = [
    {"bits": 16},
    {"bits": 16, "order": ">", "rows_per_strip": 7},
    *({"bits": bits} for bits in (8, 10, 11, 12, 14)),
    {"bits": 16, **LJPEG},
    {"bits": 14, "tile": (32, 16), **LJPEG},
    {"bits": 12, "components": 1, "restart_rows": 4, **LJPEG},
    *({"bits": 12, "predictor": p, "components": 1 + p % 2, **LJPEG} for p in range(2, 8)),
]
OURS_ALONE = [
    {"bits": 16, "tile": (32, 16)},
    {"bits": 12, "tile": (32, 32), "order": ">"},
    {"bits": 12, "rows_per_strip": 5, **LJPEG},
    {"bits": 12, "components": 4, "predictor": 4, "restart_rows": 3, "tile": (48, 32), **LJPEG},
    {"bits": 16, "compression": "deflate", "tile": (32, 32)},
    {"bits": 16, "compression": "deflate", "predictor": 34892, "order": ">"},
    {"bits": 8, "compression": "deflate", "predictor": 2, "rows_per_strip": 9},
]


@pytest.mark.parametrize("storage", SHARED_WITH_LIBRAW + OURS_ALONE, ids=str)
def test_samples_are_exact_and_equal_to_libraws(imform, tmp_path, storage):
    samples = noise((45, 70), storage["bits"])
    samples[0, :4] = 0, 0, 1 << storage["bits"] - 1, 0  # the largest difference
    path = write_dng(tmp_path / "a.dng", samples, **storage)
    assert np.array_equal(samples_of(imform, path), samples)
    if storage in SHARED_WITH_LIBRAW:
        assert np.array_equal(samples_of(imform, path, "--decoder", "libraw"), samples)


@pytest.mark.parametrize("storage", [{}, {"bits": 12}, {"bits": 12, **LJPEG}], ids=str)
def test_blocks_larger_than_the_read_buffers(imform, tmp_path, storage):
    samples = noise((301, 702))
    path = write_dng(tmp_path / "a.dng", samples, **storage)
    assert np.array_equal(samples_of(imform, path, "--threads", 3), samples)


@pytest.mark.parametrize("name", ["bmpcc_lj92_tiled.dng", "canon_550d_mlv_chart.dng"])
def test_real_files_decode_as_libraw_does(imform, real_data, name):
    path = real_data(f"raw/{name}")
    assert np.array_equal(samples_of(imform, path), samples_of(imform, path, "--decoder", "libraw"))


@pytest.mark.parametrize("storage", [{}, {"tile": (16, 16), **LJPEG}], ids=str)
def test_active_area_and_linearization(imform, tmp_path, storage):
    samples, table = noise((45, 70)), np.arange(3000) * 7 + 3
    path = write_dng(
        tmp_path / "a.dng", samples, linearization=table, active_area=(3, 19, 41, 66), **storage
    )
    assert np.array_equal(samples_of(imform, path), table[np.minimum(samples, 2999)][3:41, 19:66])


@pytest.mark.parametrize("bits", [16, 32])
@pytest.mark.parametrize("predictor", [None, 1, 3, 34894, 34895])
def test_floats(imform, tmp_path, bits, predictor):
    colours = (noise((21, 34, 3)) / 4096).astype(f"f{bits // 8}")
    storage = {"compression": "deflate", "predictor": predictor, "tile": (16, 16)}
    path = write_dng(
        tmp_path / "a.dng", colours, bits=bits, white=None, **(storage if predictor else {})
    )
    assert np.abs(develop(imform, path)[0] - colours.astype(float) * 65535).max() <= 1


def test_samples_that_are_not_finite_are_counted(imform, tmp_path):
    colours = np.full((16, 16, 3), 0.25)
    colours[3, 4] = np.nan, np.inf, -np.inf
    picture, said = develop(imform, write_dng(tmp_path / "a.dng", colours, white=None))
    assert "3 of its samples are NaN or infinite" in said
    assert picture[3, 4].tolist() == [0, 65535, 0]
    assert abs(picture[3, 5] - 16384).max() <= 1


@pytest.mark.parametrize("storage", [{}, LJPEG], ids=str)
def test_already_demosaiced_with_levels_for_each_channel(imform, tmp_path, storage):
    black, white = np.array([10, 20, 30]), np.array([4095, 3000, 2000])
    colours = noise((24, 31, 3), 10) + black
    path = write_dng(tmp_path / "a.dng", colours, black=black, white=white, **storage)
    expected = (colours - black) / (white - black) * 65535
    assert np.abs(develop(imform, path)[0] - expected).max() <= 1


@pytest.mark.parametrize("decoder", ["auto", "libraw"])
@pytest.mark.parametrize("above, low, high", [(0, 0, 0), (100, 1622, 1629)])
def test_a_pattern_of_black_levels_counts_once(imform, tmp_path, decoder, above, low, high):
    black = [[60, 64], [66, 70]]
    path = write_dng(tmp_path / "a.dng", np.tile(black, (24, 32)) + above, black=black)
    picture, _ = develop(imform, path, "--decoder", decoder)
    assert low <= picture.min() and picture.max() <= high


def test_black_levels_by_row_and_column(imform, tmp_path):
    rows, columns = np.arange(24) % 5, np.arange(32) % 7 * 2
    black = 64 + rows[:, None] + columns
    tags = {50715: (SRATIONAL, columns), 50716: (SRATIONAL, rows)}
    path = write_dng(tmp_path / "a.dng", black + 1000, cfa=None, black=64, tags=tags)
    picture = np.atleast_3d(develop(imform, path)[0])[..., 0]
    assert np.abs(picture - 1000 / (4095 - black) * 65535).max() <= 1


def test_lossy_jpeg_with_its_tone_curve(imform, tmp_path):
    stream = io.BytesIO()
    Image.fromarray(noise((16, 24, 3), 8).astype(np.uint8)).save(stream, "JPEG", subsampling=0)
    stored = np.asarray(Image.open(stream)) / 255
    curves = [
        dng.opcode(8, struct.pack(">9I3d", 0, 0, 16, 24, plane, 1, 1, 1, 2, 0, 0.1 * plane, 0.7))
        for plane in range(3)
    ]
    tags = {259: (SHORT, 34892), 279: (LONG, len(stream.getvalue()))}
    path = write_dng(
        tmp_path / "a.dng", stored.astype(int), bits=8, white=255, opcodes2=curves, tags=tags
    )
    path.write_bytes(path.read_bytes()[: -stored.size] + stream.getvalue())
    picture, said = develop(imform, path)
    assert np.abs(picture - (0.1 * np.arange(3) * stored + 0.7 * stored**2) * 65535).max() <= 1
    assert said == ""


def test_each_opcode_that_is_not_applied_gets_a_warning(imform, tmp_path):
    path = write_dng(
        tmp_path / "a.dng",
        np.full((24, 32), 1000),
        opcodes1=[dng.gain_map([[2]], (0, 0, 24, 32))],
        opcodes3=[dng.opcode(2, bytes(52)), dng.opcode(99, flags=1)],
    )
    picture, said = develop(imform, path)
    assert all(name in said for name in ("GainMap", "WarpFisheye", "number 99"))
    assert np.abs(picture - 16004).max() <= 2


@pytest.mark.parametrize(
    "options, named",
    [
        ({"tags": {259: (SHORT, 52546)}}, "JPEG XL"),
        ({"tags": {259: (SHORT, 9)}}, "GPR"),
        ({"tags": {50711: (SHORT, 2)}}, "SuperCCD"),
        ({"cfa": "RRGGRRGGGGBBGGBB"}, "Quad Bayer"),
        ({"cfa": "RGBG"}, "not Bayer"),
        ({"tags": {258: (SHORT, 32)}}, "16 bits"),
        ({"tags": {50974: (SHORT, (1, 2))}}, "sub-tiles"),
        ({"tags": {317: (SHORT, 2)}}, "predictor"),
        ({"bits": 12, "tags": {266: (SHORT, 2)}}, "lowest bit first"),
        ({"tags": {256: (LONG, 200000), 257: (LONG, 200000)}}, "limits"),
        ({"tags": {256: (LONG, 0)}}, "no size"),
        ({"tags": {279: (LONG, 100)}}, "too short"),
        ({"tags": {257: (LONG, 480), 278: (LONG, 480)}}, "too short"),
        ({"tags": {273: (LONG, 1 << 30)}}, "cut short"),
        ({"tags": {278: (LONG, 8)}}, "too few strips"),
        ({"tile": (16, 16), "tags": {322: (LONG, 32)}, **LJPEG}, "size of its block"),
        ({"tags": {279: (LONG, 900)}, **LJPEG}, "ends early"),
        ({"tags": {279: (LONG, 900)}, "compression": "deflate"}, "ends early"),
        ({"tags": {33422: None}}, "colour pattern"),
        ({"active_area": (0, 0, 49, 64)}, "active area"),
        ({"tags": {50715: (RATIONAL, [1, 2])}}, "black levels"),
        ({"black": 4095}, "--white"),
        ({"opcodes2": [dng.gain_map([[np.nan]], (0, 0, 48, 64))]}, "GainMap"),
        ({"opcodes3": [dng.opcode(1, bytes(12))]}, "WarpRectilinear"),
        ({"tags": {51009: (UNDEFINED, b"\xff" * 24)}}, "opcode list"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_by_name(imform, tmp_path, options, named):
    assert named in refusal(imform, write_dng(tmp_path / "a.dng", noise((48, 64)), **options))


@pytest.mark.parametrize("storage", [{}, {"tile": (16, 16), **LJPEG}], ids=str)
@pytest.mark.parametrize("kept", [0, 20, 300, -1])
def test_cut_short(imform, tmp_path, storage, kept):
    path = write_dng(tmp_path / "a.dng", noise((48, 64)), **storage)
    path.write_bytes(path.read_bytes()[:kept])
    assert "copy it again" in refusal(imform, path)


@pytest.mark.parametrize("filler", [b"\0", b"\xff", b"\x5a"])
@pytest.mark.parametrize("compression", ["ljpeg", "deflate"])
def test_overwritten_in_the_middle(imform, tmp_path, filler, compression):
    path = write_dng(tmp_path / "a.dng", noise((48, 64)), compression=compression)
    data = path.read_bytes()
    path.write_bytes(data[:2000] + filler * 512 + data[2512:])
    assert "damaged" in refusal(imform, path)


def test_errors_that_libraw_only_counts(imform, tmp_path):
    path = write_dng(tmp_path / "a.dng", noise((48, 64), 14), bits=12, **LJPEG)
    assert "LibRaw met errors" in refusal(imform, path, "--decoder", "libraw")


def test_a_makers_format_whole_and_cut_short(imform, tmp_path):
    samples = noise((48, 64))
    path = write_dng(tmp_path / "a.ref", samples, bits=12, order=">", tags={50706: None})
    assert np.array_equal(samples_of(imform, path), samples)
    path.write_bytes(path.read_bytes()[:-50])
    assert "cut short" in refusal(imform, path)


@pytest.mark.parametrize("decoder", ["auto", "libraw"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_info_tells_what_a_file_holds(imform, tmp_path, decoder, orientation):
    exif = {"model": "X\x1b[2J", "exposure": 1 / 250, "iso": 400, "copyright": "CC0"}
    exif |= {"time": "2020:02:03 04:05:06", "location": (-33.5, -70.25, 520)}
    file = {"cfa": "GRBG", "crop": (15, 7, 32, 24), "gains": (2, 1, 1.5), "exif": exif}
    path = write_dng(tmp_path / "a.dng", noise((48, 64)), orientation=orientation, **file)
    text = imform("info", path, "--decoder", decoder).stdout
    for fact in (
        "64 x 48, Bayer GRBG",
        f"32 x 24 at (15, 7), orientation {orientation}",
        "2,1,1.5",
        "1/250 s, ISO 400",
        "2020:02:03 04:05:06",
        "CC0",
        "latitude -33.5, longitude -70.25",
        "X\\x1b[2J",
    ):
        assert fact in text


@pytest.mark.parametrize("decoder", ["auto", "libraw"])
@pytest.mark.parametrize(
    "cfa, sensor",
    [
        (dng.XTRANS[12:] + dng.XTRANS[:12], "X-Trans " + dng.XTRANS[12:] + dng.XTRANS[:12]),
        ("GMCY", "four colours 1324"),
        ("BGGR", "Bayer BGGR"),
        (None, "monochrome"),
    ],
)
def test_kinds_of_sensor(imform, tmp_path, decoder, cfa, sensor):
    path = write_dng(tmp_path / "a.dng", noise((48, 60)), cfa=cfa, matrix=None)
    assert f"60 x 48, {sensor}\n" in imform("info", path, "--decoder", decoder).stdout


def test_real_file_cut_short(imform, real_data, tmp_path):
    assert "cut short" in refusal(imform, real_data("damaged/truncated_leica_m10.dng"))
    for name in ("nikon_d2h.nef", "panasonic_lx7.rw2"):
        data = real_data(f"raw/{name}").read_bytes()
        for kept in (len(data) // 2, len(data) * 97 // 100):
            (tmp_path / name).write_bytes(data[:kept])
            assert "copy it again" in refusal(imform, tmp_path / name)
