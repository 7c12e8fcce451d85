"""Other projects' tests, and a seeded race of threads, forks, execs, signals and exits."""
import re
from collections import Counter

import pytest

from support.needs import FULL, machine_lacks, need_file, need_program

ROUNDS = 10_000 if FULL else 400
CPYTHON = (["test_thread", "test_threading", "test_threadsignals", "test_signal", "test_subprocess", "test_os"] if FULL
           else ["test_thread", "test_threadsignals", "test_os", "test_subprocess -m *_fds*"])
STRESSORS = ["pthread", "fork", "vfork", "exec", "spawn", "kill", "sigpipe", "wait", "zombie", "session", "exit-group",
             "close", "dup", *(["clone", "daemon"] if FULL else [])]
# stress-ng signals -1 and pids that it guesses to be free. The shell keeps it from being process 1.
OWN_PIDS = ["unshare", "--map-current-user", "--pid", "--mount-proc", "--kill-child", "sh", "-c", '"$@"; exit', "sh"]


def watcher(place, events="page-faults"):
    return [place.product.pcshim, "run", "-q", "-I", "5ms", "--sample", "cpu-clock@499hz,stack=1k", "-e", events, "-o", "r.csv"]


@pytest.mark.parametrize("is_watched", [False, True], ids=["bare", "watched"])
def test_mayhem_loses_no_row(unprivileged, is_watched):
    events = "page-faults,task-clock"
    result = unprivileged.run(*(watcher(unprivileged, events) if is_watched else []),
                              unprivileged.product.subject("mayhem.c"), 20260131, ROUNDS, timeout=3000,
                              env={} if is_watched else unprivileged.shim_env(events=events))
    assert (result.stdout, result.stderr) == (f"{3 * ROUNDS}\n", "")
    faults = Counter()
    for row in unprivileged.rows(scope="thread"):
        faults[row["thread_id"]] += int(row["page-faults"])
    marked = {row["thread_id"] for row in unprivileged.rows(scope="thread") if row["name"] == "marked"}
    assert len(marked) == 3 * ROUNDS and all(64 <= faults[thread] < 128 for thread in marked)


@pytest.mark.parametrize("module", CPYTHON)
def test_cpython_gives_the_same_results(unprivileged, module):
    version = unprivileged.run("/usr/bin/python3", "-c", "import sys; print('%d.%d' % sys.version_info[:2])").stdout.strip()
    need_file(f"/usr/lib/python{version}/test/{module.split()[0]}.py", f"libpython{version}-testsuite")

    def results(env, *wrapper):
        unprivileged.run(*wrapper, "/usr/bin/python3", "-m", "test", "--junit-xml", "results.xml", *module.split(), env=env, status=None, timeout=1500)
        return {name: re.findall(r"<(error|failure|skipped)", body) for name, body in re.findall(
            r'<testcase name="([^"]*)"(.*?)(?=<testcase |</testsuite>)', (unprivileged / "results.xml").read_text(), re.S)}
    bare = results({})
    assert len(bare) > 3 and results(unprivileged.shim_env()) == bare
    assert unprivileged.rows()
    if FULL or module == "test_threadsignals":
        assert results({}, *watcher(unprivileged)) == bare


@pytest.mark.parametrize("stressor", STRESSORS)
def test_stress_ng_gives_the_same_results(unprivileged, stressor):
    command = [need_program("stress-ng"), f"--{stressor}", "1", f"--{stressor}-ops", "2000" if FULL else "40",
               "--timeout", "20" if FULL else "5", "--verify", "--metrics-brief"]
    if unprivileged.run(*OWN_PIDS, "true", status=None).returncode:
        machine_lacks("pid namespaces for an unprivileged user")
    for env in {}, unprivileged.shim_env():
        result = unprivileged.run(*OWN_PIDS, "env", *(f"{name}={value}" for name, value in env.items()), *command)
        said = result.stdout + result.stderr
        assert int(re.search(rf"\] {stressor} +(\d+) ", said)[1]) > 0, said
        assert not re.search("fail:|error:|pcshim:", said), said
    assert len({row["process_id"] for row in unprivileged.rows()}) > 1
