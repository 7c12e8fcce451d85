import functools
import os
import subprocess
import tempfile

import pytest

pytest.register_assert_rewrite("support")

from support.needs import machine_lacks, need_root  # noqa: E402
from support.product import NOBODY, Product, Workplace  # noqa: E402


@pytest.fixture(scope="session")
def product():
    with tempfile.TemporaryDirectory(prefix="pcshim-product.") as folder:
        yield Product(folder)


@functools.cache
def may_count(product, uid):
    return subprocess.run(product.subject("may_count.c"), user=uid).returncode == 0


def workplace(request, product, uid):
    """Debian's own kernels and most containers deny perf_event until told otherwise."""
    if not request.node.get_closest_marker("no_counters") and not may_count(product, uid):
        machine_lacks("perf_event for this user; 'build/pcshim doctor' gives the cure")
    place = Workplace(product, tempfile.mkdtemp(prefix="pcshim-test."), uid)
    yield place
    place.close()


@pytest.fixture
def here(request, product):
    """A workplace for the user who runs the tests."""
    yield from workplace(request, product, None)


@pytest.fixture
def unprivileged(request, product):
    yield from workplace(request, product, NOBODY if os.geteuid() == 0 else None)


@pytest.fixture(params=["root", "unprivileged"])
def anyone(request):
    """Runs the test twice: as root, and without privilege."""
    if request.param == "root":
        need_root()
    return request.getfixturevalue("here" if request.param == "root" else "unprivileged")
