"""In each made-up line, the name in question stands between « and »."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.terms.definitions import defines

DEFINITIONS = r"""
def «scale»(x):
    async def «fetch»(self):
class «Pool»(Base):
«LIMIT» = 4
«limit»: int = 4
@register_global_func("«demo.pool.make»", override=True)
#define «DEMO_CHECK»(x) \
class DEMO_DLL «Pool» : public Base {
template <typename T> struct «Traits» {
enum class «Kind» : int {
namespace demo::«vm» {
using «Handle» = void*;
typedef void (*«Callback»)(int);
} «Record»;
DEMO_DLL Pass «LowerAll»();
inline std::map<int, Pool> «Collect»(const Expr& e) {
Pool «Pool::Make»(int size) {
Pool::«Pool»(int size) : size_(size) {
  explicit «Pool»(int size);
  «Pool»(int size) : size_(size) {
  static constexpr int «kLimit» = 4;
  «kFloat» = 2,
  std::vector<int> «sizes_»;
DEMO_DECLARE_UNARY_OP(«exp»);
DEMO_REGISTER_GLOBAL("«vm.builtin.alloc»").set_body(Alloc);
  refl::GlobalDef().def("vm.builtin.«alloc»", Alloc);
      "«vm.builtin.alloc»", [](int size) {
  static constexpr const char* _type_key = "«demo.Pool»";
    pub(crate) unsafe fn «to_vec»<T>(&self) -> Vec<T> {
macro_rules! «call_packed» {
pub mod «runtime»;
pub const «LIMIT»: usize = 4;
export interface «Entry» extends Base {
export const «detect» = () => 1;
  «dispose»(force: boolean): void {
  async «load»(url: string) {
  public static float[] «asFloats»(Value value) throws IOException {
  public static final int «MAGIC» = 2;
function(«build_idl» target)
demo_option(«USE_POOL» "Build with a pool" OFF)
set(«USE_POOL» OFF)
"""

USES = r"""
    y = «scale»(x)
    «scale»(x)
    return «scale»(x)
    «limit» = 4
        «LIMIT»=4,
from demo import «Pool»
class Pool(«Base»):
# def «scale»(x):
    The class «Pool» holds blocks.
    This will call «scale»(x) for you.
f = get_global_func("«demo.pool.make»")
class «Pool»;
using demo::«Pool»;
using namespace «demo»;
using Handle = «Pool»;
  friend class «Pool»;
  Shape «shape»(2, size);
  «DEMO_CHECK»(x) << "no";
  os << «Describe»(x);
  total * «Count»();
  «DEMO_FOR_EACH»(item) {
  «if» (ready) {
  Pool::«Reset»();
  «Visit»(body, [&](const Node& n) {
void Run(const «Pool»& pool) {
 * \brief Pool «Make»(int size)
use crate::«runtime»;
impl «Pool» {
import { «detect» } from "./gpu";
    throw new «Failure»(message);
if(«USE_POOL»)
"""


def judged(marked):
    return defines(
        marked.replace("«", "").replace("»", ""), marked.index("«"), marked.index("»") - 1
    )


@pytest.mark.parametrize("line", DEFINITIONS.strip("\n").split("\n"))
def test_a_definition_is_recognised(line):
    assert judged(line)


@pytest.mark.parametrize("line", USES.strip("\n").split("\n"))
def test_a_use_is_no_definition(line):
    assert not judged(line)


@given(
    st.sampled_from(DEFINITIONS.strip("\n").split("\n")), st.sampled_from(["// ", "  # - ", " * "])
)
def test_nothing_in_a_comment_is_a_definition(line, opening):
    assert not judged(opening + line)
