"""Mosaics without metadata: bare dumps, and PNG, TIFF and PGM pictures."""

import numpy as np
import pytest
import tifffile
from camera import develop, noise, refusal, samples_of
from dng import mosaic, write_dng
from pictures import write_pgm
from PIL import Image

BITS = {"u8": 8, "u16le": 16, "u16be": 16, "mipi10": 10, "mipi12": 12, "mipi14": 14}


def packed_rows(samples, packing):
    if not packing.startswith("mipi"):
        return samples.astype({"u8": "u1", "u16le": "<u2", "u16be": ">u2"}[packing]).view(np.uint8)
    low = BITS[packing] - 8
    group = 2 if low == 4 else 4
    padded = np.pad(samples, ((0, 0), (0, -samples.shape[1] % group)))
    groups = padded.reshape(len(samples), -1, group)
    rest = ((groups % (1 << low)) << low * np.arange(group)).sum(2, keepdims=True)
    rest = rest >> 8 * np.arange(low * group // 8) & 255
    return np.concatenate([groups >> low, rest], 2).reshape(len(samples), -1).astype(np.uint8)


@pytest.mark.parametrize("packing", BITS)
def test_dump_with_header_and_padded_rows(imform, tmp_path, packing):
    samples = noise((13, 23), BITS[packing])
    rows = np.pad(packed_rows(samples, packing), ((0, 0), (0, 7)), constant_values=255)
    path = tmp_path / "a.raw"
    path.write_bytes(b"header!" + rows.tobytes())
    layout = ("--size", "23x13", "--packing", packing, "--stride", rows.shape[1], "--offset", 7)
    assert np.array_equal(samples_of(imform, path, *layout), samples)


def pisp_word(mode, *fields):
    shifts = (2, 17) if mode == 3 else (2, 11, 18, 25)
    return mode + sum(field << shift for field, shift in zip(fields, shifts, strict=True))


def test_pisp_words_of_every_mode(imform, tmp_path):
    """The samples are worked out by hand, before the offset of 2048."""
    cases = [
        (pisp_word(0, 10, 70, 3, 127), [48, 160, 256, 2032]),
        (pisp_word(0, 400, 60, 0, 64), [5760, 7808, 7680, 7680]),
        (pisp_word(1, 250, 64, 64, 65), [16000, 16000, 16000, 16064]),
        (pisp_word(2, 100, 0, 1, 2), [12928, 20992, 12800, 4864]),
        (pisp_word(2, 460, 5, 6, 7), [49920, 58880, 49792, 42496]),
        (pisp_word(3, 5 + 16 * 100 + 2816 * 2, 15 + 16 * 175 + 2816 * 10), [9472, 27136, 1e6, 1e6]),
    ]
    path = tmp_path / "a.raw"
    np.array([word for word, _ in cases] * 2, "<u4").tofile(path)
    row = np.array([values for _, values in cases]).reshape(3, 2, 4).transpose(0, 2, 1).ravel()
    found = samples_of(imform, path, "--size", "23x2", "--packing", "pisp1", "--stride", 24)
    assert np.array_equal(found, [np.minimum(row[:23] + 2048, 65535)] * 2)
    assert "pisp1" in develop(imform, path, "--size", "24x2", "--cfa", "mono")[1]


@pytest.mark.parametrize("padding", [0, 3])
def test_raw10_bytes(imform, tmp_path, padding):
    path = tmp_path / "a.raw"
    path.write_bytes((bytes.fromhex("004080FFE4") + b"\xaa" * padding) * 4)
    layout = ("--size", "4x4", "--packing", "mipi10", "--stride", 5 + padding)
    assert samples_of(imform, path, *layout).tolist() == [[0, 257, 514, 1023]] * 4


@pytest.mark.parametrize("packing", ["u8", "u16le", "mipi10", "mipi12"])
def test_packing_and_white_level_follow_from_the_size(imform, tmp_path, packing):
    samples = noise((12, 16), BITS[packing])
    path = tmp_path / "a.raw"
    path.write_bytes(packed_rows(samples, packing).tobytes())
    picture = np.atleast_3d(develop(imform, path, "--size", "16x12", "--cfa", "mono")[0])[..., 0]
    assert np.abs(picture - samples / (2 ** BITS[packing] - 1) * 65535).max() <= 1


def test_a_dump_is_not_taken_for_a_cameras_by_its_size(imform, tmp_path):
    path = tmp_path / "a.raw"
    path.write_bytes(noise((512, 768)).astype("<u2").tobytes())  # as long as an AVT F-080C's file
    assert "--size 768x512 --packing u16le" in refusal(imform, path)
    assert develop(imform, path, "--guess-camera")[0].shape == (768, 1024, 3)


def test_a_layout_that_does_not_fit(imform, tmp_path):
    path = tmp_path / "a.raw"
    path.write_bytes(noise((12, 20)).astype("<u2").tobytes())
    u16 = ("--packing", "u16le", "--cfa", "RGGB")
    assert "too short" in refusal(imform, path, "--size", "20x13", *u16)
    assert "--stride" in refusal(imform, path, "--size", "20x12", "--stride", 39, *u16)
    assert "--packing" in refusal(imform, path, "--size", "19x12", "--cfa", "RGGB")
    assert "--cfa" in refusal(imform, path, "--size", "20x12")
    assert "--stride 40" in develop(imform, path, "--size", "16x12", *u16)[1]
    assert "give --white" in develop(imform, path, "--size", "20x12", *u16)[1]
    swapped = ("--size", "20x12", "--packing", "u16be", "--cfa", "RGGB", "--white", 4095)
    assert "byte order" in develop(imform, path, *swapped)[1]


WRITERS = {
    "a.png": lambda path, samples: Image.fromarray(samples).save(path),
    "eight.png": lambda path, samples: Image.fromarray(samples.astype(np.uint8)).save(path),
    "grey.png": lambda path, s: Image.fromarray(s.astype(np.uint8)).convert("RGB").save(path),
    "a.tif": tifffile.imwrite,
    "float.tiff": lambda path, samples: tifffile.imwrite(path, samples.astype(np.float32)),
    "a.pgm": write_pgm,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_mosaic_in_a_picture(imform, tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path, mosaic(np.full((25, 33, 3), (170, 120, 70), np.uint16), "GBRG"))
    assert "--cfa" in refusal(imform, path)
    described = imform("info", path).stdout
    assert "33 x 25" in described and "needs its --cfa" in described
    picture, _ = develop(imform, path, "--cfa", "gbrg", "--black", 20, "--white", 220)
    assert np.abs(picture - np.array([0.75, 0.5, 0.25]) * 65535).max() <= 1


@pytest.mark.parametrize(
    "level, options, hint",
    [
        (np.float32(3000), (), "far above the white level"),
        (np.float32(0.7), ("--white", 4095), "far below the white level"),
        (np.int32(3000), (), "give --white"),
        (np.int16(3000), (), "give --white"),
        (np.uint16(3000), ("--white", 1023), "far above the white level"),
    ],
)
def test_samples_that_do_not_suit_the_white_level(imform, tmp_path, level, options, hint):
    tifffile.imwrite(tmp_path / "a.tif", np.full((8, 8), level))
    assert hint in develop(imform, tmp_path / "a.tif", "--cfa", "mono", *options)[1]
    assert develop(imform, tmp_path / "a.tif", "--cfa", "mono", "--white", 1.2 * level)[1] == ""


@pytest.mark.parametrize("end, first", [(b"\r\n", 1000), (b"\r", 0x0A00)])
def test_a_pgm_header_with_carriage_returns(imform, tmp_path, end, first):
    samples = noise((8, 8))
    samples[0, 0] = first
    path = tmp_path / "a.pgm"
    path.write_bytes(end.join([b"P5", b"8 8", b"4095", samples.astype(">u2").tobytes()]))
    assert np.array_equal(samples_of(imform, path), samples)


def test_a_pgm_in_the_wrong_byte_order(imform, tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 8 8 4095 " + noise((8, 8)).astype("<u2").tobytes())
    assert "byte order" in develop(imform, tmp_path / "a.pgm", "--cfa", "mono")[1]


def test_further_frames_are_not_dropped_in_silence(imform, tmp_path):
    frames = noise((2, 8, 12), 16).astype("<u2")
    tifffile.imwrite(tmp_path / "a.tif", frames)
    assert "several frames" in develop(imform, tmp_path / "a.tif", "--cfa", "mono")[1]
    frames.tofile(tmp_path / "a.raw")
    layout = ("--cfa", "mono", "--size", "12x8", "--packing", "u16le")
    assert "2 frames" in develop(imform, tmp_path / "a.raw", *layout)[1]


def test_complex_numbers_are_no_mosaic(imform, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.ones((8, 8), np.complex64))
    assert "complex" in refusal(imform, tmp_path / "a.tif", "--cfa", "RGGB")


@pytest.mark.parametrize("start", [b"\xff\xd8\xff", b"II*\0", b"P5 "])
def test_a_dump_that_starts_like_a_picture(imform, tmp_path, start):
    path = tmp_path / "a.dat"
    path.write_bytes(start.ljust(96, b"x"))
    assert samples_of(imform, path, "--size", "12x8").astype("u1").tobytes() == path.read_bytes()


def test_a_size_that_is_not_used_gets_a_warning(imform, tmp_path):
    path = write_dng(tmp_path / "a.dng", noise((16, 16)))
    assert "--resize" in develop(imform, path, "--size", "8x8")[1]


@pytest.mark.parametrize("name, named", [("a.png", "colour picture"), ("a.jpg", "JPEG picture")])
def test_a_finished_picture_is_refused(imform, tmp_path, name, named):
    Image.fromarray(noise((32, 32, 3), 8).astype(np.uint8)).save(tmp_path / name)
    assert named in refusal(imform, tmp_path / name, "--cfa", "RGGB")


@pytest.mark.parametrize("name, head, named", [("a.x3f", b"FOVb", "Foveon"), ("a.gpr", b"", "GPR")])
def test_formats_refused_by_name(imform, tmp_path, name, head, named):
    (tmp_path / name).write_bytes(head + bytes(5000))
    assert named in refusal(imform, tmp_path / name)


@pytest.mark.parametrize("decoder", ["auto", "libraw"])
def test_options_override_a_files_own(imform, tmp_path, decoder):
    black = np.tile([[60, 64], [66, 70]], (12, 16))
    colours = mosaic(np.full((24, 32, 3), (0.75, 0.5, 0.25)), "BGGR")
    samples = np.rint(black + colours * (60000 - black)).astype(int)
    path = write_dng(tmp_path / "a.dng", samples, black=500)
    overrides = ("--cfa", "BGGR", "--black", "60,64,66,70", "--white", 60000)
    picture, _ = develop(imform, path, "--decoder", decoder, *overrides)
    assert np.abs(picture - np.array([0.75, 0.5, 0.25]) * 65535).max() <= 8


@pytest.mark.parametrize(
    "option, value, hint",
    [
        ("cfa", "RGBG", "RGGB"),
        ("size", "640", "1920x1080"),
        ("size", "900000x900000", "limits"),
        ("black", "1,2", "four"),
        ("wb", "2.1", "5200K"),
        ("wb", "atuo", "'auto'"),
        ("wb", "2,0,1", "above 0"),
        ("matrix", "1,0,0", "nine"),
        ("xyz-to-camera", "1,1,1,1,1,1,1,1,1", "inverse"),
    ],
)
def test_wrong_values_are_wrong_usage(imform, option, value, hint):
    assert hint in imform("raw", "a.raw", "-o", "a.png", f"--{option}", value, status=2).stderr
