// Read a query as indexer/search/query/parser.py and dates.py do.
"use strict";

const OPERATORS = ["AND", "OR", "NOT"];
const LETTER = String.raw`[\p{L}\p{N}_]`;

/** A pattern in which `\w` takes the letters of every script, as Python's does. */
const unicode = (source, flags = "") => new RegExp(source.replaceAll("\\w", LETTER), `u${flags}`);
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
const isAscii = (text) => /^[\0-\x7f]*$/.test(text);
const fold = (text) =>
  isAscii(text) ? text.toLowerCase() : Array.from(text, (each) => site.folded[each] ?? each).join("");

/** Accents join their letters, and Chinese, Japanese and Korean characters stand apart. */
function respell(text) {
  if (isAscii(text)) return text;
  const special = unicode(`[${site.unspaced}${site.marks}]`);
  return text.replace(unicode(`\\w[${site.marks}]+|[${site.unspaced}]`, "g"), (letter) => {
    const [composed] = letter.normalize("NFC");
    return special.test(composed) ? ` ${composed} ` : composed;
  });
}

const quote = (text) =>
  `"${text.replace(/(\\*)("|$)/g, (_, slashes, mark) => slashes + slashes + (mark && '\\"'))}"`;
const unquote = (text) =>
  text.slice(1, -1).replace(/(\\+)("|$)/g, (_, run, mark) => run.slice(0, run.length >> 1) + mark);
const termOf = (qualifier, value) => ({
  qualifier,
  value,
  quoted: !/^[^\s"“„():][^\s"()]*$/.test(value),
});
const spelled = ({ qualifier, value, quoted }) =>
  (qualifier ? `${qualifier}:` : "") + (quoted ? quote(value) : value);

const chunkPattern = () =>
  new RegExp(String.raw`((?:-?\()*-?(?:[a-z]+:)?)(${site.quoted})\S*|\S+`, "gsd");

function* tokenize(query) {
  const chunks = [...query.matchAll(chunkPattern())];
  const grouping = groupingParentheses(query, chunks);
  for (const chunk of chunks) {
    let [start, end] = chunk.indices[0];
    const opens = (at) => query[at] === "(" && grouping.has(at);
    while (start < end && (opens(start) || (query[start] === "-" && opens(start + 1)))) {
      yield query[start++];
    }
    let last = end;
    while (start < last && grouping.has(last - 1)) last--;
    if (start < last) yield* readTerm(query.slice(start, last));
    yield* ")".repeat(end - last);
  }
}

/** Where the parentheses are that balance, hold something and touch no name. */
function groupingParentheses(query, chunks) {
  const [opened, pairs, grouping] = [[], [], new Set()];
  for (const { indices } of chunks) {
    for (let at = indices[0][0]; at < indices[0][1]; at++) {
      if (indices[2] && indices[2][0] <= at && at < indices[2][1]) continue;
      if (query[at] === "(") opened.push(at);
      else if (query[at] === ")" && opened.length) pairs.push([opened.pop(), at]);
    }
  }
  const isFree = (at) => !query[at]?.trim() || grouping.has(at);
  for (const [start, end] of pairs.sort((a, b) => a[0] - b[0])) {
    const before = start - (query[start - 1] === "-" ? 2 : 1);
    if (isFree(before) && isFree(end + 1) && query.slice(start + 1, end).trim()) {
      grouping.add(start).add(end);
    }
  }
  return grouping;
}

function* readTerm(text) {
  if (OPERATORS.includes(text)) return yield text;
  if (unicode('^-(?:\\w|["“„#])').test(text)) {
    yield "-";
    text = OPERATORS.includes(text.slice(1)) ? text.slice(1).toLowerCase() : text.slice(1);
  }
  const [lead, name] = /^([a-z]+):(?=[^:\s])/.exec(text) ?? [];
  const qualifier = site.qualifiers.find((each) => each === (site.aliases[name] ?? name));
  if (qualifier) text = text.slice(lead.length);
  const quoted = new RegExp(`^${site.quoted}$`, "s").test(text) && Boolean(text.slice(1, -1).trim());
  yield { qualifier, value: quoted ? unquote(text) : text, quoted };
}

function choiceOf(term) {
  const [value, choices] = [term.value.toLowerCase(), site.choices[term.qualifier]];
  if (choices.includes(value)) return value;
  throw new Problem(`${spelled(term)} is not known. Use one of: ${choices.join(", ")}.`);
}

/** A query's `root`, its `options`, and the error that was `pasted`, if any.
 *  A node is a term, or has `all`, `any` or `not`. */
function parseQuery(text) {
  const [pasted, rest] = splitPaste(text);
  const about = pasted ? `${spelled(termOf(pasted.qualifier, pasted.names[0]))} ` : "";
  return { ...parseTerms(about + rest), pasted };
}

function parseTerms(text) {
  const refuse = (limit) => {
    throw new Problem(`The query is past the limit of ${limit}.`);
  };
  if (text.length > site.maxLength) refuse(`${site.maxLength} characters`);
  const [tokens, options] = [[], {}];
  for (const token of tokenize(text)) {
    if (!site.options.includes(token.qualifier)) tokens.push(token);
    else if (tokens.at(-1) === "-") throw new Problem(`${spelled(token)} cannot be negated.`);
    else options[token.qualifier] = choiceOf(token);
  }
  if (tokens.filter((token) => token.value).length > site.maxTerms) refuse(`${site.maxTerms} terms`);

  const ends = (token) => token === undefined || token === ")";
  const isAt = (operator) => tokens[0] === operator && !ends(tokens[1]);
  const take = (operator) => isAt(operator) && tokens.shift();
  const dashed = (depth) => [tokens[0] === "-" && tokens.shift(), one(depth)];
  // A lone `-word` stays text, since it is usually a pasted command-line flag.
  const negated = (node, isBesidePositive) =>
    node.value && !(node.qualifier || node.quoted || isBesidePositive)
      ? { value: `-${node.value}`, quoted: true }
      : { not: node };

  function either(depth) {
    const any = [all(depth)];
    while (take("OR")) any.push(all(depth));
    return any.length === 1 ? any[0] : { any };
  }
  function all(depth) {
    const parts = [];
    while (!ends(tokens[0]) && !(parts.length && isAt("OR"))) {
      if (parts.length) take("AND");
      parts.push(dashed(depth));
    }
    const hasPositive = parts.some(([dash]) => !dash);
    const nodes = parts.map(([dash, node]) => (dash ? negated(node, hasPositive) : node));
    return nodes.length === 1 ? nodes[0] : { all: nodes };
  }
  function one(depth) {
    if (depth > site.maxDepth) refuse(`${site.maxDepth} levels`);
    if (take("NOT")) {
      const [dash, node] = dashed(depth + 1);
      return { not: dash ? negated(node, false) : node };
    }
    const token = tokens.shift();
    if (token !== "(") return token.value ? token : { value: token.toLowerCase(), quoted: false };
    const group = either(depth + 1);
    tokens.shift();
    return group;
  }
  return { root: either(0), options };
}

/** The terms that a node asks for, or else those that it rules out. */
function termsOf(node, wanted = true) {
  if (node.value) return wanted ? [node] : [];
  if (node.not) return termsOf(node.not, !wanted);
  return (node.all ?? node.any).flatMap((part) => termsOf(part, wanted));
}

/** The first second that a date qualifier selects, and the first second after those. */
function periodOf({ qualifier, value }) {
  value = ({ after: ">", before: "<" }[qualifier] ?? "") + value;
  const [, bound, date] = /^([<>]=?)(.+)$/.exec(value) ?? [];
  if (bound) {
    const [start, end] = namedPeriod(date);
    const edge = [">", "<="].includes(bound) ? end : start;
    return bound[0] === ">" ? [edge, Infinity] : [-Infinity, edge];
  }
  const [isRange, first, last] = /^[ *]*(.*?)[ *]*\.\.[ *]*(.*?)[ *]*$/.exec(value) ?? [];
  if (!isRange) {
    const [start, end] = namedPeriod(value);
    return [start, start === end ? Infinity : end];
  }
  const period = [first ? namedPeriod(first)[0] : -Infinity, last ? namedPeriod(last)[1] : Infinity];
  if (period[0] >= period[1]) throw new Problem(`The range ${value} ends before it starts.`);
  return period;
}

function namedPeriod(text) {
  const seconds = ([year, month = 1, ...rest]) => Date.UTC(year, month - 1, ...rest) / 1000;
  const partsOf = (time) => new Date(time * 1000).toISOString().split(/\D/, 6).map(Number);
  const now = partsOf(Date.now() / 1000);
  const [, count, unit] = /^(\d{1,4})([hdwmy])$/.exec(text) ?? [];
  if (unit) {
    now[{ y: 0, m: 1, w: 2, d: 2, h: 3 }[unit]] -= count * (unit === "w" ? 7 : 1);
    now[2] = Math.min(now[2], partsOf(seconds([now[0], now[1] + 1, 0]))[2]);
    return [seconds(now), seconds(now)];
  }
  const back = ["today", "yesterday"].indexOf(text.toLowerCase());
  const isDate = /^\d{4}([-/]\d\d?([-/]\d\d?([T ]\d\d:\d\d(:\d\d)?Z?)?)?)?$/.test(text);
  const written = isDate ? text.match(/\d+/g).map(Number) : [0];
  const parts = back < 0 ? written : partsOf(seconds([now[0], now[1], now[2] - back])).slice(0, 3);
  const start = seconds(parts);
  if (parts[0] < 1000 || parts[0] > 9000 || parts.some((n, at) => n !== partsOf(start)[at])) {
    const forms = "2026, 2026-07, 2026-07-04, 7d, yesterday, or a range A..B";
    throw new Problem(`${text} is not a date that this copy reads. Write ${forms}.`);
  }
  return [start, seconds(parts.with(-1, parts.at(-1) + 1))];
}
