// Keep the notices, and the pages that show the state of the data, up to date.
import { fetchHtml } from "./fetch.js";

const BUSY_MS = 3000;
const IDLE_MS = 15000;

// Change only what differs, so that focus, a selection and an opened <details> stay as they are.
function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeName !== fresh.nodeName || !node.attributes) return node.replaceWith(fresh);
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (fresh.hasAttribute(name)) node.setAttribute(name, fresh.getAttribute(name));
    else if (name !== "open") node.removeAttribute(name);
  }
  const [old, wanted] = [[...node.childNodes], [...fresh.childNodes]];
  wanted.forEach((child, at) => (old[at] ? patch(old[at], child) : node.append(child)));
  old.slice(wanted.length).forEach((child) => child.remove());
}

async function refresh(region, url) {
  const fresh = (await fetchHtml(url))?.getElementById(region.id);
  if (fresh) patch(region, fresh);
}

// `data-live` holds the URL that has the region anew, or nothing if the page's own does.
// `onFilled` is called when an empty list of results has been searched again.
export function follow(region, onFilled) {
  const empty = document.querySelector("[data-nothing-found]");
  const isBusy = empty || region.querySelector("[data-working], .warning");
  setTimeout(async () => {
    if (!document.hidden) await refresh(region, region.dataset.live || location.href);
    // Results that are being read stay put, under a notice. Where there are none, new ones may come.
    if (empty && region.querySelector("[data-outdated]")) {
      await refresh(empty, location.href);
      onFilled();
    }
    follow(region, onFilled);
  }, isBusy ? BUSY_MS : IDLE_MS);
}
