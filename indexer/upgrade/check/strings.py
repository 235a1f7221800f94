"""Functions that code reaches by a registered string, as in `get_global_func("runtime.Load")`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from indexer.code.languages.text import is_name, registers
from indexer.code.resolve.names import Name, Namespace
from indexer.upgrade.check.judge import Judge
from indexer.upgrade.check.sources import TextEdit, UserFile
from indexer.upgrade.check.tally import Tally

_LOOKS_UP = re.compile(r"global|packed|extern|registry::get", re.I)


class StringArgument(NamedTuple):
    """A plain string that is the first argument of a call."""

    source: UserFile
    start: int  # after the quote
    text: str
    callee: str
    is_own_callee: bool  # the user's code defines a function of that name


def is_candidate(callee: str, text: str) -> bool:
    """Whether a string may name a registered function. A plain word is more often another's."""
    looks_up = _LOOKS_UP.search(callee) and ("." in text or "global" in callee.lower())
    return bool(looks_up or registers(_leaf(callee))) and is_name(text)


def check_strings(judge: Judge, tally: Tally, strings: Iterable[StringArgument]) -> None:
    """Judge the strings given to the project's functions, except those that the user registers."""
    strings = list(strings)
    own = {each.text for each in strings if registers(_leaf(each.callee))}
    for source, start, text, callee, is_own_callee in strings:
        if text in own or is_own_callee or not any(judge.keys(_leaf(callee))):
            continue
        verdict = judge.verdict(Name(text, Namespace.REGISTERED))
        tally.report.checked += 1
        tally.add(source, start, verdict, verdict.is_sure)
        if verdict.is_sure and verdict.current:
            tally.edit(source, [TextEdit(start, start + len(text), verdict.current)])


def _leaf(callee: str) -> str:
    return re.split(r"\.|::", callee)[-1]
