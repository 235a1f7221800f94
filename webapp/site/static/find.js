// Answer the form's fields as indexer/search/plan.py answers the same terms, or say why not.
"use strict";

const CATEGORIES = { source: 0, docs: 1, talk: 2 };

let opened;

/** The export's facts, with each result's own slot and the patterns of its alphabet. */
async function openSite() {
  if (opened) return opened;
  const site = await load("site");
  const starts = [0];
  for (const count of site.counts) starts.push(starts.at(-1) + count + 1);
  const escaped = (point) => `\\u{${point.toString(16)}}`;
  const anyLetter = `[${site.letters.map((run) => run.map(escaped).join("-")).join("")}]`;
  // Each character of a script without spaces is a name of its own.
  const alone = `(?=${anyLetter})[${site.unspaced}]`;
  const letter = `(?:(?![${site.unspaced}])${anyLetter})`;
  const identifier = `(?!\\p{Nd})${letter}+`;
  opened = {
    ...site,
    starts,
    fold: (text) => Array.from(text, (character) => site.folded[character] ?? character).join(""),
    names: new RegExp(`${letter}+|${alone}`, "gu"),
    oneName: new RegExp(`^(${letter}+|${alone})(\\*?)$`, "u"),
    hasUnspaced: new RegExp(alone, "u"),
    dottedName: new RegExp(`^${identifier}(?:(?:\\.|::)${identifier})+$`, "u"),
  };
  return opened;
}

// Each reader gives a term: `anyOf` lists its look-ups, and `favoured` those that come first.

function readWord(site, text) {
  const number = /^#([0-9]{1,9})$/.exec(text);
  if (number) {
    const own = ["number", String(Number(number[1]))];
    return { anyOf: [own, ["mention", `#${own[1]}`]], favoured: [own], commitsFirst: true };
  }
  if (["AND", "OR", "NOT"].includes(text)) {
    throw new Problem(`${text} needs the full app. Here, every word must match.`, "words");
  }
  const [, name = "", star] = site.oneName.exec(text) ?? [];
  const key = site.fold(name).replaceAll("_", "");
  if (!key) {
    let advice = "Words takes names and numbers, each with an optional final *, and #123.";
    if (site.dottedName.test(text)) advice = "Put a dotted name in Symbol.";
    if (site.hasUnspaced.test(text))
      advice = "Put spaces between its characters, to find results that have them all.";
    throw new Problem(`${text} cannot be answered exactly offline. ${advice}`, "words");
  }
  const anyOf = [["word", key, Boolean(star)]];
  if (!new RegExp(`^[0-9a-fA-F]{${site.minIdLength},64}$`).test(text)) return { anyOf };
  const favoured = idLookups(site, "id", key);
  return { anyOf: [...anyOf, ...favoured, ...idLookups(site, "mention", key)], favoured };
}

/** An id that begins with the prefix, or that is itself shorter. */
function idLookups(site, field, prefix) {
  const lookups = [[field, prefix, true]];
  for (let n = site.minIdLength; n < prefix.length; n++) lookups.push([field, prefix.slice(0, n)]);
  return lookups;
}

function readSymbol(site, text, side) {
  const sides = side ? [side] : ["added", "removed"];
  const key = site.fold(text);
  const pieces = key.split(/\.|::/);
  const [, name, star] = site.oneName.exec(key) ?? [];
  if (!name && !(site.dottedName.test(text) && pieces.length <= site.maxDottedNames)) {
    throw new Problem(
      `${text} cannot be answered exactly offline. Symbol takes one name, with an optional ` +
        `final *, or up to ${site.maxDottedNames} names joined by . or ::`,
      "symbol",
    );
  }
  const anyOf = sides.map((each) => (name ? [each, name, Boolean(star)] : [`${each}-dotted`, key]));
  if (!side) {
    // A generated page whose name was cut is known only by its last pieces.
    const keys = pieces.map(
      (_, start) => (start ? site.cutOff : "") + pieces.slice(start).join("."),
    );
    anyOf.push(...keys.map((each) => ["documents", each]));
  }
  return { anyOf };
}

