"""--autofocus and saved corrections."""

import json
from dataclasses import replace

import numpy as np
import pytest
import scipy.io
from radar import TARGETS, C, Radar, error_db, line, save, spotlight

GRID = ["--x", "-20:20:0.2", "--y", "-20:20:0.2"]
RADAR = spotlight(pulses=128)
DRONE = Radar(line((-8, -70, 40), (8, -70, 40), 384), 5.6e9, 2.5e6, 128)
DRONE = replace(DRONE, ref=np.linalg.norm(DRONE.tx, axis=1))
DRONE_TARGETS = [((x + y / 5, y + x / 4, 0), 1) for x in (-9, 0, 9) for y in (-12, 0, 12)]
DRONE_GRID = ["--x", "-16:16:0.05", "--y", "-18:18:0.2"]


def entropy(image):
    share = np.abs(image.astype(complex)) ** 2
    share = share[share > 0] / share.sum()
    return -np.sum(share * np.log(share))


def drift(count, seed):
    """Smooth, with a mean of 0 and an rms of 1."""
    random, time = np.random.default_rng(seed), np.linspace(0, 1, count)
    wave = sum(
        random.normal() / k * np.sin(4 * k * time + 7 * random.random()) for k in range(1, 6)
    )
    return (wave - wave.mean()) / wave.std()


def phase_error(kind, count):
    if kind == "smooth":
        return 3 * drift(count, 1)
    return np.random.default_rng(2).uniform(-np.pi, np.pi, count)


def spoil(samples, kind):
    return samples * np.exp(1j * phase_error(kind, len(samples)))[:, None]


def assert_recovered(found, clean):
    report = found.report["autofocus"]
    assert report["entropy_before"] > 1.03 * entropy(clean.image)
    assert report["entropy_after"] == pytest.approx(entropy(found.image), abs=1e-3)
    assert entropy(found.image) < 1.01 * entropy(clean.image)
    assert abs(20 * np.log10(np.abs(found.image).max() / np.abs(clean.image).max())) < 1


def noise(shape, level):
    return level * np.random.default_rng(3).normal(size=(*shape, 2)) @ [1, 1j]


@pytest.fixture
def blurred(tmp_path):
    return [*save(tmp_path, RADAR, spoil(RADAR.echoes(TARGETS), "random")), *GRID]


@pytest.mark.unsanitized
@pytest.mark.parametrize("kind", ["smooth", "random"])
def test_gotcha_comes_back(sar, real_data, tmp_path, device, kind):
    files = sorted(real_data("gotcha").iterdir())
    parts = [scipy.io.loadmat(file, simplify_cells=True)["data"] for file in files]
    track = np.concatenate([np.stack([part[axis] for axis in "xyz"], 1) for part in parts])
    radar = Radar(track.astype(float), 9288080720.363, 1471301.0583, 424, ref=np.ones(1))
    samples = spoil(np.concatenate([part["fp"].T for part in parts]), kind)
    options = ["--x", "-50:50:0.2", "--y", "-50:50:0.2", "--window", "none", "--device", device]
    found = sar(*save(tmp_path, radar, samples), *options, "--autofocus")
    assert_recovered(found, sar(*files, *options))
    assert np.allclose(found.peak(), (-15.6, 21.6), atol=0.5)


@pytest.mark.unsanitized
def test_gotcha_does_not_get_worse(sar, real_data):
    arguments = [real_data("gotcha"), "--x", "-50:50:0.2", "--y", "-50:50:0.2"]
    found, clean = sar(*arguments, "--autofocus"), sar(*arguments)
    assert entropy(found.image) <= entropy(clean.image)
    assert np.abs(found.image).max() >= 0.99 * np.abs(clean.image).max()
    assert tuple(found.peak()) == tuple(clean.peak())


@pytest.mark.unsanitized
@pytest.mark.parametrize("kind", ["smooth", "random"])
@pytest.mark.parametrize(("distance", "sign"), [(10e3, -1), (700e3, 1)])
def test_a_phase_error_is_found(sar, tmp_path, device, kind, distance, sign):
    radar = replace(spotlight(distance, pulses=128), sign=sign)
    samples = radar.echoes(TARGETS) + noise((128, 80), 0.3)
    options = [*GRID, "--sign", sign, "--device", device]
    clean = sar(*save(tmp_path, radar, samples), *options)
    found = sar(*save(tmp_path, radar, spoil(samples, kind)), *options, "--autofocus")
    assert_recovered(found, clean)
    assert np.allclose(found.peak(), 0, atol=1)
    report = found.report["autofocus"]
    assert report["model"] == "phase"
    left = np.unwrap(np.array(report["phase_error"]) - phase_error(kind, 128))
    pulses = np.arange(128)
    assert np.std(left - np.polyval(np.polyfit(pulses, left, 1), pulses)) < 0.1
    assert device in [row["device"] for row in found.report["stages"] if row["name"] == "autofocus"]


