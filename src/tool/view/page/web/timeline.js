// timeline.js: each thread as a bar from its start to its end, darker where it was on a CPU.

/**
 * @typedef {object} Span
 * @property {Thread} thread
 * @property {number} start
 * @property {number} end
 * @property {number} lane
 */

/**
 * @typedef {object} Band  threads that belong together, in as few lanes as they fit
 * @property {string} label
 * @property {Span[]} spans  the lightest first, so that the heaviest are drawn on top
 * @property {boolean} isRest  it holds all the light ones, and so gets thin lanes
 * @property {number} lanes
 * @property {number} top
 * @property {number} height
 */

/**
 * @typedef {object} Banding
 * @property {string} title
 * @property {number} most  bands, after which the rest share one
 * @property {(thread: Thread) => number} place  bands are in this order
 * @property {(place: number) => string} label
 */

const LANE_HEIGHT = 14;
const THIN_LANE_HEIGHT = 4;
const BAND_HEIGHT_LEAST = 16;
const BAND_GAP = 6;
const LABEL_HEIGHT = 18;
const TIMELINE_HEIGHT = 380;
const OTHER_BANDS = 32;
const IDLE_STRENGTH = 0.14;
const SHADES = 32;

/**
 * @param {Run} run
 * @returns {Banding[]} the most telling first
 */
function bandingsOf(run) {
  /** @type {Banding[]} */
  const bandings = [
    {
      title: "by pool",
      most: POOL_COLOURS,
      place: thread => thread.pool,
      label: pool => run.pools.lines[pool].label,
    },
  ];
  if (new Set(run.threads.lines.map(({process}) => process)).size > 1) {
    bandings.push({
      title: "by process",
      most: OTHER_BANDS,
      place: thread => thread.process,
      label: process => run.processes.lines[process].label,
    });
  }
  if (run.ranks.lines.length) {
    const last = run.ranks.lines[run.ranks.lines.length - 1].rank;
    const size = Math.ceil((last + 1) / OTHER_BANDS);
    /** @type {Banding} */
    const byRank = {
      title: "by rank",
      most: OTHER_BANDS,
      place: thread => Math.floor((run.processes.lines[thread.process].rank ?? -1) / size),
      label(place) {
        if (place < 0) return "launcher";
        if (size === 1) return `rank ${place}`;
        return `ranks ${place * size}–${Math.min(place * size + size - 1, last)}`;
      },
    };
    if (size === 1) bandings.unshift(byRank);
    else bandings.push(byRank);
  }
  return bandings;
}

/**
 * Gives each span the first lane that is free at its start.
 * @param {Span[]} spans
 */
function packLanes(spans) {
  // A tree of the lanes' earliest ends finds that lane quickly among thousands.
  const leaves = 2 ** Math.ceil(Math.log2(spans.length + 1));
  const ends = new Float64Array(2 * leaves).fill(-Infinity);
  let lanes = 0;
  for (const span of [...spans].sort((a, b) => a.start - b.start)) {
    let node = 1;
    while (node < leaves) node = ends[2 * node] <= span.start ? 2 * node : 2 * node + 1;
    span.lane = node - leaves;
    lanes = Math.max(lanes, span.lane + 1);
    ends[node] = span.end;
    for (node >>= 1; node > 0; node >>= 1)
      ends[node] = Math.min(ends[2 * node], ends[2 * node + 1]);
  }
  return lanes;
}

/**
 * Small bands get all that they need, and large ones share the rest.
 * @param {Band[]} bands
 */
function sizeBands(bands) {
  let room = TIMELINE_HEIGHT;
  [...bands]
    .sort((a, b) => a.lanes - b.lanes)
    .forEach((band, index) => {
      const wanted = band.lanes * (band.isRest ? THIN_LANE_HEIGHT : LANE_HEIGHT);
      const fair = Math.floor(room / (bands.length - index));
      band.height = Math.max(BAND_HEIGHT_LEAST, Math.min(wanted, fair));
      room -= band.height;
    });
}

/**
 * @param {Span[]} spans
 * @param {Banding} banding
 * @returns {Band[]}
 */
