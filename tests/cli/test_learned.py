"""--demosaic learned, alone and with --denoise, and the noise estimate that guides it.

`pytest -sv -k table` prints its figures in docs/demosaic.md.
"""

import json

import numpy as np
import pytest
from dng import FLOAT, XTRANS, gain_map, mosaic
from test_demosaic import photograph, psnr, scene, true_colours

pytestmark = pytest.mark.unsanitized
LEARNED = ("--demosaic", "learned")
GAINS = np.array([2, 1, 1.5])
LEVELS = {"black": 512, "white": 15512, "gains": GAINS}
NOISE_PROFILE = 51041


def exposed(light, electrons, cfa="RGGB", shading=1):
    """The samples of a sensor with this many electrons at white, and 3 of read noise."""
    random = np.random.default_rng(0)
    counted = random.normal(random.poisson(mosaic(light / GAINS, cfa) / shading * electrons), 3)
    return (512 + 15000 * counted / electrons).clip(0, 15512).round()


def profile(electrons):
    return {NOISE_PROFILE: (FLOAT, [1 / electrons, (3 / electrons) ** 2])}


def light_of(studio, samples, *options, **file):
    """Linear light, which may lie below zero."""
    options = ("--neutral", "--tone", "linear", "--depth", 32, *options)
    return studio.develop(samples, *options, **LEVELS, **file)


def noise_of(studio, samples, **file):
    studio.measure(samples, "--denoise", 1, "--report", "report.json", **LEVELS, **file)
    return json.loads((studio.folder / "report.json").read_text())["files"][0]["noise"]


def to_linear(srgb):
    return np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


@pytest.mark.parametrize(("prefix", "least"), [("kodim", 42.0), ("mcm", 38.2)])
def test_table_for_clean_pictures(studio, real_data, prefix, least):
    scores = []
    for truth in true_colours(real_data, prefix):
        path = photograph(studio.folder / "a.dng", truth, "RGGB")
        found = studio.develop_file(path, "--neutral", "--tone", "linear", *LEARNED)
        scores.append(psnr(found, truth))
    print(f"learned {np.mean(scores):.2f}")
    assert np.mean(scores) >= least


@pytest.mark.parametrize(("electrons", "least"), [(10000, 39.3), (2500, 37.5), (400, 33.1)])
def test_table_for_noisy_pictures(studio, real_data, electrons, least):
    scores = []
    for truth in true_colours(real_data, "kodim"):
        samples = exposed(to_linear(truth), electrons)
        found = studio.develop(samples, "--neutral", "--denoise", 1, *LEARNED, **LEVELS)
        scores.append(-10 * np.log10(np.mean((found / 65535 - truth) ** 2)))
    print(f"learned {np.mean(scores):.2f}")
    assert np.mean(scores) >= least


@pytest.mark.parametrize(("electrons", "amount"), [(10**6, 0), (1000, 1)])
def test_it_beats_best_on_a_linear_scene(studio, electrons, amount):
    truth = scene()
    samples = exposed(truth, electrons, "GBRG")
    options = ("--denoise", amount, "--demosaic")
    best, learned = (
        psnr(studio.measure(samples, *options, method, cfa="GBRG", **LEVELS), truth)
        for method in ("best", "learned")
    )
    assert learned > best + 1


@pytest.mark.parametrize("cfa", ["RGGB", "GRBG", "GBRG", "BGGR"])
@pytest.mark.parametrize("amount", [0, 1])
def test_a_flat_colour_is_exact_up_to_the_borders(studio, cfa, amount):
    colour = np.array([0.8, 0.002, 0.3])
    samples = 512 + 15000 * mosaic(np.full((23, 37, 3), colour / GAINS), cfa)
    options = ("--denoise", amount, *LEARNED)
    found = light_of(studio, samples.round(), *options, cfa=cfa, tags=profile(100))
    assert np.abs(found - colour).max() < 1e-4


@pytest.mark.parametrize("colour", [(0, 0, 0), (0.02, 0.02, 0.02), (0.3, 0.05, 0.01), (0.4,) * 3])
def test_noise_keeps_its_mean_and_grows_no_texture(studio, colour):
    samples = exposed(np.full((256, 256, 3), colour), 1000)
    deviation = np.sqrt(np.array(colour) * GAINS * 1000 + (3 * GAINS) ** 2) / 1000
    plain = light_of(studio, samples, *LEARNED) - colour
    smooth = light_of(studio, samples, "--denoise", 1, *LEARNED) - colour
    for error in plain, smooth:
        assert np.all(np.abs(error.mean((0, 1))) < 0.06 * deviation)
    assert np.all(plain.std((0, 1)) < 1.1 * deviation.max())
    assert np.all(smooth.std((0, 1)) < 0.2 * deviation.max())
    assert np.abs(smooth[8:-8, 8:-8]).max() < deviation.max()


