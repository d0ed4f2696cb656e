from dataclasses import dataclass

from cl2cuda.language import tree
from cl2cuda.lower import passes
from cl2cuda.lower.dump import dump
from cl2cuda.translation import analyse


def test_each_pass_gets_the_last_ones_state_and_is_dumped(monkeypatch, tmp_path):
    def in_place(state):
        state.append(2)

    def anew(state):
        return [3 * number for number in state]

    monkeypatch.setenv("CL2CUDA_DUMP", str(tmp_path / "new"))
    assert passes.run("t", [in_place, anew], [1]) == [3, 6]
    assert {path.name: path.read_text() for path in (tmp_path / "new").iterdir()} == {
        "t.00.start.txt": "[1]\n",
        "t.01.in_place.txt": "[1 2]\n",
        "t.02.anew.txt": "[3 6]\n",
    }


def test_a_dump_shows_any_node_and_tells_namesakes_apart():
    @dataclass(eq=False)
    class Twice(tree.Stmt):
        body: list
        rare: bool = False

    body = analyse("kernel void k(int i) { if (i) { int i = 1; } }").kernels[0].body
    assert dump(Twice(body.statements, rare=True)).splitlines() == [
        "Twice rare=True",
        "  If i",
        "    Block",
        "      Declaration int [i.2:int = 1:int]",
    ]
