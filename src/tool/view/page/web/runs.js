// runs.js: several runs side by side.

/** A line for each pool, and a column for each run. All bars have one scale. */
function poolsOfRunsTable() {
  const {pools, runs} = report;
  const most = mostOf(pools.flatMap(({cells}) => cells.map(figureOf)));
  /** @type {Field<SharedPool>[]} */
  const fields = [
    labelField("CPU time of", ({colour, label}) => [swatch(colour), nameOf(label)]),
    ...runs.map(({id}, index) =>
      withBar(
        cellField(id, "time", (/** @type {SharedPool} */ {cells}) => cells[index]),
        pools,
        ({colour}) => colourOf(colour),
        most,
      ),
    ),
  ];
  return new Table(fields, pools);
}

/** @param {(run: Run) => void} onChoice */
function runsSection(onChoice) {
  const {sideBySide, runs} = report;
  if (!sideBySide) return null;
  const label = labelField("run", (/** @type {(typeof sideBySide.lines)[0]} */ line) => {
    const run = runs.find(({id}) => id === line.label);
    return [run ? link([nameOf(run.id)], () => onChoice(run)) : nameOf(line.label)];
  });
  return section(
    "runs",
    "Runs",
    `Each run's totals, and its ${POOL_COLOURS} heaviest pools. A pool keeps its colour.`,
    [],
    listingTable(sideBySide, {
      before: [label, commandField(({command}) => command)],
      limit: 20,
      keepsOrder: true,
    }).element,
    findingsList(sideBySide.findings),
    report.pools.length > 0 && poolsOfRunsTable().element,
  );
}
