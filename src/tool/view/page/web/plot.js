// plot.js: a canvas that follows its width and the colour scheme, and a shared axis of time.

const GUTTER = 190;
const NARROW_GUTTER = 96;
const RIGHT_MARGIN = 12;
const AXIS_HEIGHT = 22;
const FONT = "12px system-ui, sans-serif";

class Plot {
  /**
   * @param {string} description  for screen readers
   * @param {(plot: Plot) => void} paint  must call begin first
   * @param {(event: MouseEvent) => void} point  shows the tip for a place, if it has one
   */
  constructor(description, paint, point) {
    this.canvas = make("canvas");
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", description);
    this.element = make("div", "plot", this.canvas);
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.paint = paint;
    this.width = this.height = this.left = this.right = 0;
    this.canvas.addEventListener("mousemove", event => {
      hideTip();
      if (!event.buttons) point(event);
    });
    this.canvas.addEventListener("mouseleave", hideTip);
    Plot.all.push(this);
  }

  draw() {
    this.width = this.element.clientWidth;
    this.left = this.width < 640 ? NARROW_GUTTER : GUTTER;
    this.right = this.width - RIGHT_MARGIN;
    if (this.right > this.left) this.paint(this);
  }

  /**
   * Clears the canvas, at this height.
   * @param {number} height
   */
  begin(height) {
    this.height = height;
    this.canvas.style.height = `${height}px`;
    this.canvas.width = Math.round(this.width * devicePixelRatio);
    this.canvas.height = Math.round(height * devicePixelRatio);
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = FONT;
    this.pen.textBaseline = "middle";
  }

  /**
   * The value of one of the style sheet's colours.
   * @param {string} name
   */
  colour(name) {
    return getComputedStyle(this.canvas).getPropertyValue(`--${name}`);
  }

  poolColours() {
    return Array.from({length: POOL_COLOURS + 1}, (_, pool) => this.colour(`pool-${pool}`));
  }

  /**
   * Text that is cut short, and not squeezed, to fit its room.
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {CanvasTextAlign} align
   * @param {string} colour
   * @param {number} [room]
   */
  write(text, x, y, align, colour, room = Infinity) {
    const letters = [...text.slice(0, 200)];
    while (letters.length && this.pen.measureText(text).width > room) {
      letters.pop();
      text = `${letters.join("")}…`;
    }
    this.pen.textAlign = align;
    this.pen.fillStyle = this.colour(colour);
    this.pen.fillText(text, x, y);
  }

  /**
   * Marks a stretch as not measured.
   * @param {number} from
   * @param {number} to
   */
  hatch(from, to) {
    const {pen} = this;
    const height = this.height - AXIS_HEIGHT;
    pen.save();
    pen.beginPath();
    pen.rect(from, 0, to - from, height);
    pen.clip();
    pen.beginPath();
    for (let x = Math.floor((from - height) / 7) * 7; x < to; x += 7) {
      pen.moveTo(x, height);
      pen.lineTo(x + height, 0);
    }
    pen.strokeStyle = this.colour("faint");
    pen.stroke();
    pen.restore();
  }

  /**
   * Draws level lines from 0 to beyond most, and returns the height on the canvas of any value.
   * @param {number} most
   * @param {(value: number) => string} text
   */
  levels(most, text) {
    const step = roundStep((most || 1) / 5);
    const top = Math.max(Math.ceil(most / step - 0.02), 1);
    const bottom = this.height - AXIS_HEIGHT;
    const yOf = (/** @type {number} */ value) => bottom - (value / (top * step)) * (bottom - 10);
    for (let level = 0; level <= top; level++) {
      this.pen.fillStyle = this.colour("line");
      this.pen.fillRect(this.left, Math.round(yOf(level * step)), this.right - this.left, 1);
      this.write(
        level ? text(level * step) : "0",
        this.left - 8,
        yOf(level * step),
        "right",
        "dim",
      );
    }
    return yOf;
  }

  /** Keeps further drawing, until pen.restore, out of the margins. */
  clip() {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(this.left, 0, this.right - this.left, this.height);
    this.pen.clip();
  }
}

/** @type {Plot[]} */
Plot.all = [];

function drawPlots() {
  for (const plot of Plot.all) plot.draw();
}

/**
 * The least of 1, 2 and 5 times a power of ten that reaches value.
 * @param {number} value
 */
function roundStep(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find(factor => factor * power >= value) ?? 10);
}

/**
 * A figure with no idle zeros, and a prefix if it is large.
 * @param {number} value
 */
function shortText(value) {
  const prefix = Math.max(0, Math.min(Math.floor(Math.log10(value || 1) / 3), 6));
  return `${Number((value / 1000 ** prefix).toPrecision(3))}${prefix ? " " + " kMGTPE"[prefix] : ""}`;
}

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
      reset.hidden = from === this.run.from && to === this.run.to;
    drawPlots();
  }

  resetButton() {
    const reset = button("Zoom out", () => this.show(this.run.from, this.run.to));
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
    canvas.addEventListener("dblclick", () => this.show(this.run.from, this.run.to));
  }
}
