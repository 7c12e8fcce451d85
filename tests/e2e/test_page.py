"""The html format in a browser, on reports whose right figures are known."""
import re

import pytest

from support.browser import browser  # noqa: F401
from support.needs import machine_lacks
from support.page import across, choose, column, ink_at, pool_run, show, sort_by, strength_at, table, tip_at
from support.reports import MS, S, cells, energy, interval, region, save, thread, unattributed

pytestmark = pytest.mark.no_counters

HOSTILE = ["</script><script>alert(1)</script>", "<img src=x onerror=alert(1)>", "<!--<script>",
           "{{data}} ${x} `", "a\"b'c\\d&amp;", "=1+1", "__proto__", "\u202eevil", "日本語 🙂",
           "</pre><b>x", "two  spaces"]


def answer(browser):
    return browser.texts("#answer h2, #answer li")


def test_the_answer_and_the_pools(here, browser):
    save(here / "r.csv", pool_run())
    show(here, browser)
    assert browser.driver.title == "./app -x – pcshim"
    assert answer(browser) == ["worker-* (3 threads) used 90.0% of the CPU time.",
                               "Work is uneven in worker-*: worker-10 used 6.00 s, 2.00x the mean."]
    tiles = dict(zip(browser.texts(".tile dt"), browser.texts(".tile dd")))
    assert (tiles["CPU time"], tiles["cores in use"], tiles["IPC"]) == ("10.00 s", "1.00", "2.30")
    workers, main = table(browser, "pools")
    assert [workers[name] for name in ("pool", "threads", "CPU time", "share", "max/mean", "IPC")] \
        == ["worker-*", "3", "9.00 s", "90.0%", "2.00×", "2.50"]
    assert (main["IPC"], main["max/mean"]) == ("0.50", "")
    assert table(browser, "pools", "tfoot")[0]["instructions"] == "23,000"
    long, short = (bar.size["width"] for bar in browser.find_all("#pools td:not(.balance) .fill"))
    assert short == pytest.approx(long / 9, abs=1)
    assert [each.get_attribute("id") for each in browser.find_all("section")] == \
        ["answer", "pools", "timeline", "threads"]


def test_tables_sort_by_value_and_filter(here, browser):
    save(here / "r.csv", pool_run() + [
        thread("idle", 900 * MS, {"cycles": "", "instructions": ""}, note="no-fds")])
    show(here, browser)
    assert column(browser, "threads", "CPU time")[::4] == ["6.00 s", "900.0 ms"]
    sort_by(browser, "threads", "thread")
    assert column(browser, "threads", "thread") == ["app", "idle", "worker-2", "worker-9", "worker-10"]
    for expected in (["15,000", "5,000", "2,500", "500"], ["500", "2,500", "5,000", "15,000"]):
        sort_by(browser, "threads", "instructions")
        assert column(browser, "threads", "instructions") == expected + ["not measured"]
    browser.find("#pools button.link").click()
    assert column(browser, "threads", "thread") == ["worker-2", "worker-9", "worker-10"]
    browser.find("#timeline input").send_keys("R-9")
    assert column(browser, "threads", "thread") == ["worker-9"]
    assert tip_at(browser, "timeline", 0.5, 8)[0].startswith("worker-9")


def test_an_empty_cell_is_not_measured_and_says_why(here, browser):
    save(here / "r.csv", [
        thread("w-1", 3 * S, {"cycles": "", "page-faults": 7}, note="unsupported"),
        thread("w-2", 2 * S, {"cycles": "", "page-faults": ""}, note="unsupported fd-closed"),
        thread("none", 1 * S, {"cycles": "", "page-faults": 0}, note="unsupported"),
        unattributed(500 * MS, {"cycles": "", "page-faults": ""})])
    show(here, browser)
    assert "Not counted: cycles (this CPU, hypervisor or kernel does not offer the event)" in browser.find("#answer").text
    assert column(browser, "threads", "page-faults") == ["7", "not measured", "0"]
    assert browser.find("#threads td.empty").get_attribute("title") == \
        "Not measured: the program closed the counter's descriptor."
    assert column(browser, "pools", "page-faults") == ["≥7", "0", "not measured"]
    assert "no counter was open" in browser.find("#pools td.empty").get_attribute("title")
    assert "closed the counter's descriptor" in browser.find("#threads .remark").text
    assert "in 1 of 3 threads: page-faults" in browser.find("#answer").text


