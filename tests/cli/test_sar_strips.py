"""Strips: each pixel's own aperture, its window, and the ends where few pulses are left."""

import json
import re

import numpy as np
import pytest
import tifffile
from PIL import Image
from radar import Pulsed, Radar, earth, east_north_up, line, save
from satellite import pass_over, write_strip

SITE = (37.8, -122.5, 20.0)


def header(centre_terms, duration_terms, pulses=3000):
    """As much of a stripmap's header as imform reads. It lasts 0.3 s, and x is along the track."""

    def point(name, values):
        parts = "".join(
            f"<{axis}>{float(v)!r}</{axis}>" for axis, v in zip("XYZ", values, strict=False)
        )
        return f"<{name}>{parts}</{name}>"

    def polynomial(name, terms):
        factors = "".join(
            f'<Coef exponent1="{m}" exponent2="{n}">{v}</Coef>' for (m, n), v in terms.items()
        )
        body = f"<Identifier>a</Identifier><{name}TimePoly>{factors}</{name}TimePoly>"
        return f"<{name}Time>{body}</{name}Time>"

    position, velocity = pass_over(SITE)
    up = east_north_up(*SITE[:2])[2]
    along = velocity - up * (velocity @ up)
    along /= np.linalg.norm(along)
    fields, offset = "", 0
    for name in [
        "TxTime",
        "TxPos",
        "TxVel",
        "RcvTime",
        "RcvPos",
        "RcvVel",
        "SRPPos",
        "AmpSF",
        "aFDOP",
        "aFRR1",
        "aFRR2",
        "FX1",
        "FX2",
        "TOA1",
        "TOA2",
        "TDTropoSRP",
        "SC0",
        "SCSS",
        "SIGNAL",
    ]:
        size = 3 if name[-3:] in ("Pos", "Vel") else 1
        fields += f"<{name}><Offset>{offset}</Offset><Size>{size}</Size></{name}>"
        offset += size
    return f"""<CPHD><Global><DomainType>FX</DomainType><SGN>-1</SGN><TxTime2>0.3</TxTime2>
        <TOAMin>-1e-6</TOAMin><TOAMax>1e-6</TOAMax></Global><SceneCoordinates>
        <IARP>{point("ECF", earth(*SITE))}</IARP><ReferenceSurface><Planar>{point("uIAX", along)}
        {point("uIAY", np.cross(up, along))}</Planar></ReferenceSurface>
        <ImageArea>{point("X1Y1", (-900, -100))}{point("X2Y2", (900, 100))}</ImageArea>
        </SceneCoordinates><Data><SignalArrayFormat>CI4</SignalArrayFormat>
        <NumBytesPVP>{8 * offset}</NumBytesPVP><Channel><Identifier>0</Identifier>
        <NumVectors>{pulses}</NumVectors><NumSamples>1</NumSamples>
        <SignalArrayByteOffset>0</SignalArrayByteOffset><PVPArrayByteOffset>0</PVPArrayByteOffset>
        </Channel></Data><Channel><Parameters><Identifier>0</Identifier><FxC>9.6e9</FxC>
        <DwellTimes><CODId>a</CODId><DwellId>a</DwellId></DwellTimes></Parameters></Channel>
        <PVP>{fields}</PVP><Dwell>{polynomial("COD", centre_terms)}
        {polynomial("Dwell", duration_terms)}</Dwell><ReferenceTime>0.153</ReferenceTime>
        {point("ARPPos", position)}{point("ARPVel", velocity)}
        <SlantRange>824e3</SlantRange></CPHD>"""


STRIPMAP = {(0, 0): 0.153, (1, 0): 1.4e-4}, {(0, 0): 0.1}
SLIDING = {(0, 0): 0.153, (1, 0): 6e-5, (7, 0): 1e-22}, {(0, 0): 0.16, (1, 0): 2e-5, (0, 1): 1e-4}
PLACES = [(-700, 0), (-300, 40), (0, -20), (400, 60), (700, 0)]


def cuts_of(formed):
    return formed.report["point_targets"][0]["cuts"].values()


