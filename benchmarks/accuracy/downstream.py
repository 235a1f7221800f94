"""`patchtrail check` on a real user of the project, judged by ty, by importing, and by g++."""

import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from benchmarks.accuracy import judging
from benchmarks.accuracy.compiler import compiles
from benchmarks.accuracy.wheels import importing

Use = tuple[str, int, str]  # a path, a line and a name

_UNDEFINED = "used when not defined"
_NO_MEMBER = re.compile(r"Module `([\w.]+)` has no member `(\w+)`")
_NO_MODULE = re.compile(r"(?:resolve imported|find) module `([\w.]+)`")
_NOT_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
_INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)', re.MULTILINE)
_NAME = re.compile(r"(?<![\w.>])[A-Za-z_]\w*(?:::\w+)*")

to_option = click.option("--to", required=True, help="The release to check against.")


@click.command("check-python")
@judging.data_argument
@click.argument("project", type=judging.FOLDER)
@click.argument("venv", type=judging.FOLDER)
@click.option("--package", "packages", multiple=True, required=True, help="A package in VENV.")
@click.option("--ty", help="The ty command. Without it, findings are only imported.")
@to_option
def python(
    data: Path, project: Path, venv: Path, packages: Sequence[str], ty: str | None, to: str
) -> None:
    """Check a copy of the Python in PROJECT. VENV holds the release given as --to."""
    with TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(project, Path(scratch, "copy")))
        report = _check(data, copy, to)
        gone = [
            each
            for each in report["findings"]
            if each["state"] in ("renamed", "removed") and each["name"].split(".")[0] in packages
        ]
        exists = importing(venv, {n for each in gone for n in (each["name"], each["current"]) if n})
        false = Counter(each["name"] for each in gone if exists.get(each["name"]))
        invalid = {each["current"] for each in gone if exists.get(each["current"]) is False}
        _list("false", false)
        _list("no such successor", Counter(invalid))
        unjudged = sum(each["name"] not in exists for each in gone)
        print(
            f"{report['checked']:,} uses, {report['unknown']:,} unknown, {len(gone):,} gone. "
            f"Of those, {false.total()} import and {unjudged} could not be judged."
        )
        if not ty:
            _list("gone", Counter(each["name"] for each in gone))
            return
        everything = list(_missing(ty, copy, venv, packages))
        before = [use for use in everything if _UNDEFINED not in use[2]]
        places = {(each["path"], each["line"], each["name"]) for each in report["findings"]}
        missed = Counter(use[2] for use in before if not _on(use, places))
        _list("missed", missed)
        print(f"ty finds {len(before)} missing names, and check {_share(missed, before)}.")
        _check(data, copy, to, "--fix")
        after = Counter(name for _, _, name in _missing(ty, copy, venv, packages))
        left = Counter({name: count for name, count in after.items() if _UNDEFINED not in name})
        _list("left", left)
        new = ", ".join(sorted(after.keys() - {name for _, _, name in everything})) or "none"
        print(f"After --fix, {_share(left, before)} resolve. Newly missing: {new}.")
        print(f"A second --fix rewrites {_check(data, copy, to, '--fix')['fixed']}.")


@click.command("check-cpp")
@judging.data_argument
@click.argument("old", type=judging.FOLDER)
@click.argument("new", type=judging.FOLDER)
@click.option("--include", type=judging.FOLDER, multiple=True, required=True, help="As of --to.")
@click.option("--was", type=judging.FOLDER, multiple=True, required=True, help="As OLD had it.")
@click.option("--namespace", "namespaces", multiple=True, help="One that OLD is `using`.")
@to_option
def cpp(
    data: Path,
    old: Path,
    new: Path,
    include: Sequence[Path],
    was: Sequence[Path],
    namespaces: Sequence[str],
    to: str,
) -> None:
    """Check the C++ in OLD, which its authors upgraded to NEW.

    The truth is each name or include that NEW spells less than half as often, that compiles
    against the --was include paths, and that does not against the --include paths.
    """
    before, after = _spellings(old), _spellings(new)
    dropped = [each for each in before if 2 * after[each] < before[each]]
    meanings = {each: [each, *(f"{n}::{each}" for n in namespaces)] for each in dropped}
    findings = [
        each
        for each in _check(data, old, to)["findings"]
        if "." not in each["name"].removesuffix(".h")
    ]
    reported = {each["name"] for each in findings if each["state"] != "deprecated"}
    asked = {name for names in meanings.values() for name in names} | reported
    then, now = compiles(was, asked), compiles(include, asked)
    changed = [s for s, names in meanings.items() if any(then[n] for n in names)]
    broken = [s for s in changed if not any(now[name] for name in meanings[s])]
    missed = Counter(
        each
        for each in broken
        if not any(
            f"{name}::".startswith(f"{found}::") for name in meanings[each] for found in reported
        )
        and not any(found.endswith(f"::{each}") for found in reported)
    )
    _list("missed", missed)
    _list("false", Counter(each["name"] for each in findings if now.get(each["name"])))
    print(
        f"The authors dropped {len(changed)} spellings, of which {len(broken)} no longer compile."
    )
    print(f"check finds {_share(missed, broken)}.")
    print(
        f"Of the {len(reported)} names that it calls gone, {sum(now[n] for n in reported)} compile."
    )


def _check(data: Path, folder: Path, to: str, *options: str) -> dict[str, Any]:
    command = [sys.executable, "-m", "patchtrail", "--data", str(data), "check", ".", "--json"]
    done = subprocess.run([*command, "--to", to, *options], cwd=folder, stdout=subprocess.PIPE)
    return dict(json.loads(done.stdout))


def _missing(ty: str, folder: Path, venv: Path, packages: Sequence[str]) -> Iterator[Use]:
    """The modules and members of modules that ty misses, and names that nothing defines.

    Attributes of objects are left out: ty cannot see those that are made at run time.
    """
    command = [ty, "check", ".", "--python", str(venv), "--output-format", "gitlab"]
    for each in json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE).stdout):
        text, place = each["description"], each["location"]
        found = _NO_MEMBER.search(text) or _NO_MODULE.search(text)
        name = ".".join(found.groups()) if found else ""
        if name.partition(".")[0] in packages or _UNDEFINED in text:
            yield place["path"], place["positions"]["begin"]["line"], name or text


def _on(use: Use, places: set[Use]) -> bool:
    """Whether that line has a finding with the same last name. ty names a module by its file."""
    leaf = use[2].rpartition(".")[2]
    return any(place[:2] == use[:2] and leaf in place[2].split(".") for place in places)


def _spellings(folder: Path) -> Counter[str]:
    found: Counter[str] = Counter()
    for file in (each for each in folder.rglob("*") if each.suffix in (".h", ".cc", ".cu")):
        text = file.read_text(errors="replace")
        found.update(_INCLUDE.findall(text))
        found.update(_NAME.findall(_NOT_CODE.sub(" ", _INCLUDE.sub("", text))))
    return found


def _list(grade: str, names: Counter[str]) -> None:
    for name, count in names.most_common():
        print(f"{grade:<8}{name} ({count})")


def _share(missed: Counter[str], everything: Sequence[object]) -> str:
    count = len(everything) - missed.total()
    return f"{count} ({count / (len(everything) or 1):.1%})"
