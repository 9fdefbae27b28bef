"""imform compare reads all that a file holds, or names what it did not read."""

import io
import json

import numpy as np
import pytest
import tifffile
from PIL import Image

FRAMES = np.random.default_rng(0).integers(0, 256, (5, 32, 48), np.uint8)
CHANGED = FRAMES.copy()
CHANGED[3, 7, 9] ^= 128


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tiff(**options):
    return lambda file, frames: tifffile.imwrite(file, frames, photometric="minisblack", **options)


def pgm(file, frames):
    file.write(b"".join(b"P5 48 32 255\n" + frame.tobytes() for frame in frames))


def text_pgm(file, frames):
    for frame in frames:
        file.write(f"P2 48 32 255\n{' '.join(map(str, frame.ravel()))}\n".encode())


def pillow(kind):
    def write(file, frames):
        first, *others = map(Image.fromarray, frames)
        first.save(file, kind, save_all=True, append_images=others)

    return write


def metamorph(file, frames):
    planes = (33629, "2I", len(frames), (1, 1) * len(frames))
    tiff(truncate=True, metadata={}, extratags=[planes])(file, frames)
    contents = file.getvalue().replace(b'"truncated"', b'"unrelated"')
    file.seek(0)
    file.write(contents)


def subdirectories(file, frames):
    with tifffile.TiffWriter(file) as writer:
        writer.write(frames[0], subifds=len(frames) - 1)
        for frame in frames[1:]:
            writer.write(frame)


READ = {
    "imagej": tiff(imagej=True, truncate=True),
    "imagej big-endian": tiff(imagej=True, truncate=True, byteorder=">", rowsperstrip=5),
    "imagej pages": tiff(imagej=True),
    "truncated": tiff(truncate=True),
    "metamorph": metamorph,
    "tiled depth": tiff(volumetric=True, tile=(1, 16, 16), compression="zlib"),
    "pgm": pgm,
}
NAMED = {
    "depth in strips": (tiff(volumetric=True), "holds 5 frames"),
    "deep tiles": (tiff(volumetric=True, tile=(2, 16, 16)), "holds 5 frames"),
    "animated png": (pillow("PNG"), "holds 5 frames"),
    "mpo": (pillow("MPO"), "holds 5 frames"),
    "text pgm": (text_pgm, "further frames"),
    "subdirectories": (subdirectories, "further pictures"),
}


def save(name, write, frames):
    file = io.BytesIO()
    write(file, frames)
    with open(name, "wb") as target:
        target.write(file.getvalue())


@pytest.mark.parametrize("kind", READ)
def test_every_frame_is_compared(imform, kind):
    save("a", READ[kind], CHANGED)
    np.save("b.npy", FRAMES)
    figures = json.loads(imform("compare", "a", "b.npy", "--json", status=1).stdout)
    assert (figures["differing_pixels"], figures["pixels"]) == (1, FRAMES.size)
    assert [figures["worst"][axis] for axis in "zyx"] == [3, 7, 9]


@pytest.mark.parametrize("kind", NAMED)
def test_frames_that_cannot_be_read_are_named(imform, kind):
    write, message = NAMED[kind]
    save("a", write, CHANGED)
    save("b", write, FRAMES)
    assert message in imform("compare", "a", "b", status=2).stderr


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.tif", READ["imagej"]),
        ("a.tif", NAMED["depth in strips"][0]),
        ("a.png", pillow("PNG")),
        ("a.pgm", pgm),
    ],
)
def test_raw_warns_of_several_frames(imform, name, write):
    save(name, write, FRAMES)
    done = imform("raw", name, "--cfa", "RGGB", "-o", "out.png")
    assert done.stderr.count("frames, and only the first") == 1


def test_a_stack_that_is_cut_short_is_trouble(imform):
    for write in (READ["imagej"], pgm):
        save("a", write, FRAMES)
        with open("a", "r+b") as file:
            file.truncate(FRAMES.size // 2)
        imform("compare", "a", "a", status=2)


def test_booleans_must_agree_everywhere(imform):
    mask = np.ones((200, 200), bool)
    np.save("true.npy", mask)
    np.save("false.npy", ~mask)
    np.save("ones.npy", mask.astype(np.uint8))
    mask[5, 5] = False
    np.save("nearly.npy", mask)
    for other, status in [("false", 1), ("nearly", 1), ("true", 0), ("ones", 0)]:
        imform("compare", f"{other}.npy", "true.npy", status=status)


def test_small_numbers_that_pass_as_a_dark_picture_are_warned_of(imform):
    np.save("a.npy", FRAMES[0] % 2)
    np.save("b.npy", 1 - FRAMES[0] % 2)
    assert "give --max-abs" in imform("compare", "a.npy", "b.npy").stderr


def test_arrays_that_cannot_be_compared_whole_are_trouble(imform):
    with open("two.npy", "wb") as file:
        np.save(file, FRAMES[0])
        np.save(file, FRAMES[1])
    assert "after its array" in imform("compare", "two.npy", "two.npy", status=2).stderr
    np.save("a.npy", [2**60, 1])
    np.save("b.npy", [2**60 + 1, 1])
    assert "53 bits" in imform("compare", "a.npy", "b.npy", "--max-abs", 0, status=2).stderr


@pytest.mark.parametrize("mode", ["L", "P"])
def test_a_pngs_transparent_colour_counts(imform, mode):
    picture = Image.fromarray(FRAMES[0]).convert(mode)
    picture.save("a.png", transparency=int(FRAMES[0, 0, 0]))
    picture.save("b.png")
    imform("compare", "a.png", "b.png", status=1)


def test_what_directories_hold_besides_is_named(imform, tmp_path):
    for side in "ab":
        (tmp_path / side / "inner").mkdir(parents=True)
        np.save(f"{side}/x.npy", FRAMES)
        (tmp_path / side / "deep.exr").write_text(side)
        (tmp_path / side / "x.npy.json").write_text(side)
    assert "not compared: a/deep.exr, and 3 more" in imform("compare", "a", "b").stderr
