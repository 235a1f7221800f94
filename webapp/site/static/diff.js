// Show a diff as webapp/diffs does. Its text is only ever inserted as text.
"use strict";

const LINE_CLASSES = { "+": "a", "-": "r", "\\": "h", "@": "h" };

/** Each line's sign, text and two numbers. A hunk's header has the sign `@`. */
function linesOf({ hunks, numbers }) {
  const header = new RegExp(site.diffs.header, "s");
  let [old, next, place] = [0, 0, 0];
  return hunks.split("\n").slice(1).map((line) => {
    const found = header.exec(`\n${line}`);
    if (found) {
      [old, next] = [Number(found[2]), Number(found[4])];
      return { sign: "@", text: `${found[1]} ${clipped(found[6])}` };
    }
    const [, sign = " ", text] = /^(?:([-+]|\\(?= ))| ?)(.*)$/s.exec(line);
    if (sign === "\\") return { sign, text };
    const counted = [sign !== "+" && old++, sign !== "-" && next++];
    return { sign, text, numbers: numbers?.[place++] ?? counted };
  });
}

function clipped(text, most = site.diffs.longestLine) {
  return text.length > most ? [...text.slice(0, 2 * most)].slice(0, most).join("") : text;
}

/** The start, end and class of a line's colours. `state` is what earlier lines left open. */
function colours(text, { token, keywords, blocks }, state) {
  // In these patterns `\w` is ASCII.
  const line = text.replace(/(?![\0-\x7f])[\p{L}\p{N}]/gu, (letter) => "Q".repeat(letter.length));
  const [found, pattern] = [[], new RegExp(token, "gs")];
  const restOfBlock = (start) => {
    const [closer, kind] = state.block;
    const end = line.indexOf(closer, pattern.lastIndex);
    if (end >= 0) state.block = null;
    pattern.lastIndex = end < 0 ? line.length : end + closer.length;
    found.push([start, pattern.lastIndex, kind]);
  };
  if (state.block) restOfBlock(0);
  for (let match, nameAt; (match = pattern.exec(line)); ) {
    const [word, start, end] = [match[0], match.index, pattern.lastIndex];
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    if (kind === "w" && keywords.includes(word)) {
      found.push([start, end, "k"]);
      nameAt = site.diffs.definers.includes(word) && end + 1;
    } else if (kind !== "b") {
      if (kind !== "w" || start === nameAt) found.push([start, end, kind.replace("w", "f")]);
    } else if (blocks[word][0] === word && !state.afterColon && line.trim() === word) {
      found.push([start, end, "s"]);
    } else {
      state.block = blocks[word];
      restOfBlock(start);
    }
  }
  state.afterColon = line.endsWith(":");
  return found;
}

/** The marks of each removed line, and then of each added line, in one block of changes. */
function changedWords(removed, added) {
  const { compared, leastLikeness, lookahead } = site.diffs;
  const piece = unicode(String.raw`\w+|\S`, "g");
  const pieces = (line) => new Set(clipped(line, compared).match(piece));
  const [marks, theirs] = [[...removed, ...added].map(() => []), added.map(pieces)];
  // The nearest comes first, and so wins a tie.
  const offsets = Array.from({ length: lookahead }, (_, n) => [n + 1, -n - 1]).flat();
  removed.map(pieces).forEach((mine, place) => {
    const likeness = (at) => {
      const both = mine.size + theirs[at].size;
      return both ? (2 * [...mine].filter((each) => theirs[at].has(each)).length) / both : 1;
    };
    const expected = Math.floor((place * added.length) / removed.length);
    const isInPlace = removed.length === added.length && likeness(place) >= leastLikeness;
    const nearby = [0, ...(isInPlace ? [] : offsets)].map((offset) => expected + offset);
    const scores = nearby.map((at) => (at in added ? likeness(at) : 0));
    const best = nearby[scores.indexOf(Math.max(leastLikeness, ...scores))];
    if (marks[removed.length + best]?.length !== 0) return;
    [marks[place], marks[removed.length + best]] = differences(removed[place], added[best]);
  });
  return marks;
}

/** The start and end of what to mark in each of two lines, unless they have too little in common. */
function differences(...lines) {
  const tokens = lines.map((line) => line.match(unicode(String.raw`\w+|\s+|.`, "gs")) ?? []);
  const runs = differingRuns(...tokens);
  const marks = lines.map((line, side) => {
    const [offsets, spans] = [[0], []];
    for (const token of tokens[side]) offsets.push(offsets.at(-1) + token.length);
    for (const [start, end] of runs.map((run) => run[side].map((at) => offsets[at]))) {
      const isJoined = start - spans.at(-1)?.[1] <= 1 && !/[\p{L}\p{N}]/u.test(line[start - 1]);
      if (start < end) spans.push([isJoined ? spans.pop()[0] : start, end]);
    }
    return spans;
  });
  const [old, next] = lines.map((line) => line.trim());
  const kept = marks[0].reduce((left, [start, end]) => left - (end - start), old.length);
  const isAlike = old && next && kept * 4 >= Math.min(old.length, next.length);
  return isAlike || old.replace(/\s+/g, " ") === next.replace(/\s+/g, " ") ? marks : [[], []];
}

