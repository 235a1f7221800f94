// The commit page: diffs on demand, the filter, matches, links to lines, and keeping one's place.
import { fetchHtml, home } from "./fetch.js";

const FILTER_DELAY_MS = 150;
const PLACE = `place ${location.pathname}`;

const changes = document.querySelector("[data-commit]");
const one = (selector) => changes.querySelector(selector);
const all = (selector) => [...changes.querySelectorAll(selector)];
const byHash = (hash) => document.getElementById(hash.slice(1));
const top = (element) => element.getBoundingClientRect().top;
const isInView = (element) => top(element) < innerHeight && element.getBoundingClientRect().bottom > 0;
const parseHash = (hash) => hash.match(/^#f(\d+)([LR]\d+)?$/)?.slice(1) ?? [];

function withArguments(search, more) {
  const params = new URLSearchParams(search);
  for (const [name, value] of Object.entries(more)) value ? params.set(name, value) : params.delete(name);
  return `?${params}`;
}

// Diffs

const requests = new WeakMap();

// Replaces a file's diff, unless a later request for it has been made. False if the server is gone.
async function load(file, search) {
  const request = fetchHtml(`${changes.dataset.commit}/diff${search}`);
  requests.set(file, request);
  file.ariaBusy = "true";
  const diff = await request;
  if (requests.get(file) !== request) return true;
  file.ariaBusy = null;
  if (!diff) return false;
  const anchor = readBelow(file);
  const before = anchor && top(anchor);
  file.querySelector(".body").replaceWith(diff);
  if (anchor) scrollBy(0, top(anchor) - before);
  return true;
}

// What is being read below a file that has yet to load, and must stay where it is when that grows.
function readBelow(file) {
  if (!file.querySelector(".load")) return null;
  const target = byHash(location.hash);
  if (target && isInView(target) && top(target) >= top(file)) return file.contains(target) ? null : target;
  return top(file) < 0 ? file.nextElementSibling : null;
}

const nearing = new IntersectionObserver((entries) => {
  for (const { target: link, isIntersecting } of entries) {
    const file = link.closest(".file");
    if (isIntersecting && file && !file.ariaBusy) load(file, link.search);
  }
}, { rootMargin: "0px 0px 300px" });

function loadAsTheyNear() {
  nearing.disconnect();
  all(".load").forEach((link) => nearing.observe(link));
}

// The lines appear where the link was, so nothing above them moves.
async function follow(link) {
  const file = link.closest(".file");
  if (!(await load(file, link.search))) return location.assign(link.href);
  history.replaceState(null, "", searchFor(`#${file.id}`) + `#${file.id}`);
  if (!link.matches(".expand") && top(file) < 0) file.scrollIntoView();
  const line = link.matches(".expand") && byHash(link.hash);
  (line ? numberOf(line) : file.querySelector(".strip a, .path")).focus({ preventScroll: true });
}

// Links to lines

const numberOf = (line) => line.closest("tr").querySelector(`a[href$="#${line.id}"]`);

// The arguments with which the server renders a line as it is shown here, for whoever is sent them.
function searchFor(hash) {
  const [file, line] = parseHash(hash);
  const shown = byHash(hash) && one(`#f${file} [data-url]`);
  return withArguments((shown ?? one(".diffs")).dataset.url, { file, line, ...(line && { part: null }) });
}

// Goes to a file or a line, which may have to be fetched, or be on another page of files.
async function reach(hash, { scroll = true } = {}) {
  const file = one(`#f${parseHash(hash)[0]}`);
  const isMissing = !byHash(hash) && file?.querySelector(".body");
  if (!file || (isMissing && !(await load(file, searchFor(hash))))) return location.assign(searchFor(hash) + hash);
  const { scrollY } = window;
  history.replaceState(null, "", searchFor(hash) + location.hash);
  location.replace(hash);
  if (scroll) (byHash(hash) ?? file).scrollIntoView();
  else scrollTo(0, scrollY);
  showTarget();
}

function showTarget() {
  const at = matches().indexOf(location.hash.slice(1));
  if (one(".at")) one(".at").textContent = at < 0 ? "" : `${(at + 1).toLocaleString("en")} of `;
  const branches = one(".branches");
  const link = branches.querySelector(`a[href$="#f${parseHash(location.hash)[0]}"]`);
  branches.querySelector("[aria-current]")?.removeAttribute("aria-current");
  if (!link) return;
  link.ariaCurrent = "true";
  for (const folder of branches.querySelectorAll("details:has([aria-current])")) folder.open = true;
  const below = top(link) - top(branches);
  if (below < 0 || below > branches.clientHeight - 20) branches.scrollTop += below - 80;
}

// A hash that was typed, or sent without its arguments.
function onHash() {
  const [file, line] = parseHash(location.hash);
  const asked = new URLSearchParams(location.search);
  const isRendered = asked.get("file") === file && (asked.get("line") ?? undefined) === line;
  if (file && !isRendered) {
    return one(`#f${file}`) ? reach(location.hash) : location.replace(searchFor(location.hash) + location.hash);
  }
  if (!byHash(location.hash)) one(`#f${file}`)?.scrollIntoView();
  showTarget();
}

// Matches

const matches = () => one("[data-matches]")?.dataset.matches.trim().split(" ") ?? [];

// From the match that was last visited, or else from the file that is being read.
async function stepToMatch(by) {
  const ids = matches();
  if (!ids.length) return;
  let at = ids.indexOf(location.hash.slice(1));
  if (at < 0) {
    const reading = Number((all(".file").find(isInView) ?? one(".file")).id.slice(1));
    const ahead = ids.findIndex((id) => parseHash(`#${id}`)[0] >= reading);
    at = Math.max(ahead, 0) - (by > 0);
  }
  const focused = document.activeElement;
  await reach(`#${ids.at((at + by) % ids.length)}`);
  if (focused.matches("[data-step]")) focused.focus({ preventScroll: true });
}

// The filter. Only the server knows the files of the other pages and groups.

let filtering;

function onFilter({ target: box }) {
  clearTimeout(filtering);
  const timer = filtering = setTimeout(async () => {
    const search = withArguments(one(".diffs").dataset.url, { filter: box.value.trim() });
    const fresh = await fetchHtml(`${changes.dataset.commit}/files${search}`);
    if (!fresh || timer !== filtering) return;
    const { scrollY } = window;
    for (const part of [".branches", ".diffs"]) one(part).replaceWith(fresh.querySelector(part));
    history.replaceState(null, "", search);
    scrollTo(0, scrollY);
    if (top(changes) < 0) changes.scrollIntoView();
    loadAsTheyNear();
  }, FILTER_DELAY_MS);
}

// One's place. The browser's own is a distance from the top, which diffs loaded since have changed.

function savePlace() {
  const files = top(changes) < 0 ? all(".file").filter(isInView) : [];
  const shown = files.map((file) => [file.id, top(file), file.querySelector("[data-url]")?.dataset.url]);
  sessionStorage.setItem(PLACE, JSON.stringify({ url: location.href, shown }));
  history.scrollRestoration = shown.length ? "manual" : "auto";
}

async function restorePlace() {
  const { url, shown } = JSON.parse(sessionStorage.getItem(PLACE)) ?? {};
  const isReturn = performance.getEntriesByType("navigation")[0].type !== "navigate";
  if (!isReturn || url !== location.href || !shown.length || !one(`#${shown[0][0]}`)) return false;
  await Promise.all(shown.map(([id, , search]) => {
    const file = one(`#${id}`);
    return file && search && search !== file.querySelector("[data-url]")?.dataset.url && load(file, search);
  }));
  const [id, offset] = shown[0];
  scrollBy(0, top(one(`#${id}`)) - offset);
  return true;
}

// The choice holds for later commits too, and the file that is being read stays in view.
function chooseLayout(link) {
  const { view } = link.dataset;
  document.cookie = `view=${view}; path=${home}; max-age=31536000; samesite=lax`;
  const target = byHash(location.hash)?.closest(".diff [id]");
  const place = target && isInView(target) ? target : top(changes) < 0 && all(".file").find(isInView);
  if (place) link.href = `${withArguments(searchFor(`#${place.id}`), { view })}#${place.id}`;
}

function offerHistory(event) {
  const name = String(getSelection()).trim();
  if (!event.target.closest(".diff") || !/^[A-Za-z_]\w+$/.test(name)) return;
  const link = Object.assign(document.createElement("a"), {
    className: "button offer", textContent: `History of ${name}`,
    href: `${home}history?symbol=${name}`,
  });
  changes.append(link);
  link.style.left = `${Math.min(event.pageX, innerWidth - link.offsetWidth - 16)}px`;
  link.style.top = `${event.pageY + 14}px`;
}

function onClick(event) {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link.dataset.view) return chooseLayout(link);
  if (link.matches("[data-load], .expand")) follow(link);
  else if (link.dataset.step) stepToMatch(Number(link.dataset.step));
  else if (link.closest(".diff")) reach(link.hash, { scroll: false });
  else if (link.matches(".tree a, .place")) reach(link.hash);
  else return;
  event.preventDefault();
}

function onPointerDown({ target }) {
  if (!target.matches(".offer")) one(".offer")?.remove();
  // So that a line's link is whole when it is copied, or opened in another tab.
  if (target.matches(".diff a:not(.expand)")) target.href = searchFor(target.hash) + target.hash;
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
  if (event.key === "n" || event.key === "p") stepToMatch(event.key === "n" ? 1 : -1);
}

if (changes) {
  addEventListener("click", onClick);
  changes.addEventListener("dblclick", offerHistory);
  one("[name=filter]").addEventListener("input", onFilter);
  addEventListener("pointerdown", onPointerDown);
  addEventListener("keydown", onKey);
  addEventListener("hashchange", onHash);
  addEventListener("pagehide", savePlace);
  restorePlace().catch(() => false).then((isRestored) => {
    if (isRestored) showTarget();
    else onHash();
    loadAsTheyNear();
  });
}
