"""Sorts the tests into the quick group and the slow one, and shares them out between processes.

A test is `slow` if it is marked so, runs on PostgreSQL, or uses one of `SLOW_FIXTURES`, directly
or through another fixture. The rest need only Python and the one shared service on SQLite.
"""

import gc

import pytest

# Imports make millions of lasting objects, which the collector would walk again and again.
gc.set_threshold(50_000)

SLOW_FIXTURES = {"new_service", "program"}


@pytest.hookimpl(tryfirst=True)  # before `-m` and xdist read the marks
def pytest_collection_modifyitems(config, items):
    items[:] = [
        item
        for item in items
        if not (backend_of(item) == "postgres" and item.get_closest_marker("one_backend"))
    ]
    for item in items:
        if backend_of(item) == "postgres" or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")
        if config.getoption("loadgroup", False):
            item.add_marker(pytest.mark.xdist_group(group_of(item)))


def backend_of(item):
    return item.callspec.params.get("backend") if hasattr(item, "callspec") else None


def group_of(item):
    """Tests that share a service, or a file's fixtures, run in one process, which makes it once."""
    if "browser" in item.fixturenames:
        return "browser"
    return backend_of(item) or f"{item.path.parent.name}.{item.path.stem}"
