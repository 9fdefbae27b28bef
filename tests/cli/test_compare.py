"""imform compare: its figures, its verdicts and its directories."""

import io
import json
import os
import struct
import zlib

import numpy as np
import png
import pytest
import tifffile
from PIL import Image, ImageCms
from skimage.color import deltaE_ciede2000, rgb2lab
from skimage.metrics import peak_signal_noise_ratio, structural_similarity


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def compare(imform):
    def run(*arguments, status=0):
        return json.loads(imform("compare", *arguments, "--json", status=status).stdout)

    return run


def scene(height=150, width=300, noise=0.0):
    """Smooth colours of every hue with some texture, from 0 to 1."""
    y, x, c = np.mgrid[:height, :width, :3]
    picture = 0.5 + 0.5 * np.sin(x * (c + 1) / 37 + y / (11 + 9 * c)) + 0.02 * (x % 3)
    return np.clip(picture + np.random.default_rng(1).normal(0, noise, picture.shape), 0, 1)


def levels(picture, dtype=np.uint8):
    return np.round(picture * np.iinfo(dtype).max).astype(dtype)


def speckle(*shape, seed=0):
    real, imaginary = np.random.default_rng(seed).normal(size=(2, *shape))
    return (real + 1j * imaginary).astype(np.complex64)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("noise", [0.002, 0.3])
def test_figures_agree_with_scikit_image(compare, device, dtype, noise):
    a, b = levels(scene(noise=noise), dtype), levels(scene(), dtype)
    tifffile.imwrite("a.tif", a)
    tifffile.imwrite("b.tif", b)
    found = compare("a.tif", "b.tif", "--device", device, "--max-abs", 0, status=1)
    size = np.abs(a.astype(float) - b)
    assert found["max_abs"] == size.max()
    assert found["mean_abs"] == pytest.approx(size.mean(), rel=1e-6)
    assert found["differing_pixels"] == size.any(axis=2).sum()
    worst = found["worst"]
    place = np.unravel_index(size.argmax(), size.shape)
    assert (worst["y"], worst["x"], worst["channel"]) == place
    assert (worst["a"], worst["b"]) == (a[place], b[place])
    assert found["psnr_db"] == pytest.approx(peak_signal_noise_ratio(b, a), abs=1e-4)
    error_db = 10 * np.log10((size**2).sum() / (b.astype(float) ** 2).sum())
    assert found["error_db"] == pytest.approx(error_db, abs=1e-4)
    ssim = structural_similarity(a, b, channel_axis=2, data_range=np.iinfo(dtype).max)
    assert found["ssim"] == pytest.approx(ssim, abs=1e-5)
    delta = deltaE_ciede2000(rgb2lab(a), rgb2lab(b))  # its sRGB matrix differs in the 4th digit
    assert found["ciede2000_mean"] == pytest.approx(delta.mean(), rel=1e-3)
    assert found["ciede2000_max"] == pytest.approx(delta.max(), rel=1e-3)


def test_identical_files_have_no_psnr(compare):
    Image.fromarray(levels(scene())).save("a.png")
    found = compare("a.png", "a.png")
    assert (found["max_abs"], found["psnr_db"], found["error_db"]) == (0, None, None)
    assert (found["ssim"], found["ciede2000_max"], found["worst"]) == (1, 0, None)
    assert "ssim" not in compare("a.png", "a.png", "--metrics", "basic")


def test_threads_do_not_change_the_figures(compare):
    np.save("a.npy", scene(400, 600, noise=0.1).astype(np.float32))
    np.save("b.npy", scene(400, 600).astype(np.float32))
    one, three = (compare("a.npy", "b.npy", "--threads", n, status=1) for n in (1, 3))
    assert one == three


