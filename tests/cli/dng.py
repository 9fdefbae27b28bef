"""Writes small DNG files for tests. It shares nothing with the program's own reader and writer.

    write_dng(tmp_path / "flat.dng", mosaic(np.full((48, 64, 3), (3000, 2000, 1000))))

By default the white level is 4095, black is 0, the gains are 1 and the camera's colour space is
linear sRGB.
"""

import struct
import zlib
from fractions import Fraction
from pathlib import Path

import jpeg_xl
import numpy as np

BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED, SRATIONAL, FLOAT = 1, 2, 3, 4, 5, 7, 10, 11
ILLUMINANT_A, ILLUMINANT_D65, ILLUMINANT_D50 = 17, 21, 23
XTRANS = "GGRGGBGGBGGRBRGRBGGGBGGRGGRGGBRBGBRG"
FILTERS = "RGBCMYW"  # in the order of TIFF/EP's colour codes


def rgb_to_xyz(primaries, white):
    """The matrix of a colour space, from its CIE xy chromaticities."""
    columns = np.array([[x, y, 1 - x - y] for x, y in primaries]).T
    x, y = white
    return columns * np.linalg.solve(columns, [x / y, 1, (1 - x - y) / y])


SRGB_TO_XYZ = rgb_to_xyz([(0.64, 0.33), (0.30, 0.60), (0.15, 0.06)], (0.3127, 0.3290))
XYZ_TO_SRGB = np.linalg.inv(SRGB_TO_XYZ)


def plane_names(cfa):
    """The filters of a pattern, in the order of the camera's colours."""
    return [name for name in FILTERS if name in cfa]


def pattern_of(cfa):
    """The colour index of each place in a square pattern such as "RGGB"."""
    side = round(len(cfa) ** 0.5)
    return np.array([plane_names(cfa).index(name) for name in cfa]).reshape(side, side)


def mosaic(colours, cfa="RGGB"):
    """Samples a [y, x, colour] picture through a pattern."""
    colours = np.asarray(colours)
    pattern = pattern_of(cfa)
    y, x = np.indices(colours.shape[:2])
    return colours[y, x, pattern[y % len(pattern), x % len(pattern)]]


def opcode(number, parameters=b"", flags=0):
    return struct.pack(">4I", number, 0x01030000, flags, len(parameters)) + parameters


def gain_map(gains, area, *, pitch=(1, 1), plane=0, planes=1, origin=(0, 0), spacing=None):
    """`gains` is [row, column] or [row, column, plane], by default spread over the whole picture.

    `area` is (top, left, bottom, right); pairs are (vertical, horizontal).
    """
    gains = np.atleast_3d(np.asarray(gains, ">f4"))
    rows, columns, map_planes = gains.shape
    spacing = spacing or (1 / max(rows - 1, 1), 1 / max(columns - 1, 1))
    head = (*area, plane, planes, *pitch, rows, columns, *spacing, *origin, map_planes)
    return opcode(9, struct.pack(">10I4dI", *head) + gains.tobytes())


def warp_rectilinear(coefficients, centre=(0.5, 0.5)):
    """One row (kr0, kr1, kr2, kr3, kt0, kt1) for all colours, or one a colour; centre is (x, y)."""
    rows = np.atleast_2d(np.asarray(coefficients, ">f8"))
    return opcode(1, struct.pack(">I", len(rows)) + rows.tobytes() + struct.pack(">2d", *centre))


def vignette(terms, centre=(0.5, 0.5)):
    """FixVignetteRadial, with up to five terms from that of r^2 on; centre is (x, y)."""
    return opcode(3, struct.pack(">7d", *np.pad(terms, (0, 5 - len(terms))), *centre))


def bad_value(value):
    return opcode(4, struct.pack(">2I", value, 0))


def bad_list(points=(), rectangles=()):
    """Points are (y, x), and rectangles (top, left, bottom, right)."""
    numbers = [0, len(points), len(rectangles), *np.ravel(points), *np.ravel(rectangles)]
    return opcode(5, np.array(numbers, ">i4").tobytes())


def gain_table(gains, weights=(1 / 3, 1 / 3, 1 / 3, 0, 0), *, kind=None, gamma=1, order="<"):
    """The tag for gains [row, column, point] that span the picture. With a `kind` of u1, u2, f2 or
    f4 it is ProfileGainTableMap2, whose integers run from a gain of 0.5 to one of 3.05."""
    gains = np.asarray(gains, float)
    rows, columns, points = gains.shape
    spacing = 1 / max(rows - 1, 1), 1 / max(columns - 1, 1)
    head = struct.pack(f"{order}2I4dI5f", rows, columns, *spacing, 0, 0, points, *weights)
    if not kind:
        return {52525: (UNDEFINED, head + gains.astype(f"{order}f4").tobytes())}
    head += struct.pack(f"{order}I3f", ("u1", "u2", "f2", "f4").index(kind), gamma, 0.5, 3.05)
    if kind[0] == "u":
        gains = np.round((gains - 0.5) / 2.55 * np.iinfo(kind).max)
    return {52544: (UNDEFINED, head + gains.astype(order + kind).tobytes())}


