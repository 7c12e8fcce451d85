// sections.js: the parts of the page below the answer. Each is null if the run has nothing for it.

/**
 * A table's first column.
 * @template {Figures} Row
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

/**
 * CPU time, its share, what is to follow those, and then the other columns.
 * @template {Figures} Row
 * @param {Run} run
 * @param {Row[]} rows
 * @param {(row: Row) => string} colour
 * @param {Field<Row>[]} [after]
 * @param {string} [without]  the name of a column that means little for these rows
 * @returns {Field<Row>[]}
 */
function figureFields(run, rows, colour, after = [], without = "") {
  const cpuOf = readerOf(run.columns, "cpu_ns");
  const fields = fieldsOfColumns(run.columns);
  return [
    ...fields.filter(({name}) => name === "cpu_ns"),
    barField(rows, cpuOf, colour, cpuOf(run.total)),
    ...after,
    ...fields.filter(({name}) => name !== "cpu_ns" && name !== without),
  ];
}

const plainColour = () => "var(--plain-bar)";
const threadsField = numberField("threads", (/** @type {Line} */ line) => line.threads || null);

/**
 * @param {Run} run
 * @param {(pool: number) => void} onChoice
 */
function poolsSection(run, onChoice) {
  if (!run.pools.length) return null;
  const places = new Map(run.pools.map((pool, index) => [pool, index]));
  const placeOf = (/** @type {Line} */ pool) => places.get(pool) ?? POOL_COLOURS;
  const label = labelField("pool", (/** @type {Line} */ pool) => {
    const link = make("button", "link", nameOf(pool.label));
    link.addEventListener("click", () => onChoice(placeOf(pool)));
    return [swatch(placeOf(pool)), pool.threads ? link : nameOf(pool.label)];
  });
  const balance = run.pools.some(pool => pool.balance)
    ? [balanceField(pool => isNotable(run, pool) && !isOfSeparateRuns(run, pool))]
    : [];
  const fields = figureFields(
    run,
    run.pools,
    (/** @type {Line} */ pool) => colourOf(placeOf(pool)),
    balance,
    "wall_ns",
  );
  return section(
    "pools",
    "Who did the work",
    "Threads whose names differ only in a number form a pool. Choose one to see its threads.",
    [],
    new Table([label, threadsField, ...fields], run.pools, {
      sortedBy: "CPU time",
      total: run.total,
      limit: POOL_COLOURS,
    }).element,
  );
}

/** @param {Run} run */
function ranksSection(run) {
  const {comparisons} = run;
  if (!run.ranks.length || !comparisons.length) return null;
  let chosen = tellingComparisons(run).find(each => slowRanks(each).length) ?? comparisons[0];
  const plot = rankPlot(run, () => chosen);
  const titles = comparisons.map(({title, isRegion}) => (isRegion ? `time in ${title}` : title));
  const choice = chooser(
    "Compare the ranks by",
    titles,
    index => {
      chosen = comparisons[index];
      plot.draw();
    },
    comparisons.indexOf(chosen),
  );
  /** @type {Field<Rank>[]} */
  const fields = [
    labelField("rank"),
    ...(run.hosts.length > 1 ? [textField("host", (/** @type {Rank} */ {host}) => host)] : []),
    threadsField,
    ...figureFields(run, run.ranks, plainColour),
  ];
  const table = new Table(fields, run.ranks, {sortedBy: "CPU time", limit: 6});
  table.setRows(run.ranks);
  return section(
    "ranks",
    "Ranks",
    "Outliers are red, and a missing rank leaves a gap.",
    [choice],
    plot.element,
    table.element,
  );
}

/** @param {Run} run */
function hostsSection(run) {
  return run.hosts.length < 2
    ? null
    : section(
        "hosts",
        "Hosts",
        "",
        [],
        new Table(
          [labelField("host"), threadsField, ...figureFields(run, run.hosts, plainColour)],
          run.hosts,
          {sortedBy: "CPU time", total: run.total, limit: 6},
        ).element,
      );
}