def test_the_amount_sets_how_much_noise_goes(studio):
    samples = exposed(np.full((96, 96, 3), 0.2), 1000)
    left = [light_of(studio, samples, "--denoise", a, *LEARNED).std() for a in (0, 0.4, 0.7, 1)]
    assert left == sorted(left, reverse=True)


def test_corners_that_shading_has_brightened_are_denoised_too(studio):
    shading = np.linspace(1, 5, 192)
    samples = exposed(np.full((96, 192, 3), 0.1), 2000, shading=shading)
    opcodes = [gain_map(np.array([[1.0, 5.0]] * 2), (0, 0, 96, 192))]
    plain, smooth = (
        light_of(studio, samples, "--denoise", amount, *LEARNED, opcodes2=opcodes)
        for amount in (0, 1)
    )
    assert smooth[:, 150:].std() < 0.25 * plain[:, 150:].std()


def test_the_files_noise_profile_is_used(studio):
    samples = exposed(np.full((64, 64, 3), 0.2), 1000)
    terms = [1e-3, 1e-6, 2e-3, 2e-6, 3e-3, 3e-6]
    noise = noise_of(studio, samples, tags={NOISE_PROFILE: (FLOAT, terms)})
    assert noise["from"] == "file"
    assert [c[term] for c in noise["colours"] for term in ("shot", "read")] == pytest.approx(terms)
    told, misled = (
        light_of(studio, samples, "--denoise", 1, *LEARNED, tags=profile(electrons)).std()
        for electrons in (1000, 100000)
    )
    assert told < misled / 3


@pytest.mark.parametrize("terms", [[1e-3], [-1e-3, 0], [np.nan, 0], [5, 1], [0, 0]])
def test_a_senseless_noise_profile_gives_way_to_the_measurement(studio, terms):
    samples = exposed(np.full((64, 64, 3), 0.2), 1000)
    assert noise_of(studio, samples, tags={NOISE_PROFILE: (FLOAT, terms)})["from"] == "measured"


def foliage(size=384):
    """Detail everywhere and at every scale, as a lens passes it."""
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(size)] * 2))
    spectrum = np.fft.fft2(np.random.default_rng(4).normal(size=(size, size)))
    detail = np.fft.ifft2(spectrum * np.exp(-((frequency / 0.25) ** 2)) / (frequency + 0.03)).real
    return (0.15 * np.exp(0.4 * detail / detail.std()))[..., None] * [0.7, 1, 0.5]


@pytest.mark.parametrize("cfa", ["GRBG", XTRANS], ids=["bayer", "xtrans"])
@pytest.mark.parametrize("electrons", [400, 4000])
def test_foliage_is_not_taken_for_noise(studio, cfa, electrons):
    found = noise_of(studio, exposed(foliage(), electrons, cfa), cfa=cfa)["colours"][1]
    ratio = (found["shot"] * 0.07 + found["read"]) / (0.07 / electrons + (3 / electrons) ** 2)
    assert np.sqrt(ratio) == pytest.approx(1, abs=0.25)


def test_a_small_memory_changes_nothing(studio):
    samples = exposed(scene(150, 200), 1000)
    options = ("--denoise", 1, *LEARNED)
    whole = light_of(studio, samples, *options)
    assert np.array_equal(light_of(studio, samples, *options, "--memory", "4M"), whole)


def test_verify_passes(studio):
    studio.develop(exposed(scene(), 1000), "--denoise", 1, *LEARNED, "--verify", **LEVELS)


def test_other_sensors_are_developed_as_with_best_and_say_so(studio):
    samples = exposed(scene(48, 54), 1000, XTRANS)
    options = ("--denoise", 1, "--demosaic")
    best = light_of(studio, samples, *options, "best", cfa=XTRANS)
    assert np.array_equal(light_of(studio, samples, *options, "learned", cfa=XTRANS), best)
    assert "Bayer sensors" in studio.said
