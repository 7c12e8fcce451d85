"""usage: make bench [BENCH='MODULE...']    Prints a Markdown table."""
import importlib
import pkgutil
import sys
import tempfile

import pytest

import bench
from support.product import Product, Workplace


def row(result):
    ratio = result.ours / result.peer
    verdict = "" if result.target is None else \
        f"{result.target:g}×" + ("" if ratio <= result.target else " **missed**")
    return (f"| {result.what} | {result.ours:.4g} {result.unit} | {result.peer_name} | "
            f"{result.peer:.4g} {result.unit} | {ratio:.2f}× | {verdict} |")


def main():
    modules = [m.name for m in pkgutil.iter_modules(bench.__path__) if m.name != "__main__"]
    unknown = set(sys.argv[1:]) - set(modules)
    if unknown:
        sys.exit(f"bench: no benchmark {', '.join(unknown)}; there are: {', '.join(modules)}")
    print("| what | pcshim | peer | peer's figure | ratio | target |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory(prefix="pcshim-product.") as folder:
        product = Product(folder)
        for name in sys.argv[1:] or modules:
            place = Workplace(product, tempfile.mkdtemp(prefix="pcshim-bench."))
            try:
                for result in importlib.import_module(f"bench.{name}").run(place):
                    print(row(result), flush=True)
            except pytest.skip.Exception as reason:
                print(f"| {name}: skipped, {reason} | | | | | |")
            finally:
                place.close()


main()
