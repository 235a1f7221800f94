// Choose among the exported answers as indexer/history/history.py chooses what to answer.
"use strict";

const backwards = (text) => [...text].reverse().join("");
const isAlphabetic = (word) => /^\p{L}+$/u.test(word);
const isCode = (word) => !isAlphabetic(word) || word.slice(1) !== word.slice(1).toLowerCase();
const kindOf = ({ subject }) => ({ header: "", path: "path", pr: "pr" })[subject] ?? "symbol";

/** The name in `name`, `name()` or `class Name`. */
function symbolIn(text) {
  const declared = String.raw`(?:(?:class|struct|enum|def|fn|namespace|#\s*define)\s+)?`;
  const name = String.raw`(?:::|@)?([\p{L}_]\w*(?:(?:\.|::)\w+)*)(?:\(\))?`;
  return unicode(`^${declared}${name}$`).exec(text)?.[1];
}

/** The name that some terms are about and its kind, which is empty if the name must tell. */
function subjectOf(terms) {
  const values = (...qualifiers) =>
    terms.filter((term) => qualifiers.includes(term.qualifier)).map((term) => term.value);
  const [bare, named] = [values(undefined), values("symbol", "added", "removed", "def")];
  const pasted = readError(bare.join(" ")) ?? firstMatch(site.snippets, bare.join(" "));
  if (pasted && !named.length) {
    return pasted.subject === "hash" ? null : [pasted.names[0], kindOf(pasted)];
  }
  const path = unicode(String.raw`^(?:\w|[.-])+(?:/(?:\w|[.-])+)+/?$`);
  const numbers = [...values("pr"), ...bare.filter((word) => /^#\d{1,9}$/.test(word))];
  const paths = [...values("path"), ...bare.filter((word) => path.test(word))];
  const words = bare.filter((word) => !numbers.includes(word) && !paths.includes(word));
  const isId = (word) => isCommitId(word) && !isAlphabetic(word);
  let names = words.filter((w) => symbolIn(w) && !isId(w) && (isCode(w) || words.length === 1));
  if (!(names.length && isCode(names[0])) && named.length + numbers.length + paths.length) names = [];
  const symbol = named.length + names.length === 1 && symbolIn(named[0] ?? names[0]);
  if (symbol) return [symbol, named.length ? "symbol" : ""];
  if (numbers.length === 1 && /^#?\d{1,9}$/.test(numbers[0])) return [numbers[0], "pr"];
  const isPlain = paths.length === 1 && !/[*?[]/.test(paths[0]) && namesIn(paths[0]).length;
  if (!isPlain || values(...site.dateQualifiers).length) return null;
  return [paths[0], values("path").length ? "path" : ""];
}

/** The held names of some kinds that are `name`, or that end in a joint and `name`. */
async function heldNames(kinds, name, joints) {
  const found = [];
  for (const kind of kinds) {
    for (const joint of joints) {
      const entries = await entriesOf("names", `${kind} ${backwards(joint + name)}`, joint && anyTerm);
      for (const [term, [number]] of entries) {
        found.push({ kind, name: backwards(term.slice(kind.length + 1)), number });
      }
    }
  }
  return found;
}

async function firstAnswer(names) {
  for (const held of names) {
    const answer = await answerAt(held.number);
    if (answer) return { answer, held };
  }
}

/** The answer for a path through a submodule, or one that starts above the repository's root. */
async function fromRoot(path) {
  const parts = path.split("/");
  const held = (kind, name) => heldNames([kind], name, [""]);
  for (let cut = 0; cut < Math.min(parts.length, site.deepestRoot + 1); cut++) {
    const [before, rest] = [parts.slice(0, cut).join("/"), parts.slice(cut).join("/")];
    const pinned = await firstAnswer(await held("pinned", rest));
    if (pinned) return pinned;
    const found = cut && !(await held("path", before)).length && (await firstAnswer(await held("path", rest)));
    if (found && (rest.includes("/") || fold(parts[cut - 1]) === fold(found.answer.repo ?? ""))) return found;
  }
}

/** What is held on a name: its `answer`, with a `note` unless that is the app's answer to just
 *  this name, or else the `choices` that it may mean. */
async function lookUp(name, kind) {
  const isPath = kind === "path" || (!kind && name.includes("/"));
  if (kind === "pr") name = `#${Number(name.replace("#", ""))}`;
  if (isPath) name = cleanPath(name).replace(/^\//, "");
  const files = !kind && /[./]/.test(name) ? ["path"] : [];
  const [own, whole] = kind && kind !== "symbol" ? [[kind], [kind]] : [["symbol", "short"], ["symbol", "string"]];
  const exact = await firstAnswer(await heldNames([...own, ...files], name, [""]));
  if (exact || ["text", "keyword", "word", "pr"].includes(kind)) return exact ?? { choices: [] };
  // `tir.op.add` is `tvm.tir.op.add` before it is anything else.
  const longer = whole.includes("symbol") ? wholeNames(name).slice(1) : [];
  const other = await firstAnswer((await Promise.all(longer.map((each) => heldNames(["symbol"], each, [""])))).flat());
  if (other) return { ...other, note: `This copy answers ${name} as ${other.held.name}.` };
  const ending = await heldNames([...whole, ...files], name, [".", "::", "/"]);
  const fitting = ending.filter((each) => each.kind !== "path" || each.name.endsWith(`/${name}`));
  const choices = fitting.sort((a, b) => a.name.length - b.name.length);
  if (isPath && !choices.length) return (await fromRoot(name)) ?? { choices };
  const only = choices.length === 1 && (await firstAnswer(choices));
  if (!only) return { choices };
  return { ...only, note: `Of the names that this copy answers, only ${only.held.name} ends so.` };
}

/** `lookUp`, or else what became of the class, module or directory that a name has gone with. */
async function lookAround(name, kind) {
  const found = await lookUp(name, kind);
  if (found.answer || found.choices.length) return found;
  const joints = [...name.matchAll(name.includes("/") ? /(?<=\w)\/(?=.)/g : /\.|::/g)];
  for (const { index } of joints.reverse()) {
    const { answer, held } = await lookUp(name.slice(0, index), kind);
    if (!answer) continue;
    if (!["renamed", "removed"].includes(answer.state)) break;
    return { answer, held, note: `This copy holds no answer about ${name} itself, but one about its scope.` };
  }
  return found;
}

/** A keyword is text. While other code spells it, the error's function tells more. */
async function lookUpKeyword({ line, names: [keyword] }) {
  const called = /([\w.]+)\(\) got an/.exec(line)?.[1];
  const lost = called && (await lookUp(`${called} ${keyword}`, "keyword"));
  if (lost?.answer) return lost;
  const text = await lookUp(keyword, "text");
  const isVague = called && text.answer?.state === "present";
  return { ...text, note: isVague && `This copy holds no answer about ${keyword} in ${called}(), but one about it anywhere.` };
}

/** The first known name that an error may mean, or else its first. */
async function lookUpError(pasted) {
  const { subject, names, source } = pasted;
  if (subject === "keyword") return lookUpKeyword(pasted);
  // A top-level module is not some method that has the same name.
  const isText = (name) => subject === "python" && /^\w+$/.test(name);
  const kind = (name) => (isText(name) ? "text" : subject === "string" ? subject : kindOf(pasted));
  for (const name of names) {
    const found = await lookUp(name, kind(name));
    if (found.answer && found.answer.state !== "unknown") return found;
  }
  const spelled = subject === "python" && source && (await lookUp(source, "symbol"));
  const top = (name) => name.split(".")[0];
  if (spelled.answer?.verified && top(spelled.answer.name) === top(names[0])) return spelled;
  return lookAround(names[0], kind(names[0]));
}

/** An answer is about one repository, so it is of no use to one who asks about another. */
const keptTo = (repo, found) =>
  repo && found.answer?.repo && fold(found.answer.repo) !== fold(repo) ? { choices: [] } : found;

/** What to show above a query's results, with the `name` that it is about. Null for nothing. */
async function answerTo({ root, pasted }) {
  const terms = termsOf(root);
  const [name, kind] = subjectOf(terms) ?? [];
  if (!name) return null;
  // `build` or `fix` alone asks for text. `asnumpy` has gone, and `Tensor` is defined.
  const isBare = !kind && terms.some((term) => term.value === name && !term.quoted);
  const isWord = isBare && !isCode(name);
  const lost = isWord && (await lookUp(name, "word"));
  if (lost.answer) return { ...lost, name };
  const repos = terms.filter((term) => term.qualifier === "repo");
  const held = await (pasted ? lookUpError(pasted) : lookAround(name, kind));
  const found = keptTo(repos.length === 1 && repos[0].value, held);
  const { answer, choices } = found;
  const isAcronym = isBare && /^\p{Lu}+$/u.test(name) && terms.length > 1;
  if (isAcronym && (!answer || answer.isProse)) return null;
  if (isWord && !(answer ? answer.settlesWord : name !== fold(name) && choices.length)) return null;
  return answer && !answer.events.length && !answer.discussion ? null : { ...found, name };
}
