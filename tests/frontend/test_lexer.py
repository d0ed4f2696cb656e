import pytest

from cl2cuda import CompileError
from cl2cuda.frontend.preprocess.lexer import kind_of, lex
from cl2cuda.language.diagnostics import Reporter
from cl2cuda.language.options import Options
from cl2cuda.language.source import SourceFile, TokenKind


def passages(text):
    return lex(SourceFile("k.cl", text), Reporter(Options()))[:-1]


def tokens(text):
    return [token for passage in passages(text) for token in passage]


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("a+++b", "a ++ + b"),
        ("a<<=b>>=c->d...e..f", "a <<= b >>= c -> d ... e . . f"),
        ("1e+5f 0x1p-3 0xe+1 1..2 .5.x v.s0", "1e+5f 0x1p-3 0xe+1 1..2 .5.x v . s0"),
        ("a/**/b//c\nd", "a b d"),
        ("a/*/ * / */b", "a b"),
        (r""" "\"/*" '\'' L'a' L"b" La """, r""" "\"/*" '\'' L'a' L"b" La """),
        ("<: :> <% %> x %: %:%:", "[ ] { } x # ##"),
        ("a ??( ??' ??!??! ??? b", "a [ ^ || ? ? ? b"),
        ("ab\\\ncd +\\\n= 1\\\n2 /\\\n* x *\\\n/ // y \\\n z", "abcd += 12"),
        ("größe $x 变量", "größe $x 变量"),
    ],
)
def test_the_longest_token_is_taken(text, pieces):
    assert [token.text for token in tokens(text)] == pieces.split()


def test_a_token_knows_its_place_and_what_stands_before_it():
    text = "a /* one\ntwo */ b\n\tc\\\nd e ??= f"
    found = [(t.text, t.line, t.column, t.leading, text[t.offset]) for t in tokens(text)]
    assert found == [
        ("a", 1, 1, "", "a"),
        ("b", 2, 8, " /* one\ntwo */ ", "b"),
        ("cd", 3, 2, "\n\t", "c"),
        ("e", 4, 3, " ", "e"),
        ("#", 4, 5, " ", "?"),
        ("f", 4, 9, " ", "f"),
    ]


def test_a_directive_starts_a_line_and_ends_at_a_newline_outside_comments():
    text = "a\nb # c\n /**/ # define x /*\n*/ y \\\n z\n#\nd /*\n*/ # e"
    found = [" ".join(token.text for token in passage) for passage in passages(text)]
    assert found == ["a b # c", "# define x y z", "#", "d # e"]


def test_an_unclosed_quote_takes_the_rest_of_its_line_only():
    found = [(token.kind, token.text) for token in tokens("it's /* so\n@")]
    assert found[1:] == [(TokenKind.OTHER, "'s /* so"), (TokenKind.OTHER, "@")]


def test_an_unclosed_comment_is_reported_where_it_opens():
    with pytest.raises(CompileError, match=r"k\.cl:2:3: error: this comment is never closed"):
        tokens("a\nb /* c\nd")


@pytest.mark.parametrize(
    ("text", "kind"),
    [("a1", "IDENTIFIER"), ("1a", "NUMBER"), ("<<=", "PUNCTUATOR"), ("+-", None), ("//", None)],
)
def test_pasted_text_is_one_token_or_none(text, kind):
    assert kind_of(text) is (kind and TokenKind[kind])


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("a\nb // 表\nc\nd", [(2, 7)]),
        ("a // 表\n// 表\n\nb", []),
        ("a /* // 表\nb */ c", []),
        ("// #define A(x) \\\n  x // 日本\nb", []),
    ],
)
def test_a_line_lost_to_a_shift_jis_comment_is_reported(text, places):
    reporter = Reporter(Options())
    lex(SourceFile("k.cl", text.encode("sjis").decode("utf-8", "surrogateescape")), reporter)
    assert [(found.line, found.column) for found in reporter.diagnostics] == places
