//! The program, as a user runs it. The repository's tests of the `inspect` example cover each mode's output.

use std::fs;
use std::process::Command;

use serde_json::Value;

const FILL: &str =
    "int one(void) { return 1; }\nkernel void fill(global int *x) { x[0] = one(); }\n";

struct Outcome {
    status: i32,
    out: String,
    errors: String,
}

fn run(arguments: &[&str]) -> Outcome {
    run_with(&[], arguments)
}

/// Runs it in a folder with a few files.
fn run_with(environment: &[(&str, &str)], arguments: &[&str]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let as_saved = format!(
        "\u{feff}{}",
        FILL.replace("fill", "set").replace('\n', "\r\n")
    );
    for (name, text) in [
        ("fill.cl", FILL),
        ("as saved.cl", &as_saved),
        (
            "sequel.cl",
            "kernel void more(global int *x) { x[0] += one(); }",
        ),
        ("slip.cl", "kernel void slip(global int *xs) { xz[0] = 1; }"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let output = Command::new(env!("CARGO_BIN_EXE_ocl-inspect"))
        .current_dir(&folder)
        .env_remove("NO_COLOR")
        .env_remove("CLICOLOR_FORCE")
        .envs(environment.iter().copied())
        .args(arguments)
        .output()
        .unwrap();
    Outcome {
        status: output.status.code().unwrap(),
        out: String::from_utf8(output.stdout).unwrap(),
        errors: String::from_utf8(output.stderr).unwrap(),
    }
}

#[test]
fn help_names_every_option() {
    let Outcome { status, out, .. } = run(&["--help"]);
    assert_eq!(status, 0);
    for option in [
        "-I",
        "-D",
        "--join",
        "--check",
        "--json",
        "--emit",
        "--devices",
        "--version",
    ] {
        assert!(out.contains(option), "{out}");
    }
}

#[test]
fn the_version_is_the_package_s() {
    let expected = concat!("ocl-inspect ", env!("CARGO_PKG_VERSION"), "\n");
    assert_eq!(run(&["--version"]).out, expected);
}

#[test]
fn wrong_arguments_exit_with_2() {
    for arguments in [
        &[][..],
        &["--check"],
        &["fill.cl", "--jsno"],
        &["fill.cl", "-D"],
        &["fill.cl", "--json", "--emit"],
        &["fill.cl", "--devices"],
    ] {
        let Outcome {
            status,
            out,
            errors,
        } = run(arguments);
        assert_eq!((status, &*out), (2, ""), "{arguments:?}");
        assert!(errors.contains("--help"), "{errors}");
    }
}

#[test]
fn several_files_are_programs_of_their_own() {
    let Outcome {
        status,
        out,
        errors,
    } = run(&["fill.cl", "as saved.cl"]);
    assert_eq!((status, &*errors), (0, ""));
    let headings = out.lines().filter(|line| line.ends_with(".cl"));
    assert_eq!(Vec::from_iter(headings), ["fill.cl", "as saved.cl"]);
    assert_eq!(out.matches("needs no `unsafe`").count(), 2);
}

#[test]
fn json_of_several_files_is_one_list_that_names_them() {
    let out = run(&["--json", "fill.cl", "as saved.cl"]).out;
    let kernels: Vec<Value> = serde_json::from_str(&out).unwrap();
    let names = kernels
        .iter()
        .map(|kernel| [&kernel["file"], &kernel["name"]]);
    assert_eq!(
        Vec::from_iter(names),
        [["fill.cl", "fill"], ["as saved.cl", "set"]]
    );
}

#[test]
fn joined_files_see_each_other() {
    assert_eq!(run(&["--check", "fill.cl", "sequel.cl"]).status, 1);
    assert_eq!(
        run(&["--check", "--join", "fill.cl", "sequel.cl"]).status,
        0
    );
}

#[test]
fn a_bad_file_does_not_hide_the_next() {
    let Outcome { status, errors, .. } = run(&["--check", "missing.cl", "slip.cl", "fill.cl"]);
    assert_eq!((status, errors.matches("error: ").count()), (1, 2));
    assert!(
        errors.contains("missing.cl") && errors.contains("did you mean `xs`?"),
        "{errors}"
    );
}

#[test]
fn colour_is_left_out_of_a_pipe_unless_it_is_forced() {
    let arguments = ["fill.cl", "missing.cl"];
    let plain = run(&arguments);
    let forced = run_with(&[("CLICOLOR_FORCE", "1")], &arguments);
    for (plain, forced) in [(plain.out, forced.out), (plain.errors, forced.errors)] {
        assert!(forced.contains("\x1b["), "{forced}");
        assert_eq!(anstream::adapter::strip_str(&forced).to_string(), plain);
    }
}

#[test]
fn devices_are_listed_with_the_best_marked() {
    let Outcome {
        status,
        out,
        errors,
    } = run(&["--devices"]);
    let best = ocl_core_ext::Device::best().unwrap();
    assert_eq!(status, 0, "{errors}");
    assert!(out.contains(&format!("{best}  <- best")), "{out}");
}

#[test]
fn a_device_that_is_not_there_is_an_error() {
    let Outcome { status, errors, .. } = run_with(&[("OCL_DEVICE", "abacus")], &["--devices"]);
    assert_eq!(status, 1);
    assert!(
        errors.starts_with("error: ") && errors.contains("abacus"),
        "{errors}"
    );
}
