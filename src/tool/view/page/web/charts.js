// charts.js: the bars of the ranks, and the curves of intervals and power.

const CHART_HEIGHT = 190;

/**
 * @param {number} value
 * @param {Unit} unit
 */
function levelText(value, unit) {
  return unit === "count"
    ? shortText(value)
    : figureText(value, unit).replace(/[\d.]+/, digits => String(Number(digits)));
}

/**
 * A bar for each rank. Where ranks share a pixel the tallest shows, and outliers lie on top.
 * @param {Run} run
 * @param {() => Comparison} chosen
 */
function rankPlot(run, chosen) {
  const hosts = new Map(run.ranks.lines.map(({rank, host}) => [rank, host]));
  const slotsOf = (/** @type {Comparison} */ {values}) => mostOf(values.map(([rank]) => rank)) + 1;
  const pitchOf = (/** @type {number} */ slots) => (plot.right - plot.left) / slots;
  const caption = make("p", "caption");
  /** @type {Plot} */
  const plot = new Plot(
    "A bar for each rank",
    () => {
      const comparison = chosen();
      const {values, unit, median} = comparison;
      const {pen} = plot;
      const slots = slotsOf(comparison);
      const pitch = pitchOf(slots);
      const outliers = new Set(comparison.outliers);
      const gap = pitch > 4 ? Math.max(pitch * 0.12, (pitch - 110) / 2) : 0;
      const isWide = pitch >= 64;
      plot.begin(CHART_HEIGHT);
      const most = mostOf(values.map(([, cell]) => figureOf(cell)));
      const yOf = plot.levels([isWide ? most * 1.1 : most], value => levelText(value, unit));
      const [plain, alert] = [plot.colour("plain-bar"), plot.colour("alert")];
      const inOrder = [...values].sort(
        ([a], [b]) => Number(outliers.has(a)) - Number(outliers.has(b)),
      );
      for (const [rank, cell] of inOrder) {
        const x = plot.left + rank * pitch + gap;
        const value = figureOf(cell);
        const width = Math.max(pitch - 2 * gap, outliers.has(rank) ? 2 : 1);
        pen.fillStyle = outliers.has(rank) ? alert : plain;
        if (value === null) plot.hatch(x, x + width);
        else
          pen.fillRect(
            gap ? x : Math.floor(x),
            yOf(value),
            gap ? width : Math.ceil(width),
            yOf(0) - yOf(value),
          );
      }
      for (let rank = 0, step = roundStep(Math.max(44 / pitch, 1)); rank < slots; rank += step) {
        plot.write(
          isWide ? `rank ${rank}` : String(rank),
          plot.left + (rank + 0.5) * pitch,
          plot.height - 8,
          "center",
          "dim",
        );
      }
      pen.fillStyle = plot.colour("text");
      for (let x = plot.left; x < plot.right; x += 8)
        pen.fillRect(x, Math.round(yOf(median)), 4, 1);
      for (const [rank, cell] of isWide ? values : []) {
        const text = cellText(cell, unit);
        const {width} = pen.measureText(text);
        const x = plot.left + (rank + 0.5) * pitch;
        const y = yOf(figureOf(cell) ?? 0) - 9;
        pen.fillStyle = plot.colour("card");
        pen.fillRect(x - width / 2 - 3, y - 7, width + 6, 14);
        plot.write(text, x, y, "center", "text");
      }
      caption.textContent = `The dashed line is the median, ${figureText(median, unit)}.`;
    },
    x => {
      const comparison = chosen();
      const pitch = pitchOf(slotsOf(comparison));
      const distance = (/** @type {number} */ rank) =>
        Math.abs(plot.left + (rank + 0.5) * pitch - x);
      // A mouse cannot hit one of many ranks in a pixel, but the keys step through each.
      const reach = Math.max(pitch / 2, x === plot.cursorX() ? 0.5 : 2);
      const near = comparison.values
        .filter(([rank]) => distance(rank) <= reach)
        .sort(([a], [b]) => distance(a) - distance(b));
      const found = near.find(([rank]) => comparison.outliers.includes(rank)) ?? near[0];
      if (!found) return null;
      const [rank, cell] = found;
      const value = figureOf(cell);
      return {
        title: [`rank ${rank} on `, nameOf(hosts.get(rank) ?? "")],
        facts: [
          [comparison.title, cellWithReason(cell, comparison.unit)],
          [
            "of the median",
            value !== null && comparison.median ? factorText(value / comparison.median) : "–",
          ],
        ],
      };
    },
  );
  const step = (/** @type {number} */ by) => () => {
    const slots = slotsOf(chosen());
    const rank = Math.min(Math.floor(plot.cursor.share * slots), slots - 1) + by;
    plot.cursor.share = (Math.max(0, Math.min(rank, slots - 1)) + 0.5) / slots;
  };
  Object.assign(plot.actions, {
    ArrowLeft: step(-1),
    ArrowRight: step(1),
    Home: step(-Infinity),
    End: step(Infinity),
  });
  step(-Infinity)();
  plot.element.append(caption);
  return plot;
}

/**
 * The runs of consecutive bins, as [first, end].
 * @param {number[]} bins
 */
function stretchesOf(bins) {
  /** @type {[number, number][]} */
  const stretches = [];
  for (const bin of bins) {
    const last = stretches[stretches.length - 1];
    if (last?.[1] === bin) last[1]++;
    else stretches.push([bin, bin + 1]);
  }
  return stretches;
}

/**
 * @param {Curve} curve
 * @param {number} rate
 */
