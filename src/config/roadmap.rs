//! The milestones of ROADMAP.md.

use std::ops::Range;

use super::{ConfigFile, ConfigLayout, LoadError, markdown};
use crate::repo::Snapshot;

pub struct Milestone {
    pub id: String,
    pub title: String,
    pub is_complete: bool,
    pub span: Range<usize>,
}

#[derive(Default)]
pub struct Roadmap {
    pub file: Option<ConfigFile>,
    pub milestones: Vec<Milestone>,
}

/// Splits the `ID: Title` text of a milestone or a task. The id may be in bold or in backticks.
pub fn split_id_and_title(text: &str) -> Option<(&str, &str)> {
    let (id, title) = text.split_once([':', '：'])?;
    let id = id.trim_matches(['*', '_', '`', ' ']);
    (!id.is_empty() && !id.contains(' ')).then(|| (id, title.trim_start_matches(['*', ' '])))
}

impl Milestone {
    pub fn has_id(&self, id: &str) -> bool {
        self.id.eq_ignore_ascii_case(id.trim())
    }
}

impl Roadmap {
    pub fn is_roadmap_path(layout: &ConfigLayout, path: &str) -> bool {
        layout.has_root_file
            && super::strip_directory_prefix(path, &layout.dir)
                .is_some_and(|name| name.eq_ignore_ascii_case("ROADMAP.md"))
    }

    pub fn from_snapshot(snapshot: &Snapshot, layout: &ConfigLayout) -> Result<Self, LoadError> {
        let Some(entry) =
            snapshot.list_entries_under(&layout.dir).iter().find(|entry| Self::is_roadmap_path(layout, &entry.path))
        else {
            return Ok(Self::default());
        };
        let file = ConfigFile::from_entry(snapshot, entry)?;
        let parse_milestone = |task: markdown::MarkdownTask| {
            let (id, title) = split_id_and_title(&task.text)?;
            Some(Milestone { id: id.into(), title: title.into(), is_complete: task.done, span: task.span })
        };
        Ok(Self {
            milestones: markdown::parse_tasks(&file.text, 0).into_iter().filter_map(parse_milestone).collect(),
            file: Some(file),
        })
    }

    pub fn find_milestone_index(&self, id: &str) -> Option<usize> {
        self.milestones.iter().position(|milestone| milestone.has_id(id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn id_is_one_word_without_markup() {
        assert_eq!(split_id_and_title("**M1:** Checkout"), Some(("M1", "Checkout")));
        assert_eq!(split_id_and_title("`M2`：结账"), Some(("M2", "结账")));
        assert_eq!(split_id_and_title("Two words: Checkout"), None);
    }
}