@pytest.mark.parametrize(
    ("change", "options", "status"),
    [
        (1, [], 0),
        (2, [], 1),
        (1, ["--max-abs", 0], 1),
        (9, ["--max-abs", 9], 0),
        (9, ["--min-psnr", 50], 0),
        (9, ["--min-psnr", 53], 1),
        (9, ["--max-error-db", -43], 0),
        (9, ["--max-error-db", -45], 1),
        (9, ["--min-psnr", 50, "--max-abs", 8], 1),
    ],
)
def test_tolerances(compare, change, options, status):
    picture = np.full((10, 20), 100, np.uint8)
    Image.fromarray(picture).save("b.png")
    picture[3, 4] += change
    Image.fromarray(picture).save("a.png")
    assert compare("a.png", "b.png", *options, status=status)["within"] == (status == 0)


def test_depths_meet_in_the_units_of_b(compare):
    fine = levels(scene(), np.uint16)
    coarse = np.round(fine / 257).astype(np.uint8)
    tifffile.imwrite("fine.tif", fine)
    tifffile.imwrite("widened.tif", coarse.astype(np.uint16) * 257)
    tifffile.imwrite("float.tif", (fine / 65535).astype(np.float32), photometric="rgb")
    Image.fromarray(coarse).save("coarse.png")
    assert compare("widened.tif", "coarse.png")["identical"]
    for a, b, largest in [("fine.tif", "coarse.png", 128 / 257), ("coarse.png", "fine.tif", 128)]:
        found = compare(a, b)
        assert found["max_abs"] == pytest.approx(largest)
        assert found["differing_pixels"] == 0
    assert compare("float.tif", "fine.tif")["max_abs"] < 0.01


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_figures(compare, device, dtype):
    b = speckle(3, 40, 70).astype(dtype)
    a = (b * np.exp(0.2j) + 0.5 * speckle(3, 40, 70, seed=1)).astype(dtype)
    np.save("a.npy", a)
    np.save("b.npy", b)
    found = compare("a.npy", "b.npy", "--device", device, status=1)
    a, b = a.astype(complex), b.astype(complex)
    cross, norm = a * b.conj(), np.linalg.norm
    assert found["error_db"] == pytest.approx(20 * np.log10(norm(a - b) / norm(b)), abs=1e-4)
    assert found["coherence"] == pytest.approx(abs(cross.sum()) / norm(a) / norm(b), abs=1e-6)
    assert found["phase_offset_deg"] == pytest.approx(np.angle(cross.sum(), deg=True), abs=1e-4)
    rms = np.sqrt(np.average(np.angle(cross, deg=True) ** 2, weights=abs(cross)))
    assert found["phase_rms_deg"] == pytest.approx(rms, abs=1e-3)
    place = np.unravel_index(abs(a - b).argmax(), a.shape)
    assert tuple(found["worst"][axis] for axis in "zyx") == place


@pytest.mark.parametrize("size", [1e-30, 1, 1e30])
def test_data_is_judged_by_its_own_size(compare, size):
    b = speckle(30, 30) * np.float32(size)
    for name, image in [("complex", b), ("real", abs(b))]:
        np.save(f"{name}.npy", image)
        np.save("far.npy", image * np.float32(1.1))
        np.save("near.npy", image * np.float32(1.0001))
        assert compare("far.npy", f"{name}.npy", status=1)["error_db"] == pytest.approx(-20, 1e-4)
        assert compare("near.npy", f"{name}.npy")["error_db"] == pytest.approx(-80, 1e-3)


def test_faint_floats_in_the_shape_of_a_picture_do_not_all_pass(compare):
    np.save("b.npy", scene(9, 9) * 1e-4)
    np.save("far.npy", scene(9, 9) * 2e-4)
    np.save("near.npy", scene(9, 9) * 1.001e-4)
    assert compare("far.npy", "b.npy", status=1)["peak"] == 1
    assert compare("near.npy", "b.npy")["within"]


def test_float64_keeps_its_digits(compare):
    np.save("a.npy", np.array([1, 2 + 2.0**-40, 3]))
    np.save("b.npy", np.array([1, 2, 3]))
    assert compare("a.npy", "b.npy", "--max-abs", 0, status=1)["max_abs"] == pytest.approx(2**-40)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64])
