"""--verify on sound stages. tests/faults/ has it on faulty ones."""

import json
import re
from pathlib import Path

import pytest


def verified(imform, tmp_path, *arguments):
    """The rows of a passed verification by name, which the table must show too."""
    done = imform(*arguments, "--verify", "--report", "report.json")
    entry = json.loads((tmp_path / "report.json").read_text())["files"][0]
    assert entry["verify"]["first_beyond"] is None
    assert "speed-up is over the CPU's baseline path" in done.stdout
    rows = {row["name"]: row for row in entry["verify"]["stages"]}
    lines = {line.split()[0]: line.split() for line in done.stdout.splitlines()}
    for name, row in rows.items():
        assert row["difference"] <= row["tolerance"]
        assert min(row["ms"], row["baseline_ms"], row["best_cpu_ms"]) > 0
        assert row["speedup"] == pytest.approx(row["baseline_ms"] / row["ms"])
        assert (lines[name][1], lines[name][-1]) == (row["device"], "ok")
    return rows


@pytest.mark.parametrize("options", [[], ["--no-fuse", "--memory", "1M", "--depth", "16"]])
def test_camera_stages(imform, tmp_path, device, options):
    imform("simulate", "raw", "-o", "in.dng", "--size", "320x200", "--noise", 1)
    job = ["raw", "in.dng", "--device", device, *options]
    rows = verified(imform, tmp_path, *job, "-o", "verified.png")
    assert list(rows) == ["decode", "linearize", "demosaic", "color", "tone", "sharpen", "picture"]
    assert {row["device"] for row in rows.values()} == {device}
    imform(*job, "-o", "plain.png")
    imform("compare", "verified.png", "plain.png", "--max-abs", 0)


def test_stages_split_between_devices(imform, tmp_path, gpu):
    imform("simulate", "raw", "-o", "in.dng", "--size", "320x200")
    rows = verified(imform, tmp_path, "raw", "in.dng", "-o", "a.png", "--device", "cpu,tone=gpu")
    assert [rows[name]["device"] for name in ("color", "tone", "picture")] == ["cpu", "gpu", "both"]


def test_the_baseline_equals_itself(imform, tmp_path):
    imform("simulate", "raw", "-o", "in.dng", "--size", "320x200")
    options = ["--device", "cpu", "--isa", "baseline"]
    rows = verified(imform, tmp_path, "raw", "in.dng", "-o", "a.png", *options)
    assert {row["difference"] for row in rows.values()} == {0}


@pytest.mark.parametrize("accuracy", [45, 90])
def test_radar_stages(imform, tmp_path, point_target, device, accuracy):
    job = ["sar", *point_target, "--device", device, "--accuracy", accuracy]
    rows = verified(imform, tmp_path, *job, "-o", "a.png", "-o", "a.npy")
    assert list(rows) == ["compress", "backproject", "detect"]
    assert rows["backproject"]["tolerance"] == pytest.approx(2 * 10 ** (-accuracy / 20))
    imform(*job, "-o", "plain.npy")
    imform("compare", "a.npy", "plain.npy", "--max-abs", 0)


def test_a_nearly_empty_grid_passes(imform, tmp_path, point_target, device):
    grid = ["--x", "8:9:0.1", "--y", "5:6:0.1", "--window", "hann"]
    rows = verified(
        imform, tmp_path, "sar", *point_target, *grid, "--device", device, "-o", "a.npy"
    )
    assert list(rows) == ["compress", "backproject"]


def test_every_tolerance_is_documented(imform, tmp_path, point_target):
    imform("simulate", "raw", "-o", "in.dng", "--size", "64x48")
    rows = verified(imform, tmp_path, "raw", "in.dng", "-o", "a.png")
    rows |= verified(imform, tmp_path, "sar", *point_target, "--autofocus", "-o", "b.png")
    page = (Path(__file__).parents[2] / "docs/compare.md").read_text()
    stated = dict(re.findall(r"^\| `(\w+)` \| ([\d.e-]+) \|", page, re.MULTILINE))
    for name in rows.keys() - {"picture"}:
        assert float(stated[name]) == pytest.approx(rows[name]["tolerance"], rel=0.01), name
