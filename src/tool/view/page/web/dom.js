// dom.js: building elements. Text from a report only ever becomes a text node.

/** @typedef {Node | string | null | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} [className]
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * A name, kept from turning the direction of the text around it.
 * @param {string} text
 */
function nameOf(text) {
  return make("bdi", "name", text || "(no name)");
}

/**
 * A long command keeps only its program and its operands, since options hide what tells one call
 * of a compiler from the next. Pointing at it shows all.
 * @param {string} command
 */
function commandOf(command) {
  const [program, ...words] = command.split(" ");
  const operands = new Set(words.filter(word => /^[^-].*\.\w+$/.test(word)));
  const isShort = command.length <= 60 || !operands.size;
  const names = [program, "…", ...operands].map(word => word.slice(word.lastIndexOf("/") + 1));
  const element = make("bdi", "command", isShort ? command : names.join(" "));
  element.title = command;
  return element;
}

/** @param {number} pool  its index; the lighter pools share one grey */
function colourOf(pool) {
  return `var(--pool-${Math.min(pool, POOL_COLOURS)})`;
}

/** @param {number} pool */
function swatch(pool) {
  const element = make("i", "swatch");
  element.style.background = colourOf(pool);
  return element;
}

/**
 * A piece of a bar.
 * @param {string} className
 * @param {number} from
 * @param {number} to
 */
function stretch(className, from, to) {
  const element = make("i", className);
  element.style.left = `${100 * from}%`;
  element.style.width = `${100 * (to - from)}%`;
  return element;
}

/**
 * @param {string} label
 * @param {() => void} action
 */
function button(label, action) {
  const element = make("button", "", label);
  element.addEventListener("click", action);
  return element;
}

/**
 * @param {string} purpose
 * @param {string[]} labels
 * @param {(index: number) => void} onChoice
 * @param {number} [chosen]
 */
function chooser(purpose, labels, onChoice, chosen = 0) {
  const element = make("select", "", ...labels.map(label => make("option", "", label)));
  element.setAttribute("aria-label", purpose);
  element.selectedIndex = chosen;
  element.hidden = labels.length < 2;
  element.addEventListener("change", () => onChoice(element.selectedIndex));
  return element;
}

/**
 * @param {string} id
 * @param {string} title
 * @param {string} hint
 * @param {Child[]} controls
 * @param {Child[]} content
 */
function section(id, title, hint, controls, ...content) {
  const element = make(
    "section",
    "",
    make(
      "div",
      "heading",
      make("h2", "", title),
      make("p", "hint", hint),
      make("div", "controls", ...controls),
    ),
    ...content,
  );
  element.id = id;
  return element;
}

const tip = /** @type {HTMLElement} */ (document.getElementById("tip"));

/**
 * @param {MouseEvent} event
 * @param {Child[]} title
 * @param {[Child, string][]} facts
 */
function showTip(event, title, facts) {
  tip.replaceChildren(
    make("strong", "", ...title),
    make(
      "dl",
      "",
      ...facts.flatMap(([term, text]) => [make("dt", "", term), make("dd", "", text)]),
    ),
  );
  tip.hidden = false;
  tip.style.left = "0";
  const {offsetWidth: width, offsetHeight: height} = tip;
  const gap = 14;
  const left =
    event.clientX + gap + width > innerWidth ? event.clientX - gap - width : event.clientX + gap;
  tip.style.left = `${Math.max(0, left)}px`;
  tip.style.top = `${Math.max(0, Math.min(event.clientY + gap, innerHeight - height))}px`;
}

function hideTip() {
  tip.hidden = true;
}

/**
 * A cell for a tip, which has room for the reason.
 * @param {Cell} cell
 * @param {Unit} unit
 */
function cellWithReason(cell, unit) {
  return Array.isArray(cell) && cell[0] === null
    ? `not measured: ${reasonText(cell[1])}`
    : cellText(cell, unit);
}
