import numpy as np
import pytest

C = 299792458.0


@pytest.mark.parametrize("accuracy", [45, 70])
def test_accuracy_holds_in_the_dark_beside_a_bright_target(imform, tmp_path, device, accuracy):
    """There the image cancels across the pulses, but the interpolator's errors do not."""
    count, step = 1024, 600e6 / 1024
    frequencies = 9.3e9 + step * np.arange(count)
    angles = np.linspace(-0.03, 0.03, count)
    antennas = 1e4 * np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)

    def echo(point):
        ranges = np.linalg.norm(antennas - point, axis=1) - 1e4
        return np.exp(-4j * np.pi * np.outer(ranges, frequencies) / C)

    samples = echo([0, 20, 0]).astype(np.complex64)
    taper = np.outer(np.hanning(count), np.hanning(count))
    voxels = [[0, y, 0] for y in (10, 16, 26.667, 40)]
    np.save(tmp_path / "s.npy", samples)
    np.save(tmp_path / "p.npy", antennas)
    np.save(tmp_path / "v.npy", np.array(voxels, float))
    imform(
        *("sar", "s.npy", "--positions", "p.npy", "--freq", f"9.3e9:{step}", "--voxels", "v.npy"),
        *("--ref-range", "origin", "--window", "hann", "--accuracy", accuracy),
        *("--device", device, "-o", "image.npy"),
    )
    truth = np.array([np.vdot(echo(voxel), taper * samples) for voxel in voxels]) / taper.sum()
    incoherent = len(voxels) * np.sum(taper**2) / taper.sum() ** 2
    assert np.sum(np.abs(truth) ** 2) < incoherent
    error = np.sum(np.abs(np.load(tmp_path / "image.npy") - truth) ** 2)
    assert 10 * np.log10(error / incoherent) <= -accuracy
