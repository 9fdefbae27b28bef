"""Encoding on the GPU, against the CPU's encoders on the same pixels."""

import zlib

import numpy as np
import png
import pytest
from batches import read_report, scene, write_raws
from dng import write_dng
from pictures import read_picture, write_pgm
from PIL import Image

MOSAIC = ("a.pgm", "--white", 4095, "--report", "report.json", "--overwrite")


def write_scene(folder, width, height):
    """Waves and noise, with a clipped and a black area, in which PNG finds runs."""
    samples = scene(width, height)
    samples[: height // 3, : width // 2] = 4095
    samples[-(height // 5) :] = 0
    write_pgm(folder / "a.pgm", samples)


def encode_on_both(imform, extension, *options):
    for device, placement in (("cpu", "gpu,encode=cpu"), ("gpu", "gpu,encode=gpu")):
        imform("raw", *MOSAIC, "-o", f"{device}.{extension}", "--device", placement, *options)
        assert encoded_on(imform.folder) == {device}
    return imform.folder / f"cpu.{extension}", imform.folder / f"gpu.{extension}"


def encoded_on(folder):
    rows = read_report(folder)["files"][0]["stages"]
    return {row["device"] for row in rows if row["name"] == "encode"}


def psnr(a, b):
    return 10 * np.log10(255**2 / np.mean((a.astype("f4") - b) ** 2))


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(
    ("size", "cfa", "depth"),
    [
        ((2, 2), "RGGB", 8),
        ((333, 251), "GRBG", 16),
        ((701, 37), "mono", 16),
        ((1001, 1203), "mono", 8),
        ((3501, 2603), "BGGR", 8),  # It has two strips.
    ],
)
def test_png_has_the_pixels_of_the_cpu(imform, tmp_path, size, cfa, depth):
    write_scene(tmp_path, *size)
    on_cpu, on_gpu = encode_on_both(imform, "png", "--cfa", cfa, "--depth", depth)
    assert np.array_equal(read_picture(on_gpu), read_picture(on_cpu))
    if cfa != "mono":  # There the CPU also finds the repeats in each pixel's equal channels.
        assert on_gpu.stat().st_size < 1.06 * on_cpu.stat().st_size + 300
    chunks = [list(png.Reader(bytes=path.read_bytes()).chunks()) for path in (on_cpu, on_gpu)]
    zlib.decompress(b"".join(data for name, data in chunks[1] if name == b"IDAT"))  # Adler-32
    assert [c for c in chunks[0] if c[0] != b"IDAT"] == [c for c in chunks[1] if c[0] != b"IDAT"]


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(
    ("size", "cfa", "quality"),
    [
        ((35, 19), "RGGB", 90),
        ((333, 251), "GRBG", 40),
        ((640, 480), "GRBG", 100),
        ((701, 337), "mono", 90),
        ((2501, 1803), "BGGR", 91),  # These have two strips.
        ((5001, 3403), "RGGB", 90),
    ],
)
def test_jpeg_is_as_good_as_the_cpus(imform, tmp_path, size, cfa, quality):
    write_scene(tmp_path, *size)
    imform("raw", *MOSAIC, "-o", "exact.tif", "--depth", 8, "--device", "gpu", "--cfa", cfa)
    paths = encode_on_both(imform, "jpg", "--cfa", cfa, "--quality", quality)
    with Image.open(paths[0]) as on_cpu, Image.open(paths[1]) as on_gpu:
        assert on_gpu.quantization == on_cpu.quantization and on_gpu.info == on_cpu.info
        assert [layer[1:3] for layer in on_gpu.layer] == [layer[1:3] for layer in on_cpu.layer]
    exact, (on_cpu, on_gpu) = read_picture(tmp_path / "exact.tif"), map(read_picture, paths)
    print(psnr(on_cpu, exact), psnr(on_gpu, exact), psnr(on_gpu, on_cpu))
    assert psnr(on_gpu, exact) > psnr(on_cpu, exact) - 0.3
    assert psnr(on_gpu, on_cpu) > psnr(on_cpu, exact)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("extension", ["png", "jpg"])
def test_a_file_does_not_depend_on_the_way_to_the_encoder(imform, tmp_path, extension):
    write_dng(tmp_path / "a.dng", scene(1203, 801))
    files = set()
    for options in ((), ("--memory", "6M"), ("--report", "r.html"), ("--threads", 1)):
        name = f"a.{extension}"
        imform("raw", "a.dng", "-o", name, "--overwrite", "--device", "encode=gpu", *options)
        files.add((tmp_path / name).read_bytes())
    assert len(files) == 1


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(
    ("name", "placement", "device"),
    [
        ("a.png", "gpu", "gpu"),
        ("a.jpg", "gpu", "gpu"),
        ("a.tif", "gpu", "cpu"),
        ("a.png", "gpu,sharpen=cpu", "cpu"),
        ("a.png", "cpu,encode=gpu", "gpu"),
    ],
)
def test_the_plan_and_the_table_show_where_encoding_runs(imform, tmp_path, name, placement, device):
    write_scene(tmp_path, 64, 48)
    arguments = ("raw", *MOSAIC, "--cfa", "RGGB", "-o", name, "--device", placement)
    plan = [line.split()[:2] for line in imform(*arguments, "--explain").stdout.splitlines()]
    imform(*arguments)
    assert ["encode", device] in plan and encoded_on(tmp_path) == {device}


@pytest.mark.parametrize("options", [("--format", "tiff"), ("--compress", "small")])
def test_naming_a_gpu_version_that_does_not_exist_is_an_error(imform, tmp_path, options):
    write_raws(tmp_path, "a.dng")
    done = imform("raw", "a.dng", "-o", "out", "--device", "encode=gpu", *options, status=2)
    assert "has no GPU version" in done.stderr