function bandsOf(spans, banding) {
  const {most} = banding;
  const places = [...new Set(spans.map(span => banding.place(span.thread)))].sort((a, b) => a - b);
  const apart = places.length > most + 1 ? places.slice(0, most) : places;
  const labels = apart.map(banding.label);
  if (apart.length < places.length) labels.push(`${withCommas(places.length - most)} more`);
  /** @type {Band[]} */
  const bands = labels.map((label, index) => ({
    label,
    spans: [],
    isRest: index === apart.length,
    lanes: 0,
    top: 0,
    height: 0,
  }));
  const bandAt = new Map(apart.map((place, index) => [place, bands[index]]));
  for (const span of spans)
    (bandAt.get(banding.place(span.thread)) ?? bands[most]).spans.push(span);
  for (const band of bands) band.lanes = packLanes(band.spans);
  sizeBands(bands);
  return bands;
}

/**
 * A colour from idle to busy. The shades are opaque, so that many idle threads in one pixel do not
 * add up to a busy one.
 * @param {string} colour  as #rrggbb, like the ground
 * @param {string} ground
 */
function shadesOf(colour, ground) {
  const [full, none] = [colour, ground].map(text =>
    (text.match(/\w\w/g) ?? []).map(pair => parseInt(pair, 16)),
  );
  return Array.from({length: SHADES + 1}, (_, shade) => {
    const strength = IDLE_STRENGTH + ((1 - IDLE_STRENGTH) * shade) / SHADES;
    return `rgb(${full.map((level, index) => Math.round(none[index] + strength * (level - none[index])))})`;
  });
}

class Timeline {
  /**
   * @param {Run} run
   * @param {TimeAxis} axis
   */
  constructor(run, axis) {
    this.run = run;
    this.axis = axis;
    this.threads = run.threads.lines;
    this.bandings = bandingsOf(run);
    this.banding = this.bandings[0];
    /** @type {Band[]} */
    this.bands = [];
    this.plot = new Plot(
      "When each thread lived and ran",
      () => this.paint(),
      (x, y) => this.read(x, y),
    );
    /** @type {Span | undefined} the one that the keys are on */
    this.picked = undefined;
    Object.assign(this.plot.actions, {ArrowUp: () => this.pick(-1), ArrowDown: () => this.pick(1)});
    this.plot.keys.append(", ↑ ↓ next thread");
    axis.letZoom(this.plot);
    this.arrange();
  }

  chooser() {
    return chooser(
      "Group the timeline",
      this.bandings.map(({title}) => title),
      index => {
        this.banding = this.bandings[index];
        this.setThreads(this.threads);
      },
    );
  }

  /** @param {Thread[]} threads  the busiest first */
  setThreads(threads) {
    this.threads = threads;
    this.arrange();
    this.plot.draw();
  }

  arrange() {
    const spans = this.threads.flatMap(thread => {
      const {start, wall} = thread;
      return start === null ? [] : {thread, start, end: start + wall, lane: 0};
    });
    this.bands = bandsOf(spans.reverse(), this.banding);
  }

  /**
   * @param {Band} band
   * @param {Span} span
   */
  boxOf(band, span) {
    const x = this.axis.xOf(this.plot, span.start);
    const lane = band.height / band.lanes;
    const width = this.axis.xOf(this.plot, span.end) - x;
    return {
      x,
      y: Math.floor(band.top + span.lane * lane),
      width: Math.max(width > 4 ? width - 1 : width, 1.5),
      height: lane >= 4 ? Math.floor(lane) - 1 : Math.ceil(lane),
    };
  }

  paint() {
    const {plot, bands} = this;
    const {pen} = plot;
    // A narrow plot has no room for a name beside its band, and puts it above.
    const above = plot.isNarrow() ? LABEL_HEIGHT : 0;
    let bottom = 0;
    for (const band of bands) {
      band.top = bottom + above + BAND_GAP / 2;
      bottom = band.top + band.height + BAND_GAP / 2;
    }
    plot.begin(bottom + AXIS_HEIGHT);
    this.axis.draw(plot);
    const shades = plot.poolColours().map(colour => shadesOf(colour, plot.colour("card")));
    for (const band of bands) {
      const count = band.spans.length > 1 ? withCommas(band.spans.length) : "";
      const middle = band.top + band.height / 2;
      plot.write(count, plot.left - 8, middle, "right", "dim");
      const room = above ? plot.right : plot.left - 16 - pen.measureText(count).width;
      plot.write(band.label, 0, above ? band.top - above / 2 : middle, "left", "text", room);
      pen.fillStyle = plot.colour("line");
      pen.fillRect(0, band.top + band.height + BAND_GAP / 2 - 1, plot.right, 1);
      plot.clip();
      for (const span of band.spans) {
        if (span.end < this.axis.from || span.start > this.axis.to) continue;
        this.paintSpan(
          span,
          this.boxOf(band, span),
          shades[poolColour(this.run, span.thread.pool)],
        );
      }
      pen.restore();
    }
  }