def test_nan_never_passes(compare, device, bad, dtype):
    image = np.ones((70, 300), dtype)
    np.save("good.npy", image)
    image[66, 280] = bad
    np.save("bad.npy", image)
    pairs = [("bad.npy", "good.npy"), ("good.npy", "bad.npy"), ("bad.npy", "bad.npy")]
    for a, b in pairs if np.isnan(bad) else pairs[:2]:
        found = compare(a, b, "--max-abs", 1e300, "--device", device, status=1)
        assert (found["invalid_pixels"], found["worst"]["x"], found["worst"]["y"]) == (1, 280, 66)
        assert found["psnr_db"] < 0 < found["error_db"]
    if np.isinf(bad):
        assert compare("bad.npy", "bad.npy", "--device", device)["identical"]


def test_unlike_shapes_are_different(imform, compare):
    picture = levels(scene(20, 30))
    Image.fromarray(picture).save("a.png")
    Image.fromarray(picture.transpose(1, 0, 2)).save("turned.png")
    said = imform("compare", "a.png", "turned.png", status=1).stdout
    assert "sizes differ" in said and "30 x 20" in said and "20 x 30" in said
    assert compare("a.png", "turned.png", status=1)["psnr_db"] < 0
    np.save("complex.npy", speckle(20, 30))
    assert "complex" in compare("a.png", "complex.npy", status=1)["verdict"]
    with_alpha = np.dstack([picture, np.full((20, 30), 255, np.uint8)])
    Image.fromarray(with_alpha).save("opaque.png")
    assert compare("a.png", "opaque.png")["identical"]
    with_alpha[19, 29, 3] = 0
    Image.fromarray(with_alpha).save("holed.png")
    assert "channels differ" in compare("a.png", "holed.png", status=1)["verdict"]


def test_profiles_are_compared_by_their_meaning(imform, compare):
    picture = Image.fromarray(levels(scene(20, 30)))
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"####").replace(b"gXYZ", b"rXYZ").replace(b"####", b"gXYZ")
    picture.save("plain.png")
    picture.save("srgb.tif", icc_profile=srgb)
    picture.save("swapped.png", icc_profile=swapped)
    assert not compare("plain.png", "srgb.tif")["profiles_differ"]
    assert "profiles differ" in imform("compare", "swapped.png", "srgb.tif", "--quiet").stderr
    seen = np.asarray(picture)
    delta = deltaE_ciede2000(rgb2lab(seen[..., [1, 0, 2]]), rgb2lab(seen))
    found = compare("swapped.png", "plain.png")
    assert found["ciede2000_mean"] == pytest.approx(delta.mean(), rel=2e-3)


def test_the_map_shows_where(imform):
    picture = levels(scene())
    Image.fromarray(picture).save("b.png")
    picture[100, 270] ^= 64
    picture[5, 6, 2] ^= 1
    Image.fromarray(picture).save("a.png")
    imform("compare", "a.png", "b.png", "--diff", "map.png", status=1)
    drawn = np.asarray(Image.open("map.png")).sum(axis=2)
    assert np.argwhere(drawn).tolist() == [[5, 6], [100, 270]]
    assert drawn[100, 270] > drawn[5, 6]
    assert (
        "--overwrite" in imform("compare", "a.png", "b.png", "--diff", "map.png", status=2).stderr
    )
    imform("compare", "a.png", "b.png", "--diff", "b.png", "--overwrite", status=2)


