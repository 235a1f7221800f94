// Show what the URL's hash asks for. Behind the `#` stands the address of the app's own page.
"use strict";

const PAGE_SIZE = 20;
const MAX_CHOICES = 30;
// A view opens diffs unasked until it has loaded this much in all.
const VIEW_BYTES = 850_000;

const form = document.querySelector("form");
const statusLine = document.getElementById("status");
const answerBox = document.getElementById("answer");
const output = document.getElementById("results");
const inputs = [...form.elements].filter((input) => input.name);
let latestView, latestSearch;

function hashOf(page, state) {
  return `#${page}?${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

const link = (text, href, className = "") => element("a", { href, className }, text);

/** The page and the arguments in the hash. One without a page is an earlier site's bookmark. */
function readHash() {
  const [, page, query] = /^#?(?:([a-z]+(?:\/[^?#]*)?)(?:\?|#|$))?([^#]*)/.exec(location.hash);
  const given = [...new URLSearchParams(query)];
  const state = Object.fromEntries(given.map(([name, value]) => [name, value.trim()]));
  if (page) return [page, state];
  const { words = "", side, symbol, author, kind, show } = state;
  const kinds = { source: "is:commit -is:generated", docs: "is:generated", talk: "is:discussion" };
  const sided = side ? (symbol || words).split(/\s+/).filter(Boolean) : [];
  const terms = sided.map((name) => termOf(side, name)).concat(author ? termOf("author", author) : []);
  const q = [side && !symbol ? "" : words, ...terms.map(spelled), kinds[kind]].filter(Boolean);
  const read = { q: q.join(" "), ...state, symbol: side ? "" : symbol, id: show };
  return [show ? "thread" : "search", read];
}

/** The search that the box and the fields make together. The latest keeps what it has checked. */
async function searchOf({ q = "", path, symbol, from = "", to = "" }) {
  const date = from === to ? from : `${from}..${to}`;
  const given = Object.entries({ path, symbol, date }).filter(([, value]) => value);
  const terms = given.map((field) => termOf(...field));
  const query = parseQuery(q);
  const typed = query.root.any && terms.length ? `(${q})` : shortened(q);
  const text = [typed, ...terms.map(spelled)].join(" ").trim();
  if (latestSearch?.text !== text) {
    query.root = { all: [query.root, ...terms] };
    latestSearch = { text, search: await Search.of(query) };
  }
  return latestSearch;
}

function pager(state, page, hasMore) {
  const to = (text, page) => link(text, hashOf("search", { ...state, page }), "button");
  const parts = [page > 1 && to("Previous", page - 1), `Page ${page}`, hasMore && to("Next", page + 1)];
  return element("nav", { className: "pager", ariaLabel: "Pages" }, ...parts.filter(Boolean));
}

function historyHash({ kind, name }) {
  return hashOf("history", { [kind === "short" ? "symbol" : kind]: name });
}

/** An answer's card, or else the names to choose from, or else word that there is none. */
function answerElements({ name, answer, held, note, choices }, isWhole = false) {
  if (answer) return [...(note ? [notice(note)] : []), cardElement(answer, !isWhole && historyHash(held))];
  if (!choices.length) {
    const advice = "It answers public names and those most used; the full app can tell about any.";
    return [notice(`This copy holds no answer about ${name}. ${advice}`)];
  }
  const item = (each) => element("li", {}, link(each.name, historyHash(each), "mono"));
  const items = choices.slice(0, MAX_CHOICES).map(item);
  if (choices.length > MAX_CHOICES) items.push(`and ${choices.length - MAX_CHOICES} more`);
  const list = element("ul", { className: "choices" }, ...items);
  return [element("section", { className: "answer" }, `${name} may mean`, list)];
}

function pastedElement({ line }, isMissing = false) {
  const about = isMissing ? "About what this names, since nothing has its text" : "About this error";
  const label = element("span", { className: "soft" }, about);
  const instead = isMissing ? "" : link("Search for its text instead", hashOf("search", { q: quote(line) }));
  return element("p", { className: "pasted" }, label, element("code", {}, line), instead);
}

/** For text that no commit has: a search for what it is about, as the app's results page makes. */
async function subjectSearch({ root, options, pasted }, found) {
  const flat = (node) => (node.all ? node.all.flatMap(flat) : [node]);
  const parts = flat(root);
  const text = pasted ? parts.slice(0, 1) : parts.filter((part) => part.value && !part.qualifier);
  if (!pasted && text.every((term) => term.quoted)) return null;
  const snippet = firstMatch(site.snippets, text.map((term) => term.value).join(" "));
  const { kind, name, events = [] } = found?.answer ?? {};
  const ids = new Set(events.map(({ id }) => id));
  const subjects = [
    snippet && termOf(snippet.qualifier, snippet.names[0]),
    kind === "symbol" && termOf("symbol", name),
    ids.size && { any: [...ids].map((id) => termOf("hash", id)) },
  ];
  for (const subject of subjects.filter(Boolean)) {
    const all = [subject, ...parts.filter((part) => !text.includes(part))];
    const search = await Search.of({ root: { all }, options });
    await search.confirm(1);
    if (search.total) return search;
  }
  return null;
}

// A view gives its title and status line, its elements, and the rows worth opening unasked.

async function searchView(view) {
  let { search, text } = Object.assign(view, await searchOf(view.state));
  const { pasted } = search.query;
  const found = await answerTo(search.query);
  const above = [...(pasted ? [pastedElement(pasted)] : []), ...(found ? answerElements(found) : [])];
  // Checking text can take a while, and the answer need not wait for it.
  if (view === latestView) answerBox.replaceChildren(...above);
  const isEmpty = (await search.confirm(1)) && !search.total;
  const instead = isEmpty && (await subjectSearch(search.query, found));
  if (instead) search = view.search = instead;
  if (instead && !pasted) above.unshift(pastedElement({ line: view.state.q }, true));
  const asked = Math.max(1, parseInt(view.state.page, 10) || 1);
  const isDone = await search.confirm(asked * PAGE_SIZE + 1);
  const page = Math.max(1, Math.min(asked, Math.ceil(search.results.length / PAGE_SIZE)));
  const shown = search.results.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const listed = await Promise.all(shown.map((result) => listedResult(result, view)));
  const notes = search.notes.map((note) => notice(note));
  if (search.unchecked.size) {
    const files = counted(search.unchecked.size, "generated or very long file");
    notes.push(notice(`Only the shown text of ${files} could be checked. The full app reads it all.`));
  }
  if (!isDone) notes.push(notice("There is more text to check. ", button("Keep looking", showState)));
  const hasMore = search.results.length > page * PAGE_SIZE;
  const pages = page > 1 || hasMore ? [pager(view.state, page, hasMore)] : [];
  const count = search.total || !search.isSettled ? counted(search.total, "result") : "No results";
  return {
    title: text || "Everything",
    status: search.isSettled ? count : `At least ${count}`,
    above,
    elements: [...notes, ...listed.map(([article]) => article), ...pages],
    unasked: listed.flatMap(([, row]) => row ?? []),
  };
}

/** A commit or thread. The file that a link names, and those that a search matched, come first. */
async function resultView(view) {
  const { state } = Object.assign(view, { isWhole: true });
  const [, repo, id] = state.id ? [, , state.id] : /^(?:(.*)@)?(.*)$/s.exec(view.name);
  const inRepo = repo && (await slotsOf("repo", fold(repo)));
  const slots = (await slotsOf("id", fold(id))).filter((slot) => !repo || inRepo.includes(slot));
  if (!slots.length) throw new Problem(`This copy has no commit or thread ${id}.`);
  const result = resultOf(slots[0]);
  const rows = rowsOf(result);
  if (state.q) Object.assign(view, await searchOf(state));
  const matching = state.q ? await view.search.matching(rows, PAGE_SIZE) : [];
  const first = state.file in rows ? [rows[state.file]] : matching;
  const article = await wholeResult(result, first, view);
  const files = [...article.querySelectorAll(".file")];
  const isFirst = (file) => !first.length || first.includes(Number(file.dataset.slot));
  return {
    title: article.querySelector("h2").textContent,
    status: state.q ? link("Back to the results", hashOf("search", { q: state.q })) : "",
    elements: [article],
    unasked: files.filter(isFirst).slice(0, PAGE_SIZE),
  };
}

async function historyView({ state }) {
  const kind = ["symbol", "string", "text", "keyword", "word", "path", "pr"].find((each) => state[each]) ?? "";
  const name = state[kind || "name"] ?? "";
  const [, string] = /^"(.+)"$/.exec(name) ?? [];
  const found = keptTo(state.repo, await lookAround(string ?? name, string ? "string" : kind));
  const above = answerElements({ ...found, name }, true);
  const q = spelled(termOf(["path", "pr"].includes(kind) ? kind : "symbol", string ?? (kind === "keyword" ? name.split(" ").at(-1) : name)));
  const title = `History of ${kind === "pr" ? name.replace(/^#?/, "#") : name}`;
  const changes = element("p", {}, link("Search its changes", hashOf("search", { q })));
  const more = classed("div", "history", found.answer ? timelineElements(found.answer) : []);
  return { title, above: [element("h2", { className: "title" }, title), changes, ...above, more] };
}

/** The list of releases, or what the one in `to` changed. */
async function releasesView({ state: { repo, to } }) {
  if (!document.querySelector(".top nav")) throw new Problem("This copy holds no releases.");
  const { html, pages } = await load("changes/index");
  const number = pages[`${repo} ${to}`];
  if (to && number === undefined) throw new Problem(`What ${to} changed needs the full app.`);
  const innerHTML = to ? await load(`changes/${number}`) : html;
  const title = to ? `Changes in ${repo} ${to}` : "Releases";
  return { title, above: [element("div", { className: "narrow", innerHTML })] };
}

const VIEWS = {
  search: searchView,
  commit: resultView,
  thread: resultView,
  history: historyView,
  releases: releasesView,
  changes: releasesView,
};

/** The first row is always opened. */
async function openWithinBudget(rows, view) {
  for (const details of rows) {
    const { name, size } = await locate("bodies", Number(details.dataset.slot));
    if (view !== latestView) return;
    const isAffordable = loads.has(name) || loadedBytes + size <= view.byteLimit;
    if (isAffordable || details === rows[0]) await unfold(details, view);
  }
}

/** Bring the line that a link names, such as R12, into view. */
function showLine(details, name) {
  const isNamed = (line) => line.cells[Number(name[0] === "R")].textContent === name.slice(1);
  const line = [...details.querySelectorAll("tr:not(.h)")].find(isNamed);
  line?.classList.add("linked");
  line?.scrollIntoView();
}

function complain(error) {
  const isCalm = error instanceof Problem && !(error instanceof Damage);
  statusLine.className = isCalm ? "notice" : "notice error";
  statusLine.textContent = error.message;
  if (!(error instanceof Problem)) throw error;
}

function showView({ title, status = "", above = [], elements = [] }) {
  document.title = `${title} · Patchtrail, offline`;
  marks.clear();
  statusLine.className = "";
  statusLine.replaceChildren(status);
  answerBox.replaceChildren(...above);
  output.replaceChildren(...elements);
  window.scrollTo(0, 0);
}

async function showState() {
  const [path, state] = readHash();
  const [page, name = ""] = path.split("/");
  const view = (latestView = { state, byteLimit: loadedBytes + VIEW_BYTES });
  for (const input of inputs) input.value = (page === "search" && state[input.name]) || "";
  output.ariaBusy = "true";
  try {
    await openSite();
    if (!Object.hasOwn(VIEWS, page)) throw new Problem("That page needs the full app.");
    view.name = new URLSearchParams(`name=${name}`).get("name");
    const shown = await VIEWS[page](view);
    if (view !== latestView) return;
    showView(shown);
    for (const text of output.querySelectorAll("h2, .prose")) mark(text, sought(view, "message"));
    await openWithinBudget(shown.unasked ?? [], view);
    if (state.line && shown.unasked?.length) showLine(shown.unasked[0], state.line);
  } catch (error) {
    if (view !== latestView) return;
    showView({ title: state.q || "Not found" });
    complain(error);
  } finally {
    if (view === latestView) output.ariaBusy = "false";
  }
}

function submit(changes) {
  const before = location.href;
  const state = Object.fromEntries(inputs.map((input) => [input.name, input.value.trim()]));
  location.hash = hashOf("search", { ...state, ...changes });
  if (location.href === before) showState();
}

form.onsubmit = (event) => {
  event.preventDefault();
  submit();
};
// A box of one line would lose the line ends, so a log is searched for as it is pasted.
form.elements.q.onpaste = (event) => {
  const text = event.clipboardData.getData("text");
  if (!site || text.length > site.maxLog) return;
  if ((!text.trim().includes("\n") && text.length <= site.context) || shortened(text) === text) return;
  event.preventDefault();
  submit({ q: shortened(text) });
};
// Following this link would replace the search in the hash.
document.querySelector(".skip").onclick = (event) => {
  event.preventDefault();
  inputs[0].focus();
};
window.onhashchange = showState;
showState();
