"""Encodes JPEG XL for tests, with the system's libjxl."""

import ctypes
import ctypes.util
import functools
import struct

import numpy as np

EFFORT, FLOAT_SAMPLES = 0, 0
COLOUR_ENCODING_BYTES = BASIC_INFO_BYTES = 512  # more than any version's structs


@functools.cache
def _library():
    jxl = ctypes.CDLL(ctypes.util.find_library("jxl"))
    jxl.JxlEncoderCreate.restype = jxl.JxlEncoderFrameSettingsCreate.restype = ctypes.c_void_p
    return jxl


def _basic_info(jxl, shape, bits, floating, lossless):
    info = ctypes.create_string_buffer(BASIC_INFO_BYTES)
    jxl.JxlEncoderInitBasicInfo(info)
    exponent = {16: 5, 32: 8}[bits] if floating else 0
    struct.pack_into("4I", info, 4, shape[1], shape[0], bits, exponent)
    struct.pack_into("I", info, 36, lossless)  # uses_original_profile
    struct.pack_into("I", info, 52, shape[2])  # num_color_channels
    return info


def encode(samples, bits, lossless=True):
    """[y, x, channel] of floats, or of integers with so many bits."""
    jxl, floating = _library(), samples.dtype.kind == "f"
    values = np.ascontiguousarray(samples if floating else samples / (2**bits - 1), np.float32)
    encoder = ctypes.c_void_p(jxl.JxlEncoderCreate(None))
    colours = ctypes.create_string_buffer(COLOUR_ENCODING_BYTES)
    jxl.JxlColorEncodingSetToLinearSRGB(colours, samples.shape[2] == 1)
    info = _basic_info(jxl, samples.shape, bits, floating, lossless)
    assert jxl.JxlEncoderSetBasicInfo(encoder, info) == 0
    assert jxl.JxlEncoderSetColorEncoding(encoder, colours) == 0
    settings = ctypes.c_void_p(jxl.JxlEncoderFrameSettingsCreate(encoder, None))
    jxl.JxlEncoderSetFrameLossless(settings, lossless)
    jxl.JxlEncoderFrameSettingsSetOption(settings, EFFORT, ctypes.c_int64(2))
    layout = struct.pack("3IN", samples.shape[2], FLOAT_SAMPLES, 0, 0)
    size = ctypes.c_size_t(values.nbytes)
    assert jxl.JxlEncoderAddImageFrame(settings, layout, values.tobytes(), size) == 0
    jxl.JxlEncoderCloseInput(encoder)
    stream = ctypes.create_string_buffer(2 * values.nbytes + 4096)
    end, room = ctypes.c_void_p(ctypes.addressof(stream)), ctypes.c_size_t(len(stream))
    assert jxl.JxlEncoderProcessOutput(encoder, ctypes.byref(end), ctypes.byref(room)) == 0
    jxl.JxlEncoderDestroy(encoder)
    return stream.raw[: len(stream) - room.value]
