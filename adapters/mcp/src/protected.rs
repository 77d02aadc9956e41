//! The files on this machine that ready contracts protect, though no list of names could know them.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use bactrian::Patterns;

use crate::{config::Launch, server::Server};

/// Where links with protected names are looked for, in the project and in the user's home folder.
const LINK_FOLDERS: [&str; 8] =
    ["", ".git", ".git/hooks", ".github", ".github/workflows", ".config", ".local/bin", ".ssh"];

/// The files that a server's command, arguments or variables name. A folder is most often the server's data, so it is
/// not among them.
pub(crate) fn scripts(server: &Server) -> Vec<PathBuf> {
    let texts: Vec<_> = match &server.launch {
        Launch::Program(program) => {
            [&program.command].into_iter().chain(&program.args).chain(program.env.values()).collect()
        }
        Launch::Page(page) => page.browser.iter().collect(),
        Launch::Remote(_) => Vec::new(),
    };
    // An argument may be a shell's command line, `--flag=FILE`, `FILE:object` or a mount.
    let parts = texts.iter().flat_map(|text| text.split(|c: char| c.is_whitespace() || "=:;,&|'\"".contains(c)));
    let words: Vec<_> = parts.filter(|word| !word.is_empty()).collect();

    let mut names: Vec<String> = texts.iter().map(|text| (*text).clone()).collect();
    names.extend(texts.iter().filter_map(|text| Some(text.split_once('=')?.1.to_owned())));
    names.extend(words.iter().map(|word| (*word).to_owned()));
    for (before, word) in words.iter().zip(words.iter().skip(1)) {
        let program = before.rsplit('/').next().unwrap_or_default();
        if *before == "-m" {
            let module = word.replace('.', "/");
            let endings = [".py", "/__main__.py", "/__init__.py"];
            names.extend(endings.iter().flat_map(|end| [format!("{module}{end}"), format!("src/{module}{end}")]));
        } else if program == "node" {
            names.extend([format!("{word}.js"), format!("{word}/index.js")]);
        } else if program.starts_with("python") {
            names.push(format!("{word}/__main__.py"));
        }
    }

    // In `uv --directory tools run server.py`, the script's path starts at another argument.
    let paths: BTreeSet<_> = names.iter().map(|name| server.path(Path::new(name))).collect();
    let folders = paths.iter().filter(|path| path.is_dir());
    let nested = folders.flat_map(|folder| names.iter().map(|name| folder.join(name)));
    paths.iter().cloned().chain(nested).filter(|path| path.is_file()).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Matches a file, or a folder with all in it, under the name that a resolved path has.
pub(crate) fn glob_of(path: &Path) -> String {
    format!("{}/**", escape(&real(path)))
}

/// Matches the folders that hold Bactrian's own files and the servers' scripts. To replace one replaces those.
pub(crate) fn folders_above(server: &Server) -> BTreeSet<String> {
    let files: Vec<_> = server.own.iter().chain(&server.scripts).map(|file| real(file)).collect();
    files.iter().flat_map(|file| file.ancestors().skip(1)).map(escape).collect()
}

/// Matches the same files in a repository, since the project may be a clone of it.
pub(crate) fn in_project(server: &Server) -> Vec<String> {
    let files = server.own.iter().chain(&server.scripts).map(|file| real(file));
    files.filter_map(|file| Some(format!("**/{}", escape(file.strip_prefix(&server.working_folder).ok()?)))).collect()
}

fn real(path: &Path) -> PathBuf {
    // The data folder may not exist yet.
    let real = path.ancestors().find_map(|start| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?)));
    real.as_deref().unwrap_or(path).components().collect()
}

fn escape(path: &Path) -> String {
    globset::escape(&path.to_string_lossy()).replace('\\', "\\\\")
}

/// The symbolic links in the places where programs look for their files, each with where it leads.
pub(crate) struct Symlinks(Vec<(PathBuf, PathBuf)>);

impl Symlinks {
    pub fn find(server: &Server) -> Self {
        let roots = BTreeSet::from([server.folder.clone(), server.working_folder.clone(), server.path(Path::new("~"))]);
        let folders = roots.iter().flat_map(|root| LINK_FOLDERS.map(|folder| (root, folder)));
        let mut links = Vec::new();
        for (root, folder) in folders {
            for entry in root.join(folder).read_dir().into_iter().flatten().flatten() {
                if !entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                    continue;
                }
                let Ok(target) = entry.path().read_link() else { continue };
                let target = real(&root.join(folder).join(target));
                // A shortcut to the whole project does not make all of it special.
                if !server.working_folder.starts_with(&target) {
                    links.push((Path::new("/").join(folder).join(entry.file_name()), target));
                }
            }
        }
        links.sort();
        Self(links)
    }

    /// Matches what the links with these names lead to. With `.bashrc -> shell.txt`, a shell runs `shell.txt`.
    pub fn targets(&self, names: &[String]) -> Vec<String> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let Ok(names) = Patterns::for_path(names) else { return Vec::new() };
        let named = self.0.iter().filter(|(link, _)| names.may_match(&link.to_string_lossy().into_owned().into()));
        named.map(|(_, target)| glob_of(target)).collect()
    }
}
