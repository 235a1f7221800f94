// Offer symbols, paths and authors for what is being typed.
import { fetchQuietly, home } from "./fetch.js";

const PAUSE_MS = 90;
const KINDS = {
  symbol: "symbol", added: "symbol", removed: "symbol", def: "symbol", func: "symbol",
  path: "path", author: "author",
};

// What to complete, and the stretch of the text that a choice replaces.
function typing(input) {
  const { value, selectionStart: end } = input;
  if (input.dataset.complete !== "query") {
    return { kind: input.dataset.complete, prefix: value.trim(), start: 0, end: value.length };
  }
  const [, qualifier, opened, prefix] =
    value.slice(0, end).match(/(?:^|[\s(])-?(?:([a-z]+):(?!:)("?))?([^\s"()]*)$/) ?? [];
  if (!prefix) return {};
  const kind = qualifier ? KINDS[qualifier] : prefix.includes("/") ? "path" : "symbol";
  return { kind, prefix, start: end - prefix.length - (opened?.length ?? 0), end, quoting: true };
}

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

export function complete(input, number) {
  const list = element("ul", {
    id: `completions-${number}`, className: "completions", role: "listbox", hidden: true,
    ariaLabel: "Completions",
  });
  input.after(list);
  Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false" });
  input.setAttribute("aria-controls", list.id);
  let timer, sought, chosen = -1;

  // The count of a qualified name is only an upper bound, so it is not shown.
  function note({ value, count, gone }) {
    const isExact = sought.kind !== "symbol" || !/\.|::/.test(value);
    return [gone && "gone", isExact && count.toLocaleString("en")].filter(Boolean).join(" · ");
  }

  function show(completions) {
    list.replaceChildren(...completions.map((completion, place) =>
      element("li", { id: `${list.id}-${place}`, role: "option" },
        element("span", {}, completion.value),
        element("small", {}, note(completion)))));
    list.hidden = !completions.length;
    input.ariaExpanded = String(!list.hidden);
    choose(-1);
  }

  function close() {
    clearTimeout(timer);
    sought = null;
    show([]);
  }

  function choose(place) {
    chosen = place;
    [...list.children].forEach((option, at) => (option.ariaSelected = String(at === place)));
    if (place < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[place].id);
  }

  function accept(option) {
    const value = option.firstChild.textContent;
    const { start, end, quoting } = typing(input);
    const text = quoting && /[\s"()]/.test(value) ? JSON.stringify(value) : value;
    if (start !== undefined) input.setRangeText(text, start, end, "end");
    close();
  }

  async function offer() {
    const asked = (sought = typing(input));
    if (!asked.kind || asked.prefix.length < 2) return close();
    const query = new URLSearchParams({ kind: asked.kind, prefix: asked.prefix.slice(0, 200) });
    const found = await (await fetchQuietly(`${home}api/complete?${query}`))?.json();
    if (asked === sought) show(found?.completions ?? []);
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    choose(-1);
    timer = setTimeout(offer, PAUSE_MS);
  });
  input.addEventListener("blur", close);
  input.addEventListener("keydown", (event) => {
    const count = list.children.length;
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (by && count) choose(((chosen + 1 + by + count + 1) % (count + 1)) - 1);
    else if (event.key === "Escape") count ? close() : input.blur();
    else if (["Enter", "Tab"].includes(event.key) && chosen >= 0) accept(list.children[chosen]);
    else return;
    if (event.key !== "Enter") event.preventDefault();
  });
  list.addEventListener("mousedown", (event) => {
    event.preventDefault();
    const option = event.target.closest("li");
    if (option) accept(option);
  });
}