function rateText({unit, isLevel}, rate) {
  if (unit === "time") return `${Number(rate.toPrecision(3))} ${rate === 1 ? "core" : "cores"}`;
  if (isLevel) return figureText(rate, unit);
  return `${unit === "count" ? shortText(rate) : figureText(rate, unit)}/s`;
}

/**
 * One column's rate over time, stacked by pool.
 * @param {Run} run
 * @param {TimeAxis} axis
 * @param {() => Curve} chosen
 */
function intervalPlot(run, axis, chosen) {
  const colourAt = (/** @type {number} */ layer) =>
    layer < POOL_COLOURS ? poolColour(run, layer) : POOL_COLOURS;
  /** @type {Plot} */
  const plot = new Plot(
    "The rate over time, by thread pool",
    () => {
      const curve = chosen();
      const {layers, holes} = curve;
      const bins = layers[0].length;
      const {pen} = plot;
      const tops = layers[0].map((_, bin) =>
        layers.reduce((sum, layer) => sum + (layer[bin] ?? 0), 0),
      );
      const edge = (/** @type {number} */ bin) => Math.round(axis.xOfBin(plot, bin, bins));
      plot.begin(CHART_HEIGHT);
      axis.draw(plot);
      const inSight = tops.filter(
        (_, bin) => edge(bin + 1) >= plot.left && edge(bin) <= plot.right,
      );
      const yOf = plot.levels(inSight, rate => rateText(curve, rate));
      const colours = plot.poolColours();
      plot.clip();
      // From the top down, each layer reaches the floor and is covered by those below: no seams.
      for (let pool = layers.length - 1; pool >= 0; pool--) {
        pen.fillStyle = curve.isLevel ? plot.colour("plain-bar") : colours[colourAt(pool)];
        layers[pool].forEach((rate, bin) => {
          if (!rate) return;
          pen.fillRect(
            edge(bin),
            yOf(tops[bin]),
            edge(bin + 1) - edge(bin),
            yOf(0) - yOf(tops[bin]),
          );
          tops[bin] -= rate;
        });
      }
      const empty = layers[0].flatMap((rate, bin) => (rate === null ? bin : []));
      for (const [first, end] of [...stretchesOf(holes), ...stretchesOf(empty)])
        plot.hatch(edge(first), edge(end));
      pen.restore();
    },
    x => {
      const curve = chosen();
      const {layers, holes, reasons, isEstimate} = curve;
      const bin = axis.binAt(plot, x, layers[0].length);
      if (bin < 0) return null;
      const sum = layers.reduce((total, layer) => total + (layer[bin] ?? 0), 0);
      const isHole = holes.includes(bin);
      const isEmpty = layers[0][bin] === null;
      /** @type {[Child, string][]} */
      const facts = [];
      layers.forEach((layer, pool) => {
        const rate = layer[bin];
        if (curve.isLevel || !rate) return;
        const label = pool < POOL_COLOURS ? run.pools.lines[pool].label : "other pools";
        const term = make("span", "", swatch(colourAt(pool)), nameOf(label));
        facts.push([term, rateText(curve, rate)]);
      });
      if (isHole) facts.push(["not measured", reasonText(reasons)]);
      else if (isEmpty) facts.push(["not measured", "no interval gives it for this time"]);
      const figure = `${isHole ? "≥" : ""}${isEstimate ? "~" : ""}${rateText(curve, sum)}`;
      return {title: [`${timeText(axis.timeAt(plot, x))}${isEmpty ? "" : `: ${figure}`}`], facts};
    },
  );
  axis.letZoom(plot);
  return plot;
}

/**
 * @param {Run} run
 * @param {Domain} domain
 */
function domainName(run, {label, socket, host}) {
  return `${label}, socket ${socket}${run.hosts.lines.length > 1 ? ` of ${host}` : ""}`;
}

/**
 * A line for each domain, since domains overlap and must not be stacked.
 * @param {Run} run
 * @param {TimeAxis} axis
 */
function powerPlot(run, axis) {
  const lines = run.energy.flatMap((domain, index) =>
    domain.power ? {domain, index, watts: domain.power} : [],
  );
  if (!lines.length) return null;
  const bins = lines[0].watts.length;
  /** @type {Plot} */
  const plot = new Plot(
    "Power over time",
    () => {
      const {pen} = plot;
      const colours = plot.poolColours();
      plot.begin(CHART_HEIGHT);
      axis.draw(plot);
      const yOf = plot.levels(
        lines.flatMap(({watts}) => watts),
        level => `${shortText(level)} W`,
      );
      plot.clip();
      pen.lineWidth = 2;
      for (const {index, watts} of lines) {
        pen.strokeStyle = colours[index % POOL_COLOURS];
        pen.beginPath();
        watts.forEach((level, bin) => {
          if (level === null) return;
          const x = axis.xOfBin(plot, bin, bins);
          if (bin > 0 && watts[bin - 1] !== null) pen.lineTo(x, yOf(level));
          else pen.moveTo(x, yOf(level));
          pen.lineTo(axis.xOfBin(plot, bin + 1, bins), yOf(level));
        });
        pen.stroke();
      }
      pen.restore();
    },
    x => {
      const bin = axis.binAt(plot, x, bins);
      if (bin < 0) return null;
      return {
        title: [timeText(axis.timeAt(plot, x))],
        facts: lines.map(({domain, index, watts}) => [
          make("span", "", swatch(index % POOL_COLOURS), nameOf(domainName(run, domain))),
          cellText(watts[bin] ?? [null, 0], "watts"),
        ]),
      };
    },
  );
  axis.letZoom(plot);
  return plot;
}
