"""HDF5 and NISAR files, orbits, and finding the squint."""

import subprocess

import numpy as np
import pytest
import tifffile
from radar import TARGETS, Pulsed, Radar, earth, error_db, line, save, spotlight
from satellite import Granule, geodetic_of

h5py = pytest.importorskip("h5py")

GRID = ["--x", "-16:16:1", "--y", "-16:16:1"]
ABOUT_SITE = ["--origin", "47.3,11.1,0", "--x", "-80:80:2", "--y", "-80:80:2"]


@pytest.mark.parametrize("storage", [{}, {"chunks": (7, 9), "compression": "gzip"}])
def test_any_array_of_an_hdf5_file(imform, sar, tmp_path, storage):
    radar = spotlight()
    samples = radar.echoes(TARGETS)
    pairs = np.round(samples.view(float) * 1000).astype(">i2").view([("i", ">i2"), ("q", ">i2")])
    with h5py.File(tmp_path / "run.h5", "w", userblock_size=512) as file:
        file.create_dataset("a:b/echoes", data=samples, **storage)
        file.create_dataset("pairs", data=pairs, **storage)
        file.create_dataset("track", data=radar.tx, compression=storage.get("compression"))
        file["note"] = "text"
    rest = ["--positions", "run.h5:/track", *save(tmp_path, radar, samples)[3:], *GRID]
    sar("run.h5:/a:b/echoes", *rest).assert_targets()
    sar("run.h5:pairs", *rest).assert_targets([(at, 1000 * value) for at, value in TARGETS], 10)
    for name in ("run.h5", "run.h5:/note"):
        refused = imform("sar", name, *rest, "--explain", status=1).stderr
        assert "/a:b/echoes (complex128 [96, 80])" in refused and "HDF5-DIAG" not in refused
    (tmp_path / "cut.h5").write_bytes((tmp_path / "run.h5").read_bytes()[:9000])
    assert "cut short" in imform("sar", "cut.h5:/pairs", *rest, "--explain", status=1).stderr


def test_an_array_behind_a_link_to_another_file(sar, tmp_path):
    radar = spotlight()
    rest = save(tmp_path, radar, radar.echoes(TARGETS))[1:]
    with h5py.File(tmp_path / "far.h5", "w") as far, h5py.File(tmp_path / "run.h5", "w") as file:
        far["echoes"] = radar.echoes(TARGETS)
        file["echoes"] = h5py.ExternalLink("far.h5", "/echoes")
    sar("run.h5:/echoes", *rest, *GRID).assert_targets()


@pytest.mark.unsanitized
@pytest.mark.parametrize(("side", "early"), [(1, 0.4), (-1, -8)])
def test_a_nisar_file_needs_no_options(sar, tmp_path, side, early):
    granule = Granule(side, early, beam=0.003)
    granule.write(tmp_path / "in.h5", {"A/HH": granule.echoes([granule.site])})
    formed = sar("in.h5", "-o", "out.png", "-o", "out.tif")
    magnitudes = tifffile.imread(tmp_path / "out.tif")
    assert magnitudes.max() == pytest.approx(np.abs(formed.image).max())
    assert formed.report["squint_degrees"] == pytest.approx(np.degrees(granule.squint), abs=0.02)
    assert not formed.warnings and formed.grid["origin"]["surface"] == "ellipsoid"
    x, y = formed.peak()
    near = sar("in.h5", "--x", f"{x - 20}:{x + 20}:0.5", "--y", f"{y - 20}:{y + 20}:0.5")
    found = earth(*geodetic_of(near.grid, *near.peak()), 0)
    assert np.linalg.norm(found - earth(*granule.site)) < (1 if side > 0 else 40)
    exact = sar("in.h5", *ABOUT_SITE)
    exact.assert_targets([((0, 0), 1)], 0.03)
    assert exact.peak() == pytest.approx((0, 0))


