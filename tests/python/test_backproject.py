"""imform.backproject and imform.Backprojector."""

from pathlib import Path

import imform
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = [pytest.mark.unsanitized, pytest.mark.filterwarnings("error")]

RANDOM = np.random.default_rng(3)
TRACK = np.linspace((-2, -100, 50), (2, -100, 50), 64)


def commands_image(command, samples, options):
    """With every array in a file, and every tuple spelt out."""
    np.save("samples.npy", samples)
    line = "sar samples.npy -o image.npy"
    for name, value in options.items():
        if isinstance(value, np.ndarray):
            np.save(f"{name}.npy", value)
            value = f"{name}.npy"
        elif isinstance(value, tuple):
            value = ":".join(map(str, value))
        if value is not None:
            line += f" --{name.replace('_', '-')}" + ("" if value is True else f"={value}")
    command(line)
    return np.load("image.npy")


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"z": (-0.5, 0.5, 0.5), "accuracy": 100, "sign": +1},
        {"x": None, "y": None, "voxels": RANDOM.uniform(-1, 1, (9, 3))},
        {"dem": RANDOM.uniform(0, 0.1, (21, 41)).astype("f4"), "weights": np.arange(64)},
        {"rx_positions": TRACK + 1, "ref_range": np.linalg.norm(TRACK, axis=1)},
        {"background": "mean", "calibration": np.exp(1j * np.arange(48)), "pulses": (3, 60)},
        {"background": RANDOM.normal(size=(64, 48))},
        {"background": RANDOM.normal(size=48), "correction": RANDOM.normal(size=64)},
        {"positions": np.c_[np.arange(64), TRACK], "pulse_times": (1, 0.9)},
        {"autofocus": True},
    ],
    ids=lambda changes: "+".join(changes),
)
def test_arrays_give_the_commands_image(command, samples, radar, changes):
    expected = commands_image(command, samples, radar | changes)
    plan = imform.Backprojector(**radar | changes)
    plan(samples[::-1] * 2j)
    for image in (plan(samples), imform.backproject(samples, **radar | changes)):
        assert image.dtype == np.complex64
        assert_array_equal(image, expected)


@pytest.mark.parametrize("order", "CF")
def test_a_planar_scan(command, order):
    scan = np.moveaxis(np.mgrid[-0.02:0.02:9j, -0.03:0.03:13j, 0:0:1j][[1, 0, 2], ..., 0], 0, -1)
    ranges = np.linalg.norm(scan - (0, 0, 0.3), axis=-1)[..., None]
    samples = np.exp(-4j * np.pi * (30e9 + 1e8 * np.arange(20)) * ranges / 299792458)
    samples = np.asarray(samples, order=order)
    options = {"freq": (30e9, 1e8), "x": (-0.02, 0.02, 0.01), "y": (0, 0.02, 0.01), "z": 0.3}
    image = imform.backproject(samples, scan, **options)
    assert abs(image[0, 2]) == pytest.approx(1, abs=0.01)
    assert_array_equal(image, commands_image(command, samples, options | {"positions": scan}))


def test_a_kept_factorized_plan(command):
    track = np.linspace((-30, -3000, 2000), (30, -3000, 2000), 512)
    options = {"positions": track, "freq": (1e10, 5e5), "ref_range": "origin", "accuracy": 30}
    options |= {"x": (-50, 50, 0.25), "y": (-50, 50, 0.25), "method": "factorized"}
    first, second = RANDOM.normal(size=(2, 512, 256, 2)) @ [1, 1j]
    plan = imform.Backprojector(**options)
    plan(first)
    assert_array_equal(plan(second), commands_image(command, second, options))
    assert plan.report["files"][0]["method"] == "factorized"


