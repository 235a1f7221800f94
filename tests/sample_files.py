"""The files of Loom, the demo's made-up project, as they were first written."""

ARRAY = '''"""Arrays that live on a device."""

from loom.runtime.device import check_device


class NDArray:
    """A block of numbers with a shape."""

    def __init__(self, data, device="cpu"):
        self.data = list(data)
        self.device = device

    def copy_to(self, device):
        return NDArray(self.data, device)

    def aslist(self):
        return self.data[:]


def array(data, device="cpu"):
    check_device(device)
    return NDArray(data, device)
'''
MACHINE = """#include <loom/loom_vm/machine.h>
#include <loom/support/logging.h>

namespace loom {
namespace loom_vm {

void Machine::Run(const Program& program) {
  ICHECK(!program.empty()) << "nothing to run";
  for (const Step& step : program) {
    ICHECK(step.arity <= kMaxArity);
    Integer count = step.GetAttr<Integer>("count");
    Dispatch(step, count);
  }
}

LOOM_REGISTER_GLOBAL("vm.builtin.run").set_body(RunProgram);

}  // namespace loom_vm
}  // namespace loom
"""
MACHINE_HEADER = """#pragma once

#include <loom/ir/program.h>
#include <loom/support/registry.h>

namespace loom {
namespace loom_vm {

constexpr int kMaxArity = 8;

class Machine {
 public:
  void Run(const Program& program);

 private:
  void Dispatch(const Step& step, Integer count);
};

void RunProgram();

}  // namespace loom_vm
}  // namespace loom
"""
LOGGING = """#pragma once

// Stops the program if a condition is false.
#define ICHECK(condition) \\
  if (!(condition)) ::loom::Fatal(__FILE__, __LINE__)

namespace loom {

struct Fatal {
  Fatal(const char* file, int line);
  Fatal& operator<<(const char* message);
};

}  // namespace loom
"""
INTEGER = """#pragma once

#include <stdint.h>

namespace loom {

struct IntImm {
  int64_t value;
};

class Integer : public IntImm {
 public:
  explicit Integer(int value);
};

class IntegerSet {
 public:
  bool Contains(int value) const;
};

}  // namespace loom
"""
CACHE = """#include <loom/support/logging.h>

namespace loom {
namespace loom_vm {

class PagedKVCache {
 public:
  void Reserve(int pages) {
    ICHECK(pages > 0);
    pages_ += pages;
  }

 private:
  int pages_ = 0;
  int page_size_ = 16;
};

}  // namespace loom_vm
}  // namespace loom
"""
TEST = """import loom


def test_copy():
    a = loom.nd.array([1, 2, 3])
    b = a.copy_to("gpu")
    assert isinstance(b, loom.nd.NDArray)


def test_empty():
    assert loom.nd.array([]).data == []
"""
GUIDE = """# Quick start

Make an array and run a program on it:

    x = loom.nd.array([1.0, 2.0])
    y = loom.nd.array([3.0, 4.0])
    loom.run(program, x, y)
"""
PAGE = """<html><body><div class="title">loom::{space}::Machine Class Reference</div>
<div class="line"><span class="n">step</span>.<a href="#a{hash}">GetAttr</a>&lt;{kind}&gt;()</div>
<p>Runs a program, one step after another.</p>
</body></html>
"""
CMAKE = """cmake_minimum_required(VERSION 3.18)
project(loom CXX)

file(GLOB VM_SOURCES src/loom_vm/*.cc)
add_library(loom_runtime SHARED ${VM_SOURCES})
"""
TABLE = """namespace loom {{

static const int kTable{n}[] = {{
    {n}01, {n}02, {n}03,
    {n}11, {n}12, {n}13,
}};

}}  // namespace loom
"""
PROGRAM = """#pragma once

#include <loom/ir/expr.h>

namespace loom {

struct Step {
  int arity;
  template <typename T>
  T GetAttr(const char* key) const;
};

struct Program {
  const Step* begin() const;
  const Step* end() const;
  bool empty() const;
};

}  // namespace loom
"""
REGISTRY = """#pragma once

namespace loom {

struct Registry {
  explicit Registry(const char* name);
  Registry& set_body(void (*body)());
  static Registry* Get(const char* name);
};

}  // namespace loom

#define LOOM_REGISTER_GLOBAL(name) static ::loom::Registry entry = ::loom::Registry(name)
"""
PACKAGE = """\"""Loom, a made-up library.\"""

from loom import nd, runtime
"""
DEVICE = """def check_device(device):
    if device not in ("cpu", "gpu"):
        raise ValueError(f"Unknown device {device}")
"""
RUNTIME = "from loom.runtime.device import check_device\n"
ASLIST = "    def aslist(self):\n        return self.data[:]\n"
TOLIST = """    def tolist(self):
        return self.data[:]

    def aslist(self):
        \"""The numbers as a list.

        .. deprecated:: 0.4
            Use `tolist` instead.
        \"""
        return self.tolist()
"""
TRACING = """def enable_tracing(level=1):
    \"""Print each step as it runs.\"""
    print("tracing at level", level)
"""

