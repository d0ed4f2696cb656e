"""Files that the first release wrote open as they are. `release_0_1/` is never written again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from command import cl2cuda, fail, read, succeed, write

PORT = "port src -o out -j 1 --helpers helpers.cuh --json"


@pytest.fixture(autouse=True)
def _stored_files(empty_folder):
    shutil.copytree(Path(__file__).with_name("release_0_1"), ".", dirs_exist_ok=True)


def findings(report):
    return {
        file["output"]: (file["status"], file["options"], [k["symbol"] for k in file["kernels"]])
        for file in json.loads(report)["files"]
    }


def test_a_launch_file_gives_the_same_random_data_and_results():
    succeed("run tally.toml --device cpu --save bins.npy")
    assert np.load("bins.npy")[:5].tolist() == [263, 241, 258, 262, 0]


def test_a_project_file_gives_the_same_programs_and_its_tree_needs_no_force():
    earlier = findings(read("out/report.json"))
    write({"src/common.h": read("src/common.h").replace("Shared by", "Common to")})
    assert findings(succeed(PORT)) == earlier
    assert "Common to" in read("out/common.cuh")


def test_an_edit_in_the_tree_is_kept():
    write({"out/tally.cu": (edited := read("out/tally.cu") + "// mine\n")})
    assert findings(cl2cuda(PORT).out)["out/tally.cu"][0] in ("edited", "conflict")
    assert read("out/tally.cu") == edited


def test_a_single_output_has_no_checksum_and_needs_force_once():
    earlier = read("tally.cu")
    assert "--force" in fail("src/tally.cl -D WIDTH=50 -o tally.cu")
    assert read("tally.cu") == earlier
    succeed("src/tally.cl -D WIDTH=50 -o tally.cu --force")
    succeed("src/tally.cl -D WIDTH=10 -o tally.cu")
    assert "#define WIDTH 10" in read("tally.cu")
