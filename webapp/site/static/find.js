// Find a query's results as indexer/search/plan and run do.
// A filter has a `mask`, with NO, MAYBE or YES for each slot, and a `check` that settles a MAYBE.
"use strict";

const [NO, MAYBE, YES] = [0, 1, 2];
const SIDES = ["removed", "added"];
const TALK = 2;
// A search stops checking text when it has loaded this much, and goes on when asked again.
const CHECKED_BYTES = 25_000_000;

class WorkLimit extends Error {}

const anyTerm = () => true;
const resultOf = (slot) => placeOf(site.starts, slot);
const rowsOf = (result) =>
  Array.from({ length: site.counts[result] }, (_, row) => site.starts[result] + 1 + row);
const isCommitId = (text) => new RegExp(`^[0-9a-f]{${site.minIdLength},64}$`, "i").test(text);
const wordKey = (word) => fold(word).replaceAll("_", "");
const namesIn = (text) => respell(text).match(unicode("\\w+", "g")) ?? [];
const union = async (lookups) => (await Promise.all(lookups.map((l) => slotsOf(...l)))).flat();
const holds = async ({ mask, check }, slot) => (mask[slot] === MAYBE ? check(slot) : mask[slot] > 0);

/** A result's own slot stands for all its rows. */
function maskOf(slots, value = YES, mask = new Uint8Array(site.starts.at(-1))) {
  for (const slot of slots) mask[slot] = value;
  site.counts.forEach((_, result) => {
    const own = site.starts[result];
    if (mask[own] === value) mask.fill(value, own, site.starts[result + 1]);
  });
  return mask;
}

const known = async (lookups) => ({ mask: maskOf(await union(lookups)) });

function combined(parts, isAll) {
  const mask = new Uint8Array(site.starts.at(-1)).fill(isAll ? YES : NO);
  const pick = isAll ? Math.min : Math.max;
  for (const part of parts) part.mask.forEach((value, at) => (mask[at] = pick(mask[at], value)));
  async function check(slot) {
    for (const part of parts) if ((await holds(part, slot)) !== isAll) return !isAll;
    return isAll;
  }
  return { mask, check };
}

/** The texts of a slot, by place, as far as its body shows them. */
async function textsOf(slot) {
  const [parts, subject, path] = await piece("bodies", slot);
  const hunks = parts.map((part) => part.hunks ?? "").join("");
  const [removed, added] = [/(?<=\n-)[^\n]*/g, /(?<=\n\+)[^\n]*/g].map((line) => hunks.match(line) ?? []);
  const result = resultOf(slot);
  const hasMessage = slot === site.starts[result] || site.categories[result] === TALK;
  const message = hasMessage ? [[subject, ...parts.map((part) => part.hunks ?? part)].join("\n")] : [];
  const isAbridged = parts.some((part) => part.numbers || part.isLong);
  return { subject: [subject], message, path, removed, added, isAbridged };
}

/** A query bound to the site. It throws a `Problem` for a qualifier's bad value. */
class Search {
  notes = []; // where the nearest search stands in for what was asked
  favoured = []; // the own slots of results that come first
  unchecked = new Set(); // slots whose text is not all here, and did not match
  marked = []; // the wanted text terms, each as a loose pattern with its sides
  results = []; // those confirmed so far, in order
  #passed = 0;
  #byteLimit = Infinity;

  static async of(query) {
    const search = Object.assign(new Search(), { query });
    await search.#plan();
    return search;
  }

