// table.js: sortable tables. All rows are sorted, and only those in sight become elements.

/**
 * @template Row
 * @typedef {object} Field
 * @property {string} title
 * @property {string} [help]
 * @property {boolean} [isText]  set left, and sorted upwards at first
 * @property {(row: Row) => number | string | null} key  rows with null always come last
 * @property {(row: Row, isTotal: boolean) => HTMLTableCellElement} cell
 */

const ROWS_ADDED = 200;
const byName = new Intl.Collator("en", {numeric: true}).compare;

/**
 * Fades the edge beyond which there is more, so that a cut figure does not pass for a whole one.
 * @param {HTMLTableElement} table
 */
function scroller(table) {
  const element = make("div", "scroller", table);
  const update = () =>
    element.classList.toggle(
      "cut",
      element.scrollLeft + element.clientWidth < element.scrollWidth - 1,
    );
  const observer = new ResizeObserver(update);
  observer.observe(element);
  observer.observe(table);
  element.addEventListener("scroll", update);
  return element;
}

/** @template Row */
class Table {
  /**
   * @param {Field<Row>[]} fields
   * @param {Row[]} rows
   * @param {{sortedBy?: string, total?: Row, limit?: number}} options  sortedBy is the title of
   *     the field that the rows are in order of
   */
  constructor(fields, rows, {sortedBy, total, limit = 10}) {
    this.fields = fields;
    this.rows = rows;
    this.limit = limit;
    this.sorted = fields.find(field => field.title === sortedBy);
    this.upwards = Boolean(this.sorted?.isText);
    this.heads = fields.map(field => {
      const head = make(
        "th",
        field.isText ? "text" : "",
        button(field.title, () => this.sortBy(field)),
      );
      head.title = field.help ?? "";
      return head;
    });
    this.body = make("tbody");
    this.footer = make("div", "more");
    this.element = make(
      "div",
      "",
      scroller(
        make(
          "table",
          "",
          make("thead", "", make("tr", "", ...this.heads)),
          this.body,
          total !== undefined && rows.length > 1 && make("tfoot", "", this.rowElement(total, true)),
        ),
      ),
      this.footer,
    );
    this.draw();
  }

  /**
   * @param {Row} row
   * @param {boolean} isTotal
   */
  rowElement(row, isTotal) {
    return make("tr", "", ...this.fields.map(field => field.cell(row, isTotal)));
  }

  /** @param {Field<Row>} field */
  sortBy(field) {
    this.upwards = field === this.sorted ? !this.upwards : Boolean(field.isText);
    this.sorted = field;
    this.setRows(this.rows);
  }

  /** @param {Row[]} rows */
  setRows(rows) {
    const sign = this.upwards ? 1 : -1;
    const keyed = rows.map(row => ({row, key: this.sorted?.key(row) ?? null}));
    keyed.sort(({key: a}, {key: b}) => {
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      return sign * (typeof a === "string" ? byName(a, String(b)) : a - Number(b));
    });
    this.rows = keyed.map(({row}) => row);
    this.draw();
  }

  draw() {
    this.heads.forEach((head, index) =>
      head.setAttribute(
        "aria-sort",
        this.fields[index] !== this.sorted ? "none" : this.upwards ? "ascending" : "descending",
      ),
    );
    const count = this.rows.length <= this.limit + 2 ? this.rows.length : this.limit;
    this.body.replaceChildren(...this.rows.slice(0, count).map(row => this.rowElement(row, false)));
    const rest = this.rows.length - count;
    this.footer.replaceChildren(
      ...(rest
        ? [
            `${withCommas(count)} of ${withCommas(this.rows.length)}`,
            button(rest > ROWS_ADDED ? `Show ${ROWS_ADDED} more` : "Show all", () => {
              this.limit += ROWS_ADDED;
              this.draw();
            }),
          ]
        : count
          ? []
          : ["Nothing matches."]),
    );
  }
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => string} text
 * @param {(row: Row) => Child[]} [content]  in place of the plain text
 * @returns {Field<Row>}
 */