function differingRuns(a, b) {
  let [head, endA, endB] = [0, a.length, b.length];
  while (head < Math.min(endA, endB) && a[head] === b[head]) head++;
  while (head < Math.min(endA, endB) && a[endA - 1] === b[endB - 1]) endA--, endB--;
  const places = [...a.keys()].filter((at) => at >= head && at < endA && a[at] !== b[at]);
  if (endA === endB && places.length * 3 <= endA - head + 2) {
    return places.map((at) => [[at, at + 1], [at, at + 1]]);
  }
  /** What stands on either side of the longest shared run, and so on, as in Python's difflib. */
  function around([startA, endA], [startB, endB]) {
    let [size, atA, atB] = [0];
    for (let i = startA; i < endA; i++) {
      for (let j = startB, n = 0; j < endB; j++, n = 0) {
        while (i + n < endA && j + n < endB && a[i + n] === b[j + n]) n++;
        if (n > size) [size, atA, atB] = [n, i, j];
      }
    }
    if (!size) return [[[startA, endA], [startB, endB]]];
    const before = around([startA, atA], [startB, atB]);
    return [...before, ...around([atA + size, endA], [atB + size, endB])];
  }
  const middle = [[head, endA], [head, endB]];
  const isShort = ([, end]) => end - head >= 3 && end - head <= site.diffs.mostAligned;
  return middle.every(isShort) ? around(...middle) : [middle];
}

/** Nodes for a text with spans, each a start, an end, and a tag or a colour. Later ones win. */
function styled(text, spans) {
  const [covering, nodes] = [Array(text.length).fill(null), []];
  for (const span of spans) covering.fill(span, span[0], span[1]);
  for (let start = 0, end = 1; start < text.length; end++) {
    if (covering[end] === covering[start]) continue;
    const [kind, part] = [covering[start]?.[2], text.slice(start, end)];
    const [tag, properties] = kind?.length === 1 ? ["i", { className: kind }] : [kind];
    nodes.push(tag ? element(tag, properties, part) : part);
    start = end;
  }
  return nodes;
}

function markChanges(run) {
  const [removed, added] = [..."-+"].map((sign) => run.filter((line) => line.sign === sign));
  if (!removed.length || !added.length) return;
  const marks = changedWords(...[removed, added].map((side) => side.map((line) => line.shown)));
  [...removed, ...added].forEach(({ sign, spans }, at) => {
    for (const mark of marks[at]) spans.push([...mark, sign === "+" ? "ins" : "del"]);
  });
}

function diffTable(diff) {
  const [lines, language] = [linesOf(diff), site.diffs.languages[diff.language]];
  const runs = []; // each begins at a header or an unchanged line
  let [old, next] = [{}, {}];
  for (const line of lines) {
    line.shown = line.sign === "@" ? line.text : clipped(line.text);
    line.spans = language ? colours(line.shown, language, line.sign === "-" ? old : next) : [];
    if (line.sign === " ") old.block = next.block;
    if (line.sign === "@") [old, next] = [{}, {}];
    if (" @".includes(line.sign)) runs.push([]);
    runs.at(-1).push(line);
  }
  runs.forEach(markChanges);
  const [rows, cell] = [element("tbody"), (...children) => element("td", {}, ...children)];
  for (const { sign, text, shown, spans, numbers } of lines) {
    const cells = numbers
      ? [...numbers.map((number) => cell(number || "")), cell(...styled(shown, spans))]
      : [element("td", { colSpan: 2 }), cell(shown.trim())];
    const more = text !== shown && ([...text].length - site.diffs.longestLine).toLocaleString("en");
    if (more) cells.at(-1).append(element("small", {}, `${more} more characters`));
    rows.append(element("tr", sign === " " ? {} : { className: LINE_CLASSES[sign] }, ...cells));
  }
  return element("table", { className: "diff", innerHTML: "<col><col><col>" }, rows);
}

/** The elements for one part of a body, which is prose or a diff. */
function partElements(part) {
  if (typeof part === "string") return [element("pre", { className: "prose" }, part)];
  const note = (text) => text && element("p", { className: "no-lines" }, text);
  const rest = part.isLong && "The rest of this diff is searched, but is too long to show here.";
  return [note(part.note), part.hunks && diffTable(part), note(rest)].filter(Boolean);
}
