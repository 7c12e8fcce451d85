"""The shim's descriptors are enough for every thread, and stay out of the program's way."""
import resource

import pytest

from support.needs import machine_lacks, need_program
from support.product import SIX_EVENTS, UNNOTICED_CROWD, total
from support.series import MS, check_sums


def limits(soft, hard):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < hard:
        machine_lacks(f"a hard limit of {hard} descriptors")
    return ["prlimit", f"--nofile={soft}:{hard}"]


def members(place):
    return [row for row in place.rows(scope="thread") if row["name"] == "member"]


def test_the_hard_limit_has_room_for_every_thread(anyone):
    result = anyone.run(*limits(1024, 4096), anyone.product.subject("crowd.c"), 500,
                        env=anyone.shim_env(events=",".join(SIX_EVENTS)))
    assert (result.stdout, result.stderr) == (UNNOTICED_CROWD, "")
    assert len(members(anyone)) == 500
    assert all(20 <= int(row["minor-faults"]) < 40 and not row["note"] for row in members(anyone))


def test_threads_that_come_and_go_beside_a_pool_take_no_helper_each(unprivileged):
    variables = [f"{name}={value}" for name, value in unprivileged.shim_env(events=",".join(SIX_EVENTS)).items()]
    result = unprivileged.run(*limits(1024, 4096), need_program("strace"), "-fqq", "-e", "trace=clone", "-o", "trace",
                              "env", *variables, unprivileged.product.subject("crowd.c"), 20, 200)
    assert result.stdout == UNNOTICED_CROWD
    assert 0 < (unprivileged / "trace").read_text().count("CLONE_UNTRACED") <= 21
    assert sum(bool(row["task-clock"]) for row in unprivileged.rows(scope="thread")) == 221


def test_past_the_hard_limit_threads_keep_their_times(unprivileged):
    result = unprivileged.run(*limits(1024, 1624), unprivileged.product.subject("crowd.c"), 500,
                              env=unprivileged.shim_env(events=",".join(SIX_EVENTS)))
    assert result.stdout == UNNOTICED_CROWD
    lacking = [row for row in members(unprivileged) if not row["task-clock"]]
    assert 300 < len(lacking) <= 400
    assert all(row["note"] == "no-fds" and int(row["cpu_ns"]) > 0 for row in lacking)


@pytest.mark.parametrize("output", ["r.csv", "stderr"])
@pytest.mark.parametrize("hard", [1024, 4096])
def test_a_script_keeps_each_number_that_it_opens(anyone, output, hard):
    script = 'for n in {760..775} {985..1023}; do eval "exec $n>f$n"; echo $n >&$n; done'
    result = anyone.run(*limits(1024, hard), need_program("bash"), "-c", script, env=anyone.shim_env(output=output))
    files = list(anyone.folder.glob("f*"))
    assert len(files) == 55 and all(file.read_text() == file.name[1:] + "\n" for file in files)
    report = result.stderr if output == "stderr" else (anyone / output).read_text()
    assert ",bash," in report and all(line.count(",") > 20 for line in report.splitlines())


def test_a_script_keeps_a_copy_of_stderr_on_the_number_of_the_shims_copy(anyone):
    script = 'for n in {992..999}; do eval "exec $n>&2"; (echo mine >&$n); done'
    result = anyone.run(*limits(1024, 4096), need_program("bash"), "-c", script, env=anyone.shim_env(output="stderr"))
    assert result.stderr.splitlines().count("mine") == 8


def test_a_program_may_mark_all_that_it_finds_in_proc(anyone):
    walk = """import fcntl, os
with os.scandir("/proc/self/fd") as entries:
    for fd in (int(entry.name) for entry in entries):
        fcntl.fcntl(fd, fcntl.F_SETFD, fcntl.fcntl(fd, fcntl.F_GETFD) | fcntl.FD_CLOEXEC)"""
    assert anyone.run("/usr/bin/python3", "-c", walk, env=anyone.shim_env()).stderr == ""


def test_a_script_cannot_write_to_a_number_that_it_never_opened(anyone):
    script = "for n in {3..1023}; do echo mine 2>&- >&$n && echo $n; done; :"
    bare = anyone.run(*limits(1024, 1024), need_program("bash"), "-c", script)
    assert anyone.run(*limits(1024, 1024), "bash", "-c", script, env=anyone.shim_env()).stdout == bare.stdout
    assert "mine" not in [line[:4] for line in (anyone / "r.csv").read_text().splitlines()]


def test_threads_past_the_descriptor_budget_keep_their_times(here):
    here.run(here.product.subject("../hosts/thread-crowd.c"), env=here.shim_env(events="page-faults"))
    uncounted = [row for row in here.rows(scope="thread") if not row["page-faults"]]
    assert 1200 < len(uncounted) < 1500
    assert all(row["note"] == "no-fds" and int(row["cpu_ns"]) > 0 for row in uncounted)


def test_no_descriptors_at_all(here, work):
    result = here.run(work, "pages:a:10", "exit:7", status=7, env=here.shim_env(),
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (4, 4)))
    assert len(result.stderr.splitlines()) == 1 or here.rows()


def test_ticks_read_proc_without_taking_a_descriptor(unprivileged):
    """A tick comes at any moment of the host's life, so it must not borrow a number."""
    place, events = unprivileged, ("context-switches", "runqueue-wait")
    result = place.run(place.product.subject("reopen.c"),
                       env=place.shim_env(interval="1ms", events=",".join(events)))
    assert result.stdout == "0 surprises\n0 inherited\n"
    intervals = place.rows("r.intervals.csv")
    check_sums(place.rows(), intervals, MS, events)
    assert total(intervals, "context-switches") > 0
