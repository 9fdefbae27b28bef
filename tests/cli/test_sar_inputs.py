"""How `imform sar` reads the user's own arrays and tables, and what it says of bad ones."""

import ctypes
import ctypes.util
import resource

import numpy as np
import pytest
import scipy.io
from radar import TARGETS, Radar, earth, east_north_up, error_db, line, save, spotlight

GRID = ["--x", "-14:10:2", "--y", "-6:12:2"]
RADAR = spotlight(pulses=64)
SAMPLES = RADAR.echoes(TARGETS)
WHOLE = np.round(SAMPLES * 60)
PAIRS = np.stack([WHOLE.real, WHOLE.imag], axis=-1)


@pytest.fixture
def recording(tmp_path):
    return [*save(tmp_path, RADAR, SAMPLES), *GRID]


def assert_scaled_targets(formed, scale=60):
    formed.assert_targets([(place, scale * value) for place, value in TARGETS], 0.01 * scale)


@pytest.mark.parametrize("dtype", ["<c8", ">c8", "<c16", ">c16"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays_of_any_type_and_order(sar, tmp_path, recording, dtype, order):
    expected = sar(*recording).image
    np.save(tmp_path / "samples.npy", SAMPLES.astype(dtype, order=order))
    assert np.array_equal(sar(*recording).image, expected)


def test_real_samples_read_a_half(sar, tmp_path):
    radar = Radar(line((-1, 0, 0), (1, 0, 0), 64), 5e9, 5e6, 128)
    arguments = save(tmp_path, radar, radar.echo((0, 6, 0)))
    np.save(tmp_path / "samples.npy", np.round(1000 * radar.echo((0, 6, 0)).real).astype(np.int16))
    formed = sar(*arguments)
    assert abs(formed.at((0, 6)) - 500) < 5
    assert formed.axis("y")[-1] < 15


@pytest.mark.parametrize(
    ("numbers", "options"),
    [
        (PAIRS.astype("<i2"), ["--sample-type", "i16le"]),
        (PAIRS[..., ::-1].astype(">i2"), ["--sample-type", "i16be", "--sample-order", "qi"]),
        (PAIRS.astype(">f4"), ["--sample-type", "f32be"]),
        (PAIRS.astype("<f8"), ["--sample-type", "f64le"]),
        (PAIRS.astype(">f8"), ["--sample-type", "f64be"]),
        (PAIRS.astype("i1"), ["--sample-type", "i8"]),
        (
            PAIRS.reshape(-1, 2, 2).swapaxes(1, 2).astype("<f4"),
            ["--sample-type", "f32le", "--sample-order", "iiqq"],
        ),
    ],
)
def test_bare_samples(sar, tmp_path, recording, numbers, options):
    (tmp_path / "dump.bin").write_bytes(b"header!" + numbers.tobytes())
    assert_scaled_targets(sar("dump.bin", *recording[1:], *options, "--samples", 80, "--skip", 7))


@pytest.mark.parametrize("shape", [(64, 80, 2), (64, 160), (8, 8, 160), (8, 8, 80, 2)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_pairs_in_a_real_array(sar, tmp_path, recording, shape, order):
    np.save(tmp_path / "samples.npy", PAIRS.reshape(shape).astype(np.int16, order=order))
    assert_scaled_targets(sar(*recording, "--sample-order", "iq"))


def test_a_layout_that_is_not_read_gets_its_remedy(imform, tmp_path, recording):
    np.save(tmp_path / "pairs.npy", PAIRS)
    with open(tmp_path / "all.zip", "wb") as archive:
        np.savez(archive, SAMPLES)
    for name, remedy in (("pairs.npy", "add --sample-order iq"), ("all.zip", "as .npy or .mat")):
        assert remedy in imform("sar", name, *recording[1:], "--explain", status=1).stderr
    scan = ["--scan-x", "4", "--position-unit", "mm", "--freq", RADAR.freq, "--explain"]
    assert "in metres" in imform("sar", "samples.npy", *scan, status=2).stderr


@pytest.mark.parametrize(
    ("header", "first", "cause"),
    [
        ("", 0, None),
        ("Re(S21),Im(S21)", 0, None),
        ("I,Q", 0, None),
        ("mag,phase", 0, '"mag" and "phase"'),
        ("", RADAR.f0 + RADAR.df * np.arange(80), "seems to hold frequencies"),
    ],
)
def test_a_calibration_table_holds_real_and_imaginary_parts(
    imform, sar, tmp_path, recording, header, first, cause
):
    columns = np.stack(np.broadcast_arrays(first, np.ones(80)), axis=1)
    np.savetxt(tmp_path / "gain.csv", columns, delimiter=",", header=header, comments="")
    arguments = [*recording, "--calibration", "gain.csv"]
    if cause:
        assert cause in imform("sar", *arguments, "--explain", status=1).stderr
    else:
        sar(*arguments).assert_targets([(place, 1j * value) for place, value in TARGETS])


def test_a_directory_is_one_collection_in_natural_order(sar, tmp_path, recording):
    expected = sar(*recording).image
    (tmp_path / "parts").mkdir()
    for index, pulse in enumerate(SAMPLES):
        np.save(tmp_path / "parts" / f"sweep{index}.npy", pulse)
    assert np.array_equal(sar("parts", *recording[1:]).image, expected)


def test_a_directory_may_hold_the_track_and_the_image(sar, recording):
    expected = sar(*recording).image
    assert np.array_equal(sar(".", *recording[1:]).image, expected)


def test_many_files_need_few_descriptors(imform, tmp_path, recording):
    for index, pulse in enumerate(SAMPLES):
        scipy.io.savemat(tmp_path / f"{index}.mat", {"sweep": pulse}, do_compression=index % 2)

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))

    imform("sar", ".", *recording[1:], "-o", "image.npy", preexec_fn=limit)
    assert abs(np.load(tmp_path / "image.npy")[3, 7] - 1) < 0.01


def test_pulses_picks_a_half_open_range(sar, recording):
    formed = sar(*recording, "--pulses", "10:30", "--window", "none")
    part = Radar(RADAR.tx[10:30], RADAR.f0, RADAR.df, 80, ref=RADAR.ref[10:30])
    points = [(x, 0, 0) for x in formed.axis("x")]
    assert error_db(formed.image[3], part.image(SAMPLES[10:30], points)) < -45


@pytest.mark.parametrize("options", [{}, {"do_compression": True}, {"format": "4"}])
def test_mat_variables_by_name(sar, tmp_path, options):
    variables = {"iq": SAMPLES.T, "other": SAMPLES[:2], "track": RADAR.tx.T, "r0": RADAR.ref}
    scipy.io.savemat(tmp_path / "all.mat", variables, **options)
    arguments = ["all.mat:iq", "--transpose", "--positions", "all.mat:track", "--freq", RADAR.freq]
    sar(*arguments, "--ref-range", "all.mat:r0", *GRID).assert_targets()


def test_mat_fields_and_a_missing_name(imform, sar, tmp_path, recording):
    variables = {"note": "text", "run": {"echo": {"iq": SAMPLES}, "cells": [1, "a"], "gain": 2}}
    scipy.io.savemat(tmp_path / "nested.mat", variables)
    sar("nested.mat", *recording[1:]).assert_targets()
    done = imform("sar", "nested.mat:iq", *recording[1:], "-o", "x.npy", status=1)
    assert "has no array iq" in done.stderr and "run.echo.iq (complex128 [64, 80])" in done.stderr


def test_mat_halves_of_different_types(sar, tmp_path, recording):
    """MATLAB stores each half in the narrowest type that holds it."""

    def element(kind, data):
        return np.array([kind, len(data)], ">u4").tobytes() + data + bytes(-len(data) % 8)

    parts = [(6, np.array([0x806, 0], ">u4")), (5, np.array([64, 80], ">i4")), (1, np.array(b"s"))]
    parts += [(3, WHOLE.real.T.astype(">i2")), (9, WHOLE.imag.T.astype(">f8"))]
    matrix = element(14, b"".join(element(kind, data.tobytes()) for kind, data in parts))
    (tmp_path / "mixed.mat").write_bytes(b"MATLAB 5.0".ljust(124) + b"\1\0MI" + matrix)
    assert_scaled_targets(sar("mixed.mat", *recording[1:]))


def test_mat_version_7_3(imform, sar, tmp_path, recording):
    name = ctypes.util.find_library("matio")
    if not name:
        pytest.skip("matio is not installed")
    matio, pointer = ctypes.CDLL(name), ctypes.c_void_p
    matio.Mat_CreateVer.restype = matio.Mat_VarCreate.restype = pointer
    matio.Mat_VarCreateStruct.restype = pointer
    halves = [np.asfortranarray(SAMPLES.real), np.asfortranarray(SAMPLES.imag)]
    data = (pointer * 2)(*(half.ctypes.data for half in halves))
    sizes = ctypes.c_size_t * 2
    field = pointer(matio.Mat_VarCreate(b"iq", 6, 9, 2, sizes(64, 80), data, 0x800))
    run = pointer(
        matio.Mat_VarCreateStruct(b"run", 2, sizes(1, 1), (ctypes.c_char_p * 1)(b"iq"), 1)
    )
    matio.Mat_VarSetStructFieldByName(run, b"iq", ctypes.c_size_t(0), field)
    file = pointer(matio.Mat_CreateVer(bytes(tmp_path / "new.mat"), None, 0x200))
    assert matio.Mat_VarWrite(file, run, 1) == 0 and matio.Mat_Close(file) == 0
    sar("new.mat:run.iq", *recording[1:]).assert_targets()
    file = pointer(matio.Mat_CreateVer(bytes(tmp_path / "plain.mat"), None, 0x200))
    assert matio.Mat_VarWrite(file, field, 0) == 0 and matio.Mat_Close(file) == 0
    # h5py declares the class's name as padded with zeros, rather than ended by one.
    plain, declared = (tmp_path / "plain.mat").read_bytes(), b"MATLAB_class\0\0\0\0\x13"
    assert declared + b"\0" in plain
    (tmp_path / "h5py.mat").write_bytes(plain.replace(declared + b"\0", declared + b"\1"))
    sar("h5py.mat", *recording[1:]).assert_targets()
    # It also calls the parts r and i.
    assert b"real\0" in plain
    renamed = plain.replace(b"real\0", b"r\0\0\0\0").replace(b"imag\0", b"i\0\0\0\0")
    (tmp_path / "parts.mat").write_bytes(renamed)
    sar("parts.mat", *recording[1:]).assert_targets()
    (tmp_path / "cut.mat").write_bytes((tmp_path / "new.mat").read_bytes()[:3000])
    done = imform("sar", "cut.mat", *recording[1:], "-o", "x.npy", "--quiet", status=1)
    assert len(done.stderr.splitlines()) == 1 and "damaged" in done.stderr and not done.stdout


def test_gotcha_layout_with_its_correction(sar, tmp_path):
    shift, phase = np.linspace(0, 0.3, 64), np.linspace(0, 5, 64) ** 2
    moved = Radar(RADAR.tx, RADAR.f0, RADAR.df, 80, ref=RADAR.ref + shift)
    data = {
        "fp": (moved.echoes(TARGETS) * np.exp(-1j * phase)[:, None]).T.astype(np.complex64),
        "freq": (RADAR.f0 + RADAR.df * np.arange(80)).astype(np.float32),
        "af": {"r_correct": shift, "ph_correct": phase},
    }
    scipy.io.savemat(
        tmp_path / "pass.mat", {"data": data | dict(zip("xyz", RADAR.tx.T, strict=True))}
    )
    sar("pass.mat", *GRID, "--supplied-correction").assert_targets()
    assert abs(sar("pass.mat", *GRID).at((0, 0))) < 0.9


def table(header, row, comma=False, end="\n"):
    rows = [
        row.format(i=i, x=x, y=y, z=z, mm=z * 1000) for i, (x, y, z) in enumerate(RADAR.tx.tolist())
    ]
    return header + "".join((text.replace(".", ",") if comma else text) + end for text in rows)


TABLES = {
    "bare": table("", "{x},{y},{z}"),
    "spaces": table("", "  {x:.12e}   {y} {z} "),
    "tabs": table("Z (mm)\tpulse\tY\tx\n", "{mm}\t{i}\t{y}\t{x}"),
    "semicolons": table("x;y;Z [mm];\r\n", "{x};{y};{mm};", comma=True, end="\r\n"),
    "quoted": table('"X","Y","Z"\r', '"{x}","{y}","{z}"', comma=True, end="\r"),
    "titled": table(
        "\ufeffRail run 7,,\nPulses,64\n,,\npos_x,PosY,z_mm,note\n\n", "{x},{y},{mm},a\n"
    ),
    "savetxt": table("# z (mm) y x\n", "{mm},{y},{x}"),
    "numbers in notes": table("x\ty\tz\tnote\n", "{x}\t{y}\t{z}\tpass {i}\n"),
    "units twice": table("x,y,z (mm)\nm,m,mm\n", "{x},{y},{mm}"),
    "remark": table("# a pass along x\n", "{x},{y},{z}"),
    "units row": table("x,y,z,vx,x error\nm,m,mm,m/s,m\n", "{x},{y},{mm},1,2"),
    "names with spaces": table("x (m)  y (m)  z (mm)\n", "{x} {y} {mm}"),
    "index": table(",x,y,z\n", "{i},{x},{y},{z}"),
    "thousands": table("x\ty\tz\n", "{x}\t{y:,}\t{z:,}"),
    "both antennas": table("rx_x,rx_y,rx_z,TxX,TxY,TxZ\n", "{x},{y},{z},{x},{y},{z}"),
}


@pytest.mark.parametrize("name", TABLES)
def test_tables_as_people_save_them(sar, tmp_path, recording, name):
    (tmp_path / "track.csv").write_bytes(
        TABLES[name].encode("utf-16" if name == "tabs" else "utf-8")
    )
    sar(*recording, "--positions", "track.csv").assert_targets()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table("", "{x},{y},{z}", comma=True), "no header and 6 columns"),
        (table("x,y,z\n", "{x},{y},{z}", comma=True), "line 2 has 6 cells"),
        (table("", "{i},{x},{y},{z}"), "no header and 4 columns"),
        (table("a,b,c\n", "{x},{y},{z}"), "names no position"),
        (table("x,y,depth\n", "{x},{y},{z}"), "no column named z"),
        (table("x,y,z,X\n", "{x},{y},{z},{x}"), "name the same thing"),
        (table("x,y,z (furlongs)\n", "{x},{y},{z}"), 'unit of the column "z (furlongs)"'),
        (table("x\ty\tz\n", "{x}\t{y}\t7,071"), '"7,071" is ambiguous'),
        (table("x,y,z\n1,NaN,3\n", "{x},{y},{z}"), 'line 2, column 2: "NaN" is NaN'),
        (table("1,NaN,3\n", "{x},{y},{z}"), 'line 1, column 2: "NaN" is NaN'),
        (table("x,y,z\n1,,3\n", "{x},{y},{z}"), 'line 2, column 2: "" is not a number'),
        (table("x,y,z\n1,2,3\n", "{x},{y},{z}"), "65 positions, but the samples have 64 pulses"),
        (table("x,y,z\n#N/A,2,3\n", "{x},{y},{z}"), '"#N/A" is not a number'),
        ("x,y,z\n", "no rows of numbers"),
    ],
    ids=lambda value: value[:16],
)
def test_a_bad_table_names_the_cause(imform, tmp_path, recording, text, cause):
    (tmp_path / "track.csv").write_text(text)
    done = imform("sar", *recording, "--positions", "track.csv", "-o", "x.npy", status=1)
    assert "track.csv" in done.stderr and cause in done.stderr
    assert not (tmp_path / "x.npy").exists()


