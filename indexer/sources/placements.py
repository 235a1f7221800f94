"""Place each commit: in its first release, backports counted, and on the default branch."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from indexer.code.graph import Graph, ancestry
from indexer.code.mirror import BRANCHES, Mirror
from indexer.errors import StoreError
from indexer.parse.forms.clone import encode_placement, read_placement
from indexer.parse.records import Placement
from indexer.sources.backports import find_originals, find_reverts
from indexer.store.copies import Copy, Form, Origin
from indexer.store.store import Store


class CommitPlace(Struct, frozen=True, gc=False):
    release: str | None = None
    branch: str | None = None  # the default branch, if it has the commit
    backport: str | None = None  # the commit as which the release has it, if that is another


def tips(mirror: Mirror) -> list[str]:
    """The commits whose whole history is indexed: the default branch's last, and the releases."""
    head = mirror.refs().get(BRANCHES + mirror.default_branch)
    return [*filter(None, [head]), *mirror.releases().values()]


def find_places(mirror: Mirror, graph: Graph) -> dict[str, CommitPlace]:
    """The place of each commit that `tips` leads to. The graph must hold them all.

    A release dates from its commit, because tags are sometimes made long afterwards. Version
    numbers only break ties: a fix to an old series can come out after a newer series.
    """
    releases = mirror.releases()
    order = sorted(releases, key=lambda tag: graph[releases[tag]].latest)
    first: dict[str, int] = {}  # a commit's release, as its number in that order
    for number, tag in enumerate(order):
        first |= dict.fromkeys(ancestry(graph, releases[tag], without=first), number)
    head = mirror.refs().get(BRANCHES + mirror.default_branch)
    trunk = ancestry(graph, head) if head else set()
    backports = _earlier_backports(mirror, graph, trunk, first)
    first |= {original: first[copy] for original, copy in backports.items()}
    return {
        commit: CommitPlace(
            order[first[commit]] if commit in first else None,
            mirror.default_branch if commit in trunk else None,
            backports.get(commit),
        )
        for commit in graph
        if commit in first or commit in trunk
    }


def _earlier_backports(
    mirror: Mirror, graph: Graph, trunk: set[str], first: dict[str, int]
) -> dict[str, str]:
    """For each commit of the trunk that a copy of it took into an earlier release, that copy."""
    copies = sorted(first.keys() - trunk, key=lambda copy: (first[copy], copy))
    originals = find_originals(mirror, copies, [commit for commit in graph if commit in trunk])
    reverts = find_reverts(mirror, copies)

    def was_undone(copy: str) -> bool:
        revert = reverts.get(copy)
        return revert is not None and first[revert] == first[copy] and not was_undone(revert)

    found: dict[str, str] = {}
    for copy in copies:
        later = (id for id in originals.get(copy, ()) if id not in first or first[id] > first[copy])
        if (original := next(later, None)) and not was_undone(copy):
            found.setdefault(original, copy)
    return found


def store_places(store: Store, mirror: Mirror, graph: Graph) -> dict[str, CommitPlace]:
    """Store each place that is not the stored one, all or none of them, and return every place."""
    places = find_places(mirror, graph)
    stored: dict[str, CommitPlace] = {}
    serial = 0
    for placement in sorted(_stored(store, mirror.repo), key=lambda p: p.precedence, reverse=True):
        place = CommitPlace(placement.tag, placement.branch)
        stored |= dict.fromkeys(placement.commits, place)
        stored |= {id: replace(place, backport=copy) for id, copy in placement.backports.items()}
        serial = max(serial, placement.serial)
    # By the clock, so that the later of two folders' placements holds when their bundles meet.
    serial = max(serial + 1, int(time.time()))
    moved = defaultdict(list)
    for commit in sorted(places.keys() | stored.keys()):
        place = places.get(commit, CommitPlace())
        if place != stored.get(commit):
            moved[place.release, place.branch].append(commit)
    releases = mirror.releases()
    with store.transaction():
        for (tag, branch), commits in moved.items():
            tagged = graph[releases[tag]].latest if tag else 0
            copies = {
                id: copy for id in commits if (copy := places.get(id, CommitPlace()).backport)
            }
            placement = Placement(mirror.repo, tag, tagged, tuple(commits), branch, copies, serial)
            store.add(Copy.of(Form.RELEASE, encode_placement(placement)), Origin())
    return places


def _stored(store: Store, repo: str) -> Iterator[Placement]:
    for number, form, _ in store.origins_until(store.position()):
        if form is Form.RELEASE:
            with suppress(StoreError):  # what a damaged one said is then stored anew
                placement = read_placement(store.read(number).data)
                if placement and placement.repo == repo:
                    yield placement
