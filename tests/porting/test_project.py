import re
from pathlib import Path

import pytest

from cl2cuda import Error
from cl2cuda.porting.project import read_project
from command import write


def jobs(text, options=(), prefix=""):
    names = ["a.cl", "3d/b.cl", "old/c.cl", ".git/d.cl", "main.c"]
    write({f"src/{name}": "" for name in names} | {"src/cl2cuda.toml": text})
    return {job.stem: job for job in read_project(Path("src"), [options], prefix).jobs}


def options(job):
    return [" ".join(unit.options) for units in job.configurations for unit in units]


def test_options_add_up_from_the_general_to_the_command_line():
    found = jobs(
        'options = "-DALL -I inc"\nexclude = ["old"]\nfiles."3d/*".options = ["-DB"]', ["-DLAST"]
    )
    assert list(found) == ["3d/b", "a"]
    assert options(found["3d/b"]) == ["-DALL -I src/inc -DB -DLAST -I src"]
    assert options(found["a"]) == ["-DALL -I src/inc -DLAST -I src"]


def test_programs_with_one_source_and_one_output_are_configurations_of_it():
    program = '[[program]]\nsources = "a.cl"\noptions = "-DN={}"\n'
    found = jobs("only_stated = true\n" + "".join(map(program.format, "1213")) + 'output = "own"')
    assert {stem: options(job) for stem, job in found.items()} == {
        "a": ["-DN=1 -I src", "-DN=2 -I src"],
        "own": ["-DN=3 -I src"],
    }


def test_further_configurations_replace_the_macros_of_their_own_table():
    text = 'options = "-DA"\n[files."a.cl"]\noptions = "-w -DB"\nalso = ["-DC -DD", []]'
    found = jobs(text, ["-DLAST"])
    assert options(found["a"]) == [f"-DA -w {own}-DLAST -I src" for own in ("-DB ", "-DC -DD ", "")]


def test_each_linked_unit_has_its_own_options():
    units = '{ sources = "old/c.cl", options = "-DC" }, { sources = "a.cl" }'
    found = jobs(f'[[program]]\noptions = "-w"\nlink = [{units}]')
    assert list(found) == ["3d/b", "a"]
    assert options(found["a"]) == ["-w -DC -I src", "-w -I src"]


def test_files_that_a_program_joins_are_not_programs_themselves():
    found = jobs('[[program]]\nsources = ["old/c.cl", "a.cl"]\noutput = "both.cu"')
    assert list(found) == ["3d/b", "both"]
    assert found["both"].sources == (Path("src/old/c.cl"), Path("src/a.cl"))


def test_files_can_be_joined_in_front_of_all_programs_that_match():
    found = jobs('before = "a.cl"\nfiles."3d".before = ["a.cl", "types.h"]')
    names = {stem: [path.name for path in job.sources] for stem, job in found.items()}
    assert names == {"3d/b": ["a.cl", "types.h", "b.cl"], "old/c": ["a.cl", "c.cl"]}


def test_a_prefix_is_made_from_the_outputs_name():
    found = jobs('files."a.cl".prefix = "own_"\nfiles.old.prefix = "{name}_"', prefix="{path}_")
    assert [job.prefix for job in found.values()] == ["k3d_b_", "own_", "c_"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('option = "-w"', "did you mean 'options'"),
        ('files."a.cl".option = "-w"', "did you mean 'options'"),
        ('files."z.cl".options = "-w"', "'z.cl' matches no program"),
        ('prefix = "a-"', "cannot start a name"),
        ("[[program]]\noptions = '-w'", "'sources' must name"),
        ('[[program]]\nsources = "old/c.cl"\noutput = "a"', "would have one output"),
        ('also = "-DX"', "expected a list"),
        ('also = ["-bad"]', "unknown option '-bad'"),
        ("[[program]]\nlink = [{ options = '-w' }]", "'sources' must name"),
        ('[[program]]\nsources = "a.cl"\noutput = "x/../../y"', "outside the output folder"),
        ('[[program]]\nsources = "a.cl"\noutput = "/y"', "outside the output folder"),
        ("version = 2", "format version 2"),
    ],
)
def test_a_fault_names_the_project_file(text, message):
    with pytest.raises(Error, match=rf"src/cl2cuda\.toml: .*{re.escape(message)}"):
        jobs(text)
