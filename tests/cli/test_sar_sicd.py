"""SICD files, as the sarkit library checks and projects them."""

import numpy as np
import pytest
from radar import Radar, earth, east_north_up, line, save, spotlight
from satellite import Granule

sicd = pytest.importorskip("sarkit.sicd")
verification = pytest.importorskip("sarkit.verification")
pytestmark = pytest.mark.filterwarnings("ignore:(read|open)_text is deprecated")  # inside sarkit

SITE = (-33.9, 151.2, 80.0)
ORIGIN = ["--origin", ",".join(map(str, SITE))]


def read_checked(path):
    """The checks are those of sicdcheck, whose warnings count as failures too."""
    with path.open("rb") as file:
        checker = verification.SicdConsistency.from_file(file)
        checker.check()
    assert not checker.failures() and len(checker.passes()) > 30
    with path.open("rb") as file, sicd.NitfReader(file) as reader:
        return reader.read_image(), reader.metadata.xmltree


def assert_projects_to(image, xml, place, value=1.0):
    """Finds the peak near a place by interpolation, which works only if the spectrum is where the
    file says, and compares it with sarkit's projection."""
    metres, _, converged = sicd.scene_to_image(xml, place)
    expected, helper = sicd.xrowycol_to_rowcol(xml, metres), sicd.XmlHelper(xml)
    offsets, kernels = np.linspace(-1.5, 1.5, 151), []
    for axis, name in enumerate(("Row", "Col")):
        load = lambda leaf, name=name: helper.load(f"{{*}}Grid/{{*}}{name}/{{*}}{leaf}")  # noqa: E731
        shift = np.polynomial.polynomial.polyval2d(*metres, load("DeltaKCOAPoly")) * load("SS")
        apart = (expected[axis] + offsets)[:, None] - np.arange(image.shape[axis])
        kernels.append(
            np.sinc(apart) * np.exp(-2j * np.pi * load("Sgn") * shift * apart - (apart / 9) ** 2)
        )
    fine = np.abs(kernels[0] @ image @ kernels[1].T)
    found = offsets[list(np.unravel_index(fine.argmax(), fine.shape))]
    assert converged and np.abs(found).max() < 0.1, found
    assert fine.max() == pytest.approx(value, rel=0.03)
    return fine


@pytest.mark.parametrize(
    ("turn", "side", "ahead", "sign"),
    [(0, -1, 0, -1), (0, 1, 3e3, 1), (90, -1, -3e3, -1), (105, 1, 0, -1)],
)
def test_targets_project_to_their_places(imform, tmp_path, turn, side, ahead, sign):
    cosine, sine = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    track = line((ahead - 130, side * 7e3, 7e3), (ahead + 130, side * 7e3, 7e3), 128)
    track = track @ [[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]]
    radar = Radar(track, 9.4e9, 2.7e6, 96, ref=np.linalg.norm(track, axis=1), sign=sign)
    targets = [((0.3, 0.2, 0), 1), ((10.1, -6.4, 0), 0.5j), ((-9.3, 8.7, 4), 1)]
    options = [*save(tmp_path, radar, radar.echoes(targets)), "--sign", sign, *ORIGIN]
    done = imform(
        "sar", *options, "--x", "-20:22", "--y", "-21:18", "-o", "out.nitf", "--memory", "2M"
    )
    image, xml = read_checked(tmp_path / "out.nitf")
    assert "pixels a resolution cell" not in done.stderr
    for place, value in targets:
        fine = assert_projects_to(
            image, xml, earth(*SITE) + place @ east_north_up(*SITE[:2]), abs(value)
        )
    if turn % 90 == 0 and ahead == 0:
        for name, cut in (("Row", fine[:, 75]), ("Col", fine[75])):
            step, width = (
                float(xml.findtext(f"{{*}}Grid/{{*}}{name}/{{*}}{n}")) for n in ("SS", "ImpRespWid")
            )
            assert 0.02 * step * np.sum(cut > cut.max() / 2**0.5) == pytest.approx(width, rel=0.04)


@pytest.mark.unsanitized
@pytest.mark.parametrize(("side", "early"), [(1, 0), (-1, 6)])
def test_a_satellites_strip_on_the_ellipsoid(imform, tmp_path, side, early):
    pytest.importorskip("h5py")
    granule = Granule(side, early, beam=0.004)
    places = [granule.site, (47.303, 11.101, 0)]
    granule.write(tmp_path / "in.h5", {"A/HV": granule.echoes(places)})
    imform("sar", "in.h5", "-o", "out.nitf")
    image, xml = read_checked(tmp_path / "out.nitf")
    for place in places:
        assert_projects_to(image, xml, earth(*place))
    assert xml.findtext(".//{*}CollectStart").startswith("2025-11-03T00:08:19")
    assert xml.findtext(".//{*}TxRcvPolarizationProc") == "H:V"
    assert xml.findtext(".//{*}SideOfTrack") == "LR"[side > 0]


def test_a_simulated_cphd_file_needs_no_options(imform, tmp_path):
    imform("simulate", "sar", "-o", "in.cphd", "--pulses", 64, "--samples", 64, "--scene", "points")
    imform("sar", "in.cphd", "-o", "out.nitf", "-o", "out.npy")
    image, xml = read_checked(tmp_path / "out.nitf")
    values = np.abs(np.load(tmp_path / "out.npy"))
    assert np.allclose(np.sort(np.abs(image), axis=None), np.sort(values, axis=None), rtol=1e-5)
    assert xml.findtext(".//{*}CollectorName") == "imform simulate"


def test_what_sicd_cannot_hold_is_refused(imform, tmp_path):
    radar = spotlight()
    options = [*save(tmp_path, radar, radar.echoes([((0, 0, 0), 1)])), "-o", "out.nitf"]
    np.save(tmp_path / "receiver.npy", radar.tx + (900, 0, 0))
    for more, cause in (
        ([], "give --origin"),
        ([*ORIGIN, "--z", "0:2:1"], "one plane"),
        ([*ORIGIN, "--rx-positions", "receiver.npy"], "monostatic"),
    ):
        assert cause in imform("sar", *options, *more, status=2).stderr
        assert not (tmp_path / "out.nitf").exists()
    assert "1.1 to 2.2 pixels" in imform("sar", *options, *ORIGIN, "--pixel", 0.1).stderr
