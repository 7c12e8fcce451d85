"""Programs with regions, and the rows of NAME.regions.csv."""
import glob

import pytest

from support.needs import lacks_package, need_program


def openmp(place, compiler, source, *flags):
    if compiler == "clang" and not glob.glob("/usr/lib/llvm-*/lib/libomp.so"):
        lacks_package("libomp-dev")
    return place.product.subject(source, "-fopenmp", *flags, compiler=need_program(compiler))


def by_path(rows):
    """One thread's rows by parent/region."""
    found = {}
    for row in rows:
        path = "/".join(filter(None, (row["parent"], row["region"])))
        assert found.setdefault(path, row) is row, f"two rows for {path}"
    return found


def faults(pages, slack=30):
    """Equals the faults of touching so many pages: code and stack add a few of their own."""
    return pytest.approx(pages + slack / 2, abs=slack / 2)


def notes(row):
    return set(row["note"].split())
