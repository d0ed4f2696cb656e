"""The passes of the C target: they take a `Module` of empty groups, and leave it ready to print."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace

from ..analysis.info import Info
from ..language import tree
from ..language.types import INT, VOID, Space
from ..launch.schedule import Specialization
from ..lower.constants import Statics
from ..lower.helpers import HelperCalls
from .kernels import Form, Group, Tile
from .lower import nodes
from .lower.atomics import Tuner
from .lower.contraction import all_contracted
from .lower.flatten import Flattener
from .lower.images import with_gathers
from .lower.operators import with_c_operators
from .lower.ordering import Order
from .lower.overflow import with_wrapping
from .lower.propagation import Propagator
from .lower.resumable import Coroutines, reconverging
from .lower.scalars import Splitter
from .lower.storage import Frames
from .lower.subscripts import with_opaque_subscripts
from .lower.unrolling import Unroller
from .lower.widening import Widener
from .regions import DivergentError, Regions
from .vectorize.liveness import Liveness
from .vectorize.rows import Loops

_MOST_IN_LANES = 2_500  # statements: the C compiler is slow on more

# The widest tile: gathers want neighbouring rows in the cache, and streams want long rows.
_SCATTERED_WIDTH, _LOOPING_WIDTH, _STREAMING_WIDTH = 64, 256, 4096
# The work-items that repay waking a thread, for a kernel of few statements and for one of more.
_FEW_STATEMENTS, _LEAST_IF_FEW, _LEAST_IF_MORE = 40, 4096, 512

_MOST_STACK = (
    1 << 20
)  # bytes for recursion: twice a GPU thread's most, and half a small CPU thread's


@dataclass(slots=True)
class Module:
    info: Info = field(repr=False)
    variant: Specialization | None = field(repr=False)
    groups: list[Group]
    frames: Frames = field(repr=False)
    functions: dict[tree.Function, tree.Block] = field(default_factory=dict)  # still called

    def each(self, *forms: Form) -> list[Group]:
        return [group for group in self.groups if group.form in forms]

    def rewrite(self, change: Callable[[tree.Block], tree.Block]) -> None:
        self.functions = {function: change(body) for function, body in self.functions.items()}
        for group in self.groups:
            group.body = change(tree.Block(group.body)).statements


def flatten(module: Module) -> None:
    for group in module.groups:
        _flatten(module, group)


def split_aggregates(module: Module) -> None:
    for group in module.each(Form.REGIONS):
        split = Splitter(group.body, group.fixed)
        group.body, group.registers, group.memory = split.body, split.registers, split.memory


def propagate_copies(module: Module) -> None:
    for group in module.each(Form.REGIONS):
        if not any(isinstance(s, nodes.Mark) for s in nodes.statements(group.body)):
            (whole,) = body = Propagator(group.registers, group.fixed).body(group.body)
            group.body = [nodes.with_bodies(whole, Liveness(body, group.registers).pruned)]


def gather_pixels(module: Module) -> None:
    for group in module.each(Form.REGIONS):
        group.body = with_gathers(group.body, group.parameters, group.geometry.launch)


def widen_integers(module: Module) -> None:
    for group in (group for group in module.each(Form.REGIONS) if not group.quick):
        wide = Widener(group.body, group.registers)
        group.body, group.registers = wide.body, wide.registers


def cut_at_barriers(module: Module) -> None:
    """Also vectorises each region. A kernel that cannot be cut starts again in a plainer form."""
    for k, group in enumerate(module.groups):
        try:
            if group.form == Form.REGIONS:
                _cut(module, group)
        except DivergentError:
            module.groups[k] = group.kernel.plain_group(group.geometry.launch, group.quick)
            _flatten(module, module.groups[k])


def make_coroutines(module: Module) -> None:
    for group in module.each(Form.COROUTINES):
        group.stops = sum(
            isinstance(s, nodes.Meet | nodes.Yield) for s in nodes.statements(group.body)
        )
        own = nodes.mentioned(*group.body).keys() - group.fixed
        coroutines = Coroutines(reconverging(group.body), own, group.geometry, group.storage)
        group.body = [coroutines.start(), coroutines.resumed()]


def collect_functions(module: Module) -> None:
    """Their large variables move to scratch memory, and their operands get OpenCL's order."""
    order = Order()
    for group in module.groups:
        group.callees = list(module.info.calls.within(tree.Block(group.body)).functions)
        for function in group.callees:
            if function not in module.functions:
                body = all_contracted(module.frames.body(function), order)
                module.functions[function] = order.sequenced(body)


