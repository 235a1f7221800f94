// Show an answer's record as webapp/templates/answer.html and _events.html show a history.
"use strict";

const LISTED_NAMESAKES = 3;

/** An element with a class. Children that are empty are left out. */
const classed = (tag, className, ...children) =>
  element(tag, className ? { className } : {}, ...children.flat().filter(Boolean));
const historyLink = (kind, name, repo) => link(name, hashOf("history", { [kind]: name, repo }), "mono");
const commitHash = ({ id, repo }) =>
  `#commit/${repo && !repo.includes("/") ? `${encodeURIComponent(repo)}@` : ""}${id}`;

/** The answer with some number, with its events and their commits in place. Null if it has none. */
async function answerAt(number) {
  const { name, place } = await locate("answers", number);
  const { answers, events, commits } = await load(name);
  function eventAt(at) {
    const [commit, kind, name, to, likely, support, unit, note, evidence] = events[at];
    const [id, repo, branches, day, subject, pr, release] = commits[commit];
    return { id, repo, branches, day, subject, pr, release, kind, name, to, likely, support, unit, note, evidence };
  }
  const answer = answers[place] && { advice: [], details: [], others: [], steps: [], omitted: 0, ...answers[place] };
  const example = answer?.example >= 0 && eventAt(answer.example);
  return answer && { ...answer, example, events: answer.events.map(eventAt), steps: answer.steps.map(eventAt) };
}

/** Where an event's change begins in its commit, or else where one of its lines is. */
function changeHash(event, side = event.evidence?.after ? "after" : "before") {
  const { index, [side]: line } = event.evidence ?? {};
  const at = line?.number && `${side === "after" ? "R" : "L"}${line.number}`;
  const file = `?file=${index}${at ? `&line=${at}` : ""}#f${index}${at || ""}`;
  return commitHash(event) + (event.evidence ? file : "");
}

