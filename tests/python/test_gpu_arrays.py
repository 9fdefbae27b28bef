"""PyTorch's and CuPy's arrays. Each test is skipped without its library or a GPU.

With IMFORM_REQUIRE=gpu, those for PyTorch fail instead.
"""

import importlib
import os
import weakref
from types import SimpleNamespace

import imform
import numpy as np
import pytest
from imform import _dlpack
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.unsanitized


def pytorch_kit():
    torch = importlib.import_module("torch")
    torch.zeros(1, device="cuda")
    return SimpleNamespace(
        kind=torch.Tensor,
        put=lambda array: torch.from_numpy(np.ascontiguousarray(array)).cuda(),
        get=lambda tensor: tensor.cpu().numpy(),
        side_stream=lambda: torch.cuda.stream(torch.cuda.Stream()),
    )


def cupy_kit():
    cupy = importlib.import_module("cupy")
    cupy.zeros(1)
    return SimpleNamespace(
        kind=cupy.ndarray,
        put=cupy.asarray,
        get=cupy.asnumpy,
        side_stream=lambda: cupy.cuda.Stream(non_blocking=True),
    )


@pytest.fixture(params=[pytorch_kit, cupy_kit], ids=["pytorch", "cupy"])
def kit(request):
    try:
        return request.param()
    except (ImportError, RuntimeError, AssertionError) as error:
        if request.param is pytorch_kit and "gpu" in os.environ.get("IMFORM_REQUIRE", ""):
            raise
        pytest.skip(f"no GPU arrays: {error}")


def rows(plan):
    return {(row["name"], row["device"]) for row in plan.report["files"][0]["stages"]}


def stayed_on_the_gpu(plan):
    on_cpu = {name for name, device in rows(plan) if device == "cpu"}
    return not on_cpu and "through the host" not in plan.timings


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16", "int32", "float32", "float64"])
def test_a_mosaic_stays_on_the_gpu(kit, mosaic, camera, dtype):
    mosaic = np.tile(mosaic, (9, 7)).astype(dtype)
    camera |= {"white": 255} if dtype == "uint8" else {}
    plan = imform.Developer(**camera)
    for frame in (mosaic[::-1], mosaic):
        picture = plan(kit.put(frame))
        assert isinstance(picture, kit.kind)
        assert_array_equal(kit.get(picture), imform.develop(frame, device="gpu", **camera))
    assert stayed_on_the_gpu(plan)
    assert ("gpu-start", "gpu") not in rows(plan)


@pytest.mark.parametrize(
    "changes",
    [
        {"depth": 32, "memory": "2M"},
        {"depth": 16, "demosaic": "best"},
        {"wb": "auto", "denoise": 1},
        {"device": "cpu"},
        {"device": "gpu,sharpen=cpu"},
        {"dark_frame": np.full((280, 376), 70, "u2")},
    ],
    ids=lambda changes: "+".join(changes),
)
def test_camera_options(kit, mosaic, camera, changes):
    mosaic = np.tile(mosaic, (4, 4)).astype(np.int16)
    expected = imform.develop(mosaic, **camera | {"device": "gpu"} | changes)
    plan = imform.Developer(**camera | changes)
    plan(kit.put(mosaic[::-1]))
    assert_array_equal(kit.get(plan(kit.put(mosaic.T).T)), expected)


@pytest.mark.parametrize(
    "changes", [{}, {"pulses": (5, 60), "accuracy": 100}], ids=["plain", "selected"]
)
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_samples_stay_on_the_gpu(kit, samples, radar, dtype, changes):
    radar |= changes
    plan = imform.Backprojector(**radar | {"positions": kit.put(radar["positions"])})
    for frame in (samples[::-1] * 2j, samples):
        image = plan(kit.put(frame.conj().astype(dtype)).conj())
        assert isinstance(image, kit.kind)
        assert_array_equal(kit.get(image), imform.backproject(frame, device="gpu", **radar))
    assert stayed_on_the_gpu(plan)
    assert ("gpu-start", "gpu") not in rows(plan)


