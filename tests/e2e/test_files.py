"""Where reports go, and what happens when they cannot."""
import errno
import os
import resource
import signal
import subprocess

import pytest

from support.needs import machine_lacks, need_root
from support.product import named, read_rows


def one_line(result, *words):
    (line,) = result.stderr.splitlines()
    assert line.startswith("pcshim: ") and all(word in line for word in words), line


def test_default_path(anyone):
    process = anyone.start("true", env={"LD_PRELOAD": anyone.product.shim})
    assert process.communicate() == ("", "")
    assert anyone.rows(f"pcshim.{process.pid}.csv", "thread")[0]["program"] == "true"


def test_placeholders_and_missing_folders(here):
    process = here.start("true", env={**here.shim_env(output="%q{TOP}/%j/%h-%e-%r-%p-%%.csv", run="a/b"),
                                      "TOP": here / "top"})
    process.wait()
    assert (here / f"top/a_b/{os.uname()[1]}-true-0-{process.pid}-%.csv").exists()


def test_a_folder_gets_a_file_for_each_process(here):
    here.run("sh", "-c", "/bin/true; /bin/true; :", env=here.shim_env(output="out/"))
    ids = [{row["process_id"] for row in read_rows(path)} for path in (here / "out").iterdir()]
    assert len(ids) == 3 and all(len(one) == 1 for one in ids)


def test_a_relative_path_stays_where_the_process_began(here):
    (here / "elsewhere").mkdir()
    here.run("bash", "-c", "cd elsewhere; (:); :", env=here.shim_env(output="r.%p.csv"))
    assert len(here.rows("r.*.csv", "thread")) == 2 and not list((here / "elsewhere").iterdir())


def test_ranks_get_their_own_files(here):
    here.run("true", env=here.shim_env(output="job.csv", rank="3"))
    assert here.rows("job.r3.csv")[0]["rank"] == "3"


def test_another_files_content_is_never_overwritten(here):
    (here / "r.csv").write_text("precious\n")
    one_line(here.run("true", env=here.shim_env()), "r.1.csv")
    assert (here / "r.csv").read_text() == "precious\n" and here.rows("r.1.csv")


def test_rows_after_a_cut_row_start_on_their_own_line(here):
    here.run("true", env=here.shim_env())
    with open(here / "r.csv", "a") as report:
        report.write("thread,local,cut")
    here.run("echo", env=here.shim_env())
    lines = (here / "r.csv").read_text().splitlines()
    assert lines[lines.index("thread,local,cut") + 1].startswith("thread,local,")


def test_hundreds_of_processes_share_one_report(anyone, work):
    anyone.run("sh", "-c", f"for i in $(seq 300); do LD_PRELOAD={anyone.product.shim} {work} threads:40 & done; wait",
               env={"PCSHIM_OUTPUT": anyone / "r.csv"})
    assert len({row["thread_id"] for row in anyone.rows(scope="thread")}) == 300 * 41


def test_stderr_works_for_a_program_that_closes_it(here):
    header, row = here.run("ls", env=here.shim_env(output="stderr")).stderr.splitlines()[:2]
    assert header.startswith("scope,") and ",ls," in row


@pytest.mark.parametrize("setting, value, words", [
    ("raw", "maybe", "PCSHIM_RAW"), ("interval", "soon", "PCSHIM_INTERVAL"),
    ("output", "r.%z.csv", "%z"), ("output", "%q{UNSET}.csv", "UNSET"),
    ("events", "page-fault,task-clock", "page-faults"), ("log", "\x1b[31m", "\\x1b[31m"),
])
def test_a_bad_setting_costs_one_line(here, work, setting, value, words):
    one_line(here.run(work, "exit:7", status=7, env=here.shim_env(**{setting: value})), words)
    assert here.rows("*.csv", "thread")


def test_unwritable_folder(unprivileged, work):
    result = unprivileged.run(work, "threads:1000", "exit:7", status=7,
                              env=unprivileged.shim_env(output="/usr/no/r.csv"))
    one_line(result, "/usr/no/r.csv", "permission denied")