function textField(title, text, content = row => [nameOf(text(row))]) {
  return {
    title,
    isText: true,
    key: text,
    cell(row, isTotal) {
      const cell = make("td", "text", ...(isTotal ? [] : content(row)));
      cell.title = isTotal ? "" : text(row);
      return cell;
    },
  };
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | null} value
 * @param {(value: number) => string} text
 * @returns {Field<Row>}
 */
function numberField(title, value, text = withCommas) {
  return {
    title,
    key: value,
    cell(row) {
      const figure = value(row);
      return make("td", "", figure !== null && text(figure));
    },
  };
}

/**
 * @template Row
 * @param {string} title
 * @param {Unit} unit
 * @param {(row: Row) => Cell} cellOf
 * @returns {Field<Row>}
 */
function cellField(title, unit, cellOf) {
  return {
    title,
    key: row => figureOf(cellOf(row)),
    cell(row) {
      const value = cellOf(row);
      const cell = make(
        "td",
        value !== null && figureOf(value) === null ? "empty" : "",
        cellText(value, unit),
      );
      cell.title = cellDetail(value, unit);
      return cell;
    },
  };
}

/** @type {Record<string, string>} */
const COLUMN_HELP = {
  cpu_ns: "Time on a CPU, in user and kernel mode",
  "system_ns / cpu_ns": "The part of the CPU time that was spent in the kernel",
  voluntary_switches: "Voluntary context switches: how often it blocked or slept",
  involuntary_switches: "Involuntary context switches: how often it was taken off its CPU",
};

/**
 * @param {Column[]} columns
 * @returns {(Field<Figures> & {name: string})[]}
 */
function fieldsOfColumns(columns) {
  return columns.map(({name, title, unit, isEvent}, index) => ({
    ...cellField(title, unit, (/** @type {Figures} */ line) => line.cells[index]),
    name,
    help: isEvent ? name : COLUMN_HELP[name],
  }));
}

/**
 * A bar for each row, at full length for the largest.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => number | null} value
 * @param {(row: Row) => string} colour
 * @param {number | null} [whole]  if the rows add up to one, of which each then shows its share
 * @returns {Field<Row>}
 */
function barField(rows, value, colour, whole) {
  const most = mostOf(rows.map(value));
  return {
    title: whole ? "share" : "",
    key: value,
    cell(row, isTotal) {
      const figure = value(row);
      if (figure === null || !most || isTotal) return make("td");
      const fill = stretch("fill", 0, figure / most);
      fill.style.background = colour(row);
      return make(
        "td",
        "bar",
        make("span", "track", fill),
        whole ? make("span", "figure", percentText(figure / whole)) : null,
      );
    },
  };
}

/** From this factor on, the heaviest thread holds the others up by enough to point it out. */
const UNEVEN = 1.25;

/**
 * The lightest to the heaviest thread, with a notch at their mean.
 * @param {(line: Line) => boolean} matters  whether its being uneven deserves the eye
 * @returns {Field<Line>}
 */
function balanceField(matters = () => true) {
  return {
    title: "max / mean",
    help: "The bar runs from the lightest thread to the heaviest; the notch is their mean",
    key: line => (line.balance ? imbalanceOf(line.balance) : null),
    cell(line, isTotal) {
      const {balance} = line;
      if (!balance || isTotal) return make("td");
      const {min, mean, max, heaviest} = balance;
      const factor = imbalanceOf(balance);
      const cell = make(
        "td",
        factor >= UNEVEN && matters(line) ? "bar balance uneven" : "bar balance",
        make(
          "span",
          "track",
          stretch("fill", min / max, 1),
          stretch("notch", mean / max, mean / max),
        ),
        make("span", "figure", factorText(factor)),
      );
      cell.title =
        `min ${timeText(min)}, mean ${timeText(mean)}, ` + `max ${timeText(max)} (${heaviest})`;
      return cell;
    },
  };
}
