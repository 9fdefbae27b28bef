"""The files that `imform raw` writes: formats, colour profiles and EXIF."""

import hashlib
import io
import json
import shutil
import struct
import subprocess

import numpy as np
import pytest
import tifffile
from batches import files_in, write_raws
from dng import XYZ_TO_SRGB, mosaic, rgb_to_xyz, write_dng
from pictures import read_picture
from PIL import Image, ImageCms

CAPTURE = {
    "make": "Acme",
    "model": "One",
    "lens": "35mm F1.4",
    "artist": "Zoë",
    "copyright": "CC0",
    "time": "2024:02:29 13:14:15",
    "exposure": 1 / 250,
    "f_number": 5.6,
    "iso": 800,
    "focal_length": 35,
    "location": (-33.8568, -70.6483, -12.5),
}
KINDS = [
    ("a.png", ()),
    ("a.png", ("--depth", 16, "--compress", "small")),
    ("a.tif", ()),
    ("a.tif", ("--depth", 8, "--compress", "fast")),
    ("a.tif", ("--depth", 32, "--compress", "fast")),
    ("a.jpg", ()),
]


def tool(name, *arguments):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    done = subprocess.run([name, *arguments], capture_output=True, text=True, check=True)
    assert not done.stderr
    return done.stdout


def tags_of(path):
    return json.loads(tool("exiftool", "-json", "-n", path))[0]


def profile_of(path):
    if path.suffix == ".tif":
        with tifffile.TiffFile(path) as tiff:
            return tiff.pages[0].tags.valueof(34675)
    with Image.open(path) as picture:
        return picture.info.get("icc_profile")


@pytest.fixture(autouse=True)
def raw(tmp_path):
    write_raws(tmp_path, "a.dng", size=(702, 420), exif=CAPTURE)


@pytest.mark.parametrize(
    ("options", "name", "dtype"),
    [
        ((), "a.png", np.uint8),
        (("--depth", 16), "a.png", np.uint16),
        (("--format", "tiff"), "a.tif", np.uint16),
        (("--format", "tiff", "--depth", 8), "a.tif", np.uint8),
        (("--depth", 32), "a.tif", np.float32),
        (("--format", "jpeg"), "a.jpg", np.uint8),
    ],
)
def test_format_and_depth(imform, tmp_path, options, name, dtype):
    imform("raw", "a.dng", "-o", "out", *options)
    assert files_in(tmp_path / "out") == [name]
    picture = read_picture(tmp_path / "out" / name)
    assert (picture.shape, picture.dtype) == ((420, 702, 3), dtype)


@pytest.mark.parametrize(
    ("name", "format"), [("b.PNG", "PNG"), ("b.tiff", "TIFF"), ("b.jpeg", "JPEG")]
)
def test_the_extension_chooses_the_format(imform, tmp_path, name, format):
    imform("raw", "a.dng", "-o", f"new/{name}")
    with Image.open(tmp_path / "new" / name) as picture:
        assert picture.format == format


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (("b.png", "--format", "jpeg"), "change one of them"),
        (("b.png", "--depth", 32), "write a TIFF"),
        (("out", "--format", "jpeg", "--depth", 16), "lower the depth"),
        (("b.webp",), ".png, .tif or .jpg"),
    ],
)
def test_contradictions_are_refused(imform, tmp_path, arguments, remedy):
    assert remedy in imform("raw", "a.dng", "-o", *arguments, status=2).stderr
    assert files_in(tmp_path) == ["a.dng"]


@pytest.mark.parametrize("extension", ["png", "tif"])
@pytest.mark.parametrize("depth", [8, 16])
def test_compression_changes_only_the_size(imform, tmp_path, extension, depth):
    imform("raw", "a.dng", "-o", "plain.tif", "--depth", depth)
    sizes = []
    for level in ("none", "fast", "small"):
        path = tmp_path / f"{level}.{extension}"
        imform("raw", "a.dng", "-o", path, "--depth", depth, "--compress", level)
        assert np.array_equal(read_picture(path), read_picture(tmp_path / "plain.tif"))
        sizes.append(path.stat().st_size)
    assert sizes[0] > sizes[1] > sizes[2]


