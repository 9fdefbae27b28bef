"""EXIF and XMP, from a raw file and its sidecars into the picture, as exiftool reads them."""

import json
import shutil
import subprocess

import numpy as np
import pytest
import tifffile
from dng import ASCII, BYTE, LONG, RATIONAL, SHORT, SRATIONAL, UNDEFINED, write_dng

pytestmark = pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")

FORMATS = ["a.png", "a.tif", "a.jpg"]
EXIF = {
    33434: (RATIONAL, 0.004),
    36867: (ASCII, "2024:02:29 13:14:15"),
    36881: (ASCII, "+05:30"),
    37380: (SRATIONAL, -0.7),
    37385: (SHORT, 25),
    37396: (SHORT, (10, 12)),
    37500: (UNDEFINED, b"Maker's own notes"),
    37521: (ASCII, "042"),
    37888: (SRATIONAL, -12.5),
    40962: (LONG, 9999),
    41486: (RATIONAL, 4000),
    41989: (SHORT, 24),
}
GPS = {
    0: (BYTE, (2, 3, 0, 0)),
    1: (ASCII, "S"),
    2: (RATIONAL, (33, 30, 0)),
    3: (ASCII, "E"),
    4: (RATIONAL, (151, 15, 0)),
    7: (RATIONAL, (7, 44, 15)),
    16: (ASCII, "T"),
    17: (RATIONAL, 271.5),
    29: (ASCII, "2024:02:29"),
}
NAMESPACES = {
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "darktable": "http://darktable.sf.net/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "drone-dji": "http://www.dji.com/drone-dji/1.0/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
}


def packet(**properties):
    """Keywords are names with an underscore for the colon; lists are bags, and dicts structs."""

    def element(name, value):
        if isinstance(value, dict):
            fields = "".join(element(*field) for field in value.items())
            return f'<{name} rdf:parseType="Resource">{fields}</{name}>'
        if isinstance(value, list):
            value = f"<rdf:Bag>{''.join(element('rdf:li', item) for item in value)}</rdf:Bag>"
        return f"<{name}>{value}</{name}>"

    spaces = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    names = {
        n.replace("_", ":").replace("dji", "drone-dji").replace("mwg", "mwg-rs"): v
        for n, v in properties.items()
    }
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f"<rdf:Description {spaces}>{''.join(element(*item) for item in names.items())}"
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


XMP = packet(
    xmp_Rating=2,
    dc_subject=["Küste", "surf &amp; sand"],
    dc_rights='<rdf:Alt><rdf:li xml:lang="x-default">Mine</rdf:li>'
    '<rdf:li xml:lang="en">Mine</rdf:li><rdf:li xml:lang="de">Meins</rdf:li></rdf:Alt>',
    dji_GimbalPitchDegree=-90,
    dji_GpsLongtitude=151.25,
    dji_AbsoluteAltitude=88.25,
    exif_GPSLatitude="33,30.0S",
    photoshop_City="Sydney",
    Iptc4xmpExt_LocationShown=[{"Iptc4xmpExt:City": "Bondi"}],
    Iptc4xmpExt_PersonInImageWDetails=[{"xmp:Label": "friend", "exif:GPSLongitude": "151,15.0E"}],
    mwg_Regions={"mwg-rs:RegionList": [{"mwg-rs:Name": "Zoë"}]},
    tiff_Orientation=6,
    crs_Exposure2012=1.5,
    crs_ToneCurve=["0, 0", "255, 255"],
    crs_Look={"crs:Name": "Vivid"},
    crs_HasSettings=True,
    darktable_history_end=3,
).replace(b"history:end", b"history_end")


def write(folder, tags=None, xmp=XMP, **file):
    own = {34665: (LONG, EXIF), 34853: (LONG, GPS), 700: (BYTE, xmp), 50735: (ASCII, "SN-7")}
    return write_dng(folder / "a.dng", np.ones((32, 48), int), tags=own | (tags or {}), **file)


def tags_of(path, *options):
    done = subprocess.run(
        ["exiftool", "-json", "-n", *options, path], capture_output=True, check=True
    )
    return json.loads(done.stdout)[0]


def develop(imform, name, *options, source="a.dng"):
    said = imform("raw", source, "-o", name, "--quiet", "--overwrite", *options).stderr
    return tags_of(imform.folder / name), said


def test_a_scanners_time_is_written_as_exif_wants(imform, tmp_path):
    write(tmp_path, {34665: None, 306: (ASCII, "2021.01.11 11.18.19")})
    assert develop(imform, "a.jpg")[0]["DateTimeOriginal"] == "2021:01:11 11:18:19"


@pytest.mark.parametrize("name, order", list(zip(FORMATS, "<>>", strict=True)))
def test_exif_and_xmp_are_carried(imform, tmp_path, name, order):
    comment = b"UNICODE\0" + "Grüße".encode("utf-16be" if order == ">" else "utf-16le")
    write(tmp_path, {34665: (LONG, EXIF | {37510: (UNDEFINED, comment)})}, order=order)
    tags, said = develop(imform, name)
    expected = {
        "OffsetTimeOriginal": "+05:30",
        "SubSecTimeOriginal": "042",
        "ExposureCompensation": -0.7,
        "FocalLengthIn35mmFormat": 24,
        "Flash": 25,
        "SerialNumber": "SN-7",
        "AmbientTemperature": -12.5,
        "UserComment": "Grüße",
        "SubjectArea": "10 12",
        "FocalPlaneXResolution": 4000,
        "GPSLatitude": -33.5,
        "GPSDateTime": "2024:02:29 07:44:15Z",
        "GPSImgDirection": 271.5,
        "Rating": 2,
        "Subject": ["Küste", "surf & sand"],
        "Rights": "Mine",
        "Rights-de": "Meins",
        "GimbalPitchDegree": -90,
        "LocationShownCity": "Bondi",
        "RegionName": "Zoë",
        "Orientation": 1,
    }
    assert {key: tags.get(key) for key in expected} == expected and said == ""
    data = (tmp_path / name).read_bytes()
    assert not [
        word for word in (b"Maker's", b"crs:", b"darktable", b"tiff:Orient") if word in data
    ]
    assert tags.get("ExifImageWidth", 48) == 48


