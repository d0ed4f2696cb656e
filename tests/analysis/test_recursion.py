"""Every analysis allows cycles of calls, and calls of functions that have no body."""

from cl2cuda.analysis.info import Info
from cl2cuda.language import tree
from cl2cuda.language.walk import walk
from cl2cuda.translation import analyse


def analysed(source):
    program = analyse(source, "-w")
    return Info(program), {function.name: function for function in program.functions}


def names(functions):
    return sorted(function.name for function in functions)


def test_only_the_functions_on_a_cycle_are_recursive():
    info, f = analysed("""
    int leaf(void) { return get_local_id(0); }
    int odd(int n);
    int even(int n) { return n ? odd(n - 1) : leaf(); }
    int odd(int n) { return n ? even(n - 1) : 0; }
    kernel void k(global int *p) { *p = odd(*p); }
    kernel void plain(global int *p) { *p = leaf(); }""")
    for start in ("even", "odd", "k"):
        reach = info.calls.of(f[start])
        assert names(reach.recursive) == ["even", "odd"]
        assert (list(reach.functions)[-1], list(reach.builtins)) == (f[start], ["get_local_id"])
    assert [s.recursive for s in info.signatures.values()] == [True, False]


def test_pointers_that_change_places_on_each_call_reach_both_buffers():
    info, _ = analysed("""
    void f(global char *to, global char *other, int n) {
        if (n) f(other, to, n - 1); else *(global int *)to = 0;
    }
    kernel void k(global char *a, global char *b, global char *c, int n) { f(a, b, *c); }""")
    found = [(p.writes, p.alignment) for p in info.signatures["k"].parameters[:3]]
    assert found == [(True, 4), (True, 4), (False, 1)]


def test_a_recursion_that_polls_waits_as_a_loop_does():
    info, f = analysed("""
    int take(global int *p) { return atomic_xchg(p, 1); }
    void lock(global int *p) { if (take(p)) lock(p); }
    kernel void spins(global int *p) { lock(p); }
    kernel void tries(global int *p) { take(p); }""")
    assert [info.accesses(f[name]).waits for name in ("spins", "tries")] == [True, False]


def test_a_parameter_varies_if_a_later_call_makes_it():
    info, f = analysed("""
    void f(int a, int b, int same) { a; same; if (same) f(b, get_local_id(0), same - 1); }
    kernel void k(int n) { f(n, n, n); }""")
    divergence, (a, same, _) = info.divergence(f["k"]), f["f"].body.statements
    assert [divergence.is_uniform(s.expr, f["f"]) for s in (a, same)] == [False, True]
    assert divergence.is_reached_by_all(a.expr, f["f"])


def test_a_function_that_only_some_call_again_is_not_reached_by_all():
    info, f = analysed("""
    void f(int n) { n; if (n > get_local_id(0)) f(n - 1); }
    kernel void k(int n) { f(n); }""")
    assert not info.divergence(f["k"]).is_reached_by_all(f["f"].body.statements[0].expr, f["f"])


def test_a_function_without_a_body_may_return_any_pointer():
    info, f = analysed("""
    global int *missing(global int *p);
    void unused(global int *p) { *missing(p) = 1; }
    kernel void k(global int *p) { *p = 0; }""")
    reach = info.calls.of(f["unused"])
    assert (names(reach.functions), names(reach.undefined)) == (["unused"], ["missing"])
    (call,) = (node for node in walk(f["unused"].body) if isinstance(node, tree.Call))
    assert info.flow(*f.values()).pointees(call) == {None}
    assert info.divergence(*f.values()).is_reached_by_all(call, f["unused"])
