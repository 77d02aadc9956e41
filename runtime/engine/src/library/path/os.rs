//! The module `os.path`.

use bactrian_graph::module::OsPath as F;

use super::pure::{PurePath, names_of, root_of};
use crate::Data;
use crate::fault::{Fault, Room};
use crate::library::error::unsupported;
use crate::library::operand::{all_items, operands};

pub(in crate::library) fn call(function: F, args: &[&Data], room: Room) -> Result<Data, Fault> {
    let [a, b] = operands(args, 0);
    let path = || PurePath::text_of(a);
    let pair = |pair: (&str, &str)| Data::tuple(<[_; 2]>::from(pair).map(Data::text));
    Ok(match function {
        F::Fspath => Data::text(path()?),
        F::Basename => Data::text(split(path()?).1),
        F::Dirname => Data::text(split(path()?).0),
        F::Split => pair(split(path()?)),
        F::Splitext => pair(split_extension(path()?)),
        F::Isabs => Data::Bool(path()?.starts_with('/')),
        F::Normpath => Data::text(or_dot(format!("{}{}", root_of(path()?), normal_names(path()?).join("/")))),
        F::Join => Data::text(join(&texts(args.iter().copied())?)),
        F::Relpath => Data::text(relative(path()?, PurePath::text_of(b)?)?),
        F::Commonpath => Data::text(common_path(&texts(&all_items(a, room)?)?)?),
        F::Commonprefix => {
            Data::text(String::from_iter(common(texts(&all_items(a, room)?)?.iter().map(|it| it.chars()))))
        }
    })
}

fn texts<'a>(paths: impl IntoIterator<Item = &'a Data>) -> Result<Vec<&'a str>, Fault> {
    paths.into_iter().map(PurePath::text_of).collect()
}

fn or_dot(path: String) -> String {
    if path.is_empty() { ".".into() } else { path }
}

fn split(path: &str) -> (&str, &str) {
    let (folder, name) = path.split_at_checked(path.rfind('/').map_or(0, |slash| slash + 1)).unwrap_or_default();
    (Some(folder.trim_end_matches('/')).filter(|trimmed| !trimmed.is_empty()).unwrap_or(folder), name)
}

/// The dots at the start of a name begin no extension.
pub(super) fn split_extension(path: &str) -> (&str, &str) {
    let name = split(path).1.trim_start_matches('.');
    name.rfind('.').and_then(|dot| path.split_at_checked(path.len() - name.len() + dot)).unwrap_or((path, ""))
}

fn join(parts: &[&str]) -> String {
    let mut path = String::new();
    for part in parts {
        if part.starts_with('/') {
            path.clear();
        } else if !path.is_empty() && !path.ends_with('/') {
            path.push('/');
        }
        path.push_str(part);
    }
    path
}

/// Its names, once each `..` has undone the one before it.
fn normal_names(path: &str) -> Vec<&str> {
    let mut names = vec![];
    for name in names_of(path) {
        if name != ".." || (names.pop_if(|last| *last != "..").is_none() && !path.starts_with('/')) {
            names.push(name);
        }
    }
    names
}

/// What all the series begin with.
fn common<T: PartialEq>(mut series: impl Iterator<Item = impl Iterator<Item = T>>) -> Vec<T> {
    let first = Vec::from_iter(series.next().into_iter().flatten());
    series
        .fold(first, |so_far, next| so_far.into_iter().zip(next).take_while(|(a, b)| a == b).map(|(a, _)| a).collect())
}

fn common_path(paths: &[&str]) -> Result<String, Fault> {
    let first = paths.first().ok_or_else(|| Fault::value_error("commonpath() arg is an empty sequence"))?;
    let is_absolute = first.starts_with('/');
    if paths.iter().any(|path| path.starts_with('/') != is_absolute) {
        return Err(Fault::value_error("Can't mix absolute and relative paths"));
    }
    Ok(format!("{}{}", if is_absolute { "/" } else { "" }, common(paths.iter().map(|path| names_of(path))).join("/")))
}

fn relative(path: &str, start: &str) -> Result<String, Fault> {
    if path.is_empty() {
        return Err(Fault::value_error("no path specified"));
    }
    let (to, from) = (normal_names(path), normal_names(start));
    let shared = common([to.iter(), from.iter()].into_iter()).len();
    if path.starts_with('/') != start.starts_with('/') || from.get(shared) == Some(&"..") {
        return Err(unsupported(
            "a `relpath` that depends on the current folder",
            "give two absolute or two relative paths",
        ));
    }
    let way = std::iter::repeat_n("..", from.len() - shared).chain(to.into_iter().skip(shared));
    Ok(or_dot(Vec::from_iter(way).join("/")))
}
