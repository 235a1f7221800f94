"""A name as code writes it, and what looking it up can give."""

from enum import Enum, IntEnum, StrEnum

from msgspec import Struct

from indexer.code.outline import Definition, SymbolKind
from indexer.code.symbols import HEADER_SUFFIXES, Key, is_installed, key_of, split
from indexer.code.tree import Tree


class Namespace(StrEnum):
    """The rules by which a name is looked up."""

    PYTHON = "python"
    CPP = "cpp"
    JAVA = "java"
    REGISTERED = "registered"
    INCLUDE = "include"


_SEPARATORS = {Namespace.CPP: "::", Namespace.INCLUDE: "/"}


class Name(Struct, frozen=True):
    """A whole name: `tvm.nd.array`, `tvm::runtime::Tensor`, `tvm/runtime/tensor.h`."""

    text: str
    namespace: Namespace
    overload: str = ""  # parameter types, as in `(Calendar, int)`

    def __str__(self) -> str:
        return self.text + self.overload

    @property
    def separator(self) -> str:
        return _SEPARATORS.get(self.namespace, ".")

    @property
    def parts(self) -> list[str]:
        return self.text.split("/") if self.namespace is Namespace.INCLUDE else split(self.text)

    @property
    def leaf(self) -> str:
        return self.parts[-1]

    @property
    def scope(self) -> "Name":
        """The name without its last part."""
        return self.of(*self.parts[:-1])

    def of(self, *parts: str) -> "Name":
        """Another name under the same rules."""
        return Name(self.separator.join(filter(None, parts)), self.namespace)


class Reach(IntEnum):
    """Who can use a C++ symbol."""

    FILE = 0  # no header has it
    PROJECT = 1  # a header outside the `include` directory has it
    USERS = 2  # an installed header has it


class Symbol(Struct, frozen=True):
    """A definition in a tree, which may be that of a submodule."""

    tree: Tree
    path: str
    definition: Definition
    is_opaque: bool = False  # only an import of it was found, and not what that brings

    @classmethod
    def at(cls, tree: Tree, key: Key) -> "Symbol | None":
        file = tree.source(key.path)
        found = (
            cls(tree, key.path, each) for each in (file.by_name.get(key.name, ()) if file else ())
        )
        return next((symbol for symbol in found if symbol.key == key), None)

    @property
    def key(self) -> Key:
        return key_of(self.path, self.definition)

    @property
    def kind(self) -> SymbolKind:
        return self.definition.kind

    @property
    def text(self) -> str:
        """Its lines, with decorators and documentation."""
        file = self.tree.source(self.path)
        return file.text(self.definition.first, self.definition.last) if file else ""

    @property
    def reach(self) -> Reach:
        if is_installed(self.path):
            return Reach.USERS
        return Reach.PROJECT if self.path.endswith(HEADER_SUFFIXES) else Reach.FILE

    def is_same(self, other: object) -> bool:
        return isinstance(other, Symbol) and (other.tree.repo, other.key) == (
            self.tree.repo,
            self.key,
        )


class Reason(Enum):
    MISSING = "nothing there defines it"
    RUN_TIME = "its scope makes names at run time"
    OUTSIDE = "it belongs to code that is not mirrored"
    UNPARSED = "a file that may define it did not parse"


class Absent(Struct, frozen=True):
    """No definition was found. Only `Reason.MISSING` proves that the name does not exist."""

    reason: Reason
    scope: Symbol | None = None  # the last thing that was found on the way
    part: str = ""  # the part of the name that it lacks


Found = Symbol | Absent
