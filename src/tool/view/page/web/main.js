// main.js: puts the page of one run together.

/** @param {Run} run */
function startText({started}) {
  return started && `${started.slice(0, 10)} ${started.slice(11, 19)} UTC`;
}

/**
 * What tells a run from the others, in their menu.
 * @param {Run} run
 */
function menuText(run) {
  const command = briefCommand(run.command).replace(/^(.{50}).{2,}$/u, "$1…");
  return [command, timeText(run.to - run.from), run.id, startText(run)].filter(Boolean).join(" · ");
}

/** @param {Run} run */
function chooseRun(run) {
  showRun(run);
  document.querySelector("header")?.querySelector("select")?.focus();
}

/** @param {Run} run */
function headerOf(run) {
  const place = report.runs.indexOf(run);
  const runs = chooser("Run", report.runs.map(menuText), at => chooseRun(report.runs[at]), place);
  runs.className = "on-screen";
  const facts = [
    run.isWindow && `from ${timeText(run.from)} to ${timeText(run.to)} of the run`,
    startText(run),
    run.hosts.lines.length === 1
      ? `on ${run.hosts.lines[0].label}`
      : run.hosts.lines.length > 1 && counted(run.hosts.lines.length, "host"),
    run.cpuModel.split(",")[0],
    run.id && (run.id.startsWith("run") ? run.id : `run ${run.id}`),
    !runs.hidden && `one of ${counted(report.runs.length + report.runsLeftOut, "run")}`,
    report.runsLeftOut > 0 && `${counted(report.runsLeftOut, "older run")} left out`,
  ];
  const title = make("h1", "", make("bdi", "", run.command));
  title.title = run.command;
  return make(
    "header",
    "",
    title,
    make(
      "p",
      "facts",
      run.ending && make("span", run.ending === "exit 0" ? "" : "alert", run.ending),
      ...facts.map(fact => fact && make("bdi", "", fact)),
      runs,
    ),
  );
}

// It stays as it is, with its order, when another run is chosen.
const sideBySide = runsSection(chooseRun);
const tablesOfRuns = [...Table.all];

/** @param {Run} run */
function showRun(run) {
  Plot.all = [];
  Table.all = [...tablesOfRuns];
  const axis = new TimeAxis(run);
  const threads = run.threads.lines.length ? new ThreadViews(run, axis) : null;
  const pools = poolsSection(run, pool => threads?.choosePool(pool));
  const parts = [
    sideBySide,
    headerOf(run),
    answerSection(run),
    chosenSection(run),
    efficiencySection(run),
    ranksSection(run),
    pools,
    functionsSection(run),
    waitsSection(run),
    regionsSection(run),
    threads?.timelineSection,
    intervalsSection(run, axis),
    energySection(run, axis),
    flameSection(run),
    hostsSection(run),
    processesSection(run),
    threads?.tableSection,
    make(
      "footer",
      "",
      "≥ marks a partial sum, and ~ an estimate from a multiplexed counter. ",
      make("span", "on-screen", "Point at a cell for its exact count. "),
      `Made by pcshim ${report.version}.`,
    ),
  ];
  document.title = `${run.command} – pcshim`;
  document.getElementById("report")?.replaceChildren(...parts.flatMap(part => part ?? []));
  drawPlots();
}

showRun(report.runs[0]);
addEventListener("resize", drawPlots);
addEventListener("wheel", hideTip);
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawPlots);
