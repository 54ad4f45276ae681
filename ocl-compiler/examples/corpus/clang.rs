//! What clang makes of a file, in a form that the front end's reading can be compared with.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use ocl_core_ext_compiler::{
    AddressSpace, Disk, Embedded, ImageAccess, Input, Kernel, ParamType, Part, Record, Type, Unit,
    preprocess,
};

const TARGET: [&str; 6] = [
    "-x",
    "cl",
    "-cl-std=CL1.2",
    "-target",
    "spir64",
    "-D__OPENCL_VERSION__=120",
];
pub const HEADER: [&str; 2] = ["-Xclang", "-finclude-default-header"];

/// Runs clang on a path, or on `stdin` for `-`. Gives its output and its warnings, or its errors.
pub fn run(
    flags: &[&str],
    options: &[String],
    path: &str,
    stdin: &str,
) -> Result<(String, String), String> {
    let mut command = Command::new("clang");
    command.args(TARGET).args(flags).args(options).arg(path);
    let child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = child.expect("clang must be installed");
    // Clang reads all of its input before it writes anything.
    child
        .stdin
        .take()
        .expect("piped")
        .write_all(stdin.as_bytes())
        .expect("clang reads its input");
    let output = child.wait_with_output().expect("clang ends");
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    match output.status.success() {
        true => Ok((text(&output.stdout), text(&output.stderr))),
        false => Err(text(&output.stderr)),
    }
}

/// How many warnings `clang -fsyntax-only` has, or its errors.
pub fn check(options: &[String], path: &str, stdin: &str) -> Result<usize, String> {
    let (_, log) = run(
        &[&HEADER[..], &["-fsyntax-only"]].concat(),
        options,
        path,
        stdin,
    )?;
    Ok(log.matches(": warning: ").count())
}

/// Compares the tokens after preprocessing, and returns their number.
pub fn compare_tokens(options: &[String], path: &str) -> Result<usize, String> {
    let mut flags = vec!["-E", "-P", "-cl-no-stdinc"];
    flags.extend(header_macros().iter().map(String::as_str));
    let (expanded, _) = run(&flags, options, path, "")?;
    // Reading clang's output splits it into tokens, and drops its pragmas.
    let output = Input {
        parts: vec![Part::File("output".into())],
        ..Input::default()
    };
    let theirs = preprocess(&output, &Embedded(&[("output", expanded.as_bytes())]));
    let ours = preprocess(&input(options, path), &Disk::default());
    let [ours, theirs] =
        [ours, theirs].map(|tokens| tokens.map_err(|errors| errors[0].to_string()));
    let (ours, theirs) = (ours?, theirs?);
    same("tokens", &ours, &theirs, 8).map(|()| ours.len())
}

/// The front end leaves the macros of clang's header unexpanded, so here each stands for itself.
fn header_macros() -> &'static [String] {
    static MACROS: OnceLock<Vec<String>> = OnceLock::new();
    MACROS.get_or_init(|| {
        let list = |flags: &[&str]| {
            run(&[flags, &["-E", "-dM"]].concat(), &[], "-", "")
                .expect("clang runs")
                .0
        };
        let (all, own) = (list(&HEADER), list(&["-cl-no-stdinc"]));
        let own: HashSet<&str> = own.lines().collect();
        let names = all
            .lines()
            .filter(|line| !own.contains(line))
            .filter_map(|line| line.split([' ', '(']).nth(1));
        // These stay numbers, which `#if` needs.
        let is_number = |name: &str| name.starts_with("cl_") || name.starts_with("__");
        names
            .map(|name| {
                if is_number(name) {
                    format!("-D{name}")
                } else {
                    format!("-D{name}={name}")
                }
            })
            .collect()
    })
}

/// A file with clang's options as the front end's.
pub fn input(options: &[String], path: &str) -> Input {
    let mut input = Input {
        parts: vec![Part::File(path.into())],
        ..Input::default()
    };
    input.settings.options = options
        .iter()
        .map(|option| {
            if option.contains(' ') {
                format!("\"{option}\" ")
            } else {
                format!("{option} ")
            }
        })
        .collect();
    input
}

