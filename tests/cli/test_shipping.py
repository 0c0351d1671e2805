# SPDX-License-Identifier: BSD-2-Clause
"""The manual page and the completion, which are both derived from the help."""

import subprocess

import pytest

from host import ROOT


@pytest.fixture(scope="module", params=["xdpml", "xdpml_lab"])
def program(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def complete(xdpml):
    script = """
        source packaging/xdpml.bash
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _xdpml "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """

    def run(line, program=xdpml):
        command = ["bash", "-c", script, "bash", program.path, *line.split(" ")]
        return subprocess.check_output(command, cwd=ROOT, text=True).split()

    return run


def test_manual_has_every_option_under_its_command(program):
    page = program.path.with_suffix(".1").read_text().replace("\\-", "-")
    sections = {text.splitlines()[0]: text for text in page.split("\n.SS ")}
    for command, names in program.options.items():
        for name in set(names) - {"--help", "--verbose"}:
            assert f"{name}\\fR" in sections[command]


def test_completion_knows_every_command_and_option(complete, program):
    options = program.options
    assert complete("", program) == list(dict.fromkeys(name.split()[0] for name in options))
    for command, names in options.items():
        assert complete(f"{command} --", program) == names


def test_completion_goes_on_after_help_and_after_a_first_word(complete, xdpml_lab):
    assert complete("help tr") == ["train"]
    assert complete("private ", xdpml_lab) == ["deal", "serve", "query"]
    assert "lo" in complete("aggregate run ", xdpml_lab)


@pytest.mark.parametrize("line", ["attach ", "attach --dry-run l", "attach --action a=drop "])
def test_completion_offers_interfaces(complete, line):
    assert "lo" in complete(line)


@pytest.mark.parametrize("line", ["attach lo ", "train -o ", "predict ", "nonsense "])
def test_completion_leaves_files_to_the_shell(complete, line):
    assert complete(line) == []
