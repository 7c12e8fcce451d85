import os
import tempfile

import pytest

pytest.register_assert_rewrite("support")

from support.needs import need_root  # noqa: E402
from support.product import NOBODY, Product, Workplace  # noqa: E402


@pytest.fixture(scope="session")
def product():
    with tempfile.TemporaryDirectory(prefix="pcshim-product.") as folder:
        yield Product(folder)


def workplace(product, uid):
    place = Workplace(product, tempfile.mkdtemp(prefix="pcshim-test."), uid)
    yield place
    place.close()


@pytest.fixture
def here(product):
    """A workplace for the user who runs the tests."""
    yield from workplace(product, None)


@pytest.fixture
def unprivileged(product):
    yield from workplace(product, NOBODY if os.geteuid() == 0 else None)


@pytest.fixture(params=["root", "unprivileged"])
def anyone(request):
    """Runs the test twice: as root, and without privilege."""
    if request.param == "root":
        need_root()
    return request.getfixturevalue("here" if request.param == "root" else "unprivileged")
