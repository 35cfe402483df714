"""The manual names only pages, commands and flags that exist, and names every command and flag."""

import re
import shlex
from pathlib import Path

import pytest

from aggrexp.cli.arguments import build_parser

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
SHELL_BLOCK = re.compile(r"^```(?:sh|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
ANY_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def links_of(page):
    return re.findall(r"\]\((?!https?:)([^)]+)\)", ANY_BLOCK.sub("", text_of(page)))


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", ANY_BLOCK.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    assert [link for link in links_of(page) if not leads_somewhere(page, link)] == []


def test_the_readme_links_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links_of(ROOT / "README.md")}
    assert set(PAGES[1:]) <= linked


def test_every_command_that_is_shown_can_be_typed():
    blocks = [block for page in PAGES for block in SHELL_BLOCK.findall(text_of(page))]
    lines = re.findall(r"^(?:\$ )?aggrexp (.+)", "".join(blocks), re.MULTILINE)
    parser = build_parser()
    shown = {parser.parse_args(shlex.split(line, comments=True)).command for line in lines}
    assert {"select", "train", "policy", "serve"} <= shown


def test_every_command_and_flag_is_in_the_manual(capsys):
    def help_of(*command):
        with pytest.raises(SystemExit):
            build_parser().parse_args([*command, "--help"])
        return capsys.readouterr().out

    commands = re.findall(r"^ {4}(\w+)", help_of(), re.MULTILINE)
    listed = re.findall(r"^\| `aggrexp (\w+)", text_of(ROOT / "docs/commands.md"), re.MULTILINE)
    assert sorted(listed) == sorted(commands)

    flag = re.compile(r"--[a-z][a-z-]*")
    documented = {name for page in PAGES for name in flag.findall(text_of(page))}
    offered = {name for command in commands for name in flag.findall(help_of(command))}
    assert offered - documented == {"--help"}
