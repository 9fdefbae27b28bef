"""CPHD files, as the sarkit library writes them."""

import subprocess
import sys

import numpy as np
import pytest
import tifffile
from radar import TARGETS, C, earth, east_north_up, error_db, line
from scipy.signal import windows

pytestmark = pytest.mark.filterwarnings("ignore:(read|open)_text is deprecated")  # inside sarkit

GRID = ["--x", "-16:16:0.5", "--y", "-16:16:0.5"]
SITE = (-33.9, 151.2, 80.0)
ORIGIN, FRAME = earth(*SITE), east_north_up(*SITE[:2])
PULSES, SAMPLES = 96, 128
VECTORS = ("TxPos", "TxVel", "RcvPos", "RcvVel", "SRPPos")


def length(vectors):
    return np.linalg.norm(vectors, axis=-1)


def parameters(tx=None, rx=None, reference=(0, 0, 0)):
    """Per-vector parameters, from places in the east-north-up frame."""
    tx = line((-130, -7e3, 7e3), (130, -7e3, 7e3), PULSES) if tx is None else tx
    zero = np.zeros(PULSES)
    values = dict.fromkeys(("TxTime", "RcvTime", "aFDOP", "aFRR1", "aFRR2", "TDTropoSRP"), zero)
    values |= {
        "TOA1": zero - 1.5e-7,
        "TOA2": zero + 1.5e-7,
        "SC0": zero + 9.4e9,
        "SCSS": zero + 2.7e6,
    }
    values |= {"FX1": zero + 9.4e9, "FX2": zero + 9.4e9 + 2.7e6 * (SAMPLES - 1)}
    for name, track in (("Tx", tx), ("Rcv", tx if rx is None else rx)):
        values[name + "Pos"] = ORIGIN + track @ FRAME
        values[name + "Vel"] = np.tile(FRAME[0] * 200, (PULSES, 1))
    return values | {"SRPPos": ORIGIN + np.broadcast_to(reference, tx.shape) @ FRAME}


def range_rate(pvp, end, point):
    sight = pvp[end + "Pos"] - point
    return np.sum(pvp[end + "Vel"] * sight, axis=1) / length(sight)


def signal(pvp, targets=TARGETS, place=lambda xyz: ORIGIN + np.array(xyz) @ FRAME, troposphere=0):
    """The standard's signal model with SGN = -1. `troposphere` is its mean refractivity."""
    f = pvp["SC0"][:, None] + pvp["SCSS"][:, None] * np.arange(SAMPLES)
    offset = f - (pvp["FX1"] + pvp["FX2"])[:, None] / 2
    total = np.zeros(f.shape, complex)
    for xyz, value in targets:
        point, srp, ends = place(xyz), pvp["SRPPos"], ("Tx", "Rcv")
        path = sum(length(pvp[e + "Pos"] - point) - length(pvp[e + "Pos"] - srp) for e in ends)
        rate = sum(range_rate(pvp, e, point) - range_rate(pvp, e, srp) for e in ends) / 2
        delay = path * (1 + troposphere) / C * (1 + pvp["aFDOP"])
        if pvp["aFDOP"].any():
            delay /= 1 - range_rate(pvp, "Rcv", point) / C
        coupling = rate[:, None] * offset * (pvp["aFRR1"][:, None] + offset * pvp["aFRR2"][:, None])
        total += value * np.exp(-2j * np.pi * (f * delay[:, None] + coupling))
    return total


def pvp_layout(names):
    """The fields in a shuffled order, with a gap after each."""
    layout, offset = {}, 0
    for name in np.random.default_rng(5).permutation(sorted(names)):
        size = 3 if name in VECTORS else 1
        dtype = np.dtype(("f8", 3) if size == 3 else "i8" if name == "SIGNAL" else "f8")
        layout[str(name)] = {"Offset": offset, "Size": size, "dtype": dtype}
        offset += size + 1
    return layout, 8 * offset


