// main.js: puts the page of one run together.

/** @param {Run} run */
function startText({started}) {
  return started && `${started.slice(0, 10)} ${started.slice(11, 19)} UTC`;
}

/** @param {Run} run */
function headerOf(run) {
  const runs = chooser(
    "Run",
    report.runs.map(each => `${each.id}  ${startText(each)}`),
    index => showRun(report.runs[index]),
    report.runs.indexOf(run),
  );
  const facts = [
    run.isWindow && `from ${timeText(run.from)} to ${timeText(run.to)} of the run`,
    startText(run),
    run.hosts.lines.length === 1
      ? `on ${run.hosts.lines[0].label}`
      : run.hosts.lines.length > 1 && counted(run.hosts.lines.length, "host"),
    run.cpuModel.split(",")[0],
    runs.hidden && run.id && (run.id.startsWith("run") ? run.id : `run ${run.id}`),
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

/** @param {Run} run */
function showRun(run) {
  Plot.all = [];
  const axis = new TimeAxis(run);
  const threads = run.threads.lines.length ? new ThreadViews(run, axis) : null;
  const pools = poolsSection(run, pool => threads?.choosePool(pool));
  const parts = [
    headerOf(run),
    answerSection(run),
    chosenSection(run),
    efficiencySection(run),
    ranksSection(run),
    pools,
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
      "≥ marks a partial sum, and ~ an estimate from a multiplexed counter. Point at a cell for " +
        `its exact count, or for why it was not measured. Made by pcshim ${report.version}.`,
    ),
  ];
  document.title = `${run.command} – pcshim`;
  document.getElementById("report")?.replaceChildren(...parts.flatMap(part => part ?? []));
  drawPlots();
}

showRun(report.runs[0]);
addEventListener("resize", drawPlots);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawPlots);
