"""Satellites' recordings, simulated in float64 and independent of the program."""

import re

import numpy as np
from radar import C, Pulsed, earth, east_north_up

SPIN = 7.292115e-5


def orbit(times, position, velocity):
    """Earth-fixed positions and velocities on the circle through a state at time 0."""
    spin, position = np.array([0, 0, SPIN]), np.asarray(position, float)
    inertial = velocity + np.cross(spin, position)
    rate = np.linalg.norm(inertial) / np.linalg.norm(position)
    angles, turns = rate * np.asarray(times)[:, None], -SPIN * np.asarray(times)
    places = position * np.cos(angles) + inertial / rate * np.sin(angles)
    speeds = inertial * np.cos(angles) - position * rate * np.sin(angles) - np.cross(spin, places)

    def turned(vectors):
        level = (vectors[:, 0] + 1j * vectors[:, 1]) * np.exp(1j * turns)
        return np.stack([level.real, level.imag, vectors[:, 2]], axis=1)

    return turned(places), turned(speeds)


def pass_over(site, side=1, bearing=-12.0):
    """A state 700 km up, which has the site 450 km to its right (1) or left (-1)."""
    east, north, up = east_north_up(*site[:2])
    along = east * np.sin(np.radians(bearing)) + north * np.cos(np.radians(bearing))
    position = earth(*site) + 690e3 * up - side * 450e3 * np.cross(along, up)
    velocity = along - position * (along @ position) / (position @ position)
    return position, 7580 * velocity / np.linalg.norm(velocity)


class Granule:
    """A strip of L-band raw echoes with unit targets, under a beam with sharp edges."""

    site, prf, pulses = (47.3, 11.1, 0.0), 1600.0, 512

    def __init__(self, side=1, early=0.0, beam=0.006):
        """The satellite is abeam of the site `early` seconds after the middle pulse."""
        self.side, self.beam = side, beam
        self.state = [part[0] for part in orbit([-early], *pass_over(self.site, side))]
        sight = earth(*self.site) - self.state[0]
        self.squint = np.arcsin(sight @ self.state[1] / np.linalg.norm(sight) / 7580)
        self.times = (np.arange(self.pulses) - self.pulses / 2) / self.prf
        distance = np.linalg.norm(self.state[0] - earth(*self.site))
        self.radar = Pulsed(None, 1.25e9, 2e12, 5e-6, 12e6, 190, distance - 800)

    def echoes(self, places, flight=True):
        """With `flight`, the satellite moves on while each pulse travels."""
        total = 0
        for place in places:
            point = earth(*place)
            late = flight * (np.linalg.norm(self.state[0] - point) / C + self.radar.duration / 2)
            self.radar.tx, velocities = orbit(self.times + late, *self.state)
            sight = point - self.radar.tx
            sines = np.sum(sight * velocities, axis=1) / 7580 / np.linalg.norm(sight, axis=1)
            seen = np.abs(np.arcsin(sines) - self.squint) < self.beam
            total = total + self.radar.echo(point) * seen[:, None]
        return total

    def states(self):
        times = np.arange(-250.0, 251, 60)
        return times, *orbit(times, *self.state)

    def write(self, path, channels, mission="TEST", valid=None, **storage):
        """In NISAR's layout. Floats are coded through a table, and complex64 stays as it is."""
        import h5py  # noqa: PLC0415  (tests that need it skip without it)

        with h5py.File(path, "w") as file:
            about = file.create_group("science/LSAR/identification")
            about["missionId"] = np.bytes_(mission)
            about["lookDirection"] = "Right" if self.side > 0 else "Left"
            states = file.create_group("science/LSAR/RRSD/lowRateTelemetry/orbit")
            times, states["position"], states["velocity"] = self.states()
            states["time"] = times + 86400 + 500
            states["time"].attrs["units"] = np.bytes_("seconds since 2025-11-02T00:00:00.000000000")
            for name, samples in channels.items():
                swath = f"science/LSAR/RRSD/swaths/frequency{name[0]}/tx{name[2]}"
                if swath not in file:
                    self.write_timing(file.create_group(swath), valid)
                receiver = file[swath].create_group("rx" + name[3])
                if samples.dtype != np.complex64:
                    receiver["BFPQLUT"] = (np.arange(65536, dtype="f4") - 3000) / 1000
                    codes = np.round(samples.view(float) * 1000 + 3000).astype("<u2")
                    samples = codes.view([("r", "<u2"), ("i", "<u2")])  # noqa: PLW2901
                storage = {"chunks": (13, 64), "compression": 1} | storage
                receiver.create_dataset(name[2:], data=samples, **storage)

    def write_timing(self, group, valid):
        radar, spacing = self.radar, C / 2 / self.radar.rate
        group["UTCtime"] = self.times + 500
        group["UTCtime"].attrs["units"] = "seconds since 2025-11-03 00:00:00"
        group["centerFrequency"], group["chirpSlope"] = radar.carrier, radar.slope
        group["chirpDuration"], group["slantRangeSpacing"] = radar.duration, spacing
        group["slantRange"] = radar.first_range + spacing * np.arange(radar.samples)
        valid = valid or [(0, radar.samples)]
        group["numberOfSubSwaths"] = len(valid)
        for number, span in enumerate(valid, 1):
            group[f"validSamplesSubSwath{number}"] = np.tile(span, (self.pulses, 1))


