"""PCSHIM_SAMPLE and pcrun --sample: what is recorded, and what becomes of the host."""
import re
import resource
import signal

import pytest

from e2e.test_hosts import HOSTS, check_host
from support.needs import machine_lacks
from support.product import total
from support.samples import (check_perf_report, check_shares, folded, parse_perf_script, percent,
                             perf)

CLOCK = "cpu-clock@999hz"


def sample(place, *arguments, rate=CLOCK, **options):
    """Runs tests/subjects/sampled.c."""
    return place.pcrun("--sample", rate, "-e", "page-faults", "-o", "r.csv", "--",
                       place.product.subject("sampled.c"), *arguments, **options)


def library(place, name):
    return place.product.subject("sampled.c", "-shared", "-fPIC", f"-DLIBRARY={name}")


def count(stacks, *frames):
    return round(percent(stacks, *frames) * stacks.total() / 100)


def lost(result):
    match = re.search(r"([\d,]+) samples \(.*\) were lost", result.stderr)
    return int(match[1].replace(",", "")) if match else 0


def limited(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


def test_shares_without_frame_pointers_and_perf_agrees(unprivileged):
    place = unprivileged
    program = place.product.subject("shares.c", "-fomit-frame-pointer")
    table = place.pcrun("--sample", "2999hz,stack=4k", "-o", "r.csv", program, 600, 2).stderr
    [path] = place.folder.glob("r.*.perf")
    assert path.name == f"r.{place.rows()[0]['pid']}.perf" and path.stat().st_mode & 0o777 == 0o600
    stacks = folded(place, "r.csv")
    check_shares(stacks)
    assert percent(stacks, "shares", "worker-*") > 99 and percent(stacks, "[incomplete]") < 1
    check_perf_report(perf(place, "report", "-i", path, "--stdio", "--no-children", "-g", "none",
                           "--sort", "symbol"), stacks)
    check_shares(parse_perf_script(perf(place, "script", "-i", path, "--no-inline",
                                        "-F", "period,ip,sym")))
    assert re.search(r"worker-\* .*\n +sixty +[56]\d\.\d% .*\n +thirty .*\n +ten ", table), table
    assert re.search(r"samples of (cycles|cpu-clock.*since cycles cannot be sampled)", table)


def test_samples_match_the_cpu_time_and_say_who_and_when(anyone):
    result = anyone.pcrun("--sample", CLOCK, "-o", "r.csv", anyone.product.subject("shares.c"), 150, 2)
    [path] = anyone.folder.glob("r.*.perf")
    lines = perf(anyone, "script", "-i", path, "-G", "-F", "comm,pid,tid,cpu,time,event").splitlines()
    samples = [re.match(r" *(\S+) +(\d+)/(\d+) +\[(\d+)\] +([\d.]+): +cpu-clock", line) for line in lines]
    workers = [row for row in anyone.rows() if row["name"].startswith("worker")]
    for row in workers:
        own = [match for match in samples if match.group(1, 2, 3) == (row["name"], row["pid"], row["tid"])]
        assert 0 < float(own[-1][5]) - float(own[0][5]) <= int(row["wall_ns"]) / 1e9
    assert len(samples) + lost(result) == pytest.approx(total(workers, "cpu_ns") / 1e6, rel=0.2)


def test_a_period_takes_every_nth_event(unprivileged):
    result = sample(unprivileged, "faults", 10000, rate="page-faults@100,stack=1k")
    assert count(folded(unprivileged, "r.csv"), "main", "touch_pages") == 100 and not lost(result)


def test_every_sample_is_kept_or_counted_as_lost(unprivileged):
    result = sample(unprivileged, "faults", 20000, rate="page-faults@1,stack=63k")
    assert lost(result) > 0
    assert folded(unprivileged, "r.csv").total() + lost(result) == \
        pytest.approx(total(unprivileged.rows(scope="thread"), "page-faults"), abs=100)


def test_a_busy_thread_among_hundreds_gets_whole_stacks(unprivileged):
    descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if descriptors < 4096 or 0 <= resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] < 8 << 20:
        machine_lacks("the usual limits on descriptors and locked memory")
    result = sample(unprivileged, "crowd", 300, preexec_fn=limited(resource.RLIMIT_NOFILE, 4096))
    assert "not sampled" not in result.stderr
    stacks = folded(unprivileged, "r.csv")
    assert count(stacks, "wait_in_crowd", "second") > 50
    assert not any("[incomplete]" in stack for stack in stacks if stack[-1] == "second")


def test_little_locked_memory_is_enough(unprivileged):
    result = sample(unprivileged, "crowd", 20, preexec_fn=limited(resource.RLIMIT_MEMLOCK, 65536))
    assert count(folded(unprivileged, "r.csv"), "busy") + lost(result) > 150


def test_a_forked_child_has_its_own_file(here):
    sample(here, "fork")
    parent, child = sorted(here.rows(scope="thread"), key=lambda row: row["start"])
    for row, own, other in ((parent, "first", "second"), (child, "second", "first")):
        stacks = folded(here, f"r.{row['pid']}.perf")
        assert count(stacks, "main", own) > 50 and count(stacks, other) == 0


