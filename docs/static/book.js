// The book's interactive behaviour. All of it works from file://, with no network.
"use strict";

const selectAll = (selector, root = document) => [...root.querySelectorAll(selector)];
const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);

// A slider selects among frames that were drawn when the book was built. They are all loaded with
// the page, so the slider keeps working if the connection is lost.
function initializeSlider(slider) {
  const { label, controls, frames, url } = JSON.parse(slider.dataset.slider);
  slider.closest("figcaption").before(slider);
  const staticImage = slider.parentElement.querySelector("img");
  const images = frames.map((_, index) => {
    const alt = `${staticImage.alt} Redrawn at the selected values.`;
    return createElement("img", { alt, tabIndex: 0, src: `${url}/${index}.webp` });
  });
  const frameBox = slider.appendChild(createElement("div"));
  const inputs = controls.map(({ name: parameter, labels, start }, index) => {
    const name = label?.split(";")[index].trim() ?? parameter;
    const range = { type: "range", min: 0, max: labels.length - 1, value: start };
    const input = createElement("input", { ...range, ariaLabel: name });
    input.ariaValueText = labels[start];
    const output = createElement("output", { textContent: labels[start] });
    slider.appendChild(createElement("label")).append(name, input, output);
    return input;
  });
  const printedText = slider.appendChild(createElement("pre"));

  const showFrame = () => {
    let frameIndex = 0;
    inputs.forEach((input, index) => {
      const { labels } = controls[index];
      frameIndex = frameIndex * labels.length + input.valueAsNumber;
      input.nextElementSibling.textContent = input.ariaValueText = labels[input.value];
    });
    const image = images[frameIndex];
    if (!image.naturalWidth) {
      printedText.textContent = "The figure for these values has not loaded.";
      image.onload = showFrame;
      return;
    }
    image.style.width = `${staticImage.getAttribute("width") ?? staticImage.naturalWidth / 2}px`;
    frameBox.replaceChildren(image);
    printedText.textContent = frames[frameIndex].text;
  };
  slider.addEventListener("input", showFrame);
}
selectAll(".slider").forEach(initializeSlider);

// A click or Enter enlarges a figure; a click, Enter or Escape closes it.
function enlargeImage(event) {
  const isActivation = event.type === "click" || event.key === "Enter";
  if (!isActivation || !event.target.matches(".bd-article img")) return;
  event.preventDefault(); // The same key press would activate the Close button.
  const { src, alt } = event.target;
  const dialog = document.body.appendChild(createElement("dialog", { className: "enlarged" }));
  dialog.append(createElement("button", { textContent: "Close" }), createElement("img", { src, alt }));
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  dialog.showModal();
}
for (const image of selectAll(".bd-article img")) image.tabIndex = 0;
addEventListener("click", enlargeImage);
addEventListener("keydown", enlargeImage);

// On a phone, book.css widens a table's cell with its text, so that prose is not one word a line.
for (const cell of selectAll(".bd-article tbody :is(th, td)")) {
  cell.style.setProperty("--text-length", cell.textContent.trim().length);
}

// A box that scrolls sideways fades at an edge that hides content, and keeps its row labels in view.
const SCROLLABLE = ".pst-scrollable-table-container, .output.text_html, div.math, .highlight pre";

function markOverflow() {
  for (const box of selectAll(`.bd-article :is(${SCROLLABLE})`)) {
    const hiddenWidth = box.scrollWidth - box.clientWidth;
    box.onscroll = () => box.classList.toggle("more-right", hiddenWidth - box.scrollLeft > 2);
    box.onscroll();
    box.classList.remove("too-wide");
    if (hiddenWidth <= 2) continue;
    pinRowLabels(box);
    box.classList.add("too-wide");
    box.tabIndex = 0;
  }
}