def test_directories_pair_by_name(imform, compare):
    picture = levels(scene(20, 30))
    for folder in ("a/deep", "b/deep"):
        os.makedirs(folder)
    os.symlink("..", "a/deep/loop")
    for name in ("a/1.png", "b/1.tif", "a/2.png", "a/2.tif", "b/2.tif", "b/3.png", "a/deep/4.png"):
        Image.fromarray(picture).save(name)
    Image.fromarray(picture ^ 8).save("b/deep/4.png")
    found = compare("a", "b/", status=1)
    assert [(p["a"], p["b"]) for p in found["pairs"]] == [
        ("a/1.png", "b/1.tif"),
        ("a/2.tif", "b/2.tif"),
    ]
    assert (found["only_in_a"], found["only_in_b"]) == (["a/2.png"], ["b/3.png"])
    assert "b/3.png: missing from A" in imform("compare", "a", "b", status=1).stdout
    os.remove("a/2.png")
    os.remove("b/3.png")
    assert compare("a", "b")["identical"]
    assert compare("a", "b", "--recursive", "--diff", "maps", status=1)["max_abs"] == 8
    assert os.listdir("maps") == ["deep"] and os.listdir("maps/deep") == ["4.png.diff.png"]


def test_trouble_is_status_2_and_the_rest_is_still_compared(imform, compare):
    for folder in "ab":
        os.mkdir(folder)
    assert "no pictures" in imform("compare", "a", "b", status=2).stderr
    for name in ("a/1.png", "b/1.png", "a/2.png", "b/2.png"):
        Image.fromarray(levels(scene(20, 30))).save(name)
    os.truncate("b/1.png", 100)
    assert [pair["within"] for pair in compare("a", "b", status=2)["pairs"]] == [False, True]
    for other in ("b/1.png", "missing.png", "b"):
        done = imform("compare", "a/1.png", other, status=2)
        assert done.stdout == "" and ("a/1.png" if other == "b" else other) in done.stderr


def test_a_gpu_that_is_not_usable_is_trouble(imform):
    np.save("a.npy", np.ones(3))
    assert "GPU 99" in imform("compare", "a.npy", "a.npy", "--device", "gpu:99", status=2).stderr


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"byteorder": ">"},
        {"bigtiff": True, "rowsperstrip": 7},
        {"tile": (16, 32)},
        {"compression": "zlib", "rowsperstrip": 5},
        {"planarconfig": "separate"},
        {"planarconfig": "separate", "tile": (32, 16)},
    ],
)
def test_tiff_layouts(compare, layout):
    for dtype in (np.uint8, np.uint16, np.int16, np.float16, np.float32):
        picture = (scene(45, 70) * 250 - 100 * (dtype == np.int16)).astype(dtype)
        stored = picture.transpose(2, 0, 1) if "planarconfig" in layout else picture
        tifffile.imwrite("a.tif", stored, photometric="rgb", **layout)
        np.save("a.npy", picture)
        assert compare("a.tif", "a.npy")["identical"], dtype


def test_tiff_pages_and_threads(compare):
    for volume in (speckle(5, 20, 30), abs(speckle(2, 700, 500))):
        tifffile.imwrite("a.tif", volume, photometric="minisblack", rowsperstrip=9)
        np.save("a.npy", np.asfortranarray(volume))
        assert compare("a.tif", "a.npy", "--threads", 6)["identical"]