def test_files_with_other_events_and_estimates(here, browser):
    save(here / "a.csv", [thread("a", 2 * S, {"cycles": 2**64 - 1}, note="multiplexed")])
    save(here / "b.csv", [thread("b", 1 * S, {"page-faults": 5}, pid=7)])
    show(here, browser)
    assert [(row["cycles"], row["page-faults"]) for row in table(browser, "threads")] == \
        [("~18.45 E", "not measured"), ("not measured", "5")]
    assert "no such column" in browser.find("#threads td.empty").get_attribute("title")


def test_hostile_text_stays_text(here, browser):
    event = "cpu/name=<b>x<img>/"
    who = [dict(tid=50 + index, pid=50 + index, program=text, command=text, host=text, rank=index,
                ranks=len(HOSTILE), run=HOSTILE[0], events={event: 1})
           for index, text in enumerate(HOSTILE)]
    save(here / "r.csv", [thread(text, (20 - index) * S, **who[index])
                          for index, text in enumerate(HOSTILE)]
         + [thread("bell\a\x1b[2J", S, **{**who[0], "tid": 9})])
    save(here / "r.regions.csv", [region(text, S, **cells) for text, cells in zip(HOSTILE, who)])
    save(here / "r.energy.csv", [energy(HOSTILE[1], 10**6, run=HOSTILE[0], host=HOSTILE[0])])
    show(here, browser, "--by", "host,name", ".")
    assert column(browser, "threads", "thread") == HOSTILE + ["bell\\x07\\x1b[2J"]
    assert sorted(column(browser, "regions", "region")) == sorted(HOSTILE)
    assert event in browser.texts("#threads th")
    assert tip_at(browser, "timeline", 0.5, 8)[1]["command"] == HOSTILE[0]
    assert len(browser.find_all("script")) == 2 and not browser.find_all("img, svg, b")


def test_the_timeline_places_threads_and_zooms(here, browser):
    save(here / "r.csv", [thread("job-1", 2 * S, at=0, wall_ns=2 * S, tid=11),
                          thread("job-2", 10 * MS, at=6, wall_ns=4 * S, tid=12)])
    show(here, browser)
    busy, between, idle = (strength_at(browser, at) for at in (0.05, 0.45, 0.85))
    assert (busy, between) == (1, 0) and 0.1 < idle < 0.3
    title, facts = tip_at(browser, "timeline", 0.85, 8)
    assert (title, facts["lived"]) == ("job-2 [12]", "6.00 s to 10.00 s (return)")
    assert tip_at(browser, "timeline", 0.45, 8)[0] is None

    for kind, share in (("mousePressed", 0.5), ("mouseReleased", 0.7)):
        place = browser.point_at(browser.find("#timeline canvas"),
                                 across(browser, "timeline", share), 8)
        browser.mouse(kind, button="left", clickCount=1, **place)
    assert [tip_at(browser, "timeline", at, 8)[0] for at in (0.45, 0.55)] == [None, "job-2 [12]"]
    browser.find("#timeline .controls button").click()
    assert tip_at(browser, "timeline", 0.1, 8)[0] == "job-1 [11]"