/** The explanation, in which commits, names and the definition's path are links. */
function explained(answer) {
  const { kind, repo, events, place, explanation } = answer;
  const shown = new Map();
  for (const event of events) {
    const labels = [event.id.slice(0, 10), ...(event.pr ? [`#${event.pr}`] : [])];
    for (const label of labels) shown.set(label, () => link(label, changeHash(event)));
  }
  if (place) shown.set(place[1], () => historyLink("path", place[1], place[0]));
  const names = [answer.current, ...events.flatMap(({ name, to }) => [name, to])].filter(Boolean);
  for (const name of kind === "pr" ? [] : names) shown.set(name, () => historyLink(kind, name, repo));
  shown.set(answer.name, () => classed("span", "mono", answer.name));
  const choices = [...shown.keys()].sort((a, b) => b.length - a.length).map(escaped).join("|");
  const notable = String.raw`(?<!\w|[./])(${choices}|\d{4}-\d\d-\d\d|#\d{1,9}|\x60[\p{L}_](?:\w|[.:])*(?:\(\))?\x60)(?!\w|/|\.\w)`;
  function other(text) {
    if (/^\d/.test(text)) return classed("time", "", text);
    return link(text, hashOf("history", { [text[0] === "#" ? "pr" : "symbol"]: text.replace(/[#`()]/g, "") }));
  }
  return explanation.split(unicode(notable)).map((text, at) => (at % 2 ? (shown.get(text) ?? other)(text) : text));
}

/** Where a name stands, or else its last part. */
function nameSpans(text, name) {
  const spellings = name.includes("/") ? [name] : [name, name.split(/\.|::/).at(-1)];
  const spans = (each) => [...text.matchAll(new RegExp(`\\b${escaped(each)}\\b`, "g"))];
  const found = spellings.filter(Boolean).map(spans).find((some) => some.length) ?? [];
  return found.map(({ index, 0: { length } }) => [index, index + length]);
}

/** The lines that show an event. An edit has its changed words marked, and another its names. */
function evidenceElement(event, label) {
  const { evidence, kind, name, to } = event;
  const texts = [evidence.before, evidence.after].map((line) => line?.text.trim() ?? "");
  const isMoved = evidence.after && texts[0] === texts[1] && kind !== "changed";
  const uncut = (spans, at) => spans.filter(([, end]) => end < texts[at].length || !texts[1 - at].endsWith("…"));
  const spans = kind === "changed" && !to ? differences(...texts).map(uncut) : [name, to ?? name].map((each, at) => nameSpans(texts[at], each));
  const lines = ["before", "after"].map((side, at) => {
    if (!evidence[side] || (isMoved && !at)) return null;
    const code = classed("code", "", styled(texts[at], spans[at].map((span) => [...span, "mark"])));
    const className = `line ${isMoved ? "context" : at ? "added" : "removed"}`;
    return element("a", { className, href: changeHash(event, side) }, element("span", {}, evidence[side].number || ""), code);
  });
  const where = classed("div", "where", label && classed("span", "soft", label), link(evidence.path, changeHash(event), "path"));
  return classed("div", "hit", where, lines);
}

/** A brief timeline has one line for each event. */
function timelineElement(answer, events, isBrief) {
  const span = (text) => text && classed("span", "", text);
  const spaced = (...children) => children.filter(Boolean).flatMap((child) => [child, " "]);
  const items = events.map((event) => {
    const { id, repo, branches, subject, pr, release, kind, name, to, likely, support, note, evidence } = event;
    const isOther = name !== answer.name && (answer.kind === "path" || kind !== "changed");
    const what = spaced(
      classed("strong", "", `${likely ? "likely " : ""}${kind}`.replace(/./, (first) => first.toUpperCase())),
      kind === "changed" && span(note),
      answer.kind !== "pr" && (to || isOther) && classed("code", "", name),
      ...(answer.kind !== "pr" && to ? ["→", historyLink(answer.kind, to, answer.repo)] : []),
      release && link(release, hashOf("search", { q: spelled(termOf("release", release)) }), "tag release"),
      link(subject.replace(/\b([0-9a-f]{10})[0-9a-f]{30}\b/g, "$1") || id, changeHash(event), "subject"),
    );
    const meta = spaced(
      link(id.slice(0, 10), commitHash(event), "mono"),
      repo !== answer.repo && span(repo),
      pr && answer.name !== `#${pr}` && link(`#${pr}`, hashOf("history", { pr, repo })),
      String(branches) !== "main" && span(branches.join(", ")),
      (support > 1 || (support && likely)) && span(counted(support, event.unit)),
      kind !== "changed" && span(note),
    );
    const more = isBrief ? [] : [classed("div", "meta", meta), (evidence?.before || evidence?.after) && evidenceElement(event)];
    return classed("li", kind, classed("time", "", event.day ?? "undated"), classed("div", "step", classed("div", "what", what), more));
  });
  return classed("ol", "timeline", items);
}

function namesakesElement(others, most) {
  const item = ([name, kind, repo, told]) => classed("li", "", historyLink(kind === "path" ? kind : "symbol", name, repo), ` ${told}`);
  const [first, rest] = [others.slice(0, most), others.slice(most)].map((some) => classed("ul", "", some.map(item)));
  const folded = others.length > most && classed("details", "", classed("summary", "", `${others.length - most} more`), rest);
  return others.length && classed("div", "namesakes", "It may also mean ", first, folded);
}

/** The card above a search's results, which links to `wholeHash`, or else a history's own card. */
function cardElement(answer, wholeHash) {
  const { advice, details, example, standing, steps } = answer;
  function advised([label, text], at) {
    const copy = element("button", { type: "button", ariaLive: "polite", title: `Copy ${text}` }, "Copy");
    copy.dataset.copy = "";
    const value = classed("dd", !at && answer.current && "lead", classed("code", "", text), label !== "Signature" && copy);
    return [classed("dt", "", label), value];
  }
  const count = answer.events.length + answer.omitted;
  const whole = wholeHash && link(`Whole history${count ? ` (${counted(count, "step")})` : ""} →`, wholeHash);
  const facts = details.flatMap(([label, text]) => [classed("dt", "", label), classed("dd", "", text)]);
  const card = classed(
    "section",
    "answer",
    advice.length && classed("dl", "advice", advice.flatMap(advised)),
    classed("p", "summary", explained(answer)),
    example && evidenceElement(example, "For example"),
    whole ? steps.length && timelineElement(answer, steps, true) : facts.length && classed("dl", "facts", facts),
    (whole || standing) && classed("div", "standing", standing && classed("span", answer.verified && "verified", standing), whole),
    namesakesElement(answer.others, whole ? LISTED_NAMESAKES : Infinity),
  );
  return Object.assign(card, { ariaLabel: "Answer" });
}

/** What a history's page has below its card. */
function timelineElements(answer) {
  const { discussion, stopped, events, omitted } = answer;
  const heading = classed("div", "heading", classed("h2", "", "Timeline"), omitted && classed("span", "soft", `without ${counted(omitted, "lesser step")}`));
  return [
    discussion && classed("p", "", link("Discussion", hashOf("thread", { id: discussion }))),
    stopped && classed("p", "notice warning", "The reading stopped at its limit on work, so there may be steps that it did not see."),
    events.length && element("section", { id: "timeline" }, heading, timelineElement(answer, events)),
  ];
}
