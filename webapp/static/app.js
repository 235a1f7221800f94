// Enhancements for every page. Each page works without them.
import { complete } from "./complete.js";
import { fetchHtml } from "./fetch.js";
import { follow } from "./live.js";

// For so long after the page appears, nobody has begun to read it or to aim at a link.
const SETTLING_MS = 150;

function mayMoveResults(since) {
  const isInUse = scrollY || document.querySelector(".listing :is(a:hover, :focus)");
  return performance.now() - since < SETTLING_MS && !isInUse;
}

// A later answer keeps to the height that was left for it, until the reader asks for the rest.
async function loadAnswer(card) {
  const [link, room, unfold] = [card.innerHTML, card.parentElement, card.nextElementSibling];
  const asked = performance.now();
  card.textContent = "Working out the answer…";
  const answer = await fetchHtml(card.dataset.answer);
  if (!answer) card.innerHTML = link;
  else if (mayMoveResults(asked)) room.replaceWith(answer);
  else if (!answer.firstElementChild) card.textContent = "This search has no short answer.";
  else {
    card.replaceWith(answer);
    unfold.hidden = false;
    unfold.onclick = () => {
      room.classList.remove("late");
      unfold.previousElementSibling.querySelector("a")?.focus({ preventScroll: true });
      unfold.remove();
    };
  }
}

function loadAnswers() {
  document.querySelectorAll("[data-answer]").forEach(loadAnswer);
}

function stepInChart(event) {
  const links = [...(event.target.closest(".chart")?.querySelectorAll("a") ?? [])];
  const by = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (!by || !links.length) return;
  event.preventDefault();
  links.at((links.indexOf(event.target) + by) % links.length).focus();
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
  stepInChart(event);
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
document.querySelectorAll("[data-live]").forEach((region) => follow(region, loadAnswers));
loadAnswers();
