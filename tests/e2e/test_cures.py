"""A cure has to work where it is read: on a bare machine, in each kind of container, on each distribution."""
import errno

import pytest

from support.machines import write_cpu
from support.needs import machine_lacks, need_program

pytestmark = pytest.mark.no_counters

KUBERNETES = {"KUBERNETES_SERVICE_HOST": "10.0.0.1"}

# Runs in a mount namespace of its own, in a root folder with no trace of the container that the tests may be in.
ENTER = """
mkdir root; mount -t tmpfs none root; mkdir root/run
for folder in usr lib lib64 bin etc proc sys dev "$(echo "$PWD" | cut -d/ -f2)"; do
    if [ -e "/$folder" ]; then mkdir -p "root/$folder"; mount --rbind "/$folder" "root/$folder"; fi
done
for file in $MARKS; do : >"root/$file"; done
mount --bind level root/proc/sys/kernel/perf_event_paranoid
[ ! -d programs ] || mount --bind programs root/usr/bin
exec unshare --root=root --wd="$PWD" "$@"
"""


def run_inside(place, *command, level=2, marks="", env=None):
    """The kernel goes by its own perf_event_paranoid: only the file shows this level."""
    if place.run("unshare", "-m", "true", status=None).returncode:
        machine_lacks("mount namespaces")
    (place / "level").write_text(f"{level}\n")
    result = place.run("unshare", "-m", "sh", "-ec", ENTER, "-", *command, status=None,
                       env={"MARKS": marks, **(env or {})})
    return result.stdout + result.stderr


def without_capabilities():
    return need_program("setpriv", "util-linux"), "--bounding-set=-all", "--inh-caps=-all"


def filtered(place):
    return place.product.subject("events-filter.c"), errno.EPERM, place.product.pcshim, "list", "page-faults"


@pytest.mark.parametrize("marks, env, cure, where", [
    ("", {}, "SystemCallFilter=perf_event_open", ". Run:"),
    (".dockerenv", {}, "--cap-add PERFMON (before Docker 23: SYS_ADMIN)", "On the host, run:"),
    ("run/.containerenv", {}, "--cap-add PERFMON (in an older Podman", "On the host, run:"),
    (".dockerenv", KUBERNETES, "securityContext.capabilities.add", "On the node, run:"),
    ("", {"container": "lxc"}, "the container's seccomp profile", "On the host, run:"),
    ("", {"SINGULARITY_CONTAINER": "/a.sif"}, "the container's seccomp profile", "On the host, run:"),
])
def test_a_filter_and_debians_level_each_get_their_cure(here, marks, env, cure, where):
    answer = run_inside(here, *without_capabilities(), *filtered(here), level=3, marks=marks, env=env)
    assert cure in answer and f"{where} sudo sysctl kernel.perf_event_paranoid=2\n" in answer


def test_a_level_that_allows_counting_is_not_blamed(here):
    answer = run_inside(here, *without_capabilities(), *filtered(here), marks=".dockerenv")
    assert "--cap-add PERFMON" in answer and "paranoid" not in answer


def test_a_container_that_has_the_capability_is_not_told_to_add_it(here):
    if "CAP_PERFMON" not in here.pcshim("doctor", "--sysfs", ".").stdout:
        machine_lacks("CAP_PERFMON")
    answer = run_inside(here, *filtered(here), marks=".dockerenv")
    assert "the container's seccomp profile" in answer and "--cap-add" not in answer


def test_a_container_is_not_told_to_mount_tracefs_itself(here):
    command = here.product.pcshim, "list", "--sysfs", ".", "sched:sched_switch"
    assert "Mount the host's /sys/kernel/tracing" in run_inside(here, *command, env=KUBERNETES)


@pytest.mark.parametrize("manager, cure", [
    ("apt", "Run: apt install libpfm4"), ("dnf", "Run: dnf install libpfm\n"), ("yum", "Run: yum install libpfm\n"),
    ("zypper", "Run: zypper install libpfm4"), ("emerge", "Install the package that has libpfm.so.4")])
def test_a_missing_library_is_named_in_the_distributions_terms(here, manager, cure):
    (here / "programs").mkdir()
    (here / "programs" / manager).touch()
    (here / "libpfm.so.4").touch()  # the loader finds this first, and gives up
    command = here.product.pcshim, "list", "--sysfs", write_cpu(here / "sys", "ivy-bridge"), "--attr", "L2-misses"
    assert cure in run_inside(here, *command, env={"LD_LIBRARY_PATH": here.folder})
