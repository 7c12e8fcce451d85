"""pcshim doctor --verify on this machine, with or without a PMU."""
import os
import platform
import shutil

import pytest

from support.verify import labels_with, tables


def check_passed(output):
    assert tables(output), output
    for table in tables(output):
        assert labels_with("wrong", table) == set()
        assert table["page faults"].measured == pytest.approx(10_000, abs=50)
        assert table["CPU time"].measured == pytest.approx(100, rel=0.03)
        assert len([label for label in labels_with("right", table) if label.startswith("samples")]) == 1


def install(place, shim):
    for folder in "bin", "lib":
        (place / "a prefix" / folder).mkdir(parents=True)
    if shim:
        shutil.copy(shim, place / "a prefix/lib/libpcshim.so")
    return shutil.copy(place.product.pcshim, place / "a prefix/bin")


def test_it_needs_only_the_tool_and_the_shim_and_leaves_nothing(anyone):
    pcshim = install(anyone, anyone.product.shim)
    (anyone / "100%p").mkdir()
    (anyone / "100%p").chmod(0o777)
    result = anyone.run(pcshim, "doctor", "--verify", env={"PATH": "/none", "TMPDIR": anyone / "100%p"})
    check_passed(result.stdout)
    assert result.stderr == "" and max(map(len, result.stdout.splitlines())) <= 100
    facts = result.stdout.split("\n\n")[-1]
    for fact in "CPU  ", platform.release(), "core PMU", anyone.pcshim("--version").stdout:
        assert fact in facts
    assert sorted(path.name for path in anyone.folder.rglob("*")) == \
        ["100%p", "a prefix", "bin", "lib", "libpcshim.so", "pcshim"]


@pytest.mark.sanitized
def test_a_busy_machine_is_not_called_wrong(unprivileged, work):
    for _ in range(2 * min(len(os.sched_getaffinity(0)), 8)):
        unprivileged.start(work, "main:60000")
    check_passed(unprivileged.pcshim("doctor", "--verify").stdout)


def test_the_users_settings_do_not_reach_the_workloads(here):
    settings = {"PCSHIM_PAUSED": 1, "PCSHIM_ONLY": "java", "PCSHIM_INTERVAL": "soon"}
    check_passed(here.pcshim("doctor", "--verify", env=settings).stdout)
    check_passed(here.pcrun("-e", "task-clock", here.product.pcshim, "doctor", "--verify").stdout)
    assert list(here.folder.iterdir()) == []


def test_without_the_shim_it_fails_and_says_why(here):
    result = here.run(install(here, None), "doctor", "--verify", status=1)
    assert "cannot find libpcshim.so" in result.stderr and tables(result.stdout) == []


def test_a_shim_that_writes_no_row_is_wrong(here):
    (here / "empty.c").write_text("int nothing;\n")
    pcshim = install(here, here.product.subject(here / "empty.c", "-shared", "-fPIC"))
    output = here.run(pcshim, "doctor", "--verify", status=1).stdout
    assert labels_with("wrong", tables(output)[0]) >= {"page faults", "CPU time"}
    assert "no row for the workload" in output