  async #plan() {
    const { root, options, pasted } = this.query;
    if (pasted) await this.#useFoundName(termsOf(root)[0], pasted);
    for (const [name, value] of Object.entries(options)) {
      if (["yes", "best"].includes(value)) {
        this.notes.push(`${name}:${value} needs the full app, so this is the search without it.`);
      }
    }
    this.filter = await this.#node(root, true);
    const { mask } = this.filter;
    this.levels = site.counts.map((count, result) => {
      const rows = mask.subarray(site.starts[result] + Math.sign(count), site.starts[result + 1]);
      return rows.includes(YES) ? YES : rows.includes(MAYBE) ? MAYBE : NO;
    });
    let order = [...site.counts.keys()].filter((result) => this.levels[result]);
    const lift = (isFirst) => [...order.filter(isFirst), ...order.filter((r) => !isFirst(r))];
    if (options.sort === "oldest") {
      order.reverse();
      order = lift((result) => site.categories[result] !== TALK);
    } else if (options.sort !== "newest") {
      for (const slots of this.favoured.toReversed()) order = lift((r) => slots.has(site.starts[r]));
    }
    this.candidates = order;
  }

  /** Search for the first of an error's names that some commit has. */
  async #useFoundName(term, { names, source }) {
    for (const value of [...names, source].filter(Boolean)) {
      const all = [termOf(term.qualifier, value), termOf("is", "commit")];
      const trial = await Search.of({ root: { all }, options: {} });
      if (!trial.total) await trial.confirm(1);
      if (trial.total) return Object.assign(term, all[0]);
    }
  }

  get total() {
    return this.levels.filter((level) => level === YES).length;
  }

  get isSettled() {
    return !this.levels.includes(MAYBE);
  }

  /** Check candidates until so many are in `results`. Gives false if the limit stopped that. */
  async confirm(wanted) {
    this.#byteLimit = loadedBytes + CHECKED_BYTES;
    try {
      while (this.results.length < wanted && this.#passed < this.candidates.length) {
        const result = this.candidates[this.#passed];
        if (this.levels[result] === MAYBE) {
          const slots = site.counts[result] ? rowsOf(result) : [site.starts[result]];
          this.levels[result] = (await this.matching(slots, 1)).length ? YES : NO;
        }
        // Another view of this search may have come here meanwhile.
        if (result !== this.candidates[this.#passed]) continue;
        if (this.levels[result]) this.results.push(result);
        this.#passed++;
      }
      return true;
    } catch (error) {
      if (error instanceof WorkLimit) return false;
      throw error;
    } finally {
      this.#byteLimit = Infinity;
    }
  }

  /** Those of some slots that match. Text is read only until `enough` are found. */
  async matching(slots, enough = Infinity) {
    const found = new Set(slots.filter((slot) => this.filter.mask[slot] === YES));
    for (const slot of slots) {
      if (found.size < enough && (await holds(this.filter, slot))) found.add(slot);
    }
    return slots.filter((slot) => found.has(slot));
  }

  async #node(node, wanted) {
    if (node.value) return this.#term(node, wanted);
    if (node.not) {
      const part = await this.#node(node.not, !wanted);
      return { mask: part.mask.map((v) => YES - v), check: async (s) => !(await part.check(s)) };
    }
    const parts = [];
    for (const part of node.all ?? node.any) parts.push(await this.#node(part, wanted));
    return combined(parts, Boolean(node.all));
  }

  async #term(term, wanted) {
    const { qualifier, value, quoted } = term;
    const key = fold(value);
    switch (qualifier) {
      case undefined: {
        if (!quoted && /^#\d{1,9}$/.test(value)) return this.#pullRequest(term, wanted);
        const text = await this.#text(term, ["message", "path", ...SIDES], wanted);
        if (quoted || !isCommitId(value)) return text;
        return combined([await this.#commitId(term, wanted), text], false);
      }
      case "message":
      case "subject":
        return this.#text(term, [qualifier], wanted);
      case "symbol": {
        const code = await this.#phrase(...nameIn(term), SIDES, wanted);
        return combined([await known(definitionLookups(term)), code], false);
      }
      case "added":
      case "removed":
        return this.#phrase(...nameIn(term), [qualifier], wanted);
      case "def":
      case "func":
      case "regex":
        return this.#nearest(term, wanted);
      case "path":
        return known([pathLookup(value)]);
      case "date":
      case "after":
      case "before":
      case "authored": {
        const [start, end] = periodOf(term);
        const times = await load(qualifier === "authored" ? "authored" : "times");
        const isWithin = (_, r) => (times[r] ?? NaN) >= start && times[r] < end;
        return { mask: maskOf(site.starts.filter(isWithin)) };
      }
      case "release":
        return releaseFilter(value);
      case "hash":
        return this.#commitId(term, wanted);
      case "pr":
        return this.#pullRequest(term, wanted);
      case "author": {
        const name = namesIn(key).join(" ");
        return known([["author", name, name && !quoted && value.endsWith("*") && anyTerm]]);
      }
      case "is":
      case "status":
        if (key === "unreleased" && !site.knowsUnreleased) {
          throw new Problem("What is unreleased is not known: it is read from a git mirror.");
        }
        return known([[qualifier, choiceOf(term)]]);
      case "ext":
        return known([["ext", key.split(".").at(-1)]]);
      case "repo":
        return known([key, repoFrom(key)].map((name) => ["repo", name]));
      default:
        return known([[qualifier, key]]);
    }
  }

  #nearest(term, wanted) {
    let near = { ...term, qualifier: "symbol" };
    if (term.qualifier === "regex") {
      const names = namesIn(term.value.replace(/\\.|\[[^\]]*\]|\{[^}]*\}|.[*?]/g, " "));
      const [longest] = names.filter(wordKey).sort((a, b) => b.length - a.length);
      if (!longest) throw new Problem("regex: needs the full app. Try a name or quoted text.");
      near = { value: `${longest}*` };
    }
    this.notes.push(`${term.qualifier}: needs the full app, so ${spelled(near)} stands in for it.`);
    return this.#term(near, wanted);
  }

  async #text(term, places, wanted) {
    const { value, quoted } = term;
    const phrase = (text, prefix = false) => this.#phrase(text, prefix, places, wanted);
    if (quoted) return phrase(value);
    if (/^\d+(\.\d+)+$/.test(value)) {
      return combined([await phrase(value), await phrase(`v${value}`)], false);
    }
    const word = unicode(String.raw`^(_*[\p{L}\p{N}]\w*)(\*?)$`);
    const [, name, star] = word.exec(respell(value).trim()) ?? [];
    if (!name) return word.test(value) ? phrase(...nameIn(term)) : phrase(value);
    if (wanted) this.marked.push([[...name.replaceAll("_", "")].join("_*"), places]);
    const field = places[0] === "subject" ? "subject" : "word";
    const slots = await slotsOf(field, wordKey(name), star && anyTerm);
    return { mask: maskOf(within(places, slots)) };
  }

  /** A run of whole names and punctuation, whatever the space between them. */
  async #phrase(text, prefix, places, wanted) {
    const tokens = fold(respell(text)).match(unicode(String.raw`\w+|\S`, "g")) ?? [];
    const isName = (token) => unicode("^\\w").test(token);
    const names = tokens.filter(isName);
    const isOpen = (list, at) => prefix && at === list.length - 1;
    const whole = (token, at) => `(?<!\\w)${token}${isOpen(tokens, at) ? "" : "(?!\\w)"}`;
    const source = tokens.map((t, at) => (isName(t) ? whole(t, at) : escaped(t))).join("\\s*");
    if (wanted) this.marked.push([source.replaceAll("(?<!\\w)", ""), places]);

    const [sure, candidates] = [[], []];
    const chain = tokens.join("");
    const isDotted =
      new RegExp(`^[a-z_]\\w*((\\.|::)[a-z_]\\w*){1,${site.maxDottedNames - 1}}$`).test(chain) &&
      chain.split(/\.|::/).length === names.length;
    const fieldOf = (place) => (!isDotted && ["message", "path"].includes(place) ? "prose" : place);
    for (const field of new Set(places.map(fieldOf))) {
      if (isDotted && field !== "subject") {
        sure.push(await slotsOf(`${field}-dotted`, chain, prefix && anyTerm));
        continue;
      }
      const lookups = names
        .map((name, at) => [field, field === "subject" ? wordKey(name) : name, isOpen(names, at)])
        .filter(([, key, open]) => key || open)
        .map(([, key, open]) => [field, key, open && anyTerm]);
      const isSettled = tokens.length === 1 && names.length === 1 && field !== "subject";
      (isSettled ? sure : candidates).push(within(places, await holdingAll(lookups)));
    }

    const [pattern, possible, verdicts] = [unicode(source), new Set(candidates.flat()), new Map()];
    const occurs = async (slot) => {
      if (possible.has(slot) && !verdicts.has(slot)) {
        if (loadedBytes > this.#byteLimit) throw new WorkLimit();
        const texts = await textsOf(slot);
        const found = places.flatMap((p) => texts[p]).some((t) => pattern.test(fold(respell(t))));
        if (!found && texts.isAbridged) this.unchecked.add(slot);
        verdicts.set(slot, found);
      }
      return verdicts.get(slot) ?? false;
    };
    const check = async (slot) => (await occurs(site.starts[resultOf(slot)])) || occurs(slot);
    return { mask: maskOf(sure.flat(), YES, maskOf(possible, MAYBE)), check };
  }

  #favour(slots, wanted) {
    if (wanted) this.favoured.push(new Set(slots));
    return slots;
  }

  async #commitId(term, wanted) {
    const id = term.value.toLowerCase();
    if (/^r\d+$/.test(id)) return { mask: maskOf(this.#favour(await slotsOf("id", id), wanted)) };
    if (!isCommitId(id)) {
      const advice = `give ${site.minIdLength} or more hex digits`;
      throw new Problem(`${spelled(term)} is not a commit id: ${advice}.`);
    }
    const own = this.#favour(await union(idLookups("id", id)), wanted);
    return { mask: maskOf([...own, ...(await union(idLookups("mention", id)))]) };
  }

  async #pullRequest(term, wanted) {
    const number = Number(/^#?(\d{1,9})$/.exec(term.value)?.[1]);
    if (Number.isNaN(number)) {
      throw new Problem(`${spelled(term)} is not a pull request's number, such as pr:18049.`);
    }
    const own = await slotsOf("number", String(number));
    const landed = own.filter((slot) => site.categories[resultOf(slot)] !== TALK);
    for (const slots of [landed, own]) this.#favour(slots, wanted);
    return { mask: maskOf([...own, ...(await slotsOf("mention", `#${number}`))]) };
  }
}