# The length of the Huffman code of each size of difference. Some are long on purpose.
CODE_LENGTHS = (5, 4, 4, 3, 3, 3, 3, 3, 4, 5, 6, 7, 9, 11, 13, 15, 16)


def _differences(samples, precision, predictor):
    here = samples.astype(np.int64)
    a, b = np.roll(here, 1, 1), np.roll(here, 1, 0)
    c = np.roll(a, 1, 0)
    guesses = (a, b, c, a + b - c, a + ((b - c) >> 1), b + ((a - c) >> 1), (a + b) >> 1)
    guess = guesses[predictor - 1].copy()
    guess[0], guess[1:, 0] = a[0], b[1:, 0]
    guess[0, 0] = 1 << (precision - 1)
    return ((here - guess + 32768) % 65536 - 32768).ravel().tolist()


def _entropy_coded(differences, codes):
    words = []
    for difference in differences:
        size = abs(difference).bit_length()
        words.append(codes[size])
        if 0 < size < 16:
            words.append(f"{(difference - (difference < 0)) % (1 << size):0{size}b}")
    bits = "".join(words)
    bits += "1" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\x00")


def lossless_jpeg(samples, precision, predictor=1, restart_rows=0):
    """Encodes [y, x, component] as ITU-T T.81 lossless JPEG."""
    height, width, components = samples.shape
    sizes = sorted(range(17), key=CODE_LENGTHS.__getitem__)
    codes, code, length = {}, 0, 0
    for size in sizes:
        code, length = code << (CODE_LENGTHS[size] - length), CODE_LENGTHS[size]
        codes[size], code = f"{code:0{length}b}", code + 1

    def segment(marker, body):
        return struct.pack(">BBH", 255, marker, len(body) + 2) + body

    frame = struct.pack(">BHHB", precision, height, width, components)
    stream = b"\xff\xd8"
    stream += segment(0xC3, frame + b"".join(bytes([i, 0x11, 0]) for i in range(components)))
    stream += segment(0xC4, bytes([0, *(CODE_LENGTHS.count(n) for n in range(1, 17)), *sizes]))
    if restart_rows:
        stream += segment(0xDD, struct.pack(">H", restart_rows * width))
    selectors = b"".join(bytes([i, 0]) for i in range(components))
    stream += segment(0xDA, bytes([components]) + selectors + bytes([predictor, 0, 0]))
    step = restart_rows or height
    for index, top in enumerate(range(0, height, step)):
        if index:
            stream += bytes([255, 0xD0 + (index - 1) % 8])
        differences = _differences(samples[top : top + step], precision, predictor)
        stream += _entropy_coded(differences, codes)
    return stream + b"\xff\xd9"


def _plain(block, bits, order):
    if block.dtype.kind == "f" or bits in (8, 16):
        return block.astype(f"{order}{block.dtype.kind}{bits // 8}").tobytes()
    digits = (block.reshape(len(block), -1, 1) >> np.arange(bits - 1, -1, -1)) & 1
    return np.packbits(digits.reshape(len(block), -1).astype(np.uint8), axis=1).tobytes()


