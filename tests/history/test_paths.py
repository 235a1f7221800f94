from indexer.history.history import history
from tests.history.sources import callers, function, kinds, module, steps

LICENCE = "".join(f"# Line {n} of the licence that every file here carries.\n" for n in range(16))


def package(root):
    return {f"{root}/{name}.py": module(name) for name in ("__init__", "alpha", "beta")}


def move(repo, old, new, message="Move"):
    return repo.commit(message, dict.fromkeys(package(old)) | package(new))


def test_a_moved_directory_is_one_move_seen_from_either_end(repo, index):
    repo.commit("Add", package("python/pkg/tir"))
    move(repo, "python/pkg/tir", "python/pkg/tirx", "Move (#5)")
    snapshot = index()
    life = [("added", "python/pkg/tir", None), ("moved", "python/pkg/tir", "python/pkg/tirx")]

    old = history(snapshot, "python/pkg/tir/")

    assert steps(old) == steps(history(snapshot, "pkg/tirx")) == life
    assert (old.events[-1].support, old.events[-1].unit, old.events[-1].pr) == (3, "file", 5)
    assert history(snapshot, "pkg.tir").current == "pkg.tirx"
    assert history(snapshot, "pkg.tir.alpha").current == "pkg.tirx.alpha"
    assert history(snapshot, "pkg.tir.NeverSpelled").current == "pkg.tirx"


def test_a_file_is_followed_through_edits_and_renames_to_its_removal(repo, index):
    repo.commit("Add", {"src/a.py": module("a")})
    repo.commit("Edit", {"src/a.py": module("a") + "x = 1\n"})
    repo.commit("Rename", {"src/a.py": None, "src/b.py": module("a")})
    repo.commit("Delete", {"src/b.py": None})

    found = history(index(), "a.py")

    assert [event.event for event in found.events] == ["added", "changed", "renamed", "removed"]
    assert (found.kind, found.name, found.current) == ("path", "src/a.py", None)


def test_a_directory_that_keeps_files_has_not_moved(repo, index):
    repo.commit("Add", package("src/old") | {"src/old/stays.py": module("stays")})
    move(repo, "src/old", "src/new")

    found = history(index(), "src/old")

    assert kinds(found) == ["added"]
    assert found.events[-1].note == "some of its files moved to src/new"


def test_a_shared_licence_header_is_no_rename(repo, index):
    repo.commit("Add", {"lib/passes.py": LICENCE + "import the_passes\n"})
    repo.commit("Swap", {"lib/passes.py": None, "tests/scope.py": LICENCE + "check(the_scope)\n"})
    assert "R" in repo.git("show", "-M", "--name-status", "--format=", "main")[0]

    assert kinds(history(index(), "lib/passes.py")) == ["added", "removed"]


def test_a_late_index_does_not_take_one_deletion_for_a_directorys(repo, index):
    repo.commit("Add", package("src/kept"))
    deletion = repo.commit("Delete one", {"src/kept/beta.py": None})

    assert kinds(history(index([repo.mail(deletion)]), "src/kept")) == []


def test_a_move_that_only_a_diffstat_shows_is_likely(repo, index):
    added = repo.commit("Add", package("src/old"))
    moved = move(repo, "src/old", "src/new")

    last = history(index([repo.mail(added), repo.push(added, moved)]), "src/old").events[-1]

    assert (last.event, last.to) == ("moved", "src/new")


def test_a_function_that_took_a_modules_name_has_not_moved(repo, index):
    repo.commit("Add", {"pkg/build.py": module("build") + function("build")})
    text = module("build") + function("build")
    repo.commit("Rename", {"pkg/build.py": None, "pkg/driver.py": text})
    repo.commit("Call", {"app.py": callers("pkg.build")})

    found = history(index(), "pkg.build")

    assert (found.kind, found.has_ended) == ("symbol", False)
