"""Samples as recorders write them: containers, unsigned types, channels, media and gaps."""

import subprocess
import wave
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import scipy.io.wavfile
from radar import TARGETS, C, Radar, error_db, line, save, spotlight

GRID = ["--x", "-14:10:2", "--y", "-6:12:2"]
RADAR = spotlight(pulses=64)
SAMPLES = RADAR.echoes(TARGETS)
WHOLE = np.round(SAMPLES * 60)
PAIRS = np.stack([WHOLE.real, WHOLE.imag], axis=-1)


@pytest.fixture
def described(tmp_path):
    """The arguments that read `WHOLE`, but for its file."""
    return [*save(tmp_path, RADAR, WHOLE)[1:], *GRID]


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
def test_members_of_an_npz_file(imform, sar, tmp_path, described, write):
    frequencies = RADAR.f0 + RADAR.df * np.arange(80)
    write(tmp_path / "all.npz", note="run 7", iq=SAMPLES, track=RADAR.tx, f=frequencies)
    members = ["--positions", "all.npz:track", "--freq", "all.npz:f"]
    for name in ("all.npz", "all.npz:iq"):
        sar(name, *described, *members).assert_targets()
    assert "track: float64 [64, 3]" in imform("info", "all.npz").stdout
    said = imform("sar", "all.npz:echo", *described, "--explain", status=1).stderr
    assert "has no array echo" in said and "iq (complex128 [64, 80])" in said
    assert (
        "objects, text" in imform("sar", "all.npz:note", *described, "--explain", status=1).stderr
    )
    (tmp_path / "cut.npz").write_bytes((tmp_path / "all.npz").read_bytes()[:-100])
    assert "cut short" in imform("sar", "cut.npz", *described, "--explain", status=1).stderr


