// paper.js: the page in print, where nothing scrolls and nothing can be chosen. While it is printed
// the page has one fixed width, so that what is measured here holds on the paper.

const PAPER_ROWS = 1000;
const UNBROKEN_ROWS = 12; // so short a table stays on one sheet
const STRIP_ROWS = 10;
const LEAST_SCALE = 0.85; // a table that is a little too wide shrinks, and stays in one part

/**
 * Divides a table's columns into parts that fit. Each starts with the columns that name the row.
 * @template Row
 * @param {Field<Row>[]} fields
 * @param {(part: Field<Row>[]) => boolean} fits
 */
function partsOf(fields, fits) {
  const who = fields.filter((field, index) => index === 0 || field.saysWho);
  const parts = [[...who]];
  for (const field of fields.filter(each => !who.includes(each))) {
    const last = parts[parts.length - 1];
    if (last.length === who.length || fits([...last, field])) last.push(field);
    else parts.push([...who, field]);
  }
  return parts;
}

/**
 * @template Row
 * @param {Table<Row>} table
 */
function printTable(table) {
  const rows = table.rows.slice(0, Math.max(PAPER_ROWS, table.limit));
  const whole = table.tableOf(table.fields, rows);
  const copy = make("div", "on-paper", whole);
  table.element.after(copy);
  whole.className = "measured";
  const widths = new Map(
    table.fields.map((field, index) => [field, whole.rows[0].cells[index].offsetWidth + 1]),
  );
  const widthOf = (/** @type {Field<Row>[]} */ fields) =>
    fields.reduce((sum, field) => sum + (widths.get(field) ?? 0), 0);
  const room = copy.clientWidth;
  const isOnePart = widthOf(table.fields) * LEAST_SCALE <= room;
  const columnsOfParts = partsOf(table.fields, fields => isOnePart || widthOf(fields) <= room);
  const parts = columnsOfParts.map(fields => {
    const part = table.tableOf(fields, rows);
    fields.forEach((field, index) => {
      part.rows[0].cells[index].style.minWidth = `${widths.get(field)}px`;
    });
    part.classList.toggle("short", rows.length <= UNBROKEN_ROWS);
    part.style.setProperty("zoom", `${Math.min(room / widthOf(fields), 1)}`);
    return part;
  });
  const cut =
    rows.length < table.rows.length
      ? `Only the first ${withCommas(rows.length)} of ${withCommas(table.rows.length)} lines are ` +
        "printed. The web page has the others. "
      : "";
  copy.replaceChildren(
    ...parts,
    make("p", "remark", rows.length ? cut + reasonsIn(whole) : "Nothing matches."),
  );
}

/**
 * A picture cannot go on over the end of a page, but strips of it can.
 * @param {Element} graph
 */
function printFlameGraph(graph) {
  const head = /** @type {Element} */ (graph.cloneNode(true));
  const area = /** @type {SVGSVGElement} */ (head.querySelector(".frames"));
  head.querySelector("script")?.remove();
  area.remove();
  head.setAttribute("height", `${area.y.baseVal.value}`);
  /** @type {SVGSVGElement[][]} */
  const strips = [];
  for (const frame of area.querySelectorAll("svg")) {
    if (frame.classList.contains("outside")) continue;
    const index = Math.floor(parseInt(frame.dataset.at ?? "") / STRIP_ROWS);
    if (!strips[index]) strips[index] = [];
    strips[index].push(frame);
  }
  const pictures = strips.map(frames => {
    const top = frames[0].y.baseVal.value;
    const bottom = mostOf(frames.map(({y, height}) => y.baseVal.value + height.baseVal.value + 1));
    const [picture, part] = /** @type {Element[]} */ ([head.cloneNode(), area.cloneNode()]);
    picture.setAttribute("height", `${bottom - top}`);
    part.setAttribute("y", `${-top}`);
    part.setAttribute("height", `${bottom}`);
    part.append(...frames);
    picture.append(part);
    return picture;
  });
  graph.parentElement?.after(make("div", "on-paper", head, ...pictures));
}

/** @param {boolean} isOn */
function setPrinting(isOn) {
  hideTip();
  document.documentElement.classList.toggle("printing", isOn);
  for (const copy of document.querySelectorAll(".on-paper")) copy.remove();
  dispatchEvent(new Event("resize")); // plots and flame graphs follow their width
  if (!isOn) return;
  Table.all.forEach(printTable);
  document.querySelectorAll(".flame").forEach(printFlameGraph);
}