@pytest.fixture
def write(tmp_path):
    """Writes {channel: (parameters, signal)}. `changes` maps XML paths to values."""
    cphd = pytest.importorskip("sarkit.cphd")
    etree = pytest.importorskip("lxml.etree")

    def write_file(channels, changes=(), version="1.1.0", kind="CF8"):
        root = etree.Element(f"{{http://api.nsgreg.nga.mil/schema/cphd/{version}}}CPHD")
        layout, vector_bytes = pvp_layout(next(iter(channels.values()))[0])
        dtype = cphd.binary_format_string_to_dtype(kind)
        entries = [
            {"Identifier": name, "NumVectors": PULSES, "NumSamples": SAMPLES}
            | {"SignalArrayByteOffset": i * PULSES * SAMPLES * dtype.itemsize}
            | {"PVPArrayByteOffset": i * PULSES * vector_bytes}
            for i, name in enumerate(channels)
        ]
        fields = {
            "CollectionID": {"Classification": "UNCLASSIFIED", "ReleaseInfo": "UNRESTRICTED"},
            "Global": {"DomainType": "FX", "SGN": -1},
            "SceneCoordinates/IARP": {"ECF": ORIGIN, "LLH": SITE},
            "SceneCoordinates/ReferenceSurface": {"Planar": {"uIAX": FRAME[0], "uIAY": FRAME[1]}},
            "SceneCoordinates/ImageArea": {"X1Y1": (-20, -16), "X2Y2": (20, 16)},
            "Data": {"SignalArrayFormat": kind, "NumBytesPVP": vector_bytes, "Channel": entries},
            "Channel/RefChId": list(channels)[-1],
            "PVP": layout,
        }
        for path, value in (fields | dict(changes)).items():
            parent, (*branches, leaf) = cphd.ElementWrapper(root), path.split("/")
            for branch in branches:
                parent = parent[branch]
            parent[leaf] = value
        metadata = cphd.Metadata(xmltree=root.getroottree())
        with (tmp_path / "in.cphd").open("wb") as file, cphd.Writer(file, metadata) as writer:
            for name, (pvp, samples) in channels.items():
                vectors = np.zeros(PULSES, cphd.get_pvp_dtype(metadata.xmltree))
                for field, values in pvp.items():
                    vectors[field] = values
                stored = np.zeros(samples.shape, dtype)
                if kind == "CF8":
                    stored[:] = samples
                else:
                    stored["real"], stored["imag"] = np.round(samples.real), np.round(samples.imag)
                writer.write_pvp(name, vectors)
                writer.write_signal(name, stored)
        return "in.cphd"

    return write_file


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "name", ["v101_cf8_sgnp", "v101_ci4_ampsf_sgnm", "v110_cf8_sgnm", "v110_ci2_ampsf_sgnm"]
)
def test_provided_point_targets(sar, real_data, device, name):
    formed = sar(real_data(f"cphd/pt_{name}.cphd"), "--window", "none", "--device", device)
    formed.assert_targets([(at, np.conj(v) if "sgnp" in name else v) for at, v in TARGETS])
    assert not formed.warnings


@pytest.mark.unsanitized
def test_gotcha_as_cphd_matches_the_mat_files(sar, real_data):
    grid = ["--x", "-50:50:0.2", "--y", "-50:50:0.2", "--window", "none"]
    image = sar(real_data("cphd/gotcha_v101_ci4_ampsf_sgnp.cphd"), *grid).image
    assert error_db(image.conj(), sar(real_data("gotcha"), *grid).image) < -45


@pytest.mark.parametrize(
    ("version", "kind"), [("1.0.1", "CF8"), ("1.1.0", "CI4"), ("1.0.1", "CI2")]
)
@pytest.mark.parametrize("sign", [-1, 1])
def test_formats_signs_and_scales(sar, write, version, kind, sign):
    pvp = parameters() | {"AmpSF": np.linspace(0.02, 0.05, PULSES)}
    samples = signal(pvp) / pvp["AmpSF"][:, None]
    channels = {"VV": (pvp, samples if sign < 0 else samples.conj())}
    formed = sar(write(channels, {"Global/SGN": sign}, version, kind))
    formed.assert_targets([(at, value if sign < 0 else np.conj(value)) for at, value in TARGETS])
    assert formed.axis("x")[[0, -1]] == pytest.approx((-20, 20)) and not formed.warnings


def test_a_bistatic_pair_whose_frequencies_and_reference_move(sar, write, device):
    rx = line((2e3, -3e3, 1e3), (2.1e3, -2.95e3, 1e3), PULSES)
    pvp = parameters(rx=rx, reference=line((-3, -2, 0), (3, 2, 1), PULSES))
    pvp["SC0"] = pvp["SC0"] + 4e7 * np.sin(np.arange(PULSES) / 9)
    pvp["SCSS"] = pvp["SCSS"] * np.linspace(0.95, 1.05, PULSES)
    sar(write({"VV": (pvp, signal(pvp))}), *GRID, "--device", device).assert_targets()