def test_an_error_without_a_ramp_leaves_the_targets_in_place(sar, tmp_path):
    phase = 20 * np.linspace(-1, 1, 128) ** 2
    samples = RADAR.echoes(TARGETS) * np.exp(1j * (phase - phase.mean()))[:, None]
    sar(*save(tmp_path, RADAR, samples), *GRID, "--autofocus").assert_targets(tolerance=0.03)


@pytest.mark.unsanitized
@pytest.mark.parametrize("seed", [10, 20])
def test_a_drifting_drone_reaches_the_theoretical_width(sar, tmp_path, device, seed):
    wrong = 2 * C / DRONE.f0 * np.stack([drift(384, seed + axis) for axis in range(3)], 1)
    samples = replace(DRONE, tx=DRONE.tx + wrong).echoes(DRONE_TARGETS) + noise((384, 128), 1)
    arguments = [*save(tmp_path, DRONE, samples), *DRONE_GRID, "--device", device]
    assert np.abs(sar(*arguments).image).max() < 0.5
    found = sar(*arguments, "--autofocus", "--save-correction", "fix.npy")
    assert found.report["autofocus"]["model"] == "position"
    x, y = np.meshgrid(found.axis("x"), found.axis("y"))
    places = []
    for (x0, y0, _), _ in DRONE_TARGETS:
        at = np.argmax(np.abs(found.image) * (np.hypot(x - x0, y - y0) < 4))
        places += ["--point-target", f"{x.flat[at]},{y.flat[at]}"]
    again = sar(*arguments, "--correction", "fix.npy", *places)
    assert np.array_equal(again.image, found.image)
    assert len(again.report["point_targets"]) == 9
    for target in again.report["point_targets"]:
        assert target["peak_db"] > -1
        for cut in target["cuts"].values():
            assert cut["width"] == pytest.approx(cut["theory"]["width"], rel=0.1)


@pytest.mark.unsanitized
@pytest.mark.parametrize("level", [0, 1, 2, 3, 4, 8])
def test_a_sharp_image_is_left_as_it_is(sar, tmp_path, level):
    arguments = [*save(tmp_path, RADAR, RADAR.echoes(TARGETS) + noise((128, 80), level)), *GRID]
    found = sar(*arguments, "--autofocus", "--save-correction", "fix.npy")
    assert np.array_equal(found.image, sar(*arguments).image)
    assert found.report["autofocus"]["model"] == "none"
    assert not np.load(tmp_path / "fix.npy").any()


def row_of(places, values=None, y=0):
    return [((x, y, 0), 1 if values is None else values[i]) for i, x in enumerate(places)]


def turns(count, seed):
    return np.exp(2j * np.pi * np.random.default_rng(seed).random(count))


SCENES = {
    "two reflectors": row_of([-2, 2]),
    "two close reflectors": row_of([-0.4, 0.4], [1, -1j]),
    "two unequal reflectors": row_of([-5, 6], [1, 0.5j]),
    "three reflectors": row_of([-7, 1, 4], turns(3, 1)),
    "a fence": row_of(np.arange(-8, 9, 2)),
    "a long fence": row_of(np.arange(-15, 16, 2.5)),
    "a crooked fence": row_of(np.arange(-6, 7, 1.5), turns(9, 2)),
    "an orchard": [post for y in (-8, -3, 2, 7) for post in row_of(np.arange(-8, 9, 2), y=y)],
    "clutter at one range": row_of(np.linspace(-12, 12, 60), turns(60, 3)),
}


def assert_left_alone(sar, arguments, reason):
    found = sar(*arguments, "--autofocus")
    assert np.array_equal(found.image, sar(*arguments).image)
    assert reason in found.report["autofocus"]["reason"]


@pytest.mark.unsanitized
@pytest.mark.parametrize("scene", SCENES)
def test_a_scene_without_an_error_is_not_made_sharper(sar, tmp_path, scene):
    samples = RADAR.echoes(SCENES[scene]) + noise((128, 80), 0.3)
    assert_left_alone(sar, [*save(tmp_path, RADAR, samples), *GRID], "no error")


