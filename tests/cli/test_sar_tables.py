"""Names and units in every table, and tracks as they are logged."""

from dataclasses import replace

import numpy as np
import pytest
from radar import TARGETS, Radar, error_db, line, save, spotlight

GRID = ["--x", "-14:10:2", "--y", "-6:12:2"]
RADAR = spotlight(pulses=64)
SAMPLES = RADAR.echoes(TARGETS)
X, Y, Z = RADAR.tx.T
GAIN = np.linspace(0.5, 2, 80) * np.exp(1j * np.linspace(-3, 2, 80) ** 2)
SIZE, PHASE = np.abs(GAIN), np.angle(GAIN)
TIMES = np.arange(64) / 100


@pytest.fixture
def recording(tmp_path):
    return [*save(tmp_path, RADAR, SAMPLES), *GRID]


def write(path, header, *columns, between=","):
    rows = [between.join(map(str, row)) for row in zip(*columns, strict=True)]
    path.write_text("\n".join([header, *rows] if header else rows) + "\n", "utf-8")


def first_words(value):
    return value[:24] if isinstance(value, str) else ""


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("# imag,real", [GAIN.imag, GAIN.real]),
        ("# imag real", [GAIN.imag, GAIN.real]),
        ("Q,I", [GAIN.imag, GAIN.real]),
        ("# made on the bench", [GAIN.real, GAIN.imag]),
        ("# mag,phase (rad)", [SIZE, PHASE]),
        ("phase_deg,gain_dB", [np.degrees(PHASE), 20 * np.log10(SIZE)]),
        ("Bench 2\nmag,phase\ndB,deg", [20 * np.log10(SIZE), np.degrees(PHASE)]),
        ("freq (GHz),Re(S21),Im(S21)", [9.4 + 0.0044 * np.arange(80), GAIN.real, GAIN.imag]),
    ],
    ids=first_words,
)
def test_a_calibration_follows_its_names(sar, tmp_path, header, columns):
    write(tmp_path / "gain.csv", header, *columns)
    arguments = save(tmp_path, RADAR, SAMPLES / GAIN)
    sar(*arguments, *GRID, "--calibration", "gain.csv").assert_targets()


@pytest.mark.parametrize(
    ("header", "scale"),
    [
        ("range (km)", 1e-3),
        ("# range (km)", 1e-3),
        ("# reference ranges in km", 1e-3),
        ("r0_mm", 1e3),
        ("range \uff08km\uff09", 1e-3),
        ("range\nkm", 1e-3),
        ("km", 1e-3),
        ("# units: ft\nrange", 1 / 0.3048),
        ("Run 7 (indoor)", 1),
    ],
    ids=first_words,
)
def test_reference_ranges_follow_their_unit(sar, tmp_path, recording, header, scale):
    write(tmp_path / "ranges.csv", header, RADAR.ref * scale)
    sar(*recording, "--ref-range", "ranges.csv").assert_targets()


@pytest.mark.parametrize("header", ["time (ms)", "# t [ms]", "pulse,Time_ms"])
def test_pulse_times_follow_their_unit(sar, tmp_path, recording, header):
    write(tmp_path / "track.csv", "time,x,y,z", TIMES, X, Y, Z)
    write(tmp_path / "times.csv", header, *[range(64)] * ("," in header), TIMES * 1000)
    sar(*recording, "--positions", "track.csv", "--pulse-times", "times.csv").assert_targets()


@pytest.mark.parametrize(
    "header",
    [
        "# x y z (mm)",
        "# x, y, z [mm]",
        "# x y z in mm",
        "x y z (mm)",
        "# x y z\n# mm mm mm",
        "# Length units: millimeters\nx y z",
        "# positions in mm",
    ],
)
def test_one_unit_for_all_coordinates(sar, tmp_path, recording, header):
    write(tmp_path / "track.txt", header, X * 1000, Y * 1000, Z * 1000, between=" ")
    sar(*recording, "--positions", "track.txt").assert_targets()


def test_a_unit_on_the_last_cell_alone_gets_a_warning(sar, tmp_path, recording):
    write(tmp_path / "track.csv", "x,y,z (mm)", X, Y, Z * 1000)
    assert '"x" states no unit' in sar(*recording, "--positions", "track.csv").warnings


@pytest.mark.parametrize("header", ["", "note,weight", "remark,value", "note,weight (dB)"])
def test_weights_beside_text(sar, tmp_path, recording, header):
    weights = np.linspace(0.1, 1, 64)
    np.save(tmp_path / "weights.npy", weights)
    written = 20 * np.log10(weights) if "dB" in header else weights
    write(tmp_path / "weights.csv", header, ["good"] * 64, written)
    expected = sar(*recording, "--weights", "weights.npy").image
    assert error_db(sar(*recording, "--weights", "weights.csv").image, expected) < -100


