// threads.js: the two views of single threads, and their filter.

/** @param {Run} run */
function threadsTable(run) {
  const {threads, ranks, processes} = run;
  const processOf = (/** @type {Thread} */ thread) => processes.lines[thread.process];
  const command = (/** @type {Thread} */ thread) => processOf(thread).command;
  const rank = (/** @type {Thread} */ thread) => processOf(thread).rank;
  return listingTable(threads, {
    before: [
      labelField("thread", thread => [
        swatch(poolColour(run, thread.pool)),
        nameOf(thread.label),
        thread.isProcess && " (all threads)",
      ]),
      {...numberField("tid", (/** @type {Thread} */ {tid}) => tid, String), saysWho: true},
      ...(ranks.lines.length ? [numberField("rank", rank, String)] : []),
      numberField("start", ({start}) => start, timeText),
    ],
    after: new Set(threads.lines.map(command)).size > 1 ? [commandField(command)] : [],
    colour: ({pool}) => colourOf(poolColour(run, pool)),
    limit: 15,
  });
}

/** The timeline and the table of threads, and the filter that narrows both. */
class ThreadViews {
  /**
   * @param {Run} run
   * @param {TimeAxis} axis
   */
  constructor(run, axis) {
    this.run = run;
    this.pool = -1;
    this.words = "";
    this.table = threadsTable(run);
    this.timeline = run.to > run.from ? new Timeline(run, axis) : null;
    this.searches = [this.searchBox(), this.searchBox()];
    this.chips = [0, 1].map(() => button("", () => this.choosePool(-1)));
    for (const chip of this.chips) {
      chip.className = "chip";
      chip.hidden = true;
    }
    const cut = run.threadsLeftOut
      ? `Only the ${withCommas(run.threads.lines.length)} busiest; ` +
        `the sums above include the other ${withCommas(run.threadsLeftOut)}. `
      : "";
    this.timelineSection =
      this.timeline &&
      section(
        "timeline",
        "Timeline",
        `${cut}A bar is a thread's life; the stronger its colour, the more it ran.`,
        [
          make("p", "hint on-screen", "Drag to zoom."),
          axis.resetButton(),
          this.chips[0],
          this.timeline.chooser(),
          this.searches[0],
        ],
        this.timeline.plot.element,
      );
    this.tableSection = section(
      "threads",
      "Threads",
      cut,
      [this.chips[1], this.searches[1]],
      this.table.element,
    );
  }

  searchBox() {
    const box = make("input");
    box.type = "search";
    box.placeholder = "Filter threads";
    box.setAttribute("aria-label", box.placeholder);
    box.title = "By name, tid, command or host";
    box.addEventListener("input", () => {
      this.words = box.value;
      for (const other of this.searches) if (other !== box) other.value = box.value;
      this.narrow();
    });
    return box;
  }

  /** @param {number} pool  or -1 for all */
  choosePool(pool) {
    this.pool = pool;
    for (const chip of this.chips) {
      setShown(chip, pool >= 0);
      chip.replaceChildren(nameOf(this.run.pools.lines[pool]?.label), " ×");
    }
    this.narrow();
    if (pool >= 0) (this.timelineSection ?? this.tableSection).scrollIntoView({block: "nearest"});
  }

  narrow() {
    const words = this.words.toLowerCase().split(" ");
    const threads = this.run.threads.lines.filter(({label, tid, pool, process}) => {
      const {command, host} = this.run.processes.lines[process];
      const text = `${label} ${tid} ${command} ${host}`.toLowerCase();
      return (this.pool < 0 || pool === this.pool) && words.every(word => text.includes(word));
    });
    this.table.setRows(threads);
    this.timeline?.setThreads(threads);
  }
}