def test_deleted_folder_stays_deleted(here):
    result = here.run("/usr/bin/python3", "-c", "import shutil; shutil.rmtree('out')",
                      env=here.shim_env(output="out/r.csv"))
    one_line(result, "out/r.csv", "no such file")
    assert not (here / "out").exists()


def test_a_forked_child_makes_only_its_own_folder(here):
    fork = "import os, shutil; shutil.rmtree('gone', True); os.fork() and os.wait()"
    here.run("/usr/bin/python3", "-c", fork, env=here.shim_env(output="gone/%p.csv"))
    here.run("/usr/bin/python3", "-c", fork, env=here.shim_env(output="kept/%p/r.csv"))
    assert [path.name for path in here.folder.iterdir()] == ["kept"]
    assert len(list(here.folder.glob("kept/*/r.csv"))) == 2


def test_deleted_report_is_begun_again(here):
    here.run("rm", "r.csv", env=here.shim_env())
    assert here.rows(scope="thread")[0]["program"] == "rm"


@pytest.mark.parametrize("limit", [0, 100, 5000])
def test_file_size_limit_sends_no_signal(here, work, limit):
    result = here.run(work, "threads:1000", "exit:7", status=7, env=here.shim_env(),
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    one_line(result, "file size limit")


def test_closed_pipe_sends_no_signal(here, work):
    reader, writer = os.pipe()
    os.close(reader)
    here.run(work, "threads:10", "exit:7", status=7, stderr=writer, env=here.shim_env(output="stderr"))
    os.close(writer)


def test_warnings_stay_out_of_a_file_that_took_stderrs_place(here):
    here.run("/usr/bin/python3", "-c", "import os, shutil; os.close(2); os.open('own', os.O_CREAT | os.O_WRONLY);"
             "shutil.rmtree('out')", env=here.shim_env(output="out/r.csv"))
    assert (here / "own").read_bytes() == b""


def test_closed_standard_streams(here, work):
    here.run("sh", "-c", f"LD_PRELOAD={here.product.shim} PCSHIM_OUTPUT=r.csv {work} pages:a:500 <&- >&- 2>&-")
    assert int(named(here.rows(), "a")["page-faults"]) >= 500


def test_no_memory(here):
    """Wherever the address space runs out, a program that has loaded keeps its result."""
    def under_limit(kib, env):
        return here.run("prlimit", f"--as={kib * 1024}", "env", *[f"{k}={v}" for k, v in env.items()],
                        "/bin/false", status=None, stdout=subprocess.DEVNULL)
    results = [under_limit(kib, here.shim_env()) for kib in range(2600, 5000, 24)]
    loaded = [result for result in results if "error while loading" not in result.stderr
              and "cannot be preloaded" not in result.stderr and "cannot allocate TLS" not in result.stderr]
    assert {result.returncode for result in loaded} == {1}
    assert all(len(result.stderr.splitlines()) <= 1 for result in loaded)


@pytest.mark.no_counters
@pytest.mark.parametrize("verdict", [errno.EPERM, "kill", "trap"])
def test_seccomp_denial_leaves_the_times(anyone, work, verdict):
    confined = [anyone.product.subject("events-filter.c"), verdict]
    steps = [work, "spin:a:50", "naps:b:20", "exit:7"]
    variables = [f"{name}={value}" for name, value in anyone.shim_env().items()]
    one_line(anyone.run(*confined, "env", *variables, *steps, status=7), "seccomp")
    table = anyone.run(*confined, anyone.product.pcrun, "-o", "p.csv", *steps, status=7).stderr
    assert len([line for line in table.splitlines() if line.startswith("pcrun:") and "seccomp" in line]) == 1
    for rows in anyone.rows(), anyone.rows("p.csv"):
        assert (named(rows, "a")["page-faults"], named(rows, "a")["note"]) == ("", "denied")
        assert int(named(rows, "a")["cpu_ns"]) >= 50e6 and int(named(rows, "b")["voluntary_switches"]) >= 15


def test_sigkill_leaves_a_report_that_opens(anyone, work):
    result = anyone.pcrun("-o", "r.csv", work, "spin:early:100", "main:300", "signal:9", status=-signal.SIGKILL)
    assert int(named(anyone.rows(), "early")["cpu_ns"]) >= 100e6
    assert "no row" in result.stderr
