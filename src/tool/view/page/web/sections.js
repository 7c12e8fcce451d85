// sections.js: the parts of the page. Each is null if the run has nothing for it.

/**
 * A table's first column.
 * @template {Line} Row
 * @param {string} title
 * @param {(row: Row) => Child[]} [content]
 * @returns {Field<Row>}
 */
function labelField(title, content) {
  const field = textField(title, (/** @type {Row} */ row) => row.label, content);
  return {
    ...field,
    cell: (row, isTotal) => (isTotal ? make("td", "text", "total") : field.cell(row, false)),
  };
}

/** @param {string[]} texts */
function findingsList(texts) {
  return texts.length > 0 && make("ul", "findings", ...texts.map(text => make("li", "", text)));
}

/** @param {Run} run */
function answerSection({headline, findings, tiles, remarks}) {
  const element = make(
    "section",
    "",
    make("h2", "", headline),
    findingsList(findings.map(({text}) => text)),
    make(
      "dl",
      "tiles",
      ...tiles.map(({title, unit, cell}) => {
        const figure = make("dd", "", cellText(cell, unit));
        figure.title = cellDetail(cell, unit);
        return make("div", "tile", make("dt", "", title), figure);
      }),
    ),
    ...remarks.map(remark => make("p", "remark", remark)),
  );
  element.id = "answer";
  return element;
}

/**
 * @param {Run} run
 * @param {(pool: number) => void} onChoice
 */
function poolsSection(run, onChoice) {
  const {pools} = run;
  if (!pools.lines.length) return null;
  const places = new Map(pools.lines.map((pool, index) => [pool, index]));
  const placeOf = (/** @type {Line} */ pool) => places.get(pool) ?? -1;
  const colour = (/** @type {Line} */ pool) => poolColour(run, placeOf(pool));
  const label = labelField("pool", (/** @type {Line} */ pool) => [
    link([swatch(colour(pool)), nameOf(pool.label)], () => onChoice(placeOf(pool))),
  ]);
  return section(
    "pools",
    "Who did the work",
    "Threads whose names differ only in a number form a pool.",
    [make("p", "hint on-screen", "Choose one to see its threads.")],
    listingTable(pools, {
      before: [label],
      colour: pool => colourOf(colour(pool)),
      limit: POOL_COLOURS,
    }).element,
  );
}

/** @param {Run} run */
function efficiencySection({efficiency}) {
  if (!efficiency) return null;
  const {factors, note} = efficiency;
  /** @type {Field<Factor>[]} */
  const fields = [
    textField("factor", ({title}) => title),
    withTrack(
      numberField("efficiency", ({value}) => value, percentText),
      ({value}) => {
        const fill = stretch("fill", 0, value ?? 0);
        fill.style.background = plainColour();
        return [fill];
      },
    ),
    textField(
      "from",
      ({detail}) => detail,
      ({detail}) => [detail],
    ),
  ];
  return section(
    "efficiency",
    "Efficiency",
    "The useful part of the threads' time, and the three factors that multiply to it.",
    [],
    factors.length > 0 && new Table(fields, factors).element,
    note !== "" && make("p", "remark", note),
  );
}

/** @param {Run} run */
function ranksSection(run) {
  const {comparisons, ranks} = run;
  if (!ranks.lines.length || !comparisons.length) return null;
  let chosen =
    comparisons.find(each => each.unit === "time" && each.outliers.length) ?? comparisons[0];
  const plot = rankPlot(run, () => chosen);
  const choice = chooser(
    "Compare the ranks by",
    comparisons.map(({title, isRegion}) => (isRegion ? `time in ${title}` : title)),
    index => {
      chosen = comparisons[index];
      plot.draw();
    },
    comparisons.indexOf(chosen),
  );
  return section(
    "ranks",
    "Ranks",
    "Outliers are red, and a missing rank leaves a gap.",
    [choice],
    plot.element,
    run.chosen?.keys !== "rank" &&
      listingTable(ranks, {before: [labelField("rank")], limit: 6}).element,
  );
}

/** @param {Run} run */
function hostsSection({hosts}) {
  if (hosts.lines.length < 2) return null;
  const table = listingTable(hosts, {before: [labelField("host")], limit: 6});
  return section("hosts", "Hosts", "", [], table.element);
}

