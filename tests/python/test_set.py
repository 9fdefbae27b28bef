"""Changing a plan's options."""

import json

import imform
import numpy as np
import pytest

pytestmark = pytest.mark.unsanitized


@pytest.fixture
def presets(tmp_path):
    for name, options in {"a": {"exposure": 1, "sharpen": 0}, "b": {"exposure": -1}}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(options))
    return tmp_path / "a.json", tmp_path / "b.json"


@pytest.fixture
def gives(mosaic, camera):
    """Whether a plan gives the picture of these options."""
    return lambda plan, **options: np.array_equal(
        plan(mosaic), imform.develop(mosaic, **camera, **options)
    )


def test_a_preset_wins_over_earlier_calls_but_not_over_its_own(camera, gives, presets):
    plan = imform.Developer(**camera, exposure=0.5, preset=presets[0])
    assert gives(plan, exposure=0.5, sharpen=0)
    plan.set(preset=presets[1])
    assert gives(plan, exposure=-1, sharpen=0)
    plan.set(preset=presets[::-1])
    assert gives(plan, exposure=1, sharpen=0)
    plan.set(preset=None)
    assert gives(plan)


def test_a_set_that_raises_changes_nothing(camera, gives, presets, tmp_path):
    plan = imform.Developer(**camera)
    for wrong in ({"tone": "loud"}, {"preset": "absent.json"}, {"save_preset": presets[0]}):
        with pytest.raises(imform.UsageError):
            plan.set(exposure=2, **wrong)
        assert gives(plan)


def test_none_clears_an_option(mosaic, camera, gives):
    plan = imform.Developer(**camera, crop=(0, 0, 20, 20), dark_frame=mosaic * 0 + 70)
    plan.set(crop=None)
    assert gives(plan, dark_frame=mosaic * 0 + 70)
    plan.set(dark_frame=None)
    assert gives(plan)
    with pytest.raises(imform.UsageError, match="did you mean"):
        plan.set(exposur=None)


def test_a_repeatable_option_is_replaced(mosaic, camera, tmp_path):
    plan = imform.Developer(**camera, report=tmp_path / "a.json")
    plan.set(report=tmp_path / "b.json")
    plan(mosaic)
    assert [path.name for path in tmp_path.iterdir()] == ["b.json"]


@pytest.mark.parametrize("kind", [np.array, list, tuple])
def test_frequencies_must_be_as_many_as_the_samples(samples, radar, kind):
    frequencies = 1e10 + 1e7 * np.arange(48)
    expected = imform.backproject(samples, **radar)
    found = imform.backproject(samples, **{**radar, "freq": kind(frequencies)})
    assert np.allclose(found, expected, atol=1e-5)
    with pytest.raises(imform.InputError, match="24 frequencies, but a pulse has 48"):
        imform.backproject(samples, **{**radar, "freq": kind(frequencies[:24])})
    first_and_step = imform.backproject(samples, **{**radar, "freq": kind([1e10, 1e7])})
    assert np.array_equal(first_and_step, expected)
