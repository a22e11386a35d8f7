"""Parts of programs. Each defines `part`, for compiled code to call, whose result depends on KNOB.

A name that ends in `_` gets the part's number. A line `# config` starts text for that file.
"""

STUB = "def part_(x): ...\n"


def _overload(expression, definitions):
    """One whose body reads the knob in Python."""
    return f"""{definitions}
{STUB}
@overload(part_)
def overload_(x):
    k = {expression}
    return lambda x: x + k
"""


PARTS = {
    "constant": "@njit\ndef part_(x): return x + KNOB",
    "global": "K_ = KNOB\n@njit\ndef part_(x): return x + K_",
    "module attribute": "@njit\ndef part_(x): return x + config.K_\n# config\nK_ = KNOB",
    "module as a value": """
@njit
def part_(x):
    module = other_config
    return x + module.K_
# other_config
K_ = KNOB""",
    "cell": "def make_(k): return njit(lambda x: x + k)\npart_ = make_(KNOB)",
    "default": "@njit\ndef part_(x, k=KNOB): return x + k",
    "inner function": """
K_ = (0, (KNOB, 1.5))
@njit
def part_(x):
    def inner(y): return y + K_[1][0]
    return inner(x)""",
    "array": "A_ = np.zeros(2000, int)\nA_[1000] = KNOB\n@njit\ndef part_(x): return x + A_[1000]",
    "record": """
A_ = np.array([(1, KNOB)], [("a", "i1"), ("b", "i8")])
@njit
def part_(x): return x + A_[0].b""",
    "enum": "class E_(enum.Enum): A = KNOB\n@njit\ndef part_(x): return x + E_.A.value",
    "named tuple": """
P_ = collections.namedtuple("P_", "a b", defaults=[0])
V_ = P_(1, KNOB)
@njit
def part_(x): return x + V_.b""",
    "local type": """
@njit(locals={"y": [types.int8, types.int16][KNOB % 2]})
def part_(x):
    y = x + 1000
    return y""",
    "signature": """
@njit(["int8(int64)", "int16(int64)"][KNOB % 2])
def part_(x): return x + 1000""",
    "inlined": "K_ = KNOB\n@njit(inline='always')\ndef part_(x): return x + K_",
    "exec": "G_ = {'K': KNOB}\nexec('def f(x): return x + K', G_)\npart_ = njit(G_['f'])",
    "jitable": "K_ = KNOB\n@register_jitable\ndef part_(x): return x + K_",
    "overload": STUB + "@overload(part_)\ndef overload_(x): return lambda x: x + KNOB",
    "inlined overload": f"""{STUB}
@overload(part_, inline="always")
def overload_(x):
    def impl(x): return x + config.K_
    return impl
# config
K_ = KNOB""",
    "overload calls Python": _overload("config.get_()", "") + "# config\ndef get_(): return KNOB",
    "overload reads a dict": _overload("D_['k'][0]", "D_ = {'k': [KNOB]}"),
    "overload reads a class": _overload("C_().k", "class B_: k = KNOB\nclass C_(B_): pass"),
    "overload reads an object": _overload("O_.k", "class C_: pass\nO_ = C_()\nO_.k = KNOB"),
    "overload calls a partial": _overload(
        "get_()", "import functools\nget_ = functools.partial(operator.neg, KNOB)"
    ),
    "overload calls a memoised function": _overload(
        "get_()", "import functools\n@functools.cache\ndef get_(): return KNOB"
    ),
    "overload computes a name": _overload("getattr(other_config, 'k_'.upper())", "")
    + "# other_config\nK_ = KNOB",
    "overload imports": f"""{STUB}
@overload(part_)
def overload_(x):
    from config import K_
    return lambda x: x + K_
# config
K_ = KNOB""",
    "overload of an operator": """
@overload(operator.matmul)
def overload_(a, b):
    if isinstance(a, types.Integer):
        return lambda a, b: a + KNOB
@njit
def part_(x): return x @ x""",
    "method": """
@overload_method(types.Integer, "method_")
def overload_(x): return lambda x: x + KNOB
@njit
def part_(x): return x.method_()""",
    "attribute": """
@overload_attribute(types.Integer, "attribute_")
def overload_(x): return lambda x: x + config.K_
@njit
def part_(x): return x.attribute_
# config
K_ = KNOB""",
    "attribute wrapper": """
make_attribute_wrapper(types.Array, ["nitems", "itemsize"][KNOB % 2], "member_")
A_ = np.zeros(3)
@njit
def part_(x): return x + A_.member_""",
    "intrinsic": """
def constant_(context): return context.get_constant(types.int64, KNOB)
@intrinsic
def part_(typing, x):
    return types.int64(types.int64), lambda c, b, s, args: b.add(args[0], constant_(c))""",
    "lowering": f"""{STUB}
@type_callable(part_)
def type_(context): return lambda x: types.int64
@lower_builtin(part_, types.Integer)
def lower_(context, builder, signature, args): return builder.add(args[0], args[0].type(KNOB))""",
    "lowering that hides Numba's": """
if KNOB % 2:
    @lower_builtin(abs, types.int16)
    def lower_(context, builder, signature, args): return args[0]
@njit
def part_(x): return x + abs(np.int16(-9))""",
    "typing template": f"""{STUB}
from numba.core.typing.templates import AbstractTemplate, infer_global
@infer_global(part_)
class Template_(AbstractTemplate):
    def generic(self, args, kws): return [types.int8, types.int16][KNOB % 2](types.int64)
@lower_builtin(part_, types.int64)
def lower_(context, builder, signature, args):
    total = builder.add(args[0], args[0].type(1000))
    return context.cast(builder, total, types.int64, signature.return_type)""",
    "type of its own": """
class Value_: pass
class Type_(types.Dummy):
    def can_convert_to(self, context, other): return numba.core.typeconv.Conversion.safe
register_model(Type_)(models.OpaqueModel)
typeof_impl.register(Value_)(lambda value, context: Type_("type_"))
@lower_cast(Type_, types.int64)
def cast_(context, builder, *_): return context.get_constant(types.int64, KNOB)
V_ = Value_()
same_ = njit("int64(int64)")(lambda k: k)
@njit
def part_(x): return x + same_(V_)""",
    "jitclass": """
@jitclass([("x", types.int64)])
class C_:
    def __init__(self, x): self.x = x
    @property
    def value(self): return self.x + config.K_
@njit
def part_(x): return C_(x).value
# config
K_ = KNOB""",
    "structref": """
@structref.register
class Type_(types.StructRef): pass
class S_(structref.StructRefProxy): pass
structref.define_proxy(S_, Type_, ["x"])
@overload_method(Type_, "value")
def overload_(self): return lambda self: self.x + KNOB
@njit
def part_(x): return S_(x).value()""",
    "vectorize": "K_ = KNOB\n@vectorize\ndef part_(x): return x + K_",
    "cfunc": "K_ = KNOB\n@cfunc('i8(i8)')\ndef part_(x): return x + K_",
    "ctypes": """
part_ = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(lambda x: x + KNOB)""",
    "stencil": """
K_ = KNOB
@numba.stencil
def stencil_(a): return a[0] + K_
A_ = np.zeros(1, int)
@njit
def part_(x): return x + stencil_(A_)[0]""",
}