function readPath(site, text) {
  const path = site.fold(text).replace(/^\.\//, "").replace(/\/+$/, "");
  const refuse = (advice) => {
    throw new Problem(`${text} cannot be answered exactly offline. ${advice}`, "path");
  };
  if (/[*?[]/.test(path)) refuse("Path takes whole file and folder names, and no pattern.");
  if (path.includes("\\")) refuse("Write / between folders.");
  if (!path || text.startsWith("...")) refuse("Begin with the whole name of a file or folder.");
  if (path.split("/").length > site.maxSegments) {
    refuse(`Give at most the last ${site.maxSegments} parts of the path.`);
  }
  return { anyOf: [["path", path]] };
}

function readAuthor(site, text) {
  const names = site.fold(text).match(site.names);
  if (!names) throw new Problem(`${text} has no letters to find an author by.`, "author");
  if (text.endsWith("*")) throw new Problem("Give whole words of the author's name, without *.", "author");
  return { anyOf: [["author", names.join(" ")]] };
}

/** The first second of a year, month or day, and the first second after it. */
function readPeriod(text, field) {
  const parts = /^[0-9]{4}(-[0-9]{2}){0,2}$/.test(text) ? text.split("-").map(Number) : [0];
  const moment = ([year, month = 1, day = 1]) => Date.UTC(year, month - 1, day);
  const start = moment(parts);
  if (parts[0] < 1000 || parts[0] > 9000 || !new Date(start).toISOString().startsWith(text)) {
    throw new Problem(`${text} is not a date. Write 2026, 2026-07 or 2026-07-04.`, field);
  }
  return [start / 1000, moment([...parts.slice(0, -1), parts.at(-1) + 1]) / 1000];
}

function readTerms(site, { words = "", path, symbol, side, author }) {
  if (side && !["added", "removed"].includes(side))
    throw new Problem(`${side} is no side.`, "side");
  const terms = words
    .normalize("NFC")
    .split(/[^\S\ufeff]+/)
    .filter(Boolean)
    .map((word) => readWord(site, word));
  if (path) terms.push(readPath(site, path));
  if (symbol) terms.push(readSymbol(site, symbol.normalize("NFC"), side));
  if (author) terms.push(readAuthor(site, author.normalize("NFC")));
  return terms;
}

/** A test of a result's number against the fields that concern whole results. */
async function readBounds(site, { from, to, kind }) {
  if (kind && !Object.hasOwn(CATEGORIES, kind)) throw new Problem(`${kind} is no kind.`, "kind");
  const start = from ? readPeriod(from, "from")[0] : -Infinity;
  const end = to ? readPeriod(to, "to")[1] : Infinity;
  if (start >= end) throw new Problem(`The range ${from} to ${to} ends before it starts.`, "to");
  const times = from || to ? await load("times") : null;
  const isWithin = (time) => time !== null && start <= time && time < end;
  return (result) =>
    (!kind || site.categories[result] === CATEGORIES[kind]) && (!times || isWithin(times[result]));
}

/** One byte for each slot. A result's own slot stands for all its rows. */
async function maskOf(site, lookups) {
  const mask = new Uint8Array(site.starts.at(-1));
  for (const slots of await Promise.all(lookups.map((lookup) => slotsOf(...lookup)))) {
    for (const slot of slots) mask[slot] = 1;
  }
  site.counts.forEach((_, result) => {
    const own = site.starts[result];
    if (mask[own]) mask.fill(1, own, site.starts[result + 1]);
  });
  return mask;
}

async function favouredFirst(site, results, terms) {
  const lift = (isFirst) => [...results.filter(isFirst), ...results.filter((r) => !isFirst(r))];
  for (const term of terms.filter((each) => each.favoured).reverse()) {
    const mask = await maskOf(site, term.favoured);
    const isFavoured = (result) => mask[site.starts[result]];
    results = lift(isFavoured);
    if (term.commitsFirst)
      results = lift((r) => isFavoured(r) && site.categories[r] !== CATEGORIES.talk);
  }
  return results;
}

/** The numbers of the matching results, in order, and a way to get each one's matching rows. */
async function find(fields) {
  const site = await openSite();
  const terms = readTerms(site, fields);
  const isInBounds = await readBounds(site, fields);
  const matching = new Uint8Array(site.starts.at(-1)).fill(1);
  for (const term of terms) {
    const mask = await maskOf(site, term.anyOf);
    for (let slot = 0; slot < mask.length; slot++) matching[slot] &= mask[slot];
  }
  const matches = (result) =>
    matching.subarray(site.starts[result], site.starts[result + 1]).includes(1);
  const results = [...site.counts.keys()].filter((result) => isInBounds(result) && matches(result));
  return {
    results: await favouredFirst(site, results, terms),
    matchingRows: (result) => rowsOf(site, result).filter((slot) => matching[slot]),
  };
}

function rowsOf(site, result) {
  return Array.from({ length: site.counts[result] }, (_, row) => site.starts[result] + 1 + row);
}
