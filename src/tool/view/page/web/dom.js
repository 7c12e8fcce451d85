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
 * of a compiler from the next.
 * @param {string} command
 */
function briefCommand(command) {
  const [program, ...words] = command.split(" ");
  const operands = new Set(words.filter(word => /^[^-].*\.\w+$/.test(word)));
  if (command.length <= 60 || !operands.size) return command;
  return [program, "…", ...operands].map(word => word.slice(word.lastIndexOf("/") + 1)).join(" ");
}

/** @param {number} colour  its number */
function colourOf(colour) {
  return `var(--pool-${colour})`;
}

/** @param {number} colour */
function swatch(colour) {
  const element = make("i", "swatch");
  element.style.background = colourOf(colour);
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
 * A button that looks like the text of a table.
 * @param {Child[]} content
 * @param {() => void} action
 */
function link(content, action) {
  const element = make("button", "link", make("span", "words", ...content));
  element.addEventListener("click", action);
  return element;
}

/**
 * Shows or hides a control. If it has the focus, that goes to the next one in its section.
 * @param {HTMLElement} control
 * @param {boolean} isShown
 */
function setShown(control, isShown) {
  if (!isShown && control === document.activeElement) {
    const stops = control.closest("section")?.querySelectorAll("button, select, input, canvas");
    const shown = /** @type {HTMLElement[]} */ ([...(stops ?? [])]).filter(stop => !stop.hidden);
    shown[shown.indexOf(control) + 1]?.focus();
  }
  control.hidden = !isShown;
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

/** Whether the page is laid out for paper: see paper.js. */
function isPrinting() {
  return document.documentElement.classList.contains("printing");
}

const tip = /** @type {HTMLElement} */ (document.getElementById("tip"));

/** @typedef {{title: Child[], facts: [Child, string][]}} Tip */

/**
 * @param {Tip} content
 * @param {number} x  in the window
 * @param {number} y
 */
function showTip({title, facts}, x, y) {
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
  const left = x + gap + width > innerWidth ? x - gap - width : x + gap;
  tip.style.left = `${Math.max(0, left)}px`;
  tip.style.top = `${Math.max(0, Math.min(y + gap, innerHeight - height))}px`;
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
