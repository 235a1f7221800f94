"""How often `patchtrail history` is right, by judges that share no code with it."""

import click

from benchmarks.accuracy.compiler import compiler
from benchmarks.accuracy.methods import methods
from benchmarks.accuracy.upgrades import upgrades
from benchmarks.accuracy.wheels import wheels

main = click.Group(help=__doc__, commands=[wheels, compiler, upgrades, methods])

if __name__ == "__main__":
    main()
