"""How often `history`, `changes` and `check` are right, by judges that share no code with them."""

import click

from benchmarks.accuracy.changes import changes
from benchmarks.accuracy.compiler import compiler
from benchmarks.accuracy.downstream import cpp, python
from benchmarks.accuracy.methods import methods
from benchmarks.accuracy.upgrades import upgrades
from benchmarks.accuracy.wheels import wheels

main = click.Group(
    help=__doc__, commands=[wheels, compiler, upgrades, methods, changes, python, cpp]
)

if __name__ == "__main__":
    main()