def geodetic_of(grid, x, y):
    """The latitude and longitude of a point on a grid that follows the ellipsoid."""
    origin = grid["origin"]
    place = np.array([origin["latitude"], origin["longitude"]])
    level = east_north_up(*place)[1::-1] @ (
        np.array([origin["x_axis_ecef"], origin["y_axis_ecef"]]).T @ [x, y]
    )
    steps = [earth(*(place + 1e-4 * step), 0) - earth(*place, 0) for step in np.eye(2)]
    return place + 1e-4 * level / np.linalg.norm(steps, axis=1)


def number(xml, path):
    """The number in the first element at a path, of which steps may be left out."""
    return float(
        re.search(".*?".join(f"<{n}[ >]" for n in path.split("/")) + "([^<]*)", xml, re.S)[1]
    )


def vector(xml, path):
    return np.array([number(xml, f"{path}/{axis}") for axis in "XYZ"])


def dwell_of(xml, x, y):
    """The centre and the duration, by the header's polynomials."""
    for name in ("CODTimePoly", "DwellTimePoly"):
        polynomial = re.search(f"<{name}.*?</{name}>", xml, re.S)[0]
        terms = re.findall(r'exponent1="(\d+)" exponent2="(\d+)">([^<]*)', polynomial)
        yield sum(float(factor) * x ** int(m) * y ** int(n) for m, n, factor in terms)


def write_strip(path, xml, targets, samples, step=29296.875, lit=1.0):
    """A strip under a producer's header, with its timing but `samples` samples of sign -1. Unit
    targets at each (x, y) are lit for `lit` times their dwells."""
    count, carrier = int(number(xml, "NumVectors")), number(xml, "FxC")
    xml = re.sub(r"<NumSamples>\d+(</NumSamples>\s*<Signal)", rf"<NumSamples>{samples}\1", xml)
    origin, axes = vector(xml, "IARP"), np.stack([vector(xml, "uIAX"), vector(xml, "uIAY")])
    state, middle = (vector(xml, "ARPPos"), vector(xml, "ARPVel")), number(xml, "ReferenceTime")
    times, flight = np.linspace(0, number(xml, "TxTime2"), count), number(xml, "SlantRange") / C
    values = {"TxTime": times, "RcvTime": times + 2 * flight, "AmpSF": 2.0**-12, "SCSS": step}
    values["SRPPos"] = origin + 7080 * (times + flight - middle)[:, None] * axes[0]
    for end in ("Tx", "Rcv"):
        values[end + "Pos"], values[end + "Vel"] = orbit(values[end + "Time"] - middle, *state)
    frequencies = carrier + step * (np.arange(samples) - samples // 2)
    values |= {"SC0": frequencies[0], "FX1": frequencies[0], "FX2": frequencies[-1]}
    values |= {"TOA1": number(xml, "TOAMin"), "TOA2": number(xml, "TOAMax")}
    vectors = np.zeros((count, int(number(xml, "NumBytesPVP")) // 8), ">f8")
    for name, value in values.items():
        offset = int(number(xml, f"PVP/{name}/Offset"))
        vectors[:, offset : offset + (3 if np.ndim(value) == 2 else 1)] = np.c_[value]
    vectors.view(">i8")[:, int(number(xml, "PVP/SIGNAL/Offset"))] = 1

    def path_to(point):
        return sum(np.linalg.norm(values[end] - point, axis=1) for end in ("TxPos", "RcvPos"))

    signal = np.zeros((count, samples), np.complex64)
    for x, y in targets:
        centre, duration = dwell_of(xml, x, y)
        seen = np.abs(times + flight - centre) <= lit * duration / 2
        delays = (path_to(origin + [x, y] @ axes) - path_to(values["SRPPos"]))[seen] / C
        signal[seen] += 4096 * np.exp(-2j * np.pi * delays[:, None] * frequencies)
    blocks = {"XML": xml.encode(), "PVP": vectors.tobytes()}
    blocks["SIGNAL"] = np.round(signal.view("f4")).astype(">i2").tobytes()
    header, offset = "CPHD/1.1.0\n", 512
    for name, block in blocks.items():
        header += f"{name}_BLOCK_SIZE := {len(block)}\n{name}_BLOCK_BYTE_OFFSET := {offset}\n"
        offset += len(block)
    path.write_bytes((header + "\f\n").encode().ljust(512, b"\0") + b"".join(blocks.values()))