def test_files_in_and_out_with_the_automatic_grid(command, capsys):
    command("simulate sar -o echoes.cphd --scene points --target 2,3 --pulses 64 --samples 64")
    command("sar echoes.cphd -o a.npy -o a.png")
    image, grid = imform.backproject(
        [Path("echoes.cphd")], output=["b.png"], point_target=(2, 3), return_grid=True
    )
    assert_array_equal(image, np.load("a.npy"))
    assert Path("a.png").read_bytes() == Path("b.png").read_bytes()
    assert "target" in capsys.readouterr().out
    row, column = np.unravel_index(abs(image).argmax(), image.shape)
    assert (grid.x[column], grid.y[row]) == pytest.approx((2, 3), abs=grid.x[1] - grid.x[0])


@pytest.mark.parametrize(
    "disguise",
    [
        np.asfortranarray,
        lambda a: a.astype(">c16"),
        lambda a: a.astype(np.clongdouble),
        lambda a: np.pad(a, 1)[1:-1, 1:-1],
        lambda a: a[::-1].copy()[::-1],
        lambda a: a.tolist(),
    ],
)
def test_layouts_and_types_do_not_matter(samples, radar, disguise):
    plan = imform.Backprojector(**radar)
    assert_array_equal(plan(samples), plan(disguise(samples)))


@pytest.mark.parametrize(
    "changes",
    [
        {"x": "-2:2:0.1", "y": [-1, 1, np.float32(0.1)], "freq": np.array([1e10, 1e7])},
        {"x": np.linspace(-2, 2, 41), "freq": 1e10 + 1e7 * np.arange(48)},
        {"positions": TRACK.T, "pulses": slice(None, 64), "serpentine": False},
        {"positions": TRACK.tolist(), "pulses": (0, None), "memory": 2**20, "taper_pulses": True},
    ],
)
def test_values_may_be_spelt_in_several_ways(samples, radar, changes):
    image, grid = imform.backproject(samples, return_grid=True, **radar | changes)
    assert_array_equal(image, imform.backproject(samples, **radar))
    assert_allclose(grid.x, np.linspace(-2, 2, 41), atol=1e-12)


def test_bad_samples_are_warned_of_in_their_own_frame(samples, radar):
    plan, spoilt = imform.Backprojector(**radar), samples.copy()
    spoilt[3, 4], samples[3, 4] = np.nan, 0
    with pytest.warns(imform.ImformWarning, match="1 of 3072 samples"):
        image = plan(spoilt)
    assert_array_equal(plan(samples), image)


@pytest.mark.parametrize(
    ("changes", "text"),
    [
        ({"positions": TRACK[:60]}, "<positions>: holds 60 positions, but the samples have 64"),
        ({"weights": np.full(64, np.nan)}, "<weights>: value 0"),
        ({"freq": None}, "exactly one of --freq"),
        ({"ref_range": 100.0}, "ref-range: an array is float64"),
        ({"x": np.geomspace(1, 2, 9)}, "not evenly spaced"),
        ({"x": np.linspace(-1, 1, 3)}, "may be coordinates"),
        ({"x": range(5)}, "as a tuple"),
        ({"save_preset": "a.json"}, "cannot hold the array"),
        ({"samples": np.ones((2, 2, 2, 2))}, "reshape it"),
        ({"samples": np.ma.masked_equal(np.eye(2), 1)}, "masked"),
    ],
)
def test_failures_say_why(samples, radar, changes, text):
    with pytest.raises(imform.Error, match=text):
        imform.backproject(**{"samples": samples} | radar | changes)


def test_traces_give_one_image_however_they_lie():
    ranges = 0.01 * np.arange(128) - np.hypot(np.linspace(-0.5, 0.5, 51), 0.6)[:, None]
    traces = np.exp(-((ranges / 0.04) ** 2)) * np.cos(100 * ranges)
    options = {
        "traces": 1.49896229e10,
        "scan_x": 0.02,
        "x": (-0.1, 0.1, 0.02),
        "y": (0.5, 0.7, 0.02),
    }
    image = imform.backproject(traces, **options)
    assert abs(image[5, 5] - 1) < 0.02
    assert_array_equal(imform.backproject(np.repeat(traces, 2, 1)[:, ::2], **options), image)
