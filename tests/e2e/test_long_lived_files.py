"""Files that grow for weeks: logrotate takes them, and they leave the last of a disk alone."""
import shutil
import signal

import pytest

from support.needs import machine_lacks, need_program, need_root
from support.product import named, read_rows, total
from support.reports import merged, save, thread
from support.samples import folded, percent
from support.series import MS, check_sums, rows_so_far, wait_until

MODES = ["create", "nocreate", "copytruncate", "create\ndateext\ndateformat -%Y%m%d%s\ncompress\ndelaycompress"]


def rotate(place, files, mode):
    (place / "rotate.conf").write_text(f"{files} {{\nrotate 9\n{mode}\n}}\n")
    place.run(need_program("logrotate"), "-f", "-s", "rotate.state", "rotate.conf")


def own_logs(place):
    """logrotate refuses a folder that anyone may write to."""
    place.run("mkdir", "-m", "755", "logs")
    return place / "logs"


def step(process):
    process.stdin.write("\n")
    process.stdin.flush()
    assert process.stdout.readline() == "ready\n"


@pytest.mark.parametrize("mode", MODES[:3])
def test_every_piece_has_a_header_and_report_reads_them_together(anyone, work, mode):
    logs = own_logs(anyone)
    steps = [word for name in "abc" for word in (f"pages:{name}:500", "say:ready", "wait")]
    process = anyone.start(work, *steps, stdin=-1,
                           env=anyone.shim_env(output=logs / "r.csv", interval="20ms", events="page-faults"))
    assert process.stdout.readline() == "ready\n"
    for name in "ab":
        wait_until(lambda: any(row["name"] == name for row in rows_so_far(logs / "r.csv")))
        rotate(anyone, f"{logs}/*.csv", mode)
        step(process)
    assert process.communicate("\n") == ("", "")

    assert sorted(path.name for path in logs.iterdir()) == [
        f"r{kind}.csv{age}" for kind in ("", ".intervals") for age in ("", ".1", ".2")]
    rows, ticks = ([row for age in (".2", ".1", "") for row in read_rows(logs / f"r{kind}.csv{age}")]
                   for kind in ("", ".intervals"))
    if mode != "copytruncate":  # which loses what comes between its copy and its truncation
        check_sums(rows, ticks, 20 * MS)
    for path in "logs", "logs/r.csv":
        shown = merged(anyone, "--by", "thread", path)
        assert all(int(named(shown, name)["page-faults"]) == int(named(rows, name)["page-faults"]) >= 500 for name in "abc")
        assert total(merged(anyone, "--by", "thread", "--from", "0s", path), "page-faults") == total(ticks, "page-faults")


@pytest.mark.parametrize("mode", MODES)
def test_samples_go_on_and_each_piece_opens_alone(anyone, work, mode):
    logs = own_logs(anyone)
    process = anyone.start(anyone.product.pcrun, "--sample", "cpu-clock@999hz", "-o", "logs/r.csv", "--flame", "f.svg",
                           work, "spin:before:300", "say:ready", "wait", "spin:after:300", stdin=-1)
    assert process.stdout.readline() == "ready\n"
    wait_until(lambda: anyone.pcshim("flame", "--format", "folded", "logs", status=None).stdout.count("before"))
    [samples] = logs.glob("*.perf")
    rotate(anyone, f"{logs}/*.csv {logs}/*.perf", mode)
    said = process.communicate("\n")[1]
    assert "warning" not in said and "pcshim:" not in said and "before" in said and "after" in said
    assert percent(folded(anyone, samples), "named_thread") > 50 < percent(folded(anyone, samples), "after")
    both = folded(anyone, "logs/r.csv")
    assert 35 < percent(both, "before") < 65 and 35 < percent(both, "after") < 65
    assert all(name in (anyone / "f.svg").read_text() for name in ("before", "after"))


