// The list of failures. Text reaches the page only as text nodes, and only one page of it at a time.
"use strict";

const PAGE_SIZE = 25;
const BLOCKS_AT_ONCE = 20;
const SEARCH_DELAY_MS = 120;
const SEARCHED = ["task", "invented", "error", "message", "source", "given", "expected", "actual", "diagnostics"];

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const words = (name) => name.replaceAll("_", " ");
const facets = [...document.querySelectorAll("#filters select")];
const failures = [];
let matches = [];
let page = 1;

// Control and direction characters would hide the very difference that a reader looks for.
function visible(text) {
  const hidden = /[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]/gu;
  return text.replace(hidden, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.map((child) => (typeof child === "string" ? visible(child) : child)));
  return node;
}

const linesOf = (text) => text.replace(/\r?\n$/, "").split(/\r?\n/);

function listing(title, text, { marked = -1, firstLine = 0 } = {}) {
  const box = element("pre");
  box.tabIndex = 0;
  box.setAttribute("role", "group");
  box.setAttribute("aria-label", title);
  if (text === "") box.append(element("span", "quiet", "(empty)"));
  else {
    linesOf(text).forEach((line, index) => {
      const row = element(index === marked ? "mark" : "span", "", line);
      if (firstLine) row.dataset.line = firstLine + index;
      box.append(row);
    });
  }
  return element("div", "", element("h3", "", title), box);
}

function sideBySide(expected, actual) {
  const [wanted, got] = [linesOf(expected), linesOf(actual)];
  let marked = 0;
  while (marked < wanted.length && wanted[marked].trimEnd() === got[marked]?.trimEnd()) marked += 1;
  const sides = [listing("Expected", expected, { marked }), listing("Actual", actual, { marked })];
  return element("div", "beside", ...sides);
}

const errorOf = (failure) => [failure.error, failure.message].filter(Boolean).join(": ");

function evidence(failure) {
  const { line, first_line: firstLine, source, given, expected, actual, diagnostics } = failure;
  const box = element("div", "evidence");
  if (errorOf(failure)) box.append(element("p", "error", element("code", "", errorOf(failure))));
  box.append(element("p", "quiet", failure.facts));
  if (source != null) {
    const title = line ? `Source (error at line ${line})` : "Source";
    box.append(listing(title, source, { marked: line ? line - firstLine : -1, firstLine }));
  }
  if (given != null) box.append(listing(failure.given_title, given));
  if (expected != null) box.append(sideBySide(expected, actual ?? ""));
  else if (actual) box.append(listing("Output", actual));
  if (diagnostics) box.append(listing("Diagnostics", diagnostics));
  return box;
}

function entry(failure) {
  const summary = element(
    "summary",
    "",
    element("span", "", element("strong", "", failure.task), element("small", "", ` #${failure.sample}`)),
    element("span", "quiet", failure.language),
    element("span", "", words(failure.verdict)),
    element("span", "", element("span", `swatch ${failure.label}`), words(failure.label)),
    element("code", "quiet", errorOf(failure).split("\n")[0]),
  );
  const details = element("details", "", summary);
  const fill = () => {
    details.append(evidence(failure));
    for (const mark of details.querySelectorAll("mark")) {
      mark.parentNode.scrollTop = mark.offsetTop - mark.parentNode.clientHeight / 2;
    }
  };
  details.addEventListener("toggle", fill, { once: true });
  return details;
}

function show(wanted) {
  const pages = Math.max(1, Math.ceil(matches.length / PAGE_SIZE));
  page = Math.min(pages, Math.max(1, Math.trunc(wanted) || 1));
  const start = (page - 1) * PAGE_SIZE;
  const shown = matches.slice(start, start + PAGE_SIZE);
  byId("list").replaceChildren(...shown.map(entry));
  byId("status").textContent = shown.length
    ? `${count(start + 1)}–${count(start + shown.length)} of ${count(matches.length)}`
    : "No failure matches.";
  Object.assign(byId("page"), { value: page, max: pages });
  byId("pages").textContent = `of ${count(pages)}`;
  // A button that is really disabled would drop the keyboard's focus.
  byId("previous").setAttribute("aria-disabled", page === 1);
  byId("next").setAttribute("aria-disabled", page === pages);
}

function filter() {
  const query = byId("search").value.trim();
  const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  const chosen = facets.filter((facet) => facet.value).map((facet) => [facet.name, facet.value]);
  matches = failures.filter(
    (failure) =>
      chosen.every(([name, value]) => failure[name] === value) &&
      (!query || SEARCHED.some((field) => pattern.test(failure[field] ?? ""))),
  );
  show(1);
}

function fillFacet(facet) {
  const counts = new Map();
  for (const { [facet.name]: value } of failures) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  for (const [value, number] of [...counts].sort((a, b) => b[1] - a[1])) {
    facet.append(new Option(`${visible(words(value))} (${count(number)})`, value));
  }
  facet.parentNode.hidden = counts.size === 0;
}

function searchFor(text) {
  for (const facet of facets) facet.value = "";
  byId("search").value = text;
  filter();
}

async function unpack(block) {
  const packed = atob(block.textContent);
  block.remove();
  const bytes = new Uint8Array(packed.length);
  for (let index = 0; index < packed.length; index += 1) bytes[index] = packed.charCodeAt(index);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

async function start() {
  const blocks = [...document.querySelectorAll("script.failures")];
  for (let done = 0; done < blocks.length; done += BLOCKS_AT_ONCE) {
    byId("status").textContent = `Loading… ${Math.round((100 * done) / blocks.length)}%`;
    const unpacked = await Promise.all(blocks.slice(done, done + BLOCKS_AT_ONCE).map(unpack));
    failures.push(...unpacked.flat());
  }
  facets.forEach(fillFacet);
  let timer;
  byId("search").addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(filter, SEARCH_DELAY_MS);
  });
  for (const facet of facets) facet.addEventListener("change", filter);
  for (const link of document.querySelectorAll("a[data-search]")) {
    link.addEventListener("click", () => searchFor(link.dataset.search));
  }
  byId("clear").addEventListener("click", () => searchFor(""));
  byId("previous").addEventListener("click", () => show(page - 1));
  byId("next").addEventListener("click", () => show(page + 1));
  byId("page").addEventListener("change", (event) => show(Number(event.target.value)));
  filter();
}

if (byId("list")) {
  start()
    .catch((error) => (byId("status").textContent = `This browser cannot read the list: ${error.message}`))
    .finally(() => byId("list").setAttribute("aria-busy", false));
}
