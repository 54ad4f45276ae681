//! A folder with a capture in it, and the two programs that read it.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub struct Scene(TempDir);

impl Scene {
    /// A folder whose `in.pcap` holds these bytes.
    pub fn new(capture: &[u8]) -> Self {
        let scene = Self(tempfile::tempdir().unwrap());
        fs::write(scene.path("in.pcap"), capture).unwrap();
        scene
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// Runs the forwarder, where a leading `@` stands for the folder. Returns its status and report.
    pub fn forward(&self, words: &[impl AsRef<str>]) -> (u8, String) {
        let words = words
            .iter()
            .map(|word| match word.as_ref().strip_prefix('@') {
                Some(name) => self.path(name).into(),
                None => word.as_ref().into(),
            });
        let mut report = String::new();
        let status = crate::run(words, &mut |text| report += &format!("{text}\n"));
        (status, report)
    }

    /// The capture that tcpdump writes for a filter, in nanoseconds and this machine's byte order.
    pub fn tcpdump(&self, name: &str, filter: &str) -> Vec<u8> {
        // Through the standard streams, since tcpdump may drop its right to the folder.
        let output = Command::new("tcpdump")
            .args(["--nano", "-r", "-", "-w", "-", filter])
            .stdin(fs::File::open(self.path(name)).unwrap())
            .stderr(Stdio::piped())
            .output()
            .expect("these tests need tcpdump");
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{filter}: {complaint}");
        output.stdout
    }
}