def test_ranks_name_the_slow_one_and_the_missing(here, browser):
    for rank in set(range(8)) - {3}:
        who = dict(rank=rank, ranks=8, host=f"node{rank // 4}", tid=100 + rank)
        save(here / f"r.r{rank}.csv", [thread("app", 8 * S if rank == 5 else 4 * S, **who)])
        save(here / f"r.r{rank}.regions.csv", [
            region("step", 9 * S, **who),
            region("solve", 6 * S if rank == 6 else 2 * S, parent="step", calls=4, **who)])
    show(here, browser)
    assert answer(browser)[1:] == [
        "1 of 8 ranks is missing: 3.", "Outlier in CPU time (median 4.00 s): rank 5 on node1, 8.00 s (2.00x).",
        "Outlier in the time in step/solve (median 2.00 s): rank 6 on node1, 6.00 s (3.00x)."]
    assert column(browser, "hosts", "CPU time") == ["20.00 s", "12.00 s"]
    slow, usual, missing = (ink_at(browser, "ranks", (rank + 0.5) / 8, 160) for rank in (5, 4, 3))
    assert slow[0] > slow[2] and usual[0] < usual[2] and missing[3] == 0
    choose(browser, "#ranks", "time in step/solve")
    assert tip_at(browser, "ranks", 6.5 / 8, 100) == \
        ("rank 6 on node1", {"step/solve": "6.00 s", "of the median": "3.00×"})
    solve = table(browser, "regions")[1]
    assert [solve[name] for name in ("region", "wall time", "calls", "max/mean", "slowest")] == \
        ["step/solve", "18.00 s", "28", "2.33×", "rank 6"]


