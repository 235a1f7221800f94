"""A name that went, and came back only in part. What replaced it is still the one to write."""

from indexer.code.resolve import followed, names_of, scoped
from indexer.code.resolve.names import Namespace, Symbol
from indexer.history.symbols.cautions import Absence
from indexer.history.symbols.fate import Fate, Tracer
from indexer.history.symbols.proposals import EARLIER_COMMITS


def replacement(tracer: Tracer, fate: Fate, gap: Absence | None) -> Fate | None:
    """The fate that a name would have had if it had not come back.

    None unless it is back as a mere alias of its successor, or in only some forms of a template.
    An alias under the same last name counts only after `gap`, a release that lacked it.
    """
    tree, name, found = fate.tree, fate.current or fate.name, fate.found
    if not isinstance(found, Symbol) or name.namespace not in (Namespace.PYTHON, Namespace.CPP):
        return None
    real = followed(found)
    is_partial = name.namespace is Namespace.CPP and scoped.is_only_in_some_forms(tree, name)
    if not is_partial and real.key.leaf == name.leaf:
        return _as_borrowed(tracer, fate, real, gap.fate) if gap else None
    for commit in tracer.commits.losing(name.leaf, tree, EARLIER_COMMITS):
        then = tracer.fate(tree.codebase.tree(commit.id), name)
        now = tracer.fate(tree, then.current) if then and then.current else None
        if not (then and now and isinstance(now.found, Symbol)):
            continue
        is_other = (now.current or now.name).leaf != name.leaf
        if is_other and (is_partial or real.is_same(followed(now.found))):
            return Fate(name, tree, "renamed", then.steps + now.steps, now.found)
    return None


def _as_borrowed(tracer: Tracer, fate: Fate, real: Symbol, then: Fate) -> Fate | None:
    """The same, for a name that is back as an import of what it had become `then`."""
    now = tracer.fate(fate.tree, then.current) if then.current else None
    if not (now and isinstance(now.found, Symbol) and real.is_same(followed(now.found))):
        return None
    if fate.name in (now.current, *names_of(real)):
        return None
    return Fate(fate.name, fate.tree, "renamed", then.steps + now.steps, now.found)
