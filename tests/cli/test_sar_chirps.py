"""Raw echoes of pulses in time: the matched filter, and the removal of interference."""

import numpy as np
import pytest
from radar import Pulsed, error_db, grid_points, line, save, spotlight

TARGETS = [((0, 1000, 0), 1), ((12, 1030, 0), 0.5j), ((-9, 960, 0), -0.25)]
GRID = ["--x", "-15:15:1.5", "--y", "950:1040:2"]


def airborne(**changes):
    settings = {"carrier": 1.3e9, "slope": -8e12, "duration": 5e-6, "rate": 50e6, "samples": 400}
    return Pulsed(line((-12, 0, 500), (12, 0, 500), 96), first_range=903.7, **settings | changes)


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("window", ["none", "taylor"])
def test_a_unit_target_reads_1(sar, tmp_path, device, sign, window):
    radar = airborne(sign=sign, slope=8e12 * sign)
    recording = radar.save(tmp_path, radar.echoes(TARGETS))
    formed = sar(*recording, *GRID, "--window", window, "--device", device)
    formed.assert_targets(TARGETS, 0.015)
    assert not formed.warnings


@pytest.mark.parametrize(
    ("method", "accuracy"), [("direct", 45), ("direct", 95), ("factorized", 60)]
)
def test_the_defining_sum_holds(sar, tmp_path, device, method, accuracy):
    radar = airborne(samples=150, duration=2e-6, slope=2e13)
    random = np.random.default_rng(1)
    samples = (random.normal(size=(96, 150, 2)) @ [1, 1j]).astype(np.complex64)
    options = ["--window", "none", "--accuracy", accuracy, "--method", method, "--device", device]
    formed = sar(*radar.save(tmp_path, samples), "--x", "-8:8:2", "--y", "950:960:2", *options)
    expected = radar.image(samples, grid_points(formed.axis("x"), formed.axis("y"))[0])
    assert error_db(formed.image, expected) < -accuracy


def test_a_replica_gives_any_waveform(imform, sar, tmp_path):
    radar = airborne()
    tones = np.random.default_rng(2).uniform((-18e6, 0), (18e6, 1), (60, 2))
    radar.pulse = lambda t: (
        np.sin(np.pi * t / 5e-6) ** 0.5
        * np.exp(2j * np.pi * (t[..., None] * tones[:, 0] + tones[:, 1])).sum(-1)
    )
    recording = radar.save(tmp_path, radar.echoes(TARGETS[:1]))
    np.save(tmp_path / "pulse.npy", radar.pulse(np.arange(250) / 50e6))
    assert abs(sar(*recording, *GRID).at((0, 1000)) - 1) > 0.3
    formed = sar(*recording, *GRID, "--replica", "pulse.npy")
    formed.assert_targets(TARGETS[:1])
    short = sar(*recording, *GRID, "--replica", "pulse.npy", "--chirp", "1.3e9:50e6")
    assert np.array_equal(short.image, formed.image)
    np.save(tmp_path / "pulse.npy", np.ones(401))
    refused = imform("sar", *recording, "--replica", "pulse.npy", "--explain", status=1)
    assert "pulse.npy: holds 401 samples" in refused.stderr


def test_the_automatic_grid_and_the_point_target_study(sar, tmp_path):
    radar = airborne()
    recording = radar.save(tmp_path, radar.echoes(TARGETS[:1]))
    formed = sar(*recording, "--pixel", 2, "--point-target", "0,1000")
    assert formed.peak() == pytest.approx((0, 1000)) and "aliased" not in formed.warnings
    for cut in formed.report["point_targets"][0]["cuts"].values():
        assert cut["width"] == pytest.approx(cut["theory"]["width"], rel=0.03)
        assert cut["pslr_db"] < -30
    assert "recorded ranges" in sar(*recording, "--x", "0", "--y", "1200:1300:2").warnings


@pytest.mark.parametrize(
    ("chirp", "cause"),
    [
        ("1.3:-8e12:5e-6:50e6", "carrier is too low"),
        ("1.3e9:-8:5e-6:50e6", "slope in Hz/s"),
        ("1.3e9:-8e13:5e-6:50e6", "slope in Hz/s"),
        ("1.3e9:-8e12:5e-6:50", "samples a second"),
        ("1.3e9:-8e11:5e-5:50e6", "duration in seconds"),
        ("1.3e9:50e6", "--replica"),
    ],
)
def test_a_chirp_in_wrong_units_is_refused(imform, tmp_path, chirp, cause):
    radar = airborne()
    recording = radar.save(tmp_path, radar.echoes(TARGETS[:1]))
    assert cause in imform("sar", *recording, "--chirp", chirp, "--explain", status=2).stderr


def contrast_db(formed, place=(0, 1000)):
    return 20 * np.log10(abs(formed.at(place)) / np.median(np.abs(formed.image)))


@pytest.mark.unsanitized
@pytest.mark.parametrize("wander", ["between pulses", "within pulses"])
def test_a_wandering_tone_is_removed(sar, tmp_path, device, wander):
    radar, random = airborne(samples=1000, duration=10e-6, slope=4e12), np.random.default_rng(3)
    clean = radar.echoes(TARGETS[:1]) + 0.1 * random.normal(size=(96, 1000, 2)) @ [1, 1j]
    time = np.arange(1000) / radar.rate
    cycles = 1e6 * (3 + np.cumsum(random.normal(size=(96, 1)), axis=0) / 3) * time
    cycles += random.uniform(size=(96, 1)) + (wander == "within pulses") * np.sin(3e5 * time)
    grid = ["--x", "-60:60:3", "--y", "800:1300:4", "--device", device]
    recording = radar.save(tmp_path, clean)
    before = sar(*recording, *grid)
    assert np.array_equal(sar(*recording, *grid, "--interference", "remove").image, before.image)
    radar.save(tmp_path, clean + 100 * np.exp(2j * np.pi * cycles))
    assert contrast_db(before) > 60 and contrast_db(sar(*recording, *grid)) < 25
    after = sar(*recording, *grid, "--interference", "remove", "--verify")
    assert contrast_db(after) > 50 and abs(after.at((0, 1000)) - 1) < 0.11  # 1 dB
    assert "interference" in [row["name"] for row in after.report["verify"]["stages"]]


def test_a_wandering_peak_among_frequencies_is_removed(sar, tmp_path, device):
    radar, random = spotlight(samples=256), np.random.default_rng(5)
    clean = radar.echoes([((0, 0, 0), 1)]) + 0.1 * random.normal(size=(96, 256, 2)) @ [1, 1j]
    middles = 80 + np.cumsum(random.normal(size=(96, 1)), axis=0)
    peaks = 100 * np.exp(
        2j * np.pi * random.uniform(size=(96, 1)) - (np.arange(256) - middles) ** 2 / 4
    )
    options = [
        *save(tmp_path, radar, clean + peaks),
        "--x",
        "-9:9:0.5",
        "--y",
        "-9:9:0.5",
        "--device",
        device,
    ]
    assert contrast_db(sar(*options), (0, 0)) < 25
    assert contrast_db(sar(*options, "--interference", "remove"), (0, 0)) > 50


def test_fringes_between_targets_are_not_interference(sar, tmp_path):
    radar = airborne(samples=800)
    row = [((0, np.sqrt((1000 + 70 * i) ** 2 - 500**2), 0), 1) for i in range(20)]
    recording = radar.save(tmp_path, radar.echoes(row))
    notched = sar(*recording, *GRID, "--interference", "remove")
    assert np.array_equal(notched.image, sar(*recording, *GRID).image)
