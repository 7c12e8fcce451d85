"""A counter that was off while its thread ran gives no number, and one that was on always does."""
import os
import re
import shutil
import subprocess

import pytest

from support.needs import machine_lacks, need_root
from support.product import NOBODY, named, total
from support.regions import faults, notes
from support.samples import folded
from support.series import rows_so_far, wait_until

EVENTS = "page-faults,task-clock"  # with a twin in the kernel's accounting, and without


def run(place, steps, **settings):
    return place.run(place.product.subject("stopper.c"), *steps.split(),
                     env=place.shim_env(**{"events": EVENTS, **settings})).stdout


def check_stopped(row, pages):
    assert (row["task-clock"], notes(row)) == ("", {"stopped", "from-rusage"})
    assert pages <= int(row["page-faults"]) <= pages + 400


@pytest.mark.parametrize("steps, pages", [
    ("off pages:20000", 20000),
    ("pages:10000 ioctl-off pages:10000", 20000),
    ("spin:50 naps:2000 off pages:200", 200),
    ("pages:10000 off pages:10000 spin:100 on spin:20", 20000),
], ids=["all", "ioctl", "briefly-at-the-end", "in-the-middle"])
def test_a_thread_that_stops_its_own(anyone, steps, pages):
    run(anyone, steps)
    check_stopped(named(anyone.rows(), "stopper"), pages)


def test_intervals_go_on_from_the_kernels_accounting(anyone):
    run(anyone, "spin:100 off spin:200 pages:5000 spin:50", interval="20ms")
    intervals = anyone.rows("r.intervals.csv")
    row = named(anyone.rows(), "stopper")
    check_stopped(row, 5000)
    assert total(intervals, "page-faults") == int(row["page-faults"])
    assert intervals[-1]["task-clock"] == ""
    for interval in intervals:
        assert ("stopped" in notes(interval)) == (interval["task-clock"] == "")
        assert interval["task-clock"] != "0" or interval["cpu_ns"] == "0"


@pytest.mark.parametrize("steps", ["off begin pages:10 end on", "begin off pages:5000 spin:100 on end"])
def test_regions_and_reads(anyone, steps):
    assert run(anyone, f"read {steps} read") == "counted\nnot counted\n"
    [region] = anyone.rows("r.regions.csv")
    assert (region["page-faults"], region["task-clock"], region["note"]) == ("", "", "stopped")


def test_resuming_starts_every_member_of_a_group(anyone):
    run(anyone, "pause off resume pages:5000", events="task-clock,page-faults")
    row = named(anyone.rows(), "stopper")
    assert (int(row["page-faults"]), row["note"]) == (faults(5000, 100), "paused")


def test_the_programs_prctl_does_not_end_a_pause(anyone):
    run(anyone, "pages:1000 pause off on pages:20000 resume")
    assert 1000 <= int(anyone.rows(scope="thread")[0]["page-faults"]) < 1200


@pytest.mark.parametrize("steps, seen", [("spin:100 off spin:300", 25), ("off spin:100", 0), ("spin:100 pause spin:300 resume", None)])
def test_a_stopped_sampler_says_what_it_saw(anyone, steps, seen):
    run(anyone, steps, sample="cpu-clock@999hz")
    said = anyone.pcshim("flame", "r.csv", status=None).stderr
    share = re.search(r"stopped its perf events, so only ([\d.]+)% of the time", said)
    assert share is None if seen is None else float(share[1]) == pytest.approx(seen, abs=8), said


def test_the_program_cannot_stop_pcrun_s_sampler_and_its_ticks_show_the_stop(anyone):
    anyone.pcrun("--sample", "cpu-clock@999hz", "-I", "20ms", "-e", EVENTS, "-o", "r.csv",
                 anyone.product.subject("stopper.c"), "spin:100", "off", "spin:300")
    assert folded(anyone, "r.csv").total() > 25
    series = anyone.rows("r.intervals.csv")
    blind = [row for row in series if row["task-clock"] == "0" and int(row["cpu_ns"])]
    assert len(blind) <= 1 and series[-2]["task-clock"] == "" and "stopped" in notes(series[-2])


def test_a_stop_is_not_lost_among_pauses(anyone):
    run(anyone, "pause spin:20 resume off spin:100 pause resume")
    row = named(anyone.rows(), "stopper")
    assert (row["page-faults"], notes(row)) == ("", {"stopped", "paused"})


@pytest.mark.parametrize("settings", [{}, {"paused": "1"}, {"interval": "10ms"}], ids=str)
def test_no_false_alarm_from_pauses_sleeps_or_a_crowd(anyone, work, settings):
    for _ in range(2):
        anyone.start(work, "main:60000")
    both = "begin naps:300 end read worker:begin worker:naps:300 worker:spin:10 worker:end worker:read"
    run(anyone, f"spin:10 spawn {both} pause spin:20 {both} resume {both} pause worker:spin:20", **settings)
    anyone.run(work, "threads:2000", "shell:(:); (:)", env=anyone.shim_env(events=EVENTS, **settings))
    rows = anyone.rows("r*.csv")
    assert len(rows) > 2000 and not [row for row in rows if "stopped" in notes(row)]


@pytest.fixture
def setuid_work(unprivileged, work):
    need_root()
    if os.statvfs(unprivileged.folder).f_flag & os.ST_NOSUID:
        machine_lacks("a temporary folder that honours setuid")
    program = shutil.copy(work, unprivileged.folder)
    os.chown(program, NOBODY - 1, NOBODY - 1)
    os.chmod(program, 0o4755)
    return program


def test_a_tree_in_which_a_process_gains_privilege(unprivileged, setuid_work):
    static = unprivileged.product.subject("known_work.c", "-static")
    unprivileged.pcrun("-e", EVENTS, "-o", "r.csv", static, f"shell:exec {setuid_work} pages:a:5000 main:500")
    rows = unprivileged.rows()
    assert rows[-1]["task-clock"] == "" and "stopped" in notes(rows[-1]) and total(rows, "page-faults") >= 5000
    [main] = [row for row in rows if int(row["cpu_ns"]) > 400e6]
    assert main["task-clock"] == "" and "last-seen" in notes(main)


def attach_and_release(place, command):
    """The shell runs the command once pcrun counts it."""
    shell = place.start("sh", "-c", f"echo; read go; exec {command}", stdin=subprocess.PIPE)
    shell.stdout.readline()
    pcrun = place.start(place.product.pcrun, "-p", shell.pid, "-I", "20ms", "-e", EVENTS, "-o", "r.csv")
    wait_until(lambda: rows_so_far(place / "r.intervals.csv"))
    shell.communicate("\n")
    pcrun.communicate(timeout=30)
    return place.rows(scope="thread")[-1]


def test_an_attached_process_that_gains_privilege(unprivileged, setuid_work):
    row = attach_and_release(unprivileged, f"{setuid_work} main:500")
    assert row["task-clock"] == "" and "stopped" in notes(row)


def test_an_attached_process_that_only_execs_and_ends(anyone, work):
    row = attach_and_release(anyone, f"{work} main:200")
    assert int(row["task-clock"]) >= 190e6 and notes(row) == {"outside"}