/** The slots that every look-up finds. */
async function holdingAll(lookups) {
  if (!lookups.length) return [...Array(site.starts.at(-1)).keys()];
  const [first, ...others] = await Promise.all(lookups.map((lookup) => slotsOf(...lookup)));
  const sets = others.map((slots) => new Set(slots));
  return first.filter((slot) => sets.every((set) => set.has(slot)));
}

/** A file has no message, so it drops out where only messages are searched. */
function within(places, slots) {
  if (places.join() !== "message") return slots;
  return slots.filter((s) => site.starts[resultOf(s)] === s || site.categories[resultOf(s)] === TALK);
}

/** A term's text without a final `*`, and whether it had one. */
function nameIn({ value, quoted }) {
  const prefix = !quoted && unicode("\\w\\*$").test(value);
  return [prefix ? value.slice(0, -1) : value, prefix];
}

const repoFrom = (location) =>
  location.replace(/(\.git)?[/\\]*$/, "").replace(/^(.*[/:\\])?(incubator-)?/, "");

/** An id that begins with the prefix, or that is itself shorter. */
function idLookups(field, prefix) {
  const lookups = [[field, prefix, anyTerm]];
  for (let n = site.minIdLength; n < prefix.length; n++) lookups.push([field, prefix.slice(0, n)]);
  return lookups;
}

