"""imform.develop and imform.Developer."""

import pickle
import tracemalloc
from pathlib import Path

import imform
import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytestmark = [pytest.mark.unsanitized, pytest.mark.filterwarnings("error")]

CAMERA = (
    "--size 94x70 --packing u16le --cfa RGGB --black 64 --white 4095 --wb 2,1,1.5 "
    "--matrix 1.5,-0.3,-0.2,-0.2,1.4,-0.2,0,-0.5,1.5"
)


def holds(path, picture):
    """An uncompressed TIFF has its pixels in one run."""
    return picture.tobytes() in Path(path).read_bytes()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "--depth 8"),
        ({"depth": 16, "demosaic": "best", "no_fuse": True}, "--demosaic best --no-fuse"),
        ({"depth": 32.0, "neutral": True, "tone": "linear"}, "--depth 32 --neutral --tone linear"),
        (
            {
                "depth": "16",
                "crop": [2, 4, 60, 50],
                "resize": (30, 30),
                "exposure": np.float32(0.1),
            },
            "--crop 2,4,60,50 --resize 30x30 --exposure 0.1",
        ),
        ({"depth": 16, "black": [[60, 61], [62, 63]]}, "--black 60,61,62,63"),
        ({"depth": 16, "exposure": "auto", "denoise": 1}, "--exposure auto --denoise 1"),
    ],
)
def test_an_array_gives_the_commands_picture(command, mosaic, camera, options, words):
    mosaic.tofile("frame.raw")
    command(f"raw frame.raw -o a.tif {CAMERA} {words}")
    assert holds("a.tif", imform.develop(mosaic, **camera | options))


def test_a_file_gives_the_commands_picture_and_file(command):
    command("simulate raw -o chart.dng --size 120x80")
    command("raw chart.dng -o a.tif --save-preset look.json --exposure 1")
    picture = imform.develop(Path("chart.dng"), output="b.tif", preset="look.json")
    assert picture.shape == (80, 120, 3)
    assert holds("a.tif", picture)
    assert Path("a.tif").read_bytes() == Path("b.tif").read_bytes()
    with pytest.raises(imform.UsageError, match="already there"):
        imform.develop("chart.dng", output="b.tif")


def test_calibration_frames_may_be_arrays(command, mosaic, camera):
    dark, flat = (64 + mosaic[::-1] // 50), (1000 + mosaic // 10)
    for name, frame in {"frame": mosaic, "dark": dark, "flat": flat}.items():
        frame.tofile(f"{name}.raw")
    command(f"raw frame.raw -o a.tif {CAMERA} --dark-frame dark.raw --flat-field flat.raw")
    with imform.Developer(dark_frame=dark, flat_field=flat.astype(int), depth=16, **camera) as plan:
        plan(mosaic[::-1])
        assert holds("a.tif", plan(mosaic))
        assert "decode" not in plan.timings


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def unaligned(array):
    return np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "disguise",
    [
        np.asfortranarray,
        read_only,
        unaligned,
        lambda a: np.pad(a, 3)[3:-3, 3:-3],
        lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
        lambda a: a.repeat(2, axis=1)[:, ::2],
        lambda a: a.astype(">u2"),
        lambda a: a.astype(np.int16),
        lambda a: a.tolist(),
    ],
)
def test_layouts_and_integer_types_do_not_matter(mosaic, camera, disguise):
    assert_array_equal(imform.develop(disguise(mosaic), **camera), imform.develop(mosaic, **camera))


def test_wide_integers_bytes_and_packed_dumps(mosaic, camera):
    def develop(array, **changes):
        return imform.develop(array, **camera | changes)

    assert_array_equal(
        develop(16 * mosaic.astype(int), white=65535), develop(16 * mosaic, white=None)
    )
    small = (mosaic >> 4).astype(np.uint8)
    assert_array_equal(develop(small, white=None), develop(mosaic >> 4, white=255))
    dump = mosaic.astype(">u2").tobytes()
    packed = develop(np.frombuffer(dump, np.uint8), size=(94, 70), packing="u16be")
    assert_array_equal(packed, develop(mosaic))
    assert_array_equal(
        develop(np.broadcast_to(mosaic[0, 0], (8, 8))), develop(np.full((8, 8), mosaic[0, 0]))
    )


