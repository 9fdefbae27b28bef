"""Lensfun's own results, through its C interface."""

import ctypes
import ctypes.util

import numpy as np

TCA, VIGNETTING, DISTORTION, SCALE = 1, 2, 8, 32
FLOATS, RECTILINEAR, GREY = 3, 1, 3
POINTER, FLOAT = ctypes.c_void_p, ctypes.c_float


def corrections(camera, lens, crop_factor, focal, aperture, width, height):
    """Where each pixel's colours come from, as [y, x, colour, axis], and each sample's gain."""
    library = ctypes.CDLL(ctypes.util.find_library("lensfun"))
    library.lf_db_new.restype = library.lf_modifier_new.restype = POINTER
    library.lf_db_find_cameras_ext.restype = ctypes.POINTER(POINTER)
    library.lf_db_find_lenses_hd.restype = ctypes.POINTER(POINTER)
    database = POINTER(library.lf_db_new())
    assert library.lf_db_load(database) == 0
    body = POINTER(library.lf_db_find_cameras_ext(database, None, camera.encode(), 0)[0])
    glass = POINTER(library.lf_db_find_lenses_hd(database, body, None, lens.encode(), 0)[0])
    modifier = POINTER(library.lf_modifier_new(glass, FLOAT(crop_factor), width, height))
    wanted = TCA | VIGNETTING | DISTORTION | SCALE
    settings = map(FLOAT, (focal, aperture, 1000, 0))
    found = library.lf_modifier_initialize(
        modifier, glass, FLOATS, *settings, RECTILINEAR, wanted, 0
    )
    assert found | SCALE == wanted
    places, gains = np.zeros((height, width, 3, 2), "f4"), np.ones((height, width), "f4")
    whole = (FLOAT(0), FLOAT(0), width, height)
    library.lf_modifier_apply_subpixel_geometry_distortion(
        modifier, *whole, POINTER(places.ctypes.data)
    )
    library.lf_modifier_apply_color_modification(
        modifier, POINTER(gains.ctypes.data), *whole, GREY, 4 * width
    )
    library.lf_modifier_destroy(modifier)
    library.lf_db_destroy(database)
    return places, gains
