"""Opening and reading the html format, for tests that have a browser."""
from support.needs import need_program
from support.reports import S, thread


def show(place, browser, *arguments, **window):
    page = place.pcshim("report", "--format", "html", *(arguments or ["."]), text=False).stdout
    (place / "page.html").write_bytes(page)
    browser.open(place / "page.html", **window)


def table(browser, section, part="tbody"):
    """The rows in sight, as dictionaries by heading."""
    headings = browser.texts(f"#{section} th")
    rows = browser.script("return [...document.querySelectorAll(arguments[0])]"
                          ".map(row => [...row.cells].map(cell => cell.textContent))",
                          f"#{section} {part} tr")
    return [dict(zip(headings, row)) for row in rows]


def column(browser, section, heading):
    return [row[heading] for row in table(browser, section)]


def sort_by(browser, section, heading):
    browser.find_all(f"#{section} th button")[browser.texts(f"#{section} th").index(heading)].click()


def choose(browser, selector, label):
    browser.find_all(f"{selector} option")[browser.texts(f"{selector} option").index(label)].click()


def across(browser, section, share):
    """A place in a plot, as an offset in its canvas."""
    return 190 + share * (browser.find(f"#{section} canvas").size["width"] - 190 - 12)


def tip_at(browser, section, share, y):
    """The tip's title and facts, at a share of the plot's width."""
    browser.point_at(browser.find(f"#{section} canvas"), across(browser, section, share), y)
    if not browser.find("#tip").is_displayed():
        return None, {}
    return browser.texts("#tip strong")[0], dict(zip(browser.texts("#tip dt"),
                                                     browser.texts("#tip dd")))


def ink_at(browser, section, share, y):
    return browser.script("return [...arguments[0].getContext('2d')"
                          ".getImageData(arguments[1], arguments[2], 1, 1).data]",
                          browser.find(f"#{section} canvas"), across(browser, section, share), y)


def strength_at(browser, share):
    """How far the first lane of the timeline is from white towards the first pool's blue."""
    red, _, _, opacity = ink_at(browser, "timeline", share, 8)
    return (255 - red) / (255 - 0x25) if opacity else 0


def pool_run():
    return [thread("app", 1 * S, entry="main", events={"cycles": 1000, "instructions": 500}),
            *(thread(f"worker-{number}", seconds * S,
                     events={"cycles": 1000 * seconds, "instructions": 2500 * seconds})
              for number, seconds in [(2, 1), (9, 2), (10, 6)])]


def printed(place, browser, **paper):
    """The text of each sheet. What is cut off at an edge is not in it."""
    pdftotext = need_program("pdftotext", "poppler-utils")
    browser.print_to(place / "page.pdf", **paper)
    return place.run(pdftotext, "-layout", "page.pdf", "-").stdout.split("\f")[:-1]
