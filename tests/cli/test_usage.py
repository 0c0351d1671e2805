# SPDX-License-Identifier: BSD-2-Clause
import pytest


def test_version(xdpml):
    assert xdpml("--version").stdout.startswith("xdpml ")


@pytest.mark.parametrize(
    "words, said",
    [
        ("atach", '"atach"; did you mean attach?'),
        ("fly", '"fly"; `xdpml --help` lists them'),
        ("--json status lo", "options go after"),
        ("predict --kernal m a", "did you mean --kernel?"),
        ("inspect -json m", "did you mean --json?"),
        ("attach absent0 m --dry_run", "did you mean --dry-run?"),
        ("eval --benign a --attack b m", "put them before --attack"),
        ("predict --no-cache m a", "goes with --kernel"),
        ("export p4 m -o d --levels 3", "--levels is for verilog only"),
        ("export verilog m -o d --headroom 50%", "--headroom is for p4 only"),
        ("train --max-fpr 1", "1 is 100%; write that, or 1%"),
        ("features lo", "give it with --live"),
        ("attach absent.bin lo", "put lo before absent.bin"),
        ("guard absent.bin lo --above 1k", "put lo before absent.bin"),
        ("deny 192.0.2.1 lo", "put lo before 192.0.2.1"),
    ],
)
def test_a_slip_is_named(xdpml, tmp_path, words, said):
    assert said in xdpml.error(*words.split(), status=2, cwd=tmp_path)


def test_each_form_of_a_command_has_a_line(xdpml):
    lines = xdpml.error("eval", status=2).splitlines()
    assert [line.index("xdpml") for line in lines] == [0, 14, 14]


def test_entries_are_read_before_the_interface_is_touched(xdpml, tmp_path):
    (tmp_path / "list.txt").touch()
    assert "needs --file" in xdpml.error("deny", "absent0", "list.txt", cwd=tmp_path)
    assert '"192.0.2.999" is not' in xdpml.error("deny", "absent0", "192.0.2.1,192.0.2.999")
