# SPDX-License-Identifier: BSD-2-Clause
"""What the pages name exists. tests/live/manual.sh runs their examples."""

import os
import re
import subprocess

import pytest

from host import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *ROOT.glob("models/*.md")]
REFERENCE = ROOT / "docs/reference.md"
BENCHMARKS = {
    path.stem for path in ROOT.glob("scripts/bench/*.[sp][hy]") if os.access(path, os.X_OK)
}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")
PATH = re.compile(r"(?<![\w/])(?:bpf|examples|headers|lab|packaging|scripts|tests|user)/[\w./-]*")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def text_of(*patterns):
    return "\n".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


def prose(page):
    return FENCED.sub("", page.read_text())


def code(page):
    """Each simple command of a page's examples, and each span of code in its prose."""
    text = prose(page)
    blocks = [block for kind, block in FENCED.findall(page.read_text()) if kind == "sh"]
    blocks += re.findall(r"(?:^    .*\n)+", text, re.M)
    spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)]
    lines = "\n".join(blocks).replace("\\\n", " ").splitlines() + spans
    commands = (part for line in lines for part in re.split(r" \| | && ", line.split(" # ")[0]))
    return [re.sub(r"^\s*(sudo |[A-Z_]+=\S+ )*", "", command) for command in commands]


def links(page):
    """The file and the heading of each link within the tree."""
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        file, _, heading = link.partition("#")
        yield (page.parent / file).resolve() if file else page, heading


def headings(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def options_for(line, programs):
    """The options that a line may have, or None if it is another program's."""
    first, *rest = line.split() or [""]
    for program in programs:
        words = rest if first == program.path.name else [first, *rest]
        for name in (" ".join(words[:2]), " ".join(words[:1])):
            if name in program.options:
                return program.options[name]
        if first == program.path.name:
            assert not rest or any(name.startswith(f"{rest[0]} ") for name in program.options), line
            return []
    if first.startswith("scripts/") and rest:
        return ["--help", *OPTION.findall(text_of(first))]
    if first.startswith("--"):
        ours = [name for p in programs for names in p.options.values() for name in names]
        return ours + OPTION.findall(text_of("scripts/bench/*.py"))
    return None


@each_page
def test_commands_and_options_exist(page, xdpml, xdpml_lab):
    for line in code(page):
        known = options_for(line, [xdpml, xdpml_lab])
        assert known is None or set(OPTION.findall(line)) <= set(known), line


@each_page
def test_make_targets_and_benchmarks_exist(page):
    rules = re.findall(r"^([\w -]+):(?!=)", text_of("Makefile", "*/*.mk", "*/*/*.mk"), re.M)
    targets = " ".join(rules).split()
    for line in code(page):
        if target := re.match(r"make ([a-z][\w-]*)", line):
            assert target[1] in targets, line
        if names := re.match(r'make bench ONLY="?([a-z_ ]+)', line):
            assert set(names[1].split()) <= BENCHMARKS, line


@each_page
def test_paths_and_links_lead_somewhere(page):
    for path in PATH.findall("\n".join(code(page))):
        assert re.search("NAME|FILE", path) or (ROOT / path).exists(), path
    for file, heading in links(page):
        assert file.exists()
        assert not heading or heading in headings(file), f"{file.name}#{heading}"


def test_a_live_test_opens_every_page_with_blocks_to_run():
    opened = set(re.findall(r"open_page (\S+\.md)", text_of("tests/live/*.sh")))
    assert opened == {str(p.relative_to(ROOT)) for p in PAGES if "```sh\n" in p.read_text()}


def test_the_README_leads_to_every_page():
    assert set(PAGES[1:]) <= {file for file, _ in links(PAGES[0])}


def test_the_page_of_figures_lists_every_benchmark():
    index = text_of("docs/performance.md").split("\n## ")[0]
    first_column = "".join(re.findall(r"^\|(.+?)\|", index, re.M))
    assert set(re.findall(r"`([a-z_]+)`", first_column)) == BENCHMARKS


def test_the_reference_is_the_help(xdpml, xdpml_lab):
    command = [ROOT / "scripts/reference.sh", xdpml.path, xdpml_lab.path]
    made = subprocess.check_output(command, text=True)
    assert REFERENCE.read_text().splitlines() == made.splitlines(), "run `make reference`"


def test_the_reference_has_every_environment_variable():
    read = re.findall(r'getenv\("(\w+)"\)', text_of("user/**/*.[ch]", "lab/**/*.[ch]"))
    assert read
    assert [name for name in read if f"| `{name}` |" not in REFERENCE.read_text()] == []