def test_an_npz_file_with_wide_offsets(sar, tmp_path, described, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    np.savez(tmp_path / "wide.npz", track=RADAR.tx, iq=SAMPLES)
    assert b"PK\6\6" in (tmp_path / "wide.npz").read_bytes()
    sar("wide.npz", *described).assert_targets()


@pytest.mark.parametrize("kind", ["i2", "i4", "f4", "24 bits"])
def test_a_stereo_wav_file_holds_i_and_q(sar, tmp_path, described, kind):
    frames = PAIRS.reshape(-1, 2)
    if kind == "24 bits":
        with wave.open(str(tmp_path / "iq.wav"), "wb") as file:
            file.setparams((2, 3, 48000, 0, "NONE", ""))
            file.writeframes(frames.astype("<i4").view("u1").reshape(-1, 4)[:, :3].tobytes())
    else:
        scipy.io.wavfile.write(tmp_path / "iq.wav", 48000, frames.astype(kind))
    expected = sar("samples.npy", *described).image
    assert np.array_equal(sar("iq.wav", *described, "--samples", 80).image, expected)


def test_the_channels_of_a_wav_file(imform, sar, tmp_path, described):
    real = WHOLE.real.astype("i2")
    np.save(tmp_path / "real.npy", real)
    expected = sar("real.npy", *described).image
    layouts = [
        ("a.wav", real.ravel(), ["--samples", 80]),
        ("b.wav:2", np.stack([0 * real.ravel(), real.ravel()], 1), ["--samples", 80]),
        ("c.wav", real.reshape(16, 4, 80).swapaxes(1, 2).reshape(-1, 4), ["--samples", 80]),
        ("d.wav", real.T.copy(), ["--transpose"]),
    ]
    for name, frames, options in layouts:
        scipy.io.wavfile.write(tmp_path / name[:5], 48000, frames)
        assert np.array_equal(sar(name, *described, *options).image, expected), name
    (tmp_path / "cut.wav").write_bytes((tmp_path / "a.wav").read_bytes()[:-160])
    for name, count, cause in [("a.wav", 81, "whole number"), ("cut.wav", 80, "cut short")]:
        done = imform("sar", name, *described, "--samples", count, "--explain", status=1)
        assert cause in done.stderr


@pytest.mark.parametrize(("name", "kind"), [("u8", "u1"), ("u16le", "<u2"), ("u16be", ">u2")])
def test_unsigned_samples(sar, tmp_path, described, name, kind):
    middle = 128 if name == "u8" else 32768
    (PAIRS + middle).astype(kind).tofile(tmp_path / "dump.bin")
    np.full(160, middle, kind).tofile(tmp_path / "zero.bin")
    bare = ["dump.bin", *described, "--sample-type", name, "--samples", 80]
    expected = sar("samples.npy", *described).image
    assert np.array_equal(sar(*bare, "--background", "zero.bin").image, expected)
    assert "the samples are unsigned" in sar(*bare).warnings


def test_what_a_layout_passes_over_is_named(sar, tmp_path, described):
    assert "--samples has no effect" in sar("samples.npy", *described, "--samples", 40).warnings
    with open(tmp_path / "two.npy", "wb") as file:
        np.save(file, SAMPLES)
        np.save(file, SAMPLES)
    assert "holds further arrays" in sar("two.npy", *described).warnings
    scipy.io.wavfile.write(tmp_path / "iq.wav", 48000, PAIRS.reshape(-1, 2).astype("i2"))
    bare = sar("iq.wav", *described, "--sample-type", "i16le", "--samples", 80, "--skip", 44)
    assert np.array_equal(bare.image, sar("samples.npy", *described).image)
    assert "no effect" not in bare.warnings


def test_a_recording_that_changes_under_the_job_fails(program, tmp_path):
    """The job announces its grid after it has read the header, and would then take many seconds."""
    radar = spotlight(pulses=2048, samples=64)
    arguments = [*save(tmp_path, radar, radar.echo((0, 0, 0))), "--method", "direct"]
    arguments += [
        "--x",
        "-400:400",
        "--y",
        "-400:400",
        "--device",
        "cpu",
        "--memory",
        "8M",
        "-o",
        "image.npy",
    ]
    command = [program, "sar", *arguments]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as job:
        assert any("forming" in line for line in job.stderr)
        with open(tmp_path / "samples.npy", "ab") as file:
            file.write(bytes(8))
        said = job.stderr.read()
    assert job.returncode == 1 and "samples.npy" in said and "changed" in said
    assert not (tmp_path / "image.npy").exists()


def test_empty_pulses_are_counted(sar, tmp_path, described, device):
    assert sar("samples.npy", *described).report["empty_pulses"] == 0
    np.save(tmp_path / "half.npy", SAMPLES * (np.arange(64) < 40)[:, None])
    formed = sar("half.npy", *described, "--device", device, "--background", "mean")
    assert formed.report["empty_pulses"] == 24 and formed.report["non_finite_samples"] == 0
    assert "24 of 64 pulses are empty (all zeros; the first is 40, the last 63)" in formed.warnings
    assert "empty" not in sar("half.npy", *described, "--pulses", ":40").warnings


@pytest.mark.parametrize(
    ("medium", "speed", "f0"),
    [(["--wave-speed", 1480], 1480, 20e3), (["--permittivity", 9], C / 3, 1e9)],
)
def test_a_slower_medium(imform, sar, tmp_path, medium, speed, f0):
    step, slope = f0 / 200, f0 / 200 * f0 / 5
    radar = Radar(line((-1, 0, 0), (1, 0, 0), 96), f0, step, 64)
    delays = 2 * radar.ranges(np.array([0.2, 3, 0]))[:, None] / speed
    samples = np.exp(-2j * np.pi * delays * (f0 + step * np.arange(64)))
    arguments = [*save(tmp_path, radar, samples), "--x", "0:0.4:0.02", "--y", "2.5:3.5:0.05"]
    formed = sar(*arguments, *medium)
    formed.assert_targets([((0.2, 3), 1)])
    assert not formed.warnings
    assert f"{speed / 2 / step:.5g} m of unambiguous" in imform("info", *arguments, *medium).stdout
    np.save(tmp_path / "sweeps.npy", samples * np.exp(1j * np.pi * slope * delays**2))
    sweep = ["--fmcw", f"{f0}:{slope}:{slope / step}", "--positions", "track.npy"]
    sar("sweeps.npy", *sweep, *arguments[-4:], *medium).assert_targets([((0.2, 3), 1)])


def test_frequencies_of_sound_ask_for_its_speed(imform, described):
    arguments = ["samples.npy", *described, "--explain"]
    assert "--wave-speed" in imform("sar", *arguments, "--freq", "2e4:50", status=2).stderr
    said = imform("sar", *arguments, "--freq", "2:0.005", "--wave-speed", 1480, status=2).stderr
    assert "seem to be in kHz" in said


class Capture:
    """3 transmitters and 4 receivers with unequal gains, as a DCA1000 board records them."""

    TARGET, VALUE = (0.01, 0.3, 0), 0.6 - 0.8j

    def __init__(self, folder, places):
        tx = np.repeat([[0, 0, 0], [0.0039, 0, 0.002], [0.0078, 0, 0]], 4, axis=0)
        rx = np.tile([[-0.011 + 0.00195 * i, 0, 0] for i in range(4)], (3, 1))
        self.offsets = np.hstack([tx, rx])
        header = "tx_x tx_y tx_z rx_x rx_y rx_z (mm)"
        np.savetxt(folder / "antennas.txt", self.offsets * 1000, header=header)
        radar = Radar(places[..., None, :] + tx, 77e9, 70e12 / 2e6, 64, sign=1)
        radar = replace(radar, rx=places[..., None, :] + rx)
        random = np.random.default_rng(5)
        self.gains = random.uniform(0.5, 1.5, (12, 1)) * np.exp(7j * random.random((12, 1)))
        self.gains = self.gains * np.exp(1j * random.normal(size=(12, 1)) * np.arange(64) / 64)
        delays = 2 * radar.ranges(np.array(self.TARGET))[..., None] / C
        echo = radar.echo(self.TARGET) * np.exp(-1j * np.pi * 70e12 * delays**2)
        self.samples = self.VALUE * echo * self.gains
        np.save(folder / "calibration.npy", 1 / self.gains)
        self.options = ["--fmcw", "77e9:70e12:2e6", "--sign", "+1", "--antennas", "antennas.txt"]
        self.options += ["--calibration", "calibration.npy", "--z", 0]
        self.options += ["--x", "-0.02:0.02:0.002", "--y", "0.25:0.35:0.01"]

    def check(self, formed, scale=1):
        assert abs(formed.at(self.TARGET) / scale - self.VALUE) < 0.02


def test_a_capture_of_twelve_channels(sar, tmp_path, device):
    capture = Capture(tmp_path, line((-0.06, 0, 0), (0.06, 0, 0), 31))
    pairs = np.round(1000 * capture.samples).astype("c8").view("f4").reshape(-1, 2, 2)
    pairs.swapaxes(1, 2).astype("<i2").tofile(tmp_path / "adc_data.bin")
    bare = ["adc_data.bin", "--sample-type", "i16le", "--sample-order", "iiqq", "--samples", 64]
    capture.check(sar(*bare, "--scan-x", 0.004, *capture.options, "--device", device), 1000)
    undeclared = sar(*bare, "--scan-x", 0.004, *capture.options[:4], *capture.options[8:])
    assert "if they are channels, give --antennas" in undeclared.warnings


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(30, 12), (30, 3, 4), (360,), (5, 6, 12), (5, 72)])
def test_channels_in_any_shape(sar, tmp_path, shape, order):
    x, z = np.meshgrid(np.arange(6) * 0.004, np.arange(5) * 0.004)
    places = np.stack([x, 0 * x, z], -1)
    capture = Capture(tmp_path, places)
    np.save(tmp_path / "track.npy", places if shape[0] == 5 else places.reshape(-1, 3))
    np.save(tmp_path / "antennas.npy", capture.offsets)
    np.save(tmp_path / "samples.npy", capture.samples.reshape(*shape, 64).copy(order))
    options = [*capture.options, "--antennas", "antennas.npy"]
    capture.check(sar("samples.npy", "--positions", "track.npy", *options))


