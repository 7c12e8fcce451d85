(() => {
  "use strict";
  const graph = document.currentScript.closest(".flame");
  const area = graph.querySelector(".frames");
  const search = graph.querySelector("input");
  const head = makeHead();
  const detail = graph.querySelector(".detail");
  const hint = "Click a frame to zoom in, or use the arrow keys and Enter. " +
               "'all' or Esc zooms out. Press / to search.";
  const narrowestLabel = 24;
  const widthOfHint = 720;
  const belowHead = graph.height.baseVal.value - area.y.baseVal.value;

  // SVG's text cannot wrap, so it makes way for HTML.
  function makeHead() {
    const make = className => Object.assign(
      document.createElementNS(search.namespaceURI, "div"), {className});
    const box = search.parentNode, head = make("head");
    for (const text of graph.querySelectorAll("text.heading, text.remark")) {
      head.appendChild(make(text.getAttribute("class"))).append(...text.childNodes);
      text.remove();
    }
    head.firstChild.after(search);
    box.append(head);
    for (const [name, value] of Object.entries({x: "1%", y: 0, width: "98%"}))
      box.setAttribute(name, value);
    return head;
  }

  function layOut() {
    head.classList.toggle("cramped", head.offsetWidth < widthOfHint);
    head.parentNode.setAttribute("height", head.offsetHeight);
    area.setAttribute("y", head.offsetHeight);
    graph.setAttribute("height", head.offsetHeight + belowHead);
    zoom(focus);
  }

  // In drawing order: each frame comes before its callees, and those from left to right.
  const frames = new Map([...area.children].map(element => {
    const [row, start, weight] = element.dataset.at.split(" ").map(Number);
    const name = element.querySelector("text").textContent;
    return [element, {element, row, start, weight, name}];
  }));
  const [all] = frames.values();
  let focus = all;
  let current = all; // the one that the keys are on

  // It repeats the detail where the head has scrolled out of sight.
  const beside = graph.appendChild(document.createElementNS(graph.namespaceURI, "text"));
  beside.classList.add("beside");
  new IntersectionObserver(entries => {
    graph.classList.toggle("scrolled", !entries.pop().isIntersecting);
  }).observe(detail);

  function zoom(target) {
    focus = target;
    const width = graph.getBoundingClientRect().width || 1200;
    for (const frame of frames.values()) {
      const {element, row, start, weight} = frame;
      const overlaps = overlap(frame, focus);
      element.classList.toggle("outside", !overlaps);
      if (!overlaps) continue;
      const share = Math.min(weight / focus.weight, 1);
      element.classList.toggle("caller", row < focus.row);
      element.classList.toggle("narrow", share * width < narrowestLabel);
      element.setAttribute("x", `${100 * Math.max(start - focus.start, 0) / focus.weight}%`);
      element.setAttribute("width", `${100 * share}%`);
    }
  }

  function matcher(query) {
    try {
      const pattern = new RegExp(query.match(/^\/(.+)\/$/)[1]);
      return name => pattern.test(name);
    } catch {
      return name => query !== "" && name.toLowerCase().includes(query.toLowerCase());
    }
  }

  function highlight() {
    const matches = matcher(search.value);
    let matched = 0, coveredUpTo = 0;
    for (const frame of frames.values()) {
      const isMatch = frame !== all && matches(frame.name);
      frame.element.classList.toggle("match", isMatch);
      if (isMatch && frame.start >= coveredUpTo) {
        matched += frame.weight;
        coveredUpTo = frame.start + frame.weight;
      }
    }
    graph.querySelector(".matched").textContent =
      search.value && `${(100 * matched / all.weight).toFixed(1)}% of all samples match`;
  }

  function describe(frame) {
    const title = frame?.element.querySelector("title").textContent;
    detail.textContent = title?.split("\n").reverse().join(": ") ?? hint;
  }

  function moveTo(frame) {
    current.element.classList.remove("current");
    current = frame;
    current.element.classList.add("current");
    describe(current);
    beside.textContent = detail.textContent;
    beside.setAttribute("x", "1%");
    beside.setAttribute("y", area.y.baseVal.value + current.element.y.baseVal.value - 5);
  }

  const overlap = (a, b) => a.start < b.start + b.weight && a.start + a.weight > b.start;
  const inRow = row =>
    [...frames.values()].filter(each => each.row === row && overlap(each, focus));
  const neighbour = by => inRow(current.row)[inRow(current.row).indexOf(current) + by];
  const heaviestIn = row =>
    inRow(row).filter(each => overlap(each, current)).sort((a, b) => b.weight - a.weight)[0];
  const steps = {
    ArrowLeft: () => neighbour(-1),
    ArrowRight: () => neighbour(1),
    ArrowUp: () => heaviestIn(current.row - 1),
    ArrowDown: () => heaviestIn(current.row + 1),
    Home: () => all,
  };

  // A page may hold several graphs, and fields of its own.
  function isMeantHere({target, defaultPrevented, ctrlKey, metaKey, altKey}) {
    if (defaultPrevented || ctrlKey || metaKey || altKey) return false;
    if (graph === document.documentElement || graph.contains(target)) return true;
    if (target.closest(".flame, input, select")) return false;
    const inSight = [...document.querySelectorAll(".flame")].filter(each => {
      const {top, bottom} = each.parentNode.getBoundingClientRect();
      return bottom > 0 && top < innerHeight;
    });
    return graph === (inSight.find(each => each.matches(":hover")) ?? inSight[0]);
  }

  function takeKey(event) {
    if (!isMeantHere(event)) return;
    const {key, target} = event;
    if (key === "Escape") {
      zoom(all);
      if (target !== search) return;
      search.value = "";
      highlight();
      area.focus({preventScroll: true});
    } else if (key === "/" && target !== search) {
      search.focus();
    } else if (target === area && (key === "Enter" || key === " ")) {
      zoom(current);
    } else if (target === area && steps[key]) {
      moveTo(steps[key]() ?? current);
      current.element.querySelector("rect").scrollIntoView({block: "nearest"});
    } else {
      return;
    }
    event.preventDefault();
  }

  // The listeners on the window end once the page has dropped the graph.
  function listen(type, listener) {
    addEventListener(type, function whileShown(event) {
      if (graph.isConnected) listener(event);
      else removeEventListener(type, whileShown);
    });
  }

  const frameOf = event => frames.get(event.target.closest("[data-at]"));
  area.addEventListener("click", event => {
    zoom(frameOf(event) ?? focus);
    moveTo(focus);
  });
  area.addEventListener("mouseover", event => describe(frameOf(event)));
  for (const type of ["mouseleave", "blur"]) area.addEventListener(type, () => describe(null));
  search.addEventListener("input", highlight);
  listen("resize", layOut);
  listen("keydown", takeKey);
  area.setAttribute("tabindex", 0);
  area.setAttribute("role", "application");
  area.setAttribute("aria-label", `Flame graph. ${hint}`);
  detail.setAttribute("aria-live", "polite");
  all.element.classList.add("current");
  describe(null);
  layOut();
})();
