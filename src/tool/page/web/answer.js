// answer.js: the top of the page, which says in words what the run shows.

/** @typedef {{text: Child[], isAlert?: boolean}} Finding */

/** A pool or region with less of the time than this is not worth a sentence. */
const NOTABLE_SHARE = 0.1;
const OUTLIERS_NAMED = 3;
const RANK_FINDINGS = 2;

/**
 * @param {Run} run
 * @param {Line} pool
 */
function isNotable(run, pool) {
  const cpuOf = readerOf(run.columns, "cpu_ns");
  // Among thousands of brief threads, one is always far above the mean.
  const hasLongThread = (pool.balance?.max ?? 0) >= 0.01 * run.wall;
  return hasLongThread && (cpuOf(pool) ?? 0) >= NOTABLE_SHARE * (cpuOf(run.total) ?? 0);
}

/**
 * Calls of one program, as under make, are not meant to be alike.
 * @param {Run} run
 * @param {Line} pool
 */
function isOfSeparateRuns(run, pool) {
  return pool.processes === pool.threads && !run.ranks.length;
}

/**
 * The CPU time that the kernel saw and no row has, if it is much.
 * @param {Run} run
 */
function lostCpuTime({treeCpu = 0, columns, total}) {
  const lost = treeCpu - (readerOf(columns, "cpu_ns")(total) ?? 0);
  return lost > NOTABLE_SHARE * treeCpu + 1e6 * (total.processes + 1) ? lost : 0;
}

/**
 * @param {Run} run
 * @returns {Finding[]}
 */
function findGaps(run) {
  const lost = lostCpuTime(run);
  return [
    run.missingRanks && `${run.missingRanks}.`,
    lost && `${timeText(lost)} of CPU time has no row, and is in none of the tables.`,
  ].flatMap(text => (text ? {isAlert: true, text: [text]} : []));
}

/**
 * @param {Run} run
 * @returns {Finding[]}
 */
function findHeaviestPool(run) {
  const cpuOf = readerOf(run.columns, "cpu_ns");
  const pool = run.pools[0];
  const whole = cpuOf(run.total);
  if (!whole) return [];
  const share = percentText((cpuOf(pool) ?? 0) / whole);
  const members =
    pool.processes === pool.threads
      ? counted(pool.threads, "process", "processes")
      : counted(pool.threads, "thread");
  return [
    {
      text: [
        swatch(0),
        nameOf(pool.label),
        pool.threads > 1 && ` (${members})`,
        ` used ${share} of the ${lostCpuTime(run) ? "reported " : ""}CPU time.`,
      ],
    },
  ];
}

/**
 * @param {Run} run
 * @returns {Finding[]}
 */
function findUnevenPools(run) {
  return run.pools
    .slice(0, POOL_COLOURS)
    .flatMap((pool, index) => {
      const {balance} = pool;
      if (!balance || !isNotable(run, pool)) return [];
      const factor = imbalanceOf(balance);
      const compared = `${timeText(balance.max)}, ${factorText(factor)} the mean`;
      if (pool.processes === pool.threads) {
        const thread = run.threads.find(each => each.pool === index);
        return !isOfSeparateRuns(run, pool) || !thread || factor < UNEVEN
          ? []
          : {
              text: [
                "The longest ",
                nameOf(pool.label),
                ` used ${compared}: `,
                commandOf(run.processes[thread.process].command),
              ],
            };
      }
      return factor < UNEVEN
        ? {
            text: [
              "The threads of ",
              nameOf(pool.label),
              ` share their work evenly, from ${timeText(balance.min)} to ${timeText(balance.max)} each.`,
            ],
          }
        : {
            isAlert: true,
            text: [
              "Work is uneven in ",
              nameOf(pool.label),
              ": ",
              nameOf(balance.heaviest),
              ` used ${compared}.`,
            ],
          };
    })
    .slice(0, 2);
}

/**
 * The comparisons that the eye should see first: CPU time, wall time and the long regions.
 * @param {Run} run
 */
function tellingComparisons(run) {
  const longest = mostOf(run.comparisons.filter(each => each.isRegion).map(each => each.mean));
  return run.comparisons.filter(({isRegion, title, mean}) =>
    isRegion ? mean >= NOTABLE_SHARE * longest : title === "CPU time" || title === "wall time",
  );
}

/**
 * The outliers above the median, who keep the others waiting.
 * @param {Comparison} comparison
 */
function slowRanks({outliers, values, median}) {
  const figures = new Map(values.map(([rank, cell]) => [rank, figureOf(cell) ?? 0]));
  return outliers
    .map(rank => ({rank, value: figures.get(rank) ?? 0}))
    .filter(({value}) => value > median);
}

/**
 * @param {Run} run
 * @returns {Finding[]}
 */