def test_nisar_channels_gaps_and_delays(imform, sar, tmp_path):
    granule = Granule()
    echoes = granule.echoes([granule.site])
    noisy = (echoes * 0.5j).astype(np.complex64)
    noisy[:, 10:20] = 1e6
    granule.write(tmp_path / "in.h5", {"A/VV": echoes, "B/VH": noisy}, valid=[(0, 10), (20, 999)])
    assert "one of: A/VV, B/VH" in sar("in.h5", *ABOUT_SITE).warnings
    sar("in.h5", *ABOUT_SITE, "--channel", "VH").assert_targets([((0, 0), 0.5j)], 0.02)
    assert "A/VV, B/VH" in imform("sar", "in.h5", "--channel", "HH", "--explain", status=2).stderr
    granule.radar.first_range += 53.24 + 2.31 * 824 / 690
    granule.write(tmp_path / "in.h5", {"A/HH": echoes}, mission="NISAR")
    assert sar("in.h5", *ABOUT_SITE).peak() == pytest.approx((0, 0))
    told = imform("sar", "in.h5", "--explain").stdout
    assert "53.24 m of the instrument's delay" in told and "standard atmosphere" in told
    with h5py.File(tmp_path / "in.h5", "a") as file:
        del file["science/LSAR/RRSD/lowRateTelemetry/orbit/velocity"]
    assert "orbit/velocity is missing" in imform("sar", "in.h5", "--explain", status=1).stderr


def test_nisar_storage_and_granules_change_nothing(imform, sar, tmp_path):
    granule, options = Granule(), [*ABOUT_SITE, "--squint", 0]
    echoes, name = granule.echoes([granule.site]), "science/LSAR/RRSD/swaths/frequencyA/txH/rxH/HH"
    granule.write(tmp_path / "in.h5", {"A/HH": echoes}, chunks=None, compression=None)
    plain = sar("in.h5", *options).image
    for storage in ({"fletcher32": True}, {"shuffle": True}, {}):
        granule.write(tmp_path / "in.h5", {"A/HH": echoes}, **storage)
        assert np.array_equal(sar("in.h5", *options).image, plain)
    with h5py.File(tmp_path / "in.h5", "a") as file:
        stored = file[name].id.read_direct_chunk((26, 64))[1]
        file[name].id.write_direct_chunk((26, 64), stored[:-1] + bytes([stored[-1] ^ 1]))
    assert "HH is damaged" in imform("sar", "in.h5", *options, "-o", "x.npy", status=1).stderr
    times, granule.pulses = granule.times, 256
    for half in (0, 1):
        granule.times = times[256 * half :][:256]
        granule.write(tmp_path / f"{half}.h5", {"A/HH": echoes[256 * half :][:256]})
    assert error_db(sar("0.h5", "1.h5", *options).image, plain) < -60


def test_no_value_in_a_nisar_file_makes_a_crash(program, tmp_path):
    """Fuzzes what imform makes of the datasets. Their container is libhdf5's to check."""
    granule, random, path = Granule(), np.random.default_rng(6), tmp_path / "in.h5"
    granule.pulses, granule.times = 16, granule.times[250:266]
    granule.write(path, {"A/HH": granule.echoes([granule.site])})
    sound, names = path.read_bytes(), []
    with h5py.File(path) as file:
        file.visititems(lambda name, item: names.append(name) if hasattr(item, "shape") else None)
    for name in 4 * names:
        path.write_bytes(sound)
        with h5py.File(path, "a") as file:
            values, units = np.atleast_1d(file[name][()]), dict(file[name].attrs)
            del file[name]
            extreme = random.choice([np.nan, -1, 0, 1e-300, 1e17, -1e17])
            one = np.where(random.uniform(size=values.shape) < 0.3, extreme, np.ones(values.shape))
            scaled = one * values if values.dtype.kind in "fi" else one
            file[name] = [scaled, scaled[:1], np.full(values.shape, extreme), "text"][
                random.integers(4)
            ]
            file[name].attrs.update(units)
        command = [
            program,
            "sar",
            path,
            "--x",
            "0",
            "--y",
            "0",
            "-o",
            tmp_path / "o.npy",
            "--overwrite",
        ]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
        assert done.returncode in (0, 1, 2) and "Sanitizer" not in done.stderr, (name, done.stderr)


