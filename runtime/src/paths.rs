//! Finding the file that a path really names, and what kind of file it is.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use bactrian_planner::CompiledPlan;
use bactrian_policy::{Call, FileKind, FileName, ResolvedPath};
use unicode_normalization::UnicodeNormalization;

use crate::parts::Parts;

/// As many symbolic links as Linux follows in one path.
const MOST_LINKS: usize = 40;
/// A frozen plan holds its source as a JSON string, in which one byte can take six. The rest of it is far below this.
const FROZEN_OVERHEAD: usize = 1 << 16;

/// Where each of a call's paths leads. A relative one starts at `folder`.
pub(crate) fn resolve_all(agent: &Parts, call: &Call, folder: &Path) -> Result<Vec<ResolvedPath>, String> {
    let (home, mut all) = (std::env::home_dir(), Vec::new());
    for path in call.paths() {
        let mut resolved = resolve(folder, home.as_deref(), &path).map_err(|error| format!("{path}: {error}"))?;
        if call.tests_for(FileKind::Plan) && holds_plan(agent, Path::new(&resolved.real.path)) {
            resolved.real.kinds.push(FileKind::Plan);
        }
        all.push(resolved);
    }
    Ok(all)
}

/// Where one path leads.
pub(crate) fn real_path(folder: &Path, path: &str) -> io::Result<String> {
    Ok(resolve(folder, std::env::home_dir().as_deref(), path)?.real.path)
}

/// Whether a call could overwrite, edit or move a file that exists.
pub(crate) fn changes_a_file(call: &Call) -> bool {
    call.is_effect() && call.resolved_paths().iter().any(|path| Path::new(&path.real.path).is_file())
}

fn holds_plan(agent: &Parts, path: &Path) -> bool {
    let largest = agent.limits.source_bytes.saturating_mul(6).saturating_add(FROZEN_OVERHEAD);
    if !path.metadata().is_ok_and(|file| file.is_file() && file.len() <= largest as u64) {
        return false;
    }
    fs::read_to_string(path)
        .is_ok_and(|text| CompiledPlan::is_saved_in(&text, agent.policy.catalogue(), &agent.limits.source()))
}

fn resolve(folder: &Path, home: Option<&Path>, path: &str) -> io::Result<ResolvedPath> {
    let (project, _) = follow_links(std::path::absolute(folder)?)?;
    let (real, links) = follow_links(project.join(expand_home(path, home)?))?;
    let is_executable = is_executable(&real);
    let mut real = name(real, &project)?;
    if is_executable {
        real.kinds.push(FileKind::Executable);
    }
    Ok(ResolvedPath { real, links: links.into_iter().map(|link| name(link, &project)).collect::<Result<_, _>>()? })
}

/// `~` is the user's home folder. What else only a shell would expand is refused, lest it become a folder's name.
fn expand_home(path: &str, home: Option<&Path>) -> io::Result<PathBuf> {
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    if first == "~" {
        let home = home.ok_or_else(|| io::Error::other("there is no home folder for `~`; set HOME"))?;
        return Ok(home.join(rest.trim_start_matches('/')));
    }
    if (first.starts_with('~') && first != path) || ["$HOME", "${HOME}"].contains(&first) {
        return Err(io::Error::other("only `~/` is expanded; write the whole path, or put `./` before a real name"));
    }
    Ok(path.into())
}

/// An absolute path with no `..` and no symbolic links, and the name that it had at each link. The file need not exist,
/// since a call may create it; a link to a missing file is followed all the same, since a write would follow it.
fn follow_links(mut rest: PathBuf) -> io::Result<(PathBuf, Vec<PathBuf>)> {
    let (mut resolved, mut links) = (PathBuf::new(), Vec::new());
    loop {
        let mut components = rest.components();
        let Some(component) = components.next() else { return Ok((resolved, links)) };
        let mut after = components.as_path().to_owned();
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            Component::Prefix(_) | Component::RootDir => resolved.push(component),
            Component::Normal(name) => match find(&resolved, name)? {
                Some((link, file)) if file.is_symlink() => {
                    if links.len() == MOST_LINKS {
                        return Err(io::Error::other("too many levels of symbolic links"));
                    }
                    links.push(without_dots(&resolved.join(name).join(&after)));
                    after = link.read_link()?.join(after);
                }
                // This gives the name's true spelling, where the file system ignores case.
                Some((path, _)) => resolved = path.canonicalize()?,
                None => resolved.push(name),
            },
        }
        rest = after;
    }
}

/// The entry of `folder` that a server would take `name` for. The official filesystem server falls back to a name that
/// is the same after Unicode normalisation. So a link spelled with the Kelvin sign would catch a write to `TASKS.md`.
fn find(folder: &Path, name: &OsStr) -> io::Result<Option<(PathBuf, fs::Metadata)>> {
    let entry = |name: &OsStr| {
        let path = folder.join(name);
        path.symlink_metadata().map(|file| Some((path, file)))
    };
    match entry(name) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        found => return found,
    }
    match other_spellings(folder, name)?.as_slice() {
        [] => Ok(None),
        [only] => entry(only),
        _ => Err(io::Error::other("several files have this name in different Unicode spellings; rename all but one")),
    }
}

fn other_spellings(folder: &Path, name: &OsStr) -> io::Result<Vec<OsString>> {
    // In ASCII only these three have another spelling, so most names need no search.
    let Some(name) = name.to_str().filter(|name| !name.is_ascii() || name.contains(['K', ';', '`'])) else {
        return Ok(Vec::new());
    };
    let entries = match folder.read_dir() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut found = Vec::new();
    for entry in entries {
        let other = entry?.file_name();
        if other.to_string_lossy().nfc().eq(name.nfc()) {
            found.push(other);
        }
    }
    Ok(found)
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}

fn name(path: PathBuf, project: &Path) -> io::Result<FileName> {
    let mut kinds = Vec::new();
    if path.strip_prefix(project).unwrap_or(&path).iter().any(|part| part.as_encoded_bytes().starts_with(b".")) {
        kinds.push(FileKind::Hidden);
    }
    let path = path.into_os_string().into_string().map_err(|_| io::Error::other("the file's name is not Unicode"))?;
    Ok(FileName { path, kinds })
}

#[cfg(unix)]
fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
fn is_executable(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("exe"))
}

#[cfg(all(test, unix))]
mod tests;
