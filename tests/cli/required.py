"""Skipping a test for want of something that IMFORM_REQUIRE may demand."""

import os

import pytest


def skip_without(need, reason):
    if need in os.environ.get("IMFORM_REQUIRE", ""):
        pytest.fail(f"IMFORM_REQUIRE names {need}, but {reason}")
    pytest.skip(reason)
