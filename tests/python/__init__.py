"""A package, so that `conftest` still means that of tests/cli."""
