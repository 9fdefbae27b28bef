"""No option is dropped in silence, and messages name the right cause once."""

import json

import pytest
from PIL import Image


@pytest.fixture
def picture(imform):
    imform("simulate", "raw", "-o", "a.dng", "--size", "96x64")

    def develop(*options):
        imform("raw", "a.dng", "-o", "a.tif", "--overwrite", *options)
        with Image.open(imform.folder / "a.tif") as image:
            return image.tobytes()

    return develop


def write_presets(imform, **presets):
    for name, options in presets.items():
        (imform.folder / f"{name}.json").write_text(json.dumps(options))


def test_presets_stack_and_the_later_wins(imform):
    write_presets(imform, a={"exposure": 1, "sharpen": 0}, b={"exposure": 2, "denoise": 1})
    presets = ["--preset", "a.json", "--denoise", 3, "--preset", "b.json"]
    imform("raw", *presets, "--save-preset", "all.json")
    saved = json.loads((imform.folder / "all.json").read_text())["options"]
    assert saved == {"exposure": "2", "sharpen": "0", "denoise": "3"}
    again = ["--preset", "all.json", "--preset", "a.json", "--save-preset", "all.json"]
    assert "is an input" in imform("raw", *again, "--overwrite", status=2).stderr


def test_a_presets_format_yields_to_the_outputs_extension(imform, picture):
    write_presets(imform, web={"format": "jpeg", "quality": 70})
    assert picture("--preset", "web.json") == picture()
    imform("raw", "a.dng", "-o", "b.png", "--format", "jpeg", "--preset", "web.json", status=2)


def test_a_presets_depth_and_quality_yield_with_its_format(imform, picture):
    assert not imform("raw", "a.dng", "-o", "b.png", "--preset", "web", "--quiet").stderr
    command = ("raw", "a.dng", "-o", "b.jpg", "--preset", "linear", "--overwrite")
    assert "16 bits is lowered to the 8" in imform(*command).stderr
    assert "at most 8 bits" in imform(*command, "--depth", 16, status=2).stderr


def test_a_presets_numbers_are_kept_as_written(imform):
    write_presets(imform, a={"shadows": 0.2, "depth": 16.0, "exposure": 0.1 + 0.2})
    imform("raw", "--preset", "a.json", "--save-preset", "b.json")
    saved = json.loads((imform.folder / "b.json").read_text())["options"]
    assert saved == {"shadows": "0.2", "depth": "16", "exposure": "0.30000000000000004"}


def test_an_option_outside_a_presets_options_is_refused(imform):
    write_presets(imform, a={"version": 1, "options": {}, "exposure": 1})
    assert "stands outside" in imform("raw", "--preset", "a.json", status=2).stderr


def test_choices_mean_the_same_in_any_case(imform, picture, point_target):
    assert picture("--highlights", "CLIP", "--white", 3000) == picture(
        "--highlights", "clip", "--white", 3000
    )
    grid = ["--x", "-2:2:1", "--y", "-2:2:1"]
    imform("sar", *point_target, *grid, "--color-map", "Jet", "-o", "b.png")


def test_usual_spellings_are_taken(imform, picture):
    for name in ("jpg", "tif"):
        imform("raw", "a.dng", "-o", "out", "--format", name)
        assert (imform.folder / "out" / f"a.{name}").exists()
    assert picture("--wb", 4200) == picture("--wb", "4200K") != picture()


@pytest.mark.parametrize("more", [[], ["--explain"], ["--quiet"]])
def test_a_warning_is_printed_once(imform, picture, more):
    done = imform("raw", "a.dng", "-o", "b.png", "--quality", 80, *more)
    assert (done.stdout + done.stderr).count("--quality has no effect") == 1


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"time,x,y,z\n0,1,2,3\n", "--positions"),
        (b"CRSD/1.0\n\xff", "CRSD"),
        (b"NITF02.10\xff", "NITF"),
        (b"PK\x03\x04\xff", ".npz"),
    ],
)
def test_other_files_are_not_taken_for_a_cameras(imform, contents, cause):
    (imform.folder / "file").write_bytes(contents * 50)
    message = imform("info", "file", status=1).stderr
    assert cause in message and "--cfa" not in message


def test_radar_files_get_radar_advice(imform):
    (imform.folder / "iq.bin").write_bytes(bytes(range(256)) * 4)
    assert "--sample-type" in imform("info", "iq.bin", status=1).stderr
    done = imform("info", "iq.bin", "--freq", "1e10:1e7", "--scan-x", 0.01, status=1)
    assert "--sample-type" in done.stderr and "--cfa" not in done.stderr
    (imform.folder / "iq.bin").rename(imform.folder / "slab.dzt")
    message = imform("info", "slab.dzt", status=1).stderr
    assert "--sample-type" in message and "--cfa" not in message
    (imform.folder / "echoes.cphd").write_bytes(b"CPHD/1.1.0\n" + bytes(500))
    assert "imform sar" in imform("raw", "echoes.cphd", "-o", "a.png", status=1).stderr


@pytest.mark.parametrize(
    ("idle", "remedy"),
    [
        ("--stride 400", None),
        ("--no-enlarge", "--resize 50"),
        ("--sharpen-radius 2 --neutral", "--sharpen 1"),
        ("--matrix 1,0,0,0,1,0,0,0,1 --color camera", "--color p3"),
    ],
)
def test_a_camera_option_without_effect_is_warned_of(imform, picture, idle, remedy):
    command = ["raw", "a.dng", "-o", "b.png", "--overwrite"]
    done = imform(*command, *idle.split(), "--save-preset", "p.json")
    assert f"{idle.split()[0]} has no effect" in done.stderr
    assert "no effect" not in imform(*command, "--preset", "p.json").stderr
    assert not remedy or "no effect" not in imform(*command, *f"{idle} {remedy}".split()).stderr


@pytest.mark.parametrize(
    ("idle", "remedy"),
    [
        ("--kaiser-beta 9", "--window kaiser"),
        ("--dem-offset 3", None),
        ("--look left", None),
        ("--complex", "-o b.tif"),
        ("--color-map jet", "-o b.png"),
        ("--looks 2", "-o b.tif"),
    ],
)
def test_a_radar_option_without_effect_is_warned_of(imform, point_target, idle, remedy):
    command = ["sar", *point_target, "--x", "-2:2:1", "--y", "-2:2:1", "-o", "b.npy", *idle.split()]
    assert f"{idle.split()[0]} has no effect" in imform(*command).stderr
    assert not remedy or "no effect" not in imform(*command, "--overwrite", *remedy.split()).stderr
