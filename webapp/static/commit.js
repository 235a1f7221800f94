// The commit page: diffs on demand, the tree's filter, links to lines and to names.
import { fetchHtml, home } from "./fetch.js";

const changes = document.querySelector("[data-commit]");

async function load(link) {
  if (link.ariaBusy) return true;
  link.ariaBusy = "true";
  const diff = await fetchHtml(`${changes.dataset.commit}/diff${link.search}`);
  link.ariaBusy = null;
  if (diff) link.closest(".body")?.replaceChildren(diff);
  return Boolean(diff);
}

// Files above the one that was asked for wait for a click: growing, they would push it away.
function loadAsTheyNear() {
  const observer = new IntersectionObserver((entries) => {
    const target = document.getElementById(location.hash.slice(1));
    for (const { target: link, isIntersecting } of entries) {
      const isAbove = target && link.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING;
      if (isIntersecting && !isAbove) load(link);
    }
  }, { rootMargin: "0px 0px 300px" });
  changes.querySelectorAll("a.load").forEach((link) => observer.observe(link));
}

// A URL that makes the server render the line, so that it works for whoever is sent it.
function lineUrl(hash) {
  const [, file, line] = hash.match(/^#f(\d+)([LR]\d+)?$/) ?? [];
  return file && `?file=${file}${line ? `&line=${line}` : ""}${hash}`;
}

function reachTarget() {
  const url = lineUrl(location.hash);
  const target = document.getElementById(location.hash.slice(1));
  if (!url || url === location.search + location.hash) return;
  if (!target) return location.replace(url);
  history.replaceState(null, "", url);
  const waiting = target.querySelector("a.load");
  if (waiting) load(waiting);
}

async function onClick(event) {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const file = link.hash && document.getElementById(link.hash.slice(1));
  if ("load" in link.dataset) {
    event.preventDefault();
    if (!(await load(link))) location.assign(link.href);
    else if (file.getBoundingClientRect().top < 0) file.scrollIntoView();
  } else if (file && link.closest(".tree")) {
    event.preventDefault();
    location.hash = link.hash;
    file.scrollIntoView();
  } else if (file && link.closest(".diff")) {
    event.preventDefault();
    const { scrollY } = window;
    location.replace(link.hash);
    scrollTo(0, scrollY);
  }
}

function markInTree() {
  const branches = changes.querySelector(".branches");
  const file = document.getElementById(location.hash.slice(1))?.closest(".file");
  const link = file && branches.querySelector(`a[href$="#${file.id}"]`);
  branches.querySelector("[aria-current]")?.removeAttribute("aria-current");
  if (!link) return;
  link.ariaCurrent = "true";
  const below = link.getBoundingClientRect().top - branches.getBoundingClientRect().top;
  if (below < 0 || below > branches.clientHeight) branches.scrollTop += below - 80;
}

// Shows or hides the entries of a list, and says whether any is left.
function filterTree(list, above, wanted) {
  let any = false;
  for (const item of list.children) {
    const entry = item.firstElementChild;
    const isFolder = entry.matches("details");
    const path = above + (isFolder ? `${entry.firstChild.textContent}/` : entry.textContent);
    const kept = isFolder ? filterTree(entry.lastChild, path, wanted) : path.toLowerCase().includes(wanted);
    if (isFolder && kept && wanted) entry.open = true;
    item.hidden = !kept;
    any ||= kept;
  }
  return any;
}

function onFilter({ target }) {
  const wanted = target.value.trim().toLowerCase();
  filterTree(changes.querySelector(".branches > ul"), "", wanted);
  for (const file of changes.querySelectorAll(".file")) {
    file.hidden = !file.querySelector(".path").textContent.toLowerCase().includes(wanted);
  }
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

if (changes) {
  changes.addEventListener("click", onClick);
  changes.addEventListener("dblclick", offerHistory);
  changes.querySelector("[name=filter]").addEventListener("input", onFilter);
  addEventListener("pointerdown", ({ target }) => {
    if (!target.matches(".offer")) changes.querySelector(".offer")?.remove();
  });
  addEventListener("hashchange", reachTarget);
  if (!document.getElementById(location.hash.slice(1))) reachTarget();
  addEventListener("hashchange", markInTree);
  markInTree();
  loadAsTheyNear();
}
