import os
from pathlib import Path

import pytest

from cl2cuda import Error
from cl2cuda.outputs.files import write_all
from command import listing, read, write


def test_a_file_keeps_its_mode_and_a_link_stays_a_link():
    write({"real": "old"})
    os.chmod("real", 0o640)
    os.symlink("real", "link")
    write_all([(Path("link"), "new")])
    assert (read("real"), os.stat("real").st_mode & 0o777) == ("new", 0o640)
    assert os.path.islink("link") and listing() == ["link", "real"]


def test_a_reader_of_the_old_file_sees_all_of_it():
    write({"out": "old"})
    with open("out") as reader:
        write_all([(Path("out"), "new")])
        assert reader.read() == "old"


def test_a_device_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_all([(Path("pipe"), "text")])
    assert os.read(reader, 10) == b"text" and Path("pipe").is_fifo()
    os.close(reader)


def test_an_input_is_known_under_any_name():
    write({"input": "mine"})
    os.link("input", "hard")
    with pytest.raises(Error, match="which is an input"):
        write_all([(Path("hard"), "new")], ["input"])


def test_two_outputs_cannot_be_one_file():
    with pytest.raises(Error, match="two outputs"):
        write_all([(Path("a"), ""), (Path.cwd() / "a", "")])
    assert listing() == []