def _deflated(block, bits, order, predictor):
    height, _, channels = block.shape
    if predictor == 1:
        return zlib.compress(_plain(block, bits, order))
    step = channels * {2: 1, 3: 1, 34892: 2, 34893: 4, 34894: 2, 34895: 4}[predictor]
    if block.dtype.kind == "f":
        planes = block.astype(f">f{bits // 8}").view(np.uint8).reshape(height, -1, bits // 8)
        rows = planes.transpose(0, 2, 1).reshape(height, -1).copy()
    else:
        rows = block.reshape(height, -1).astype(f"{order}u{bits // 8}")
    rows[:, step:] -= rows[:, :-step].copy()
    return zlib.compress(rows.tobytes())


def _blocks(samples, tile, rows_per_strip):
    height, width, _ = samples.shape
    if not tile:
        return [samples[y : y + rows_per_strip] for y in range(0, height, rows_per_strip)]
    wide, high = tile
    padded = np.pad(samples, ((0, -height % high), (0, -width % wide), (0, 0)), mode="edge")
    corners = [(y, x) for y in range(0, height, high) for x in range(0, width, wide)]
    return [padded[y : y + high, x : x + wide] for y, x in corners]


def _packed_value(kind, value, order):
    """The count and the bytes of a tag's value."""
    if kind == ASCII:
        value = (value.encode() if isinstance(value, str) else value) + b"\0"
    if isinstance(value, bytes):
        return len(value), value
    numbers = np.ravel(value).tolist()
    count = len(numbers)
    if kind in (RATIONAL, SRATIONAL):
        ratios = [Fraction(n).limit_denominator(int(1e8 / max(1, abs(n)))) for n in numbers]
        numbers = [part for ratio in ratios for part in ratio.as_integer_ratio()]
    code = {BYTE: "B", SHORT: "H", LONG: "I", RATIONAL: "I", SRATIONAL: "i", FLOAT: "f"}[kind]
    return count, struct.pack(f"{order}{len(numbers)}{code}", *numbers)


def _directory(tags, at, order):
    """A directory that starts at byte `at`, with its long values and sub-directories after it."""
    tags = {tag: entry for tag, entry in tags.items() if entry and entry[1] is not None}
    table, heap = struct.pack(f"{order}H", len(tags)), b""
    heap_at = at + 2 + 12 * len(tags) + 4
    for tag, (kind, value) in sorted(tags.items()):
        here = heap_at + len(heap)
        if isinstance(value, dict):
            heap += _directory(value, here, order)
            value = here
        count, data = _packed_value(kind, value, order)
        if len(data) > 4:
            heap += data + bytes(len(data) % 2)
            data = struct.pack(f"{order}I", here)
        table += struct.pack(f"{order}HHI", tag, kind, count) + data.ljust(4, b"\0")
    return table + bytes(4) + heap


def _capture_tags(exif):
    def degrees(angle):
        minutes, seconds = divmod(abs(angle) * 3600, 60)
        return RATIONAL, (*divmod(minutes, 60), seconds)

    details = {
        33434: (RATIONAL, exif.get("exposure")),
        33437: (RATIONAL, exif.get("f_number")),
        34855: (SHORT, exif.get("iso")),
        36867: (ASCII, exif.get("time")),
        37386: (RATIONAL, exif.get("focal_length")),
        42036: (ASCII, exif.get("lens")),
    }
    tags = {
        271: (ASCII, exif.get("make", "Test")),
        272: (ASCII, exif.get("model", "Camera")),
        315: (ASCII, exif.get("artist")),
        33432: (ASCII, exif.get("copyright")),
        34665: (LONG, details if exif else None),
    }
    if "location" in exif:
        latitude, longitude, altitude = exif["location"]
        place = {
            0: (BYTE, (2, 3, 0, 0)),
            1: (ASCII, "NS"[latitude < 0]),
            2: degrees(latitude),
            3: (ASCII, "EW"[longitude < 0]),
            4: degrees(longitude),
            5: (BYTE, int(altitude < 0)),
            6: (RATIONAL, abs(altitude)),
        }
        tags[34853] = (LONG, place)
    return tags


def _level_tags(black, white, channels):
    black = np.asarray(black)
    repeat = black.shape[:2] if black.ndim >= 2 else (1, 1)
    black = np.broadcast_to(black[..., None] if black.ndim == 2 else black, (*repeat, channels))
    return {
        50713: (SHORT, repeat),
        50714: (LONG if black.dtype.kind in "iu" else RATIONAL, black),
        50717: None if white is None else (LONG, np.broadcast_to(white, channels)),
    }


def _pattern_tags(cfa):
    if not cfa:
        return {262: (SHORT, 34892)}
    return {
        262: (SHORT, 32803),
        33421: (SHORT, pattern_of(cfa).shape),
        33422: (BYTE, [FILTERS.index(name) for name in cfa]),
        50710: (BYTE, [FILTERS.index(name) for name in plane_names(cfa)]),
        50711: (SHORT, 1),
    }


def write_dng(
    path,
    samples,
    *,
    cfa="RGGB",  # or XTRANS, or four filters as in "GMCY"; None for monochrome
    black=0,  # one level, one a channel, [y][x] or [y][x][channel]
    white=4095,  # None leaves the tag out, which for floats means 1
    linearization=None,
    active_area=None,  # (top, left, bottom, right)
    crop=None,  # (x, y, width, height) in the active area
    orientation=1,
    matrix=XYZ_TO_SRGB,  # XYZ to camera; None for none
    illuminant=ILLUMINANT_D65,
    matrix2=None,
    illuminant2=None,
    forward=None,
    forward2=None,
    calibration=None,
    calibration2=None,
    analog_balance=None,
    gains=1,  # the white balance as shot, one multiplier a colour; None for none
    white_xy=None,  # instead of gains
    baseline_exposure=None,
    opcodes1=(),
    opcodes2=(),
    opcodes3=(),
    exif=None,  # a dict; see _capture_tags
    bits=None,  # 16 for integers and 32 for floats; other widths of integers are packed
    compression=None,  # "ljpeg", "deflate", "jxl" or "lossy jxl"
    predictor=1,  # lossless JPEG's, or TIFF's for deflate
    components=None,  # of lossless JPEG: 2 for a mosaic of even width, as Adobe writes it
    restart_rows=0,
    tile=None,  # (width, height)
    rows_per_strip=None,
    planar=False,  # each channel in blocks of its own
    fields=(1, 1),  # of interleaved rows and columns
    order="<",
    tags=None,  # {number: (type, value) or None}, which replace or remove any of the above
):
    """Writes integer or float samples, [y, x] or, already demosaiced, [y, x, 3]. Returns `path`."""
    samples = np.atleast_3d(samples)
    floating = samples.dtype.kind == "f"
    samples = samples if floating else samples.astype(np.uint16)
    height, width, channels = samples.shape
    bits = bits or (32 if floating else 16)
    cfa = cfa if channels == 1 else None
    colours = len(plane_names(cfa)) if cfa else channels

    def encode(block):
        if compression == "ljpeg":
            count = components or (2 if cfa and block.shape[1] % 2 == 0 else block.shape[2])
            block = block.reshape(len(block), -1, count)
            return lossless_jpeg(block, bits, predictor, restart_rows)
        if compression == "deflate":
            return _deflated(block, bits, order, predictor)
        if compression:
            return jpeg_xl.encode(block, bits, lossless=compression == "jxl")
        return _plain(block, bits, order)

    for axis, count in enumerate(fields):
        samples = samples.take(
            np.argsort(np.arange(samples.shape[axis]) % count, kind="stable"), axis
        )
    planes = np.dsplit(samples, channels) if planar else [samples]
    blocks = [encode(b) for plane in planes for b in _blocks(plane, tile, rows_per_strip or height)]
    counts = [len(block) for block in blocks]
    has_gains = gains is not None and white_xy is None and colours > 1
    entries = {
        254: (LONG, 0),
        256: (LONG, width),
        257: (LONG, height),
        258: (SHORT, [bits] * channels),
        259: (SHORT, {None: 1, "ljpeg": 7, "deflate": 8}.get(compression, 52546)),
        274: (SHORT, orientation),
        277: (SHORT, channels),
        278: (LONG, None if tile else rows_per_strip or height),
        284: (SHORT, 1 + planar),
        317: (SHORT, predictor if compression == "deflate" else None),
        322: tile and (LONG, tile[0]),
        323: tile and (LONG, tile[1]),
        325 if tile else 279: (LONG, counts),
        339: (SHORT, [3] * channels if floating else None),
        50706: (BYTE, (1, 4, 0, 0)),
        50708: (ASCII, "Test Camera"),
        50712: (SHORT, linearization),
        50719: crop and (LONG, crop[:2]),
        50720: crop and (LONG, crop[2:]),
        50721: (SRATIONAL, matrix if colours > 1 else None),
        50722: (SRATIONAL, matrix2),
        50723: (SRATIONAL, calibration),
        50724: (SRATIONAL, calibration2),
        50727: (RATIONAL, analog_balance),
        50728: (RATIONAL, 1 / np.broadcast_to(gains, colours) if has_gains else None),
        50729: (RATIONAL, white_xy),
        50730: (SRATIONAL, baseline_exposure),
        50778: (SHORT, illuminant),
        50779: (SHORT, illuminant2),
        50829: (LONG, active_area),
        50964: (SRATIONAL, forward),
        50965: (SRATIONAL, forward2),
        50975: (SHORT, fields[0] if fields[0] > 1 else None),
        52547: (SHORT, fields[1] if fields[1] > 1 else None),
    }
    for tag, opcodes in ((51008, opcodes1), (51009, opcodes2), (51022, opcodes3)):
        if opcodes:
            entries[tag] = (UNDEFINED, struct.pack(">I", len(opcodes)) + b"".join(opcodes))
    entries |= _pattern_tags(cfa) | _level_tags(black, white, channels) | _capture_tags(exif or {})

    def head(start):
        offsets = {324 if tile else 273: (LONG, start + np.cumsum([0, *counts[:-1]]))}
        magic = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8)
        return magic + _directory(entries | offsets | (tags or {}), 8, order)

    Path(path).write_bytes(head(len(head(0))) + b"".join(blocks))
    return path