def test_invalid_vectors_have_no_weight(sar, write):
    pvp = parameters() | {"SIGNAL": np.arange(PULSES) >= 12}
    samples = signal(pvp)
    samples[:6], samples[6:12], pvp["TxPos"][:3], pvp["RcvPos"][-1] = np.nan, 1e6, np.nan, np.inf
    formed = sar(write({"VV": (pvp, samples)}), *GRID, "--window", "none")
    formed.assert_targets()
    assert formed.report["non_finite_samples"] == 0 and "1 vectors have NaN" in formed.warnings


def test_vectors_of_noise_and_corrupted_ones_have_no_weight(imform, sar, write):
    pvp = parameters() | {"SIGNAL": np.resize([1, 2, 1, 1, 3, 1, 1, 1], PULSES)}
    samples = np.where(pvp["SIGNAL"][:, None] == 1, signal(pvp), 1e3)
    formed = sar(write({"VV": (pvp, samples)}), *GRID)
    formed.assert_targets(TARGETS[:1])
    assert formed.report["invalid_vectors"] == 24
    assert "24 vectors are marked as noise" in imform("sar", "in.cphd", "--explain").stdout


@pytest.mark.parametrize(
    ("collector", "option", "noted"),
    [("capella-radar-3", [], True), ("other", ["--sign", "-1"], False)],
)
def test_a_declared_sign_that_is_wrong(imform, sar, write, collector, option, noted):
    changes = {"Global/SGN": 1, "CollectionID/CollectorName": collector}
    name = write({"VV": (parameters(), signal(parameters()))}, changes)
    sar(name, *GRID, *option).assert_targets()
    assert ("declares the sign +1" in imform("sar", name, "--explain", *option).stdout) == noted
    assert abs(sar(name, *GRID, "--sign", "+1").at((-10, 6))) == pytest.approx(0.5, abs=0.02)


def test_heights_go_up_from_left_handed_axes(sar, write, tmp_path):
    swapped = {"Planar": {"uIAX": FRAME[1], "uIAY": FRAME[0]}}
    samples = signal(parameters(), [((10, -6, 8), 1)])
    name = write({"VV": (parameters(), samples)}, {"SceneCoordinates/ReferenceSurface": swapped})
    sar(name, *GRID, "--z", 8).assert_targets([((-6, 10), 1)])
    keys = [1, 1, 0, 2, 1024, 0, 1, 2, 2048, 0, 1, 4326]
    corner = [0, 0, 0, SITE[1] - 0.02, SITE[0] + 0.02, 0]
    tags = [(33550, "d", 3, [0.01, 0.01, 0]), (33922, "d", 6, corner), (34735, "H", 12, keys)]
    tifffile.imwrite(tmp_path / "dem.tif", np.full((4, 4), SITE[2] + 8, "f4"), extratags=tags)
    sar(name, *GRID, "--dem", "dem.tif").assert_targets([((-6, 10), 1)])


@pytest.mark.parametrize("corners", [False, True])
def test_an_image_area_that_holds_pixel_counts(imform, sar, write, corners):
    changes = {"SceneCoordinates/ImageArea": {"X1Y1": (-80, -40), "X2Y2": (80, 40)}}
    changes["SceneCoordinates/ImageGrid"] = {
        "IARPLocation": (0, 0),
        "IAXExtent": {"LineSpacing": 0.25, "FirstLine": -80, "NumLines": 161},
        "IAYExtent": {"SampleSpacing": 0.25, "FirstSample": -40, "NumSamples": 81},
    }
    if corners:  # These have the axes the other way round, as Capella's do.
        metres = np.array([(-20, -10), (20, -10), (20, 10), (-20, 10)])
        changes["SceneCoordinates/ImageAreaCornerPoints"] = SITE[:2] + metres / (110920, 92490)
    formed = sar(write({"VV": (parameters(), signal(parameters()))}, changes))
    ends = [formed.axis(axis)[-1] for axis in "xy"]
    assert ends == pytest.approx((10, 20) if corners else (20, 10), abs=0.3)
    assert "ImageArea of 160 x 80 m" in imform("sar", "in.cphd", "--explain").stdout


