// axis.js: the axis of time that plots share, and zooming it.

/** The stretch of the run that the plots over time show. Dragging across any of them zooms all. */
class TimeAxis {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.from = run.from;
    this.to = run.to;
    /** @type {HTMLButtonElement[]} */
    this.resetButtons = [];
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  show(from, to) {
    this.from = from;
    this.to = Math.max(to, from + 1000);
    for (const reset of this.resetButtons)
      setShown(reset, from !== this.run.from || to !== this.run.to);
    drawPlots();
  }

  showAll() {
    this.show(this.run.from, this.run.to);
  }

  /**
   * Shows a stretch that is moved, or cut, to lie within the run.
   * @param {number} from
   * @param {number} length
   */
  showWithin(from, length) {
    const start = Math.max(this.run.from, Math.min(from, this.run.to - length));
    this.show(start, Math.min(start + length, this.run.to));
  }

  resetButton() {
    const reset = button("Zoom out", () => this.showAll());
    reset.hidden = true;
    this.resetButtons.push(reset);
    return reset;
  }

  /**
   * @param {Plot} plot
   * @param {number} time
   */
  xOf(plot, time) {
    return plot.left + ((time - this.from) / (this.to - this.from)) * (plot.right - plot.left);
  }

  /**
   * @param {Plot} plot
   * @param {number} x
   */
  timeAt(plot, x) {
    return this.from + ((x - plot.left) / (plot.right - plot.left)) * (this.to - this.from);
  }

  /**
   * Where a bin of the run starts.
   * @param {Plot} plot
   * @param {number} bin
   * @param {number} bins
   */
  xOfBin(plot, bin, bins) {
    return this.xOf(plot, this.run.from + ((this.run.to - this.run.from) * bin) / bins);
  }

  /**
   * The bin at a place, or -1.
   * @param {Plot} plot
   * @param {number} x
   * @param {number} bins
   */
  binAt(plot, x, bins) {
    const share = (this.timeAt(plot, x) - this.run.from) / (this.run.to - this.run.from);
    return x < plot.left || x >= plot.right ? -1 : Math.min(Math.floor(share * bins), bins - 1);
  }

  /** @param {Plot} plot */
  draw(plot) {
    const step = roundStep(((this.to - this.from) * 90) / (plot.right - plot.left));
    const [size, unit] = this.to >= 1e9 ? [1e9, "s"] : [1e6, "ms"];
    const digits = Math.max(0, Math.ceil(-Math.log10(step / size) - 1e-9));
    for (let tick = Math.ceil(this.from / step); tick * step <= this.to; tick++) {
      const x = Math.round(this.xOf(plot, tick * step));
      plot.pen.fillStyle = plot.colour("line");
      plot.pen.fillRect(x, 0, 1, plot.height - AXIS_HEIGHT + 4);
      plot.write(
        tick ? `${((tick * step) / size).toFixed(digits)} ${unit}` : "0",
        x,
        plot.height - 8,
        x > plot.right - 20 ? "right" : "center",
        "dim",
      );
    }
  }

  /** @param {Plot} plot */
  letZoom(plot) {
    const {canvas} = plot;
    const selection = make("div", "selection");
    const placeOf = (/** @type {PointerEvent} */ event) =>
      Math.max(plot.left, Math.min(event.offsetX, plot.right));
    let anchor = NaN;
    canvas.classList.add("zoomable");
    canvas.addEventListener("pointerdown", event => {
      if (event.button) return;
      anchor = placeOf(event);
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", event => {
      if (Number.isNaN(anchor)) return;
      selection.style.left = `${Math.min(anchor, placeOf(event))}px`;
      selection.style.width = `${Math.abs(anchor - placeOf(event))}px`;
      plot.element.append(selection);
    });
    canvas.addEventListener("pointerup", event => {
      const ends = [anchor, placeOf(event)].map(x => this.timeAt(plot, x));
      if (Math.abs(anchor - placeOf(event)) > 4) this.show(Math.min(...ends), Math.max(...ends));
    });
    for (const ending of ["pointerup", "pointercancel"]) {
      canvas.addEventListener(ending, () => {
        anchor = NaN;
        selection.remove();
      });
    }
    canvas.addEventListener("dblclick", () => this.showAll());
    this.addKeys(plot);
  }

  /** @param {Plot} plot */
  addKeys(plot) {
    const {cursor} = plot;
    const length = () => this.to - this.from;
    const scale = (/** @type {number} */ factor) => () =>
      this.showWithin(this.from + cursor.share * length() * (1 - factor), length() * factor);
    // At an edge the cursor stays, and time moves.
    const step = (/** @type {number} */ by) => () => {
      const edge = by > 0 ? 1 : 0;
      if (cursor.share === edge) this.showWithin(this.from + by * length(), length());
      plot.moveCursor(by);
    };
    Object.assign(plot.actions, {
      ArrowLeft: step(-1 / STRIDES),
      ArrowRight: step(1 / STRIDES),
      Enter: scale(0.5),
      "+": scale(0.5),
      "=": scale(0.5),
      "-": scale(2),
      Escape: () => this.showAll(),
    });
    plot.keys.append(", + − zoom, Esc shows all");
  }
}