/** The pages that document a name and, if it is qualified, the diffs that changed its definition. */
function definitionLookups(term) {
  const pieces = fold(term.value.replace(/\s/g, "")).split(/\.|::/);
  // A generated page whose name was cut is known only by its last pieces.
  const keys = pieces.map((_, start) => (start ? site.cutOff : "") + pieces.slice(start).join("."));
  const lookups = keys.map((key) => ["documents", key]);
  const [name, prefix] = nameIn(term);
  if (!unicode(String.raw`^[\p{L}_]\w*((\.|::)\w+)+$`).test(name)) return lookups;
  const [leaf, ...scope] = fold(name).split(/\.|::/).reverse();
  const isInScope = (key) => scope.every((part, at) => key.split(".")[at + 1] === part);
  lookups.push(["edits", prefix ? leaf : `${leaf}.`, isInScope]);
  return [...lookups, ...(prefix ? [] : wholeNames(name)).map((whole) => ["reached", whole])];
}

/** A name, and what it means after `from package import`. */
function wholeNames(name) {
  const isWhole = !name.includes(".") || site.packages.includes(name.split(".")[0]);
  return [name, ...(isWhole ? [] : site.packages.map((each) => `${each}.${name}`))];
}

/** A path as typed, without what includes, shells, Windows and diffstats add. */
function cleanPath(value) {
  if (!value.includes("/") && unicode(String.raw`\w\\\w`).test(value)) {
    value = value.replaceAll("\\", "/");
  }
  const start = new RegExp(`^(${escaped(site.shortened)}/?|${site.aboveRoot})`);
  const path = value.replace(start, "").replace(/\/+$/, "");
  if (!path) throw new Problem(`path:${value} names no file or directory.`);
  return path;
}