def test_exec_overwrites_nothing_and_a_failed_one_loses_nothing(here):
    sample(here, "exec", here.product.subject("sampled.c"), "exec", "/dev/null")
    pid = here.rows()[0]["pid"]
    assert {path.name for path in here.folder.glob("*.perf")} == {f"r.{pid}.perf", f"r.{pid}-2.perf"}
    stacks = folded(here, "r.csv")
    assert count(stacks, "first") > 130 and count(stacks, "second") > 50


def test_pause_stops_samples_but_misses_no_library(here):
    sample(here, "paused", library(here, "loaded"))
    stacks = folded(here, "r.csv")
    assert count(stacks, "first") == 0 and count(stacks, "enter", "loaded") > 50


def test_libraries_at_one_address_keep_their_names(unprivileged):
    place = unprivileged
    sample(place, "libraries", library(place, "loaded"), library(place, "loaded_later"))
    [path] = place.folder.glob("r.*.perf")
    by_perf = parse_perf_script(perf(place, "script", "-i", path, "--no-inline", "-F", "period,ip,sym"))
    for stacks in (folded(place, "r.csv"), by_perf):
        for name in ("loaded", "loaded_later"):
            assert percent(stacks, "enter", name) > 25


@pytest.mark.parametrize("way, status", [("close", 0), ("killed", -signal.SIGKILL)])
def test_samples_outlast_closed_descriptors_and_sigkill(here, way, status):
    here.run(here.product.subject("sampled.c"), way, env=here.shim_env(sample=CLOCK), status=status)
    assert count(folded(here, "r.csv"), "main", "first") > 50


def test_a_file_that_cannot_grow_costs_one_line(here):
    result = here.run(here.product.subject("shares.c"), 200, env=here.shim_env(sample=CLOCK),
                      preexec_fn=limited(resource.RLIMIT_FSIZE, 50000))
    assert len(result.stderr.splitlines()) == 1 and "the recording ends here" in result.stderr
    assert "cut short" not in here.pcshim("flame", "r.csv", status=None).stderr
    assert here.rows(scope="thread")


def test_the_last_of_a_disk_is_left_to_the_host(here):
    (here / "small").mkdir()
    on_small_disk = ("unshare", "-rm", "sh", "-ec", 'mount -t tmpfs -o size=3m none small; "$@"', "-")
    if here.run(*on_small_disk, "true", status=None).returncode:
        machine_lacks("mount namespaces for this user")
    result = here.run(*on_small_disk, "sh", "-ec", '"$@"; head -c 300000 /dev/zero > small/own', "-",
                      here.product.pcrun, "--sample", CLOCK + ",stack=63k", "-o", "small/r.csv",
                      here.product.subject("sampled.c"), "deep", 40)
    assert result.stderr.count("its disk is nearly full") == 1


def test_the_environment_stays_out_of_the_file(here):
    here.run(here.product.subject("shares.c"), 30,
             env={**here.shim_env(sample=CLOCK + ",stack=63k"), "SECRET": "swordfish"})
    assert count(folded(here, "r.csv"), "main", "work") > 5
    assert b"swordfish" not in next(here.folder.glob("*.perf")).read_bytes()


def test_pcrun_clears_only_its_former_files(here):
    others = {"r.csv.1.perf", "r.1.2.perf", "r.1x.perf", "rr.1.perf"}
    for name in others | {"r.1.perf", "r.1-2.perf", "r.1.trace.perf"}:
        (here / name).write_text("")
    here.pcrun("-o", "r.csv", "true")
    assert {path.name for path in here.folder.glob("*.perf")} == others


@pytest.mark.parametrize("setting, words", [
    ("999", "Write 999hz"), ("0hz", "expected a rate"), ("cycels@99hz", "did you mean 'cycles'"),
    ("cs,faults@9", "not one event"), ("99hz,stack=1M", "from 0 to 63k"),
    ("runqueue-wait", "takes no samples"), ("cpu-clock@99999999hz", "perf_event_max_sample_rate"),
])
def test_a_bad_setting(here, setting, words):
    refused = here.pcrun("--sample", setting, "echo", "ran", status=125)
    assert words in refused.stderr and refused.stdout == ""
    ignored = here.run("echo", "ran", env=here.shim_env(sample=setting))
    assert ignored.stdout == "ran\n" and words in ignored.stderr and ignored.stderr.count("\n") == 1


def test_an_event_that_cannot_be_sampled_is_not_replaced(here):
    arguments = ("--sample", "software/config=999/@99hz", "-e", "page-faults", "-o", "r.csv", "true")
    assert "cannot sample software/config=999/" in here.pcrun(*arguments).stderr
    assert not list(here.folder.glob("*.perf"))
    here.pcrun("--strict", *arguments, status=125)


# Sampling adds a thread, which is what single-threaded.c looks for.
@pytest.mark.parametrize("source", [host for host in HOSTS if host.stem != "single-threaded"],
                         ids=lambda source: source.stem)
def test_hosts_do_not_notice(unprivileged, source):
    check_host(unprivileged, source, sample=CLOCK)
