//! Checks of completed tasks against the diff.

use crate::test_repo::TestRepo;

#[test]
fn completed_task_is_checked_against_the_diff_in_each_format() {
    for (list_path, task) in [
        ("specs/001-export/tasks.md", "- [ ] T001 [P] [US1] Add the exporter in src/export.py"),
        ("openspec/changes/export/tasks.md", "- [ ] 1.1 Add the exporter in `src/export.py`"),
        (".kiro/specs/export/tasks.md", "- [ ] 1. Add the exporter in src/export.py\r\n  - _Requirements: 1.1_"),
    ] {
        let format_finding = |id: &str| format!("tasks/{id} {list_path}:2");
        let repo = TestRepo::new(&[(list_path, &format!("# Tasks\n{task}\n")), ("src/app.py", "a = 1\n")]);
        repo.replace_in_file(list_path, "[ ]", "[X]").run_check("").assert_flag(&[&format_finding("nothing-changed")]);
        repo.append_to_file("src/app.py", "b = 2\n")
            .run_check("")
            .assert_flag(&[&format_finding("file-missing")])
            .assert_contains("src/export.py");
        repo.write_file("src/export.py", "c = 3\n").run_check("").assert_pass();

        repo.replace_in_file(list_path, "[X]", "[ ]")
            .merge_into_main()
            .replace_in_file(list_path, "[ ]", "[x]")
            .append_to_file("src/app.py", "d = 4\n");
        repo.run_check("").assert_flag(&[&format_finding("file-untouched")]);
    }
}

#[test]
fn tasks_that_need_no_edit_and_previously_completed_tasks_pass() {
    let list_path = "openspec/changes/export/tasks.md";
    let tasks = "- [x] 1.1 Add src/gone.py\n- [ ] 1.2 Run the tests in tests/test_a.py\n- [ ] 1.3 Remove src/old.py\n";
    let repo = TestRepo::new(&[(list_path, tasks), ("src/app.py", "a = 1\n")]);
    repo.replace_in_file(list_path, "[ ] 1.2", "[x] 1.2")
        .replace_in_file(list_path, "1.1 Add", "1.1 Write")
        .run_check("")
        .assert_pass();
    repo.replace_in_file(list_path, "[ ] 1.3", "[x] 1.3")
        .append_to_file("src/app.py", "b = 2\n")
        .run_check("")
        .assert_pass();
}