def test_the_unambiguous_range_follows_the_saved_delays(sar, write):
    pvp = parameters(reference=(0, -200, 0))
    pvp["TOA1"], pvp["TOA2"] = pvp["TOA1"] + 9.35e-7, pvp["TOA2"] + 9.35e-7
    formed = sar(write({"VV": (pvp, signal(pvp))}), *GRID)
    formed.assert_targets()
    assert not formed.warnings
    assert "aliased" in sar("in.cphd", "--x", "-4:4:0.5", "--y", "-204:-196:0.5").warnings


@pytest.mark.parametrize(
    ("collector", "stated", "option"),
    [
        ("other", True, "file"),
        ("other", False, "standard"),
        ("capella-radar-9", True, "auto"),
        ("ICEYE-X7", False, "auto"),
    ],
)
def test_a_troposphere_that_was_left_in(sar, write, collector, stated, option):
    pvp = parameters(line((-9e3, -5e5, 5e5), (9e3, -5e5, 5e5), PULSES))
    metres = (3.1 if stated else 2.285) * length(pvp["TxPos"] - ORIGIN) / 5e5
    pvp["TDTropoSRP"] = stated * 2 * metres / C
    late = pvp | {
        "SRPPos": ORIGIN
        + (pvp["TxPos"] - ORIGIN) * (metres / length(pvp["TxPos"] - ORIGIN))[:, None]
    }
    name = write(
        {"VV": (pvp, signal(late, TARGETS[:1]))}, {"CollectionID/CollectorName": collector}
    )
    formed = sar(name, *GRID, "--troposphere", option)
    assert abs(formed.at((0, 0))) == pytest.approx(1, abs=0.01)
    assert sar(name, *GRID, "--troposphere", "none").peak()[1] > 4


def test_channels(imform, sar, write):
    pvp, other = parameters(), parameters(line((7e3, -130, 7e3), (7e3, 130, 7e3), PULSES))
    name = write({"HH": (other, signal(other, [((2, 3, 0), -1j)])), "VV": (pvp, signal(pvp))})
    formed = sar(name, *GRID)
    formed.assert_targets()
    assert "only channel VV" in formed.warnings
    sar(name, *GRID, "--channel", "HH").assert_targets([((2, 3), -1j), ((0, 0), 0)])
    assert "one of: HH, VV" in imform("sar", name, "--channel", "HV", "--explain", status=2).stderr


def test_the_window_covers_the_band_rather_than_the_padding(sar, write):
    pvp = parameters()
    pvp["FX1"], pvp["FX2"] = pvp["SC0"] + 20 * pvp["SCSS"], pvp["SC0"] + 99 * pvp["SCSS"]
    samples = signal(pvp) * np.pad(windows.boxcar(80), (20, 28))
    sar(write({"VV": (pvp, samples)}), *GRID).assert_targets()


def test_a_surface_at_a_height_above_the_ellipsoid(imform, sar, write, tmp_path, device):
    turn = np.array([[0.6 / 6.355e6, 0.8 / 5.3e6], [0.8 / 6.355e6, -0.6 / 5.3e6]])[::-1]
    targets = [((3000 + x, 2000 + y, 0), value) for (x, y, _), value in TARGETS]

    def place(xyz):
        return earth(*(SITE[:2] + np.degrees(np.array(xyz[:2]) @ turn)), SITE[2])

    pvp = parameters(reference=(place(targets[0][0]) - ORIGIN) @ FRAME.T)
    surface = {"SceneCoordinates/ReferenceSurface": {"HAE": {"uIAXLL": turn[0], "uIAYLL": turn[1]}}}
    name = write({"VV": (pvp, signal(pvp, targets, place))}, surface)
    grid = ["--x", "2984:3016:0.5", "--y", "1984:2016:0.5", "--device", device]
    formed = sar(name, *grid)
    formed.assert_targets(targets)
    sar(name, *grid, "--method", "factorized").assert_targets(targets)
    # It counts as flat. Among pixels as coarse as those above, other models are just as fast.
    fine = ["--x", "2984:3016:0.05", "--y", "1984:2016:0.05", "--device", device]
    assert "a cubic in" in imform("sar", name, *fine, "--method", "direct", "--explain").stdout
    assert "x 1 x 1 points" in imform("sar", name, *grid, "--accuracy", 120, "--explain").stdout
    listed, fitted = (sar(name, *grid, "--accuracy", accuracy).image for accuracy in (120, 80))
    assert np.linalg.norm(fitted - listed) < 1e-4 * np.linalg.norm(listed)


