//! Patterns in a command that deserve a second look. They help a reader, and their absence proves nothing.

use regex::Regex;

use crate::{config::ProgramLaunch, text::line};

const COMMANDS: [(&str, &str); 8] = [
    (r"\b(sudo|doas|pkexec|su)(\s|$)", "runs with an administrator's rights"),
    (r"\brm\s+(-\S+\s+)*(-[a-zA-Z]*[rRf]\w*|--recursive|--force)", "deletes files without asking"),
    (r"(?s)\b(curl|wget)\b.*\|\s*(\S+\s+)*?\S*\b(sh|bash|dash|zsh|python3?|node|perl|ruby)\b", "runs a download"),
    (r"(\$\(|<\(|`)\s*(curl|wget)\b", "runs a download"),
    (r"\b(sh|bash|dash|zsh|python3?|node|perl|ruby)\s+(-\S+\s+)*(-[a-z]*[ce]|--eval)\b", "runs code given in place"),
    (r"\bbase64\s+(-d|-D|--decode)\b|\beval\s", "hides what it runs"),
    (r"\.(ssh|aws|gnupg|kube|netrc)\b|/etc/shadow", "names a place where keys are kept"),
    (r"--privileged\b|docker\.sock|\bmkfs\b|\bof=/dev/", "can take over or wipe this machine"),
];

const VARIABLES: &str = r"^(LD_|DYLD_)|^(PATH|NODE_OPTIONS|PYTHONPATH|PYTHONSTARTUP|BASH_ENV|PERL5OPT|RUBYOPT)$";

/// One sentence for each pattern found, starting with the words that matched.
pub(crate) fn warnings(program: &ProgramLaunch) -> Vec<String> {
    let command = format!("{} {}", program.command, program.args.join(" "));
    let in_command = COMMANDS.iter().filter_map(|(pattern, meaning)| {
        let found = Regex::new(pattern).ok()?.find(&command)?.as_str().trim();
        Some(format!("`{}` {meaning}.", line(found)))
    });
    let loaders = Regex::new(VARIABLES).ok();
    let in_env = program.env.keys().filter(|name| loaders.as_ref().is_some_and(|loaders| loaders.is_match(name)));
    in_command.chain(in_env.map(|name| format!("`{}` changes which code the command runs.", line(name)))).collect()
}
