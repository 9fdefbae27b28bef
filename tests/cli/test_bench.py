import json

import numpy as np
import pytest


@pytest.mark.unsanitized
def test_radar_cases_state_their_error_beside_their_rate(imform, device):
    arguments = ["--quick", "--repeats", 1, "--threads", 1, "--device", device, "--case", "sar"]
    cases = {
        c["name"]: c for c in json.loads(imform("bench", "--json", *arguments).stdout)["cases"]
    }
    for name, accuracy in [
        ("sar/far/look-45", 70),
        ("sar/far/700km", 70),
        ("sar/far/95dB", 95),
        ("sar/far/heights", 70),
        ("sar/far/samples", 45),
        ("sar/near/grid", 70),
        ("sar/near/list", 70),
    ]:
        assert -160 < cases[name]["error"] <= -accuracy, name
        assert cases[name]["device"] == device
    assert {"sar/far/textbook", "sar/near/textbook"} <= cases.keys()


def test_cases_are_listed_and_a_wrong_one_is_refused(imform):
    assert "sar/near/list" in imform("bench", "--list").stdout.split()
    assert "--list" in imform("bench", "--device", "cpu", "--case", "radar", status=2).stderr


def test_a_users_files_get_stage_times_and_the_fastest_device(imform, has_gpu, tmp_path):
    imform("simulate", "raw", "-o", "a.dng", "--size", "200x150")
    answer = json.loads(imform("bench", "a.dng", "--json", "--repeats", 1).stdout)
    stages = {stage["name"]: stage for stage in answer["stages"]}
    assert stages["demosaic"]["cpu_ms"] > 0
    assert (stages["demosaic"]["gpu_ms"] is not None) == has_gpu == ("upload" in stages)
    fastest = min(answer["placements"], key=lambda placement: placement["with_start_ms"])
    assert answer["fastest"] == fastest["device"]
    assert [path.name for path in tmp_path.iterdir()] == ["a.dng"]


def test_a_jobs_own_options_reach_the_measured_runs(imform):
    imform("simulate", "raw", "-o", "a.dng", "--size", "200x150")
    assert "sharpen" in imform("bench", "raw", "a.dng").stdout
    assert "sharpen" not in imform("bench", "raw", "a.dng", "--sharpen", 0).stdout
    assert "missing.dng" in imform("bench", "raw", "a.dng", "missing.dng", status=1).stderr


def test_radar_files_are_recognised(imform, tmp_path):
    np.save(tmp_path / "s.npy", np.ones((4, 8), np.complex64))
    np.save(tmp_path / "p.npy", [[100.0, y, 50] for y in range(4)])
    geometry = ["--positions", "p.npy", "--freq", "1e9:1e6", "--x", "0:1:0.5", "--y", "0:1:0.5"]
    listing = imform("bench", "sar", "s.npy", *geometry).stdout
    assert "backproject" in listing
    assert "fastest for these files: --device cpu" in listing
    assert "--freq" in imform("bench", "s.npy", status=2).stderr