def contrast(magnitudes):
    """How much the mean power of 32 x 32 pixels differs from that of its neighbours."""
    rows, columns = (size // 32 for size in magnitudes.shape)
    looks = (magnitudes[: 32 * rows, : 32 * columns] ** 2).reshape(rows, 32, columns, 32)
    return np.std(np.diff(np.log(looks.mean((1, 3))), axis=0))


@pytest.mark.unsanitized
def test_the_alos_recording_is_focused_and_located(imform, sar, real_data, tmp_path):
    path = real_data("recordings/alos_amazon_l0b.h5")
    formed = sar(path)
    assert not formed.warnings and formed.report["doppler_centroid_hz"] == pytest.approx(60, abs=5)
    middle = geodetic_of(formed.grid, formed.axis("x").mean(), formed.axis("y").mean())
    assert middle == pytest.approx((-1.98, -57.27), abs=0.02)
    imform("sar", path, "--x", "-3000:3000", "--y", "-6000:6000", "-o", "right.tif")
    imform("sar", path, "--x", "-3000:3000", "--y", "-6000:6000", "-o", "wrong.tif", "--sign", "+1")
    right, wrong = (contrast(tifffile.imread(tmp_path / f"{n}.tif")) for n in ("right", "wrong"))
    assert right > 1.15 * wrong


@pytest.mark.unsanitized
@pytest.mark.parametrize("form", ["table", "array", "positions alone"])
def test_a_sparse_earth_fixed_orbit(imform, sar, tmp_path, form):
    granule = Granule(side=-1)
    recording = granule.radar.save(tmp_path, granule.echoes([granule.site], flight=False))
    states = np.c_[granule.states()]
    np.save(tmp_path / "orbit.npy", states[:, : 7 if form == "array" else 4])
    names = "time,x_ecef (km),y_ecef (km),z_ecef (km),vx (km/s),vy (km/s),vz (km/s)"
    np.savetxt(tmp_path / "orbit.csv", states[3:7] / ([1] + 6 * [1e3]), delimiter=",", header=names)
    recording += ["--positions", "orbit.csv" if form == "table" else "orbit.npy"]
    recording += ["--pulse-times", f"{granule.times[0]}:{1 / granule.prf}"]
    formed = sar(*recording, *ABOUT_SITE)
    formed.assert_targets([((0, 0), 1)], 0.05)
    assert not formed.warnings
    if form == "array":
        assert "--look" in imform("sar", *recording, "--explain", status=2).stderr
        beside = sar(*recording, "--look", "left")
        found = earth(*geodetic_of(beside.grid, *beside.peak()), 0)
        assert np.linalg.norm(found - earth(*granule.site)) < beside.grid["x"]["step"]
        np.save(tmp_path / "orbit.npy", states + np.r_[np.zeros(4), 300, 300, 0])
        assert "velocities do not follow" in sar(*recording, *ABOUT_SITE).warnings


def lit(radar, targets, squint, beam=4):
    total = 0
    for place in targets:
        sight = place - radar.tx
        angles = np.degrees(np.arcsin(sight[:, 0] / np.linalg.norm(sight, axis=1)))
        total = total + radar.echo(place) * (np.abs(angles - squint) <= beam / 2 + 0.3)[:, None]
    return total


@pytest.mark.unsanitized
@pytest.mark.parametrize(("kind", "squint"), [("chirp", 3), ("chirp", -25), ("stepped", 20)])
def test_the_squint_is_found_and_the_grid_follows_it(sar, tmp_path, kind, squint):
    track = line((-120, 0, 0), (120, 0, 0), 481)
    targets = [
        np.array([x + round(1000 * np.tan(np.radians(squint))), 1000.0, 0]) for x in (-50, 40)
    ]
    targets[1][1] += 10
    if kind == "chirp":
        radar = Pulsed(track, 1.3e9, 2e13, 2e-6, 50e6, 190, 900, sign=int(np.sign(squint)))
        recording = radar.save(tmp_path, lit(radar, targets, squint))
    else:
        radar = Radar(track, 1.28e9, 1.2e5, 256)
        recording = save(tmp_path, radar, lit(radar, targets, squint))
    for given in ("auto", squint):
        formed = sar(*recording, "--beam", 4, "--squint", given, "--pixel", 1)
        formed.assert_targets([(place[:2], 1) for place in targets], 0.06)
        assert "squint" not in formed.warnings and "aliased" not in formed.warnings
        assert formed.report.get("squint_degrees", squint) == pytest.approx(squint, abs=0.15)


def test_noise_has_no_squint(sar, tmp_path):
    radar = Pulsed(line((-30, 0, 0), (30, 0, 0), 121), 1.3e9, 2e13, 2e-6, 50e6, 190, 900)
    noise = np.random.default_rng(4).normal(size=(121, 190, 2)) @ [1, 1j]
    assert "no Doppler centroid" in sar(*radar.save(tmp_path, noise), "--squint", "auto").warnings
