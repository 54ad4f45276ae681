//! The command line: what it refuses, and what it keeps when something breaks.

use std::fs;

use ocl_core_ext::Device;

use super::scene::Scene;
use super::traffic::{ETHERNET, Format};

fn scene() -> Scene {
    Scene::new(&Format::of(ETHERNET).capture(4, 300))
}

/// Asserts that with two good destinations before `words`, nothing is created or changed.
#[track_caller]
fn assert_refused(scene: &Scene, words: &[&str], expected: &str) {
    fs::write(scene.path("old"), "precious").unwrap();
    let before = (scene.names(), scene.read("in.pcap"));
    let (status, report) = scene.forward(&[&["--to", "@old", "--to", "@new"], words].concat());
    assert!(
        status == 2 && report.contains(expected),
        "{words:?}: {report}"
    );
    assert_eq!(scene.read("old"), b"precious");
    assert!((scene.names(), scene.read("in.pcap")) == before);
}

#[test]
fn bad_arguments_are_refused_before_any_output_is_touched() {
    let scene = scene();
    fs::create_dir(scene.path("folder")).unwrap();
    for (words, expected) in [
        (&[][..], "no capture is given"),
        (&["@missing"], "cannot read"),
        (&["@folder"], "cannot read"),
        (&["@in.pcap", "second"], "unexpected argument"),
        (&["@in.pcap", "--from"], "invalid option"),
        (&["@in.pcap", "--to"], "missing argument"),
        (&["@in.pcap", "--to", "--if=udp"], "a path is missing"),
        (&["@in.pcap", "--to", "=udp"], "a path is empty"),
        (&["@in.pcap", "--to", "-"], "/dev/stdout"),
        (
            &["@in.pcap", "--to", "@b=udp", "--if", "tcp"],
            "--if follows",
        ),
        (&["@in.pcap", "--to", "@no/b"], "cannot write"),
        (&["@in.pcap", "--to", "@folder"], "cannot write"),
        (&["@in.pcap", "--to", "@folder/../in.pcap"], "is the input"),
        (&["@in.pcap", "--to", "@folder/../new"], "already set"),
    ] {
        assert_refused(&scene, words, expected);
    }
    assert!(scene.forward(&["@in.pcap"]).1.contains("no destination"));
}

#[cfg(unix)]
#[test]
fn a_link_does_not_hide_the_input_or_another_output() {
    use std::os::unix::fs::symlink;
    let scene = scene();
    fs::hard_link(scene.path("in.pcap"), scene.path("hard")).unwrap();
    for (target, link) in [
        ("in.pcap", "soft"),
        ("old", "to old"),
        ("new", "dangling"),
        ("x", "y"),
    ] {
        symlink(target, scene.path(link)).unwrap();
    }
    for (link, expected) in [
        ("@hard", "is the input"),
        ("@soft", "is the input"),
        ("@to old", "already set"),
        ("@dangling", "already set"),
    ] {
        assert_refused(&scene, &["@in.pcap", "--to", "@y", "--to", link], expected);
    }
}

#[test]
fn a_condition_that_does_not_compile_is_quoted_with_a_caret_under_the_fault() {
    let scene = scene();
    for (condition, column, why) in [
        ("udp && dst_prot == 53", 7, "dst_prot"),
        ("udp && port(53, 54)", 7, "takes 1 argument"),
        ("udp &&", 6, "expected an expression"),
        ("udp and port 53", 4, "expected `)`"),
        ("tcp &&\n dst_port = 80", 4, "cannot change"),
        ("len = 60", 0, "cannot change"),
        ("dst_port % 2", 9, "does not apply"),
        ("src_ip == 10.0.0.1", 10, "not a number"),
        ("tcp[13] & 2", 3, "u8(l4 + 13)"),
        ("(udp || tcp", 0, "never closed"),
        ("1); mark_ = (2", 1, "closes nothing"),
        ("udp; tcp", 3, "no part of an expression"),
        ("udp // dns", 4, "no comment"),
        ("udp && “53”", 7, "no part of an expression"),
        (" ", 0, "it is empty"),
    ] {
        let quoted = condition.replace('\n', " ");
        let words = [
            "@in.pcap",
            "--to",
            &format!("@b={condition}"),
            "--to",
            "@c=tcp",
        ];
        assert_refused(
            &scene,
            &words,
            &format!("\n    {quoted}\n    {:column$}^\n", ""),
        );
        let report = scene.forward(&words).1;
        let blamed = format!("for {} does not compile", scene.path("b").display());
        assert!(report.contains(why) && report.contains(&blamed), "{report}");
    }
}

#[test]
fn a_read_at_any_offset_outside_the_packet_matches_nothing() {
    let scene = scene();
    let reads = [
        "u8(-1)",
        "u8(caplen)",
        "u32(caplen - 3L)",
        "u16(LONG_MAX)",
        "u32(1L << 32)",
    ];
    let mut words = vec![String::from("@in.pcap")];
    for (index, read) in reads.iter().enumerate() {
        words.extend(["--to".into(), format!("@{index}={read} || ';'")]);
    }
    let (status, report) = scene.forward(&words);
    assert_eq!(status, 0, "{report}");
    for (index, read) in reads.iter().enumerate() {
        assert_eq!(scene.read(&index.to_string()).len(), 24, "{read}");
    }
}