/// Compares the signatures and the layouts of the records in them, and returns the number of records.
pub fn compare_declarations(unit: &Unit, options: &[String], path: &str) -> Result<usize, String> {
    if let Some(error) = unit.errors.first() {
        return Err(error.to_string());
    }
    let flags = [
        "-cl-kernel-arg-info",
        "-emit-llvm",
        "-S",
        "-O0",
        "-w",
        "-o",
        "/dev/stderr",
        "-Xclang",
        "-fdump-record-layouts",
    ];
    // The layouts go to standard output, where they would tear the lines of the code.
    let (dump, code) = run(&[&HEADER[..], &flags].concat(), options, path, "")?;
    let mut ours: Vec<String> = unit.kernels.iter().map(our_signature).collect();
    let mut theirs = their_signatures(&code, unit);
    ours.sort();
    theirs.sort();
    same("signatures", &ours, &theirs, 0)?;
    let (layouts, records) = (their_layouts(&dump), records(unit));
    for record in &records {
        let ours = our_layout(record);
        let named = [&record.name]
            .into_iter()
            .chain(&record.aliases)
            .find_map(|name| layouts.iter().find(|(found, _)| found == name));
        match named {
            Some((_, theirs)) => same(&record.name, &ours, theirs, 0)?,
            None if layouts
                .iter()
                .any(|(name, theirs)| name.contains(" at ") && *theirs == ours) => {}
            None => {
                return Err(format!(
                    "clang has no record like `{}`: {ours:?}",
                    record.name
                ));
            }
        }
    }
    Ok(records.len())
}

pub fn same(what: &str, ours: &[String], theirs: &[String], context: usize) -> Result<(), String> {
    let Some(at) = (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at))
    else {
        return Ok(());
    };
    let near =
        |all: &[String]| all[at.saturating_sub(context)..all.len().min(at + context + 1)].join(" ");
    Err(format!(
        "{what} differ at {at}\n  ours:  {}\n  clang: {}",
        near(ours),
        near(theirs)
    ))
}

fn our_signature(kernel: &Kernel) -> String {
    let params = kernel
        .params
        .iter()
        .zip(&*kernel.contract.params)
        .map(|(param, described)| {
            let (space, access, ty, is_const) = match &param.ty {
                ParamType::Value(ty) => (0, "none", ty.to_string(), false),
                ParamType::Sampler => (0, "none", "sampler_t".into(), false),
                ParamType::Pointer {
                    space,
                    pointee,
                    is_const,
                } => {
                    let number = match space {
                        AddressSpace::Global => 1,
                        AddressSpace::Constant => 2,
                        AddressSpace::Local => 3,
                    };
                    (number, "none", format!("{pointee}*"), *is_const)
                }
                ParamType::Image { access, .. } => {
                    let access = match access {
                        ImageAccess::ReadOnly => "read_only",
                        ImageAccess::WriteOnly => "write_only",
                        ImageAccess::ReadWrite => "read_write",
                    };
                    (
                        1,
                        access,
                        described
                            .declaration
                            .split(' ')
                            .nth(1)
                            .unwrap_or_default()
                            .into(),
                        false,
                    )
                }
            };
            format!("{space} {access} {ty} {is_const} {}", described.name)
        });
    let size = kernel
        .contract
        .required_local
        .map(|size| size.map(|axis| axis.to_string()).join(" "));
    format!(
        "{}({}) {}",
        kernel.contract.name,
        params.collect::<Vec<_>>().join(", "),
        size.unwrap_or_default()
    )
}

