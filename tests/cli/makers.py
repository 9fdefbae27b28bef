"""Writes small NEF, CR2, ARW and RW2 files for tests, with just the tags that LibRaw needs.

Each function returns the file's bytes. The stored samples include any margins.
"""

import struct

import numpy as np
from dng import ASCII, BYTE, LONG, RATIONAL, SHORT, UNDEFINED, _directory, _plain, lossless_jpeg

# The lengths of Nikon's codes, and their symbols: for 12 and 14 bits, lossy, split and lossless.
NIKON_CODES = {
    12: (
        ("233333456789a", "5 4 3 6 2 7 1 0 8 9 b a c"),
        ("233333456789a", "39 5a 38 27 16 5 4 3 2 1 0 b c"),
        ("2333344555677", "5 4 6 3 7 2 8 1 9 0 a b c"),
    ),
    14: (
        ("2333344456789aa", "5 6 4 7 8 3 9 2 1 0 a b c d e"),
        ("233333456789abb", "8 5c 4b 3a 29 7 6 5 4 3 2 1 0 d e"),
        ("233334455666788", "7 6 8 5 9 4 a 3 b c 2 0 1 d e"),
    ),
}


def tiff(tags, data, order="<", offsets=None, magic=42):
    """`offsets` gives the tags that depend on where the data starts."""

    def head(start):
        places = offsets(start) if offsets else {273: (LONG, start), 279: (LONG, len(data))}
        mark = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", magic, 8)
        return mark + _directory(tags | places, 8, order)

    return head(len(head(0))) + data


def mosaic_tags(make, model, shape, bits, compression):
    return {
        254: (LONG, 0),
        256: (LONG, shape[1]),
        257: (LONG, shape[0]),
        258: (SHORT, bits),
        259: (SHORT, compression),
        262: (SHORT, 32803),
        271: (ASCII, make),
        272: (ASCII, model),
        277: (SHORT, 1),
        33421: (SHORT, (2, 2)),
        33422: (BYTE, (0, 1, 1, 2)),
    }


def low_bit_first(samples, bits, alignment=1):
    digits = (samples[..., None] >> np.arange(bits)) & 1
    rows = np.packbits(digits.reshape(len(samples), -1).astype(np.uint8), axis=1, bitorder="little")
    return np.pad(rows, ((0, 0), (0, -rows.shape[1] % alignment))).tobytes()


def _nikon_words(bits, kind):
    """The code of each symbol, as text."""
    lengths, symbols = NIKON_CODES[bits][kind]
    words, code, last = {}, 0, 0
    for length, symbol in zip((int(n, 16) for n in lengths), symbols.split(), strict=True):
        code, last = code << (length - last), length
        words[int(symbol, 16)], code = f"{code:0{length}b}", code + 1
    return words


def nikon_stream(samples, bits, kind, initial, split_row=0):
    """Returns the bytes, and the samples as the coarser code after the split keeps them."""
    kept, text, firsts = samples.copy(), [], list(initial)
    for y, row in enumerate(samples.tolist()):
        words = _nikon_words(bits, 1 if 0 < split_row <= y else kind)
        symbols = {symbol & 15: symbol for symbol in words}
        left = firsts[2 * (y % 2) :][:2]
        for x, value in enumerate(row):
            difference = value - left[x % 2]
            size = abs(difference).bit_length()
            dropped = symbols[size] >> 4
            stored = (difference - (difference < 0)) % (1 << size) >> dropped
            if dropped:
                difference = ((2 * stored + 1) << dropped >> 1) - (difference < 0) * (1 << size)
            text.append(words[symbols[size]] + (f"{stored:0{size - dropped}b}" if size else ""))
            kept[y, x] = left[x % 2] = left[x % 2] + difference
        firsts[2 * (y % 2) : 2 * (y % 2) + 2] = kept[y, :2].tolist()
    digits = np.frombuffer("".join(text).encode(), np.uint8) - ord("0")
    return np.packbits(digits).tobytes(), kept


def nef(
    data, shape, bits, *, compression=34713, model="NIKON D750", table=None, order=">", lens=None
):
    """`lens` is its two focal lengths and their f-numbers."""
    notes = {12: (RATIONAL, (2, 1.5, 1, 1)), 0x84: (RATIONAL, lens), 0x96: (UNDEFINED, table)}
    mark = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8)
    note = b"Nikon\0\2\x10\0\0" + mark + _directory(notes, 8, order)
    tags = mosaic_tags("NIKON CORPORATION", model, shape, bits, compression)
    return tiff(tags | {34665: (LONG, {37500: (UNDEFINED, note)})}, data, order)


