"""Radar echoes and the defining sum, in float64 and independent of the program."""

import json
from dataclasses import dataclass, field

import numpy as np

C = 299_792_458.0
TARGETS = [((0, 0, 0), 1), ((10, -6, 0), 0.5j), ((-14, 12, 0), -0.25)]


def line(start, end, count):
    return np.linspace(np.array(start, float), np.array(end, float), count)


@dataclass
class Radar:
    tx: np.ndarray
    f0: float
    df: float
    samples: int
    rx: np.ndarray | None = None
    ref: np.ndarray = field(default_factory=lambda: np.zeros(1))
    sign: int = -1

    @property
    def freq(self):
        return f"{self.f0!r}:{self.df!r}"

    def ranges(self, point):
        rx = self.tx if self.rx is None else self.rx
        paths = np.linalg.norm(self.tx - point, axis=-1) + np.linalg.norm(rx - point, axis=-1)
        return paths / 2 - self.ref

    def echo(self, point):
        frequencies = self.f0 + self.df * np.arange(self.samples)
        return np.exp(self.sign * 4j * np.pi / C * self.ranges(point)[..., None] * frequencies)

    def echoes(self, targets):
        return sum(value * self.echo(np.array(place, float)) for place, value in targets)

    def image(self, samples, points, weights=1.0):
        """The defining sum at points [..., 3]."""
        weights = np.broadcast_to(weights, samples.shape)
        points = np.asarray(points, float)
        sums = [np.vdot(self.echo(point), weights * samples) for point in points.reshape(-1, 3)]
        return np.reshape(sums, points.shape[:-1]) / weights.sum()


@dataclass
class Pulsed:
    """A radar that records its pulses' echoes in time."""

    tx: np.ndarray
    carrier: float
    slope: float
    duration: float
    rate: float
    samples: int
    first_range: float
    sign: int = -1

    def pulse(self, time):
        return np.exp(1j * np.pi * self.slope * (time - self.duration / 2) ** 2)

    def echo(self, point):
        delay = 2 * np.linalg.norm(self.tx - point, axis=-1)[:, None] / C
        time = 2 * self.first_range / C + np.arange(self.samples) / self.rate - delay
        during = (time >= 0) & (time < self.duration)
        carrier = np.exp(self.sign * 2j * np.pi * self.carrier * delay)
        return during * self.pulse(np.clip(time, 0, self.duration)) * carrier

    def echoes(self, targets):
        return sum(value * self.echo(np.array(place, float)) for place, value in targets)

    def image(self, samples, points):
        """The defining sum, without a window, at points [..., 3]."""
        replica = self.pulse(np.arange(round(self.duration * self.rate)) / self.rate)
        length = 1 << int(self.samples + replica.size - 2).bit_length()
        spectrum = np.fft.fft(replica, length)
        matched = np.fft.fft(samples.astype(complex), length) * spectrum.conj()
        offsets = np.fft.fftfreq(length, 1 / self.rate)
        delays = 2 * np.linalg.norm(self.tx - points[..., None, :], axis=-1)[..., None] / C
        cycles = offsets * (delays - 2 * self.first_range / C) - self.sign * self.carrier * delays
        sums = np.sum(matched * np.exp(2j * np.pi * cycles), axis=(-2, -1))
        return sums / len(self.tx) / np.sum(np.abs(spectrum) ** 2)

    def save(self, folder, samples):
        """Writes a recording, and gives the arguments that read it."""
        np.save(folder / "samples.npy", samples.astype(np.complex64))
        np.save(folder / "track.npy", self.tx)
        chirp = f"{self.carrier}:{self.slope}:{self.duration}:{self.rate}"
        timing = ["--chirp", chirp, "--first-range", self.first_range, "--sign", self.sign]
        return ["samples.npy", "--positions", "track.npy", *timing]


def spotlight(distance=10e3, pulses=96, samples=80, side=-1):
    """About 0.6 m of resolution, from a track along x, referenced to the origin."""
    half, away = distance * 0.013, distance * np.sqrt(0.5)
    tx = line((-half, side * away, away), (half, side * away, away), pulses)
    return Radar(tx, 9.4e9, 4.4e6, samples, ref=np.linalg.norm(tx, axis=1))


def save(folder, radar, samples):
    """Writes a recording, and gives the arguments that read it."""
    np.save(folder / "samples.npy", samples.astype(np.complex64))
    np.save(folder / "track.npy", radar.tx)
    arguments = ["samples.npy", "--positions", "track.npy", "--freq", radar.freq]
    return arguments + (["--ref-range", "origin"] if radar.ref.any() else [])


def grid_points(x, y, z=(0,)):
    return np.stack(np.meshgrid(z, y, x, indexing="ij")[::-1], axis=-1).astype(float)


def error_db(image, reference):
    assert image.shape == reference.shape
    energy = np.sum(np.abs(image - reference) ** 2) / np.sum(np.abs(reference) ** 2)
    return 10 * np.log10(energy + 1e-30)


@dataclass
class Formed:
    image: np.ndarray
    grid: dict
    report: dict
    stdout: str
    stderr: str

    @property
    def warnings(self):
        return " ".join(self.report["warnings"])

    def axis(self, name):
        axis = self.grid[name]
        return axis["first"] + axis["step"] * np.arange(axis["count"])

    def at(self, place):
        """The value at the pixel that lies on a place."""
        index = [np.argmin(np.abs(self.axis(n) - v)) for n, v in zip("xyz", place, strict=False)]
        assert np.allclose([self.axis("x")[index[0]], self.axis("y")[index[1]]], place[:2])
        return self.image[tuple(index[: self.image.ndim][::-1])]

    def peak(self):
        index = np.unravel_index(np.argmax(np.abs(self.image)), self.image.shape)
        return np.array([self.axis(n)[i] for n, i in zip("xyz", index[::-1], strict=False)])

    def assert_targets(self, targets=TARGETS, tolerance=0.01):
        for place, value in targets:
            assert abs(self.at(place) - value) < tolerance, (place, self.at(place))


def form(imform, folder, *arguments):
    done = imform("sar", *arguments, "-o", "image.npy", "--report", "report.json", "--overwrite")
    return Formed(
        np.load(folder / "image.npy"),
        json.loads((folder / "image.npy.json").read_text()),
        json.loads((folder / "report.json").read_text())["files"][0],
        done.stdout,
        done.stderr,
    )


def earth(latitude, longitude, height):
    """WGS 84 degrees and metres to Earth-centred coordinates."""
    e2 = 6.69437999014e-3
    phi, lam = np.radians(latitude), np.radians(longitude)
    radius = 6378137.0 / np.sqrt(1 - e2 * np.sin(phi) ** 2)
    out = (radius + height) * np.cos(phi)
    up = (radius * (1 - e2) + height) * np.sin(phi)
    return np.stack([out * np.cos(lam), out * np.sin(lam), up], axis=-1)


def east_north_up(latitude, longitude):
    up = earth(latitude, longitude, 1.0) - earth(latitude, longitude, 0.0)
    up /= np.linalg.norm(up)
    east = np.cross([0, 0, 1], up)
    east /= np.linalg.norm(east)
    return np.stack([east, np.cross(up, east), up])