fn their_signatures(output: &str, unit: &Unit) -> Vec<String> {
    let nodes: HashMap<&str, &str> = output
        .lines()
        .filter_map(|line| line.strip_suffix('}')?.split_once(" = !{"))
        .collect();
    let records = records(unit);
    let kernels = output
        .lines()
        .filter(|line| line.starts_with("define") && line.contains(" spir_kernel "));
    let describe = |line: &str| {
        let list = |key: &str| -> Vec<&str> {
            let node = line
                .split(' ')
                .skip_while(|word| word.strip_prefix('!') != Some(key))
                .nth(1);
            let entries = node
                .map_or("", |node| nodes[node])
                .split(", ")
                .filter(|entry| !entry.is_empty());
            entries
                .map(|entry| entry.trim_start_matches("i32 ").trim_matches(['!', '"']))
                .collect()
        };
        let [spaces, accesses, types, qualifiers, names] = [
            "addr_space",
            "access_qual",
            "base_type",
            "type_qual",
            "name",
        ]
        .map(|key| list(&format!("kernel_arg_{key}")));
        let params = (0..names.len()).map(|at| {
            let is_const = qualifiers[at].contains("const");
            format!(
                "{} {} {} {is_const} {}",
                spaces[at],
                accesses[at],
                our_spelling(types[at], &records),
                names[at]
            )
        });
        let name = line.split(['@', '(']).nth(1).unwrap_or_default();
        format!(
            "{name}({}) {}",
            params.collect::<Vec<_>>().join(", "),
            list("reqd_work_group_size").join(" ")
        )
    };
    kernels.map(describe).collect()
}

/// Clang spells vectors with an attribute, and prefers a tag to a typedef.
fn our_spelling(ty: &str, records: &[&Record]) -> String {
    let (ty, lanes) = ty
        .split_once(" __attribute__((ext_vector_type(")
        .unwrap_or((ty, ")))"));
    let (lanes, pointer) = lanes.split_once(")))").unwrap_or_default();
    let (base, derived) = ty.split_at(ty.find(['[', '*']).unwrap_or(ty.len()));
    let base = untagged(base.trim())
        .replace("unsigned ", "u")
        .replace("signed ", "")
        + lanes;
    let record = records.iter().find(|record| record.aliases.contains(&base));
    [
        record.map_or(&base, |record| &record.name),
        derived,
        pointer,
    ]
    .concat()
}

fn untagged(name: &str) -> &str {
    ["struct ", "union ", "enum "]
        .iter()
        .find_map(|keyword| name.strip_prefix(keyword))
        .unwrap_or(name)
}

/// The records that signatures use, directly or not.
fn records(unit: &Unit) -> Vec<&Record> {
    let params = unit.kernels.iter().flat_map(|kernel| &kernel.params);
    let mut pending: Vec<&Type> = params
        .filter_map(|param| match &param.ty {
            ParamType::Value(ty) | ParamType::Pointer { pointee: ty, .. } => Some(ty),
            _ => None,
        })
        .collect();
    let mut found: Vec<&Record> = Vec::new();
    while let Some(ty) = pending.pop() {
        match ty {
            Type::Array(element, _) => pending.push(element),
            Type::Record(record) if found.iter().all(|known| known.name != record.name) => {
                pending.extend(record.fields.iter().map(|field| &field.ty));
                found.push(record);
            }
            _ => {}
        }
    }
    found
}

fn our_layout(record: &Record) -> Vec<String> {
    let fields = record.fields.iter().map(|field| {
        let name = if field.name.starts_with("anonymous_") {
            ""
        } else {
            &field.name
        };
        format!("{} {name}", field.offset)
    });
    fields
        .chain([format!("[sizeof={}, align={}]", record.size, record.align)])
        .collect()
}

fn their_layouts(output: &str) -> Vec<(String, Vec<String>)> {
    let layout = |dump: &str| {
        let mut rows = dump.lines().map_while(|line| line.split_once(" | "));
        let name = untagged(rows.next()?.1).to_owned();
        // The members of members are indented further.
        let own = rows
            .filter(|(_, text)| !text.starts_with("    "))
            .map(|(offset, text)| match offset.trim() {
                "" => text.into(),
                offset => format!("{offset} {}", text.rsplit(' ').next().unwrap_or_default()),
            });
        Some((name, own.collect()))
    };
    output
        .split("*** Dumping AST Record Layout\n")
        .skip(1)
        .filter_map(layout)
        .collect()
}
