"""Random searches drawn from an index, and ways to compare an export's answers with its own."""

import re

import msgspec

from indexer import answers
from indexer.errors import QueryError
from indexer.formatting import iso_time
from indexer.parse.hunks import plain_hunks
from indexer.search.plan.row_text import SIDES, RowText
from indexer.search.query.parser import quote, term_text
from indexer.terms.names import NAME, parts
from webapp.diffs.parts import diff_part
from webapp.site.pieces import diff_to_show

DOTTED = re.compile(r"\b[^\W\d]\w*(?:(?:\.|::)[^\W\d]\w*){1,7}")

# Every result's id and the places of its matching rows, through the page's own functions.
ALL_RESULTS = """async (text) => {
  await openSite();
  try {
    const search = await Search.of(parseQuery(text));
    while (!(await search.confirm(Infinity)));
    const found = [];
    for (const result of search.results) {
      const own = site.starts[result];
      const label = await piece("labels", own);
      const name = /href="#(?:commit.(?:[^@"]*@)?|thread.id=)([^"]*)"/.exec(label);
      const rows = await search.matching(rowsOf(result));
      found.push([decodeURIComponent(name[1]), rows.map((slot) => slot - own - 1)]);
    }
    return found;
  } catch (error) {
    if (error instanceof Problem) return "refused";
    throw error;
  }
}"""
TABLES = """async (json) => {
  await openSite();
  const drawn = (diff) => element("div", {}, ...partElements(diff));
  const parsed = (innerHTML) => element("div", { innerHTML });
  return JSON.parse(json).map(([diff, html]) => [drawn(diff).innerHTML, parsed(html).innerHTML]);
}"""


def random_query(snapshot, random):
    """One to three terms, mostly from one row so that they meet, with some operators."""
    terms = _terms(snapshot, random)
    first, *others = random.sample(terms, min(len(terms), random.choice([1, 1, 2, 2, 3])))
    stranger = random.choice(_terms(snapshot, random))
    forms = [*["{0} {1}"] * 6, "{0} {1} OR {2}", "({0} OR {2}) {1}", "{0} -{2}", "{0} NOT ({1} x)"]
    query = random.choice(forms).format(first, " ".join(others), stranger)
    return f"{query} {random.choice(['', '', '', '', '-path:tests', 'sort:oldest'])}".strip()


def _terms(snapshot, random):
    result = snapshot.result(random.randrange(len(snapshot.layout)))
    row = snapshot.record(random.choice(result.rows)) if result.rows else result
    texts = RowText(snapshot, row)
    code = "\n".join(text[:50_000] for side in SIDES for text in texts.at(side))
    names = [name for name in NAME.findall(f"{result.text} {code}") if parts(name)] or ["none"]
    name = random.choice(names)
    terms = [name, random.choice(parts(name)), f"{parts(name)[0][:4]}*"]
    terms = [term.lower() if term in ("AND", "OR", "NOT") else term for term in terms]
    terms.append(f"#{result.number}" if result.number else result.id[: random.randint(7, 40)])
    for symbols in DOTTED.findall(code), NAME.findall(code):
        if symbols:
            qualifier = random.choice(["", "symbol:", "symbol:", "added:", "removed:"])
            terms.append(qualifier + random.choice(symbols) + random.choice(["", "", "", "*"]))
    # The site has neither the markup of a generated page nor whole addresses.
    is_shown = not any(file.is_markup for file, _ in texts.diffs)
    for text in result.subject, code * is_shown:
        if words := random.choice(text.split("\n"))[:200].partition("@")[0].split():
            start = random.randrange(len(words))
            terms.append(f"{quote(' '.join(words[start : start + 3]))} -is:generated")
    for path in list(texts.at("path"))[:1]:
        segments = [each for each in path.split("/") if not each.startswith("...")] or ["a"]
        run = "/".join(segments[random.randrange(len(segments)) :][: random.randint(1, 8)])
        globs = [f"*{path[-3:]}", f"{segments[0]}/**/{segments[-1][:2]}*", f"{run[:-1]}[!0]"]
        terms += [term_text("path", each) for each in (run, f"/{run}", random.choice(globs))]
    labels = {"author": result.author, "repo": result.repo, "release": result.release}
    labels["is"] = random.choice(["commit", "discussion", "test", "partial"])
    if day := iso_time(result.time):
        period = random.choice([day[:4], day[:7].replace("-0", "-"), day[:10]])
        labels["date"] = random.choice(["{}", "{}..", "<={}", ">{}", "2020..{}"]).format(period)
    return terms + [term_text(name, value) for name, value in labels.items() if value]


def answer(snapshot, query):
    try:
        return msgspec.to_builtins(answers.search(snapshot, query, limit=0, excerpts=False).results)
    except QueryError:
        return "refused"


def server_rows(snapshot, query):
    if (results := answer(snapshot, query)) == "refused":
        return results
    return [[r["id"], [row["index"] for row in r.get("mails") or r["files"]]] for r in results]


def site_rows(page, query):
    return page.evaluate(ALL_RESULTS, query)


def diff_tables(page, diffs):
    """For each diff and its file, the HTML that the site draws and the HTML that the app serves."""
    both = [
        (diff_to_show(t, plain_hunks(t), file), str(diff_part(t, file).html)) for t, file in diffs
    ]
    return page.evaluate(TABLES, msgspec.json.encode(both).decode())