def test_floats_are_repaired_in_a_copy(mosaic, camera):
    floats = mosaic.astype(np.float32)
    floats[5, 5] = 64
    expected = imform.develop(floats.astype(float), **camera)
    floats[5, 5] = np.nan
    with pytest.warns(imform.ImformWarning, match="1 of its samples are NaN"):
        assert_array_equal(imform.develop(floats, **camera), expected)
    assert np.isnan(floats[5, 5])


def test_nothing_is_copied(camera):
    mosaic = np.full((600, 900), 2000, np.uint16)[:, :800]
    plan, out = imform.Developer(**camera), np.empty((600, 800, 3), np.uint16)
    tracemalloc.start()
    assert plan(mosaic, out=out) is out
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mosaic.nbytes / 10
    assert not {"copy", "decode"} & {row["name"] for row in plan.report["files"][0]["stages"]}
    picture = imform.develop(mosaic, depth=16, **camera)
    assert picture.flags.owndata
    assert_array_equal(picture, out)


def test_a_plan_follows_sizes_and_options(mosaic, camera):
    plan = imform.Developer(**camera)
    for part in (mosaic, mosaic[:20, :30], mosaic.astype(np.float32), mosaic):
        assert_array_equal(plan(part), imform.develop(part, **camera))
    plan.set(exposure=-1)
    assert_array_equal(plan(mosaic), imform.develop(mosaic, exposure=-1, **camera))


@pytest.mark.parametrize(("dtype", "text"), [("u2", "taken as 65535"), ("f4", "far above")])
def test_a_forgotten_white_level_is_warned_of(mosaic, camera, dtype, text):
    with pytest.warns(imform.ImformWarning, match=text) as caught:
        imform.develop(mosaic.astype(dtype), **camera | {"black": 0, "white": None})
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("changes", "kind", "text"),
    [
        ({"path_or_array": "missing.nef"}, imform.InputError, "missing.nef: cannot be opened"),
        ({"path_or_array": np.ones((8, 8, 3), "u2")}, imform.InputError, r"uint16 \[8, 8, 3\]"),
        ({"path_or_array": np.ones((8, 8), "c8")}, imform.InputError, "complex64"),
        ({"path_or_array": np.ones((0, 8), "u2")}, imform.InputError, "no data"),
        ({"path_or_array": np.full((8, 8), -1)}, imform.InputError, "from -1"),
        ({"path_or_array": None}, imform.UsageError, "give numbers"),
        ({"size": (70, 94)}, imform.UsageError, "not --size 70x94"),
        ({"cfa": None}, imform.InputError, "give --cfa"),
        ({"exposur": 1}, imform.UsageError, "did you mean --exposure"),
        ({"sharpen": True}, imform.UsageError, "sharpen takes AMOUNT"),
        ({"wb": {}}, imform.UsageError, "^wb: "),
        ({"depth": 12}, imform.UsageError, r"8\|16\|32"),
        ({"device": "gpu:99"}, imform.DeviceError, "GPU 99"),
        ({"out": np.empty((70, 94, 4), "u1")}, imform.UsageError, r"uint8 \[70, 94, 3\]"),
        ({"out": np.empty((70, 94, 3), "u1", "F")}, imform.UsageError, "contiguous"),
        ({"out": read_only(np.empty((70, 94, 3), "u1"))}, imform.UsageError, "writable"),
    ],
)
def test_failures_say_why_and_pickle(mosaic, camera, changes, kind, text):
    with pytest.raises(kind, match=text) as caught:
        imform.develop(**{"path_or_array": mosaic} | camera | changes)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy)) == (kind, str(caught.value))


def test_answers_are_printed(mosaic, camera, capsys):
    assert imform.develop(mosaic, explain=True, **camera).size == 0
    assert "linearize" in capsys.readouterr().out
    assert imform.develop(mosaic, verify=True, **camera).shape == (70, 94, 3)
    assert "picture" in capsys.readouterr().out
