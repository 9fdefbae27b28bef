"""`imform sar --method factorized`: the direct method's image, or a note that says why not."""

import json

import numpy as np
import pytest
from radar import Radar, error_db, grid_points, line, save

FACTORIZED = ["--method", "factorized"]
AXIS = np.arange(384) * 0.25 - 48
GRID = ["--x", "-48:47.75:0.25", "--y", "-48:47.75:0.25"]
# The first lies on a corner of the tiles of every level, where the error is largest.
TARGETS = [((-16, -16, 0), 1), ((10, -6, 0), 0.5j), ((47.75, 30, 0), -0.25)]


def track(kind, pulses=601):
    along = np.linspace(-1, 1, pulses)
    if kind == "circular":
        angle = 0.7 + 0.025 * along
        return 3500 * np.stack([np.cos(angle), np.sin(angle), np.ones(pulses)], axis=1)
    straight = line((-90, -3500, 3500), (90, -3500, 3500), pulses)
    wobble = 0.4 * np.sin(np.outer(along, [7, 11, 16]) + 1)
    return straight + wobble * (kind == "wobbling")


def radar_on(tx):
    return Radar(tx, 9.4e9, 1.5e6, 200, ref=np.linalg.norm(tx, axis=1))


def notes(folder):
    return " ".join(json.loads((folder / "report.json").read_text())["notes"])


@pytest.mark.parametrize(
    ("kind", "accuracy", "hills"),
    [
        pytest.param("straight", 50, 0, marks=pytest.mark.unsanitized),
        pytest.param("wobbling", 40, 0, marks=pytest.mark.unsanitized),
        pytest.param("circular", 30, 0, marks=pytest.mark.unsanitized),
        ("wobbling", 40, 3),
    ],
)
def test_it_gives_the_direct_image(sar, tmp_path, kind, accuracy, hills):
    radar = radar_on(track(kind))
    arguments = [*save(tmp_path, radar, radar.echoes(TARGETS)), *GRID, "--device", "cpu"]
    if hills:
        np.save(tmp_path / "dem.npy", hills * np.outer(np.cos(AXIS / 20), np.sin(AXIS / 15)))
        arguments += ["--dem", "dem.npy"]
    direct = sar(*arguments, "--accuracy", 70)
    formed = sar(*arguments, *FACTORIZED, "--accuracy", accuracy)
    assert formed.report["method"] == "factorized"
    assert error_db(formed.image, direct.image) < -accuracy
    assert "plan" not in [row["name"] for row in formed.report["stages"]]


def test_a_large_image_matches_the_defining_sum_on_either_device(sar, tmp_path, device):
    side, pulses = (2048, 2039) if device == "gpu" else (384, 601)
    radar, axis = radar_on(track("wobbling", pulses)), np.linspace(-48, 48, side)
    samples = np.random.default_rng(1).standard_normal((pulses, 200, 2)) @ [1, 1j]
    extent = f"-48:48:{96 / (side - 1)!r}"
    arguments = [*save(tmp_path, radar, samples), "--x", extent, "--y", extent, "--window", "none"]
    formed = sar(*arguments, *FACTORIZED, "--device", device)
    assert formed.report["method"] == "factorized"
    every = slice(None, None, side // 4 - 1)
    reference = radar.image(samples, grid_points(axis[every], axis[every])[0])
    assert error_db(formed.image[every, every], reference) < -45


@pytest.mark.unsanitized
@pytest.mark.parametrize("kind", ["straight", "wobbling"])
@pytest.mark.parametrize("beside", [55, 70, 110, 190])
def test_a_bright_target_beside_the_grid_leaves_no_ghost(sar, tmp_path, kind, beside):
    radar = radar_on(track(kind, 2003))
    arguments = [*save(tmp_path, radar, radar.echo(np.array([beside, 0, 0]))), *GRID]
    arguments += ["--window", "hann", "--device", "cpu"]
    direct = sar(*arguments, "--accuracy", 70).image
    formed = sar(*arguments, *FACTORIZED, "--accuracy", 40)
    incoherent = direct.size * 1.5**2 / (2003 * 200)
    assert formed.report["method"] == "factorized"
    assert np.sum(np.abs(direct) ** 2) < incoherent
    assert np.sum(np.abs(formed.image - direct) ** 2) < 1e-4 * incoherent


def test_gotcha_matches_its_reference(sar, real_data):
    grid = ["--x", "-50:50:0.2", "--y", "-50:50:0.2", "--window", "none", "--device", "cpu"]
    formed = sar(real_data("gotcha"), *grid, *FACTORIZED)
    assert formed.report["method"] == "factorized"
    assert error_db(formed.image, np.load(real_data("gotcha_reference.npy"))) < -45


def test_a_small_budget_gives_the_same_image_in_blocks(imform, sar, tmp_path):
    radar = radar_on(track("straight"))
    arguments = [*save(tmp_path, radar, radar.echoes(TARGETS)), *GRID, *FACTORIZED]
    arguments += ["--device", "cpu"]
    plan = imform("sar", *arguments, "--memory", "8M", "--explain").stdout
    assert "level 1" in plan and "blocks         1 of" not in plan
    assert error_db(sar(*arguments, "--memory", "8M").image, sar(*arguments).image) < -45


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--pulses", "0:9"], "no faster"),
        (["--accuracy", "70"], "--accuracy 60"),
        (["--arithmetic", "float64", "--pulses", "0:99"], "float64"),
        (["--z", "0:1:1", "--pulses", "0:99"], "volumes"),
        (["--dem", "cliffs.npy"], "cannot hold the accuracy"),
    ],
)
def test_it_says_why_it_goes_direct(imform, sar, tmp_path, options, reason):
    random = np.random.default_rng(2)
    radar = radar_on(track("straight") + random.normal(0, 0.1, (601, 3)) * ("--dem" in options))
    np.save(tmp_path / "cliffs.npy", random.uniform(-4, 4, (384, 384)))
    arguments = [*save(tmp_path, radar, radar.echoes(TARGETS)), *GRID, *options, "--device", "cpu"]
    direct = sar(*arguments)
    formed = sar(*arguments, *FACTORIZED)
    assert formed.report["method"] == "direct"
    assert reason in notes(tmp_path)
    assert reason in imform("sar", *arguments, *FACTORIZED, "--explain").stdout
    assert np.array_equal(formed.image, direct.image)


def test_the_benchmark_times_both_methods(imform, device):
    arguments = ["--quick", "--repeats", 1, "--device", device, "--case", "sar/factorized/look-45"]
    cases = json.loads(imform("bench", "--json", *arguments).stdout)["cases"]
    assert [case["name"].split("/")[-1] for case in cases] == ["direct", "look-45"]
    assert all(-100 < case["error"] <= -40 and case["ms"] > 0 for case in cases)
