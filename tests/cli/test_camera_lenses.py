"""Measured fringes, Lensfun's corrections, OpenCV's distortion, and the presets that use them."""

import ctypes.util

import lensfun
import makers
import numpy as np
import pytest
from batches import files_in, read_report
from dng import XTRANS, mosaic, write_dng
from look import flat, within
from PIL import Image
from scipy import ndimage

REPORT = ("--report", "report.json")
LINEAR = ("--neutral", "--tone", "linear", "--depth", 32, "--color", "camera")
LENS = "Canon EF 24-105mm f/4L IS USM"
SHOT = {
    "make": "Canon",
    "model": "Canon EOS 5D Mark II",
    "lens": "EF24-105mm f/4L IS USM",
    "focal_length": 24,
}


def reported(studio):
    return read_report(studio.folder)["files"][0]


def blobs(x, y):
    """Grey shapes with edges two pixels wide, in every direction."""
    waves = np.sin(x / 7 + y / 23) + np.sin(y / 6 - x / 17) + np.sin(x / 11 - y / 9 + 1)
    return 0.3 + 0.25 * np.tanh(4 * waves)


def squares(x, y):
    return 0.3 + 0.25 * np.tanh(10 * np.sin(x / 11)) * np.tanh(10 * np.sin(y / 11))


def photographed(scene, larger=0.0, offset=0.0, size=(600, 900)):
    """Red is larger by that share and moved by `offset` pixels, and blue is the opposite."""
    y, x = np.indices(size) - (np.array(size)[:, None, None] - 1) / 2
    planes = [scene((x - s * offset) / (1 + s * larger), y / (1 + s * larger)) for s in (1, 0, -1)]
    light = np.stack(planes, 2) + np.random.default_rng(0).normal(0, 5e-4, (*size, 3))
    return (4095 * light).round()


def colourfulness(picture):
    inner = picture[16:-16, 16:-16]
    return np.sqrt(np.mean((inner[..., ::2] - inner[..., 1:2]) ** 2))


