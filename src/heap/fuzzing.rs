//! What the fuzz target for cores runs.

use std::path::Path;
use std::sync::LazyLock;

use tempfile::NamedTempFile;

use super::{Modules, Settings, Surveyor, read_core, weigh};
use crate::input::{Options, Progress};
use crate::load::Loader;

/// The executable of the core that is the seed.
static EXECUTABLE: LazyLock<NamedTempFile> = LazyLock::new(|| {
    let packed = include_bytes!("../../testbins/heap/prebuilt/idioms.zst");
    let file = NamedTempFile::new().unwrap();
    zstd::stream::copy_decode(&packed[..], file.as_file()).unwrap();
    file
});

/// Reads a core and walks its heap. While the core still matches its executable, it is traced too.
pub fn survey_core(bytes: &[u8]) {
    let Ok(mut snapshot) = read_core(Path::new("core"), &bytes.to_vec().into()) else { return };
    weigh(&snapshot);
    // No file but the executable is to be opened.
    for file in &mut snapshot.files {
        file.path =
            format!("/dev/null/{:x}", crc32fast::hash(file.path.as_os_str().as_encoded_bytes()))
                .into();
    }
    let (options, settings, progress) =
        (Options::default(), Settings::default(), Progress::default());
    let Ok(mut modules) = Modules::open(&snapshot, &[EXECUTABLE.path().to_owned()], &options)
    else {
        return;
    };
    let Ok(loaded) = modules.load(&snapshot, &Loader::default()) else { return };
    let (target, program) = &loaded.programs[0];
    let surveyor = Surveyor {
        settings: &settings,
        settings_path: Path::new(""),
        program,
        progress: &progress,
        target,
        shows_strings: true,
        proposes_hints: true,
    };
    if let Ok(survey) = surveyor.survey(&snapshot, &modules) {
        let untyped: u64 = survey.census.untyped.iter().map(|(size, blocks)| size * blocks).sum();
        assert_eq!(survey.census.totals.typed_bytes + untyped, survey.census.totals.live_bytes);
    }
}
