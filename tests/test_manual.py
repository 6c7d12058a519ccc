"""The manual's links lead somewhere, and its recipe for making no request works."""

import re
from functools import cache

from support import ROOT
from tokenops.pipelines.vendors import definition
from tokenops.pipelines.vendors.choices import choices
from tokenops.settings.config import config_path, load_config

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@cache
def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text("utf-8"))


def anchors(page):
    """As GitHub names headings: a repeat is numbered from 1."""
    headings = re.findall(r"(?m)^#+ (.+)$", prose(page))
    names = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
    return {f"{name}-{n}" if n else name for name in names for n in range(names.count(name))}


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


def test_the_check_finds_a_missing_file_and_a_missing_heading(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# The `plan` card's bar\n```\n# code\n```\n[a](#the-plan-cards-bar) [`b`](a.md#code) "
        "[c](gone.md) [d](https://example.com/gone.md) `[e](quoted.md)`"
    )
    assert broken_links(page) == ["a.md#code", "gone.md"]


def test_every_relative_link_resolves():
    assert [(page.name, link) for page in PAGES for link in broken_links(page)] == []


def test_the_privacy_pages_config_turns_off_every_source_and_download():
    def switched_on():
        config = load_config()
        vendors = {each.tag for each in definition.compiled() if choices(each.tag, config).on}
        return bool(vendors), not config.pricing.refresh.disabled, config.money.fetch_rate

    assert switched_on() == (True, True, True)
    [recipe] = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/privacy.md").read_text("utf-8"))
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_text(recipe)
    assert switched_on() == (False, False, False)
