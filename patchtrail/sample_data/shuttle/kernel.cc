// Run a program over some memory. Made up, and written against Loom v0.1.0.
#include <loom/loom_vm/machine.h>
#include <loom/runtime/buffer.h>
#include <loom/support/logging.h>

namespace shuttle {

void Launch(const loom::Program& program, loom::runtime::Buffer<float>& weights) {
  ICHECK(weights.size() > 0) << "no weights";
  loom::Integer repeats(2);
  loom::loom_vm::Machine machine;
  for (int i = 0; i < repeats.value; ++i) machine.Run(program);
}

}  // namespace shuttle
