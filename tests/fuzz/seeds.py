"""The fuzzers' first inputs. Each function writes a few small, sound files into `folder`, where
`imform` runs the program."""

import struct
import zlib

import dng
import makers
import numpy as np
import scipy.io
import scipy.io.wavfile
import tifffile

SEEDERS = {}
RAMP = np.arange(24 * 32).reshape(24, 32) * 5 % 4096
ECHOES = np.exp(1j * np.arange(24)).reshape(4, 6)
OPCODES = [
    dng.gain_map(np.ones((2, 3)), (0, 0, 24, 32), pitch=(2, 2)),
    dng.warp_rectilinear([1, 0.01, 0, 0, 0, 0]),
    dng.opcode(3, struct.pack(">7d", 0.1, 0, 0, 0, 0, 0.5, 0.5)),
    dng.opcode(4, struct.pack(">2I", 0, 0)),
    dng.opcode(5, struct.pack(">9I", 0, 1, 1, 3, 4, 1, 1, 2, 2)),
    dng.opcode(99, b"unknown!", flags=1),
]


def seeds_of(name):
    return lambda function: SEEDERS.setdefault(name, function)


def write_all(folder, contents):
    for index, content in enumerate(contents):
        (folder / f"seed{index}").write_bytes(content)


@seeds_of("dng")
def dng_files(folder, imform):
    for storage in ("plain", "packed", "lossless"):
        imform("simulate", "raw", "-o", f"{storage}.dng", "--size", "96x64", "--storage", storage)
    second = {"matrix2": np.eye(3), "illuminant2": dng.ILLUMINANT_A, "white_xy": (0.35, 0.36)}
    kinds = [
        {"bits": 12, "rows_per_strip": 8, "order": ">", "black": [[1, 2], [3, 4]]},
        {"compression": "ljpeg", "tile": (16, 16), "restart_rows": 4, "cfa": dng.XTRANS},
        {"compression": "deflate", "predictor": 2, "linearization": np.arange(64) * 64},
        {"active_area": (2, 2, 22, 30), "crop": (2, 2, 20, 12), "orientation": 6, "cfa": "GMCY"}
        | {"matrix": np.eye(4, 3) + 0.1},
        {"forward": dng.SRGB_TO_XYZ, "calibration": np.eye(3), **second},
        {"opcodes2": OPCODES[:1], "opcodes3": OPCODES[1:3]},
        {"exif": {"iso": 100, "time": "2020:01:02 03:04:05", "location": (48, -3, 20)}},
        {"opcodes1": OPCODES[3:5], "linearization": np.arange(64) * 64, "fields": (2, 3)},
        {"compression": "jxl", "tile": (16, 16), "fields": (2, 2)},
        {"tags": dng.gain_table(np.ones((2, 2, 3))) | {51125: (dng.RATIONAL, (0, 0, 0.5, 1))}},
        {"tags": dng.gain_table(np.ones((1, 2, 3)), kind="u1") | {50718: (dng.RATIONAL, (2, 1))}},
    ]
    for index, kind in enumerate(kinds):
        dng.write_dng(folder / f"{index}.dng", RAMP, **kind)
    floats = np.dstack([RAMP[:8, :8] / 4096] * 3)
    dng.write_dng(folder / "half.dng", floats, bits=16, compression="deflate", predictor=3)
    dng.write_dng(folder / "float.dng", floats, white=None, planar=True)


@seeds_of("dng_opcodes")
def opcode_lists(folder, _):
    lists = [[opcode] for opcode in OPCODES] + [OPCODES]
    write_all(folder, [struct.pack(">I", len(opcodes)) + b"".join(opcodes) for opcodes in lists])