def test_intervals_and_energy_over_time(here, browser):
    def tick(name, tid, second, cpu_ns):
        lost = name == "b" and second == 3
        return interval(name, tid, second, cpu_ns, note="fd-closed" if lost else "",
                        events={"page-faults": "" if lost else 100 * (second + 1)})
    save(here / "r.csv", [thread("renamed", 2 * S, tid=1, wall_ns=4 * S),
                          thread("b", 1 * S, tid=2, wall_ns=4 * S)])
    save(here / "r.intervals.csv", [row for second in range(4) for row in (
        tick("a", 1, second, S if second < 2 else 0), tick("b", 2, second, S // 4))])
    save(here / "r.energy.csv",
         [energy("package", 10**7 * (second + 1), at=second, wall_ns=S) for second in range(4)]
         + [energy("dram", "", wall_ns=4 * S, note="denied")])
    show(here, browser)
    title, facts = tip_at(browser, "intervals", 0.1, 50)
    assert title.endswith(": 1.25 cores") and facts == {"renamed": "1 core", "b": "0.25 cores"}
    assert strength_at(browser, 0.2) == 1 and 0.1 < strength_at(browser, 0.8) < 0.2
    assert "cover only" not in browser.find("#intervals").text
    choose(browser, "#intervals", "page-faults")
    assert tip_at(browser, "intervals", 0.6, 50)[0].endswith(": 600/s")
    title, facts = tip_at(browser, "intervals", 0.9, 50)
    assert title.endswith(": ≥400/s") and "closed" in facts["not measured"]
    assert [(row["energy"], row["mean power"]) for row in table(browser, "energy")] == \
        [("not measured", "not measured"), ("100.00 J", "25.0 W")]
    assert tip_at(browser, "energy", 0.6, 50)[1] == {"package, socket 0": "30.0 W"}

    show(here, browser, "--by", "interval", ".")
    assert column(browser, "chosen", "page-faults")[:3] == ["200", "400", "600"]

    show(here, browser, "--from", "2s", ".")
    assert table(browser, "pools", "tfoot")[0]["CPU time"] == "500.0 ms"
    assert "from 2.00 s to 4.00 s" in browser.find("header").text


def test_a_program_counted_from_outside_is_not_one_thread(here, browser):
    save(here / "r.csv", [unattributed(30 * S, {"page-faults": 4}, note="outside")])
    show(here, browser)
    assert [(row["thread"], row["busy"]) for row in table(browser, "threads")] == \
        [("app (all threads)", "300.0%")]


def test_runs_stay_apart(here, browser):
    save(here / "r.csv", [thread("old", S, run="first"), thread("new", 2 * S, run="second", at=60)])
    show(here, browser)
    assert column(browser, "threads", "thread") == ["new"]
    browser.find_all("header option")[1].click()
    assert column(browser, "threads", "thread") == ["old"]


@pytest.mark.parametrize("name, rows, section", [
    ("r.regions.csv", [region("only", S, 5)], "regions"),
    ("r.energy.csv", [energy("package", 5 * 10**6)], "energy"),
    ("r.csv", [thread(start="")], "threads"),
    ("r.csv", [thread(cpu_ns=0, wall_ns=0)], "threads"),
    ("r.csv", [unattributed(S)], "pools"),
])
def test_reports_that_lack_most_things(here, browser, name, rows, section):
    save(here / name, rows)
    show(here, browser)
    assert len(table(browser, section)) == 1
    assert not re.search("NaN|undefined|Infinity|null", browser.find("main").text)


def test_many_threads_make_few_elements_and_right_sums(here, browser):
    save(here / "r.csv", [thread(f"w-{number}", number * 1000, at=number / 1e4)
                          for number in range(1, 26001)])
    show(here, browser)
    assert browser.script("return document.querySelectorAll('*').length") < 1000
    assert table(browser, "pools")[0]["CPU time"] == f"{26000 * 26001 / 2e6:.2f} s"
    assert len(answer(browser)) == 1, "a thread of 26 ms in a run of 12 s is no imbalance"
    assert "25,000 busiest" in browser.find("#threads .hint").text
    sort_by(browser, "threads", "thread")
    assert column(browser, "threads", "thread")[0] == "w-1001"
    browser.find("#threads .more button").click()
    assert len(browser.find_all("#threads tbody tr")) == 215


def test_a_phone_shows_every_name_and_needs_no_sideways_scrolling(here, browser):
    who = dict(program="xz", command="x" * 250)
    save(here / "r.csv", [thread("xz", S, entry="main", **who),
                          *(thread("xz", 2 * S, entry="liblzma.so.5+0xccd0", **who) for _ in range(4))])
    save(here / "r.regions.csv", [region("solve_the_pressure", S, 100, parent="one_time_step")])
    show(here, browser, width=390, dark=True)
    assert browser.script("return document.documentElement.scrollWidth") == 390
    assert browser.texts("#pools tbody td:first-child") == ["xz (liblzma.so.5+0xccd0)", "xz (main)"]
    assert browser.script("""return [...document.querySelectorAll("td:first-child, td:first-child *")]
        .filter(part => part.scrollWidth > part.clientWidth + 1 || part.scrollHeight > part.clientHeight + 1
                        || part.getBoundingClientRect().right > 250).map(part => part.textContent)""") == []
    assert "xz (liblzma.so.5+0xccd0)" in browser.script("""
        const written = [];
        document.querySelector("#timeline canvas").getContext("2d").fillText = text => written.push(text);
        dispatchEvent(new Event("resize"));
        return written""")


def test_metrics_read_as_in_the_table_and_may_fall_below_zero(here, browser):
    formulas = {"negative": "1 - a / b", "tiny": "-1 / a / 1e6", "small": "b / a / 3000", "tie": "b / a / 2",
                "close": "1.00499999", "huge": "a * 1e21", "vast": "a * 1e200"}
    events = {"a": 4000, "b": 1000}
    save(here / "r.csv", [thread("app", S, events, tid=1, wall_ns=S)])
    save(here / "r.intervals.csv", [interval("app", 1, 0, S, events=events)])
    options = [".", *(f"--metric={name} = {formula}" for name, formula in formulas.items())]
    printed = cells(here.pcshim("report", *options).stdout, "app")
    show(here, browser, *options)
    shown, = table(browser, "pools")
    assert [shown[name] for name in formulas] == [printed[name] for name in formulas]
    assert (shown["negative"], shown["tiny"], shown["vast"]) == ("-3.00", "-2.5e-10", "4.00e+203")
    choose(browser, "#intervals", "negative")
    title, facts = tip_at(browser, "intervals", 0.55, 90)
    assert title.endswith(": -3.00") and not facts and ink_at(browser, "intervals", 0.55, 90)[3] == 255


def colours(browser, selector):
    return browser.script("""return Object.fromEntries([...document.querySelectorAll(arguments[0])].map(
        swatch => [swatch.parentNode.textContent, getComputedStyle(swatch).backgroundColor]))""", f"{selector} .swatch")


def test_runs_stand_side_by_side_and_pools_keep_their_colours(here, browser):
    first, second = dict(run="first", command="./app --old"), dict(run="second", command="./app --new", at=60, wall_ns=5 * S)
    save(here / "r.csv", [thread("parse", 8 * S, **first), thread("write-1", 2 * S, **first),
                          thread("parse", 1 * S, **second), thread("gc", S // 2, **second),
                          thread("write-1", 5 * S, **second), thread("write-2", 3500 * MS, **second)])
    show(here, browser, "--by", "run", ".")
    assert [[row[name] for name in ("run", "command", "share", "speed-up")] for row in table(browser, "runs > :nth-child(2)")] \
        == [["second", "./app --new", "50.0%", "2.00×"], ["first", "./app --old", "50.0%", "1.00×"]]
    assert [list(row.values()) for row in table(browser, "runs > :last-child")] == \
        [["write-*", "8.50 s", "2.00 s"], ["parse", "1.00 s", "8.00 s"], ["gc", "500.0 ms", ""]]
    assert [text.split(" · ")[:3] for text in browser.texts("header option")] == \
        [["./app --new", "5.00 s", "second"], ["./app --old", "10.00 s", "first"]]
    legend = colours(browser, "#runs")
    assert colours(browser, "#pools") == legend and len(set(legend.values())) == 3
    browser.find_all("#runs button.link")[1].click()
    assert colours(browser, "#pools") == colours(browser, "#threads") == {"parse": legend["parse"], "write-1": legend["write-*"]}
    red, _, blue, _ = ink_at(browser, "timeline", 0.55, 8)
    assert red > blue, "parse has the second colour, orange, though it is this run's heaviest pool"


def test_many_unlike_runs_all_have_colours(here, browser):
    save(here / "r.csv", [thread(name, S, run=name, at=at) for at, name in enumerate("abcdefghij")])
    show(here, browser, "--by", "run", ".")
    grey = "rgb(125, 135, 150)"
    assert len(set(colours(browser, "#runs").values()) - {grey}) == 8 and grey not in colours(browser, "#runs").values()


@pytest.mark.parametrize("keys, red", [
    ("rank", []), ("program", ["pack"]), ("host", []), ("name", ["pack", "worker"]), ("rank,pool", ["rank 1  pack", "rank 1  worker"])])
def test_only_threads_with_one_task_can_be_uneven(here, browser, keys, red):
    rows = [thread("app", cpu_ns, entry=entry, rank=rank, ranks=2) for rank in (0, 1)
            for entry, cpu_ns in (("main", 8 * S), ("libmpi.so+0x10", MS), ("libmpi.so+0x20", MS))]
    rows += [thread("mkdir", cpu_ns, program="mkdir", entry="main", pid=cpu_ns, ranks=2) for cpu_ns in (MS, 2 * MS, 6 * S)]
    rows += [thread(name, seconds * S, program=program, rank=1, ranks=2, pid=pid)
             for name, program, pid in (("worker", "app", 101), ("pack", "pack", 7)) for seconds in (1, 5)]
    save(here / "r.csv", rows)
    show(here, browser, "--by", keys, "--columns", "cpu_ns,imbalance", ".")
    assert len(browser.find_all("#chosen .balance")) > len(red)
    assert sorted(browser.texts("#chosen tr:has(.uneven) td:first-child")) == red


def test_without_scripts_the_table_shows(here, browser):
    save(here / "r.csv", [thread("</pre><b>&lt;", 3 * S)])
    browser.driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        show(here, browser)
    finally:
        browser.driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})
    assert re.search(r"</pre><b>&lt; +1 +3.00 s", browser.find("pre").text)


def test_pcrun_writes_the_page_of_a_real_run(anyone, browser):
    script = "printf '<b>\\377' > /proc/self/comm; /bin/true; /bin/true; exit 3"
    result = anyone.pcrun("--html", "new/folder/p.html", "-o", "r.csv", "-e", "page-faults",
                          "sh", "-c", script, status=3)
    assert "exit 3" in result.stderr and result.stdout == ""
    browser.open(anyone / "new/folder/p.html")
    assert browser.find("header .alert").text == "exit 3"
    assert sorted(zip(column(browser, "threads", "thread"), column(browser, "threads", "tid"))) == \
        sorted((row["name"], row["tid"]) for row in anyone.rows(scope="thread"))
    assert "<b>\ufffd" in column(browser, "threads", "thread")


def test_a_sampled_run_has_its_flame_graph_and_its_curve(here, product, browser):
    result = here.pcrun("--html", "p.html", "--sample", "499hz", "-I", "20ms", "-e", "page-faults",
                        product.subject("known_work.c"), "spin:</svg><b>:200", status=None)
    if re.search("denied|perf_event_paranoid is [34]", result.stderr):
        machine_lacks("access to perf_event")
    assert result.returncode == 0, result.stderr
    browser.open(here / "p.html")
    assert "cover only" not in browser.find("#intervals").text
    picture = browser.texts("svg.flame")[0]
    assert "named_thread" in picture and "</svg><b>" in picture and not browser.find_all("b")


def test_pcrun_writes_a_page_for_a_killed_program(here, browser):
    here.pcrun("-q", "--html", "p.html", "sh", "-c", "kill -KILL $$", status=-9)
    browser.open(here / "p.html")
    assert browser.find("header .alert").text == "killed by SIGKILL"
    assert "1 thread left no row" in browser.find("#answer").text


@pytest.mark.parametrize("path, cause", [
    ("closed/p.html", "Permission denied"), ("closed/%p.html", "Permission denied"),
    ("file/p.html", "not a folder"), ("closed", "names no file"), ("", "names no file"),
    ("r.csv", "same file"), ("%z.html", "%z")])
def test_a_bad_path_stops_pcrun_before_the_program(unprivileged, path, cause):
    (unprivileged / "closed").mkdir(0o555)
    (unprivileged / "file").touch()
    (unprivileged / "r.csv").write_text("old")
    result = unprivileged.pcrun("--html", path, "-o", "r.csv", "echo", "ran", status=125)
    assert cause.lower() in result.stderr.lower() and result.stdout == ""
    assert (unprivileged / "r.csv").read_text() == "old"


def test_an_old_page_goes_only_for_a_new_one(here):
    (here / "p.html").write_text("old")
    here.pcrun("--html", "p.html", "-o", "p.html/r.csv", "true", status=125)
    assert (here / "p.html").read_text() == "old"
    result = here.pcrun("-q", "--html", "/dev/full", "sh", "-c", "exit 4", status=4)
    assert "cannot write /dev/full" in result.stderr


def test_each_rank_gets_its_own_page(here):
    here.pcrun("-q", "--html", "p.html", "true",
               env={"OMPI_COMM_WORLD_RANK": 1, "OMPI_COMM_WORLD_SIZE": 2})
    assert [path.name for path in here.folder.iterdir()] == ["p.r1.html"]
