//! What all settings have in common: a variable for each flag, a file for each secret, and empty meaning unset.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use clap::{Arg, ArgMatches, CommandFactory};

use super::Command;

/// Settings have a heading in `--help`, and a command's own flags have none.
fn is_setting(arg: &Arg) -> bool {
    arg.get_help_heading().is_some()
}

fn is_secret(arg: &Arg) -> bool {
    arg.is_hide_env_values_set()
}

fn variable(flag: &str) -> String {
    format!("FLASHSALE_{}", flag.to_uppercase().replace('-', "_"))
}

fn file_flag(secret: &Arg) -> String {
    format!("{}-file", secret.get_long().unwrap_or_default())
}

fn command() -> clap::Command {
    // With the variable as the value's name, clap's errors name it too.
    let with_variable = |arg: Arg| {
        let name = variable(arg.get_long().unwrap_or_default());
        let is_set = std::env::var_os(&name).is_some_and(|value| !value.is_empty());
        if is_set { arg.env(&name) } else { arg }.value_name(name).hide_env(true)
    };
    Command::command().mut_subcommands(|command| {
        let file = |secret: &Arg| {
            let help = format!("A file that holds --{}", secret.get_long().unwrap_or_default());
            Arg::new(file_flag(secret)).long(file_flag(secret)).help(help).help_heading("Secrets in files")
        };
        let files: Vec<_> = command.get_arguments().filter(|arg| is_secret(arg)).map(file).collect();
        let command = command.args(files).mut_args(|arg| if is_setting(&arg) { with_variable(arg) } else { arg });
        command.after_help("Each value in <CAPITALS> can also be given as the environment variable of that name.")
    })
}

pub fn parse() -> Result<ArgMatches> {
    let (mut command, matches) = (command(), command().try_get_matches()?);
    let Some((name, given)) = matches.subcommand() else { return Ok(matches) };
    warn_of_unknown_variables(&command);
    let secrets = command
        .find_subcommand(name)
        .into_iter()
        .flat_map(|command| command.get_arguments().filter(|arg| is_secret(arg)));
    for (id, flag) in secrets.map(|secret| (secret.get_id().clone(), file_flag(secret))).collect::<Vec<_>>() {
        let Some(path) = given.get_one::<String>(&flag) else { continue };
        let setting = variable(&flag);
        ensure!(!given.contains_id(id.as_str()), "set {} or {setting}, not both", setting.trim_end_matches("_FILE"));
        // The path is not shown, since it may be the secret, pasted into the wrong variable.
        let secret = std::fs::read_to_string(path).with_context(|| format!("{setting}: cannot read that file"))?;
        let secret = secret.trim_start_matches('\u{feff}').trim().to_owned();
        ensure!(!secret.is_empty(), "{setting}: that file is empty");
        command = command.mut_subcommand(name, |command| command.mut_arg(id, |arg| arg.default_value(secret)));
    }
    Ok(command.try_get_matches()?)
}

/// Only a warning, because Kubernetes sets such variables for a service that is named flashsale.
fn warn_of_unknown_variables(command: &clap::Command) {
    let flags = command.get_subcommands().flat_map(clap::Command::get_arguments).filter_map(Arg::get_long);
    let known: Vec<_> = flags.map(variable).collect();
    for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if name.starts_with("FLASHSALE_") && !known.contains(&name) {
            eprintln!("warning: {name} is not a setting; `flashsale settings` lists them");
        }
    }
}

/// Every setting that has a value, by its variable.
pub fn values(matches: &ArgMatches) -> BTreeMap<String, String> {
    let (command, given) = (Command::command(), matches.subcommand());
    let args =
        given.and_then(|(name, _)| command.find_subcommand(name)).into_iter().flat_map(clap::Command::get_arguments);
    let value = |arg: &Arg| {
        let parts: Vec<_> = given?.1.get_raw(arg.get_id().as_str())?.map(|part| part.to_string_lossy()).collect();
        Some((variable(arg.get_long()?), parts.join(",")))
    };
    args.filter(|arg| is_setting(arg)).filter_map(value).collect()
}

pub fn table() -> String {
    let mut page =
        "# Settings\n\nEach is an environment variable, and a flag: `FLASHSALE_MYSQL_URL` is `--mysql-url`. An empty \
        variable counts as unset.\nA secret, marked 🔑, can be read from a file instead: add `_FILE` to its name.\n\
        `flashsale settings` prints this page.\n"
            .to_owned();
    let (command, mut heading) = (Command::command(), None);
    for arg in command
        .find_subcommand("serve")
        .into_iter()
        .flat_map(clap::Command::get_arguments)
        .filter(|arg| is_setting(arg))
    {
        if std::mem::replace(&mut heading, arg.get_help_heading()) != heading {
            let _ = write!(page, "\n## {}\n\n| Variable | Default | |\n|---|---|---|\n", heading.unwrap_or_default());
        }
        let (name, mark) = (variable(arg.get_long().unwrap_or_default()), if is_secret(arg) { " 🔑" } else { "" });
        let default =
            arg.get_default_values().first().map(|value| format!("`{}`", value.display())).unwrap_or_default();
        let _ = writeln!(page, "| `{name}`{mark} | {default} | {} |", arg.get_help().cloned().unwrap_or_default());
    }
    page
}
