"""No output follows a link that another user made. One's own and root's work as ever."""
import os

import pytest

from support.needs import need_root

STRANGER = 54321


@pytest.fixture
def victim(anyone):
    """A folder of the user's with an empty and a precious file, which must all stay as they are."""
    need_root()
    anyone.run("sh", "-c", "mkdir victim; : >victim/empty; echo precious >victim/r.csv")
    yield anyone / "victim"
    assert {path.name: path.read_text() for path in (anyone / "victim").iterdir()} == {"empty": "", "r.csv": "precious\n"}


def plant(place, name, target, owner=STRANGER):
    (place / name).symlink_to(target)
    os.lchown(place / name, owner, owner)


def says_so(result):
    said = [line for line in result.stderr.splitlines() if line.startswith(("pcshim:", "pcrun:")) and "planted" in line]
    assert len(said) == 1, result.stderr


@pytest.mark.parametrize("target", ["victim/empty", "victim/r.csv", "victim/new"])
def test_the_shim_steps_aside(anyone, victim, work, target):
    plant(anyone, "r.csv", target)
    says_so(anyone.run(work, "exit:7", status=7, env=anyone.shim_env()))
    assert anyone.rows("r.1.csv", "thread")


def test_a_file_beside_the_report(anyone, victim):
    plant(anyone, "r.intervals.csv", "victim/empty")
    says_so(anyone.run("sleep", "0.05", env=anyone.shim_env(interval="10ms")))
    assert anyone.rows("r.intervals.1.csv")


def test_a_link_that_comes_with_a_rotation(anyone, victim, work):
    process = anyone.start(work, "say:ready", "wait", "main:300", stdin=-1, env=anyone.shim_env(sample="cpu-clock"))
    assert process.stdout.readline() == "ready\n"
    for name in "r.csv", f"r.{process.pid}.perf":
        (anyone / name).rename(anyone / f"{name}.1")
        plant(anyone, name, "victim/empty")
    assert process.communicate("\n")[1].count("planted") == 1 and anyone.rows("r.1.csv", "thread")


@pytest.mark.parametrize("output", ["folder/new.csv", "folder/", "folder/deeper/r.csv", "own/new.csv"])
def test_a_link_on_the_way(anyone, victim, output):
    plant(anyone, "folder", "victim")
    anyone.run("ln", "-s", "folder", "own")
    says_so(anyone.run("true", env=anyone.shim_env(output=output)))
    says_so(anyone.pcrun("-o", output, "true", status=125))


def test_a_hard_link_in_a_folder_that_is_open_to_all(anyone, victim):
    os.link(victim / "r.csv", anyone / "r.csv")
    says_so(anyone.pcrun("-o", "r.csv", "true", status=125))
    os.link(victim / "empty", anyone / "s.csv")
    says_so(anyone.run("true", env=anyone.shim_env(output="s.csv")))


@pytest.mark.parametrize("option", ["-o", "--html", "--flame"])
@pytest.mark.parametrize("target", ["victim/r.csv", "victim/new"])
def test_pcrun_refuses_to_start(anyone, victim, option, target):
    plant(anyone, "out", target)
    says_so(anyone.pcrun(option, "out", "touch", "ran", status=125))
    assert not (anyone / "ran").exists()


@pytest.mark.parametrize("name", ["page.html", "graph.svg", "r.run.json"])
def test_a_link_that_comes_while_the_program_runs(anyone, victim, work, name):
    process = anyone.start(anyone.product.pcrun, "-o", "r.csv", "--html", "page.html", "--flame", "graph.svg",
                           work, "main:100", "say:ready", "wait", stdin=-1)
    assert process.stdout.readline() == "ready\n"
    plant(anyone, name, "victim/r.csv")
    assert process.communicate("\n")[1].count("planted") == 1 and process.returncode == 0


def test_compare_and_the_temporary_folder(anyone, victim):
    plant(anyone, "folder", "victim")
    says_so(anyone.pcshim("compare", "--save", "folder", "true", "true", status=2))
    says_so(anyone.pcrun("true", env={"TMPDIR": anyone / "folder"}))


def test_ones_own_links_and_roots_are_followed(anyone):
    need_root()
    anyone.run("sh", "-c", "mkdir -m 755 real; ln -s real own; ln -s own/../real/./r.csv last; : >real/a; ln real/a real/b")
    plant(anyone, "roots", anyone / "own", owner=0)
    for output, landing in ("roots//s.csv", "s.csv"), ("last", "r.csv"), ("real/b", "a"):
        assert anyone.run("true", env=anyone.shim_env(output=output)).stderr == ""
        anyone.pcrun("-o", output, "echo")
        assert [row["program"] for row in anyone.rows(f"real/{landing}", "thread")] == ["echo"]
    assert (anyone / "last").is_symlink()


def test_a_loop_of_links_is_named(here):
    (here / "r.csv").symlink_to("r.csv")
    assert "too many symbolic links" in here.run("true", env=here.shim_env()).stderr
