"""What `imform sar` forms: targets, windows, grids, beams and terrain."""

import re

import numpy as np
import pytest
from radar import TARGETS, C, Radar, error_db, grid_points, line, save, spotlight
from scipy.signal import windows

GRID = ["--x", "-16:16:0.5", "--y", "-16:16:0.5"]
PATCH = ["--x", "8:12:0.4", "--y", "-8:-4:0.4"]
PATCH_POINTS = grid_points(np.linspace(8, 12, 11), np.linspace(-8, -4, 11))[0]
GOTCHA_GRID = ["--x", "-50:50:0.2", "--y", "-50:50:0.2", "--window", "none"]


def taylor(count):
    return windows.taylor(count, nbar=5, sll=35, norm=False)


def planar_scan(rows=14, columns=18):
    x, y = (np.arange(columns) - 8.5) * 2e-3, (np.arange(rows) - 6.5) * 2e-3
    return Radar(grid_points(x, y)[0], 77e9, 125e6, 32)


@pytest.mark.unsanitized
def test_gotcha_matches_its_reference(sar, real_data, device):
    formed = sar(real_data("gotcha"), *GOTCHA_GRID, "--device", device)
    assert error_db(formed.image, np.load(real_data("gotcha_reference.npy"))) < -45
    assert not formed.warnings


def test_gotcha_correction_moves_the_picture(sar, real_data):
    files = sorted(real_data("gotcha").iterdir())
    formed = sar(*files, "--x", "-18:-14:0.02", "--y", "20:23:0.02", "--supplied-correction")
    assert np.allclose(formed.peak(), (-15.6 - 0.40, 21.61 - 0.58), atol=0.04)


@pytest.mark.parametrize("distance", [10e3, 700e3])
def test_far_targets_have_their_place_and_value(sar, tmp_path, device, distance):
    radar = spotlight(distance)
    formed = sar(*save(tmp_path, radar, radar.echoes(TARGETS)), *GRID, "--device", device)
    formed.assert_targets()
    assert tuple(formed.peak()) == (0, 0)
    assert not formed.warnings


def test_a_near_target_has_its_place_and_value(sar, tmp_path, device):
    radar, target = planar_scan(), ((0.004, -0.008, 0.3), 0.6 - 0.8j)
    grid = ["--x", "-0.02:0.02:0.004", "--y", "-0.02:0.02:0.004", "--z", "0.2:0.4:0.02"]
    formed = sar(*save(tmp_path, radar, radar.echoes([target])), *grid, "--device", device)
    assert formed.image.shape == (11, 11, 11)
    assert np.allclose(formed.peak(), target[0])
    formed.assert_targets([target])


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["echoes.cphd", "echoes.npy"])
def test_a_simulation_gives_the_answer_that_it_prints(imform, sar, device, name):
    text = imform("simulate", "sar", "-o", name, "--pulses", 200, "--samples", 150).stdout
    rows = re.findall(r"^ +(\S+) +(\S+) +0 +(\S+j)$", text, re.MULTILINE)
    assert len(rows) == 3
    formed = sar(*text.split("imform sar ")[1].split()[:-2], "--device", device)
    formed.assert_targets([((float(x), float(y)), complex(value)) for x, y, value in rows])
    assert not formed.warnings
    assert abs(formed.at((0, 20))) > 0 and np.median(np.abs(formed.image)) > 1e-3


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("sign", [-1, 1])
def test_a_scene_is_the_right_way_round(sar, tmp_path, side, sign):
    radar = spotlight(side=side)
    radar.sign = sign
    sar(*save(tmp_path, radar, radar.echoes(TARGETS)), *GRID, "--sign", sign).assert_targets()


@pytest.mark.parametrize(
    ("name", "window"),
    [
        ("none", np.ones),
        ("taylor", taylor),
        ("hann", windows.hann),
        ("hamming", windows.hamming),
        ("kaiser", lambda count: windows.kaiser(count, 5)),
    ],
)
def test_windows_and_weights_follow_the_sum(sar, tmp_path, name, window):
    radar = spotlight()
    samples, weights = radar.echoes(TARGETS), np.linspace(0, 2, 96)
    np.savetxt(tmp_path / "weights.txt", weights)
    arguments = ["--window", name, "--weights", "weights.txt", "--accuracy", 80]
    formed = sar(*save(tmp_path, radar, samples), *PATCH, *arguments)
    expected = radar.image(samples, PATCH_POINTS, np.outer(weights * window(96), window(80)))
    assert error_db(formed.image, expected) < -80


