from cl2cuda.emit import namer
from cl2cuda.language import tree
from cl2cuda.language.types import INT


def test_like_temporaries_are_numbered_without_searching_from_the_start(monkeypatch):
    tried = []
    monkeypatch.setattr(namer, "is_taken_everywhere", tried.append)
    names = namer.Namer(flat=True)
    temporaries = [names.of(tree.Variable("t", INT, synthetic=True)) for _ in range(500)]
    (named,) = names.resolve([["t_3", *temporaries]], ())
    assert named[1:6] == ["t", "t_", "t_2", "t_4", "t_5"]
    assert len(set(named)) == 501
    assert len(tried) < 1100