def test_each_channel_has_its_own_background(sar, tmp_path):
    capture = Capture(tmp_path, line((-0.2, 0, 0), (0.2, 0, 0), 201))
    leak = 30 * capture.samples[100]
    np.save(tmp_path / "leak.npy", leak)
    np.save(tmp_path / "samples.npy", capture.samples + leak)
    np.save(tmp_path / "less.npy", capture.samples - capture.samples.mean(0))
    options = ["--scan-x", 0.002, *capture.options]
    capture.check(sar("samples.npy", *options, "--background", "leak.npy"))
    mean = sar("samples.npy", *options, "--background", "mean")
    assert error_db(mean.image, sar("less.npy", *options).image) < -70


def test_channels_that_do_not_fit_are_refused(imform, tmp_path):
    capture = Capture(tmp_path, line((-0.06, 0, 0), (0.06, 0, 0), 24))
    np.save(tmp_path / "first.npy", capture.samples.swapaxes(0, 1))
    np.save(tmp_path / "short.npy", capture.samples.reshape(-1, 64)[1:])
    np.save(tmp_path / "samples.npy", capture.samples)
    np.save(tmp_path / "turned.npy", capture.gains.T)
    options = ["--scan-x", 0.004, *capture.options, "--explain"]
    for name in ("first.npy", "short.npy"):
        assert "[position, channel, sample]" in imform("sar", name, *options, status=1).stderr
    done = imform("sar", "samples.npy", *options, "--calibration", "turned.npy", status=1)
    assert "or [channel, sample]" in done.stderr


