"""Random searches drawn from an index, and ways to compare an export's answers with its own."""

import re

import msgspec

from indexer.formatting import iso_time
from indexer.search.plan.row_text import SIDES, RowText
from indexer.search.query.parser import term_text
from indexer.search.search import search
from indexer.terms.names import NAME, parts

DOTTED = re.compile(r"\b[^\W\d]\w*(?:(?:\.|::)[^\W\d]\w*){1,5}")

# Every result's id and the places of its matching rows, through the page's own functions.
ALL_RESULTS = """async (fields) => {
  const site = await openSite();
  const { results, matchingRows } = await find(fields);
  const found = [];
  for (const result of results) {
    const own = site.starts[result];
    const id = /data-id="([^"]*)"/.exec(await piece("labels", own))[1];
    found.push([id, matchingRows(result).map((slot) => slot - own - 1)]);
  }
  return found;
}"""


def random_fields(snapshot, random):
    """Values for one to three of the site's fields, mostly from one row so that they meet."""
    wanted = random.choice([1, 1, 2, 2, 3])
    values = _values(snapshot, random)
    if random.random() < 0.15:
        values |= dict([random.choice(list(_values(snapshot, random).items()))])
    fields = dict(random.sample(list(values.items()), min(wanted, len(values))))
    if "symbol" in fields:
        fields["side"] = random.choice(["", "", "added", "removed"])
    if "from" in fields and "to" in fields and fields["from"] > fields["to"]:
        del fields["to"]
    return fields


def _values(snapshot, random):
    result = snapshot.result(random.randrange(len(snapshot.layout)))
    row = snapshot.record(random.choice(result.rows)) if result.rows else result
    texts = RowText(snapshot, row)
    code = "\n".join(text[:50_000] for side in SIDES for text in texts.at(side))
    names = [name for name in NAME.findall(f"{result.text} {code}") if parts(name)] or ["none"]
    words = [_word(random.choice(names), random) for _ in range(random.choice([1, 1, 2]))]
    if random.random() < 0.2:
        words[0] = f"#{result.number}" if result.number else result.id[: random.randint(7, 40)]
    values = {"words": " ".join(w for w in words if re.fullmatch(r"#\d+|\w+\*?", w)) or "none"}
    if symbols := random.choice([DOTTED, NAME]).findall(code):
        symbol = random.choice(symbols)
        values["symbol"] = (
            f"{symbol[:4]}*" if symbol.isalnum() and random.random() < 0.2 else symbol
        )
    for path in texts.at("path"):
        segments = [each for each in path.split("/") if not re.search(r"^\.\.\.|[*?[\\]", each)]
        start = random.randrange(len(segments) or 1)
        if run := "/".join(segments[start : start + random.randint(1, 7)]).strip():
            values["path"] = random.choice(["", "", "/"]) + run + random.choice(["", "", "/"])
    if person := NAME.findall(result.author or ""):
        values["author"] = random.choice([result.author.strip(), person[-1].upper()])
    if day := iso_time(result.time):
        values |= {end: day[: random.choice([4, 7, 10])] for end in ("from", "to")}
    return values


def _word(name, random):
    word = random.choice([name, name, random.choice(parts(name)), f"{parts(name)[0][:4]}*"])
    return word.lower() if word in ("AND", "OR", "NOT") else word


def query_of(fields):
    terms = [fields.get("words", "")]
    terms += [term_text(name, fields[name]) for name in ("path", "author") if name in fields]
    if "symbol" in fields:
        terms.append(term_text(fields.get("side") or "symbol", fields["symbol"]))
    if "from" in fields or "to" in fields:
        terms.append(f"date:{fields.get('from', '')}..{fields.get('to', '')}")
    return " ".join(terms).strip()


def random_query(snapshot, random):
    """Also what only the full app answers."""
    more = ["", "", "", "-path:tests", "sort:oldest", "case:yes", "OR is:partial", "status:added"]
    return f"{query_of(random_fields(snapshot, random))} {random.choice(more)}"


def answer(snapshot, query):
    return msgspec.to_builtins(search(snapshot, query, limit=0, excerpts=False).results)


def server_rows(snapshot, fields):
    return [
        [result["id"], [row["index"] for row in result.get("mails") or result["files"]]]
        for result in answer(snapshot, query_of(fields))
    ]


def site_rows(page, fields):
    return page.evaluate(ALL_RESULTS, fields)
