"""Tests of the read-only views of the page."""

import os
import subprocess

import pytest
import shop
from page_session import VIEW_TITLES, PageSession
from playwright.sync_api import expect
from temp_repo import TIMEOUT_SECONDS, TempRepo

MARKUP = "</script><img src=x onerror=alert(1)><!--<script>/*DATA*/"


@pytest.mark.usefixtures("project")
def test_views_are_keyboard_accessible_and_make_no_requests(
    page_session: PageSession,
) -> None:
    url = page_session.open_served_page("view")
    expected_texts = [
        "return eval(formula)",
        "src/checkout/refunds.py",
        "Add discounts",
        "Dependencies",
        "Sales by day",
        "Each order is mailed.",
        "No decisions yet",
        "Pass rate 100% → 60%",
    ]
    for view, expected_text in zip(VIEW_TITLES, expected_texts, strict=True):
        page_session.focus_with_keyboard(page_session.get_view_link(view))
        expect(page_session.get_view_link(view)).to_have_css("outline-style", "solid")
        page_session.press_keys("Enter")
        expect(page_session.get_view_link(view)).to_have_attribute(
            "aria-current", "page"
        )
        expect(page_session.page.get_by_role("main")).to_contain_text(expected_text)
    assert page_session.request_urls == [url]


@pytest.mark.usefixtures("project")
def test_contract_is_positioned_right_of_its_dependency(
    repo: TempRepo, page_session: PageSession
) -> None:
    repo.write_file("harness/ROADMAP.md", "- [ ] m1: Checkout\n")
    create_command = ("harness", "contract", "new", "--milestone", "m1")
    repo.run_command(*create_command, "Tax")
    repo.run_command(*create_command, "Receipts", "--depends-on", "tax")
    page_session.open_exported_page()
    main = page_session.open_view("Roadmap")
    main.get_by_role("searchbox").fill("receipts")
    cards = main.get_by_role("listitem")
    expect(cards).to_have_count(2)
    expect(cards.last).to_contain_text("waits for tax (planned)")
    expect(main.locator(".dependencies path")).to_have_count(1)
    dependency_box = cards.first.bounding_box()
    dependent_box = cards.last.bounding_box()
    assert dependency_box and dependent_box
    assert dependency_box["x"] + dependency_box["width"] < dependent_box["x"]
    expect(main.locator(".milestone")).to_contain_text("0 of 2 contracts done")


@pytest.mark.usefixtures("project")
def test_diagram_collapses_nodes_and_shows_drift(page_session: PageSession) -> None:
    page_session.open_exported_page()
    main = page_session.open_view("Structure")
    refunds = main.locator(".node", has_text="Refunds")
    checkout = main.locator(".node").nth(1)
    expect(refunds).to_contain_text("missing")
    expect(main.locator(".node", has_text="Storage")).to_contain_text("assumption")
    expect(main.locator(".undeclared")).to_contain_text("scripts")
    page_session.focus_with_keyboard(checkout)
    page_session.press_keys("ArrowLeft")
    expect(refunds).to_have_count(0)
    expect(checkout).to_contain_text("1 missing in subtree")
    page_session.press_keys("ArrowRight", "ArrowDown", "ArrowDown")
    expect(refunds).to_be_focused()
    expect(main.locator(".detail")).to_contain_text("money back")


def test_approved_proposal_moves_to_history(
    page_session: PageSession, project: TempRepo
) -> None:
    master_fd, slave_fd = os.openpty()
    os.write(master_fd, b"y\n")
    subprocess.run(
        ["harness", "spec", "approve", "requirement-req-003", "--note", "Agreed."],
        cwd=project.path,
        env=project.env,
        stdin=slave_fd,
        stdout=slave_fd,
        stderr=slave_fd,
        timeout=TIMEOUT_SECONDS,
        check=True,
    )
    os.close(master_fd)
    os.close(slave_fd)
    page_session.open_exported_page("--focus", "history")
    card = page_session.page.get_by_role("article")
    card.get_by_text("Diff", exact=True).click()
    for text in ["approved", "Tester", "Agreed.", "Each order is mailed."]:
        expect(card).to_contain_text(text)
    expect(page_session.open_view("Proposals")).to_contain_text("No pending proposals")