function findSlowRanks(run) {
  const telling = tellingComparisons(run);
  const findings = telling.flatMap(comparison => {
    const {title, isRegion, median} = comparison;
    const [slowest, ...others] = slowRanks(comparison);
    if (!slowest) return [];
    const host = run.hosts.length > 1 && run.ranks.find(({rank}) => rank === slowest.rank)?.host;
    const named = others
      .slice(0, OUTLIERS_NAMED)
      .map(({rank}) => rank)
      .join(", ");
    const unnamed = others.length - OUTLIERS_NAMED;
    return {
      isAlert: true,
      text: [
        make("span", "name", `Rank ${slowest.rank}`),
        ...(host ? [" on ", nameOf(host)] : []),
        ...(isRegion
          ? [` spent ${timeText(slowest.value)} in `, nameOf(title)]
          : [` took ${timeText(slowest.value)} of ${title}`]),
        median ? `, ${factorText(slowest.value / median)} the median.` : ".",
        named &&
          make(
            "span",
            "aside",
            ` Also high: ${others.length > 1 ? "ranks" : "rank"} ${named}`,
            unnamed > 0 ? ` and ${withCommas(unnamed)} more.` : ".",
          ),
      ],
    };
  });
  return findings.slice(0, RANK_FINDINGS);
}

/**
 * @param {Run} run
 * @returns {Finding[]}
 */
function findRankRange(run) {
  const cpu = run.comparisons.find(({title, isRegion}) => !isRegion && title === "CPU time");
  if (!cpu || slowRanks(cpu).length) return [];
  const times = cpu.values.flatMap(([, cell]) => figureOf(cell) ?? []).sort((a, b) => a - b);
  return [
    {
      text: [
        `The ranks used from ${timeText(times[0])} to ` +
          `${timeText(times[times.length - 1])} of CPU time each.`,
      ],
    },
  ];
}

/**
 * The longest region that has none inside it.
 * @param {Run} run
 * @returns {Finding[]}
 */
function findLongestRegion(run) {
  const parents = new Set(run.regions.map(({parent}) => parent));
  const region = run.regions.find(({label}) => !parents.has(label));
  const time = region && readerOf(run.regionColumns, "wall_ns")(region);
  if (!region || !time) return [];
  const {balance} = region;
  const isUneven = Boolean(balance && imbalanceOf(balance) >= UNEVEN);
  return [
    {
      isAlert: isUneven,
      text: [
        `The longest ${parents.size > 1 ? "inner " : ""}region is `,
        nameOf(region.label),
        `, with ${timeText(time)}${region.threads > 1 ? ` over ${counted(region.threads, "thread")}` : ""}`,
        ...(balance && isUneven
          ? ["; ", nameOf(balance.heaviest), ` took ${factorText(imbalanceOf(balance))} the mean.`]
          : ["."]),
      ],
    },
  ];
}

/**
 * @param {Run} run
 * @returns {Finding[]} the most important first
 */
function findingsOf(run) {
  const findings = [
    ...findSlowRanks(run),
    ...findHeaviestPool(run),
    ...findGaps(run),
    ...findRankRange(run),
    ...findUnevenPools(run),
    ...findLongestRegion(run),
  ];
  return findings.length ? findings : [{text: ["No CPU time was reported."]}];
}

/**
 * @param {string} title
 * @param {string} figure
 * @param {string} [detail]
 */
function tile(title, figure, detail = "") {
  const element = make("div", "tile", make("dt", "", title), make("dd", "", figure));
  element.title = detail;
  return element;
}

/** @param {Run} run */
function tilesOf(run) {
  const {total, wall} = run;
  const inRows = readerOf(run.columns, "cpu_ns")(total);
  const cpu = run.treeCpu ? Math.max(run.treeCpu, inRows ?? 0) : inRows;
  const events = run.columns.flatMap(({title, unit, isEvent}, index) =>
    isEvent && total.cells[index] !== null ? {title, unit, cell: total.cells[index]} : [],
  );
  const ratios = events.filter(({unit}) => unit === "ratio" || unit === "percent");
  const shown = [...new Set([...ratios.slice(0, 3), ...events])].slice(0, 4);
  return make(
    "dl",
    "tiles",
    wall > 0 && tile("wall time", timeText(wall)),
    cpu !== null &&
      tile(
        "CPU time",
        timeText(cpu),
        run.treeCpu ? "Of all processes, as the kernel counts it" : "",
      ),
    cpu !== null &&
      wall > 0 &&
      tile(
        "cores in use",
        cpu < 100 * wall ? (cpu / wall).toFixed(2) : withCommas(cpu / wall),
        "CPU time / wall time",
      ),
    run.ranks.length > 0 && tile("ranks", withCommas(run.ranks.length)),
    total.processes > Math.max(run.ranks.length, 1) &&
      tile("processes", withCommas(total.processes)),
    total.threads > 0 && tile("threads", withCommas(total.threads)),
    ...shown.map(({title, unit, cell}) =>
      tile(title, cellText(cell, unit), cellDetail(cell, unit)),
    ),
  );
}

/**
 * The events that have no column, by their reason.
 * @param {Run} run
 */
function unmeasuredOf({unmeasured}) {
  return [...new Set(unmeasured.map(({reasons}) => reasons))].map(reasons =>
    make(
      "p",
      "unmeasured",
      make("strong", "", "Not measured: "),
      unmeasured
        .filter(event => event.reasons === reasons)
        .map(({name}) => name)
        .join(", "),
      ` (${reasonText(reasons)}).`,
    ),
  );
}

/** @param {Run} run */
function answerSection(run) {
  const [first, ...others] = findingsOf(run);
  const element = make(
    "section",
    "",
    make("h2", "", ...first.text),
    others.length > 0 &&
      make(
        "ul",
        "",
        ...others.map(({text, isAlert}) => make("li", isAlert ? "alert" : "", ...text)),
      ),
    tilesOf(run),
    ...unmeasuredOf(run),
  );
  element.id = "answer";
  return element;
}
