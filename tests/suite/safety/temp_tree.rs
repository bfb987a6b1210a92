//! A command that runs in the proof's temporary tree cannot modify the user's files.

use crate::test_repo::TestRepo;

const OLD_TESTS_FAIL: &[&str] = &["evidence/old-tests-fail harness.toml:3"];

/// Lists the type, mode, symlink target and checksum of everything that the user owns.
const CHECKSUM_SCRIPT: &str = "cd ..; find repo outside -path repo/.harness-state -prune -o -printf '%p %y %m %l\\n' \
    -type f -exec cksum {} + | sort";

/// Creates a repository whose command runs `proof_script` in the temporary tree only, and a change that needs a proof.
fn create_repo(proof_script: &str) -> TestRepo {
    let config = "packs = []\n[verify.test]\nrun = 'sh tests/test.sh'\nprove = true\n";
    let test_script = format!("if [ ! -e .git ]; then\n{proof_script}\nfi\n");
    let repo = TestRepo::new(&[
        ("harness.toml", config),
        (".gitignore", "node_modules\n.venv\nvendor\n.env\ntarget\n.tool-cache\n"),
        ("src/app.py", "LIMIT = 1\n"),
        ("tests/test.sh", &test_script),
    ]);
    repo.append_to_file("tests/test.sh", "# Edited.\n").run_successfully("mkdir ../tmp ../outside");
    repo
}

fn run_proof(repo: &TestRepo, variables: &str) {
    let report = repo.run_gate_command(&format!("TMPDIR=$(dirname $PWD)/tmp {variables} harness verify"));
    assert_eq!(report.assert_pass().get_check_status("proof/test/old-tests"), Some("passed"));
}