  /**
   * @param {Span} span
   * @param {{x: number, y: number, width: number, height: number}} box
   * @param {string[]} shades
   */
  paintSpan({thread: {strip, busy}}, {x, y, width, height}, shades) {
    const {pen} = this.plot;
    const fill = (
      /** @type {number} */ from,
      /** @type {number} */ to,
      /** @type {number} */ use,
    ) => {
      // The power keeps a thread that gets a tenth of a CPU apart from one that sleeps.
      pen.fillStyle = shades[Math.round(SHADES * Math.min(use, 1) ** 0.6)];
      if (to > from) pen.fillRect(from, y, to - from, height);
    };
    if (!strip || width < 4) {
      fill(x, x + width, busy ?? 0);
      return;
    }
    const edge = (/** @type {number} */ bin) =>
      Math.max(x, Math.min(Math.round(this.axis.xOfBin(this.plot, bin, strip.length)), x + width));
    for (let first = 0, end = 0; first < strip.length; first = end) {
      while (strip[end] === strip[first]) end++;
      fill(edge(first), edge(end), (Number(strip[first]) / 9) ** 2);
    }
  }

  /**
   * Of the threads at a place, the one that the keys are on, or else the heaviest.
   * @param {number} x
   * @param {number} y
   */
  spanAt(x, y) {
    const band = this.bands.find(({top, height}) => y >= top && y < top + height);
    if (!band || x < this.plot.left) return undefined;
    const near = band.spans.filter(span => {
      const box = this.boxOf(band, span);
      const isInLane = y >= box.y - 0.5 && y < box.y + box.height + 0.5;
      return isInLane && x >= box.x - 1 && x <= box.x + box.width + 1;
    });
    return near.find(span => span === this.picked) ?? near.pop();
  }

  /**
   * Takes the cursor to the next thread in sight, lane by lane.
   * @param {1 | -1} by
   */
  pick(by) {
    const {axis, plot} = this;
    const inSight = this.bands.flatMap(band =>
      band.spans
        .filter(({start, end}) => end >= axis.from && start <= axis.to)
        .sort((a, b) => a.lane - b.lane || a.start - b.start)
        .map(span => ({band, span})),
    );
    if (!inSight.length) return;
    const next = inSight.findIndex(({span}) => span === this.picked) + by;
    const {band, span} = inSight[Math.max(0, Math.min(next, inSight.length - 1))];
    const {y, height} = this.boxOf(band, span);
    const middle = (Math.max(span.start, axis.from) + Math.min(span.end, axis.to)) / 2;
    plot.cursor.share = (middle - axis.from) / (axis.to - axis.from);
    plot.cursor.y = y + height / 2;
    this.picked = span;
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {Tip | null}
   */
  read(x, y) {
    const span = this.spanAt(x, y);
    if (!span) return null;
    const {thread} = span;
    const process = this.run.processes.lines[thread.process];
    /** @type {[string, string][]} */
    const facts = [
      ["command", process.command],
      ["where", process.rank === null ? "" : `rank ${process.rank} on ${process.host}`],
      [
        "lived",
        `${timeText(span.start)} to ${timeText(span.end)}${thread.end && ` (${thread.end})`}`,
      ],
    ];
    this.run.threads.columns.forEach((column, index) =>
      facts.push([column.title, cellWithReason(thread.cells[index], column.unit)]),
    );
    return {
      title: [swatch(poolColour(this.run, thread.pool)), nameOf(thread.label), ` [${thread.tid}]`],
      facts: facts.filter(([, text]) => text),
    };
  }
}