/** @param {Run} run */
function processesSection(run) {
  // The table of ranks or that of threads would say the same.
  const {length} = run.processes;
  if (length < 2 || length === run.ranks.length || length === run.threads.length) return null;
  /** @type {Field<Process>[]} */
  const fields = [
    labelField("process"),
    threadsField,
    ...figureFields(run, run.processes, plainColour),
    textField(
      "command",
      ({command}) => command,
      ({command}) => [commandOf(command)],
    ),
  ];
  return section(
    "processes",
    "Processes",
    "Each exec starts a new line.",
    [],
    new Table(fields, run.processes, {sortedBy: "CPU time"}).element,
  );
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
    if (!children.get(parent)?.push(region)) children.set(parent, [region]);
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

/**
 * @param {Run} run
 * @param {Line[]} lines
 * @returns {Field<Line>[]}
 */
function regionFields(run, lines) {
  const timeOf = readerOf(run.regionColumns, "wall_ns");
  const callsOf = readerOf(run.regionColumns, "calls");
  const [time, ...others] = fieldsOfColumns(run.regionColumns);
  const perCall = (/** @type {Line} */ line) => {
    const total = timeOf(line);
    const calls = callsOf(line);
    return total !== null && calls ? total / calls : null;
  };
  const slowest = (/** @type {Line} */ {balance}) =>
    balance && imbalanceOf(balance) >= 1.05 ? balance.heaviest : "";
  return !time
    ? [threadsField]
    : [
        threadsField,
        time,
        barField(lines, timeOf, plainColour),
        ...(lines.some(({balance}) => balance)
          ? [
              balanceField(),
              textField("slowest", slowest, line => [make("bdi", "", slowest(line))]),
            ]
          : []),
        numberField("per call", perCall, timeText),
        ...others,
      ];
}

/** @param {Run} run */
function regionsSection(run) {
  if (!run.regions.length) return null;
  const label = labelField("region", (/** @type {Region} */ {label: path, parent}) => [
    make("bdi", "parent", parent && `${parent}/`),
    nameOf(path.slice(parent ? parent.length + 1 : 0)),
  ]);
  return section(
    "regions",
    "Regions",
    "Times are summed over threads, and a region includes those inside it.",
    [],
    new Table([label, ...regionFields(run, run.regions)], regionTree(run.regions), {limit: 20})
      .element,
  );
}

/** @param {Run} run */
function chosenSection(run) {
  if (!run.chosen) return null;
  const {keys, ofRegions, lines} = run.chosen;
  const fields = ofRegions
    ? regionFields(run, lines)
    : [threadsField, ...figureFields(run, lines, plainColour, [balanceField()])];
  return section(
    "chosen",
    `By ${keys}`,
    "",
    [],
    new Table([labelField(keys), ...fields], lines, {
      sortedBy: ofRegions ? "wall time" : "CPU time",
      limit: 20,
    }).element,
  );
}

/**
 * @param {Run} run
 * @param {TimeAxis} axis
 */
function intervalsSection(run, axis) {
  /** @type {[Column, Curve][]} */
  const curves = (run.intervals ?? []).flatMap((curve, index) =>
    curve ? [[run.columns[index], curve]] : [],
  );
  if (!curves.length) return null;
  const rates = curves[0][1].layers;
  const sum = rates.flat().reduce((/** @type {number} */ total, rate) => total + (rate ?? 0), 0);
  const covered =
    (sum * (run.to - run.from)) /
    rates[0].length /
    (readerOf(run.columns, "cpu_ns")(run.total) ?? 0);
  let chosen = curves[0];
  const plot = intervalPlot(run, axis, () => chosen);
  const choice = chooser(
    "Show over time",
    curves.map(([{title}]) => title),
    index => {
      chosen = curves[index];
      plot.draw();
    },
  );
  return section(
    "intervals",
    "Over time",
    (covered < 0.95 ? `Intervals cover only ${percentText(covered)} of the CPU time. ` : "") +
      "Stacked in the colours of the pools. Hatching marks what was not measured.",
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
    new Table(fields, run.energy, {}).element,
  );
}

/** @param {Run} run */
function flameSection({flame}) {
  if (!flame) return null;
  // The frame keeps the picture's own script and styles apart from the page's.
  const frame = make("iframe");
  frame.title = "Flame graph";
  frame.sandbox.add("allow-scripts");
  frame.style.height = `${/<svg[^>]* height="(\d+)/.exec(flame)?.[1] ?? 600}px`;
  frame.srcdoc =
    '<!DOCTYPE html><meta name="color-scheme" content="light dark">' +
    '<body style="margin: 0; overflow: hidden">' +
    flame.slice(flame.indexOf("<svg"));
  return section(
    "flame",
    "Flame graph",
    "Where the samples fell. Callers are above what they call.",
    [],
    make("div", "tall", frame),
  );
}

/** @param {Run} run */
function remarksSection({remarks}) {
  return section(
    "remarks",
    "About these figures",
    "",
    [],
    make(
      "ul",
      "",
      ...remarks.map(remark => make("li", "", remark)),
      make(
        "li",
        "",
        "≥ marks a partial sum, and ~ an estimate from a multiplexed counter. " +
          "Point at a cell for its exact count, or for why it was not measured.",
      ),
    ),
  );
}
