"""Check outlines against independent readers, and time them over a repository's history.

    python -m benchmarks.outlines accuracy REPOSITORY_OR_FOLDER [--files 1000] [--seed 1]
    python -m benchmarks.outlines speed REPOSITORY

Python is judged by the standard library's `ast`; C++ and Java by Universal Ctags, which must be
installed. Ctags makes mistakes too, so read the differences that `--show` lists.
"""

import ast
import json
import random
import re
import resource
import subprocess
import tempfile
import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from indexer.code.languages import language_of, outline
from indexer.code.outline import Language, Outline, SymbolKind

Names = set[tuple[str, int]]
"""Whole names, each with the line that holds it."""

_NOT_THE_LIBRARY = re.compile(r"(^|/)(tests?|docs|apps|3rdparty)/")
_CTAGS = {
    Language.CPP: ["--language-force=C++", "--kinds-C++=cefgmpstuvx"],
    Language.JAVA: ["--language-force=Java", "--kinds-Java=acefgim"],
}


def versions(repository: Path) -> list[tuple[str, str]]:
    """Return the blob id and path of each version of each source file, oldest first."""
    options = "--reverse --first-parent -m --raw --no-abbrev --no-renames --format="
    log = subprocess.check_output(["git", "-C", repository, "log", *options.split()], text=True)
    changes = (line.split("\t") for line in log.splitlines() if line.startswith(":"))
    paths = {fields.split()[3]: path for fields, path in changes if language_of(path)}
    return [(blob, path) for blob, path in paths.items() if blob.strip("0")]


def contents(repository: Path, blobs: Iterable[tuple[str, str]]) -> Iterator[tuple[str, bytes]]:
    command = ["git", "-C", str(repository), "cat-file", "--batch"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as git:
        assert git.stdin and git.stdout
        for blob, path in blobs:
            git.stdin.write(f"{blob}\n".encode())
            git.stdin.flush()
            size = int(git.stdout.readline().split()[2])
            yield f"{blob[:10]}:{path}", git.stdout.read(size + 1)[:-1]


def by_ast(data: bytes) -> Names | None:
    """Return the names that a module and its classes bind, or None if it is not Python 3."""
    names: Names = set()

    def bind(target: ast.AST, prefix: str, owner: str = "") -> None:
        if isinstance(target, ast.Tuple | ast.List):
            for each in target.elts:
                bind(each, prefix, owner)
        elif isinstance(target, ast.Starred):
            bind(target.value, prefix, owner)
        elif isinstance(target, ast.Name) and not owner and prefix + target.id != "__all__":
            names.add((prefix + target.id, target.lineno))
        elif isinstance(target, ast.Attribute) and target.attr not in attributes:
            if ast.unparse(target.value) != owner:
                return
            attributes.add(target.attr)
            names.add((prefix + target.attr, target.lineno))

    def visit(node: ast.AST, prefix: str, owner: str = "") -> None:
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            if owner:
                return
            names.add((prefix + node.name, node.lineno))
            if isinstance(node, ast.ClassDef):
                prefix += f"{node.name}."
            elif prefix and node.name in ("__init__", "__post_init__"):
                owner = next((a.arg for a in node.args.posonlyargs + node.args.args), "?")
                attributes.clear()
            else:
                return
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.For):
            if not (owner and isinstance(node, ast.For)):
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    bind(target, prefix, owner)
        elif isinstance(node, ast.Import | ast.ImportFrom) and not prefix:
            if getattr(node, "module", "") != "__future__":
                names.update((a.asname or a.name.split(".")[0], a.lineno) for a in node.names)
        elif isinstance(node, ast.Delete) and not owner:
            gone = {prefix + each.id for each in node.targets if isinstance(each, ast.Name)}
            names.difference_update(
                [each for each in names if each[0] in gone or each[0].split(".")[0] in gone]
            )
        elif isinstance(node, ast.If) and not owner:
            test = ast.unparse(node.test)
            if re.fullmatch(r"(\w+\.)?TYPE_CHECKING|__name__ == '__main__'", test):
                children = list(node.orelse)
        for child in children:
            if not isinstance(child, ast.expr):
                visit(child, prefix, owner)

    attributes: set[str] = set()
    try:
        with warnings.catch_warnings(action="ignore"):
            visit(ast.parse(data), "")
    except (SyntaxError, ValueError):
        return None
    return names


