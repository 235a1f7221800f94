// Show what the URL's hash asks for. The only HTML inserted is what the export has escaped.
"use strict";

const PAGE_SIZE = 20;
const LISTED_ROWS = 3;
const MORE_ROWS = 200;
const EXCERPT_MATCHES = 3;
const MAX_MARKS = 2000;
// A view opens diffs unasked until it has loaded this much in all.
const VIEW_BYTES = 1_500_000;

const form = document.getElementById("search");
const statusLine = document.getElementById("status");
const output = document.getElementById("results");
const inputs = [...form.elements].filter((input) => input.name);
// Browsers without this interface show no marks.
const marks = window.Highlight ? new Highlight() : new Set();
CSS.highlights?.set("sought", marks);
let latestView;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const button = (text, onclick) => element("button", { className: "button", onclick }, text);

function hashOf(state) {
  return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

/** For marks and excerpts only, so it may be looser than the search. */
function soughtPattern({ words = "", symbol = "" }) {
  const names = (text) => text.match(/[\p{L}\p{N}_]+/gu) ?? [];
  const patterns = names(words).map((word) => [...word.replaceAll("_", "")].join("_*"));
  if (symbol) {
    const end = symbol.endsWith("*") ? "" : "(?!\\w)";
    patterns.unshift(`(?<!\\w)${names(symbol).join("\\s*(?:\\.|::)\\s*")}${end}`);
  }
  return new RegExp(patterns.filter(Boolean).join("|") || "(?!)", "giu");
}

/** Mark a pattern in an element, across the tags that colour it, and say whether it occurs. */
function mark(within, pattern) {
  const found = [...within.textContent.matchAll(pattern)].filter((match) => match[0]);
  if (!found.length || marks.size > MAX_MARKS) return found.length > 0;
  const walker = document.createTreeWalker(within, NodeFilter.SHOW_TEXT);
  let [node, passed] = [walker.nextNode(), 0];
  const point = (offset) => {
    while (offset > passed + node.length)
      [passed, node] = [passed + node.length, walker.nextNode()];
    return [node, offset - passed];
  };
  for (const match of found.slice(0, MAX_MARKS)) {
    const range = new Range();
    range.setStart(...point(match.index));
    range.setEnd(...point(match.index + match[0].length));
    marks.add(range);
  }
  return true;
}

/** The added line that stands in a removed line's place, if there is one. */
function replacement(line) {
  let [place, other] = [0, line];
  while ((other = other.previousSibling)?.className === "r") place++;
  for (other = line; other?.className === "r";) other = other.nextSibling;
  while (place-- && other?.nextSibling?.className === "a") other = other.nextSibling;
  return line.className === "r" && other?.className === "a" ? other : null;
}

/** Hide all lines but the matches, their neighbours and their replacements. */
function shorten(body, lines, matching) {
  const around = (line) => [line.previousSibling, line, line.nextSibling, replacement(line)];
  const kept = new Set(matching.flatMap(around));
  if (lines.length <= kept.size + 4) return;
  for (const line of lines) {
    line.hidden = !kept.has(line);
    line.classList.toggle("resumes", !line.hidden && Boolean(line.previousSibling?.hidden));
  }
  const showAll = (event) => {
    for (const line of lines) {
      line.hidden = false;
      line.classList.remove("resumes");
    }
    event.target.remove();
  };
  body.append(button(`Show all ${counted(lines.length, "line")}`, showAll));
}

async function fill(details, view) {
  const body = element("div", { innerHTML: await piece("bodies", Number(details.dataset.slot)) });
  details.append(body);
  for (const prose of body.querySelectorAll(".prose")) mark(prose, view.pattern);
  const lines = [...body.querySelectorAll("tr")];
  const found = lines.filter(
    (line) => line.matches(".a, .r") && mark(line.lastChild, view.pattern),
  );
  const sides = { added: ["a"], removed: ["r"] }[view.state.symbol && view.state.side] ?? [
    "a",
    "r",
  ];
  const matching = sides.flatMap((side) =>
    found.filter((line) => line.className === side).slice(0, EXCERPT_MATCHES),
  );
  if (matching.length && !view.state.show) shorten(body, lines, matching);
}

function unfold(details, view) {
  details.open = true;
  details.filled ??= fill(details, view).catch((error) => {
    details.append(element("p", { className: "notice error" }, error.message));
  });
  return details.filled;
}

async function rowElement(slot, view) {
  const label = element("summary", {
    className: "file-head",
    innerHTML: await piece("labels", slot),
  });
  const details = element("details", { className: "file" }, label);
  details.dataset.slot = slot;
  details.ontoggle = () => details.open && unfold(details, view);
  return details;
}

/** Some rows, and a button that is replaced by more of them. */
async function rowElements(slots, count, noun, view) {
  const rows = await Promise.all(slots.slice(0, count).map((slot) => rowElement(slot, view)));
  const rest = slots.slice(count);
  const showMore = ({ target }) =>
    rowElements(rest, MORE_ROWS, noun, view).then((more) => target.replaceWith(...more), complain);
  return rest.length ? [...rows, button(counted(rest.length, `more ${noun}`), showMore)] : rows;
}

async function resultElement(site, result, slots, view) {
  const own = site.starts[result];
  const article = element("article", {
    className: "result",
    innerHTML: await piece("labels", own),
  });
  const link = article.querySelector("h2 a");
  link.href = hashOf({ ...view.state, show: link.dataset.id });
  const noun = site.categories[result] === CATEGORIES.talk ? "mail" : "file";
  if (view.state.show) {
    article.insertAdjacentHTML("beforeend", await piece("bodies", own));
    article.append(...(await rowElements(slots, MORE_ROWS, noun, view)));
  } else {
    const isAll = slots.length === site.counts[result];
    article.append(
      ...(await rowElements(slots, LISTED_ROWS, isAll ? noun : `matching ${noun}`, view)),
    );
  }
  return article;
}

function pager(state, page, pages) {
  const link = (text, to) =>
    element("a", { className: "button", href: hashOf({ ...state, page: to }) }, text);
  const parts = [page > 1 && link("Previous", page - 1), `Page ${page} of ${pages}`];
  parts.push(page < pages && link("Next", page + 1));
  return element("nav", { className: "pager", ariaLabel: "Pages" }, ...parts.filter(Boolean));
}

// A view gives its status line, its elements, and the rows worth opening unasked.

async function searchView(site, view) {
  const { results, matchingRows } = await find(view.state);
  const pages = Math.ceil(results.length / PAGE_SIZE);
  const page = Math.max(1, Math.min(pages, parseInt(view.state.page, 10) || 1));
  const shown = results.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const articles = await Promise.all(
    shown.map((r) => resultElement(site, r, matchingRows(r), view)),
  );
  // A row is opened if the words are in the row itself, and not only in its commit's message.
  const isNarrowed = (r) =>
    view.state.symbol || (view.state.words && matchingRows(r).length < site.counts[r]);
  const telling = articles.filter((_, place) => isNarrowed(shown[place]));
  return {
    status: results.length
      ? counted(results.length, "result")
      : "Nothing matches all of these fields.",
    elements: pages > 1 ? [...articles, pager(view.state, page, pages)] : articles,
    unasked: telling.map((article) => article.querySelector(".file")).filter(Boolean),
  };
}

async function wholeView(site, view) {
  const slots = await slotsOf("id", site.fold(view.state.show));
  if (!slots.length) throw new Problem(`This copy has no commit or thread ${view.state.show}.`);
  const results = slots.map((slot) => placeOf(site.starts, slot));
  const articles = await Promise.all(
    results.map((r) => resultElement(site, r, rowsOf(site, r), view)),
  );
  return {
    status: element("a", { href: hashOf({ ...view.state, show: "" }) }, "Back to the results"),
    elements: articles,
    unasked: [...articles[0].querySelectorAll(".file")].slice(0, PAGE_SIZE),
  };
}

async function openWithinBudget(rows, view) {
  for (const details of rows) {
    const { name, size } = await locate("bodies", Number(details.dataset.slot));
    if (view !== latestView) return;
    if (loads.has(name) || loadedBytes + size <= view.byteLimit) await unfold(details, view);
  }
}

function complain(error) {
  statusLine.className = "notice error";
  statusLine.textContent = error.message;
  form.elements[error.field]?.setAttribute("aria-invalid", "true");
  if (!(error instanceof Problem)) throw error;
}

async function showState() {
  const given = [...new URLSearchParams(location.hash.slice(1))];
  const state = Object.fromEntries(given.map(([name, value]) => [name, value.trim()]));
  const view = { state, pattern: soughtPattern(state), byteLimit: loadedBytes + VIEW_BYTES };
  latestView = view;
  for (const input of inputs) {
    input.value = state[input.name] ?? "";
    input.removeAttribute("aria-invalid");
  }
  output.ariaBusy = "true";
  try {
    const shown = await (state.show ? wholeView : searchView)(await openSite(), view);
    if (view !== latestView) return;
    marks.clear();
    statusLine.className = "";
    statusLine.replaceChildren(shown.status);
    output.replaceChildren(...shown.elements);
    for (const text of output.querySelectorAll("h2, .prose")) mark(text, view.pattern);
    window.scrollTo(0, 0);
    await openWithinBudget(shown.unasked, view);
  } catch (error) {
    if (view !== latestView) return;
    output.replaceChildren();
    complain(error);
  } finally {
    if (view === latestView) output.ariaBusy = "false";
  }
}

form.onsubmit = (event) => {
  event.preventDefault();
  const before = location.href;
  location.hash = hashOf(
    Object.fromEntries(inputs.map((input) => [input.name, input.value.trim()])),
  );
  if (location.href === before) showState();
};
// Following this link would replace the search in the hash.
document.querySelector(".skip").onclick = (event) => {
  event.preventDefault();
  inputs[0].focus();
};
window.onhashchange = showState;
showState();
