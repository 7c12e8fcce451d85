"""Installing, packaging, other toolchains, and the tree's own rules."""
import os
import re
import shutil
import subprocess

import pytest

from support.needs import machine_lacks, need_program, need_root
from support.product import BUILD, CLEAN_ENV, ROOT, named

QUICK = ["-sj2", "CFLAGS=-O0"]


def make(*arguments, folder=ROOT):
    return subprocess.run(["make", "-C", folder, *arguments], env=CLEAN_ENV, check=True, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout


def check_counts_a_real_program(place, pcrun):
    (place / "input").write_text("".join(f"{n}\n" for n in range(400_000)))
    table = place.run(pcrun, "-o", "r.csv", "xz", "-1", "-T2", "--block-size=500K", "-c", "input", stdout=subprocess.DEVNULL).stderr
    assert "total" in table and len([row for row in place.rows(scope="thread") if int(row["page-faults"]) > 0]) == 3


def explaining_commands(place, pcrun):
    return [f"{pcrun} --waits -o waited.csv {place.product.subject('waits.c')} lock 300",
            f"{pcrun} --flame sampled.svg {place.product.subject('three_functions.c')} 0 100 0"]


def check_explanations(place):
    assert ("cache_lock", "update_cache") in {(row["object"], row["site"]) for row in place.rows("waited.waits.csv")}
    assert ">solve<" in (place / "sampled.svg").read_text()


@pytest.fixture(scope="module")
def installed(product):
    """Installed in one place, then moved to another."""
    make("-s", "install", f"BUILD={BUILD}", f"DESTDIR={product.folder / 'staged'}")
    return shutil.move(product.folder / "staged/usr/local", product.folder / "moved")


def test_the_installed_tree_can_be_moved(unprivileged, installed):
    check_counts_a_real_program(unprivileged, installed / "bin/pcrun")
    assert str(installed) in unprivileged.run(installed / "bin/pcrun", "printenv", "LD_PRELOAD").stdout
    unprivileged.run(installed / "bin/pcrun", "-o", "o.csv", "--regions", "omp",
                     unprivileged.product.subject("../hosts/openmp.c", "-fopenmp"))
    assert unprivileged.rows("o.regions.csv")


def test_the_adapters_that_the_bare_shim_names_can_be_preloaded(unprivileged, installed):
    program = unprivileged.product.subject("../hosts/openmp.c", "-fopenmp")
    env = {"LD_LIBRARY_PATH": installed / "lib", "LD_PRELOAD": "libpcshim.so", "PCSHIM_REGIONS": "omp,mpi"}
    env["LD_PRELOAD"] += ":" + re.search(r"needs (\S+) in", unprivileged.run(program, env=env).stderr)[1]
    assert unprivileged.run(program, env=env).stderr == ""
    assert any(row["region"].startswith("omp:") for row in unprivileged.rows("pcshim.*.regions.csv"))


def test_uninstall_leaves_no_file(here):
    for target in "install", "uninstall":
        make("-s", target, f"BUILD={BUILD}", f"DESTDIR={here / 'a root'}")
    assert (here / "a root/usr/local/bin").is_dir() and not [path for path in here.folder.rglob("*") if path.is_file()]


def test_pkg_config(here, installed):
    def ask(question):
        return here.run("pkg-config", question, "pcshim", env={"PKG_CONFIG_PATH": installed / "lib/pkgconfig"}).stdout.strip()
    (here / "a.c").write_text('#include <pcshim.h>\nint main(void) { return pcshim_region_begin("a") + pcshim_region_end("a"); }')
    here.run("cc", ask("--cflags"), "a.c")
    here.run("./a.out", env={"LD_PRELOAD": ask("--variable=preload"), "PCSHIM_OUTPUT": "r.csv"})
    assert here.rows("r.regions.csv")[0]["region"] == "a"
    assert here.pcshim("--version").stdout == f"pcshim {ask('--modversion')}\n"


def test_man_finds_the_pages(here, installed):
    for page in "pcrun.1", "pcshim.1", "pcshim.3":
        assert "SYNOPSIS" in here.run(need_program("man", "man-db"), "-M", installed / "share/man", page).stdout


@pytest.mark.parametrize("line, offers", [
    ("pcshim rep", "report"), ("pcrun --reg", "--regions"), ("pcrun -e cycles,page-f", "cycles,page-faults"),
    ("pcshim report --by ho", "host"), ("pcshim compare --fail-a", "--fail-above"), ("pcrun -o r.csv unam", "uname"),
])
def test_completion(here, installed, line, offers):
    env = {"PATH": f"{installed}/bin:/usr/bin:/bin"}
    script = f"""source {installed}/share/bash-completion/completions/pcrun
        COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _pcshim; printf '%s\\n' "${{COMPREPLY[@]}}" """
    assert offers in here.run("bash", "-c", script, env=env).stdout.split()

    script = f"""zmodload zsh/zpty; zpty shell zsh -f -i
        zpty -w shell 'fpath=({installed}/share/zsh/site-functions $fpath); autoload compinit; compinit -uD'
        zpty -w shell 'show() {{ print -r "<$BUFFER>"$((6*7)) }}; zle -N show; bindkey "^T" show; echo ready$((1+1))'
        zpty -r shell out '*ready2*'; zpty -wn shell $'{line}\\t\\C-T'; zpty -r shell out '*>42*'; print -r $out
        zpty -d shell"""
    assert re.search(f"<[^<]* {offers}.?>42", here.run(need_program("zsh"), "-fc", script, env=env).stdout)


def test_debian_package_and_the_bare_library_name(unprivileged, here):
    need_root()
    need_program("dpkg-shlibdeps", "dpkg-dev")
    make("-s", "deb", f"BUILD={BUILD}")
    package = shutil.move(next(BUILD.glob("pcshim_*.deb")), here.folder)
    # Overlays in a private namespace take the real install, and leave this machine as it was.
    overlays = """mount -t tmpfs none layers; for top in usr etc var; do mkdir layers/$top layers/$top.work
        mount -t overlay -o lowerdir=/$top,upperdir=$PWD/layers/$top,workdir=$PWD/layers/$top.work none /$top; done"""
    (here / "layers").mkdir()
    if here.run("unshare", "-m", "sh", "-ec", overlays, status=None).returncode:
        machine_lacks("overlay mounts in a private namespace")
    work = here.product.subject("known_work.c")
    waits, flame = explaining_commands(unprivileged, "/usr/bin/pcrun")
    here.run("unshare", "-m", "sh", "-ec", f"""{overlays}
        nobody() {{ setpriv --reuid=65534 --regid=65534 --clear-groups env -C {unprivileged.folder} "$@"; }}
        rm -f /var/lib/man-db/auto-update; dpkg -i {package}
        nobody /usr/bin/pcrun -o wrapped.csv {work} pages:a:900
        nobody {waits}; nobody {flame}
        nobody LD_PRELOAD=libpcshim.so PCSHIM_OUTPUT=packaged.csv {work} pages:a:900
        dpkg -r pcshim; make -sC {ROOT} install BUILD={BUILD}
        nobody LD_PRELOAD=libpcshim.so PCSHIM_OUTPUT=local.csv {work} pages:a:900""")
    check_explanations(unprivileged)
    for report in "wrapped.csv", "packaged.csv", "local.csv":
        assert 900 <= int(named(unprivileged.rows(report), "a")["page-faults"]) <= 920


def test_from_the_tarball_with_clang_and_no_optional_library(unprivileged, here):
    make("-s", "dist", f"BUILD={here.folder}")
    here.run("tar", "-xf", next(here.folder.glob("*.tar.gz")))
    source = next(path for path in here.folder.iterdir() if path.is_dir())
    (source / "hidden/elfutils").mkdir(parents=True)
    for header in "libdw.h", "libdwfl.h":
        (source / "hidden/elfutils" / header).write_text("#error absent\n")
    output = make(*QUICK, "install", f"CC={need_program('clang')}", "CPPFLAGS=-Ihidden", f"PREFIX={here / 'prefix'}",
                  f"LIBDIR={here / 'prefix/lib64'}", folder=source)
    shutil.rmtree(source)
    assert "libdw" in output and "warning:" not in output
    check_counts_a_real_program(unprivileged, here / "prefix/bin/pcrun")


def test_from_a_clone_against_an_old_glibc(unprivileged, here):
    sysroot = os.environ.get("PCSHIM_TEST_OLD_SYSROOT")
    if not sysroot:
        machine_lacks("an old glibc's sysroot in PCSHIM_TEST_OLD_SYSROOT")
    if not (ROOT / ".git").exists():
        machine_lacks("a git checkout of the project")
    here.run(need_program("git"), "-c", "safe.directory=*", "clone", "-q", f"file://{ROOT}", "source")
    # Only libc is old: the other libraries are this machine's.
    (here / "others").mkdir()
    for name in "uthash.h utlist.h csv.h jansson.h jansson_config.h elfutils libelf.h gelf.h dwarf.h".split():
        (here / "others" / name).symlink_to(f"/usr/include/{name}")
    for name in "libcsv.so", "libjansson.so":
        (here / "others" / name).symlink_to(here.run("cc", f"-print-file-name={name}").stdout.strip())
    make(*QUICK, "install", f"CC=gcc --sysroot={sysroot} -B{sysroot}/usr/lib64", f"CPPFLAGS=-I{here / 'others'}",
         f"LDFLAGS=-L{here / 'others'} -Wl,--allow-shlib-undefined", f"PREFIX={here / 'prefix'}", folder=here / "source")
    shutil.rmtree(here / "source")
    for binary in (here / "prefix/bin/pcshim", *(here / "prefix/lib").rglob("*.so")):
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", here.run("readelf", "-V", binary).stdout)), default=0) <= 17
    check_counts_a_real_program(unprivileged, here / "prefix/bin/pcrun")
    for command in explaining_commands(unprivileged, here / "prefix/bin/pcrun"):
        unprivileged.run(*command.split())
    check_explanations(unprivileged)

    old = here.product.subject("known_work.c", f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64", "-lrt")
    here.run(f"{sysroot}/lib64/ld-linux-x86-64.so.2", "--library-path", f"{sysroot}/lib64", old, "pages:a:900",
             env={"LD_PRELOAD": here / "prefix/lib/libpcshim.so", "PCSHIM_OUTPUT": "old.csv"})
    assert 900 <= int(named(here.rows("old.csv"), "a")["page-faults"]) <= 920


def test_plain_make_names_what_is_missing_and_installs_nothing(here):
    (here / "csv.h").write_text("#error absent\n")
    result = here.run("make", "-C", ROOT, "needs", f"CPPFLAGS=-I{here.folder}", status=2)
    assert "libcsv-dev" in result.stderr and "installing" not in result.stderr


COMMON = ["sys", "events", "perf", "job", "format", "record"]
LAYERS = [COMMON + ["shim/core", "shim/collectors", "shim/hooks"], ["sys", "adapters"],
          COMMON + [f"tool/{name}" for name in ("base", "read", "profile", "metrics", "model", "watch", "view", "cmd")]]


def layer_of(path):
    layer, = {name for layers in LAYERS for name in layers if path.startswith(f"{name}/")}
    return layer


def test_each_folder_includes_only_those_below_it():
    for path in (ROOT / "src").rglob("*.[ch]"):
        own = layer_of(str(path.relative_to(ROOT / "src")))
        layers = next(layers for layers in LAYERS if own in layers)
        used = {layer_of(name) for name in re.findall(r'^#include "(.*/.*)"', path.read_text(), re.M)}
        assert used <= set(layers[:layers.index(own) + 1]), path


def test_the_record_layer_keeps_no_state():
    """So the shim and pcrun can both use it, for any number of threads and processes."""
    symbols = subprocess.run(["nm", *(BUILD / "obj/src/record").glob("*.o")], check=True, text=True, capture_output=True)
    assert " T tally_start" in symbols.stdout and not re.findall(r" [bBC] .*", symbols.stdout)
