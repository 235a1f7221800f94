"""Made-up source files, and a short form of a history to compare with."""


def function(name):
    return f"def {name}(size):\n    block = allocate(size)\n    return block\n"


def callers(name, count=3, first=0):
    return "".join(f"result{n} = {name}({n}, 'call')\n" for n in range(first, first + count))


def module(seed):
    """Enough lines of its own for git to follow it, and to take it for no other."""
    return "".join(f"{seed}_setting_{n} = '{seed * 3}'\n" for n in range(12))


def steps(history):
    return [(event.event, event.name, event.to) for event in history.turning_points]


def kinds(history):
    return [event.event for event in history.turning_points]
