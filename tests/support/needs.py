"""The two reasons for a skip. CI installs every package, so there only the second may occur."""
import functools
import os
import shutil
import subprocess

import pytest

# The long forms take minutes, and some provoke the kernel: run them on a machine that may go down.
FULL = bool(os.environ.get("PCSHIM_TEST_FULL"))


def lacks_package(package):
    message = f"needs the Debian package {package}"
    if os.environ.get("PCSHIM_TEST_STRICT"):
        pytest.fail(message)
    pytest.skip(message)


def machine_lacks(what):
    """For what no package can supply: a PMU, RAPL, root, a kernel feature."""
    pytest.skip(f"this machine lacks {what}")


def need_program(name, package=None):
    """Returns the program's path; the distribution's own build comes first."""
    path = shutil.which(name, path="/usr/bin:/usr/sbin:/bin:/sbin:" + os.environ["PATH"])
    return path or lacks_package(package or name)


def need_file(path, package):
    return path if os.path.exists(path) else lacks_package(package)


def need_root():
    if os.geteuid() != 0:
        machine_lacks("root for the tests")


@functools.cache
def may_count(product, uid):
    return subprocess.run(product.subject("may_count.c"), user=uid).returncode == 0


def need_counters(product, uid=None):
    """Debian's own kernels and most containers deny perf_event until told otherwise."""
    if not may_count(product, uid):
        machine_lacks("perf_event for this user; 'build/pcshim doctor' gives the cure")