# The rest of the first release.
TOOLKIT = {
    "python/loom/__init__.py": PACKAGE
    + "from loom.driver import build\nfrom loom.registry import get_global_func, register_func\n",
    "python/loom/driver.py": """from loom.runtime.module import Module


def build(steps, target="cpu", target_host=None):
    \"""Compile steps into a module.\"""
    return Module(steps, target_host or target)
""",
    "python/loom/registry.py": """_functions = {}


def register_func(name):
    return lambda function: _functions.setdefault(name, function)


def get_global_func(name):
    if name not in _functions:
        raise ValueError(f"Cannot find global function {name}")
    return _functions[name]
""",
    "python/loom/runtime/__init__.py": RUNTIME
    + "from loom.runtime.module import Module\nfrom loom.runtime.tracing import enable_tracing\n",
    "python/loom/runtime/module.py": """from loom.registry import register_func

_loaded = []


class Module:
    \"""Compiled steps.\"""

    def __init__(self, steps, target):
        self.steps = steps
        self.target = target
        _loaded.append(self)

    def save(self, path):
        \"""Write the steps to a file, one to a line.\"""
        with open(path, "w") as file:
            for step in self.steps:
                print(step, file=file)


@register_func("runtime.clear_modules")
def _forget_modules():
    count = len(_loaded)
    _loaded.clear()
    return count
""",
    "python/loom/runtime/tracing.py": TRACING,
    "python/loom/contrib/__init__.py": '"""Helpers around the library."""\n',
    "python/loom/contrib/timer.py": """import time


def measure(function):
    \"""The seconds that one call takes.\"""
    start = time.perf_counter()
    function()
    return time.perf_counter() - start
""",
    "python/loom/contrib/report.py": """def table(rows):
    \"""Names and times, one pair to a line.\"""
    return "\\n".join(f"{name}: {seconds:.3f}" for name, seconds in rows)
""",
    "include/loom/loom.h": """#pragma once

#include <loom/ir/expr.h>
#include <loom/runtime/buffer.h>
#include <loom/support/logging.h>
#include <loom/support/registry.h>
""",
    "include/loom/runtime/buffer.h": """#pragma once

namespace loom {
namespace runtime {

// A block of memory on a device.
template <typename T>
class Buffer {
 public:
  int size() const { return size_; }
  T* data() { return data_; }

 private:
  T* data_ = nullptr;
  int size_ = 0;
};

}  // namespace runtime
}  // namespace loom
""",
    "src/runtime/copy.cc": """#include <loom/runtime/buffer.h>

void Fill(loom::runtime::Buffer<float>& target, float value) {
  for (int i = 0; i < target.size(); ++i) target.data()[i] = value;
}
""",
    "tests/test_modules.py": """import loom
from loom.contrib import timer


def test_write(tmp_path):
    module = loom.build(["add"], target_host="cpu")
    module.save(tmp_path / "steps")
    assert loom.get_global_func("runtime.clear_modules")() == 1


def test_timing():
    assert timer.measure(lambda: loom.build([])) >= 0
""",
}
