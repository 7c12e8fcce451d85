// samples.js: the parts of the page that come from stacks.

/** @param {string} svg  from pcshim itself, with the report's text escaped */
function flameGraph(svg) {
  const element = make("div", "graph on-screen");
  element.innerHTML = svg;
  // A script that came by innerHTML never runs, but its copy does, once it is on the page.
  const script = element.querySelector("script");
  script?.replaceWith(make("script", "", script.textContent));
  return element;
}

/** @param {Run} run */
function waitsSection({waits}) {
  if (!waits) return null;
  return section(
    "waits",
    "What they waited for",
    "Each pool's time, its main waits, and their stacks by time. Waiting for work is no problem.",
    [],
    listingTable(waits.lives, {before: [labelField("pool")]}).element,
    waits.notable.lines.length > 0 &&
      listingTable(waits.notable, {before: [labelField("waiting")]}).element,
    waits.flame !== null && flameGraph(waits.flame),
  );
}

/** @param {Hits[]} functions */
function functionsTable(functions) {
  /** @type {Field<Hits>[]} */
  const fields = [
    textField(
      "function",
      ({name}) => name,
      ({name, brief}) => [nameOf(name.length > 60 ? brief : name)],
    ),
    withBar(
      numberField("share", ({share}) => share, percentText),
      functions,
      plainColour,
    ),
    numberField("samples", ({samples}) => samples),
    textField("pool", ({pool}) => pool),
    cellField("module", "text", ({module}) => module),
  ];
  return new Table(fields, functions, {sortedBy: "share"});
}

/** @param {Run} run */
function functionsSection({samples: {summary, warnings, functions, functionsLeftOut}}) {
  if (!summary && !warnings.length) return null;
  const all = withCommas(functions.length + functionsLeftOut);
  const cut = functionsLeftOut ? ` Only the ${functions.length} heaviest of ${all}.` : "";
  return section(
    "functions",
    "Top functions",
    `A sample counts for the function that it hit, and not for its callers.${cut}`,
    [],
    functions.length > 0 && functionsTable(functions).element,
    summary && make("p", "remark", summary),
    ...warnings.map(text => make("p", "remark", `Warning: ${text}.`)),
  );
}

/** @param {Run} run */
function flameSection({samples: {flame}}) {
  if (!flame) return null;
  return section(
    "flame",
    "Flame graph",
    "Where the samples fell. Callers are above what they call.",
    [],
    flameGraph(flame),
  );
}