@pytest.mark.parametrize("method", ["direct", "factorized"])
@pytest.mark.parametrize("dwell", [STRIPMAP, SLIDING], ids=["stripmap", "sliding"])
def test_the_dwell_and_its_window_form_each_pixel(sar, tmp_path, device, dwell, method):
    write_strip(tmp_path / "in.cphd", header(*dwell, pulses=600), PLACES, 32, step=4e5, lit=1.6)
    formed = sar("in.cphd", "--method", method, "--device", device, "--point-target", "400,60")
    formed.assert_targets([(place, 1) for place in PLACES], 0.02)
    along_track = formed.report["point_targets"][0]["cuts"]["cross-range"]
    assert along_track["pslr_db"] == pytest.approx(-35, abs=2) and not formed.warnings


def test_a_dwell_on_a_surface_that_follows_the_ellipsoid(sar, tmp_path):
    xml = header(*STRIPMAP, pulses=600)
    write_strip(tmp_path / "in.cphd", xml, PLACES, 32, step=4e5)
    radii = np.linalg.norm(
        [earth(*(np.add(SITE, 1e-4 * e))) - earth(*SITE) for e in np.eye(3)[:2]], axis=1
    )
    plane = re.search("<Planar>.*</Planar>", xml, re.S)[0]
    axes = np.array(re.findall(r"<[XYZ]>([^<]*)", plane), float).reshape(2, 3)
    turns = axes @ east_north_up(*SITE[:2])[1::-1].T * np.radians(1e-4) / radii
    curved = "".join(
        f"<uIA{n}LL><Lat>{a}</Lat><Lon>{b}</Lon></uIA{n}LL>"
        for n, (a, b) in zip("XY", turns, strict=True)
    )
    data = (tmp_path / "in.cphd").read_bytes()
    (tmp_path / "in.cphd").write_bytes(
        data.replace(plane.encode(), f"<HAE>{curved}</HAE>".ljust(len(plane)).encode())
    )
    formed = sar("in.cphd")
    assert formed.grid["origin"]["surface"] == "ellipsoid"
    assert [abs(formed.at(place)) for place in PLACES] == pytest.approx([1] * 5, abs=0.02)


def test_a_dwell_without_length_is_set_aside(sar, tmp_path):
    write_strip(tmp_path / "in.cphd", header({(0, 0): 0}, {(0, 0): 0}, pulses=64), [], 16)
    assert "its dwell has no length" in sar("in.cphd", "--pixel", 50).warnings


def test_long_cells_get_a_longer_step_and_a_square_picture(imform, tmp_path):
    xml = header(*STRIPMAP, pulses=600).replace("-900.0", "-6e4").replace("900.0", "6e4")
    write_strip(tmp_path / "in.cphd", xml, [(0, 0)], 16, step=1e5)
    assert "points of 8 x 16 m" in imform("sar", "in.cphd", "-o", "a.png", "-o", "a.tif").stderr
    record = json.loads(Image.open(tmp_path / "a.png").text["Description"])
    assert record["x"]["step"] == record["y"]["step"] == 32
    assert tifffile.imread(tmp_path / "a.tif").max() == pytest.approx(1, abs=0.01)


def test_five_targets_under_capellas_header(imform, sar, real_data, tmp_path):
    places = [(-9000, -2000), (-4500, 1500), (0, 0), (4500, -900), (9000, 2200)]
    xml = real_data("cphd/capella_stripmap.xml").read_text()
    write_strip(tmp_path / "in.cphd", xml, places, 16)
    grid = re.search(r"--x (\S+):(\S+):\S+ --y (\S+):(\S+):", imform("info", "in.cphd").stdout)
    assert np.array(grid.groups(), float) == pytest.approx((-1e4, 1e4, -2500, 2500), rel=0.01)
    beside = [(x + offset, y, 0) for x, y in places for offset in (0, -0.3, 0.3)]
    np.save(tmp_path / "points.npy", beside)
    values = np.abs(sar("in.cphd", "--voxels", "points.npy").image).reshape(5, 3)
    assert values[:, 0] == pytest.approx(1, abs=0.01) and np.all(values[:, 1:] < 0.95)
    assert values[:, 1] == pytest.approx(values[:, 2], abs=0.01)


