(() => {
  "use strict";
  const graph = document.currentScript.closest(".flame");
  const area = graph.querySelector(".frames");
  const search = graph.querySelector("input");
  const detail = graph.querySelector(".detail");
  const hint = "Click a frame to zoom in, and 'all' or Esc to zoom out. Press / to search.";
  const narrowestLabel = 24;

  // In drawing order: each frame comes before its callees, and those from left to right.
  const frames = new Map([...area.children].map(element => {
    const [row, start, weight] = element.dataset.at.split(" ").map(Number);
    const name = element.querySelector("text").textContent;
    return [element, {element, row, start, weight, name}];
  }));
  const [all] = frames.values();
  let focus = all;

  function zoom(target) {
    focus = target;
    const width = graph.getBoundingClientRect().width || 1200;
    for (const {element, row, start, weight} of frames.values()) {
      const overlaps = start < focus.start + focus.weight && start + weight > focus.start;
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

  const frameOf = event => frames.get(event.target.closest("[data-at]"));
  area.addEventListener("click", event => zoom(frameOf(event) ?? focus));
  area.addEventListener("mouseover", event => {
    const title = frameOf(event)?.element.querySelector("title").textContent;
    detail.textContent = title?.split("\n").reverse().join(": ") ?? hint;
  });
  area.addEventListener("mouseleave", () => { detail.textContent = hint; });
  search.addEventListener("input", highlight);
  addEventListener("resize", () => zoom(focus));
  (graph === document.documentElement ? window : graph).addEventListener("keydown", event => {
    if (event.key === "Escape") {
      zoom(all);
    } else if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.focus();
    }
  });
  detail.textContent = hint;
  zoom(all);
})();
