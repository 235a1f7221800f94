"""The outline of a source file: what it defines, imports and exports."""

from enum import StrEnum

from msgspec import Struct


class Language(StrEnum):
    PYTHON = "python"
    CPP = "cpp"
    JAVA = "java"


class SymbolKind(StrEnum):
    MODULE = "module"
    HEADER = "header"
    CLASS = "class"
    FUNCTION = "function"
    METHOD = "method"
    PROPERTY = "property"
    CONSTANT = "constant"
    ALIAS = "alias"
    MACRO = "macro"
    REGISTERED = "registered"


class Definition(Struct, frozen=True, array_like=True, gc=False):
    """One definition or declaration in a file. Lines count from 1."""

    name: str
    """With its scopes: `Pool.take`, `demo::Pool::Take`, `org.example.Pool.take`.

    A Python name leaves out its module, which depends on where the file is.
    A registered function's name is its string, and a macro has no scope. A name repeats for
    overloads, for a declaration and its definition, and for the branches of a condition.
    """
    kind: SymbolKind
    line: int
    """The line that holds the name."""
    first: int
    """The first line, counting decorators and the comment that documents it."""
    last: int
    signature: str
    """The declaration on one line, without its body: `def take(self, size=1)`."""
    body: int = 0
    """A hash of the code, without signature, documentation and layout. 0 if there is no body."""
    doc: int = 0
    """A hash of the documentation, without layout. 0 if there is none."""
    overload: str = ""
    """The parameter types of a C++ or Java function: `(Calendar, int)`."""
    target: str = ""
    """The name that an alias stands for, as written."""
    bases: tuple[str, ...] = ()
    """The bases of a class, as written but without template arguments."""
    decorators: tuple[str, ...] = ()
    """The names of decorators or annotations, without their arguments."""
    deprecated: str | None = None
    """The note that deprecates it, which may be empty. None if it is not deprecated."""
    private: bool = False
    """Whether the language hides it: `private:`, `static`, an unnamed namespace, `_name`."""


class Import(Struct, frozen=True, array_like=True, gc=False):
    """A name that a file takes from elsewhere.

    | Written | name | source | member |
    |---|---|---|---|
    | `import a.b` | `a` | `a` | |
    | `import a.b as c` | `c` | `a.b` | |
    | `from ..a import b as c` | `c` | `..a` | `b` |
    | `from a import *` | `*` | `a` | |
    | `using a::b;` in namespace `n` | `n::b` | `a` | `b` |
    | `using namespace a;` in namespace `n` | `n::*` | `a` | |
    | `enum E { ... }` or `inline namespace E` in namespace `n` | `n::*` | `n::E` | |
    | `import a.b.C;` | `C` | `a.b` | `C` |
    """

    name: str
    source: str
    member: str
    line: int
    optional: bool = False
    """Whether it stands in a `try` or an `if`, so that it may not take place."""


class Outline(Struct, frozen=True, array_like=True, gc=False):
    """What one version of a file defines, in the order of its lines."""

    definitions: tuple[Definition, ...] = ()
    imports: tuple[Import, ...] = ()
    includes: tuple[str, ...] = ()
    """The headers that a C++ file includes, as written between the quotes or brackets."""
    exports: tuple[str, ...] | None = None
    """Python's `__all__`, if the file spells it out."""
    dynamic: bool = False
    """Whether the module makes names at run time, so that a missing name may still exist."""
    broken: tuple[tuple[int, int], ...] = ()
    """The first and last line of each part that did not parse, where definitions may hide."""