def compressed_nef(samples, bits, version=b"F0", curve=(), split_row=0, order=">", **options):
    """Returns the file, and the values that it stores, which the curve then maps."""
    initial = (300, 310, 320, 330)
    data, kept = nikon_stream(samples, bits, 2 if version == b"F0" else 0, initial, split_row)
    table = version + struct.pack(f"{order}{5 + len(curve)}H", *initial, len(curve), *curve)
    table = table.ljust(562, b"\0") + struct.pack(f"{order}H", split_row)
    return nef(data, samples.shape, bits, table=table, order=order, **options), kept


def cr2(samples, *, components=2, slices=(), margins=(0, 0), bits=14, predictor=1):
    """`slices` are their widths; `margins` are the masked columns and rows at the top left."""
    height, width = samples.shape
    parts = np.split(samples, np.cumsum(slices[:-1], dtype=int), axis=1)
    ordered = np.concatenate([part.ravel() for part in parts]).reshape(height, -1, components)
    tags = mosaic_tags("Canon", "Canon EOS 80D", samples.shape, bits, 6)
    tags[50752] = slices and (SHORT, (len(slices) - 1, slices[0], slices[-1]))
    # LibRaw knows real cameras' margins by their size, but heeds the DNG's tag in any file.
    tags[50829] = (LONG, (margins[1], margins[0], height, width))
    return tiff(tags, lossless_jpeg(ordered, bits, predictor))


def arw(data, shape, bits, compression, model="ILCE-7M3", tags=None, offsets=None):
    tags = mosaic_tags("SONY", model, shape, bits, compression) | (tags or {})
    return tiff(tags, data, offsets=offsets)


def lossless_arw(samples, tile):
    padded = np.pad(samples, [(0, -side % tile) for side in samples.shape], mode="edge")
    tiles = []
    for y in range(0, padded.shape[0], tile):
        for x in range(0, padded.shape[1], tile):
            squares = padded[y : y + tile, x : x + tile].reshape(tile // 2, 2, tile // 2, 2)
            tiles.append(lossless_jpeg(squares.swapaxes(1, 2).reshape(tile // 2, -1, 4), 14))
    sizes = [len(data) for data in tiles]

    def places(start):
        return {324: (LONG, start + np.cumsum([0, *sizes[:-1]])), 325: (LONG, sizes)}

    tags = {322: (LONG, tile), 323: (LONG, tile)}
    return arw(b"".join(tiles), samples.shape, 14, 7, tags=tags, offsets=places)


def rw2(width, height):
    """Random blocks of 14 samples in 16 bytes. No tag tells where they end."""
    data = bytearray()
    random = np.random.default_rng(1)
    for _ in range(width * height // 14):
        fields = [(random.integers(40, 200), 8), (0, 4)] * 2
        for i in range(2, 14):
            fields += [(0, 2)] * (i % 3 == 2) + [(random.integers(120, 136), 8)]
        data += int("".join(f"{value:0{size}b}" for value, size in fields), 2).to_bytes(
            16, "little"
        )
    blocks = np.frombuffer(data + bytes(-len(data) % 0x4000), np.uint8).reshape(-1, 0x4000)
    tags = {1: (UNDEFINED, b"0310"), 2: (SHORT, width), 3: (SHORT, height), 6: (SHORT, height)}
    tags |= {7: (SHORT, width), 9: (SHORT, 1), 10: (SHORT, 12), 45: (SHORT, 4)}
    tags |= {271: (ASCII, "Panasonic"), 272: (ASCII, "DMC-LX7")}
    data = np.roll(blocks, -0x2008, axis=1).tobytes()
    return tiff(tags, data, offsets=lambda start: {280: (LONG, start)}, magic=0x55)


def mrw(samples):
    """Minolta's format, which is not TIFF: packed samples follow a series of blocks."""
    height, width = samples.shape
    names = tiff(
        {271: (ASCII, "Minolta Co., Ltd."), 272: (ASCII, "DiMAGE A1")}, b"", ">", lambda _: {}
    )
    sizes = struct.pack(
        ">8s4H4BHH", b"27820001", height, width, height, width, 12, 12, 0x59, 0, 0, 1
    )
    blocks = b"".join(
        name + struct.pack(">I", len(body)) + body
        for name, body in ((b"\0PRD", sizes), (b"\0TTW", names))
    )
    return b"\0MRM" + struct.pack(">I", len(blocks)) + blocks + _plain(samples, 12, ">")


def coolscan(pixels, bits):
    tags = mosaic_tags("Nikon", "Nikon SUPER COOLSCAN 5000 ED", pixels.shape, [bits] * 3, 1)
    tags |= {262: (SHORT, 2), 277: (SHORT, 3), 305: (ASCII, "Nikon Scan 4.0.2 W")}
    return tiff(tags | {33421: None, 33422: None}, pixels.astype(f"<u{bits // 8}").tobytes())
