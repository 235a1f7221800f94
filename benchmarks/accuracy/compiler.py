"""C++ names and includes, judged by `g++ -fsyntax-only` on the headers of two releases."""

import re
import subprocess
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import click

from benchmarks.accuracy import judging

_NOT_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
_MACRO = re.compile(r"^#define (\w+)[( ]", re.MULTILINE)
_TOKEN = re.compile(
    r"\b(?:namespace|class|struct)\s+(?:[A-Z_]+\s+(?=\w))?(?P<scope>[\w:]+)[^;{}()=>,]*\{"
    r"|(?P<name>\b[A-Za-z]\w+)(?=\s*[(=;])|[{}()]"
)
# Probes derive from a class to name its members, so no class may be final.
_COMPILE = ["g++", "-std=c++20", "-fsyntax-only", "-w", "-Dfinal=", "-fno-diagnostics-show-caret"]


@click.command()
@judging.data_argument
@click.option("--old", type=judging.FOLDER, multiple=True, required=True, help="An include path.")
@click.option("--new", type=judging.FOLDER, multiple=True, required=True, help="An include path.")
@click.option("--count", default=200, show_default=True, help="How many names to draw.")
@judging.at_option
@judging.repo_option
@judging.seed_option
@judging.cache_option
def compiler(
    data: Path,
    old: Sequence[Path],
    new: Sequence[Path],
    count: int,
    at: str | None,
    repo: str | None,
    seed: int,
    cache: Path,
) -> None:
    """Draw names and includes from the first --old folder, and compile them against --new.

    Further folders hold the dependencies. Give the release that --new holds as --at.
    A fifth of the draw is includes.
    """

    def survey() -> dict[str, bool]:
        headers = _headers(old[0])
        guesses = {name for h in headers for name in _guesses((old[0] / h).read_text())}
        listed = compiles(old, {*headers, *guesses})
        return compiles(new, [name for name in listed if listed[name]])

    def judge(names: Collection[str]) -> dict[str, bool]:
        return judging.cached(cache, (new, sorted(names), rules), lambda: compiles(new, names))

    rules = Path(__file__).read_text()
    exists = judging.cached(cache, (old, new, rules), survey)
    print(f"{len(exists):,} names, of which {sum(not e for e in exists.values()):,} went.")
    drawn = judging.draw({n: e for n, e in exists.items() if "/" in n}, count // 5, seed)
    drawn |= judging.draw(
        {n: e for n, e in exists.items() if "/" not in n}, count - len(drawn), seed
    )
    judging.score_states(drawn, judging.ask(data, list(drawn), at, repo), judge)


def _headers(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.h"))


def _guesses(source: str) -> Iterator[str]:
    """Yield what looks declared in a header. The compiler weeds out the rest."""
    code = _NOT_CODE.sub(" ", source)
    yield from _MACRO.findall(code)
    scopes: list[str] = []  # empty for a bracket that opens no namespace or class
    for token in _TOKEN.finditer(_DIRECTIVE.sub("", code)):
        name = token["scope"] or token["name"]
        if name and scopes and all(scopes) and name != scopes[-1] and name != "operator":
            yield "::".join([*scopes, name])
        if token[0] in "})":
            del scopes[-1:]
        elif not token["name"]:
            scopes.append(token["scope"] or "")


def _probes(name: str) -> Iterator[str]:
    """Yield pieces of code, one of which compiles if the name exists. `@` is a fresh name."""
    if "/" in name:
        yield f"#if !__has_include(<{name.removeprefix('include/')}>)\n#error\n#endif"
    elif re.fullmatch(r"\w+(::\w+)*", name):
        scope, _, last = name.rpartition("::")
        yield f"namespace @ {{ using ::{name}; }}"
        yield f"namespace @ = ::{name};"
        if scope:
            yield f"struct @ : ::{scope} {{ using ::{scope}::{last}; }};"
        else:
            yield f"#ifndef {name}\n#error\n#endif"


def compiles(folders: Sequence[Path], names: Collection[str]) -> dict[str, bool]:
    """Tell whether each name exists, by one run of the compiler over every header."""
    probes = [(name, probe) for name in sorted(names) for probe in _probes(name)]
    # Each probe is a file of its own to the compiler, so an error says which one failed.
    body = [f'#line 1 "probe{n}"\n{p.replace("@", f"probe{n}")}' for n, (_, p) in enumerate(probes)]
    headers = [header for folder in folders for header in _headers(folder)]
    while True:
        source = "\n".join(
            [*(f"#include <{header}>" for header in headers), *body, '#line 1 "end"\n#error end']
        )
        command = [*_COMPILE, *(f"-I{folder}" for folder in folders), "-xc++", "-"]
        errors = subprocess.run(command, input=source, capture_output=True, text=True).stderr
        if "#error end" in errors:
            break
        # A header needs one that is not here, such as CUDA's.
        lines = re.findall(r"from <stdin>:(\d+)", errors)
        if "fatal error" not in errors or not lines:
            raise click.ClickException(f"g++ stopped early:\n{errors[-2000:]}")
        del headers[int(lines[-1]) - 1]
    failures = re.findall(r"^probe(\d+):[\d:]+ error: (.*)", errors, re.MULTILINE)
    failed = {int(n) for n, _ in failures}
    found = {name for n, (name, _) in enumerate(probes) if n not in failed}
    # A template's member cannot be named without arguments, so it is not judged.
    templated = {probes[int(n)][0] for n, text in failures if "without template arg" in text}
    return {name: name in found for name in names if name in found or name not in templated}