@pytest.mark.parametrize(
    "changes",
    [
        {"memory": "1M", "x": (-2, 2, 0.01), "y": (-1, 1, 0.01)},
        {"method": "factorized"},
        {"background": "mean"},
        {"autofocus": True},
        {"device": "cpu"},
        {"device": "gpu,compress=cpu"},
        {"device": "gpu,backproject=cpu"},
    ],
    ids=lambda changes: "+".join(changes),
)
def test_radar_options(kit, samples, radar, changes):
    expected = imform.backproject(samples, **radar | {"device": "gpu"} | changes)
    plan = imform.Backprojector(**radar | changes)
    plan(kit.put(samples * 2j))
    assert_array_equal(kit.get(plan(kit.put(samples))), expected)


def test_the_result_may_cross_over(kit, mosaic, camera):
    expected = imform.develop(mosaic, device="gpu", **camera)
    on_gpu, on_host = kit.put(np.zeros_like(expected)), np.zeros_like(expected)
    assert imform.develop(mosaic, out=on_gpu, **camera) is on_gpu
    imform.develop(kit.put(mosaic.astype("i2")), out=on_host, **camera)
    assert_array_equal([kit.get(on_gpu), on_host], [expected, expected])


def test_bad_values_are_found_on_the_gpu(kit, mosaic, camera, samples, radar):
    with pytest.warns(imform.ImformWarning, match=f"no sample is above {mosaic.max()}"):
        imform.develop(kit.put(mosaic.astype("i2")), **camera | {"white": None})
    with pytest.warns(imform.ImformWarning, match="the image is blank"):
        imform.backproject(kit.put(samples * 0), **radar)
    mosaic = mosaic.astype("f4")
    mosaic[-1, -1], samples[-1, -1] = np.nan, complex(0, -np.inf)
    with pytest.warns(imform.ImformWarning, match="1 of its samples"):
        imform.develop(kit.put(mosaic), **camera)
    with pytest.warns(imform.ImformWarning, match="1 of 3072 samples"):
        assert np.isfinite(kit.get(imform.backproject(kit.put(samples), **radar))).all()


def test_work_on_the_callers_stream_is_awaited(kit, samples, radar):
    plan = imform.Backprojector(**radar)
    expected = kit.get(plan(kit.put(samples)))
    with kit.side_stream():
        late, source = kit.put(samples * 0), kit.put(samples)
        ballast = kit.put(np.zeros((4096, 4096), "f4"))
        for _ in range(30):
            ballast = ballast @ ballast
        late += source
        assert_array_equal(kit.get(plan(late)), expected)


class Stranger:
    """A NumPy array that claims to be on a GPU."""

    def __init__(self, array, device=(2, 99)):
        self.array, self.dtype, self.device = array, array.dtype, device

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, stream):
        assert stream == 1
        return self.array.__dlpack__()


def test_a_capsule_is_read_and_released():
    array = np.zeros((5, 6, 7), np.complex64)[1:, :, ::2]
    found = _dlpack.export(Stranger(array))
    assert found[1:] == (array.ctypes.data, "complex64", array.shape, array.strides)
    reference = weakref.ref(array)
    del array
    assert reference() is not None
    del found
    assert reference() is None


def test_an_unusable_device_is_named(mosaic, camera):
    with pytest.raises(imform.DeviceError, match="GPU 99"):
        imform.develop(Stranger(mosaic), **camera)
    with pytest.raises(imform.UsageError, match="on GPU 99, but the job runs on GPU 0"):
        imform.develop(Stranger(mosaic), device="gpu:0", **camera)
    with pytest.raises(imform.UsageError, match="NVIDIA"):
        imform.develop(Stranger(mosaic, (10, 0)), **camera)