def test_png_is_about_as_small_as_zlibs(imform, tmp_path):
    imform("raw", "a.dng", "-o", "a.png")
    Image.fromarray(read_picture(tmp_path / "a.png")).save(tmp_path / "zlib.png")
    assert (tmp_path / "a.png").stat().st_size <= 1.08 * (tmp_path / "zlib.png").stat().st_size


@pytest.mark.parametrize(("quality", "subsampling"), [(60, "4:2:0"), (90, "4:2:0"), (95, "4:4:4")])
def test_jpeg_in_strips_equals_jpeg_in_one_piece(imform, tmp_path, quality, subsampling):
    imform("raw", "a.dng", "-o", "a.png")
    imform("raw", "a.dng", "-o", "a.jpg", "--quality", quality)
    whole = Image.fromarray(read_picture(tmp_path / "a.png"))
    whole.save(tmp_path / "whole.jpg", quality=quality, subsampling=subsampling)
    assert np.array_equal(read_picture(tmp_path / "a.jpg"), read_picture(tmp_path / "whole.jpg"))


@pytest.mark.parametrize(("name", "options"), KINDS)
def test_bytes_depend_on_neither_threads_nor_memory(imform, tmp_path, name, options, device):
    def written(placement, *limit):
        imform("raw", "a.dng", "-o", name, "--overwrite", "--device", placement, *options, *limit)
        return hashlib.sha256((tmp_path / name).read_bytes()).hexdigest()

    assert written(device, "--threads", 1) == written(device, "--threads", 3)
    # So small a budget would itself move the GPU's encoding to the CPU.
    placement = f"{device},encode=cpu"
    limits = (("--threads", 1), ("--threads", 3), ("--memory", "2M"))
    assert len({written(placement, *limit) for limit in limits}) == 1


@pytest.mark.parametrize(("name", "options"), KINDS)
def test_checkers_accept_the_file_and_find_the_capture(imform, tmp_path, name, options):
    imform("raw", "a.dng", "-o", name, *options)
    if name.endswith("png"):
        assert tool("pngcheck", tmp_path / name).startswith("OK")
    if name.endswith("tif"):
        assert "Image Width: 702" in tool("tiffinfo", "-D", tmp_path / name)
    tags = tags_of(tmp_path / name)
    verdict = tool("exiftool", "-validate", "-warning", "-a", "-s3", tmp_path / name).splitlines()
    deflated = name.endswith("tif") and options  # it knows only the compressions of TIFF 6.0
    assert verdict[-1:] == ["Invalid value for IFD0 tag 0x0103 Compression" if deflated else "OK"]
    assert len(verdict) == 1 + bool(deflated)
    expected = {
        "Make": "Acme",
        "Model": "One",
        "LensModel": "35mm F1.4",
        "Artist": "Zoë",
        "Copyright": "CC0",
        "DateTimeOriginal": "2024:02:29 13:14:15",
        "ExposureTime": 0.004,
        "FNumber": 5.6,
        "ISO": 800,
        "FocalLength": 35,
        "GPSLatitude": -33.8568,
        "GPSLongitude": -70.6483,
        "GPSAltitude": -12.5,
        "Orientation": 1,
    }
    assert {key: tags.get(key) for key in expected} == expected


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.jpg"])
def test_metadata_can_be_stripped(imform, tmp_path, name):
    imform("raw", "a.dng", "-o", name, "--metadata", "no-location")
    tags = tags_of(tmp_path / name)
    assert tags["Artist"] == "Zoë" and not [key for key in tags if "GPS" in key]
    imform("raw", "a.dng", "-o", name, "--metadata", "none", "--overwrite")
    tags = tags_of(tmp_path / name)
    assert not {"Artist", "Model", "DateTimeOriginal", "GPSLatitude"} & set(tags)
    assert tags["ProfileDescription"] == "sRGB"


D65, D50 = (0.3127, 0.3290), (0.3457, 0.3585)
SPACES = {  # the primaries, the white, and the light that an encoded 0.5 stands for
    "srgb": ([(0.64, 0.33), (0.3, 0.6), (0.15, 0.06)], D65, 0.21404),
    "p3": ([(0.68, 0.32), (0.265, 0.69), (0.15, 0.06)], D65, 0.21404),
    "adobe": ([(0.64, 0.33), (0.21, 0.71), (0.15, 0.06)], D65, 0.21776),
    "rec2020": ([(0.708, 0.292), (0.17, 0.797), (0.131, 0.046)], D65, 0.25972),
    "prophoto": ([(0.7347, 0.2653), (0.1596, 0.8404), (0.0366, 0.0001)], D50, 0.28717),
}


