"""pcshim list and pcshim doctor on this machine. tests/vm has the causes that need a kernel, and
the doctor as root, whose trial of a breakpoint is kept away from this machine's kernel."""
import errno
import re

import pytest

from support.machines import need_x86_libpfm, pmu, write_cpu, write_files, write_sysfs
from support.needs import machine_lacks


def listed(place, *arguments):
    output = place.pcshim("list", *arguments).stdout
    return {name: (opens, description) for name, opens, description in
            re.findall(r"^  (\S+) +(yes|no \(\d+\)) +(.*)$", output, re.M)}, output


def findings(result):
    return {topic: " ".join(text.split()) for topic, text in
            re.findall(r"^(\S+(?: \S+)?)  +(.*)$", result.stdout, re.M)}


def test_list_agrees_with_a_run(anyone):
    events, output = listed(anyone)
    names = ["cycles", "page-faults", "cpu-migrations", "context-switches", "runqueue-wait",
             "LLC-load-misses", "PAPI_TOT_INS", "L2-misses"]
    for name in names:
        status = anyone.pcrun("--strict", "-e", name, "true", status=None).returncode
        assert (events[name][0] == "yes") == (status == 0), name
    assert all(description for _, description in events.values())
    for number in set(re.findall(r" no (\(\d+\)) ", output)):
        assert f"\n{number} " in output


def test_list_narrows_by_a_pattern(here):
    sysfs = write_sysfs(here / "sys", "hybrid")
    assert set(listed(here, "R-FAULT")[0]) == {"minor-faults", "major-faults"}
    assert set(listed(here, "--sysfs", sysfs, "cpu_*/mem*")[0]) == {"cpu_core/mem-loads/", "cpu_atom/mem-loads/"}
    events, output = listed(here, "--sysfs", sysfs, "power/")
    assert events == {"power/energy-pkg/": ("no (1)", "event=0x02, in Joules")} and "whole socket" in output
    assert listed(here, "faults:u")[0] == {"faults:u": ("yes", "page-faults:u")}
    assert "no event's name matches" in here.pcshim("list", "zzz", status=1).stderr
    for call in ["list", "a", "b"], ["list", "--attr"], ["list", "--attr", "zzz"], ["doctor", "x"]:
        assert here.pcshim(*call, status=2).stderr


@pytest.mark.parametrize("answer", ["kill", "trap", errno.EPERM, errno.EACCES, errno.ENOSYS])
def test_both_survive_and_name_a_seccomp_filter(unprivileged, answer):
    filtered = unprivileged.product.subject("events-filter.c"), answer, unprivileged.product.pcshim
    doctor = unprivileged.run(*filtered, "doctor")
    assert findings(doctor)["perf_event"].startswith("no a seccomp filter")
    assert "paranoid" not in doctor.stdout
    for event in "page-faults", "cpu-migrations":
        assert re.search(rf"{event} +no \(1\).*\(1\) a seccomp filter",
                         unprivileged.run(*filtered, "list", event).stdout, re.S)


def test_a_filter_that_allows_the_call_is_not_blamed(unprivileged):
    doctor = unprivileged.run(unprivileged.product.subject("events-filter.c"), "allow",
                              unprivileged.product.pcshim, "doctor")
    assert findings(doctor)["perf_event"].startswith("yes") and "seccomp" not in doctor.stdout


def test_the_doctor_names_a_dead_pmu(unprivileged):
    doctor = unprivileged.run(unprivileged.product.subject("events-dead-pmu.c"), unprivileged.product.pcshim, "doctor",
                      "--sysfs", write_sysfs(unprivileged / "sys", "amd"))
    assert "counters stay at 0" in findings(doctor)["hardware events"]


def test_the_doctor_tells_whether_libpfm_knows_the_cpu(unprivileged):
    need_x86_libpfm()
    for model, verdict in ("skl", "yes libpfm4 knows skl"), ("ix86arch", "no this libpfm4 does not know"):
        doctor = unprivileged.pcshim("doctor", env={"LIBPFM_FORCE_PMU": model})
        assert findings(doctor)["vendor names"].startswith(verdict)


def test_the_doctor_tells_where_portable_names_come_from(unprivileged):
    need_x86_libpfm()
    unknown_to_kernel = {"cpu": pmu(4, **{"caps/pmu_name": "generic_arch_v5+"})}
    for cpu, pmus, model, verdict in [
            ("alder-lake", None, "ix86arch", "yes pcshim knows"), ("ivy-bridge", None, "ivb", "yes through libpfm4"),
            ("future-intel", None, "ix86arch", "no only those that the kernel has"),
            ("arrow-lake", unknown_to_kernel, "ix86arch", "no only a few: this kernel is older")]:
        doctor = unprivileged.pcshim("doctor", "--sysfs", write_cpu(unprivileged / cpu, cpu, pmus),
                                     env={"LIBPFM_FORCE_PMU": model})
        assert findings(doctor)["portable names"].startswith(verdict)


def test_the_doctor_shows_each_core_type(unprivileged):
    output = unprivileged.pcshim("doctor", env={"PCSHIM_SYSFS": write_sysfs(unprivileged / "sys", "hybrid")}).stdout
    assert re.findall(r"core PMU +(\w+), type (\d+), CPUs ([\d-]+)", output) == \
        [("cpu_core", "4", "0-11"), ("cpu_atom", "10", "12-19")]
    assert "cannot be read" in findings(unprivileged.pcshim("doctor", "--sysfs", "/nowhere"))["PMUs"]


def test_the_doctor_tries_energy_and_trace(unprivileged):
    """Software events stand in for the two PMUs, so that the kernel itself answers."""
    def examine(name, pmus, energy_mode=None):
        sysfs = write_sysfs(unprivileged / name, pmus)
        write_files(sysfs, {"devices/system/cpu/cpu0/topology/physical_package_id": 0})
        if energy_mode is not None:
            write_files(sysfs, {f"class/powercap/intel-rapl:0/{file}": value for file, value in
                                [("name", "package-0"), ("energy_uj", 5), ("max_energy_range_uj", 10**9)]})
            (sysfs / "class/powercap/intel-rapl:0/energy_uj").chmod(energy_mode)
        return findings(unprivileged.pcshim("doctor", "--sysfs", sysfs))

    bare = examine("bare", {})
    assert "has no RAPL" in bare["energy"] and "no intel_pt" in bare["trace"]
    assert examine("open", {}, 0o444)["energy"] == "yes through powercap"
    assert examine("closed", {}, 0)["energy"].startswith("no powercap is closed to this user")
    both = examine("pmus", {"intel_pt": pmu(1), "power": pmu(1, None, {"energy-pkg": "config=0", "energy-pkg.scale": "1e-9"}, cpumask=0)})
    assert both["trace"] == "no the PMU offers no trace buffer"  # it opens, as far as a stand-in can
    if both["energy"].startswith("yes"):
        machine_lacks("a perf_event_paranoid above 0")
    assert both["energy"].endswith("sudo sysctl kernel.perf_event_paranoid=0")
