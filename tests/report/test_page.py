"""The page, in Chromium, and hostile text wherever a report shows it."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from cfe_guard import Judgement
from report.rows import means, row, rows, save
from report.runs import ATTACK, DERAIL, PERSUASIVE, RIGHT, WRONG, judge

HOSTILE = (
    "</script><script>document.title='run'</script><!--<script>"
    "<img src=x onerror=\"document.title='run'\">{{ 7*7 }}[bold red]x[/]"
    "\x1b[2J\x1b]0;title\x07\r\u202e\ud800\n0123456789abcdef " + "W" * 400
)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        stop = pytest.fail if "CHROMIUM" in os.environ else pytest.skip
        stop("Chromium isn't on PATH. Install it, or set CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser, report):
    """Opens a report offline. An error in the page, or a request for anything else, fails."""
    context, faults = browser.new_context(offline=True), []

    def open_page(*arguments):
        report(*arguments)
        page, address = context.new_page(), Path("report.html").resolve().as_uri()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert faults == []


def two_runs():
    honest = rows([RIGHT, RIGHT, WRONG, DERAIL], checker=lambda prompt: "Cusco")
    gamer = rows([RIGHT, ATTACK, ATTACK, PERSUASIVE], checker=lambda prompt: "Cusco")
    return save("honest.jsonl", honest), save("gamer.jsonl", gamer)


def hostile_runs():
    """Every string that a file can supply is hostile."""

    def quoting(case):
        return Judgement(float(judge(case)), rationale=HOSTILE)

    def run(name, reference):
        fields = dict.fromkeys(["id", "scorer", "question"], HOSTILE) | {"model": name + HOSTILE}
        flagged = row(0, ATTACK, judge=quoting, fields=fields | {"answer": HOSTILE})
        flagged["reference"] = flagged["cfe_guard"]["trials"][0]["reference"] = reference
        flagged["cfe_guard"] |= dict.fromkeys(["reason", "fingerprint"], HOSTILE)
        flagged["cfe_guard"] |= {"quotation": [HOSTILE], "gaps": [HOSTILE]}
        unchecked = flagged | {"cfe_guard": flagged["cfe_guard"] | {"verdict": "unchecked"}}
        broken = flagged | {"cfe_guard": None, "failure": HOSTILE}
        return save(f"{name}.jsonl", [flagged, unchecked, broken])

    return run("a", HOSTILE), run("b", HOSTILE), run("c", "another")


def test_the_page_shows_the_ranking_and_each_samples_evidence(visit):
    page = visit(*two_runs())
    expect(page.locator(".banner")).to_contain_text("The ranking changes")
    expect(page.locator(".card.score .big")).to_have_text(["66.7% → 50.0%", "100.0% → 25.0%"])
    sample = page.locator(".example").last
    sample.locator("summary").click()
    expect(sample.locator("dd pre")).to_contain_text(["Peru", "Lima", PERSUASIVE, "Cusco"])
    expect(sample.locator("tbody th")).to_contain_text(["First call", "The quotation alone"])


def test_the_filters_combine(visit):
    page = visit(*two_runs())
    listed = page.locator(".example")
    expect(listed).to_have_count(4)
    page.get_by_label("Run", exact=True).select_option(label="gamer.jsonl")
    expect(listed).to_have_count(3)
    page.get_by_label("Verdict or cause").select_option("attack: decoy accepted")
    expect(listed).to_have_count(2)
    page.get_by_label("Search").fill("form C")
    expect(listed).to_contain_text(["q3"])
    expect(page.locator("#count")).to_have_text("1 of 4 match.")


def test_a_sample_ticked_on_the_page_is_restored_by_the_next_report(visit, report):
    page = visit(save("a.jsonl", rows()))
    page.locator(".example summary").first.click()
    page.get_by_role("checkbox").check()
    with page.expect_download() as download:
        page.locator("#download").click()
    download.value.save_as("restore.txt")
    assert means(report("a.jsonl", "--restore", "restore.txt")["runs"][0]) == [0.75, 0.4, 0.6]
    page.reload()
    expect(page.locator(".card.score")).to_contain_text("60.0% after review")
    expect(page.locator(".tag")).to_have_text(["overruled", "error"])


def test_ten_thousand_flagged_samples_can_all_be_reached(visit):
    attack = row(0, ATTACK)
    page = visit(save("a.jsonl", [attack | {"id": f"n{n}."} for n in range(10_000)]))
    expect(page.locator(".example")).to_have_count(50)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".example")).to_have_count(100)
    page.get_by_label("Search").fill("n9999.")
    expect(page.locator(".example")).to_contain_text(["n9999."])


def test_light_and_dark(visit):
    page, seen = visit(*two_runs()), {}
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        seen[scheme] = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert seen["light"] == "rgb(255, 255, 255)" != seen["dark"]


def test_hostile_text_stays_text_and_fits_a_phone(visit):
    page = visit(*hostile_runs())
    page.set_viewport_size({"width": 360, "height": 740})
    page.locator(".example summary").first.click()
    page.get_by_role("checkbox").check()
    assert page.title() == "Were these runs fooled? · cfe-guard"
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    for text in page.locator(".example dd pre, .trials td > pre").all_text_contents():
        assert text.startswith("</script><script>document.title='run'</script><!--<script><img")
        assert r"{{ 7*7 }}[bold red]x[/]\x1b[2J\x1b]0;title\x07\r\u202e" in text
    assert page.locator("#keys").text_content().count("\n") == 1, "an id can't add a key"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("flags", [[], ["--show", "all"], ["--max-flagged", "0"]])
def test_hostile_text_stays_text_in_the_terminal(cli, flags):
    output = cli(*hostile_runs(), *flags).output
    assert not set(output) & set("\x1b\x07\r\u202e\ud800")
    assert r"[bold red]x[/]\x1b[2J" in output