def test_a_close_scene_is_not_darkened_by_the_taper(sar, tmp_path):
    """Each antenna sees 30 degrees around it, so a target is lit only by the scan before it."""
    x, y = np.meshgrid(*[np.arange(-20, 21) * 0.004] * 2)
    radar = Radar(np.stack([x, y, 0 * x], -1), 24e9, 2e8, 16)
    places = [(0, 0, 0.04), (0.04, 0, 0.04), (0.052, 0.052, 0.04)]
    lit = [np.hypot(x - place[0], y - place[1])[..., None] < 0.023 for place in places]
    np.save(
        tmp_path / "scan.npy",
        sum(radar.echo(p) * seen for p, seen in zip(places, lit, strict=True)),
    )
    scan = ["scan.npy", "--scan-x", 0.004, "--scan-y", 0.004, "--freq", radar.freq, "--z", 0.04]
    scan += ["--x", "-0.06:0.06:0.002", "--y", "-0.06:0.06:0.002"]
    for taper, low, high in [("auto", 0.9, 1.1), ("yes", 0, 0.3)]:
        formed = sar(*scan, "--taper-pulses", taper)
        assert low < abs(formed.at(places[2]) / formed.at(places[0])) < high


@pytest.mark.unsanitized
@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("shape", ["rail", "fine rail", "scan", "drone"])
def test_the_wrong_sign_is_found_by_a_trial(sar, tmp_path, shape, sign):
    x, y = np.meshgrid(*[np.arange(-12, 12) * 0.002] * 2)
    rail, flight = line((-1, 0, 0), (1, 0, 0), 128), line((-8, -30, 20), (8, -30, 20), 256)
    radar, place, grid = {
        "rail": (Radar(rail, 5e9, 1e7, 64), (0.5, 4, 0), "--x -2:2:0.02 --y 2:7:0.05"),
        "fine rail": (Radar(rail, 5e9, 1e7, 64), (0.5, 4, 0), "--x -2:2:0.01 --y 2:7:0.01"),
        "scan": (Radar(np.stack([x, y, 0 * x], -1), 77e9, 6e7, 32), (0, 0, 0.1), "--z 0.08:0.12"),
        "drone": (
            Radar(flight, 5.6e9, 4e6, 64, ref=np.linalg.norm(flight, axis=1)),
            (2, 14, 0),
            "--x -4:4:0.05 --y -16:16:0.2",
        ),
    }[shape]
    radar = replace(radar, sign=sign)
    noise = np.random.default_rng(1).normal(size=(*radar.tx.shape[:-1], radar.samples, 2)) @ [1, 1j]
    arguments = [*save(tmp_path, radar, radar.echo(place) + noise), *grid.split()]
    assert "sign" not in sar(*arguments, "--sign", sign).warnings
    assert f"try --sign {sign:+d}" in sar(*arguments, "--sign", -sign).warnings
    assert "sign" not in sar(*save(tmp_path, radar, noise), *grid.split()).warnings
