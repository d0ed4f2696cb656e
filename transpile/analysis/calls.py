"""The call graph, and what each function reaches through it. OpenCL C has no recursion."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..language import tree
from ..language.builtins import Overload, Trait
from ..language.types import Pointer, Space
from ..language.walk import walk


@dataclass(slots=True)
class Reach:
    """What a piece of code uses, itself or in the functions that it calls."""

    functions: dict[tree.Function, None] = field(default_factory=dict)  # callees before callers
    builtins: dict[str, Overload] = field(default_factory=dict)  # one overload of each name
    traits: Trait = Trait.NONE
    assembly: list[tree.Asm] = field(default_factory=list)
    local_variables: dict[tree.Variable, None] = field(default_factory=dict)  # `__local` ones

    def include(self, other: Reach) -> None:
        self.functions |= other.functions
        self.builtins |= other.builtins
        self.traits |= other.traits
        self.assembly += [asm for asm in other.assembly if asm not in self.assembly]
        self.local_variables |= other.local_variables


class Calls:
    """Answers for any functions, the checker's or a pass's, and remembers the answers."""

    def __init__(self) -> None:
        self._known: dict[tree.Function, Reach] = {}

    def of(self, function: tree.Function) -> Reach:
        """What a function reaches. `functions` ends with the function itself."""
        if function not in self._known:
            reach = self.within(function.body) if function.body else Reach()
            reach.functions[function] = None
            self._known[function] = reach
        return self._known[function]

    def within(self, root: tree.Node) -> Reach:
        reach = Reach()
        for node in walk(root):
            match node:
                case tree.Call(function) if function not in reach.functions:
                    reach.include(self.of(function))
                case tree.BuiltinCall(overload):
                    reach.builtins[overload.name] = overload
                    reach.traits |= overload.row.traits
                case tree.Asm():
                    reach.assembly.append(node)
                case tree.Declarator(tree.Variable() as variable):
                    if variable.type.space == Space.LOCAL:
                        reach.local_variables[variable] = None
        return reach


def has_effects(expr: tree.Node) -> bool:
    """False only if evaluating it twice, or not at all, cannot be told from evaluating it once."""
    for node in walk(expr):
        match node:
            case tree.Assign() | tree.Step() | tree.Call() | tree.StatementExpr():
                return True
            case tree.BuiltinCall(overload):
                stores = any(
                    isinstance(parameter, Pointer) and not parameter.target.const
                    for parameter in overload.parameters
                )
                if stores or overload.row.traits & ~Trait.GEOMETRY:
                    return True
            case tree.Expr() if node.type.volatile:
                return True
    return False


def discarded(root: tree.Node) -> set[tree.Expr]:
    """The expressions below `root` whose value nothing uses."""
    found: set[tree.Expr] = set()
    results: set[tree.Stmt] = set()
    for node in walk(root):
        match node:
            case tree.StatementExpr(body) if body.statements and node not in found:
                results.add(body.statements[-1])
            case tree.ExprStmt(expr) if expr and node not in results:
                found.add(expr)
            case tree.For(step=step) if step:
                found.add(step)
            case tree.Comma(left, right):
                found.update([left, right] if node in found else [left])
            case tree.Paren(inner) | tree.Cast(inner) if node in found:
                found.add(inner)
    return found