def light_at_half(profile):
    """Evaluates a profile's first parametric curve."""
    start = profile.index(b"para")
    count = {0: 1, 3: 5}[profile[start + 9]]
    gamma, *rest = np.array(struct.unpack_from(f">{count}i", profile, start + 12)) / 65536
    return (rest[0] * 0.5 + rest[1] if rest else 0.5) ** gamma


@pytest.mark.unsanitized
@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("tone", ["plain", "linear"])
def test_the_profile_describes_the_space(imform, tmp_path, space, tone):
    profiles = set()
    for name in ("a.png", "a.tif", "a.jpg"):
        imform("raw", "a.dng", "-o", name, "--color", space, "--tone", tone)
        profiles.add(profile_of(tmp_path / name))
    (profile,) = profiles
    assert struct.unpack_from(">6H", profile, 24) == (2026, 1, 1, 0, 0, 0)  # not the time of day
    primaries, white, light = SPACES[space]
    facts = ImageCms.ImageCmsProfile(io.BytesIO(profile)).profile
    adapted = np.array([facts.red_colorant[0], facts.green_colorant[0], facts.blue_colorant[0]]).T
    to_xyz = np.linalg.solve(facts.chromatic_adaptation[0], adapted)
    assert to_xyz == pytest.approx(rgb_to_xyz(primaries, white), abs=1e-4)
    assert light_at_half(profile) == pytest.approx(0.5 if tone == "linear" else light, abs=1e-4)


def test_colour_management_leaves_srgb_as_it_is(imform, tmp_path):
    imform("raw", "a.dng", "-o", "a.png")
    profile = io.BytesIO(profile_of(tmp_path / "a.png"))
    colours = np.random.default_rng(1).integers(0, 256, (64, 64, 3), np.uint8)
    srgb = ImageCms.createProfile("sRGB")
    shown = ImageCms.profileToProfile(Image.fromarray(colours), profile, srgb)
    assert np.abs(np.asarray(shown, int) - colours).max() <= 1


@pytest.mark.parametrize("name", ["b.tif", "b.jpg"])
def test_the_way_that_the_place_was_found_is_kept(imform, tmp_path, name):
    place = ("-GPSLatitude=1", "-GPSLongitude=2", "-GPSProcessingMethod=MANUAL")
    tool("exiftool", *place, write_dng(tmp_path / "b.dng", np.ones((16, 16), int)))
    imform("raw", "b.dng", "-o", name)
    assert tags_of(tmp_path / name)["GPSProcessingMethod"] == "MANUAL"


def test_camera_colour_claims_no_profile(imform, tmp_path):
    imform("raw", "a.dng", "-o", "a.png", "--color", "camera")
    assert profile_of(tmp_path / "a.png") is None


def test_each_stages_output_can_be_saved(imform, tmp_path, device):
    samples = mosaic(np.full((48, 64, 3), (1100, 2100, 600)))
    write_dng(tmp_path / "b.dng", samples, black=100, white=4100, matrix=XYZ_TO_SRGB)

    options = ("--neutral", "--color", "p3", "--device", device, "--save-stage", "all")
    imform("raw", "b.dng", "-o", "b.png", *options)

    def after(stage):
        path = tmp_path / f"b.{stage}.tif"
        assert (profile_of(path) is None) == (stage not in ("color", "tone"))
        return read_picture(path)

    assert np.array_equal(after("decode"), samples)
    assert after("linearize") == pytest.approx((samples - 100) / 4000, abs=1e-6)
    camera = np.array([0.25, 0.5, 0.125])
    assert after("demosaic")[9, 9] == pytest.approx(camera, abs=1e-5)
    p3 = np.linalg.solve(XYZ_TO_SRGB @ rgb_to_xyz(*SPACES["p3"][:2]), camera)
    assert after("color")[9, 9] == pytest.approx(p3, abs=1e-4)
    assert after("tone")[9, 9] == pytest.approx(1.055 * p3 ** (1 / 2.4) - 0.055, abs=1e-3)
