import functools
import os
import signal
import tempfile
import time
from collections import Counter

import pytest

pytest.register_assert_rewrite("support")

from support import stand_ins  # noqa: E402
from support.needs import need_counters, need_root  # noqa: E402
from support.product import BUILD, NOBODY, Product, Workplace  # noqa: E402


def pytest_configure():
    """Under nohup or in a script's background job, the programs would inherit ignored signals.
    A handler that does nothing ignores them here, and exec turns it into the default."""
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """On the disk before the test starts, so that it is known even if it takes the machine down."""
    with open(BUILD / "tests-started.log", "a") as log:
        print(time.strftime("%FT%T"), item.nodeid, file=log, flush=True)
        os.fsync(log.fileno())


@pytest.fixture(scope="session")
def product():
    with tempfile.TemporaryDirectory(prefix="pcshim-product.") as folder:
        yield Product(folder)


@pytest.fixture
def work(product):
    return product.subject("known_work.c")


def workplace(request, product, uid):
    if not request.node.get_closest_marker("no_counters"):
        need_counters(product, uid)
    place = Workplace(product, tempfile.mkdtemp(prefix="pcshim-test."), uid,
                      sanitized=bool(request.node.get_closest_marker("sanitized")))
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


@pytest.fixture(scope="module")
def stand_in(request, tmp_path_factory):
    """stand_in("zen") is the Guest in which this module's script has run: see tests/vm/x86/README.md."""
    modules = {item.path.stem: item.module for item in request.session.items
               if "stand_in" in item.fixturenames}
    folder = tmp_path_factory.getbasetemp()
    if hasattr(request.config, "workerinput"):  # the workers' folders lie in one
        folder = folder.parent
    return functools.cache(lambda machine: stand_ins.results(machine, request.path.stem, modules, folder))


def pytest_terminal_summary(terminalreporter):
    """One line for each reason, where pytest's own list has one for each test."""
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ")
                      for report in terminalreporter.stats.get("skipped", []))
    for reason, count in sorted(reasons.items()):
        terminalreporter.write_line(f"SKIPPED {count}: {reason}")
