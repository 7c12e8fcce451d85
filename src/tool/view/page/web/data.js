// data.js: the shapes that data.c writes, and figures as people read them.
"use strict";

/**
 * A Cell is one of:
 * - a plain figure;
 * - [figure, PARTIAL and ESTIMATE bits, and for a metric its text];
 * - [null, the bits of the notes that say why it was not measured];
 * - null, for a ratio that has no value;
 * - text, which is empty where the column says nothing about the line.
 * @typedef {number | [number | null, number, string?] | null | string} Cell
 *
 * @typedef {"text" | "id" | "time" | "count" | "bytes" | "ratio" | "percent" | "factor" |
 *     "joules" | "watts"} Unit  time is in ns
 * @typedef {{name: string, title: string, help: string, unit: Unit}} Column
 * @typedef {{min: number, mean: number, max: number, heaviest: string, isUneven: boolean}} Balance
 * @typedef {{label: string, cells: Cell[], balance?: Balance}} Line  a cell for each column
 * @typedef {Line & {command: string, host: string, rank: number | null}} Process
 * @typedef {Line & {rank: number, host: string}} Rank
 * @typedef {Line & {parent: string}} Region  its label is its whole path
 */

/**
 * @template {Line} Row
 * @typedef {object} Listing
 * @property {Column[]} columns
 * @property {Row[]} lines  the heaviest first
 * @property {Row} [total]  it has only a label and cells
 * @property {string} sortedBy  the title of the column that --sort names, or nothing
 * @property {boolean} upwards
 */

/**
 * @typedef {object} ThreadDetails
 * @property {number} tid
 * @property {number} pool  an index into the run's pools
 * @property {number} process  an index into the run's processes
 * @property {number | null} start
 * @property {number} wall
 * @property {number | null} busy  the share of its life on a CPU
 * @property {string} end  why its row was taken
 * @property {boolean} isProcess  all the threads of a program that was counted from outside
 * @property {string} [strip]  for each bin of the run, a space or the digit 9 √(CPU use)
 *
 * @typedef {Line & ThreadDetails} Thread
 */

/**
 * @typedef {object} Curve  one column over the run, in equal bins
 * @property {string} title
 * @property {Unit} unit
 * @property {boolean} isEstimate
 * @property {boolean} isLevel  a ratio or an amount of memory, and no rate
 * @property {(number | null)[][]} layers  a rate for each coloured pool and for the rest; a level
 *     has one layer
 * @property {number[]} holes  the bins in which some thread lacks the column
 * @property {number} reasons
 */

/**
 * @typedef {object} Comparison  one figure over the ranks
 * @property {string} title
 * @property {Unit} unit
 * @property {boolean} isRegion
 * @property {[number, Cell][]} values  by rank
 * @property {number} median
 * @property {number[]} outliers  ranks, the farthest first
 */

/**
 * @typedef {object} Domain
 * @property {string} label
 * @property {string} socket
 * @property {string} host
 * @property {string} source
 * @property {Cell} joules
 * @property {Cell} watts
 * @property {(number | null)[] | null} power  watts in equal bins
 */

/** @typedef {{title: string, value: number | null, detail: string}} Factor */

/**
 * @typedef {object} Hits  a function, and the samples that fell in it in one pool
 * @property {string} name
 * @property {string} brief  the name without its arguments
 * @property {string} pool
 * @property {string} module
 * @property {number} share
 * @property {number} samples
 */

/**
 * @typedef {object} Samples
 * @property {string} summary  nothing if there is no sample file
 * @property {string[]} warnings
 * @property {Hits[]} functions  the heaviest first
 * @property {number} functionsLeftOut
 * @property {string | null} flame  an <svg> element
 */

/**
 * @typedef {object} Run
 * @property {string} id
 * @property {string} command
 * @property {string} started  in ISO 8601; all other times are ns since then
 * @property {string} ending  "exit 0", if pcrun saw it
 * @property {string} cpuModel
 * @property {number} from
 * @property {number} to
 * @property {boolean} isWindow
 * @property {string} headline
 * @property {{kind: string, text: string}[]} findings
 * @property {string[]} remarks
 * @property {{title: string, unit: Unit, cell: Cell}[]} tiles
 * @property {{factors: Factor[], note: string} | null} efficiency  the first is the others' product
 * @property {Listing<Line>} pools
 * @property {Listing<Process>} processes
 * @property {Listing<Line>} hosts
 * @property {Listing<Thread>} threads
 * @property {number} threadsLeftOut
 * @property {Listing<Region>} regions
 * @property {Listing<Rank>} ranks  in order of rank
 * @property {(Listing<Line> & {keys: string}) | null} chosen  by --by
 * @property {Comparison[]} comparisons
 * @property {Curve[]} curves
 * @property {number | null} curvesCover  their share of the CPU time, if they lack much of it
 * @property {Domain[]} energy
 * @property {Samples} samples
 * @property {{lives: Listing<Line>, notable: Listing<Line>, flame: string | null} | null} waits
 */

/**
 * One of the heaviest pools of some run. For each run it has its CPU time, and its index there.
 * @typedef {Line & {colour: number, places: (number | null)[]}} SharedPool
 *
 * @typedef {object} Report
 * @property {string} version
 * @property {string[]} notes
 * @property {Run[]} runs  the latest first
 * @property {number} runsLeftOut
 * @property {SharedPool[]} pools
 * @property {(Listing<Line & {command: string}> & {findings: string[]}) | null} sideBySide
 */