// The row labels are a DataFrame's index columns, or else a table's first column.
function pinRowLabels(box) {
  const firstRow = box.querySelector("tbody tr");
  if (!firstRow) return;
  const lastLabel = selectAll("th", firstRow).at(-1) ?? firstRow.cells[0];
  const labelWidth = lastLabel.offsetLeft + lastLabel.offsetWidth;
  // Outer index levels scroll away if they would leave too little room for the values.
  const shift = Math.min(Math.max(labelWidth - 0.6 * box.clientWidth, 0), lastLabel.offsetLeft);
  for (const cell of selectAll("th, td", box)) {
    cell.classList.toggle("row-label", cell.offsetLeft <= lastLabel.offsetLeft);
    cell.style.left = `${cell.offsetLeft - shift}px`;
  }
}

// MathJax breaks each formula to fit the width that the page has when it is typeset.
let typesetWidth = innerWidth;
let resizeTimer;

async function fitToWidth() {
  if (typesetWidth !== innerWidth) {
    typesetWidth = innerWidth;
    await MathJax.startup.document.rerenderPromise(MathJax._.core.MathItem.STATE.METRICS - 1);
  }
  markOverflow();
  document.documentElement.dataset.ready = innerWidth;
}

// A link can lead into a fold, and typesetting the formulas moves its target.
function revealTarget() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  const solution = target?.matches(".solution") ? target.querySelector("details") : null;
  for (let node = solution ?? target; node; node = node.parentElement) {
    if (node.tagName === "DETAILS") node.open = true;
  }
  target?.scrollIntoView({ behavior: "instant" });
}

addEventListener("load", async () => {
  await MathJax.startup.promise;
  await document.fonts.ready;
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") revealTarget();
  await fitToWidth();
  addEventListener("resize", () => {
    clearTimeout(resizeTimer);
    resizeTimer = setTimeout(fitToWidth, 300);
  });
});
addEventListener("hashchange", revealTarget);
addEventListener("toggle", markOverflow, true);

// On a phone the theme shows the contents in a dialog, which would stay open over the target.
addEventListener("click", (event) => event.target.closest("dialog a[href]")?.closest("dialog").close());

// Printing uses the light theme, and opens the proofs and tables. Solutions print only if open.
addEventListener("beforeprint", () => {
  const { dataset } = document.documentElement;
  const theme = dataset.theme;
  const folds = selectAll(
    ".bd-article details:not([open], .hide, .solution > *), .tag_hide-cell details:not([open])",
  );
  const setState = (theme, open) => {
    dataset.theme = theme;
    for (const fold of folds) fold.open = open;
  };
  setState("light", true);
  addEventListener("afterprint", () => setState(theme, false), { once: true });
});

const solutions = selectAll(".solution > details");
if (solutions.length) {
  const textContent = "Open or close all solutions (only open ones are printed)";
  const button = createElement("button", { className: "toggle-solutions", textContent });
  button.addEventListener("click", () => {
    const open = solutions.some((solution) => !solution.open);
    for (const solution of solutions) solution.open = open;
  });
  solutions[0].parentElement.before(button);
}

// A browser would display a notebook's JSON. publish.py writes a script that calls saveNotebook.
for (const link of selectAll("a.btn-download-source-button[href$='.ipynb']")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.head.append(createElement("script", { src: `${link.href}.js` }));
  });
}

// The saved notebook leaves the book, so its relative links become the URLs of the book's pages.
function saveNotebook(name, notebook) {
  const resolveLink = (_, path, anchor = "") => {
    const page = path.replace(/\.(ipynb|md|py)$/, ".html");
    return `](${new URL(page + anchor.toLowerCase(), location)})`;
  };
  const link = /\]\(([\w./%-]+\.\w+)(#[^)\s]+)?\)/g;
  for (const cell of notebook.cells.filter((cell) => cell.cell_type === "markdown")) {
    cell.source = cell.source.map((line) => line.replace(link, resolveLink));
  }
  const file = new Blob([JSON.stringify(notebook, null, 1)], { type: "application/x-ipynb+json" });
  createElement("a", { href: URL.createObjectURL(file), download: `${name}.ipynb` }).click();
}