@pytest.mark.parametrize(
    ("option", "header", "columns", "cause"),
    [
        ("--calibration", "# mag,phase", [SIZE, PHASE], '"mag" and "phase"'),
        ("--calibration", "# magnitude and phase", [SIZE, PHASE], "magnitude and phase (deg)"),
        ("--calibration", "# level and phase", [SIZE, PHASE], "is no header of two names"),
        ("--calibration", "mag,phase (rad)", [-SIZE, PHASE], "if it is in dB"),
        ("--calibration", "freq,gain", [SIZE, SIZE], '"freq" and "gain"'),
        ("--ref-range", "range (furlongs)", [X], '"range (furlongs)" is unknown'),
        ("--ref-range", "delay (ns)", [X], '"delay (ns)" is unknown, or is not one for range'),
        ("--ref-range", "range,Range", [X, X], "name the same thing"),
        ("--ref-range", "pulse,range", [range(64), ["9 km"] * 64], '"9 km" is not a number'),
        ("--ref-range", "pulse", [range(64)], '"pulse", but must hold the range'),
        ("--weights", "note,weight", [X, ["?", *X[1:]]], 'line 2, column 2: "?"'),
        ("--weights", "time (s)", [TIMES], '"time (s)", but must hold the weight'),
        ("--weights", "a,b", [X, X], "none is named weight"),
        ("--freq", "f (GHz)", [np.linspace(3, 3.1, 80) ** 2 * 3], "not evenly spaced"),
        ("--freq", "", [9e9 + 1e6 * np.arange(40)], "40 frequencies, but a pulse has 80"),
    ],
    ids=first_words,
)
def test_a_list_is_refused_by_name(imform, tmp_path, recording, option, header, columns, cause):
    write(tmp_path / "list.csv", header, *columns)
    said = imform("sar", *recording, option, "list.csv", "--explain", status=1).stderr
    assert "list.csv" in said and cause in said


def test_a_list_of_frequencies(sar, tmp_path, recording):
    frequencies = RADAR.f0 + RADAR.df * np.arange(80)
    np.save(tmp_path / "f.npy", frequencies.astype("f4"))
    write(tmp_path / "f.csv", "Frequency (MHz)", frequencies / 1e6)
    for name in ("f.npy", "f.csv"):
        sar(*recording, "--freq", name).assert_targets()


def test_a_rail_is_one_column_and_a_reference_one_number(sar, tmp_path):
    radar = Radar(line((-1, 0, 0), (1, 0, 0), 64), 5e9, 5e6, 64, ref=np.array([4.5]))
    arguments = [*save(tmp_path, radar, radar.echo((0.5, 6, 0))), "--ref-range", 4.5]
    np.save(tmp_path / "flat.npy", radar.tx[:, 0])
    np.save(tmp_path / "row.npy", radar.tx.T[:1])
    write(tmp_path / "bare.csv", "", radar.tx[:, 0])
    write(tmp_path / "named.csv", "position (mm)", radar.tx[:, 0] * 1000)
    for name in ("flat.npy", "row.npy", "bare.csv", "named.csv"):
        formed = sar(*arguments, "--positions", name, "--x", "0:1:0.05", "--y", "5:7:0.1")
        formed.assert_targets([((0.5, 6), 1)])
        assert not formed.warnings


@pytest.fixture
def logged(tmp_path, recording):
    """A motion-capture export with y up, another clock, and rows in which the body was lost."""
    times = np.linspace(4.9, 5.73, 84)
    x = X[0] + (times - 5) * 100 * (X[1] - X[0])
    rows = np.stack([np.arange(84), times, 0 * x, x, Z[0] + 0 * x, -Y[0] + 0 * x], 1)
    rows[[0, 30, 31], 2:] = np.nan
    np.save(tmp_path / "log.npy", rows)
    cells = np.where(np.isnan(rows), "", rows.astype(str)).T
    write(tmp_path / "log.csv", "Take,7,Length Units,Meters\nFrame,Time (Seconds),X,X,Y,Z", *cells)
    write(tmp_path / "named.csv", "n,stamp (s),roll,Along,high,side", *cells)
    return [*recording, "--pulse-times", "0:0.01", "--time-offset", 5]


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("log.csv", "time=2,x=4,y=-6,z=5"),
        ("log.csv", "x=4, y=-Z, z=y"),
        ("log.npy", "time=2,x=4,y=-6,z=5"),
        ("named.csv", "t=stamp,x=along,y=-side,z=high"),
    ],
)
def test_columns_are_picked(sar, logged, name, columns):
    sar(*logged, "--positions", name, "--columns", columns).assert_targets()


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ([], 1, "or give --columns"),
        (["--columns", "x=X"], 1, "more than one column X"),
        (["--columns", "x=9"], 1, "no column 9; give --columns a number from 1 to 6"),
        (["--columns", "x=4,y=4"], 2, "column 4 twice"),
        (["--columns", "x=0"], 2, "number from 1"),
        (["--columns", "speed=3"], 2, "expected time, x, y, z"),
        (["--columns", "x=4,y=-6,z=5", "--time-offset", 5.3], 1, "or --time-offset"),
    ],
)
def test_a_wrong_pick_is_named(imform, logged, options, status, cause):
    arguments = [*logged, "--positions", "log.csv", *options, "--explain"]
    assert cause in imform("sar", *arguments, status=status).stderr


def test_pulses_that_are_left_out_need_no_track(sar, tmp_path, recording):
    write(tmp_path / "part.csv", "time,x,y,z", TIMES[8:56], X[8:56], Y[8:56], Z[8:56])
    timed = ["--positions", "part.csv", "--pulse-times", "0:0.01", "--pulses", "8:56"]
    sar(*recording, *timed).assert_targets(tolerance=0.02)


def test_pulses_at_one_place_are_weighted_by_distance(sar, tmp_path):
    moving = Radar(line((-3, 0, 0), (3, 0, 0), 200), 1e9, 2e7, 32)
    jitter = np.random.default_rng(1).normal(0, 1e-5, (150, 3))
    radar = replace(moving, tx=np.concatenate([moving.tx[0] + jitter, moving.tx]))
    grid = ["--x", "-1:1:0.05", "--y", "2:4:0.05"]
    clean = sar(*save(tmp_path, moving, moving.echo((0, 3, 0))), *grid)
    assert "one place" not in clean.warnings
    arguments = [*save(tmp_path, radar, radar.echo((0, 3, 0))), *grid]
    assert "pulses 0 to 153, with 44% of the weight, share one place" in sar(*arguments).warnings
    weighted = sar(*arguments, "--weights", "distance")
    assert error_db(weighted.image, clean.image) < -35 and not weighted.warnings