/** @type {Report} */
const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

const PARTIAL = 1;
const ESTIMATE = 2;
const POOL_COLOURS = 8;

const poolColours = new Map(
  report.runs.map((run, index) => [
    run,
    new Map(report.pools.map(({places, colour}) => [places[index], colour])),
  ]),
);

/**
 * The number of a pool's colour, which is the same in every run. POOL_COLOURS is grey.
 * @param {Run} run
 * @param {number} pool  an index into the run's pools
 */
function poolColour(run, pool) {
  return poolColours.get(run)?.get(pool) ?? POOL_COLOURS;
}

/** @param {Cell | undefined} cell */
function figureOf(cell) {
  if (Array.isArray(cell)) return cell[0];
  return typeof cell === "number" ? cell : null;
}

/** @param {Cell | undefined} cell */
function marksOf(cell) {
  return Array.isArray(cell) && cell[0] !== null ? cell[1] : 0;
}

/** @param {(number | null)[]} values */
function mostOf(values) {
  return values.reduce((/** @type {number} */ most, value) => Math.max(most, value ?? 0), 0);
}

/** @param {number} bits */
function reasonText(bits) {
  return (
    report.notes.filter((_, note) => (bits >>> note) & 1).join(", or ") ||
    "the report has no such column, or gives no reason"
  );
}

const withCommas = new Intl.NumberFormat("en-US", {maximumFractionDigits: 0}).format;

/** @param {number} ns */
function timeText(ns) {
  if (ns < 999.5) return `${ns.toFixed(0)} ns`;
  if (ns < 999.95e3) return `${(ns / 1e3).toFixed(1)} µs`;
  if (ns < 999.95e6) return `${(ns / 1e6).toFixed(1)} ms`;
  if (ns < 9999.995e9) return `${(ns / 1e9).toFixed(2)} s`;
  return `${(ns / 3600e9).toFixed(2)} h`;
}

/** @param {number} count */
function countText(count) {
  if (count < 9999999.5) return withCommas(count);
  let prefix = 0;
  for (count /= 1e6; count >= 999.995 && prefix < 5; prefix++) count /= 1000;
  return `${count.toFixed(2)} ${"MGTPEZ"[prefix]}`;
}

/** @param {number} bytes */
function sizeText(bytes) {
  if (bytes < 1023.5) return `${bytes.toFixed(0)} B`;
  let prefix = 0;
  for (bytes /= 1024; bytes >= 1023.95 && prefix < 5; prefix++) bytes /= 1024;
  return `${bytes.toFixed(1)} ${"KMGTPE"[prefix]}iB`;
}

/** @param {number} fraction */
function percentText(fraction) {
  return `${(100 * fraction).toFixed(1)}%`;
}

/** @param {number} ratio */
function ratioText(ratio) {
  if (ratio > 0 && ratio < 0.995e-4) return ratio.toExponential(1).replace(/-(\d)$/, "-0$1");
  if (ratio > 0 && ratio < 0.0995) return ratio.toPrecision(2);
  return ratio < 999.995 ? ratio.toFixed(2) : countText(ratio);
}

/**
 * @param {number} value
 * @param {Unit} unit
 * @returns {string}
 */
function figureText(value, unit) {
  if (value < 0) {
    const magnitude = figureText(-value, unit);
    return /[1-9]/.test(magnitude) ? `-${magnitude}` : magnitude;
  }
  if (value >= 1e24) return value.toExponential(2);
  switch (unit) {
    case "text":
    case "id":
      return String(value);
    case "time":
      return timeText(value);
    case "bytes":
      return sizeText(value);
    case "factor":
      return factorText(value);
    case "count":
      return countText(value);
    case "percent":
      return percentText(value);
    case "ratio":
      return ratioText(value);
    case "joules":
      return `${value < 1000 ? value.toFixed(2) : withCommas(value)} J`;
    case "watts":
      return `${value.toFixed(1)} W`;
  }
}

/**
 * @param {Cell} cell
 * @param {Unit} unit
 */
function cellText(cell, unit) {
  if (typeof cell === "string") return cell;
  const value = figureOf(cell);
  const marks = marksOf(cell);
  if (value === null) return cell === null ? "–" : "not measured";
  const text = (Array.isArray(cell) && cell[2]) || figureText(value, unit);
  return (marks & PARTIAL ? "≥" : "") + (marks & ESTIMATE ? "~" : "") + text;
}

/**
 * What a cell's text leaves unsaid.
 * @param {Cell} cell
 * @param {Unit} unit
 */
function cellDetail(cell, unit) {
  if (typeof cell === "string") return cell;
  const value = figureOf(cell);
  const marks = marksOf(cell);
  if (value === null) {
    return Array.isArray(cell)
      ? `Not measured: ${reasonText(cell[1])}.`
      : "No ratio: its divisor is too small, or its two sides cover different threads.";
  }
  const isExact = (unit === "time" || unit === "count") && Number.isSafeInteger(value);
  return [
    isExact && withCommas(value) + (unit === "time" ? " ns" : ""),
    marks & PARTIAL && "A partial sum: some of its threads or time have no such count.",
    marks & ESTIMATE && "An estimate: the event was multiplexed, and scaled up.",
  ]
    .filter(Boolean)
    .join("\n");
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} [many]
 */
function counted(count, one, many = `${one}s`) {
  return `${withCommas(count)} ${count === 1 ? one : many}`;
}

/** @param {number} factor */
function factorText(factor) {
  return `${factor.toFixed(2)}×`;
}