def test_a_circle_is_not_tapered(sar, tmp_path):
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    radar = Radar(
        np.stack([2 * np.cos(angles), 2 * np.sin(angles), angles * 0 + 1], 1), 2e9, 2e7, 40
    )
    samples = radar.echoes([((0.2, -0.1, 0), 1)])
    formed = sar(*save(tmp_path, radar, samples), "--x", "0:0.3:0.025", "--y", "-0.2:0:0.025")
    points = grid_points(formed.axis("x"), formed.axis("y"))[0]
    assert error_db(formed.image, radar.image(samples, points, taylor(40))) < -45
    assert np.allclose(sar(*save(tmp_path, radar, samples)).peak(), (0.2, -0.1), atol=0.02)


@pytest.mark.parametrize("layout", ["shaped", "flat", "fortran", "steps", "serpentine", "table"])
def test_a_planar_scan_is_weighted_along_both_axes(sar, tmp_path, layout):
    radar = planar_scan()
    samples = radar.echoes([((0.004, -0.008, 0.3), 1)])
    points = grid_points(np.linspace(-0.04, 0.04, 5), np.linspace(-0.04, 0.04, 5), [0.28, 0.3])
    expected = radar.image(samples, points, np.einsum("i,j,k", taylor(14), taylor(18), taylor(32)))
    if layout in ("serpentine", "table"):
        samples[1::2], radar.tx[1::2] = samples[1::2, ::-1].copy(), radar.tx[1::2, ::-1].copy()
    if layout in ("flat", "table"):
        samples, radar.tx = samples.reshape(-1, 32), radar.tx.reshape(-1, 3)
    arguments = save(
        tmp_path, radar, np.asfortranarray(samples) if layout == "fortran" else samples
    )
    if layout == "steps":
        arguments[1:3] = ["--scan-x", 0.002, "--scan-y", 0.002]
    if layout == "serpentine":
        arguments[1:3] = ["--scan-x", "-0.017:0.017:0.002", "--scan-y", 0.002, "--serpentine"]
    grid = ["--x", "-0.04:0.04:0.02", "--y", "-0.04:0.04:0.02", "--z", "0.28:0.3:0.02"]
    assert error_db(sar(*arguments, *grid).image, expected) < -45


def test_voxels_keep_their_order(sar, tmp_path, device):
    radar = spotlight()
    samples = radar.echoes(TARGETS)
    points = np.random.default_rng(1).uniform(-1, 1, (50, 3))
    np.save(tmp_path / "voxels.npy", points)
    arguments = ["--voxels", "voxels.npy", "--window", "none", "--device", device]
    formed = sar(*save(tmp_path, radar, samples), *arguments)
    assert error_db(formed.image, radar.image(samples, points)) < -45


def test_range_profiles_follow_their_sum(sar, tmp_path, device):
    radar, random = Radar(line((-0.5, 0, 0), (0.5, 0, 0), 40), 24e9, 0, 1), np.random.default_rng(2)
    profiles = random.normal(size=(40, 100)) + 1j * random.normal(size=(40, 100))
    arguments = save(tmp_path, radar, profiles)[:3]
    arguments += ["--range-step", 0.05, "--carrier", 24e9, "--max-range", 4.01, "--window", "none"]
    formed = sar(*arguments, "--x", "-1:1:0.25", "--y", "1:5:0.25", "--device", device)
    points = grid_points(formed.axis("x"), formed.axis("y"))[0]
    expected = np.zeros(points.shape[:2], complex)
    for position, profile in zip(radar.tx, profiles, strict=True):
        d = np.linalg.norm(points - position, axis=-1)
        looked_up = np.interp(d / 0.05, np.arange(100), profile) * (d < 4.01)
        expected += looked_up * np.exp(4j * np.pi * 24e9 * d / C) / 40
    assert error_db(formed.image, expected) < -45
    assert "outside the recorded ranges of 0 to 4.01 m" in formed.warnings


@pytest.mark.parametrize(("sign", "slope"), [(-1, 1e11), (1, 1e11), (1, -1e11)])
def test_an_fmcw_target_at_a_kilometre_reads_one(sar, tmp_path, device, sign, slope):
    radar, rate = Radar(line((-1, 0, 0), (1, 0, 0), 32), 0, 0, 0), 2e6
    delay, time = 2 * radar.ranges(np.array([0, 1000, 0]))[:, None] / C, np.arange(1024) / rate
    cycles = 5.8e9 * delay + slope * time * delay - slope * delay**2 / 2
    arguments = save(tmp_path, radar, np.exp(sign * 2j * np.pi * cycles))[:3]
    arguments += ["--fmcw", f"5.8e9:{slope}:{rate}", "--sign", sign, "--device", device]
    sar(*arguments, "--x", "-20:20:2", "--y", "990:1010:1").assert_targets([((0, 1000), 1)])


