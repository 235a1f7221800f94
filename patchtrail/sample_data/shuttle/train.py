"""Build a model and time it. Made up, and written against Loom v0.1.0."""

import os

import loom
from loom.contrib import timer
from loom.runtime import Module


def weights() -> loom.nd.NDArray:
    return loom.nd.array([0.5, 1.5])


def export(module: Module, path: str) -> None:
    module.save(path)


def main() -> None:
    loom.runtime.enable_tracing()
    module = loom.build(["add", "scale"], target_host="cpu")
    export(module, os.devnull)
    print(loom.nd.NDArray([1, 2]).aslist(), timer.measure(weights))
    loom.get_global_func("runtime.clear_modules")()


if __name__ == "__main__":
    main()