@pytest.mark.parametrize(("distance", "spacing"), [(1e3, 0.6), (3e3, 1.5)])
def test_a_straight_fence_is_not_taken_for_a_blurred_point(sar, tmp_path, distance, spacing):
    radar = spotlight(distance, pulses=128)
    samples = radar.echoes(row_of(spacing * np.arange(-10, 10)))
    assert_left_alone(sar, [*save(tmp_path, radar, samples), *GRID], "no error")


@pytest.mark.parametrize("pulses", [16, 32, 128])
def test_noise_gains_no_target(sar, tmp_path, pulses):
    for seed in range(3):
        samples = np.random.default_rng(seed).normal(size=(pulses, 80, 2)) @ [1, 1j]
        arguments = [*save(tmp_path, spotlight(pulses=pulses), samples), *GRID]
        assert sar(*arguments, "--autofocus").report["autofocus"]["model"] == "none"


def test_a_moving_target_does_not_blur_the_others(sar, tmp_path):
    mover = 10 * RADAR.echo((3, 5, 0)) * np.exp(8j * np.linspace(-1, 1, 128) ** 2)[:, None]
    arguments = [*save(tmp_path, RADAR, RADAR.echoes(TARGETS) + mover), *GRID]
    assert_left_alone(sar, arguments, "would blur others")


def test_one_target_under_an_antenna_pattern_is_repaired(sar, tmp_path):
    samples = RADAR.echo((0, 0, 0)) * np.exp(-2 * np.linspace(-1, 1, 128) ** 2)[:, None]
    samples = samples + noise((128, 80), 0.3)
    clean = sar(*save(tmp_path, RADAR, samples), *GRID)
    found = sar(*save(tmp_path, RADAR, spoil(samples, "smooth")), *GRID, "--autofocus")
    assert_recovered(found, clean)


def test_one_target_in_heavy_noise_is_repaired(sar, tmp_path):
    radar = spotlight(pulses=256)
    samples = spoil(radar.echo((0, 0, 0)), "random") + noise((256, 80), 3.3)
    assert np.abs(sar(*save(tmp_path, radar, samples), *GRID, "--autofocus").image).max() > 0.9


def test_an_error_little_above_the_noise_is_removed(sar, tmp_path):
    error = 0.2 * phase_error("random", 128)
    samples = RADAR.echoes(TARGETS) * np.exp(1j * error)[:, None] + noise((128, 80), 1)
    found = sar(*save(tmp_path, RADAR, samples), *GRID, "--autofocus").report["autofocus"]
    assert np.std(found["phase_error"] - error) < 0.5 * np.std(error)


def test_a_blur_in_heavy_noise_is_removed(sar, tmp_path):
    samples = spoil(RADAR.echoes(TARGETS), "smooth") + noise((128, 80), 3)
    assert np.abs(sar(*save(tmp_path, RADAR, samples), *GRID, "--autofocus").image).max() > 0.9


@pytest.mark.unsanitized
@pytest.mark.parametrize("seed", range(8))
def test_a_crowded_scene_is_repaired(sar, tmp_path, seed):
    places = np.random.default_rng(seed).uniform(-15, 15, (30, 2))
    scene = [((x, y, 0), value) for (x, y), value in zip(places, turns(30, seed), strict=True)]
    samples = RADAR.echoes(scene)
    clean = sar(*save(tmp_path, RADAR, samples), *GRID)
    for error in [1.5 * np.sin(np.linspace(-17, 17, 128)), phase_error("random", 128)]:
        shaken = samples * np.exp(1j * error)[:, None]
        found = sar(*save(tmp_path, RADAR, shaken), *GRID, "--autofocus")
        assert entropy(found.image) < 1.02 * entropy(clean.image)


def test_a_blank_image_and_a_single_point_survive(sar, tmp_path):
    blank = sar(*save(tmp_path, RADAR, np.zeros((128, 80))), *GRID, "--autofocus")
    assert not blank.image.any()
    assert blank.report["autofocus"]["entropy_after"] is None
    arguments = save(tmp_path, RADAR, RADAR.echoes(TARGETS))
    sar(*arguments, "--x", "0:0:1", "--y", "0:0:1", "--autofocus").assert_targets(TARGETS[:1])


