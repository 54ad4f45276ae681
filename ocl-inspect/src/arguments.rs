//! The command line.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Command, value_parser};
use ocl_core_ext_compiler::{Input, Part, Settings};

/// How several files are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Files {
    /// Each is a program of its own.
    Separate,
    /// They are one program, in order.
    Joined,
}

pub(crate) enum Request {
    Devices,
    Inspect(Mode, Vec<Program>),
}

/// What to print of a program.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Describe,
    Json,
    Check,
    Emit,
}

pub(crate) struct Program {
    pub(crate) input: Input,
    /// Its file, where there are other programs to tell it from.
    pub(crate) label: Option<String>,
}

fn command() -> Command {
    let flag = |name, help| {
        Arg::new(name)
            .long(name)
            .action(ArgAction::SetTrue)
            .help(help)
    };
    let list = |name, value, help| {
        let list = Arg::new(name).value_name(value).help(help);
        list.action(ArgAction::Append)
            .value_parser(value_parser!(OsString))
    };
    let option = |name, letter, value, help| {
        list(name, value, help)
            .short(letter)
            .allow_hyphen_values(true)
    };
    Command::new(env!("CARGO_PKG_NAME"))
        .version(env!("CARGO_PKG_VERSION"))
        .about("Shows each kernel of an OpenCL C file with its Rust call, how rounding treats it, and whether it binds without `unsafe`")
        .after_help("The exit status is 1 if an error is printed, and 2 for wrong arguments.")
        .arg_required_else_help(true)
        .args_override_self(true)
        .args([
            list("files", "FILE", "Files of OpenCL C").required_unless_present("devices"),
            option("include", 'I', "DIR", "Search this folder for includes"),
            option("define", 'D', "NAME[=VALUE]", "Define a macro"),
            flag("join", "Read the files as one program, as a binding of several files does"),
            flag("check", "Print only the mistakes, those in the kernels' bodies too"),
            flag("json", "Print the kernels and their parameters as JSON"),
            flag("emit", "Print the text that the driver gets for the kernels that bind without `unsafe`"),
            flag("devices", "List this machine's OpenCL devices").exclusive(true),
        ])
        .group(ArgGroup::new("mode").args(["check", "json", "emit"]))
}

/// Ends the process for `--help`, `--version` and wrong arguments.
pub(crate) fn parse(files: Files) -> Request {
    let matches = command().get_matches();
    if matches.get_flag("devices") {
        return Request::Devices;
    }
    let modes = [
        ("check", Mode::Check),
        ("json", Mode::Json),
        ("emit", Mode::Emit),
    ];
    let given = modes.into_iter().find(|(flag, _)| matches.get_flag(flag));
    let mode = given.map_or(Mode::Describe, |(_, mode)| mode);

    let define = |text: String| {
        let (name, body) = text.split_once('=').unwrap_or((&text, "1"));
        (name.into(), body.into())
    };
    let settings = Settings {
        include: strings(&matches, "include").collect(),
        define: strings(&matches, "define").map(define).collect(),
        ..Settings::default()
    };
    let program = |paths: &[String], label| {
        let parts = paths.iter().cloned().map(Part::File).collect();
        let settings = settings.clone();
        Program {
            input: Input { parts, settings },
            label,
        }
    };
    let paths: Vec<_> = strings(&matches, "files").collect();
    if files == Files::Joined || matches.get_flag("join") || paths.len() == 1 {
        return Request::Inspect(mode, vec![program(&paths, None)]);
    }
    let programs = paths
        .chunks(1)
        .map(|one| program(one, Some(one[0].clone())));
    Request::Inspect(mode, programs.collect())
}

fn strings(matches: &ArgMatches, name: &str) -> impl Iterator<Item = String> {
    let values = matches.get_many::<OsString>(name).into_iter().flatten();
    values.map(|value| value.to_string_lossy().into_owned())
}
