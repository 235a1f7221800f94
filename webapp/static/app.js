// Enhancements for every page. Each page works without them.
import { complete } from "./complete.js";
import { fetchHtml } from "./fetch.js";

const REFRESH_MS = 3000;

async function loadAnswer(card) {
  const link = card.innerHTML;
  card.textContent = "Working out the answer…";
  const answer = await fetchHtml(card.dataset.answer);
  if (answer) card.replaceWith(answer);
  else card.innerHTML = link;
}

// While mail is arriving, show the new state without touching what is being typed.
function followProgress() {
  if (!document.querySelector("[data-live] [data-working]")) return;
  setTimeout(async () => {
    const live = document.querySelector("[data-live]");
    if (!document.hidden && !live.contains(document.activeElement)) {
      const fresh = (await fetchHtml(location.href))?.querySelector("[data-live]");
      if (fresh) live.replaceWith(fresh);
    }
    followProgress();
  }, REFRESH_MS);
}

function step(by) {
  const stops = [...document.querySelectorAll("[data-stop]:not([hidden])")];
  const current = document.activeElement.closest("[data-stop]");
  const inView = (stop) => stop.getBoundingClientRect().bottom > 0;
  const next = current ? stops[stops.indexOf(current) + by] : stops.find(inView);
  next?.querySelector("a")?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.matches(".file") ? "start" : "nearest" });
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
  if (event.key === "j" || event.key === "k") step(event.key === "j" ? 1 : -1);
  if (event.key === "/") {
    event.preventDefault();
    const box = document.querySelector("input[name=q]");
    box.focus();
    box.select();
  }
});

// Keep empty fields out of the URL.
for (const form of document.querySelectorAll("form[role=search]")) {
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  });
}

document.querySelectorAll("[data-complete]").forEach(complete);
document.querySelectorAll("[data-answer]").forEach(loadAnswer);
followProgress();