def test_mimo_with_a_delay_a_response_and_a_background(sar, tmp_path):
    tx = np.repeat(line((-0.3, 0, 0), (0.3, 0, 0), 4), 8, axis=0)
    radar = Radar(tx, 5e9, 2e7, 64, np.tile(line((-0.09, 0, 0.1), (0.09, 0, 0.1), 8), (4, 1)))
    radar.ref = np.array([-0.7])
    random = np.random.default_rng(3)
    response = random.uniform(0.5, 2, 64) * np.exp(1j * random.uniform(0, 6, 64))
    empty = 30 * radar.echoes([((0.1, 2.1, 0), 1)]) * response
    samples = radar.echoes([((0.2, 2, 0), 1j)]) * response + empty
    for name, array in {"rx": radar.rx, "empty": empty, "factors": 1 / response}.items():
        np.save(tmp_path / f"{name}.npy", array)
    arguments = [*save(tmp_path, radar, samples)[:5], "--rx-positions", "rx.npy"]
    arguments += [
        "--range-offset",
        0.7,
        "--calibration",
        "factors.npy",
        "--background",
        "empty.npy",
    ]
    sar(*arguments, "--x", "0:0.4:0.05", "--y", "1.8:2.2:0.05").assert_targets([((0.2, 2), 1j)])


@pytest.mark.parametrize("background", ["mean", "leak.npy"])
def test_a_fixed_background_goes(sar, tmp_path, background):
    radar = spotlight()
    leak = 100 * np.random.default_rng(4).normal(size=80)
    np.save(tmp_path / "leak.npy", leak)
    arguments = save(tmp_path, radar, radar.echoes(TARGETS[1:]) + leak)
    sar(*arguments, *GRID, "--background", background).assert_targets([((0, 0), 0), *TARGETS[1:]])


def test_a_beam_limit_sums_only_the_pulses_that_saw_a_pixel(sar, tmp_path, device):
    radar = Radar(line((-30, -100, 50), (30, -100, 50), 400), 1e9, 1e6, 100)
    sight = np.array([5, 0, 0]) - radar.tx
    angle = np.degrees(np.arcsin(sight[:, 0] / np.linalg.norm(sight, axis=1)))
    samples = radar.echoes([((5, 0, 0), 1)]) * (np.abs(angle - 3) < 5)[:, None]
    arguments = [*save(tmp_path, radar, samples), "--x", "0:10:0.5", "--y", "-4:4:1"]
    formed = sar(*arguments, "--beam", 10, "--squint", 3, "--device", device)
    formed.assert_targets([((5, 0), 1)])
    assert abs(sar(*arguments, "--window", "none").at((5, 0))) < 0.4


def test_a_target_on_a_hill_is_in_place(sar, tmp_path, device):
    radar = spotlight(samples=160)
    radar.df /= 2
    x, y, _ = np.moveaxis(grid_points(np.linspace(-16, 16, 65), np.linspace(-16, 16, 65))[0], -1, 0)
    np.save(tmp_path / "hill.npy", 30 * np.exp(-((x - 4) ** 2 + (y - 9) ** 2) / 2000))
    arguments = [*save(tmp_path, radar, radar.echoes([((4, 9, 30), 1)])), *GRID, "--device", device]
    formed = sar(*arguments, "--dem", "hill.npy")
    assert tuple(formed.peak()) == (4, 9)
    formed.assert_targets([((4, 9), 1)])
    assert abs(sar(*arguments).at((4, 9))) < 0.05


