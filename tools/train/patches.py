"""Gathers the most instructive patches of some photographs on sheets, for train.py.

    python tools/train/patches.py SHEETS FOLDER[:SHRINK]... [--count N]

Most of a photograph is smooth, and any method gets that right. SHRINK divides a folder's pictures
in size, which hides their own demosaicing and compression.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SIDE = 128  # of a patch, in pixels
SHEET = 8  # patches along a side of a sheet
SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff"}


def pictures_in(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES)
    if not paths:
        raise SystemExit(f"{folder} holds no PNG, JPEG, WebP or TIFF picture")
    return paths


def cut(path: Path, shrink: float = 1) -> NDArray[np.uint8]:
    """All whole patches of a picture, as [patch][y][x][colour]."""
    with Image.open(path) as file:
        size = round(file.width / shrink), round(file.height / shrink)
        file.draft("RGB", size)
        pixels = np.asarray(file.convert("RGB").resize(size, Image.Resampling.LANCZOS))
    rows, columns = size[1] // SIDE, size[0] // SIDE
    grid = pixels[: rows * SIDE, : columns * SIDE].reshape(rows, SIDE, columns, SIDE, 3)
    return grid.swapaxes(1, 2).reshape(-1, SIDE, SIDE, 3)


def difficulty(patches: NDArray[np.uint8]) -> NDArray[np.float64]:
    """How much a mosaic confuses: the finest detail in brightness, and in colour."""
    rows = patches[:, ::4].astype(np.float32)
    columns = patches[:, :, ::4].swapaxes(1, 2).astype(np.float32)
    finest = np.diff(np.concatenate([rows, columns], 1), 3, axis=2)
    green = finest[..., 1:2]
    energy = (green**2).mean((1, 2, 3)) + 6 * ((finest[..., ::2] - green) ** 2).mean((1, 2, 3))
    return np.asarray(np.sqrt(energy), np.float64)


def draw(path: Path, shrink: float, random: np.random.Generator) -> list[tuple[float, bytes]]:
    """A picture's patches, each with its rank: hard ones, from many pictures, tend to be first."""
    patches = cut(path, shrink)
    weights = difficulty(patches) ** 1.5 + 1e-3
    weights /= np.sqrt(weights.sum())
    ranks = random.exponential(size=len(patches)) / weights
    return [(ranks[i], patches[i].tobytes()) for i in np.argsort(ranks)[:40]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheets", type=Path)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--count", type=int, default=1024)
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    drawn = []
    for source in arguments.folders:
        folder, _, shrink = source.partition(":")
        for path in pictures_in(Path(folder)):
            drawn += draw(path, float(shrink or 1), random)
    chosen = [patch for _, patch in sorted(drawn)[: arguments.count]]
    arguments.sheets.mkdir(parents=True, exist_ok=True)
    for n in range(len(chosen) // SHEET**2):
        data = np.frombuffer(b"".join(chosen[n * SHEET**2 : (n + 1) * SHEET**2]), np.uint8)
        sheet = data.reshape(SHEET, SHEET, SIDE, SIDE, 3).swapaxes(1, 2)
        picture = Image.fromarray(sheet.reshape(SHEET * SIDE, SHEET * SIDE, 3))
        picture.save(arguments.sheets / f"{n:03}.webp", lossless=True, method=2, quality=30)


if __name__ == "__main__":
    main()
