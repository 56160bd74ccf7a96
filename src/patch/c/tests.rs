//! The rules, applied to facts that libclang gave for the programs in `testbins/fix`.
//!
//! The facts are recorded, so these tests need no libclang. `PADSCAN_BLESS=1` records them again.

use std::path::{Path, PathBuf};

use super::*;
use crate::input::Progress;
use crate::patch::study::{Cause, Rule, WantedMember};
use crate::patch::{constraints, remarks};

const PROGRAMS: [&str; 2] = ["uses.c", "uses.cpp"];

fn recording(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("testbins/fix/{name}.facts.gz"))
}

/// A folder that holds only the program.
fn sources_of(name: &str) -> (tempfile::TempDir, Sources) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(recording(name).with_file_name(name), folder.path().join(name)).unwrap();
    let sources = Sources::read(folder.path()).unwrap();
    (folder, sources)
}

fn assert_expected(name: &str, units: Vec<UnitFacts>) {
    let (_folder, mut sources) = sources_of(name);
    let file = sources.named(name)[0];
    let text = String::from_utf8(sources[file].text.clone()).unwrap();
    let expected: Vec<(&str, &str)> =
        text.lines().filter_map(|line| line.strip_prefix("// expect ")?.split_once(' ')).collect();
    let wanted = |&(name, _): &(&str, &str)| {
        let record = units[0].records.iter().find(|record| record.name == name).unwrap();
        let member = |field: &facts::Field| WantedMember {
            name: field.name.clone(),
            type_name: String::new(),
            line: 0,
            scalar_bytes: None,
            bit_width: field.bit_width,
            narrow_type: None,
            is_boxed: false,
        };
        Wanted {
            name: name.to_owned(),
            aliases: Vec::new(),
            scopes: Vec::new(),
            position: Some((file, sources[file].line_at(record.site.offset as usize))),
            members: record.fields.iter().map(member).collect(),
            is_cpp: record.is_cpp,
            is_named: false,
        }
    };
    let wanted: Vec<Wanted> = expected.iter().map(wanted).collect();
    let wanted: Vec<&Wanted> = wanted.iter().collect();
    let mut project = Project::without_units(&sources, &wanted);
    project.units = units;
    project.add_files(&mut sources).unwrap();
    let studies = study_project(project, &sources, &wanted).studies;
    assert!(studies.len() > 5);
    for ((name, expected), study) in expected.into_iter().zip(studies) {
        let causes = causes(study, &text);
        let is_patched = expected == "patched" && causes.is_empty();
        assert!(is_patched || causes.iter().any(|cause| cause == expected), "{name}: {causes:?}");
    }
}

/// The causes of all that restricts a type's order.
fn causes(study: Result<Study, Obstacle>, text: &str) -> Vec<String> {
    let name = |cause: Cause| serde_json::to_value(cause).unwrap().as_str().unwrap().to_owned();
    let mut study = match study {
        Ok(study) => study,
        Err(obstacle) => return vec![name(obstacle.cause)],
    };
    constraints::restrict_by_text(&mut study);
    remarks::obey_comments(&mut study, text.as_bytes());
    study.refuse_if_unproven();
    let frozen = study.restrictions.iter().find(|restriction| restriction.rule == Rule::Frozen);
    let deciding = frozen.map_or(&study.restrictions[..], std::slice::from_ref);
    deciding.iter().map(|restriction| name(restriction.obstacle.cause)).collect()
}

#[test]
fn each_use_has_its_finding() {
    for name in PROGRAMS {
        let json = flate2::read::GzDecoder::new(std::fs::File::open(recording(name)).unwrap());
        assert_expected(name, serde_json::from_reader(std::io::BufReader::new(json)).unwrap());
    }
}

#[test]
#[ignore = "needs libclang"]
fn libclang_still_gives_those_findings() {
    for name in PROGRAMS {
        let (folder, mut sources) = sources_of(name);
        let build = Build {
            binary: folder.path(),
            units: vec![folder.path().join(name)],
            folders: Vec::new(),
            producers: &[],
            triple: Some("x86_64-linux-gnu"),
            compiler: None,
            progress: &Progress::default(),
        };
        let units = Project::parse(&mut sources, &build, &[]).unwrap().units;
        if std::env::var_os("PADSCAN_BLESS").is_some() {
            let file = std::fs::File::create(recording(name)).unwrap();
            let compressed = flate2::write::GzEncoder::new(file, flate2::Compression::best());
            serde_json::to_writer(compressed, &units).unwrap();
        }
        assert_expected(name, units);
    }
}