def test_pcrun_follows_a_rotation_of_what_it_writes_itself(anyone, work):
    logs = own_logs(anyone)
    program = anyone.start(work, "wait", stdin=-1)
    watcher = anyone.start(anyone.product.pcrun, "-I", "20ms", "-o", "logs/r.csv", "-p", program.pid)
    for mode in "create", "copytruncate":
        wait_until(lambda: rows_so_far(logs / "r.intervals.csv"))
        rotate(anyone, f"{logs}/*.csv", mode)
    wait_until(lambda: rows_so_far(logs / "r.intervals.csv"))
    program.communicate("\n")
    assert watcher.wait(30) == 0 and len(list(logs.glob("r.intervals.csv*"))) == 3
    assert all(read_rows(path) for path in [*logs.glob("r.intervals.csv*"), logs / "r.csv"])


def test_a_new_root_is_no_rotation(here):
    need_root()
    jail = here / "jail"
    (jail / str(here.folder)[1:]).mkdir(parents=True)
    here.run("/usr/bin/python3", "-c", "import os; os.chroot('jail'); os._exit(0)", env=here.shim_env())
    assert here.rows(scope="thread") and not list(jail.rglob("*.csv"))


@pytest.mark.parametrize("mode, ending", [("create", ".1"), ("copytruncate", "")])
def test_a_daemon_that_has_dropped_its_rights_keeps_the_files_that_it_has(here, mode, ending):
    need_root()
    logs = own_logs(here)
    daemon = "import os; os.setuid(65534); print('ready', flush=True); input(); sum(range(10**7))"
    process = here.start("/usr/bin/python3", "-c", daemon, stdin=-1,
                         env=here.shim_env(output="logs/r.csv", interval="10ms", sample="cpu-clock@999hz"))
    assert process.stdout.readline() == "ready\n"
    rotate(here, f"{logs}/*.csv {logs}/*.perf", mode)
    assert process.communicate("\n") == ("", "")
    [row] = here.rows(f"logs/r.csv{ending}", "thread")
    assert total(here.rows(f"logs/r.intervals.csv{ending}"), "cpu_ns") > int(row["cpu_ns"]) / 2
    assert folded(here, logs / f"r.{process.pid}.perf{ending}").total() * MS > int(row["cpu_ns"]) / 2


def pieces(place, names, **cells):
    """One thread's deltas, oldest first, and its last row in r.csv."""
    for second, name in enumerate(names):
        save(place / name, [thread("long", MS, {"page-faults": 10**second}, at=second, tid=5, end="exec", **cells)])
    save(place / "r.csv", [thread("long", MS, {"page-faults": 0}, at=9, tid=5)])


@pytest.mark.sanitized
@pytest.mark.no_counters
@pytest.mark.parametrize("names", [["r.csv.10", "r.csv.2", "r.csv.1"], ["r.csv.2", "r.csv.1", "r.csv.0"],
                                   ["r.csv-20261231", "r.csv-20270101", "r.csv-2027010112"],
                                   ["r.csv.2026-09-30", "r.csv.2026-10-01", "r.csv.2026-10-02"]])
@pytest.mark.parametrize("packer", [None, "gzip", "xz", "zstd", "bzip2"])
def test_pieces_by_any_name_make_one_thread(here, names, packer):
    pieces(here, names)
    if packer:
        here.run(need_program(packer), "-q", *(["--rm"] if packer == "zstd" else []), *names[:2])
    for paths in ["r.csv"], ["."], sorted(path.name for path in here.folder.iterdir()):
        assert [row["page-faults"] for row in merged(here, *paths)] == ["111"]


@pytest.mark.sanitized
@pytest.mark.no_counters
def test_other_runs_and_backups_are_no_pieces(here):
    pieces(here, ["r.csv.1"], run="earlier")
    save(here / "r.csv", [thread("new", MS)])
    for backup in "r.csv.2", "r.csv-20260101", "r.csv.bak", "r.csv-2":
        shutil.copy(here / "r.csv", here / backup)
    here.run("gzip", "-k", "r.csv")
    assert here.pcshim("report", "r.csv").stderr == ""
    assert [row["page-faults"] for row in merged(here, "r.csv")] == ["10"]
    assert merged(here, "--run", "earlier", "r.csv")[0]["page-faults"] == "1"
    assert sorted(row["page-faults"] for row in merged(here, ".")) == ["1", "10"]