def squinted(chirp_rate):
    pvp = parameters(line((3e3, -7e3, 7e3), (3.3e3, -7e3, 7e3), PULSES))
    pvp["TxVel"] = pvp["RcvVel"] = pvp["TxVel"] * 35
    pvp["aFDOP"] = -2 / C * range_rate(pvp, "Tx", ORIGIN)
    pvp["aFRR2"] = np.full(PULSES, 2 / C / chirp_rate)
    pvp["aFRR1"] = pvp["aFRR2"] * (pvp["FX1"] + pvp["FX2"]) / 2
    return pvp


@pytest.mark.parametrize("padding", [0, 30])
def test_doppler_terms_are_applied(sar, write, device, padding):
    pvp = squinted(3e11) | {"aFRR2": np.zeros(PULSES)}
    pvp["FX1"] = pvp["FX1"] + padding * pvp["SCSS"]
    samples = signal(pvp)
    formed = sar(write({"VV": (pvp, samples)}), *GRID, "--device", device)
    formed.assert_targets(tolerance=0.003)
    for term in ("aFDOP", "aFRR1"):
        without = sar(write({"VV": (pvp | {term: 0 * pvp[term]}, samples)}), *GRID)
        assert abs(without.at((10, -6)) - 0.5j) > 0.007


def test_terms_that_are_left_out_get_a_warning(sar, write):
    for chirp_rate, warned in ((1e13, False), (3e10, True)):
        pvp = squinted(chirp_rate)
        assert ("aFRR2" in sar(write({"VV": (pvp, signal(pvp))}), *GRID).warnings) == warned


@pytest.mark.parametrize("modelled", [False, True])
def test_the_troposphere_moves_nothing(sar, write, modelled):
    pvp = parameters()
    pvp["TDTropoSRP"] = 2 * length(pvp["TxPos"] - ORIGIN) * 2e-4 / C
    model = {"Global/TropoParameters": {"N0": 320.0, "RefHeight": "ZERO"}} if modelled else {}
    sar(
        write({"VV": (pvp, signal(pvp, troposphere=2e-4 * modelled))}, model), *GRID
    ).assert_targets()


def test_a_grid_beyond_the_saved_swath_gets_a_warning(sar, write):
    name = write({"VV": (parameters(), signal(parameters()))})
    assert "recorded ranges" in sar(name, "--x", "-2:2:0.5", "--y", "0:36:0.5").warnings


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            b"<DomainType>FX</DomainType><SGN>-1<",
            b"<DomainType>TOA</DomainType><SGN>1<",
            "TOA domain",
        ),
        (b"<NumVectors>16<", b"<NumVectors>17<", "Data/Channel"),
        (b"<NumBytesPVP>216<", b"<NumBytesPVP>208<", "SCSS"),
        (b"CPHD/1.1.0", b"CPHD/0.3.0", "version 0.3"),
        (b"</Global>", b"</Glabal>", "XML"),
        (b"<CPHD xmlns", b"<!DOCTYPE a>", "document type"),
        (
            b"<NumSupportArrays>0</NumSupportArrays></Data><Channel><RefChId>VV</RefChId>",
            b"<SignalCompressionID>zip</SignalCompressionID></Data><Channel>".ljust(75),
            "compressed signals (zip)",
        ),
        (b"SIGNAL_BLOCK_SIZE := 2", b"SIGNAL_BLOCK_SIZE := 9", "cut short"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(imform, tmp_path, old, new, cause):
    imform("simulate", "sar", "-o", "in.cphd", "--pulses", 16, "--samples", 16)
    data = (tmp_path / "in.cphd").read_bytes()
    assert old in data
    start = data.index(old)
    (tmp_path / "in.cphd").write_bytes(data[:start] + new + data[start + len(new) :])
    done = imform("sar", "in.cphd", "-o", "x.png", status=1)
    assert "in.cphd: " in done.stderr and cause in done.stderr


def test_a_simulated_file_conforms(imform, tmp_path):
    pytest.importorskip("sarkit.verification")
    imform("simulate", "sar", "-o", "out.cphd", "--pulses", 32, "--samples", 32)
    checker = [sys.executable, "-m", "sarkit.verification._cphdcheck", "--thorough", "out.cphd"]
    done = subprocess.run(checker, cwd=tmp_path, capture_output=True, text=True, check=False)
    findings = [row for row in done.stdout.splitlines() if row.startswith("check_")]
    assert [row.split(":")[0] for row in findings] == ["check_image_grid_exists"], done
