// Apply the patterns of indexer/search/query/pasted.py, which the export ships, as it does.
"use strict";

/** The error that a text is about, if any, and the rest of the query. */
function splitPaste(text) {
  if (text.length > site.maxLog) {
    throw new Problem(`The text is past the limit of ${site.maxLog} characters.`);
  }
  let log = text;
  const terms = [];
  if (!text.trim().includes("\n") && text.length <= site.maxLength) {
    log = text.replace(chunkPattern(), (chunk, _, quoted) => {
      const isQualified = [...readTerm(chunk)].some((token) => token.qualifier);
      if (isQualified) terms.push(chunk);
      return isQualified || quoted?.includes(" ") ? "" : chunk;
    });
  }
  const pasted = readError(log);
  if (pasted) return [pasted, terms.join(" ")];
  const message = logMessage(text);
  return [null, message ? [quote(message), ...terms].join(" ") : text];
}

/** A query that means the same, without the rest of a log. */
function shortened(text) {
  const [pasted, rest] = splitPaste(text);
  if (!pasted) return rest;
  return [pasted.line, pasted.source && `at ${pasted.source}`, rest].filter(Boolean).join(" ");
}

/** The earliest match, and of those the longest. */
function firstMatch(patterns, text) {
  const found = patterns.flatMap(({ cue, regex, subject, names }) => {
    const match = text.includes(cue) && new RegExp(regex).exec(text);
    if (!match) return [];
    const filled = names.replace(/\$(\d)/g, (_, group) => match[group]);
    const qualifier = { header: "path", path: "path", pr: "pr", hash: "hash" }[subject] ?? "symbol";
    const [start, end] = [match.index, match.index + match[0].length];
    return { subject, qualifier, names: filled.split(" ").map(demangled), start, end };
  });
  return found.sort((a, b) => a.start - b.start || b.end - a.end)[0];
}

const withoutColour = (text) => text.replace(new RegExp(site.colour, "g"), "");

function readError(text) {
  text = withoutColour(text);
  const starts = messageStarts(text);
  for (const start of starts.length ? starts : [0]) {
    const message = starts.length ? messageAt(text, start) : text.slice(0, site.context);
    const found = firstMatch(site.errors, message);
    if (!found) continue;
    const isRaised = new RegExp(site.markers.exception, "y").test(message);
    const [begin, end] = [start + (isRaised ? 0 : found.start), start + found.end];
    const before = text.slice(Math.max(0, begin - site.context), begin);
    const after = text.slice(end, start + site.context);
    const [first, ...others] = found.names;
    const complete = { python: pythonNames, cpp: cppNames }[found.subject];
    const [names, source] = complete?.(first, before, after) ?? [[first], ""];
    return { ...found, line: text.slice(begin, end), names: [...names, ...others], source };
  }
}

function logMessage(text) {
  text = withoutColour(text);
  const start = messageStarts(text).at(-1);
  const isLog = text.includes("Traceback (most recent") || text.trim().includes("\n");
  if (start === undefined || !isLog) return "";
  const [words] = messageAt(text, start).split(": ").slice(1).join(": ").trim().split(/\s\s/);
  return /^(?:[A-Za-z][\w-]*\b ?){3,}/.exec(words)?.[0].trim() ?? words;
}

function messageStarts(text) {
  const { exception, compiler, linker } = site.markers;
  const raised = [...text.matchAll(new RegExp(exception, "g"))].at(-1);
  return [raised, text.match(compiler) ?? text.match(linker)].flatMap((each) => each?.index ?? []);
}

function messageAt(text, start) {
  const [line] = text.slice(start, start + site.maxMessage).split("\n");
  return line.slice(0, line.match(site.markers.compiler)?.index);
}

/** A list's beginnings, from the whole of it to nothing. */
const beginnings = (list) => [list, ...list.map((_, cut) => list.slice(0, -cut - 1))];

function pythonNames(name, before, after) {
  if (/^[A-Z]/.test(name)) return [[name], ""];
  const leaf = name.split(".").at(-1);
  const [scope, rest] = written(leaf, ".", [...before.split(/\n|File "/).reverse(), after]);
  const source = [...scope, leaf, ...rest].join(".");
  const names = beginnings(rest).map((more) => [name, ...more].join("."));
  return [names, source !== leaf && source !== name ? source : ""];
}

function cppNames(name, before, after) {
  let [scope, rest] = written(name.split("::").at(-1), "::", [after]);
  const enclosing = [...before.matchAll(new RegExp(site.enclosing, "g"))].at(-1);
  if (name.includes("::")) scope = [];
  else if (!scope.length && enclosing) scope = enclosing[1].split("::", site.maxParts);
  const names = beginnings(scope).flatMap((outer) =>
    beginnings(rest).map((inner) => [...outer, name, ...inner].join("::")),
  );
  return [names, names[0] === name ? "" : names[0]];
}

/** The parts before and after a name, in the first line that has it in a chain. */
function written(leaf, joint, lines) {
  const chains = new RegExp(String.raw`(?<![\w/\\])\w+(?:${escaped(joint)}\w+)+`, "g");
  for (const line of lines) {
    const code = line.replace(/\bfrom ([\w.]+) import (\w+)\b(?! *,)/g, "$1.$2");
    for (const chain of code.match(chains) ?? []) {
      const parts = chain.split(joint, site.maxParts);
      const at = parts.indexOf(leaf);
      if (at >= 0) return [parts.slice(0, at), parts.slice(at + 1)];
    }
  }
  return [[], []];
}

function demangled(name) {
  const parts = [];
  let rest = /^__?Z(?:T[VI])?(?:NK?)?(.*)/.exec(name)?.[1] ?? "";
  for (let length; (length = /^\d{1,3}/.exec(rest)?.[0]); ) {
    const end = length.length + Number(length);
    parts.push(rest.slice(length.length, end));
    rest = rest.slice(end);
  }
  return parts.length && parts.every(Boolean) ? parts.join("::") : name;
}
