//! The command groups of `harness --help`.

use crate::test_repo::TestRepo;

#[test]
fn help_lists_each_command_once_with_the_gate_first_in_both_languages() {
    let repo = TestRepo::create_without_git(&[]);
    let definition = harness::cli::build_cli_definition();
    for (language, first_heading) in [("en", "Gate commands:"), ("zh-CN", "门禁命令:")] {
        for arguments in ["--help", "-h", "help"] {
            let help = repo.run_successfully(&format!("HARNESS_LANG={language} harness {arguments}"));
            let first_group = help.split("\n\n").nth(2).unwrap();
            assert!(first_group.starts_with(&format!("{first_heading}\n  check ")), "{help}");
            assert!(help.contains("--verbose"), "{help}");
            for command in definition.get_subcommands() {
                let listing_count = help.matches(&format!("\n  {command} ")).count();
                assert_eq!(listing_count, usize::from(!command.is_hide_set()), "{command}:\n{help}");
            }
        }
    }
}
