import codecs
import re
from pathlib import Path

import pytest

from cl2cuda import Error
from cl2cuda.verify.launch_file import only_kernel, parse_argument, read_launch_file, with_argument
from command import write

LAUNCH = "[[launch]]\nglobal = 4\n"


def read(text, name="k.toml", sources=()):
    write({name: text})
    return read_launch_file(Path(name), sources)


def test_sizes_and_their_defaults():
    other = '[[launch]]\nkernel = "b"\nglobal = [8, 6]\nlocal = [4, 2]\noffset = [0, 1]\nrepeat = 3'
    found = [
        (launch.kernel, launch.global_size, launch.local_size, launch.offset, launch.repeat)
        for launch in read(LAUNCH + other).launches
    ]
    assert found == [(None, (4,), None, None, 1), ("b", (8, 6), (4, 2), (0, 1), 3)]


def test_paths_are_relative_to_the_file():
    file = read('sources = ["a.cl", "../b.cl"]\noptions = "-Iinc -D N=1"\n' + LAUNCH, "d/k.toml")
    assert file.sources == (Path("d/a.cl"), Path("d/../b.cl"))
    assert file.options == ("-I", "d/inc", "-D", "N=1")
    assert read(LAUNCH, "d/k.toml").sources == (Path("d/k.cl"),)


def test_a_program_on_the_command_line_replaces_the_files_own_unless_it_is_part_of_it():
    text = 'sources = ["a.cl", "k.cl"]\n' + LAUNCH
    assert read(text, sources=[Path("k.cl")]).sources == (Path("a.cl"), Path("k.cl"))
    assert read(text, sources=[Path("new.cl")]).sources == (Path("new.cl"),)


def test_a_file_as_people_save_it():
    saved = codecs.BOM_UTF8 + b"# caf\xe9\r\n[[launch]]\r\n\tglobal = 4"
    assert read(saved).launches[0].global_size == (4,)


def test_one_kernels_launches_can_be_picked():
    file = read("".join(f'[[launch]]\nkernel = "{k}"\nglobal = 1\n' for k in ("up", "down", "up")))
    assert [launch.kernel for launch in only_kernel(file, "up").launches] == ["up", "up"]
    with pytest.raises(Error, match="no launch of 'dawn'; did you mean 'down'"):
        only_kernel(file, "dawn")


def test_a_buffer_whose_contents_are_replaced_keeps_its_type_and_tolerance():
    file = read('buffers.x = { count = 9, fill = 1, type = "half", rtol = 0.5 }\n' + LAUNCH)
    entries = with_argument(file, "x", [1, 2]).buffers["x"].entries
    assert entries == {"values": [1, 2], "type": "half", "rtol": 0.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "there is no [[launch]] section"),
        ("[[launch]\n", "not valid TOML"),
        ("a = " + "[" * 5000, "not valid TOML"),
        (LAUNCH.encode("utf-16"), "UTF-16"),
        ("[launch]\nglobal = 4", "in double brackets"),
        ("[[launch]]\nlocal = 4", "launch[1]: 'global', the number of work-items, is missing"),
        (LAUNCH + "locale = 4", "launch[1]: unknown key 'locale'; did you mean 'local'?"),
        (LAUNCH + "local = [1, 1, 1, 1]", "launch[1].local: expected 1 to 3 whole numbers"),
        (LAUNCH + "local = 0", "of at least 1"),
        (LAUNCH + "repeat = true", "expected a whole number"),
        (LAUNCH + "kernel = 3", "expected a string"),
        ("bufers = {}\n" + LAUNCH, "did you mean 'buffers'?"),
        ("buffers.x = { cont = 1 }\n" + LAUNCH, "buffers.x: unknown key 'cont'"),
        ("buffers.x = 3\n" + LAUNCH, "buffers.x: expected a table"),
        ('buffers."../x" = {}\n' + LAUNCH, "cannot be a name"),
        ("buffers.x = {}\nimages.x = {}\n" + LAUNCH, "both a buffer and an image"),
        ('options = "-cl-fast"\n' + LAUNCH, "options: unknown option '-cl-fast'"),
        ("version = 2\nnew = 1\n" + LAUNCH, "format version 2"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_names_the_file_and_the_key(text, message):
    with pytest.raises(Error, match=rf"k\.toml: .*{re.escape(message)}"):
        read(text)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-2.5", -2.5),
        ("0xff", 255),
        ("max", "max"),
        ("[1,2]", [1, 2]),
        ("zeros:8", {"count": 8}),
        ("fill:8:min", {"count": 8, "fill": "min"}),
        ("range:8", {"range": [0, 8]}),
        ("range:1:8:2", {"range": [1, 8, 2]}),
        ("random:8", {"count": 8, "random": True}),
        ("random:8:-1:1", {"count": 8, "random": [-1, 1]}),
        ("local:64", {"bytes": 64}),
        ("{count=2,fill=1}", {"count": 2, "fill": 1}),
    ],
)
def test_the_short_forms_of_the_command_line(text, value):
    assert parse_argument(f"x={text}") == ("x", value)
