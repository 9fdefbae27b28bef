"""NEF, CR2 and ARW: imform's own reader must give LibRaw's samples and levels, on either device."""

import json
import re

import makers
import numpy as np
import pytest
from camera import develop, noise, refusal, samples_of
from dng import SHORT, _plain, write_dng

SHAPE = (50, 96)
SLOW_CURVE = np.arange(683) ** 2 // 120 + np.arange(683) // 4
KNOTS = np.arange(257) ** 2 // 17


def ramp(top, shape=SHAPE):
    """Large and small steps, clear of both ends."""
    return 40 + noise(shape, 14) * (top - 80) // 16384


def lossless_nef(bits, order):
    return makers.compressed_nef(noise(SHAPE, bits), bits, order=order)


def lossy_nef(bits, version, curve, top, split_row=0):
    data, kept = makers.compressed_nef(ramp(top), bits, version, curve, split_row)
    return data, np.asarray(curve)[kept] if version == b"D\x10" else None


def plain(write, bits, pack, shape=SHAPE, **options):
    samples = noise(shape, bits)
    return write(pack(samples), shape, bits, **options), samples


def canon(shape=SHAPE, margins=(0, 0), bits=14, **options):
    samples = noise(shape, bits)
    samples[:, : margins[0]] = 2000 + noise(shape, 6)[:, : margins[0]] + 9 * np.arange(margins[0])
    return makers.cr2(samples, margins=margins, bits=bits, **options), samples[
        margins[1] :, margins[0] :
    ]


def compressed_arw():
    data = np.random.default_rng(1).integers(0, 256, SHAPE, np.uint8)
    # Where a block's highest and lowest share a place, it reads the next block's first byte. At the
    # end of a row LibRaw 0.20 then reads memory that it never set.
    data[:, -13] = 0x3C
    data[:, 1::32] |= 4
    data[1::2, 2::16] &= 0xC1
    data[-1] = 90
    curve = {28688: (SHORT, (8000, 10400, 12900, 14100))}
    return makers.arw(data.tobytes(), SHAPE, 8, 32767, tags=curve), None


# Each gives a file, and its visible samples if they are known without LibRaw.
VARIANTS = {
    "nef lossless 12": lambda: lossless_nef(12, ">"),
    "nef lossless 14": lambda: lossless_nef(14, "<"),
    "nef lossy, whole curve": lambda: lossy_nef(12, b"D\x10", SLOW_CURVE, 683),
    "nef lossy 12": lambda: lossy_nef(12, b"D\x20", KNOTS, 4000),
    "nef lossy 14": lambda: lossy_nef(14, b"D\x20", 4 * KNOTS, 16000),
    "nef lossy, quarter range": lambda: lossy_nef(14, b"D\x40", 4 * KNOTS, 4000),
    "nef split 12": lambda: lossy_nef(12, b"D\x20", KNOTS, 4000, split_row=21),
    "nef split 14": lambda: lossy_nef(14, b"D\x20", 4 * KNOTS, 16000, split_row=30),
    "nef packed": lambda: plain(makers.nef, 12, lambda s: _plain(s, 12, ">"), compression=1),
    "nef packed low first": lambda: plain(makers.nef, 12, lambda s: makers.low_bit_first(s, 12)),
    "nef padded 12": lambda: plain(
        makers.nef, 12, lambda s: makers.low_bit_first(s, 12, 16), (32, 1412), model="NIKON Z 6"
    ),
    "nef padded 14": lambda: plain(
        makers.nef, 14, lambda s: makers.low_bit_first(s, 14, 16), (32, 100), model="NIKON Z 6"
    ),
    "nef words": lambda: plain(makers.nef, 14, lambda s: _plain(s, 16, ">"), compression=1),
    "cr2": canon,
    "cr2 slices": lambda: canon(slices=(28, 28, 40), components=4),
    "cr2 masked": lambda: canon(slices=(48, 48), margins=(20, 6)),
    "cr2 predictor": lambda: canon(predictor=6, bits=12),
    "arw words": lambda: plain(makers.arw, 14, lambda s: _plain(s, 16, "<"), compression=1),
    "arw packed": lambda: plain(
        makers.arw, 12, lambda s: makers.low_bit_first(s, 12), compression=32767, model="DSLR-A850"
    ),
    "arw compressed": compressed_arw,
}


def write(tmp_path, variant, name="a.raw"):
    data, samples = VARIANTS[variant]()
    (tmp_path / name).write_bytes(data)
    return tmp_path / name, samples


def own(device):
    return "--decoder", "own", "--device", f"decode={device}"


def levels(imform, path, decoder):
    return re.findall(r"(?:black|white) {3}.*", imform("info", path, "--decoder", decoder).stdout)


@pytest.mark.parametrize("variant", VARIANTS)
def test_samples_and_levels_are_libraws(imform, tmp_path, variant, device):
    path, samples = write(tmp_path, variant)
    assert "read by imform" in imform("info", path).stdout
    theirs = samples_of(imform, path, "--decoder", "libraw")
    assert np.array_equal(samples_of(imform, path, *own(device)), theirs)
    assert theirs.std() > 10
    if samples is not None:  # LibRaw leaves out some cameras' last columns.
        assert np.array_equal(theirs, samples[:, : theirs.shape[1]])
    assert levels(imform, path, "own") == levels(imform, path, "libraw")


def test_canons_black_level_comes_from_its_margin(imform, tmp_path, device):
    path, _ = write(tmp_path, "cr2 masked")
    black, _ = levels(imform, path, "own")
    assert len(set(re.findall(r"2[01]\d\d", black))) > 1
    ours, theirs = (
        develop(imform, path, *way)[0] for way in (own(device), ("--decoder", "libraw"))
    )
    assert np.abs(ours - theirs).max() <= (device == "gpu")