#[test]
fn tests_that_write_everywhere_leave_the_working_tree_unchanged() {
    let repo = create_repo(
        r#"python3 - <<'PYTHON'
import os
roots = [".", os.environ["CARGO_TARGET_DIR"], os.environ["PROJECT_ROOT"], os.environ["TOOL_CACHE"]]
roots += [open(".venv/lib/app.pth").read().strip(), open(".env").read().strip().partition("=")[2]]
roots += [os.path.dirname(open(".venv/bin/pip").readline()[2:]), os.environ["VIRTUAL_ENV"]]
visited, files = set(), []
for root in roots:
    for directory, subdirectories, names in os.walk(root, followlinks=True):
        if os.path.realpath(directory) in visited:
            subdirectories.clear()
            continue
        visited.add(os.path.realpath(directory))
        files += [os.path.join(directory, name) for name in [*names, "added"] if name != "test.sh"]
for path in files:
    with open(path, "w") as file:
        file.write("overwritten")
    os.chmod(path, 0o600)
with open(os.path.expanduser("~/written"), "w") as log:
    log.write("\n".join(files))
PYTHON"#,
    );
    repo.run_successfully(
        r#"git stash -q; git init -q ../library; echo 'RATE = 1' > ../library/rates.py
        git -C ../library add -A; git -C ../library commit -qm library
        git -c protocol.file.allow=always submodule -q add ../library library
        ln -s $PWD/src absolute-link; ln -s ../repo/src reentering-link; ln -s .. parent-link
        ln -s $(dirname $PWD)/outside/data outside-link; ln -s ../outside/notes.txt outside-file-link
        sed -i "s/^run = '/run = 'true cargo; /" harness.toml"#,
    );
    repo.merge_into_main().run_successfully("git stash pop -q");
    repo.run_successfully(r#"mkdir -p node_modules/{a,.store/b,@own} .venv/{bin,lib} vendor .tool-cache target/debug/build/x/0a/out
        mkdir -p ../outside/{data,package,venv}
        for path in node_modules/{a,.store/b}/index.js .venv/pyvenv.cfg vendor/local.patch .tool-cache/entry \
            target/debug/build/x/0a/out/libx.rlib ../outside/{data/rows.csv,notes.txt,package/index.js,venv/pyvenv.cfg}
        do echo original > $path; done
        ln -s .store/b node_modules/b; ln -s $PWD/src node_modules/@own/app; ln -s ../../outside/package node_modules/linked
        echo $PWD/src > .venv/lib/app.pth; echo '#!'$PWD/.venv/bin/python > .venv/bin/pip; echo DATA=$PWD/vendor > .env"#);

    let checksums = repo.run_successfully(CHECKSUM_SCRIPT);
    for _ in 0..2 {
        run_proof(&repo, "PROJECT_ROOT=$PWD TOOL_CACHE=$PWD/.tool-cache VIRTUAL_ENV=$(dirname $PWD)/outside/venv");
        assert_eq!(repo.run_successfully(CHECKSUM_SCRIPT), checksums);
    }
    let written = repo.read_file("../home/written");
    for name in
        ["rates.py", "local.patch", "libx.rlib", "rows.csv", "linked/index.js", "a/index.js", ".tool-cache/entry"]
    {
        assert!(written.contains(name), "the test did not reach {name}:\n{written}");
    }
}

#[test]
fn cached_dependencies_match_the_working_tree_in_every_proof() {
    let repo = create_repo(
        "(cd node_modules; grep -r . | sort) > ~/seen; ls -i node_modules/untouched >> ~/inodes
        echo changed > node_modules/edited; echo extra > node_modules/extra; rm node_modules/deleted
        rm -r node_modules/directory; echo file > node_modules/directory",
    );
    repo.run_successfully(
        "mkdir -p node_modules/directory; cd node_modules
        for name in untouched edited deleted upgraded uninstalled directory/file; do echo version > $name; done",
    );
    run_proof(&repo, "");
    repo.run_successfully("cd node_modules; echo VERSION > upgraded; rm uninstalled; echo version > installed");
    run_proof(&repo, "");
    assert_eq!(repo.read_file("../home/seen").trim_end(), repo.run_successfully("cd node_modules; grep -r . | sort"));
    assert_eq!(repo.run_successfully("sort -u ~/inodes | wc -l"), "1", "an unchanged file was copied again");
}

#[test]
fn dependency_directory_replaced_by_a_symlink_is_not_followed() {
    let repo = create_repo("rm -r packages; ln -s ~/../repo/packages packages");
    repo.write_file("packages/a/node_modules/tool/index.js", "original").write_file("packages/a/package.json", "{}");
    run_proof(&repo, "");
    run_proof(&repo, "");
    assert_eq!(repo.read_file("packages/a/node_modules/tool/index.js"), "original");
}

#[test]
fn temporary_directory_is_private_and_keeps_only_dependencies() {
    let repo = create_repo("stat -c %a .. > ~/mode");
    repo.write_file("node_modules/a/index.js", "").write_file(".env", "LOCAL_SETTING=1");
    run_proof(&repo, "");
    assert_eq!(repo.read_file("../home/mode"), "700\n");
    assert_eq!(
        repo.run_successfully("find ../tmp -name index.js | wc -l; find ../tmp -name .env -o -name app.py"),
        "1"
    );
}

#[test]
fn cache_of_a_deleted_repository_is_removed() {
    let repo = create_repo("true");
    repo.write_file("node_modules/a/index.js", "");
    run_proof(&repo, "");
    repo.run_successfully("cd ..; mv repo renamed; cd renamed; rm -r node_modules; TMPDIR=$PWD/../tmp harness verify; mv ../renamed ../repo");
    assert_eq!(repo.run_successfully("ls ../tmp"), "");
}

#[test]
fn temporary_tree_inside_the_repository_is_not_staged_and_hides_its_git_directory() {
    let repo = create_repo("git -C ~/../repo status --porcelain > ~/status; ! git rev-parse --git-dir");
    repo.write_file("node_modules/a/index.js", "").run_successfully("mkdir tmp");
    repo.run_gate_command("TMPDIR=$PWD/tmp harness verify").assert_pass();
    assert_eq!(repo.read_file("../home/status"), " M tests/test.sh\n");
}

#[test]
fn repository_path_is_replaced_only_where_it_is_a_whole_path() {
    let repo = TestRepo::new(&[("src/limit", "1\n"), ("tests/test.sh", "test $(cat src/limit) = 1\n")]);
    repo.run_successfully(r#"mkdir $PWD-tools; ln -s /bin/sh $PWD-tools/sh
        printf 'packs = []\n[verify.test]\nrun = "cd %s && %s-tools/sh tests/test.sh"\nprove = true\n' $PWD $PWD > harness.toml"#);
    repo.merge_into_main().write_file("src/limit", "2\n").replace_in_file("tests/test.sh", "= 1", "= 2");
    repo.run_check("--run").assert_flag(OLD_TESTS_FAIL);
}
