use std::os::unix::fs::symlink;

use bactrian_policy::FileKind;

use super::resolve;

#[test]
fn dots_links_spellings_and_the_home_folder_are_resolved() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    std::fs::create_dir_all(root.join("a/b")).unwrap();
    symlink("a/b", root.join("short")).unwrap();
    symlink(root.join(".env"), root.join("a/dangling")).unwrap();
    symlink("circle", root.join("circle")).unwrap();
    symlink(".git/hook", root.join("TAS\u{212a}S.md")).unwrap();
    symlink("a", root.join("cafe\u{301}")).unwrap();
    let resolve = |path| resolve(&root, Some(&root.join("home")), path);
    for (path, real) in [
        ("a/./b/../new.txt", "a/new.txt"),
        ("short/../x", "a/x"),
        ("a/dangling", ".env"),
        ("missing/../short/y", "a/b/y"),
        ("TASKS.md", ".git/hook"),
        ("caf\u{e9}/b/K", "a/b/K"),
        ("~", "home"),
        ("~//notes", "home/notes"),
        ("./~/notes", "~/notes"),
        ("~$draft.docx", "~$draft.docx"),
    ] {
        assert_eq!(resolve(path).unwrap().real.path, root.join(real).to_str().unwrap());
    }
    for path in ["circle", "~bob/notes", "$HOME/notes"] {
        assert!(resolve(path).is_err(), "{path}");
    }
    assert_eq!(resolve("short/y").unwrap().links[0].path, root.join("short/y").to_str().unwrap());
}

#[test]
fn the_way_to_the_project_hides_nothing_in_it() {
    let folder = tempfile::tempdir().unwrap();
    let kinds = |path| resolve(&folder.path().join(".local/project"), None, path).unwrap().real.kinds;
    assert_eq!(kinds("src/main.rs"), []);
    assert_eq!(kinds("src/.gitea/ci.yml"), [FileKind::Hidden]);
    assert_eq!(kinds("../share/a"), [FileKind::Hidden]);
}