@pytest.mark.parametrize(
    ("scene", "larger", "offset", "cfa"),
    [
        (blobs, 0.001, 0, "RGGB"),
        (squares, 0.001, 0, "GBRG"),
        (blobs, -0.008, 0, "BGGR"),
        (blobs, 0.001, 0.6, "GRBG"),
        (blobs, 0.003, 0, XTRANS),
        (blobs, 0.001, 0, None),
    ],
)
@pytest.mark.unsanitized
def test_fringes_fall_to_under_a_quarter(studio, scene, larger, offset, cfa):
    light = photographed(scene, larger, offset)
    before = studio.develop(mosaic(light, cfa) if cfa else light, *LINEAR, cfa=cfa)
    after = studio.develop_file("in.dng", *LINEAR, "--fringes", "auto", *REPORT)
    # X-Trans is corrected after demosaicing, which has mixed the colours a little by then.
    assert colourfulness(after) < colourfulness(before) / (3 if cfa == XTRANS else 4)
    red, blue = reported(studio)["fringes_px"].values()
    corner = larger * np.hypot(300, 450)
    assert within(
        (red["radial"], blue["radial"], red["x"], red["y"]), (corner, -corner, offset, 0), 0.1
    )


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "scene",
    [
        blobs,
        squares,
        lambda x, y: 0.1 + 0.5 * ((x // 16 + y // 16) % 2),
        lambda x, y: 0.1 + 0.5 * ((abs(x) < 201) & (abs(y) < 100)),
        lambda x, y: 0.002 + 0 * x * y,
    ],
    ids=["blobs", "squares", "aliased squares", "one rectangle", "noise"],
)
def test_a_frame_without_fringes_is_left_alone(studio, scene):
    before = studio.develop(mosaic(photographed(scene)))
    assert np.array_equal(studio.develop_file("in.dng", "--fringes", "auto"), before)


@pytest.mark.unsanitized
def test_the_white_rail_loses_its_coloured_edges(studio, real_data):
    def edge_colour(*options):
        path = real_data("raw/panasonic_lx7.rw2")
        rail = studio.develop_file(path, "--crop", "0,1220,70,40", "--depth", 8, *options)
        return np.percentile((rail[..., 2] - rail[..., 0])[:22], 97)

    assert edge_colour("--fringes", "auto") < edge_colour() / 2


def sources(studio, *options, size=(200, 300), **file):
    """Where each pixel's colours come from, as [y, x, colour, axis]."""
    ramps = (np.float32(ramp[..., None].repeat(3, 2)) for ramp in np.indices(size)[::-1])
    return np.stack([4095 * studio.develop(ramp, *LINEAR, *options, **file) for ramp in ramps], 3)


def inside(places):
    return ((places > 2) & (places < np.array(places.shape[1::-1]) - 3)).all(3)


@pytest.mark.skipif(not ctypes.util.find_library("lensfun"), reason="Lensfun is not installed")
class TestTheDatabase:
    def test_it_gives_lensfuns_own_results(self, studio):
        places, gains = lensfun.corrections(SHOT["model"], LENS, 1, 24, 4, 300, 200)
        found = sources(studio, "--lens-corrections", "database", *REPORT, exif=SHOT)
        assert reported(studio)["lens"] == LENS and not studio.said
        assert np.abs(places[0, 0]).max() > 2
        errors = np.abs(found - places)[inside(places)]
        assert np.median(errors) < 1e-3 and errors.max() < 0.1  # its vector code has 12-bit roots
        picture = studio.develop(
            flat(400, (200, 300)),
            *LINEAR,
            "--lens",
            LENS,
            exif=SHOT | {"lens": None, "f_number": 4},
        )
        expected = ndimage.map_coordinates(
            gains, places[:, :, 1, ::-1].transpose(2, 0, 1), order=1, mode="nearest"
        )
        assert expected.max() > 2 and within(picture[..., 1] * 4095 / 400 / expected, 1, 0.005)

    @pytest.mark.parametrize(
        ("changes", "cause"),
        [
            ({"lens": "Pinhole 77mm"}, 'the lens "Pinhole 77mm" is unknown'),
            ({"lens": None}, "records none; give --lens"),
            ({"lens": "70-200mm"}, "could be"),
            ({"lens": "50mm", "focal_length": 50}, "could be"),
            ({"focal_length": 210}, "210 mm, which does not fit"),
            ({"model": "Box Brownie"}, 'the camera "Box Brownie" is unknown'),
            ({"focal_length": None}, "no focal length"),
        ],
    )
    def test_it_says_why_it_has_nothing(self, studio, changes, cause):
        samples = mosaic(photographed(blobs, size=(48, 64)))
        plain = studio.develop(samples, exif=SHOT | changes)
        assert np.array_equal(
            studio.develop_file("in.dng", "--lens-corrections", "database"), plain
        )
        assert cause in studio.said
        assert np.array_equal(studio.develop_file("in.dng", "--lens-corrections", "auto"), plain)
        assert not studio.said

    def test_a_named_lens_of_another_focal_length_is_applied_with_a_warning(self, studio):
        studio.develop(flat(400), "--lens", LENS, *REPORT, exif=SHOT | {"focal_length": 12})
        assert reported(studio)["lens"] == LENS and "12 mm, which does not fit" in studio.said

    def test_a_lens_is_found_by_figures_that_fit_no_other(self, studio):
        data = flat(400).astype(">u2").tobytes()
        camera = {"compression": 1, "model": "NIKON D90", "lens": (10.5, 10.5, 2.8, 2.8)}
        (studio.folder / "a.nef").write_bytes(makers.nef(data, (48, 64), 16, **camera))
        studio.develop_file("a.nef", "--lens-corrections", "auto", *REPORT)
        assert "Nikkor 10.5mm" in reported(studio)["lens"]
        shot = {"model": "NIKON D90", "lens": "18.0-70.0 mm f/3.5-4.5", "focal_length": 18}
        studio.develop(flat(400), "--lens-corrections", "auto", *REPORT, exif=shot)
        assert "Nikkor 18-70mm" in reported(studio)["lens"]

    def test_a_whole_name_wins_over_a_longer_one(self, studio):
        shot = SHOT | {"model": "Canon EOS 550D", "lens": "EF-S18-55mm f/3.5-5.6 IS"}
        studio.develop(flat(400), "--lens-corrections", "auto", *REPORT, exif=shot)
        assert reported(studio)["lens"] == "Canon EF-S 18-55mm f/3.5-5.6 IS"

    def test_a_built_in_lens_needs_no_name(self, studio):
        shot = {"make": "Panasonic", "model": "DMC-LX7", "focal_length": 4.7}
        studio.develop(flat(400), "--lens-corrections", "auto", *REPORT, exif=shot)
        assert "LX7" in reported(studio)["lens"]


def test_distortion_takes_opencvs_terms(studio):
    terms, focal = (-0.28, 0.09, -0.01), 220
    found = sources(studio, "--distortion", ",".join(map(str, terms)), "--distortion-focal", focal)
    middle = np.array([149.5, 99.5])
    ideal = (np.stack(np.indices((200, 300))[::-1], 2) - middle) / focal
    r2 = (ideal**2).sum(2, keepdims=True)
    expected = middle + focal * ideal * np.polyval([*terms[::-1], 1], r2)
    assert within(found[5:-5, :, 1], expected[5:-5], 0.01)


def test_distortion_needs_its_focal_length_in_pixels(studio):
    studio.develop(flat(400))
    start = ("in.dng", "-o", "x.png", "--distortion")
    assert "--distortion-focal" in studio.run(*start, "-0.3,0.1,0", status=2)
    assert "millimetres" in studio.run(*start, "-0.3,0.1,0", "--distortion-focal", 4, status=2)
    assert "p1 and p2" in studio.run(*start, "-0.3,0.1,0,0,0.01", status=2)


def test_the_presets_suit_a_whole_card(studio):
    card = studio.folder / "card"
    card.mkdir()
    light = photographed(blobs, 0.002, size=(120, 2200))
    write_dng(card / "wide.dng", mosaic(light), exif=SHOT | {"location": (48, 2, 30)})
    write_dng(card / "night.dng", flat(4))
    write_dng(card / "tiny.dng", flat(900, (2, 2)))
    write_dng(card / "xtrans.dng", mosaic(light[:, :90], XTRANS), cfa=XTRANS)
    write_dng(card / "mono.dng", light[:, :90, 1], cfa=None)
    write_dng(card / "rgb.dng", light[:, :90], orientation=6)
    assert not studio.run("card", "-o", "photo", "--preset", "photo")
    assert not studio.run("card", "-o", "web", "--preset", "web")
    assert len(files_in(studio.folder / "photo")) == len(files_in(studio.folder / "web")) == 6
    assert np.asarray(Image.open(studio.folder / "photo/night.png")).max() < 10
    wide = Image.open(studio.folder / "web/wide.jpg")
    assert wide.width == 2048 and not wide.getexif().get_ifd(0x8825)
    assert Image.open(studio.folder / "web/night.jpg").size == (64, 48)
