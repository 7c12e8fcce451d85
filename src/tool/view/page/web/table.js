// table.js: sortable tables. All rows are sorted, and only those in sight become elements.

/**
 * @template Row
 * @typedef {object} Field
 * @property {string} title
 * @property {string} [help]
 * @property {boolean} [isText]  set left, and sorted upwards at first
 * @property {boolean} [saysWho]  on paper it is in every part of a wide table, as the first is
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

/**
 * @template Row
 * @param {Field<Row>[]} fields
 * @param {Row} row
 * @param {boolean} isTotal
 */
function rowElement(fields, row, isTotal) {
  return make("tr", "", ...fields.map(field => field.cell(row, isTotal)));
}

/**
 * Why its cells are empty, for readers who cannot point at them.
 * @param {HTMLElement} rows
 */
function reasonsIn(rows) {
  const cells = [...rows.querySelectorAll("td.empty")];
  return [...new Set(cells.map(cell => cell.getAttribute("title")))].join(" ");
}

/** @template Row */
class Table {
  /**
   * @param {Field<Row>[]} fields
   * @param {Row[]} rows
   * @param {{sortedBy?: string, upwards?: boolean, total?: Row, limit?: number}} options
   *     sortedBy is the title of a field
   */
  constructor(fields, rows, {sortedBy, upwards = false, total, limit = 10} = {}) {
    this.fields = fields;
    this.rows = rows;
    this.limit = limit;
    this.sorted = fields.find(field => field.title === sortedBy);
    this.upwards = upwards;
    this.total = rows.length > 1 ? total : undefined;
    const table = this.tableOf(fields, []);
    this.heads = [...table.rows[0].cells];
    this.body = table.tBodies[0];
    this.reasons = make("p", "remark");
    this.tally = make("span");
    this.more = button("", () => {
      this.limit = this.shownCount() < this.rows.length ? this.limit + ROWS_ADDED : limit;
      this.draw();
      if (this.limit === limit) this.more.scrollIntoView({block: "nearest"});
    });
    this.fewest = limit;
    this.element = make(
      "div",
      "on-screen",
      scroller(table),
      make("div", "more", this.tally, this.more),
      this.reasons,
    );
    this.setRows(rows);
    Table.all.push(this);
  }

  /**
   * @param {Field<Row>[]} fields
   * @param {Row[]} rows
   */
  tableOf(fields, rows) {
    const heads = fields.map(field => {
      const head = make(
        "th",
        field.isText ? "text" : "",
        // Chromium repeats a heading on each page only if it has no button.
        isPrinting()
          ? make("span", "", field.title)
          : button(field.title, () => this.sortBy(field)),
      );
      head.title = field.help ?? "";
      head.setAttribute("aria-sort", this.orderOf(field));
      return head;
    });
    return make(
      "table",
      "",
      make("thead", "", make("tr", "", ...heads)),
      make("tbody", "", ...rows.map(row => rowElement(fields, row, false))),
      this.total !== undefined && make("tfoot", "", rowElement(fields, this.total, true)),
    );
  }