@pytest.mark.unsanitized
def test_a_circle(sar, tmp_path):
    angle = np.linspace(0, 2 * np.pi, 512, endpoint=False)
    track = np.stack([50 * np.cos(angle), 50 * np.sin(angle), np.full(512, 30)], 1)
    radar = Radar(track, 1e9, 8e6, 48, ref=np.linalg.norm(track, axis=1))
    samples = radar.echoes([((1.5, -1, 0), 1), ((-1, 0.3, 0), 0.8), ((0.2, 1.4, 0), 0.7)])
    grid = ["--x", "-2:2:0.02", "--y", "-2:2:0.02"]
    clean = sar(*save(tmp_path, radar, samples), *grid)
    for kind in ["smooth", "random"]:
        found = sar(*save(tmp_path, radar, spoil(samples, kind)), *grid, "--autofocus")
        assert_recovered(found, clean)


@pytest.mark.unsanitized
def test_a_strip_under_a_beam(sar, tmp_path):
    radar = Radar(line((-20, -60, 30), (20, -60, 30), 700), 5.6e9, 5e6, 64, ref=np.full(700, 67.0))
    samples = 0
    for x in range(-12, 13, 2):
        place = np.array([x, x * 5 % 13 - 6, 0.0])
        way = radar.tx - place
        seen = np.abs(way[:, 0]) < np.sin(np.radians(6)) * np.linalg.norm(way, axis=1)
        samples += radar.echo(place) * seen[:, None]
    options = ["--x", "-14:14:0.05", "--y", "-8:8:0.2", "--beam", 12, "--range-offset", -67]
    radar = replace(radar, ref=np.zeros(1))
    clean = sar(*save(tmp_path, radar, samples), *options)
    found = sar(*save(tmp_path, radar, spoil(samples, "smooth")), *options, "--autofocus")
    assert_recovered(found, clean)


def test_invalid_pulses_may_hold_anything(sar, tmp_path):
    valid = np.random.default_rng(4).random(128) > 0.1
    valid[[0, 60, 61, 62, 63, 127]] = False
    np.save(tmp_path / "valid.npy", valid)
    radar = replace(RADAR, tx=RADAR.tx * valid[:, None])
    samples = np.where(valid[:, None], RADAR.echoes(TARGETS), 1e3)
    options = [*GRID, "--weights", "valid.npy"]
    clean = sar(*save(tmp_path, radar, samples), *options)
    found = sar(*save(tmp_path, radar, spoil(samples, "random")), *options, "--autofocus")
    assert_recovered(found, clean)


@pytest.mark.unsanitized
def test_an_uneven_bistatic_track(sar, tmp_path):
    steps = np.linspace(0, 1, 160)
    tx = RADAR.tx[0] + (steps + 0.04 * np.sin(9 * steps))[:, None] * (RADAR.tx[-1] - RADAR.tx[0])
    radar = Radar(tx, RADAR.f0, RADAR.df, 80, rx=tx + [900, -2000, 0])
    radar.ref = radar.ranges(np.zeros(3))
    np.save(tmp_path / "rx.npy", radar.rx)
    samples, options = radar.echoes(TARGETS), [*GRID, "--rx-positions", "rx.npy"]
    clean = sar(*save(tmp_path, radar, samples), *options)
    found = sar(*save(tmp_path, radar, spoil(samples, "smooth")), *options, "--autofocus")
    assert_recovered(found, clean)


def test_ready_profiles(sar, tmp_path, device):
    step, carrier = 0.1, 9.6e9
    radar = replace(RADAR, ref=RADAR.ref - 25)
    profiles = 0
    for place, value in TARGETS:
        ranges = radar.ranges(np.array(place))[:, None]
        envelope = np.sinc((np.arange(500) * step - ranges) / 0.42)
        profiles += value * envelope * np.exp(-4j * np.pi * carrier / C * ranges)
    np.save(tmp_path / "track.npy", radar.tx)
    np.save(tmp_path / "ref.npy", radar.ref)
    np.save(tmp_path / "clean.npy", profiles)
    np.save(tmp_path / "spoilt.npy", spoil(profiles, "random"))
    options = ["--positions", "track.npy", "--ref-range", "ref.npy", "--range-step", step]
    options += ["--carrier", carrier, *GRID, "--device", device]
    assert_recovered(sar("spoilt.npy", *options, "--autofocus"), sar("clean.npy", *options))


