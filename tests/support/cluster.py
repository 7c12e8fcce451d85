"""Test hosts in namespaces of their own, and the launchers that run on them.

A cluster has no route to any network but the link between its own hosts. It has its own /etc/hosts,
/run and /dev/shm, and its own pid namespace, so that ending it ends every daemon in it. The
machine's cgroups are hidden from it, since slurmd would otherwise make and move some.
"""
import os
import shlex
import subprocess
import time

from support.needs import machine_lacks, need_program, need_root

ADDRESSES = {"alpha": "192.0.2.1", "beta": "192.0.2.2"}
LIFETIME_S = 900

# Process 1 of the cluster is host alpha. A second host is a process with its own network and name.
BOOT = """
hostname alpha
mount --bind "$1/hosts" /etc/hosts
mount -t tmpfs none /run
mount -t tmpfs none /dev/shm
[ ! -d /sys/fs/cgroup ] || mount -t tmpfs -o ro none /sys/fs/cgroup
ip link set lo up
unshare --net --uts sh -ec 'hostname beta; ip link set lo up; echo $$ >"$0"; exec sleep $1' \
    "$1/beta.pid" {lifetime} &
until [ -s "$1/beta.pid" ]; do sleep 0.02; done
beta=$(cat "$1/beta.pid")
ip link add name eth0 type veth peer name eth0 netns "$beta"
ip address add {alpha}/24 dev eth0
ip link set eth0 up
nsenter --target "$beta" --net sh -ec 'ip address add {beta}/24 dev eth0; ip link set eth0 up'
echo ready
sleep {lifetime}
"""

# Stands in for ssh: a fresh environment, as after a login, and one command line for a shell.
REMOTE_SHELL = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
case $1 in
alpha) target=1 ;;
beta) target=$(cat {folder}/beta.pid) ;;
*) echo "no such test host: $1" >&2; exit 255 ;;
esac
shift
exec nsenter --target "$target" --net --uts env -i PATH="$PATH" HOME="$HOME" sh -c "$*"
"""

SLURM_CONF = """
ClusterName=test
SlurmctldHost=alpha
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=alpha CPUs=16 State=UNKNOWN
PartitionName=all Nodes=alpha Default=YES MaxTime=5 State=UP
"""

OPEN_MPI_ENV = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
}


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for {what()}"
        time.sleep(0.05)


class Cluster:
    """Hosts alpha and beta. Commands start on alpha. It ends when its workplace is closed."""

    def __init__(self, place):
        need_program("ip", "iproute2")
        self.place, self.folder = place, place.folder
        self.folder.chmod(0o755)  # munged refuses a folder that others can write
        names = "".join(f"{address} {name}\n" for name, address in ADDRESSES.items())
        (self.folder / "hosts").write_text("127.0.0.1 localhost\n" + names)
        self.remote_shell = self.folder / "remote-shell"
        self.remote_shell.write_text(REMOTE_SHELL.format(folder=shlex.quote(str(self.folder))))
        self.remote_shell.chmod(0o755)
        self.env = {**OPEN_MPI_ENV, "OMPI_MCA_plm_rsh_agent": self.remote_shell,
                    "HYDRA_LAUNCHER_EXEC": self.remote_shell}

        is_root = os.geteuid() == 0
        boot = place.start("unshare", *([] if is_root else ["--user", "--map-root-user"]), "--net",
                           "--uts", "--ipc", "--pid", "--mount-proc", "--kill-child", "sh", "-ec",
                           BOOT.format(lifetime=LIFETIME_S, **ADDRESSES), "boot", self.folder)
        if boot.stdout.readline() != "ready\n":
            machine_lacks(f"namespaces with a veth link ({boot.stderr.read().strip()})")
        spaces = f"/proc/{boot.pid}/ns"
        self._enter = ["nsenter", *(f"--{kind}={spaces}/{kind}" for kind in ("net", "uts", "ipc")),
                       f"--mount={spaces}/mnt", f"--pid={spaces}/pid_for_children"]
        if not is_root:
            self._enter += [f"--user={spaces}/user", "--preserve-credentials"]

    def _inside(self, place, command):
        return [*self._enter, "env", "--chdir", place.folder, *command]

    def start(self, place, *command, env=None, **options):
        return place.start(*self._inside(place, command), env={**self.env, **(env or {})}, **options)

    def run(self, place, *command, env=None, **options):
        """Like place.run, on alpha."""
        return place.run(*self._inside(place, command), env={**self.env, **(env or {})}, **options)

    def start_slurm(self):
        """One node, alpha, with its own configuration and key."""
        need_root()
        for program, package in [("munged", "munge"), ("slurmctld", None), ("slurmd", None),
                                 ("srun", "slurm-client")]:
            need_program(program, package)
        folder, quiet = self.folder, {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        (folder / "slurm.conf").write_text(SLURM_CONF.format(folder=folder))
        # Left to choose, slurmd needs a mounted hierarchy. Nothing in SLURM_CONF uses this plugin.
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "spool").mkdir()
        self.env["SLURM_CONF"] = folder / "slurm.conf"
        self.start(self.place, "munged", "--foreground", f"--socket={folder}/munge.socket",
                   *(f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed", "log")),
                   **quiet)
        wait_until((folder / "munge.socket").exists, lambda: "munged")
        self.start(self.place, "slurmctld", "-D", **quiet)
        wait_until(self._node_state, self._slurm_logs)
        self.start(self.place, "slurmd", "-D", **quiet)
        wait_until(lambda: self._node_state() == "idle", self._slurm_logs)

    def _node_state(self):
        return self.run(self.place, "sinfo", "--noheader", "--format=%t", status=None).stdout.strip()

    def _slurm_logs(self):
        return "Slurm:\n" + "".join(path.read_text() for path in self.folder.glob("slurm*.log"))


def mpi_subject(product, flavour):
    """The launcher of "openmpi" or "mpich", and mpi-ranks built for it."""
    packages = {"openmpi": ("openmpi-bin", "libopenmpi-dev"), "mpich": ("mpich", "libmpich-dev")}
    compiler = need_program(f"mpicc.{flavour}", packages[flavour][1])
    return (need_program(f"mpirun.{flavour}", packages[flavour][0]),
            product.subject("mpi-ranks.c", compiler=compiler))


def check_job(rows, stdout, ranks):
    """Holds the rows of one job against what its ranks printed. Returns the run's id."""
    said = sorted(tuple(line.split()) for line in stdout.splitlines() if line[:1].isdigit())
    assert [(rank, size) for rank, size, _, _ in said] == [(str(i), str(ranks)) for i in range(ranks)]
    solvers = [row for row in rows if row["name"] == "solver"]
    assert sorted((row["rank"], row["ranks"], row["host"], row["pid"]) for row in solvers) == said
    for row in solvers:
        assert 0 <= int(row["page-faults"]) - 1000 * (int(row["rank"]) + 1) < 50
    (run,) = {row["run"] for row in rows}
    assert run != "local"
    return run


def by_run(rows):
    runs = {}
    for row in rows:
        runs.setdefault(row["run"], []).append(row)
    return runs