/**
 * @template Row
 * @param {(row: Row) => string} command
 */
function commandField(command) {
  return textField("command", command, row => [make("bdi", "command", briefCommand(command(row)))]);
}

/** @param {Run} run */
function processesSection({processes, ranks, threads}) {
  // The table of ranks or that of threads would say the same.
  const count = new Set(threads.lines.map(({process}) => process)).size;
  if (count < 2 || count === ranks.lines.length || count === threads.lines.length) return null;
  const table = listingTable(processes, {
    before: [labelField("process")],
    after: [commandField(({command}) => command)],
  });
  return section("processes", "Processes", "Each exec starts a new line.", [], table.element);
}

/**
 * Each region after its parent, the longest first.
 * @param {Region[]} regions
 */
function regionTree(regions) {
  const labels = new Set(regions.map(({label}) => label));
  /** @type {Map<string | null, Region[]>} */
  const children = new Map();
  for (const region of regions) {
    const parent = region.parent && labels.has(region.parent) ? region.parent : null;
    if (!children.has(parent)) children.set(parent, []);
    children.get(parent)?.push(region);
  }
  /** @type {Region[]} */
  const ordered = [];
  const place = (/** @type {string | null} */ parent) => {
    const own = children.get(parent) ?? [];
    children.delete(parent);
    for (const region of own) {
      ordered.push(region);
      place(region.label);
    }
  };
  place(null);
  return ordered;
}

/** @param {Run} run */
function regionsSection({regions}) {
  if (!regions.lines.length) return null;
  const label = labelField("region", (/** @type {Region} */ {label: path, parent}) => [
    make("bdi", "parent", parent && `${parent}/`),
    nameOf(path.slice(parent ? parent.length + 1 : 0)),
  ]);
  return section(
    "regions",
    "Regions",
    "Times are summed over threads, and a region includes those inside it.",
    [],
    listingTable({...regions, lines: regionTree(regions.lines)}, {before: [label], limit: 20})
      .element,
  );
}

/** @param {Run} run */
function chosenSection({chosen}) {
  if (!chosen) return null;
  const keepsOrder = chosen.keys.includes("interval");
  const table = listingTable(chosen, {before: [labelField(chosen.keys)], limit: 20, keepsOrder});
  return section("chosen", `By ${chosen.keys}`, "", [], table.element);
}

/**
 * @param {Run} run
 * @param {TimeAxis} axis
 */
function intervalsSection(run, axis) {
  const {curves, curvesCover} = run;
  if (!curves.length) return null;
  let chosen = curves[0];
  const plot = intervalPlot(run, axis, () => chosen);
  const choice = chooser(
    "Show over time",
    curves.map(({title}) => title),
    index => {
      chosen = curves[index];
      plot.draw();
    },
  );
  const cover =
    curvesCover === null
      ? ""
      : `Intervals cover only ${percentText(curvesCover)} of the CPU time. `;
  return section(
    "intervals",
    "Over time",
    `${cover}Counts and times are stacked in the colours of the pools. ` +
      "Hatching marks what was not measured.",
    [axis.resetButton(), choice],
    plot.element,
  );
}

/**
 * @param {Run} run
 * @param {TimeAxis} axis
 */
function energySection(run, axis) {
  if (!run.energy.length) return null;
  const plot = powerPlot(run, axis);
  /** @type {Field<Domain>[]} */
  const fields = [
    textField(
      "domain",
      domain => domainName(run, domain),
      domain => [
        domain.power && swatch(run.energy.indexOf(domain) % POOL_COLOURS),
        nameOf(domainName(run, domain)),
      ],
    ),
    cellField("energy", "joules", ({joules}) => joules),
    cellField("mean power", "watts", ({watts}) => watts),
    textField(
      "source",
      ({source}) => source,
      ({source}) => [source],
    ),
  ];
  return section(
    "energy",
    "Energy",
    "Of the whole machine. Domains overlap: do not add them.",
    [plot && axis.resetButton()],
    plot && plot.element,
    new Table(fields, run.energy).element,
  );
}