def test_a_timed_track_in_latitude_and_longitude(sar, tmp_path, recording):
    def place(t):
        return 60.2 - 0.06 + 1e-4 * np.sin(t), 24.9 + 2.3e-3 * (t - 1), 7000 + 3 * t**2

    pulse_times, logged = np.arange(64) / 32, np.linspace(-0.1, 2.1, 37)
    tx = (earth(*place(pulse_times)) - earth(60.2, 24.9, 35)) @ east_north_up(60.2, 24.9).T
    radar = Radar(tx, RADAR.f0, RADAR.df, 80, ref=np.linalg.norm(tx, axis=1))
    save(tmp_path, radar, radar.echoes(TARGETS))
    rows = np.stack([1e6 + logged * 1000, *place(logged)], axis=1)
    header = "Time (ms),Latitude,Longitude (deg),Altitude"
    np.savetxt(tmp_path / "gps.csv", rows, delimiter=",", header=header, comments="")
    arguments = [*recording, "--positions", "gps.csv", "--pulse-times", "1000:0.03125"]
    sar(*arguments, "--origin", "60.2,24.9,35").assert_targets()
    assert "give --origin" in sar(*arguments).warnings


def test_a_track_too_coarse_to_focus_gets_a_warning(imform, tmp_path):
    np.save(tmp_path / "s.npy", SAMPLES)
    track = line((5e5, 4.2e6, 50), (5e5 + 1, 4.2e6 + 1, 50), 64)
    degrees = line((60.2, 24.9, 50), (60.200011, 24.900011, 50), 64)
    for name, values in (("single", track.astype("f4")), ("double", track)):
        np.save(tmp_path / f"{name}.npy", values)
    for places in (6, 9):
        np.savetxt(tmp_path / f"{places}.csv", degrees, f"%.{places}f", header="lat lon height")
    cases = {"single.npy": "0.25 m", "double.npy": None, "6.csv": "0.11 m", "9.csv": None}
    for name, rounding in cases.items():
        said = imform("info", "s.npy", "--freq", RADAR.freq, "--positions", name).stderr
        assert f"rounded to about {rounding}" in said if rounding else "rounded" not in said