def test_a_new_run_leaves_old_pieces_and_does_not_count_them(here, work):
    here.pcrun("-o", "r.csv", "-I", "10ms", work, "spin:old:50")
    for name in "r.csv", "r.intervals.csv":
        (here / name).rename(here / f"{name}.1")
    assert "old" not in here.pcrun("-o", "r.csv", work, "spin:new:50").stderr
    assert "old" not in here.pcshim("report", "r.csv").stdout and here.rows("r.csv.1") and here.rows("r.intervals.csv.1")


@pytest.mark.sanitized
@pytest.mark.no_counters
def test_a_piece_that_cannot_be_unpacked_is_an_error(here):
    pieces(here, ["r.csv.1"])
    here.run("gzip", "r.csv.1")
    assert "r.csv.1.gz" in (said := here.run(here.product.pcshim, "report", "r.csv", status=1, env={"PATH": "/none"}).stderr)
    assert "gzip is not installed" in said
    (here / "r.csv.1.gz").write_bytes((here / "r.csv.1.gz").read_bytes()[:-20])
    assert "gzip could not unpack it" in here.pcshim("report", "r.csv", status=1).stderr


@pytest.mark.no_counters
def test_sigterm_ends_a_report_that_is_unpacking(here):
    pieces(here, ["r.csv.1"])
    here.run("gzip", "r.csv.1")
    (here / "gzip").write_text("#!/bin/sh\ntouch started; exec sleep 60\n")
    (here / "gzip").chmod(0o755)
    process = here.start(here.product.pcshim, "report", "r.csv", env={"PATH": f"{here.folder}:/usr/bin:/bin"})
    wait_until((here / "started").exists)
    process.send_signal(signal.SIGTERM)
    assert process.wait(30) == -signal.SIGTERM


def on_small_disk(place, options, script):
    (place / "small").mkdir()
    mount = f"mount -t tmpfs -o {options} none small"
    if place.run("unshare", "-rm", "sh", "-c", mount, status=None).returncode:
        machine_lacks("mount namespaces for this user")
    return place.run("unshare", "-rm", "sh", "-ec", f"{mount}\n{script}")


def with_shim(place, **settings):
    return " ".join(f"{name}={value}" for name, value in place.shim_env(**settings).items())


@pytest.mark.parametrize("settings, steps", [({"interval": "1ms"}, "threads:6000"), ({}, "threads:12000")])
def test_the_last_of_a_disk_is_left_to_the_host(anyone, work, settings, steps):
    result = on_small_disk(anyone, "size=2m", f"""
        {with_shim(anyone, output="small/r.csv", **settings)} {work} {steps}
        head -c 100000 /dev/zero >small/own; cp small/r.csv .""")
    assert result.stderr.count("its disk is nearly full") == len(result.stderr.splitlines()) in (1, 2)
    assert anyone.rows()


def test_a_log_file_on_stderr_is_guarded_too(unprivileged, work):
    on_small_disk(unprivileged, "size=2m", f"""
        {with_shim(unprivileged, output="stderr")} {work} threads:12000 2>>small/log
        head -c 100000 /dev/zero >small/own; cp small/log .""")
    assert (unprivileged / "log").read_text().count("its disk is nearly full") == 1


def test_one_small_report_still_fits_on_a_disk_that_is_nearly_full(unprivileged):
    result = on_small_disk(unprivileged, "size=1m", f"""
        head -c 1000000 /dev/zero >small/own
        TMPDIR=$PWD/small {unprivileged.product.pcrun} true; {unprivileged.product.pcrun} -o small/r.csv true""")
    assert result.stderr.count("exit 0") == 2 and "pcrun:" not in result.stderr


def test_a_file_for_each_process_leaves_blocks_and_inodes(anyone):
    for options in "size=400k", "size=9m,nr_inodes=60":
        on_small_disk(anyone, options, f"""
            for n in $(seq 120); do {with_shim(anyone, output="small/")} /bin/true; done
            echo mine >small/own""")
        (anyone / "small").rmdir()


def test_rows_come_again_when_there_is_room(unprivileged, work):
    result = on_small_disk(unprivileged, "size=1m", f"""
        head -c 950000 /dev/zero >small/own
        {with_shim(unprivileged, output="small/r.csv", only="known_work")} {work} threads:1000 'shell:rm small/own' pages:late:10
        cp small/r.csv .""")
    assert len(result.stderr.splitlines()) == 1 and named(unprivileged.rows(), "late")
