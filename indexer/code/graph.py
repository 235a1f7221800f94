"""The commits of a repository, and their ancestry."""

from collections.abc import Container, Iterable

from msgspec import Struct

from indexer.code.git import Repository

_LATEST_TIME = 10**11 - 1  # in the year 5138; a later one is no date to Python


class Node(Struct, frozen=True, gc=False):
    parents: tuple[str, ...]
    committed: int
    generation: int  # one above its parents'
    latest: int  # the latest commit time among it and its ancestors


Graph = dict[str, Node]


def read_graph(repository: Repository, tips: Iterable[str]) -> Graph:
    """The commits that some tips lead to, by id, parents first. Raises `GitFailed`."""
    graph: Graph = {}
    command = ["rev-list", "--timestamp", "--parents", "--topo-order", "--reverse", "--stdin"]
    for line in repository.lines(command, tips):
        time, commit, *ids = line.split()
        parents = [graph[each] for each in ids]
        committed = min(int(time), _LATEST_TIME)
        generation = 1 + max((parent.generation for parent in parents), default=0)
        latest = max([committed, *(parent.latest for parent in parents)])
        graph[commit] = Node(tuple(ids), committed, generation, latest)
    return graph


def ancestry(graph: Graph, tip: str, without: Container[str] = ()) -> set[str]:
    """A commit and its ancestors, as far as they are reached without passing those left out."""
    found, waiting = set(), [tip]
    while waiting:
        commit = waiting.pop()
        if commit not in found and commit not in without:
            found.add(commit)
            waiting += graph[commit].parents
    return found
