// Show results with their files and mails. The only HTML inserted is what the export has escaped.
"use strict";

const LISTED_ROWS = 3;
const MORE_ROWS = 200;
const EXCERPT_MATCHES = 3;
const MAX_MARKS = 2000;

// Browsers without this interface show no marks.
const marks = window.Highlight ? new Highlight() : new Set();
CSS.highlights?.set("sought", marks);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const button = (text, onclick) => element("button", { className: "button", onclick }, text);

const notice = (...children) => element("p", { className: "notice" }, ...children);

/** What a search seeks in some place, for marks and excerpts. It may be looser than the search. */
function sought(view, place) {
  const marked = view.search?.marked.filter(([, places]) => places.includes(place)) ?? [];
  return unicode(marked.map(([source]) => source).join("|") || "(?!)", "gi");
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

const bodyElements = async (slot) => (await piece("bodies", slot))[0].flatMap(partElements);

async function fill(details, view) {
  const body = element("div", {}, ...(await bodyElements(Number(details.dataset.slot))));
  details.append(body);
  for (const prose of body.querySelectorAll(".prose")) mark(prose, sought(view, "message"));
  const lines = [...body.querySelectorAll("tr")];
  const matching = SIDES.flatMap((side) => {
    const pattern = sought(view, side);
    const found = lines.filter((line) => line.className === side[0] && mark(line.lastChild, pattern));
    return found.slice(0, EXCERPT_MATCHES);
  });
  if (matching.length && !view.isWhole) shorten(body, lines, matching);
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
  const more = () => rowElements(rest, MORE_ROWS, noun, view);
  return rest.length ? [...rows, replacedBy(counted(rest.length, `more ${noun}`), more)] : rows;
}

const replacedBy = (text, elements) =>
  button(text, ({ target }) => elements().then((made) => target.replaceWith(...made), complain));

const nounOf = (result) => (site.categories[result] === TALK ? "mail" : "file");

async function resultElement(result, view) {
  const innerHTML = await piece("labels", site.starts[result]);
  const article = element("article", { className: "result", innerHTML });
  const link = article.querySelector("h2 a");
  if (view.text) link.href += `${link.hash.includes("?") ? "&" : "?"}q=${encodeURIComponent(view.text)}`;
  return article;
}

/** A result in a list. Its rows' text is checked only as far as they are shown. */
async function listedResult(result, view) {
  const [article, rows] = [await resultElement(result, view), rowsOf(result)];
  const slots = await view.search.matching(rows, LISTED_ROWS);
  const noun = (slots.length === rows.length ? "" : "matching ") + nounOf(result);
  const shown = slots.slice(0, LISTED_ROWS);
  const isOpen = (slot) => view.search.filter.mask[slot] === MAYBE && !shown.includes(slot);
  if (shown.length < LISTED_ROWS || !rows.some(isOpen)) {
    article.append(...(await rowElements(slots, LISTED_ROWS, noun, view)));
  } else {
    const rest = () => view.search.matching(rows.filter((slot) => !shown.includes(slot)));
    const more = async () => rowElements(await rest(), MORE_ROWS, noun, view);
    article.append(...(await rowElements(shown, LISTED_ROWS, noun, view)));
    article.append(replacedBy(`Look for more ${noun}s`, more));
  }
  // A row is opened if the text is in the row itself, and not only in its commit's message.
  const isInRows = view.search.marked.length && view.search.filter.mask[site.starts[result]] < YES;
  return [article, isInRows ? article.querySelector(".file") : null];
}

/** A result with its message and all its rows, of which those in `first` come first. */
async function wholeResult(result, first, view) {
  const [article, rows] = [await resultElement(result, view), rowsOf(result)];
  article.append(...(await bodyElements(site.starts[result])));
  const slots = site.categories[result] === TALK ? rows : [...new Set([...first, ...rows])];
  article.append(...(await rowElements(slots, MORE_ROWS, nounOf(result), view)));
  return article;
}
