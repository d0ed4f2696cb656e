import os
from pathlib import Path

import pytest

from cl2cuda import Error
from cl2cuda.outputs.files import Output, write_all
from command import listing, read, write


def test_a_file_keeps_its_mode_and_a_link_stays_a_link():
    write({"real": "old"})
    os.chmod("real", 0o640)
    os.symlink("real", "link")
    write_all([Output(Path("link"), "new")], force=True)
    assert (read("real"), os.stat("real").st_mode & 0o777) == ("new", 0o640)
    assert os.path.islink("link") and listing() == ["link", "real"]


def test_a_reader_of_the_old_file_sees_all_of_it():
    write({"out": "old"})
    with open("out") as reader:
        write_all([Output(Path("out"), "new")], force=True)
        assert reader.read() == "old"


def test_a_device_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_all([Output(Path("pipe"), "text")])
    assert os.read(reader, 10) == b"text" and Path("pipe").is_fifo()
    os.close(reader)


def test_an_input_is_known_under_any_name():
    write({"input": "mine"})
    os.link("input", "hard")
    with pytest.raises(Error, match="which is an input"):
        write_all([Output(Path("hard"), "new")], ["input"])


def test_two_outputs_cannot_be_one_file():
    with pytest.raises(Error, match="two outputs"):
        write_all([Output(Path("a"), ""), Output(Path.cwd() / "a", "")])
    assert listing() == []


def test_what_a_killed_command_left_is_removed_by_a_later_one():
    write({".cl2cuda-draft-old": "", ".cl2cuda-draft-in-use": ""})
    os.utime(".cl2cuda-draft-old", (1, 1))
    write_all([Output(Path("out"), "new")])
    assert listing() == [".cl2cuda-draft-in-use", "out"]