@pytest.mark.unsanitized
def test_the_margins_that_libraw_knows_for_a_real_sensor(imform):
    """At this size, they are those of the EOS 20D."""
    imform("simulate", "raw", "-o", "a.cr2", "--size", "3596x2360")
    done = imform("info", "a.cr2")
    assert "read by imform" in done.stdout and "3522 x 2348" in done.stdout and not done.stderr


def test_sonys_lossless_tiles(imform, tmp_path, device):
    samples = noise((70, 96), 14)
    path = tmp_path / "a.arw"
    path.write_bytes(makers.lossless_arw(samples, 32))
    ours = samples_of(imform, path, "--device", f"decode={device}")
    assert np.array_equal(ours, samples[:, : ours.shape[1]])
    if "LibRaw 0.20" in imform("info", path).stdout:
        assert "newer LibRaw" in refusal(imform, path, "--decoder", "libraw")
    else:
        assert np.array_equal(samples_of(imform, path, "--decoder", "libraw"), ours)


@pytest.mark.parametrize("name", ["a.nef", "a.cr2"])
def test_simulated_files_hold_the_dngs_samples(imform, name, device):
    for output in (name, "a.dng"):
        imform("simulate", "raw", "-o", output, "--size", "900x500", "--noise", 1)
    samples = samples_of(imform, "a.dng")
    for options in (("--decoder", "libraw"), (*own(device), "--threads", 4)):
        assert np.array_equal(samples_of(imform, name, *options), samples)
    assert np.abs(develop(imform, name)[0] - develop(imform, "a.dng")[0]).mean() < 100


def test_a_real_nef(imform, real_data, device):
    path = real_data("raw/nikon_d2h.nef")
    assert "read by imform" in imform("info", path).stdout
    theirs = samples_of(imform, path, "--decoder", "libraw")
    assert np.array_equal(samples_of(imform, path, *own(device)), theirs)


def contested_cr2():
    """LibRaw passes over which table a component names. In the one that these name, a difference
    of 0 has become one of 32768, which in 16 bits is no less valid."""
    samples = noise(SHAPE, 14)
    data = makers.cr2(samples, bits=16)
    start, scan = data.index(b"\xff\xc4\x00\x24"), data.index(b"\xff\xda\x00\x0a")
    symbols = data[start + 21 : start + 38].replace(b"\0", b"\x10")
    table = data[start : start + 4] + b"\2" + data[start + 5 : start + 21] + symbols
    return data[:start] + table + data[start : scan + 6] + b"\x20" + data[scan + 7 :], samples


def test_a_difference_from_libraw_keeps_that_camera_with_it(imform, tmp_path):
    data, samples = contested_cr2()
    (tmp_path / "in").mkdir()
    for name in "abc":
        (tmp_path / "in" / f"{name}.cr2").write_bytes(data)
    write(tmp_path, "nef lossless 14", "in/d.nef")
    imform("raw", "in", "-o", "out", "--device", "cpu", "--report", "r.json", "--wb", "none")
    files = json.loads((tmp_path / "r.json").read_text())["files"]
    said = [[w for w in file["warnings"] if "own reader" in w] for file in files]
    assert sum(map(len, said)) == 1 and not said[3]
    assert "by up to 32768 levels" in str(said)
    assert np.array_equal(samples_of(imform, "in/b.cr2"), samples)
    assert "read by LibRaw" in imform("info", "in/b.cr2").stdout


def test_verify_covers_decoding(imform, tmp_path, device):
    path, _ = write(tmp_path, "nef lossy 12")
    imform("raw", path, "-o", "a.png", "--verify", "--report", "r.json", *own(device))
    row = json.loads((tmp_path / "r.json").read_text())["files"][0]["verify"]["stages"][0]
    assert (row["name"], row["device"], row["difference"]) == ("decode", device, 0)
    (tmp_path / "b.cr2").write_bytes(contested_cr2()[0])
    assert "tolerance is decode" in refusal(imform, tmp_path / "b.cr2", "--verify", *own(device))


@pytest.mark.parametrize("variant", ["nef lossless 14", "nef split 12", "cr2 slices"])
def test_damage_fails_alike_on_both_devices(imform, tmp_path, variant, device):
    path, _ = write(tmp_path, variant)
    data = path.read_bytes()
    path.write_bytes(data[:-3000] + bytes(2990) + data[-10:])
    message = refusal(imform, path, *own(device))
    assert "is damaged" in message
    assert message == refusal(imform, path, *own("cpu"))
    refusal(imform, path)


@pytest.mark.parametrize(
    "storage",
    [
        {"bits": 16},
        {"bits": 12, "rows_per_strip": 7, "order": ">"},
        {"bits": 14, "compression": "ljpeg", "tile": (32, 16)},
        {"bits": 12, "compression": "ljpeg", "predictor": 7, "restart_rows": 4},
    ],
    ids=str,
)
@pytest.mark.parametrize("channels", [1, 3])
def test_dngs_on_the_gpu(imform, tmp_path, storage, channels, gpu):
    samples = noise((45, 70, channels), 12)
    samples[20:31] = 0
    table = np.arange(4096) * 3
    options = {"active_area": (2, 4, 44, 68), "linearization": table, "black": 64, "white": 12285}
    path = write_dng(tmp_path / "a.dng", samples, **options, **storage)
    picture, said = develop(imform, path, "--device", "decode=gpu,cpu")
    assert "11 of its 42 rows" in said
    assert np.array_equal(picture, develop(imform, path)[0])
