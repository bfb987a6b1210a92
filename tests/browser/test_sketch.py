"""Tests of the layout editor, which saves edits as proposals."""

import json

import pytest
from page_session import PageSession
from playwright.sync_api import expect
from temp_repo import TempRepo


def test_keyboard_edits_are_saved_as_proposal(
    page_session: PageSession, project: TempRepo
) -> None:
    original_structure = project.read_file("harness/STRUCTURE.md")
    page_session.open_served_page("spec", "sketch", "structure/settings")
    page = page_session.page
    for block_type in ["card", "stat", "button", "table"]:
        page_session.focus_with_keyboard(
            page.get_by_role("button", name=f"Add {block_type}")
        )
        page_session.press_keys("Enter")
    page_session.focus_with_keyboard(page.get_by_role("tree"))
    page_session.press_keys("Delete", "Shift+ArrowUp", "Enter")
    page.keyboard.type("Apply")
    page_session.focus_with_keyboard(page.get_by_label("Width"))
    page.keyboard.type("4")
    page_session.focus_with_keyboard(page.get_by_role("tree"), "Shift+Tab")
    page_session.press_keys("ArrowUp")
    page_session.focus_with_keyboard(page.get_by_label("Direction"))
    page.keyboard.type("R")
    expect(page.locator(".m-row > [data-el=button]")).to_have_text("Apply")
    page_session.focus_with_keyboard(
        page.get_by_role("button", name="Save"), "Shift+Tab"
    )
    page_session.press_keys("Enter")

    expect(page.get_by_role("status")).to_contain_text("Saved as a proposal")
    expect(page_session.open_view("Proposals")).to_contain_text('button "Apply" 4/12')
    pending_json = json.dumps(project.run_harness_json("spec", "pending"))
    expected_lines = ["card row", 'button \\"Apply\\" 4/12', " stat\\n"]
    offsets = [pending_json.index(line) for line in expected_lines]
    assert offsets == sorted(offsets)
    assert " table\\n" not in pending_json
    assert project.read_file("harness/STRUCTURE.md") == original_structure


@pytest.mark.usefixtures("project")
def test_outdent_indent_and_undo_change_block_depth(page_session: PageSession) -> None:
    page_session.open_served_page("spec", "sketch", "structure/settings")
    for block_type in ["row", "chart"]:
        page_session.page.get_by_role("button", name=f"Add {block_type}").click()
    chart = page_session.page.get_by_role("treeitem", name="chart")
    page_session.focus_with_keyboard(page_session.page.get_by_role("tree"))
    for key, expected_level in [
        ("Shift+ArrowLeft", 2),
        ("Shift+ArrowRight", 3),
        ("Control+z", 2),
    ]:
        page_session.press_keys(key)
        expect(chart).to_have_attribute("aria-level", str(expected_level))
    page_session.open_view("Verdict")
    page_session.page.go_back()
    expect(chart).to_have_attribute("aria-level", "2")


@pytest.mark.usefixtures("project")
def test_rejected_save_shows_server_error(page_session: PageSession) -> None:
    page_session.open_served_page("spec", "sketch", "structure/orders")
    page_session.page.get_by_role("button", name="Add stat").click()
    page_session.repo.write_file("harness/STRUCTURE.md", "- **Shop**\n")
    page_session.page.get_by_role("button", name="Save").click()
    expect(page_session.page.get_by_role("status")).to_contain_text("Not saved")
    expect(page_session.page.get_by_role("status")).to_contain_text("orders")
    assert "status of 4" in page_session.errors.pop()


@pytest.mark.usefixtures("project")
def test_exported_page_has_no_editor_link(page_session: PageSession) -> None:
    page_session.open_exported_page()
    expect(page_session.open_view("Screens").get_by_role("link")).to_have_count(0)