def noisy_strip(folder):
    radar = Radar(line((-100, 0, 0), (100, 0, 0), 800), 9.6e9, 1e6, 48)
    lit = np.abs(radar.tx[:, 0]) < 1000 * np.tan(np.radians(1.02))
    noise = np.random.default_rng(7).normal(size=(800, 48, 2)) @ [1, 1j]
    radar.ref = np.array([1000.0])
    samples = radar.echo(np.array([0, 1000.0, 0])) * lit[:, None]
    np.save(folder / "ref.npy", np.full(800, 1000.0))
    return (
        samples,
        noise,
        lambda values: [*save(folder, radar, values), "--ref-range", "ref.npy", "--beam", 2],
    )


@pytest.mark.parametrize(("window", "sidelobes"), [("taylor", -35), ("hann", -31.5)])
def test_a_window_runs_over_each_pixels_beam(sar, tmp_path, device, window, sidelobes):
    samples, _, recording = noisy_strip(tmp_path)
    options = [*recording(samples), "--x", "-4:4:0.2", "--y", "990:1010:1", "--device", device]
    options += ["--window", window, "--point-target", "0,1000"]
    assert max(cut["pslr_db"] for cut in cuts_of(sar(*options))) > -14
    tapered = sar(*options, "--taper-pulses", "yes")
    assert [cut["pslr_db"] for cut in cuts_of(tapered)] == pytest.approx([sidelobes] * 2, abs=2)
    tapered.assert_targets([((0, 1000), 1)])


def test_the_ends_of_a_strip_are_not_shown_as_signal(imform, sar, tmp_path, device):
    samples, noise, recording = noisy_strip(tmp_path)
    options = [*recording(samples + 5 * noise), "--x", "-130:130:0.25", "--y", "950:1050:2"]
    options += ["--origin", "10,20,0", "--device", device]
    formed = sar(*options)
    imform("sar", *options, "-o", "out.tif", "-o", "out.png", "--dynamic-range", 60)
    values, x = np.abs(formed.image), formed.axis("x")
    assert abs(formed.peak()[0]) > 110  # The defining sum's noise outshines the target.
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        assert file.pages[0].tags["GDAL_NODATA"].value == "0"
        magnitudes = file.asarray()[::-1]
    assert np.array_equal(magnitudes == 0, values == 0) and not values[:, np.abs(x) > 119].any()
    assert np.allclose(magnitudes[:, np.abs(x) < 99], values[:, np.abs(x) < 99], rtol=1e-5)
    picture = np.asarray(Image.open(tmp_path / "out.png"))[::-1]
    for image in (magnitudes, picture):
        assert abs(x[np.argmax(image.max(axis=0))]) < 0.3
    record = json.loads(Image.open(tmp_path / "out.png").text["Description"])
    power = 10 ** ((picture / 255 * 60 + record["black_db"]) / 10) * (values > 0)
    ends, middle = (np.abs(x) > 110) & (np.abs(x) < 115), (np.abs(x) > 10) & (np.abs(x) < 70)
    assert power[:, ends].mean() == pytest.approx(power[:, middle].mean(), rel=0.25)


def test_ground_beyond_the_swath_is_no_data_rather_than_a_copy(imform, sar, tmp_path):
    radar = Pulsed(line((-60, 0, 0), (60, 0, 0), 121), 1.3e9, 2e13, 2e-6, 50e6, 150, 900)
    noise = np.random.default_rng(8).normal(size=(121, 150, 2)) @ [0.01, 0.01j]
    options = radar.save(tmp_path, radar.echoes([((0, 1000, 0), 1)]) + noise)
    options += ["--beam", 2, "--x", "-30:30:2", "--y", "200:2000:2"]
    formed = sar(*options)
    imform("sar", *options, "-o", "out.tif")
    magnitudes, y = tifffile.imread(tmp_path / "out.tif")[::-1], formed.axis("y")
    assert np.abs(formed.image[y > 1700]).max() > 0.2  # The sum repeats.
    heard = y[magnitudes.any(axis=1)]
    assert heard[[0, -1]] == pytest.approx((900 - 300, 900 + 450), abs=4)
    assert magnitudes.max() == pytest.approx(1, abs=0.02)


def test_a_grid_that_the_beam_misses_gets_a_warning(sar, tmp_path):
    samples, _, recording = noisy_strip(tmp_path)
    formed = sar(*recording(samples), "--x", "300:304:0.2", "--y", "990:1010:1")
    assert "the beam passes over little or none" in formed.warnings