def test_a_gap_in_a_timed_track_gets_a_warning(sar, tmp_path, recording):
    timed = np.column_stack([np.arange(64), RADAR.tx])
    arguments = [*recording, "--positions", "timed.npy", "--pulse-times", "0:1"]
    np.save(tmp_path / "timed.npy", np.delete(timed, 30, axis=0))
    assert "gap" not in sar(*arguments).warnings
    np.save(tmp_path / "timed.npy", np.delete(timed, range(30, 40), axis=0))
    assert "gap from 29 to 40 s" in sar(*arguments).warnings


def test_info_knows_an_image_from_samples(imform, sar, recording):
    sar(*recording)
    assert "its grid is in image.npy.json" in imform("info", "image.npy").stdout


def test_bad_samples_are_zeroed_and_counted_once(sar, tmp_path, recording, device):
    samples = SAMPLES.copy()
    samples[3, 5:7], samples[40, 0] = np.nan, complex(0, np.inf)
    np.save(tmp_path / "samples.npy", samples)
    formed = sar(*recording, "--point-target", "peak", "--device", device)
    formed.assert_targets()
    assert "3 of 5120 samples, in 2 of the pulses" in formed.warnings
    assert formed.report["non_finite_samples"] == 3


def test_a_blank_image_gets_a_warning(sar, tmp_path, recording):
    np.save(tmp_path / "samples.npy", 0 * SAMPLES)
    assert "blank" in sar(*recording, "-o", "blank.png", "--axes").warnings


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--freq", "9.4:0.0044"], 2, "seem to be in GHz"),
        (["--freq", "9400:4.4"], 2, "seem to be in MHz"),
        (["--freq", "9.4e9:4.4"], 2, "4.4 Hz apart"),
        (["--fmcw", "77e9:70e12:5e6"], 2, "exactly one of"),
        (
            ["--x", "-50:50:0.00002", "--y", "-50:50:0.00002"],
            2,
            "5000001 x 1 points passes the limit",
        ),
        (["--x", "0:1:1e-300"], 2, "passes the limit"),
        (["--x", "5:-5:1"], 2, "A up to B"),
        (["--pulses", "60:70"], 2, "there are 64 pulses"),
        (["--channel", "HH"], 2, "only CPHD"),
        (["--looks", "20"], 2, "only 13 x 10 pixels"),
        (["-o", "x.jpg"], 2, "must end in"),
        (["-o", "track.npy", "--overwrite"], 2, "is an input"),
        (["--transpose"], 1, "64 positions, but the samples have 80 pulses; if the samples are"),
        (["--positions", "nan.npy"], 1, "point 7 (from 0) is NaN"),
        (["--weights", "track.npy"], 1, "192 values, but there are 64 pulses"),
        (["--dem", "track.npy"], 1, "needs real heights [10, 13]"),
        (["--pulse-times", "0:1"], 1, "column named time"),
        (["--background", "track.npy"], 1, "1 or 64 pulses of 80 samples"),
    ],
)
def test_a_mistake_is_named(imform, tmp_path, recording, options, status, cause):
    np.save(tmp_path / "nan.npy", np.where(np.arange(64)[:, None] == 7, np.nan, RADAR.tx))
    assert cause in imform("sar", *recording, *options, "-o", "x.png", status=status).stderr
    assert not (tmp_path / "x.png").exists()


def test_info_describes_each_input(imform, tmp_path, recording):
    text = imform("info", *recording[:-4]).stdout
    for fact in ("64 pulses of 80", "(352 MHz)", "260 m across", "0.426 m in range", "34.067 m of"):
        assert fact in text
    imform("simulate", "raw", "-o", "chart.dng", "--size", "256x192")
    (tmp_path / "cut.npy").write_bytes((tmp_path / "samples.npy").read_bytes()[:999])
    done = imform("info", "samples.npy", "cut.npy", "chart.dng", status=1)
    assert "complex64 [64, 80]" in done.stdout and "Bayer" in done.stdout
    assert "cut.npy: the file ends" in done.stderr


def test_explain_needs_no_output(imform, tmp_path, recording):
    text = imform("sar", *recording, "--explain").stdout
    assert "--x -14:10:2" in text and "backproject" in text
    assert len(list(tmp_path.iterdir())) == 2
