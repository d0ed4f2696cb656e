import tempfile

import jinja2

from cl2cuda.emit.environment import bytecode_cache


def render(folder, text):
    """Renders as a new process would, with its compiled templates in this folder."""
    bytecode = bytecode_cache(folder)
    loader = jinja2.DictLoader({"a": text})
    return jinja2.Environment(loader=loader, bytecode_cache=bytecode).get_template("a").render()


def test_compiled_templates_follow_their_source_and_survive_damage(tmp_path):
    assert render(tmp_path, "{{ 1 + 1 }}") == "2"
    assert render(tmp_path, "{{ 1 + 2 }}") == "3"
    (kept,) = tmp_path.iterdir()
    kept.write_bytes(kept.read_bytes()[:25])
    assert render(tmp_path, "{{ 1 + 2 }}") == "3"


def test_an_install_that_cannot_be_written_keeps_them_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "file").touch()
    assert render(tmp_path / "file" / "folder", "{{ 1 + 1 }}") == "2"
    monkeypatch.setattr(jinja2.Environment, "compile", None)
    assert render(tmp_path / "file" / "folder", "{{ 1 + 1 }}") == "2"


def test_having_no_folder_at_all_is_no_error(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "file"))
    (tmp_path / "file").touch()
    assert render(tmp_path / "file" / "folder", "{{ 1 + 1 }}") == "2"