def add_prologues(module: Module) -> None:
    """Resets the checker, and bounds the depth of recursion."""
    checked = bool(module.variant and module.variant.check)
    for group in module.groups:
        start: nodes.Body = []
        if checked:
            start.append(nodes.Do(nodes.helper("checked.reset", VOID)))
        if group.kernel.recursive:
            mark = nodes.helper("stack.mark_stack", VOID, of=(_MOST_STACK,), item=True)
            overflowed = nodes.helper("stack.overflowed", INT)
            start += [nodes.Do(mark), nodes.Branch(overflowed, [tree.Return()])]
        group.body = [*start, *group.body]
    for function in filter(module.info.calls.is_recursive, module.functions):
        check = nodes.Do(nodes.helper("stack.check_stack", VOID, item=True))
        module.functions[function] = tree.Block([check, *module.functions[function].statements])


def hide_truth_values(module: Module) -> None:
    if all(group.quick for group in module.groups):  # the compiler will not vectorise
        return
    groups = [tree.Function("", VOID, g.parameters, body=tree.Block(g.body)) for g in module.groups]
    module.rewrite(with_opaque_subscripts(module.functions, groups))


def lower_operators(module: Module) -> None:
    module.rewrite(with_c_operators)


def wrap_signed_overflow(module: Module) -> None:
    """A variant is compiled with `-fwrapv`, but no pragma says that to clang."""
    if not module.variant:
        module.rewrite(with_wrapping)


def call_helpers(module: Module) -> None:
    module.rewrite(HelperCalls().lower)


def fold_constants(module: Module) -> None:
    module.rewrite(Statics().lower)


PASSES = (
    flatten,
    split_aggregates,
    propagate_copies,
    gather_pixels,
    widen_integers,
    cut_at_barriers,
    make_coroutines,
    collect_functions,
    add_prologues,
    hide_truth_values,
    lower_operators,
    wrap_signed_overflow,
    call_helpers,
    fold_constants,
)


def _flatten(module: Module, group: Group) -> None:
    kernel, geometry = group.kernel, group.geometry
    arguments: list[tree.Expr] = [nodes.read(parameter) for parameter in group.parameters]
    if group.form == Form.CALLS:
        call = tree.Call(kernel.function, arguments, type=VOID)
        group.body = geometry.items([nodes.Do(geometry.located(call))])
        return
    tuner = None
    if group.form == Form.REGIONS and kernel.options.tune_atomics:
        tuner = Tuner(kernel.accesses, group.inlined, group.binned, geometry, group.parameters)
        group.bins = tuner.bins
    cooperation = kernel.cooperation
    if geometry.local_size == (1, 1, 1):  # a lone work-item is in step with itself
        cooperation = replace(cooperation, lock_step=())
    calls, inlined = module.info.calls, group.inlined
    unroller = Unroller(calls, inlined) if group.lanes > 1 else None
    flattener = Flattener(calls, geometry, group.storage, inlined, cooperation, tuner, unroller)
    group.body = [flattener.kernel(kernel.function, arguments)]


def _cut(module: Module, group: Group) -> None:
    every, (whole,) = list(nodes.statements(group.body)), group.body
    if any(isinstance(statement, nodes.Mark) for statement in every):
        raise DivergentError
    assert isinstance(whole, nodes.Scope)
    lanes = group.lanes if len(every) <= _MOST_IN_LANES else 1
    waits = group.kernel.accesses.waits
    loops = Loops(group.geometry, group.storage, lanes, waits, _separate(group))
    group.body = Regions(loops, whole, group.registers, group.memory).code()
    group.in_lanes = loops.width > 1
    group.stops = sum(isinstance(statement, nodes.Yield) for statement in every)
    if group.quick or not group.geometry.regrouped:
        return
    calls = module.info.calls.within(tree.Block(group.body)).functions
    if calls or any(isinstance(statement, nodes.Repeat) for statement in every):
        width, least = _LOOPING_WIDTH, 1
    else:
        few = len(every) <= _FEW_STATEMENTS
        width, least = _STREAMING_WIDTH, _LEAST_IF_FEW if few else _LEAST_IF_MORE
    group.tile = Tile(_SCATTERED_WIDTH if loops.scattered else width, loops.width, least)


def _separate(group: Group) -> dict[tree.Variable, Hashable]:
    """Parameters that have different values here never point into the same memory."""
    pairs = zip(group.parameters, group.kernel.signature.parameters, strict=True)
    disjoint = group.geometry.launch.disjoint
    return {
        own: own if disjoint or p.address_space == Space.LOCAL else "buffers" for own, p in pairs
    }
