"""What --denoise gains, in PSNR of the sRGB picture, on photographs with simulated sensor noise.

    python tests/bench/camera_denoise.py build/imform PICTURE.png... [-- OPTIONS]

It needs the packages in tests/requirements.txt.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from dng import mosaic, write_dng

GAINS = np.array([2, 1, 1.5])
AMOUNTS = (0, 0.5, 1, 2)
ELECTRONS = (10000, 2500, 400)  # at the white level
READ_NOISE = 3  # electrons


def psnrs(program, picture, electrons, folder, extra):
    truth = np.asarray(Image.open(picture).convert("RGB")) / 255
    linear = np.where(truth < 0.04045, truth / 12.92, ((truth + 0.055) / 1.055) ** 2.4)
    random = np.random.default_rng(0)
    counted = random.normal(random.poisson(mosaic(linear / GAINS) * electrons), READ_NOISE)
    samples = (512 + 15000 * counted / electrons).clip(0, 15512).round()
    raw = write_dng(folder / "noisy.dng", samples, black=512, white=15512, gains=GAINS)
    for amount in AMOUNTS:
        options = ["--neutral", "--denoise", str(amount), "--overwrite", "--quiet", *extra]
        subprocess.run([program, "raw", raw, "-o", folder / "out.tif", *options], check=True)
        yield -10 * np.log10(np.mean((tifffile.imread(folder / "out.tif") / 65535 - truth) ** 2))


def main(program, *words):
    split = words.index("--") if "--" in words else len(words)
    pictures, extra = words[:split], words[split + 1 :]
    print("| Electrons at white |", " | ".join(f"`--denoise {a}`" for a in AMOUNTS), "|")
    print("|---" * (1 + len(AMOUNTS)) + "|")
    with tempfile.TemporaryDirectory() as folder:
        for electrons in ELECTRONS:
            table = [
                list(psnrs(program, path, electrons, Path(folder), extra)) for path in pictures
            ]
            print(f"| {electrons:,} |", " | ".join(f"{db:.1f}" for db in np.mean(table, 0)), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