def test_design_tokens_override_default_mockup_colors(
    page_session: PageSession, project: TempRepo
) -> None:
    button = page_session.page.locator("[data-el=button]")
    page_session.open_exported_page()
    page_session.open_view("Screens")
    expect(button).to_have_css("background-color", "rgb(112, 112, 112)")
    shop.set_tokens(project)
    page_session.open_exported_page()
    page_session.open_view("Screens")
    expect(button).to_have_css("background-color", "rgb(15, 118, 110)")


@pytest.mark.usefixtures("project")
def test_views_do_not_overflow_mobile_viewport(page_session: PageSession) -> None:
    page_session.page.set_viewport_size({"width": 375, "height": 700})
    page_session.open_served_page("view")
    width_expression = "document.documentElement.scrollWidth"
    for view in VIEW_TITLES:
        page_session.open_view(view)
        assert page_session.page.evaluate(width_expression) <= 375, view
    page_session.open_view("Screens").get_by_role("link", name="Sketch Orders").click()
    page_session.page.get_by_role("tree").wait_for()
    assert page_session.page.evaluate(width_expression) <= 375


def test_uncovered_lines_and_survivors_are_marked_in_code(
    page_session: PageSession, repo: TempRepo
) -> None:
    shop.create_weakly_tested_change(repo)
    page_session.open_exported_page()
    cards = page_session.open_view("Verdict").get_by_role("article")
    uncovered = cards.filter(has_text="evidence/uncovered")
    expect(uncovered.locator(".highlighted .gutter")).to_have_text(["7", "12", "13"])
    expect(uncovered.locator(".after-gap .gutter")).to_have_text(["11"])
    survivor = cards.filter(has_text="evidence/mutant-survived")
    expect(survivor.locator(".highlighted").last).to_contain_text("return amount")
    expect(survivor.locator(".removed").last).to_contain_text("return amount")
    expect(survivor.locator(".added").last).to_be_visible()


def test_empty_views_suggest_a_command(page_session: PageSession) -> None:
    page_session.open_exported_page()
    for view in VIEW_TITLES:
        expect(page_session.open_view(view).locator(".empty .command")).to_contain_text(
            "harness "
        )


def test_html_in_project_data_is_rendered_as_text(
    page_session: PageSession, project: TempRepo
) -> None:
    project.write_file("src/web/app.py", f'eval("{MARKUP}")\n')
    project.write_file("harness/SPEC.md", f"## REQ-001 — Totals `{MARKUP}`\n")
    screen = (
        f'- _screen_ **Orders** `{MARKUP}`\n  ```layout\n  stat "{MARKUP}"\n  ```\n'
    )
    project.write_file("harness/STRUCTURE.md", screen)
    shop.propose_requirement(project, "Markup", MARKUP, MARKUP)
    url = page_session.open_served_page("view")
    for view in ["Verdict", "Structure", "Spec", "Screens", "Proposals"]:
        expect(page_session.open_view(view)).to_contain_text(MARKUP)
        expect(page_session.page.locator("img, main script")).to_have_count(0)
    assert page_session.request_urls == [url]


def test_large_project_renders_bounded_element_count(
    page_session: PageSession, repo: TempRepo
) -> None:
    node_lines = []
    for index in range(2000):
        indent = "" if index % 40 == 0 else "  "
        node_lines.append(f"{indent}- **Part {index:04}**\n")
    shop.write_files(repo, {"harness/STRUCTURE.md": "".join(node_lines)})
    repo.commit_all()
    source = "".join(f"print({index})\n" for index in range(20))
    shop.write_files(repo, {f"src/file{index:03}.py": source for index in range(500)})
    page_session.open_exported_page()
    all_elements = page_session.page.locator("*")

    main = page_session.open_view("Verdict")
    main.get_by_text("Checks", exact=True).click()
    expect(main.locator(".checks .divided-list")).to_contain_text("rules")
    expect(main.get_by_role("option", name="no-print (10,000)")).to_have_count(1)
    assert all_elements.count() < 3000
    main.get_by_role("button", name="Show 40 more").click()
    expect(main.get_by_role("article").nth(40)).to_be_focused()
    page_session.press_keys("/")
    page_session.page.keyboard.type("file499.py")
    expect(main.get_by_role("article")).to_have_count(20)

    page_session.open_view("Structure")
    expect(main.get_by_role("status")).to_have_text("2,000 of 2,000 nodes")
    assert all_elements.count() < 3000
    main.get_by_role("searchbox").fill("1999")
    expect(main.locator(".node")).to_have_text(["Part 1960", "Part 1999"])