@seeds_of("makers")
def makers_files(folder, _):
    def seed(data, maker, decoder, start=0, table=0, bits=12, slices=(0, 0, 0)):
        sizes = (32, 24, 2, 2, 28, 20, 4095, *slices, 0, 0, 2, 24, 1)
        account = struct.pack(
            "<2B2H2BH6BH8B", maker, decoder, start, table, bits, 0, 0x4949, *sizes
        )
        return data + account.ljust(32, b"\0")

    table = b"D\x20" + bytes(560) + struct.pack("<H", 9)
    nikon = makers.nikon_stream(RAMP // 2 + 99, 12, 0, (0, 0, 0, 0), 9)[0]
    canon = dng.lossless_jpeg(RAMP.reshape(24, 16, 2), 12)
    rows = RAMP.astype("<u2").tobytes()
    write_all(
        folder,
        [
            seed(table + nikon, 0, 0, start=len(table)),
            seed(canon, 1, 1, slices=(1, 12, 20)),
            seed(makers.lossless_arw(RAMP, 16), 2, 1),
            *(seed(rows, 2 * (decoder < 5), decoder) for decoder in range(2, 7)),
        ],
    )


@seeds_of("metadata")
def containers(folder, _):
    def box(name, body):
        return struct.pack(">I", 4 + len(name) + len(body)) + name + body

    xmp = (
        b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description '
        b'xmlns:a="urn:a" a:City="1"><a:b><rdf:Bag><rdf:li>2</rdf:li></rdf:Bag></a:b>'
        b"</rdf:Description></rdf:RDF>"
    )
    file = {"exif": {"iso": 100, "location": (48, -3, 20)}, "tags": {700: (dng.BYTE, xmp)}}
    tiff = dng.write_dng(folder / "tiff.dng", RAMP[:2, :2], order=">", **file).read_bytes()
    jpeg = b"\xff\xd8\xff\xe1" + struct.pack(">H", len(tiff) + 8) + b"Exif\0\0" + tiff
    canon = box(b"uuid" + bytes.fromhex("85c0b687820f11e0") + bytes(8), box(b"CMT1", tiff))
    raf = b"FUJIFILM".ljust(84) + struct.pack(">I", 88) + jpeg
    mrw = b"\0MRM\0\0\0\0\0TTW\0\0\0\0" + tiff
    write_all(folder, [raf, mrw, box(b"ftyp", b"crx ") + box(b"moov", canon)])


@seeds_of("ljpeg")
def lossless_jpegs(folder, _):
    kinds = [(RAMP[:8].reshape(8, -1, 1 << p % 3), 12 + p % 5, p, p % 2 * 4) for p in range(1, 8)]
    write_all(folder, [dng.lossless_jpeg(*kind) for kind in kinds])


@seeds_of("png_rows")
def png_rows(folder, _):
    def stream(form):
        length = 8 * (form % 4 + 1) * (2 if form & 4 else 1)
        rows = b"".join(bytes([filter_type, *range(length)]) for filter_type in range(5))
        return bytes([7, 4, form]) + zlib.compress(rows, level=form % 2)

    write_all(folder, map(stream, range(8)))


@seeds_of("pnm")
def portable_maps(folder, _):
    heads = [b"P5 4 2 65535\n", b"P5\n# a comment\n4 4\n255\n", b"P6 2 2 255\n"]
    write_all(folder, [head + bytes(range(16)) for head in heads] + [b"P2 2 2 9\n1 2\n3 4\n"])


@seeds_of("preset")
def presets(folder, imform):
    imform("raw", "--save-preset", "raw.json", "--wb", "2,1,1.5", "--device", "cpu,tone=cpu")
    imform("raw", "--save-preset", "dump.json", "--size", "64x48", "--memory", "512M", "--neutral")
    imform("sar", "--save-preset", "sar.json", "--x", "-1:1:0.5", "--freq", "1e10:1e7")
    (folder / "wide.json").write_text((folder / "raw.json").read_text(), "utf-16")


@seeds_of("cphd")
def cphd_files(folder, imform):
    size = ["--pulses", "16", "--samples", "16", "--target", "0,0"]
    imform("simulate", "sar", "-o", "small.cphd", "--scene", "points", *size)


@seeds_of("npy")
def arrays(folder, _):
    for index, kind in enumerate(("<c8", ">c16", "<f2", ">i2", "u1")):
        values = (ECHOES if "c" in kind else abs(ECHOES)).astype(kind)
        np.save(folder / f"{index}.npy", np.asfortranarray(values) if index % 2 else values)
    np.save(folder / "pairs.npy", np.zeros((2, 3, 2), [("re", "<i2"), ("im", "<i2")]))


@seeds_of("mat")
def mat_files(folder, _):
    variables = {"iq": ECHOES, "run": {"gain": np.int16(2), "note": "text", "cells": [1, "a"]}}
    for compressed in (False, True):
        scipy.io.savemat(folder / f"{compressed}.mat", variables, do_compression=compressed)
    scipy.io.savemat(folder / "old.mat", {"iq": ECHOES, "note": "text"}, format="4")


@seeds_of("npz")
def archives(folder, _):
    np.savez(folder / "stored.npz", iq=ECHOES, note="text")
    np.savez_compressed(folder / "deflated.npz", iq=ECHOES, gain=np.int16(2))


@seeds_of("wav")
def sounds(folder, _):
    for kind in ("u1", "i2", "f4"):
        scipy.io.wavfile.write(folder / f"{kind}.wav", 8000, RAMP[:6, :3].astype(kind))


@seeds_of("track_table")
def tables(folder, _):
    texts = [
        "x,y,z\n0,-100,50\n1.5e0,-100,50\n",
        'Flight 7\r\n\r\n"X (mm)";"Y (mm)";"Z (mm)"\r\n0,5;1;2\r\n1,5;1;2\r\n;;\r\n',
        "# survey\ntime\tlat\tlon\talt\n0\t48.1\t-3.2\t100\n1\t48.2\t-3.2\t100\n",
        "# units: mm\nnote,range,mag (dB),phase\n,km,,deg\na,1,2,3\nb,,5,6\n",
        "tx_x tx_y tx_z rx_x rx_y rx_z\n0 1 2 3 4 5\n",
        "0 1 2\n3 4 5\n",
    ]
    write_all(folder, [text.encode() for text in texts] + [texts[1].encode("utf-16")])


@seeds_of("cube")
def luts(folder, _):
    corners = "".join(f"{i % 2} {i // 2 % 2} {i // 4}\n" for i in range(8))
    texts = [
        f'TITLE "A"\n# note\nLUT_3D_SIZE 2\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1 1 2\n{corners}',
        f"LUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE 0 2\nLUT_3D_SIZE 2\r\n0 0 0\r\n1 .5 1e0\r\n{corners}",
    ]
    write_all(folder, [text.encode() for text in texts])


@seeds_of("curve")
def curves(folder, _):
    write_all(
        folder, [b"0 0\n0.3 0.5\n1 1\n", b"in,r,g,b\n0,0,9,255\n255,255,200,0\n", b"0\n.7\n1\n"]
    )


@seeds_of("terrain")
def height_maps(folder, _):
    tags = [
        (33550, "d", 3, (1e-4, 1e-4, 0)),
        (33922, "d", 6, (0, 0, 0, -3, 48, 0)),
        (34735, "H", 12, (1, 1, 0, 2, 1024, 0, 1, 2, 2048, 0, 1, 4326)),
        (42113, "s", 0, "-9999"),
    ]
    tifffile.imwrite(folder / "strips.tif", RAMP.astype(np.int16), extratags=tags, rowsperstrip=8)
    tiled = {"tile": (16, 16), "compression": "zlib", "extratags": tags}
    tifffile.imwrite(folder / "tiles.tif", RAMP.astype(np.float32), **tiled)
