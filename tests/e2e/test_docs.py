"""The commands in the README and the recipes work, and the manual matches the product."""
import re
import shutil

import pytest

from support.needs import need_file, need_program
from support.product import CLEAN_ENV, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = [block for page in (ROOT / "README.md", ROOT / "docs/recipes.md")
          for block in re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)]


def supply_programs(place, block):
    def supply(path, *recipe, **options):
        (place / path).parent.mkdir(exist_ok=True)
        shutil.copy(place.product.subject(*recipe, **options), place / path)
    for path in "app", "old/app", "new/app":
        supply(path, "regions_omp.c", "-fopenmp")
    if "mpi-app" in block:
        supply("mpi-app", "regions_mpi.c", compiler=need_program("mpicc.mpich", "libmpich-dev"))
        (place / "mpirun").write_text(f'#!/bin/sh\nexec {need_program("mpirun.mpich", "mpich")} "$@"\n')
        (place / "mpirun").chmod(0o755)
    if "papi-app" in block:
        need_file("/usr/include/papi.h", "libpapi-dev")
        need_file("/usr/include/likwid.h", "likwid")
        supply("papi-app", "regions_papi.c", "-lpapi")
        supply("likwid-app", "regions_likwid.c", "-llikwid")


@pytest.mark.parametrize("block", [block for block in BLOCKS if not block.startswith("make")],
                         ids=lambda block: block.split("\n")[0][:40].strip())
def test_commands(unprivileged, block):
    place, home = unprivileged, unprivileged.product.folder
    supply_programs(place, block)
    for part in "build", "wrappers":
        (place / part).symlink_to(home / part)
    result = place.run("sh", "-ec", block, env={
        "PATH": f"{place.folder}:{home}/wrappers:{home}/build:{CLEAN_ENV['PATH']}",
        "LD_LIBRARY_PATH": home / "build"})  # as after an install
    shown = result.stdout + result.stderr + "".join(path.read_text() for path in place.folder.glob("*.txt"))
    assert re.search("page-faults|task-clock", shown) and "preloaded" not in shown


def test_make_demo(here):
    """The README's other command is the one that runs these tests."""
    assert [line.split()[:2] for line in BLOCKS[0].splitlines()] == [["make", "demo"], ["make", "test"]]
    for part in "Makefile", "src", "tests":
        (here / part).symlink_to(ROOT / part)
    for part in "build", "wrappers":
        shutil.copytree(here.product.folder / part, here / part)
    table = here.run("make", "demo", "MAKE_AGAIN=:").stderr  # the product is built already
    assert re.search(r"liblzma\S* +4 ", table) and len(here.rows("build/demo.csv", "thread")) == 5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text()


def test_the_reference_has_every_setting_column_and_note():
    reference = (ROOT / "docs/reference.md").read_text()
    def table(header, pattern):
        return re.findall(pattern, (ROOT / "src/format" / header).read_text())
    names = [f"PCSHIM_{name}" for name in table("settings.h", r"X\(([A-Z_]+),")]
    names += table("notes.h", r'X\([A-Z_]+, "([^"]+)"')
    names += table("columns.h", r'(?:LABEL|AMOUNT)\([A-Z_]+, "([^"]+)", IN_(?:ALL|COUNTED|MAIN)')
    assert len(names) > 50 and [name for name in names if f"`{name}`" not in reference] == []