@pytest.mark.unsanitized
@pytest.mark.parametrize("shape", ["volume", "list", "heights"])
def test_other_grids(sar, tmp_path, shape):
    x, y = np.meshgrid(np.arange(-18, 14, 0.1), np.arange(-8, 14, 0.2))
    np.save(tmp_path / "points.npy", np.stack([x, y, 0 * x], -1).reshape(-1, 3))
    np.save(tmp_path / "dem.npy", np.tile(np.linspace(-1, 1, 201)[:, None], 201))
    grid = {
        "volume": [*GRID, "--z", "-0.5:0.5:0.5"],
        "list": ["--voxels", "points.npy"],
        "heights": [*GRID, "--dem", "dem.npy"],
    }[shape]
    clean = sar(*save(tmp_path, RADAR, RADAR.echoes(TARGETS)), *grid)
    samples = spoil(RADAR.echoes(TARGETS), "smooth")
    assert_recovered(sar(*save(tmp_path, RADAR, samples), *grid, "--autofocus"), clean)


@pytest.mark.unsanitized
def test_threads_and_memory_change_nothing(sar, blurred, device):
    arguments = [*blurred, "--autofocus", "--device", device]
    one = sar(*arguments, "--threads", 1)
    assert np.array_equal(sar(*arguments, "--threads", 3).image, one.image)
    assert error_db(sar(*arguments, "--memory", "2M").image, one.image) < -60


def test_the_stage_can_have_its_own_device(sar, blurred, gpu):
    on_cpu = sar(*blurred, "--autofocus", "--device", "cpu")
    for spec in ["cpu,autofocus=gpu", "gpu,autofocus=cpu", "gpu,compress=cpu"]:
        found = sar(*blurred, "--autofocus", "--device", spec, "--verify")
        assert_recovered(found, on_cpu)


def test_a_correction_is_saved_and_applied(sar, imform, blurred, tmp_path):
    found = sar(*blurred, "--autofocus", "--save-correction", "fix.npy", "--verify")
    assert "autofocus" in json.dumps(found.report["verify"])
    saved = np.load(tmp_path / "fix.npy")
    assert saved.shape == (128, 4)
    assert np.allclose(saved[:, 0], found.report["autofocus"]["phase_error"])
    assert np.array_equal(sar(*blurred, "--correction", "fix.npy").image, found.image)
    np.save(tmp_path / "truth.npy", phase_error("random", 128))
    sar(*blurred, "--correction", "truth.npy").assert_targets()
    sar(*blurred, "--correction", "truth.npy", "--autofocus").assert_targets()
    assert "entropy" in imform("sar", *blurred, "--autofocus", "-o", "picture.png").stderr
    assert "autofocus" in imform("sar", *blurred, "--autofocus", "--explain").stdout
    assert "autofocus" not in imform("sar", *blurred, "--explain").stdout


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--autofocus --save-correction samples.npy --overwrite", 2, "is an input"),
        ("--autofocus --save-correction track.npy --overwrite", 2, "is an input"),
        ("--autofocus --correction ok.npy --save-correction ok.npy --overwrite", 2, "is an input"),
        ("--autofocus --save-correction ok.npy", 2, "--overwrite"),
        ("--autofocus --save-correction out.npy", 2, "named twice"),
        ("--autofocus --save-correction fix.txt", 2, ".npy"),
        ("--save-correction fix.npy", 2, "needs --autofocus"),
        ("--autofocus --pulses 0:8", 2, "16 or more"),
        ("--correction ok.npy --pulses 0:100", 1, "ok.npy: holds float64 [128, 4]"),
        ("--correction nan.npy", 1, "nan.npy: the row of pulse 0"),
        ("--correction none.npy", 1, "none.npy"),
    ],
)
def test_refusals(imform, blurred, tmp_path, options, status, words):
    np.save(tmp_path / "ok.npy", np.zeros((128, 4)))
    np.save(tmp_path / "nan.npy", np.full(128, np.nan))
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert words in imform("sar", *blurred, *options.split(), "-o", "out.npy", status=status).stderr
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_planar_scan_is_refused(imform, tmp_path):
    np.save(tmp_path / "scan.npy", np.ones((8, 8, 16), np.complex64))
    scan = ["scan.npy", "--scan-x", 0.002, "--scan-y", 0.002, "--freq", "77e9:1e8", "--z", 0.2]
    assert "planar scan" in imform("sar", *scan, "--autofocus", "-o", "out.npy", status=2).stderr


@pytest.mark.unsanitized
def test_the_benchmark_states_cost_and_recovery(imform, device):
    options = ["--quick", "--repeats", 1, "--device", device, "--case", "sar/autofocus/*-1024"]
    cases = json.loads(imform("bench", "--json", *options).stdout)["cases"]
    assert len(cases) == 2
    assert all(case["error"] < 1 and case["ratio"] > 0 for case in cases)