  /** @param {Field<Row>} field */
  orderOf(field) {
    if (field !== this.sorted) return "none";
    return this.upwards ? "ascending" : "descending";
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

  shownCount(limit = this.limit) {
    return this.rows.length <= limit + 2 ? this.rows.length : limit;
  }

  draw() {
    const {fields, rows} = this;
    this.heads.forEach((head, at) => head.setAttribute("aria-sort", this.orderOf(fields[at])));
    const count = this.shownCount();
    const rest = rows.length - count;
    this.body.replaceChildren(...rows.slice(0, count).map(row => rowElement(fields, row, false)));
    this.reasons.textContent = reasonsIn(this.body);
    if (rest) {
      this.tally.textContent = `${withCommas(count)} of ${withCommas(rows.length)}`;
      this.more.textContent = rest > ROWS_ADDED ? `Show ${ROWS_ADDED} more` : "Show all";
    } else {
      this.tally.textContent = count ? "" : "Nothing matches.";
      this.more.textContent = "Show fewer";
    }
    this.more.hidden = this.shownCount(this.fewest) === rows.length;
  }
}

/** @type {Table<any>[]} */
Table.all = [];

/** @param {Child[]} content  wrapped, so that a long name leaves room for the figures */
function textCell(...content) {
  return make("td", "text", make("span", "words", ...content));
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
      const cell = textCell(...(isTotal ? [] : content(row)));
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
    cell(row, isTotal) {
      const figure = isTotal ? null : value(row);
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
    isText: unit === "text",
    key: row => (unit === "text" ? cellText(cellOf(row), unit) || null : figureOf(cellOf(row))),
    cell(row) {
      const value = cellOf(row);
      const isEmpty = Array.isArray(value) && value[0] === null;
      const text = make("bdi", "", cellText(value, unit));
      const cell =
        unit === "text" && !isEmpty ? textCell(text) : make("td", isEmpty ? "empty" : "", text);
      cell.title = cellDetail(value, unit);
      return cell;
    },
  };
}

const plainColour = () => "var(--plain-bar)";

/**
 * Puts a bar before a field's figure, at full length for the largest.
 * @template Row
 * @param {Field<Row>} field
 * @param {Row[]} rows
 * @param {(row: Row) => string} colour
 * @param {number} [most]  in place of the largest
 * @returns {Field<Row>}
 */
function withBar(field, rows, colour, most = mostOf(rows.map(row => Number(field.key(row))))) {
  return withTrack(field, row => {
    const fill = stretch("fill", 0, Number(field.key(row)) / (most || 1));
    fill.style.background = colour(row);
    return [fill];
  });
}

/**
 * The lightest to the heaviest thread, with a notch at their mean.
 * @template {Line} Row
 * @param {Field<Row>} field
 * @returns {Field<Row>}
 */
function withBalance(field) {
  return withTrack(field, ({balance}, cell) => {
    if (!balance) return [];
    const {min, mean, max, heaviest, isUneven} = balance;
    cell.classList.add("balance");
    cell.classList.toggle("uneven", isUneven);
    cell.title = `min ${timeText(min)}, mean ${timeText(mean)}, max ${timeText(max)} (${heaviest})`;
    return [stretch("fill", min / max, 1), stretch("notch", mean / max, mean / max)];
  });
}

/**
 * @template Row
 * @param {Field<Row>} field
 * @param {(row: Row, cell: HTMLElement) => HTMLElement[]} piecesOf
 * @returns {Field<Row>}
 */
function withTrack(field, piecesOf) {
  return {
    ...field,
    cell(row, isTotal) {
      const cell = field.cell(row, isTotal);
      if (isTotal || field.key(row) === null) return cell;
      const figure = make("span", "figure", ...cell.childNodes);
      cell.classList.add("bar");
      cell.replaceChildren(make("span", "track", ...piecesOf(row, cell)), figure);
      return cell;
    },
  };
}

/**
 * A listing's table, without the columns that are blank throughout.
 * @template {Line} Row
 * @param {Listing<Row>} listing
 * @param {object} options
 * @param {Field<Row>[]} options.before  the label, and what else comes before the columns
 * @param {Field<Row>[]} [options.after]
 * @param {(row: Row) => string} [options.colour]
 * @param {number} [options.limit]
 * @param {boolean} [options.keepsOrder]  unless --sort gives another
 */
function listingTable(listing, {before, after = [], colour = plainColour, limit, keepsOrder}) {
  const {columns, lines, total, sortedBy, upwards} = listing;
  const fields = columns.flatMap(({name, title, help, unit}, index) => {
    const isBlank = (/** @type {Cell} */ cell) =>
      cell === "" || (cell === null && (unit === "text" || unit === "id"));
    if (lines.every(({cells}) => isBlank(cells[index]))) return [];
    const field = {...cellField(title, unit, (/** @type {Row} */ {cells}) => cells[index]), help};
    if (name === "imbalance") return withBalance(field);
    const isWeight = name === (total ? "share" : "wall_ns") || name === "of_life";
    return isWeight ? withBar(field, lines, colour) : field;
  });
  return new Table([...before, ...fields, ...after], lines, {
    sortedBy: sortedBy || (total && !keepsOrder ? "CPU time" : ""),
    upwards: upwards && Boolean(sortedBy),
    total,
    limit,
  });
}