#[test]
fn a_condition_that_leaves_the_buffers_is_an_error_and_forwards_nothing() {
    let scene = scene();
    for (condition, expected) in [
        ("*(bytes + (1L << 40))", "read `bytes[1099511627776]`"),
        ("*(marks - 1 - u8(0)) = 1", "`marks[-"),
        ("(packet_.captured = -1) && u8(1L << 31)", "read `bytes["),
    ] {
        let (status, report) = scene.forward(&["@in.pcap", "--to", &format!("@b={condition}")]);
        assert!(status == 1 && report.contains(expected), "{report}");
        assert_eq!(scene.read("b").len(), 24, "{condition}");
    }
}

#[test]
fn a_condition_that_makes_a_pointer_of_a_number_is_refused() {
    let words = ["@in.pcap", "--to", "@b=*(global int *)4096L"];
    assert_refused(&scene(), &words, "made from an integer");
}

#[test]
fn a_path_may_hold_spaces_and_equals_signs_and_a_longer_file_is_replaced() {
    let scene = scene();
    fs::write(scene.path("a b"), [1; 100_000]).unwrap();
    let words = [
        "--to",
        "@a b=dst_port == 53",
        "--to-path",
        "@port=53",
        "--if",
        "dst_port == 53",
    ];
    let (status, report) = scene.forward(&[&words[..], &["@in.pcap"]].concat());
    assert_eq!(status, 0, "{report}");
    assert!(report.contains(Device::best().unwrap().name()), "{report}");
    for name in ["a b", "port=53"] {
        assert!(scene.tcpdump(name, "") == scene.tcpdump("in.pcap", "dst port 53"));
    }
}

#[test]
fn sixty_four_destinations_work_and_one_more_is_refused() {
    let scene = scene();
    let mut words = vec![String::from("@in.pcap")];
    words.extend((0..64).flat_map(|n| ["--to".into(), format!("@{n}=len >= {}", 50 + n)]));
    let too_many: Vec<_> = words[..127].iter().map(String::as_str).collect();
    assert_refused(&scene, &too_many, "65 destinations, and 64 is the most");
    assert_eq!(scene.forward(&words).0, 0);
    for n in [0, 31, 32, 63] {
        let expected = scene.tcpdump("in.pcap", &format!("greater {}", 50 + n));
        assert!(scene.tcpdump(&n.to_string(), "") == expected);
    }
}

#[test]
fn a_broken_capture_keeps_its_whole_packets_and_says_where_it_broke() {
    let format = Format::of(ETHERNET);
    let (whole, next) = (format.capture(5, 200), &format.records(6, 1)[0]);
    let claiming = |len: u32| [&next[..8], &len.to_le_bytes(), &vec![0; 2 << 20]].concat();
    for tail in [
        &next[..5],
        &next[..next.len() - 1],
        &claiming(300_000),
        &claiming(u32::MAX),
    ] {
        let scene = Scene::new(&[&whole, tail].concat());
        let (status, report) = scene.forward(&["@in.pcap", "--to", "@all"]);
        let place = format!("packet 201, which starts at byte {}", whole.len());
        assert!(status == 1 && report.contains(&place), "{report}");
        assert!(scene.read("all") == whole);
    }
}

#[test]
fn a_capture_of_no_packets_or_of_empty_packets_is_copied() {
    for empty_packets in [0, 70_000] {
        let capture = [Format::of(ETHERNET).header(), vec![0; 16 * empty_packets]].concat();
        let scene = Scene::new(&capture);
        assert_eq!(scene.forward(&["@in.pcap", "--to", "@all"]).0, 0);
        assert!(scene.read("all") == capture);
    }
}

#[test]
fn other_formats_are_refused_with_their_cause() {
    let mut pcapng = b"\n\r\r\n\x1c\0\0\0\x4d\x3c\x2b\x1a\x01\0\0\0".to_vec();
    pcapng.extend(b"\xff\xff\xff\xff\xff\xff\xff\xff\x1c\0\0\0");
    assert_refused(
        &Scene::new(&pcapng),
        &["@in.pcap"],
        "pcapng; convert it with `tcpdump",
    );
    for bytes in [&b""[..], &Format::of(ETHERNET).header()[..23], &[b'x'; 100]] {
        assert_refused(
            &Scene::new(bytes),
            &["@in.pcap"],
            "header of a pcap capture",
        );
    }
}

#[test]
fn an_unknown_link_type_can_be_copied_but_not_tested() {
    let scene = Scene::new(&Format::of(105).capture(7, 20));
    assert_refused(
        &scene,
        &["@in.pcap", "--to", "@b=udp"],
        "link type IEEE802_11",
    );
    assert_eq!(scene.forward(&["@in.pcap", "--to", "@all"]).0, 0);
    assert!(scene.read("all") == scene.read("in.pcap"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_stops_one_destination_and_not_the_others() {
    let format = Format::of(ETHERNET);
    let scene = Scene::new(&[format.capture(8, 100), vec![0; 16 * 70_000]].concat());
    let (status, report) = scene.forward(&["@in.pcap", "--to", "/dev/full", "--to", "@all"]);
    assert_eq!(
        (status, report.matches("cannot write /dev/full").count()),
        (1, 1),
        "{report}"
    );
    assert!(scene.read("all") == scene.read("in.pcap"));
}
