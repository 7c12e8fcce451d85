// plot.js: a canvas that follows its width and the colour scheme, and is read by mouse or keys.

const GUTTER = 190;
const NARROW_GUTTER = 84;
const RIGHT_MARGIN = 12;
const AXIS_HEIGHT = 22;
const FONT = "12px system-ui, sans-serif";
const STRIDES = 40; // of an arrow key, across a plot
const PAPER_SHARPNESS = 3;

class Plot {
  /**
   * @param {string} description  for screen readers
   * @param {(plot: Plot) => void} paint  must call begin first
   * @param {(x: number, y: number) => Tip | null} read  the tip for a place, if it has one
   */
  constructor(description, paint, read) {
    this.canvas = make("canvas");
    this.canvas.tabIndex = 0;
    this.canvas.setAttribute("role", "application"); // screen readers then pass the arrow keys on
    this.canvas.setAttribute("aria-label", description);
    this.marker = make("div", "marker");
    this.keys = make("p", "keys", "← → read");
    this.element = make("div", "plot", this.canvas, this.marker, this.keys);
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.paint = paint;
    this.read = read;
    this.width = this.height = this.left = this.right = 0;
    /** Where the keys read: a share of the width between the margins, and a height. */
    this.cursor = {share: 0.5, y: 10};
    /** @type {Record<string, () => void>} */
    this.actions = {
      ArrowLeft: () => this.moveCursor(-1 / STRIDES),
      ArrowRight: () => this.moveCursor(1 / STRIDES),
      Home: () => this.moveCursor(-1),
      End: () => this.moveCursor(1),
    };
    this.canvas.addEventListener("mousemove", event => {
      const content = !event.buttons && read(event.offsetX, event.offsetY);
      if (content) showTip(content, event.clientX, event.clientY);
      else hideTip();
    });
    this.canvas.addEventListener("keydown", event => {
      const action = this.actions[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
      this.readAtCursor();
    });
    this.canvas.addEventListener("keyup", ({key}) => key === "Tab" && this.readAtCursor());
    for (const ending of ["mouseleave", "blur"]) this.canvas.addEventListener(ending, hideTip);
    Plot.all.push(this);
  }

  /** @param {number} by  a share of the width */
  moveCursor(by) {
    this.cursor.share = Math.max(0, Math.min(this.cursor.share + by, 1));
  }

  cursorX() {
    return Math.min(this.left + this.cursor.share * (this.right - this.left), this.right - 0.5);
  }

  readAtCursor() {
    const [x, y] = [this.cursorX(), this.cursor.y];
    this.marker.style.left = `${x}px`;
    this.marker.style.setProperty("--y", `${y}px`);
    const content = this.read(x, y);
    const corner = this.canvas.getBoundingClientRect();
    if (content) showTip(content, corner.x + x, corner.y + y);
    else hideTip();
  }

  isNarrow() {
    return this.width < 640;
  }

  draw() {
    this.width = this.element.clientWidth;
    this.left = this.isNarrow() ? NARROW_GUTTER : GUTTER;
    this.right = this.width - RIGHT_MARGIN;
    if (this.right > this.left) this.paint(this);
  }

  /**
   * Clears the canvas, at this height.
   * @param {number} height
   */
  begin(height) {
    this.height = height;
    this.element.style.setProperty("--plot-height", `${height}px`);
    const sharpness = isPrinting() ? PAPER_SHARPNESS : devicePixelRatio;
    this.canvas.width = Math.round(this.width * sharpness);
    this.canvas.height = Math.round(height * sharpness);
    this.pen.scale(sharpness, sharpness);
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
   * Text that loses its middle to fit its room, since names often differ only at their ends.
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {CanvasTextAlign} align
   * @param {string} colour
   * @param {number} [room]
   */
  write(text, x, y, align, colour, room = Infinity) {
    const letters = [...text];
    let kept = Math.min(letters.length >> 1, 100);
    for (; kept > 0 && this.pen.measureText(text).width > room; kept--)
      text = `${letters.slice(0, kept).join("")}…${letters.slice(-kept).join("")}`;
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
   * Draws level lines that span 0 and the values, and returns where any value lies.
   * @param {(number | null)[]} values
   * @param {(value: number) => string} text
   */
  levels(values, text) {
    const most = mostOf(values);
    const depth = mostOf(values.map(value => value && -value));
    const step = roundStep((most + depth || 1) / 5);
    const lowest = -Math.ceil(depth / step - 0.02);
    const highest = Math.max(Math.ceil(most / step - 0.02), lowest + 1);
    const bottom = this.height - AXIS_HEIGHT;
    const yOf = (/** @type {number} */ value) =>
      bottom - ((value / step - lowest) / (highest - lowest)) * (bottom - 10);
    for (let level = lowest; level <= highest; level++) {
      const y = yOf(level * step);
      this.pen.fillStyle = this.colour("line");
      this.pen.fillRect(this.left, Math.round(y), this.right - this.left, 1);
      this.write(level ? text(level * step) : "0", this.left - 8, y, "right", "dim");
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
  const prefix = Math.max(0, Math.min(Math.floor(Math.log10(Math.abs(value) || 1) / 3), 6));
  return `${Number((value / 1000 ** prefix).toPrecision(3))}${prefix ? " " + " kMGTPE"[prefix] : ""}`;
}
