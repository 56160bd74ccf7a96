use serde_json::json;

use super::*;

const NAMES: [&str; 2] = ["a.c", "rec.h"];
const OLD: [&str; 2] = [
    "#include \"rec.h\"\n\nstruct rec x = {1, 2, 3};\n\nint y;\n",
    "struct rec {\n  char tag;\n  long id;\n  short kind;\n};\n",
];
const NEW: [&str; 2] = [
    "#include \"rec.h\"\n\nstruct rec x = {2, 3, 1};\n\nint y;\n",
    "struct rec {\n  long id;\n  short kind;\n  char tag;\n};\n",
];

struct Project {
    folder: tempfile::TempDir,
    said: Arc<Mutex<String>>,
}

impl Project {
    fn with(texts: [&str; 2]) -> Self {
        let project = Self { folder: tempfile::tempdir().unwrap(), said: Arc::default() };
        std::fs::create_dir(project.path("")).unwrap();
        NAMES.iter().zip(texts).for_each(|(name, text)| project.save(name, text));
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("root").join(name)
    }

    fn save(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn texts(&self) -> [String; 2] {
        assert_eq!(self.path("").read_dir().unwrap().count(), 2, "a file is left behind");
        NAMES.map(|name| std::fs::read_to_string(self.path(name)).unwrap())
    }

    fn begin_in(&self, folder: &str) -> Result<Transaction, Error> {
        let said = Arc::clone(&self.said);
        let warn = Arc::new(move |line: &str| said.lock().unwrap().extend([line, "\n"]));
        Transaction::begin(&self.path(folder), Path::new("app"), warn)
    }

    /// `meanwhile` runs after the sources are read, and before they are written.
    fn patch(&self, meanwhile: impl FnOnce()) -> Result<Transaction, Error> {
        let (transaction, sources) = (self.begin_in("")?, Sources::read(&self.path(""))?);
        meanwhile();
        transaction.write(&sources, &sources.ids().zip(NEW.map(Vec::from)).collect())?;
        Ok(transaction)
    }

    /// Leaves the journal of a run that was killed while it renamed the files.
    fn leave_journal(&self, names: [&str; 2]) {
        let entry = |at: usize| json!({"name": names[at], "original": OLD[at], "written": OLD[at], "next": NEW[at]});
        self.save(".padscan-journal", &json!([entry(0), entry(1)]).to_string());
    }

    #[track_caller]
    fn has_said(&self, words: &str) {
        let said = self.said.lock().unwrap().clone();
        assert!(said.contains(words), "{said}");
    }
}

#[test]
fn only_a_committed_patch_stays() {
    let project = Project::with(OLD);
    drop(project.patch(|| {}).unwrap());
    assert_eq!(project.texts(), OLD);
    project.has_said("restored a.c, rec.h\napp may no longer match");
    project.patch(|| {}).unwrap().commit().unwrap();
    assert_eq!(project.texts(), NEW);
}

#[test]
fn no_file_changes_if_one_was_edited_since_it_was_read() {
    let project = Project::with(OLD);
    assert!(project.patch(|| project.save("rec.h", "mine")).is_err());
    assert_eq!(project.texts(), [OLD[0], "mine"]);
}

#[test]
fn a_rollback_keeps_an_edit_whichever_text_it_started_from() {
    for start in [NEW[0], OLD[0]] {
        let project = Project::with(OLD);
        let transaction = project.patch(|| {}).unwrap();
        project.save("a.c", &format!("{start}// é\r\nint z;"));
        drop(transaction);
        assert_eq!(project.texts(), [&format!("{}// é\r\nint z;", OLD[0]), OLD[1]]);
    }
}

#[test]
fn after_an_edit_to_a_patched_line_the_other_files_follow_the_edited_one() {
    for (texts, words) in
        [(NEW, "stands, and is not tested, in a.c, rec.h"), (OLD, "old order in a.c")]
    {
        let (project, edited) = (Project::with(OLD), texts[0].replace("rec x", "rec mine"));
        let transaction = project.patch(|| {}).unwrap();
        project.save("a.c", &edited);
        drop(transaction);
        assert_eq!(project.texts(), [&edited, texts[1]]);
        project.has_said(words);
    }
}

#[test]
fn a_commit_needs_the_patch_in_every_file() {
    for (texts, is_kept) in [(NEW, true), (OLD, false)] {
        for edited in [texts[0].replace("int y", "int z"), texts[0].replace("rec x", "rec z")] {
            let project = Project::with(OLD);
            let transaction = project.patch(|| {}).unwrap();
            project.save("a.c", &edited);
            assert_eq!(transaction.commit().is_ok(), is_kept);
            assert_eq!(project.texts(), [&edited, texts[1]]);
        }
    }
}

#[test]
fn the_next_run_rolls_back_a_patch_that_was_cut_short_at_any_file() {
    for texts in [OLD, [NEW[0], OLD[1]], NEW] {
        let project = Project::with(texts);
        project.leave_journal(NAMES);
        project.save(".padscan-new-1", "half a fi");
        assert!(refuse_unfinished_patch(&project.path("")).is_err());
        let _transaction = project.begin_in("").unwrap();
        assert_eq!(project.texts(), OLD);
    }
}

#[test]
fn half_a_patch_is_finished_if_the_user_has_built_on_it() {
    let edited = NEW[0].replace("rec x", "rec mine");
    let project = Project::with([&edited, OLD[1]]);
    project.leave_journal(NAMES);
    project.begin_in("").unwrap();
    assert_eq!(project.texts(), [&edited, NEW[1]]);
    project.has_said("stands, and is not tested, in a.c, rec.h");
}

#[test]
#[cfg(unix)]
fn a_journal_reaches_no_file_outside_the_sources() {
    let project = Project::with(NEW);
    std::fs::create_dir(project.path(".git")).unwrap();
    std::os::unix::fs::symlink("..", project.path("up")).unwrap();
    std::os::unix::fs::symlink("../outside.h", project.path("link.h")).unwrap();
    let (outside, hook) = (project.path("../outside.h"), project.path(".git/hook"));
    [&outside, &hook].iter().for_each(|path| std::fs::write(path, NEW[1]).unwrap());
    let absolute = dunce::canonicalize(&outside).unwrap();
    for name in
        ["../outside.h", absolute.to_str().unwrap(), "up/outside.h", "link.h", ".git/hook", ""]
    {
        project.leave_journal(["a.c", name]);
        assert!(project.begin_in("").err().unwrap().cause.contains("not a source file"), "{name}");
    }
    project.save(".padscan-journal", "[{");
    assert!(project.begin_in("").err().unwrap().cause.contains("cannot be used"));

    project.leave_journal(NAMES);
    std::os::unix::fs::symlink("../outside.h", project.path(".padscan-new-0")).unwrap();
    project.begin_in("").unwrap();
    assert_eq!([outside, hook].map(|path| std::fs::read_to_string(path).unwrap()), [NEW[1]; 2]);
}

#[test]
#[cfg(unix)]
fn a_second_run_is_kept_out_of_the_root_and_the_folders_around_it() {
    let project = Project::with(OLD);
    std::fs::create_dir(project.path("inner")).unwrap();
    let first = project.begin_in("").unwrap();
    for folder in ["", "inner", ".."] {
        assert!(project.begin_in(folder).err().unwrap().cause.contains("another run"), "{folder}");
    }
    drop(first);
    project.begin_in("inner").unwrap();
}