def by_ctags(language: Language, data: bytes) -> Names:
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        command = ["ctags", "--output-format=json", "--fields=+ne", *_CTAGS[language], file.name]
        output = subprocess.run(command, capture_output=True, check=True).stdout
    package = re.search(rb"^package ([\w.]+)", data, re.M) if language == Language.JAVA else None
    separator = "." if language == Language.JAVA else "::"
    names: Names = set()
    tags = [json.loads(line) for line in output.splitlines()]
    # Ctags lists what is local to a function, and takes the calls of macros for declarations.
    bodies = [range(t["line"] + 1, t.get("end", 0) + 1) for t in tags if t["kind"] == "function"]
    lines = data.split(b"\n")
    for tag in tags:
        name, line = tag["name"], lines[tag["line"] - 1].lstrip()
        is_call = line.startswith(b".") or re.match(rb"(TEST|[A-Z]+_[A-Z0-9_]+)\(", line)
        if is_call or name.startswith("__anon") or any(tag["line"] in body for body in bodies):
            continue
        parts = [package[1].decode()] if package else []
        parts += [*tag.get("scope", "").split(separator), name]
        whole = separator.join(each for each in parts if each and "__anon" not in each)
        names.add((whole.replace(" ", ""), tag["line"]))
    return names


def ours(found: Outline, language: Language) -> Names:
    names = {
        (each.name.replace(" ", ""), each.line)
        for each in found.definitions
        if each.kind not in (SymbolKind.REGISTERED, SymbolKind.MACRO)
    }
    if language == Language.PYTHON:
        names |= {(each.name, each.line) for each in found.imports}
    return names


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("source", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--files", default=1000, help="How many versions to draw.")
@click.option("--seed", default=1)
@click.option("--show", is_flag=True, help="List the differences.")
def accuracy(source: Path, files: int, seed: int, show: bool) -> None:
    """Compare names and lines on random versions from a git repository, or files of a folder."""
    draw = random.Random(seed)
    if (source / "HEAD").exists() or (source / ".git").exists():
        blobs = versions(source)
        sample = contents(source, draw.sample(blobs, min(files, len(blobs))))
    else:
        paths = sorted(path for path in source.rglob("*") if language_of(path.name))
        paths = draw.sample(paths, min(files, len(paths)))
        sample = ((str(path), path.read_bytes()) for path in paths if path.is_file())
    totals: dict[Language, Counter[str]] = defaultdict(Counter)
    for label, data in sample:
        language = language_of(label)
        assert language
        found = outline(language, data)
        theirs = by_ast(data) if language == Language.PYTHON else by_ctags(language, data)
        if theirs is None:
            continue
        mine = ours(found, language)
        totals[language].update(
            files=1,
            broken=int(bool(found.broken)),
            both=len(mine & theirs),
            only_ours=len(mine - theirs),
            only_theirs=len(theirs - mine),
        )
        if show and (mine != theirs or found.broken):
            print(
                label, found.broken, "+", sorted(mine - theirs)[:4], "-", sorted(theirs - mine)[:4]
            )
    for language, total in totals.items():
        print(language, dict(total))


@main.command()
@click.argument("repository", type=click.Path(exists=True, file_okay=False, path_type=Path))
def speed(repository: Path) -> None:
    """Outline every version outside tests, docs, apps and 3rdparty, in the order of history."""
    blobs = [each for each in versions(repository) if not _NOT_THE_LIBRARY.search(each[1])]
    totals: dict[Language, Counter[str]] = defaultdict(Counter)
    for label, data in contents(repository, blobs):
        language = language_of(label)
        assert language
        start = time.process_time_ns()
        found = outline(language, data)
        spent = time.process_time_ns() - start
        totals[language].update(
            files=1, size=len(data), spent=spent, broken=int(bool(found.broken))
        )
    for language, total in totals.items():
        print(
            f"{language}: {total['files']:,} versions, {total['size'] / 1e6:,.0f} MB,",
            f"{total['spent'] / 1e9:.1f} s of CPU, {total['broken']:,} with a broken part",
        )
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main()
