"""--traces: impulse radars and sonars, generated and measured, and the pictures made for them."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import scipy.io.wavfile
import scipy.signal
from PIL import Image
from radar import C, error_db, grid_points

RAIL = np.arange(-60, 61) * 0.02
TARGETS = [((-0.3, 0.6), 1), ((0.5, 0.9), -0.5)]
GRID = ["--x", "-1:1:0.02", "--y", "0.3:1.1:0.02"]
FIRST = 0.2


def analytic(ranges):
    """A pulse with waves of 0.1 m, at these distances from its middle in range."""
    return np.exp(-((ranges / 0.04) ** 2) / 2 + 4j * np.pi * ranges / 0.1)


def traces(count=256, step=0.008):
    ranges = FIRST + step * np.arange(count)
    return sum(v * analytic(ranges - np.hypot(RAIL - x, y)[:, None]) for (x, y), v in TARGETS).real


def expected(formed):
    points = grid_points(formed.axis("x"), formed.axis("y"))[0]
    ranges = np.hypot(points[..., :1] - RAIL, points[..., 1:2])
    return sum(v * analytic(ranges - np.hypot(RAIL - x, y)).mean(-1) for (x, y), v in TARGETS)


@pytest.fixture
def rail(tmp_path):
    np.save(tmp_path / "traces.npy", traces())
    return ["traces.npy", "--traces", C / 2 / 0.008, "--first-range", FIRST, "--scan-x", 0.02]


def test_the_image_is_that_of_the_analytic_signal(sar, rail, device):
    formed = sar(*rail, *GRID, "--device", device, "--verify")
    assert error_db(formed.image, expected(formed)) < -38
    assert not formed.warnings
    low, high = formed.report["band_hz"]
    assert 0.5e9 < low < 1.5e9 and 4.5e9 < high < 5.5e9


def test_an_offset_does_no_harm(sar, tmp_path, rail):
    words = np.round(traces() * 10000 + 32768 + np.linspace(-3000, 3000, 121)[:, None])
    (tmp_path / "line.dzt").write_bytes(bytes(1024) + words.astype("<u2").tobytes())
    bare = ["--sample-type", "u16le", "--samples", 256, "--skip", 1024]
    formed = sar("line.dzt", *rail[1:], *bare, *GRID)
    assert error_db(formed.image / 10000, expected(formed)) < -38
    assert not formed.warnings


def test_noise_is_left_out_of_the_band(sar, tmp_path, rail):
    np.save(tmp_path / "traces.npy", traces() + np.random.default_rng(1).normal(0, 0.2, (121, 256)))
    formed = sar(*rail, *GRID)
    low, high = formed.report["band_hz"]
    assert 1e9 < low < 2e9 and 4e9 < high < 5e9
    formed.assert_targets(TARGETS, 0.04)


def test_a_band_keeps_its_frequencies(sar, tmp_path, rail):
    tone = np.cos(2 * np.pi * 0.42 * np.arange(256)) * np.hanning(256)
    np.save(tmp_path / "traces.npy", traces() + 30 * tone)
    formed = sar(*rail, *GRID, "--band", "0.5e9:5.5e9", "--window", "none")
    assert error_db(formed.image, expected(formed)) < -38


def test_traces_do_not_repeat_in_range(sar, rail):
    formed = sar(*rail, "--x", "-8:8:0.1", "--y", "2.6:9:0.02")
    assert np.abs(formed.image).max() < 1e-3
    assert "lacks echoes" in formed.warnings


def test_a_sonar_from_a_wav_file(sar, tmp_path):
    rate = 1480 / 2 / 0.008
    scipy.io.wavfile.write(tmp_path / "pings.wav", int(rate), traces().astype("f4").ravel())
    options = ["--samples", 256, "--wave-speed", 1480, "--first-range", FIRST, "--scan-x", 0.02]
    formed = sar("pings.wav", "--traces", rate, *options)
    assert np.allclose(formed.peak(), TARGETS[0][0], atol=0.01)
    assert formed.axis("y")[-1] > 2 and not formed.warnings
    assert "holds 92500 frames a second" in sar("pings.wav", "--traces", 96e3, *options).warnings


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--traces", 18.7], "give samples a second"),
        (["--band", "2:4"], "give it in Hz"),
        (["--band", "2e9:12e9"], "only frequencies up to 9.3"),
        (["--band", "4e9:2e9"], "the lowest and the highest"),
        (["--sample-order", "iq"], "needs real samples"),
        (["--freq", "1e9:1e6"], "exactly one of"),
        (["--permittivity", 4, "--wave-speed", 1e8], "not both"),
        (["--range-gain", "-1"], "a power from 0 to 8"),
    ],
)
def test_a_mistake_is_named(imform, rail, options, cause):
    assert cause in imform("sar", *rail, *options, "--explain", status=2).stderr


def test_pictures_of_depth(sar, tmp_path, rail):
    def picture(*options):
        formed = sar(*rail, *GRID, *options, "-o", "picture.png")
        with Image.open(tmp_path / "picture.png") as file:
            return formed, np.asarray(file) / 255, json.loads(file.text["Description"])

    formed, shades, record = picture("--scale", "linear")
    sizes = np.abs(formed.image)
    assert np.abs(shades[::-1] - sizes / sizes.max()).max() < 0.005
    assert record["scale"] == "linear" and record["black_db"] is None
    gained, shades, record = picture("--scale", "linear", "--depth-down", "--range-gain", "2:6")
    depths = formed.axis("y")[:, None]
    sizes = sizes * depths**2 * 10 ** (6 * depths / 20)
    assert np.abs(shades - sizes / sizes.max()).max() < 0.005
    assert record["depth_down"] and np.array_equal(gained.image, formed.image)


@pytest.fixture
def drone(real_data):
    samples, track, times = (
        real_data(f"recordings/drone_{name}") for name in ("traces.npy", "track.csv", "times.csv")
    )
    arguments = [samples, "--traces", 16.384e9, "--first-range", 0.9998, "--range-offset", 0.3]
    arguments += ["--positions", track, "--columns", "time=2,x=7,y=-9,z=8"]
    arguments += ["--pulse-times", times, "--time-offset", 6.54]
    return [*arguments, "--x", "-4:3:0.015", "--y", "-1:4.5:0.015"]


SURVEYED = np.array([1.79, 1.81])


def reflector_db(formed):
    x, y = np.meshgrid(formed.axis("x"), formed.axis("y"))
    sizes = np.abs(formed.image)
    near = np.hypot(x - SURVEYED[0], y - SURVEYED[1]) < 0.2
    return 20 * np.log10(sizes[near].max() / np.median(sizes))


@pytest.mark.unsanitized
@pytest.mark.parametrize("model", [None, "auto", "phase", "position"])
def test_the_drone_finds_its_reflector(sar, drone, model):
    focusing = ["--autofocus", "--autofocus-model", model] if model else []
    formed = sar(*drone, "--pulses", "400:680", *focusing)
    assert np.linalg.norm(formed.peak() - SURVEYED) < 0.2
    assert reflector_db(formed) > 33 and not formed.warnings


@pytest.mark.unsanitized
def test_the_drone_stood_still(sar, drone):
    assert "share one place" in sar(*drone).warnings
    formed = sar(*drone, "--weights", "distance")
    assert reflector_db(formed) > 30 and not formed.warnings


def test_the_slab_shows_its_bars(sar, real_data):
    bare = ["--sample-type", "u16le", "--samples", 512, "--skip", 1024, "--scan-x", 0.0084667]
    medium = ["--traces", 64e9, "--permittivity", 7, "--first-range", -0.116]
    formed = sar(real_data("recordings/slab.dzt"), *bare, *medium, "--background", "mean")
    depths = formed.axis("y")
    profile = np.abs(formed.image)[(depths > 0.05) & (depths < 0.12)].max(0)
    bars = formed.axis("x")[scipy.signal.find_peaks(profile, prominence=0.25 * profile.max())[0]]
    assert len(bars) == 14 and not formed.warnings
    assert np.polyfit(np.arange(14), bars, 1)[0] == pytest.approx(0.2032, abs=0.002)


@pytest.mark.unsanitized
def test_the_guide_runs_on_measured_recordings(imform, real_data, tmp_path):
    for name in ("drone_traces.npy", "drone_track.csv", "drone_times.csv", "slab.dzt"):
        (tmp_path / name).symlink_to(real_data(f"recordings/{name}"))
    guide = (Path(__file__).parents[2] / "docs" / "radar.md").read_text().replace("\\\n", "")
    commands = re.findall(r"^imform (.*(?:drone|slab).*)$", guide, re.MULTILINE)
    assert len(commands) == 2
    for command in commands:
        assert "warning" not in imform(*shlex.split(command)).stderr, command