function pathLookup(value) {
  const path = fold(cleanPath(value));
  const isGlob = /[*?[]/.test(path);
  if (!isGlob && path.split("/").length <= site.maxSegments) return ["path", path];
  const glob = path.replace(/\*\*\/|\*+|\?|\[!?[^\][/]+\]|./gsu, (piece) => {
    const wildcard = { "**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]" }[piece];
    if (wildcard || piece[0] === "*") return wildcard ?? ".*";
    if (!/^\[./.test(piece)) return escaped(piece);
    return piece.replaceAll("\\", "\\\\").replace("[!", "[^/");
  });
  const source = `${path[0] === "/" ? "^" : "(^|/)"}(${escaped(path)}|${glob})(/|$)`;
  try {
    const pattern = new RegExp(source, "su");
    return ["file", "", (file) => pattern.test(file)];
  } catch {
    throw new Problem(`path:${value} is not a valid glob.`);
  }
}

/** The tags that a name stands for: itself in any case, else those of its version. */
function releasesNamed(name, versions) {
  const tags = Object.keys(versions);
  const same = tags.filter((tag) => tag.toLowerCase() === name.toLowerCase());
  const [, numbers, post] = /^(v\d+|v?\d+(?:[._]\d+)+)(?:[.-]?post(\d+))?$/i.exec(name) ?? [];
  if (same.length || !numbers) return same;
  const version = [numbers.match(/\d+/g).map(Number), Number(post ?? -1)];
  return tags.filter((tag) => !compareVersions(versions[tag], version));
}

function compareVersions([a, postA], [b, postB]) {
  const differences = [...a, ...b].map((_, at) => (a[at] ?? 0) - (b[at] ?? 0));
  return differences.find(Boolean) ?? postA - postB;
}

/** The commits first released in a release, or in `A..B`: after A, up to and with B. */
async function releaseFilter(value) {
  const ends = /^(.*?)\.\.(.*)$/.exec(value)?.slice(1) ?? [value];
  const parts = [];
  for (const [repo, versions] of Object.entries(site.releases)) {
    const named = ends.map((end) => releasesNamed(end, versions));
    if (!ends.some(Boolean) || ends.some((end, at) => end && !named[at].length)) continue;
    const [low, high] = named.map(([tag]) => versions[tag]);
    if (low && high && compareVersions(low, high) > 0) {
      throw new Problem(`release:${value} ends before it starts.`);
    }
    const isBetween = (tag) =>
      (!low || compareVersions(low, versions[tag]) < 0) &&
      (!high || compareVersions(versions[tag], high) <= 0);
    const tags = ends.length > 1 ? Object.keys(versions).filter(isBetween) : named[0];
    const released = await known(tags.map((tag) => ["release", fold(tag)]));
    parts.push(combined([released, await known([["repo", repo]])], true));
  }
  if (parts.length) return combined(parts, false);
  const tags = Object.values(site.releases).flatMap(Object.keys);
  const listed = tags.length ? `The releases are ${tags.join(", ")}.` : "No release is known.";
  throw new Problem(`There is no release ${value}. ${listed}`);
}