@pytest.mark.parametrize("name", FORMATS)
def test_no_location_and_none(imform, tmp_path, name):
    write(tmp_path)
    tags, _ = develop(imform, name, "--metadata", "no-location")
    assert tags["GimbalPitchDegree"] == -90 and tags["Rating"] == 2
    assert not [key for key in tags if "gps" in key.lower()]
    data = (tmp_path / name).read_bytes()
    assert b"friend" in data
    assert not [word for word in (b"Sydney", b"Bondi", b"151", b"88.25", b"33,30") if word in data]
    tags, _ = develop(imform, name, "--metadata", "none")
    assert not {"Rating", "Flash", "SerialNumber", "XMPToolkit"} & set(tags)


def test_what_is_in_the_sources_pixels_goes_when_they_change(imform, tmp_path):
    names = ("FocalPlaneXResolution", "SubjectArea", "RegionName")
    for options, orientation, kept in [
        (("--resize", "50%"), 1, ["RegionName"]),
        (("--crop", "2,2,9,9"), 1, ["FocalPlaneXResolution"]),
        ((), 3, ["FocalPlaneXResolution"]),
        (("--orientation", "sensor"), 6, list(names)),
    ]:
        write(tmp_path, orientation=orientation)
        tags, _ = develop(imform, "a.jpg", *options)
        assert [name for name in names if name in tags] == kept


def test_sidecars_win_over_the_file(imform, tmp_path):
    write(tmp_path)
    (tmp_path / "a.XMP").write_text(packet(xmp_Rating=4, dc_subject=["new"]).decode(), "utf-16")
    tags, said = develop(imform, "a.jpg")
    assert (tags["Rating"], tags["Subject"], tags["Rights"], said) == (4, "new", "Mine", "")
    (tmp_path / "a.dng.xmp").write_bytes(b"\xef\xbb\xbf" + packet(xmp_Rating=5))
    tags, _ = develop(imform, "a.jpg")
    assert (tags["Rating"], tags["Subject"]) == (5, "new")


@pytest.mark.parametrize(
    "damaged",
    [XMP[:-40], b"not XML", packet(dc_source="<dc:a>" * 99999 + "</dc:a>" * 99999)],
    ids=["cut", "text", "deep"],
)
def test_damaged_xmp_costs_only_itself(imform, tmp_path, damaged):
    write(tmp_path)
    (tmp_path / "a.xmp").write_bytes(damaged)
    tags, said = develop(imform, "a.png")
    assert tags["Rating"] == 2 and "a.xmp is damaged" in said and len(said.splitlines()) == 1


def test_xmp_as_cameras_write_it(imform, tmp_path):
    latin = packet(xmp_Label="Zoë").replace("ë".encode(), b"\xeb")
    write(tmp_path, xmp=latin + b" " * 99 + bytes(99))
    assert develop(imform, "a.jpg")[0]["Label"] == "Zoë"
    write(tmp_path, xmp=bytes(99))
    tags, said = develop(imform, "a.jpg")
    assert "XMPToolkit" not in tags and said == ""


def test_what_a_jpeg_cannot_hold_is_named(imform, tmp_path):
    vast = {34665: (LONG, EXIF | {37510: (UNDEFINED, b"x" * 70000)})}
    write(tmp_path, vast, xmp=packet(xmp_Rating=3, dc_source="y" * 70000))
    tags, said = develop(imform, "a.jpg")
    assert (tags["Rating"], tags["FocalLengthIn35mmFormat"]) == (3, 24)
    assert "lacks dc:source" in said and "37510" in said
    assert len(develop(imform, "a.png")[0]["Source"]) == 70000


def test_a_description_of_the_sources_arrays_is_left_out(imform, tmp_path):
    write(tmp_path, {270: (ASCII, '{"shape": [32, 48]}')})
    assert "ImageDescription" not in develop(imform, "a.tif")[0]
    assert tifffile.imread(tmp_path / "a.tif").shape == (32, 48, 3)


@pytest.mark.parametrize(
    "name, fields",
    [
        ("nikon_d2h.nef", "SubSecTimeOriginal ExposureCompensation FocalLengthIn35mmFormat Flash"),
        ("panasonic_lx7.rw2", "ExposureProgram FocalLengthIn35mmFormat SceneCaptureType Flash"),
    ],
)
def test_real_files(imform, tmp_path, real_data, name, fields):
    source = real_data(f"raw/{name}")
    imform("raw", source, "-o", "a.jpg", "--crop", "0,0,64,64")
    before, after = (tags_of(path, "-EXIF:all") for path in (source, tmp_path / "a.jpg"))
    assert [after[field] for field in fields.split()] == [before[field] for field in fields.split()]
