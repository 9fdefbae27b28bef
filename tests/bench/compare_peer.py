"""Times `imform compare` against ImageMagick's `compare -metric PSNR` on a 24-megapixel pair."""

import shutil
import sys

from measure import Command, Cost, argument_parser, make_input, measure, median, work_folder


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    if not shutil.which("compare"):
        sys.exit("ImageMagick is not installed")

    def cost(command: Command) -> Cost:
        return median([measure(command, status=1) for _ in range(options.repeats)], "wall_s")

    print(f"{'format':8}{'program':18}{'wall s':>8}{'user s':>8}{'wall, of the peer':>19}")
    with work_folder(options.folder) as folder:
        source = make_input(options.imform, folder / "in.dng", "6000x4000")
        for extension in ("png", "tif", "jpg"):
            pair = [folder / f"{name}.{extension}" for name in "ab"]
            for path, exposure in zip(pair, ("0", "0.1"), strict=True):
                measure([options.imform, "raw", source, "-o", path, "--exposure", exposure])
            peer = cost(["compare", "-metric", "PSNR", *pair, "null:"])
            costs = {"ImageMagick": peer}
            for metrics in ("basic", "all"):
                command = [options.imform, "compare", *pair, "--metrics", metrics]
                costs[f"imform, {metrics}"] = cost(command)
            for name, own in costs.items():
                share = own.wall_s / peer.wall_s
                print(f"{extension:8}{name:18}{own.wall_s:8.2f}{own.user_s:8.2f}{share:19.2f}")


if __name__ == "__main__":
    main()