@pytest.mark.parametrize(
    ("mode", "name", "options"),
    [
        *((mode, "a.png", {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")),
        *((mode, "a.tif", {"compression": "tiff_lzw"}) for mode in ("1", "P", "CMYK")),
        ("RGB", "a.tif", {"compression": "jpeg"}),
        ("L", "a.jpg", {}),
        ("RGB", "a.jpg", {"progressive": True}),
        ("L", "a.pgm", {}),
        ("RGB", "a.ppm", {}),
    ],
)
def test_pictures_read_as_pillow_reads_them(compare, mode, name, options):
    Image.fromarray(levels(scene(37, 53, noise=0.1))).convert(mode).save(name, **options)
    np.save("a.npy", np.asarray(Image.open(name).convert({"1": "L", "P": "RGB"}.get(mode, mode))))
    assert compare(name, "a.npy")["max_abs"] <= (2 if "jp" in name + str(options) else 0)


def test_deep_pictures(compare):
    picture = levels(scene(9, 11), np.uint16)
    np.save("a.npy", picture)
    for interlace in (False, True):
        with open("a.png", "wb") as file:
            writer = png.Writer(11, 9, greyscale=False, bitdepth=16, interlace=interlace)
            writer.write(file, picture.reshape(9, -1).tolist())
        assert compare("a.png", "a.npy")["identical"]
    with open("bytes.pgm", "wb") as file:
        file.write(b"P5 # comment\n2 1\n1023\n" + struct.pack(">2H", 10, 1023))
    with open("text.pgm", "wb") as file:
        file.write(b"P2\n2 1 1023\n13 1023")
    found = compare("bytes.pgm", "text.pgm")
    assert (found["max_abs"], found["peak"]) == (3, 1023)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.jpg", "a.ppm"])
def test_a_cut_file_is_refused(imform, name):
    Image.fromarray(levels(scene(noise=0.1))).save(name)
    os.truncate(name, os.path.getsize(name) * 3 // 4)
    assert f"{name}: is " in imform("compare", name, name, status=2).stderr


def filtered_png(picture, chunk_size):
    """A PNG whose rows use each of the five filters in turn."""
    height, width, channels = picture.shape
    step = channels * picture.itemsize
    rows = picture.astype(picture.dtype.newbyteorder(">")).view(np.uint8).reshape(height, -1)
    padded = np.pad(rows.astype(int), ((1, 0), (step, 0)))
    around = np.array([padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]])
    left, above, corner = around
    paeth = np.choose(abs(left + above - corner - around).argmin(axis=0), around)
    kinds = np.arange(4, height + 4)[:, None] % 5
    predicted = np.choose(kinds, [0 * left, left, above, (left + above) // 2, paeth])
    stream = zlib.compress(np.hstack([kinds, rows - predicted]).astype(np.uint8).tobytes(), 1)
    colour = {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    header = struct.pack(">2I5B", width, height, 8 * picture.itemsize, colour, 0, 0, 0)
    pieces = [(b"IDAT", stream[i : i + chunk_size]) for i in range(0, len(stream), chunk_size)]
    file = io.BytesIO()
    png.write_chunks(file, [(b"IHDR", header), (b"IDAT", b""), *pieces, (b"IEND", b"")])
    return file.getvalue()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    ("shape", "chunk_size"),
    [((6, 1, 1), 1), ((40, 33, 2), 7), ((350, 301, 3), 1 << 20), ((31, 29, 4), 8192)],
)
def test_png_filters(compare, tmp_path, dtype, shape, chunk_size):
    picture = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype)
    picture[shape[0] // 2 :] %= 4  # ties in Paeth's predictor
    np.save("a.npy", picture)
    (tmp_path / "a.png").write_bytes(filtered_png(picture, chunk_size))
    assert compare("a.png", "a.npy")["identical"]


def test_a_changed_png_is_refused(imform, tmp_path):
    sound = filtered_png(levels(scene(20, 30)), 1 << 20)
    for place in (100, -18, -14):  # in the pixels, in zlib's checksum, in the chunk's
        changed = bytearray(sound)
        changed[place] ^= 1
        (tmp_path / "a.png").write_bytes(changed)
        assert "damaged" in imform("compare", "a.png", "a.png", status=2).stderr
    chunks = list(png.Reader(bytes=sound).chunks())
    chunks[2] = (b"IDAT", chunks[2][1][:-4] + b"oops")
    with open("a.png", "wb") as file:
        png.write_chunks(file, chunks)
    assert "corrupt" in imform("compare", "a.png", "a.png", status=2).stderr


def test_padding_between_jpeg_headers_is_harmless(compare, tmp_path):
    Image.fromarray(levels(scene(20, 30))).save("a.jpg")
    padded = (tmp_path / "a.jpg").read_bytes().replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1)
    (tmp_path / "padded.jpg").write_bytes(padded)
    assert compare("padded.jpg", "a.jpg")["identical"]