def test_an_unweighted_target_has_its_theoretical_response(sar, tmp_path):
    radar = spotlight()
    arguments = save(tmp_path, radar, radar.echoes([((0.13, -0.21, 0), 0.5)]))
    formed = sar(*arguments, *GRID, "--window", "none", "--point-target", "peak")
    target = formed.report["point_targets"][0]
    assert np.allclose(target["position"], (0.13, -0.21, 0), atol=0.01)
    assert target["peak_db"] == pytest.approx(-6.02, abs=0.05)
    middle, angle = radar.f0 + 39.5 * radar.df, 0.026 * 96 / 95
    cells = {"range": C / (2 * 80 * radar.df) * np.sqrt(2), "cross-range": C / middle / (2 * angle)}
    for name, cell in cells.items():
        for response in (target["cuts"][name], target["cuts"][name]["theory"]):
            assert response["width"] == pytest.approx(0.886 * cell, rel=0.02)
            assert response["pslr_db"] == pytest.approx(-13.26, abs=0.1)
            assert response["islr_db"] == pytest.approx(-10.16, abs=0.2)
    assert "cross-range" in formed.stdout


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("radar", "place", "options"),
    [
        (Radar(line((-1, 0, 0), (1, 0, 0), 150), 5e9, 1e7, 100), (1, 8, 0), []),
        (Radar(line((-1, 0, 0), (1, 0, 0), 150), 5e9, 1e7, 100), (1, -8, 0), ["--look", "right"]),
        (Radar(line((20, -1, 5), (20, 1, 5), 150), 5e9, 5e6, 100), (3, 2, 0), []),
        (Radar(line((0, 0, -1), (0, 0, 1), 150), 5e9, 1e7, 100), (0, 8, 1), []),
        (Radar(line((5e5, 4e6, 0), (5e5 + 2, 4e6, 0), 150), 5e9, 1e7, 100), (5e5, 4e6 - 8, 0), []),
        (spotlight(), (10, -6, 0), []),
        (planar_scan(), (0.004, -0.008, 0.25), []),
        (Radar(planar_scan().tx + np.array([0, 0, 0.2]), 77e9, 125e6, 32), (0.004, -0.008, 0), []),
    ],
)
def test_the_automatic_grid_finds_a_target(sar, tmp_path, radar, place, options):
    formed = sar(*save(tmp_path, radar, radar.echoes([(place, 1)])), *options)
    steps = [formed.grid[name]["step"] for name in "xyz"][: formed.image.ndim]
    assert np.all(np.abs(formed.peak() - place[: formed.image.ndim]) <= 1.5 * np.array(steps))
    assert np.abs(formed.image).max() > 0.8
    assert not formed.warnings


@pytest.mark.parametrize(
    ("grid", "warning"),
    [
        (["--x", "-4:4:0.5", "--y", "-40:40:0.5"], "beyond the unambiguous range"),
        (["--x", "-40:40:0.5", "--y", "-4:4:0.5"], "targets have ghosts"),
        (["--x", "-16:16:2", "--y", "-4:4:0.5"], "undersampled: its step in x is 2 m"),
    ],
)
def test_a_misleading_grid_gets_a_warning(sar, tmp_path, grid, warning):
    radar = spotlight()
    formed = sar(*save(tmp_path, radar, radar.echoes(TARGETS)), *grid)
    assert warning in formed.warnings and len(formed.report["warnings"]) == 1


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ([], "targets have ghosts"),
        (["--beam", "30"], "the beam is 1.4"),
        (["--beam", "10"], None),
        (["--beam", "10", "--z", "-300"], "the whole grid"),
    ],
)
def test_a_long_track_with_few_pulses_needs_a_narrow_beam(imform, tmp_path, options, warning):
    radar = Radar(line((-80, 0, 0), (80, 0, 0), 400), 1e9, 2e6, 20)
    said = imform("info", *save(tmp_path, radar, radar.echo((0, 30, 0))), *options).stderr
    assert warning in said if warning else "aliased" not in said


def test_a_fine_grid_far_from_the_origin_has_both_ends(sar, tmp_path):
    radar = Radar(line((0, 3.4e6 - 1, 0), (0.1, 3.4e6 - 1, 0), 8), 77e9, 1e8, 8)
    arguments = save(tmp_path, radar, radar.echo((0, 3.4e6, 0)))
    formed = sar(*arguments, "--x", "0", "--y", "3399999.99948:3400000.00052:0.00013")
    assert formed.image.shape == (9, 1)


@pytest.mark.parametrize(("pulses", "samples"), [(1, 1), (1, 50), (50, 1), (2, 2)])
def test_one_pulse_or_one_frequency_gives_a_picture(sar, tmp_path, pulses, samples):
    radar = Radar(line((-0.3, 0, 0), (0.3, 0, 0), pulses), 5e9, 1e7, samples)
    arguments = save(tmp_path, radar, radar.echoes([((0, 2, 0), 1)]))
    formed = sar(*arguments, "--window", "hann", "-o", "out.png", "--axes")
    assert np.abs(formed.image).max() == pytest.approx(1, abs=0.02)
