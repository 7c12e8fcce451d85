"""The html format with 10,000 threads: writing it, opening it, and sorting its table."""
import html
import random

from bench import Result, interleave, seconds
from support.browser import start_browser
from support.reports import MS, save, table_of, thread

THREADS = 10_000
# Reading a height makes the browser finish its layout.
LAID_OUT = "return document.body.offsetHeight"
SORT = "document.querySelector('#threads th button').click();" + LAID_OUT


def made_up_threads():
    chance = random.Random(1)
    for number in range(THREADS):
        cpu_ns = chance.randrange(50 * MS)
        yield thread(f"{chance.choice(['http', 'db', 'gc', 'io'])}-{number}", cpu_ns,
                     {"cycles": 3 * cpu_ns, "instructions": chance.randrange(4 * cpu_ns + 1),
                      "page-faults": chance.randrange(500)}, at=chance.uniform(0, 10))


def run(place):
    rows = list(made_up_threads())
    save(place / "many.csv", rows)

    def write(form):
        with open(place / f"many.{form}", "w") as out:
            place.pcshim("report", "--format", form, "many.csv", stdout=out)

    writing = interleave(5, html=lambda: seconds(lambda: write("html")),
                         json=lambda: seconds(lambda: write("json")))
    yield Result("write the page of 10,000 threads", writing["html"], "--format json",
                 writing["json"], "s", 2)

    # The obvious page: the same rows as one HTML table, with only names and figures.
    (place / "plain.html").write_text("<table>" + "".join(
        "<tr>" + "".join(f"<td>{html.escape(str(cell))}" for cell in row[12:13] + row[15:19] + row[-3:])
        for row in table_of(rows)))
    with start_browser() as browser:
        def load(name):
            browser.driver.get("data:,")
            return seconds(lambda: (browser.open(place / name), browser.script(LAID_OUT)))

        opening = interleave(3, page=lambda: load("many.html"), plain=lambda: load("plain.html"))
        load("many.html")
        sorting = interleave(5, page=lambda: seconds(lambda: browser.script(SORT)))
    yield Result("open the page of 10,000 threads", opening["page"], "a plain HTML table",
                 opening["plain"], "s", 0.5)
    yield Result("sort 10,000 threads by name", sorting["page"], "opening a plain HTML table",
                 opening["plain"], "s", 0.1)
