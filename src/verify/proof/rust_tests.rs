//! Splits a Rust file into code and inline tests, so that the code of one version can run the tests of another.

use super::test_edits::remove_layout;
use crate::syntax::{SourceFile, SyntaxNode};
use crate::util::text::remove_whitespace;

#[derive(Default)]
pub(super) struct SplitRustSource {
    code: String,
    /// Each inline module's path, and the offset in `code` at which it ends. The file itself is the last.
    module_ends: Vec<(String, usize)>,
    /// Each test item's module path, and its text.
    tests: Vec<(String, String)>,
}

pub(super) fn split_source(source: &SourceFile) -> SplitRustSource {
    let mut split = SplitRustSource::default();
    match source.text.contains("test").then(|| source.get_tree()).flatten() {
        Some(tree) => {
            let mut copied_offset = 0;
            split.extract_tests(&tree.root(), "", &source.text, &mut copied_offset);
            split.code.push_str(&source.text[copied_offset..]);
        }
        None => split.code.clone_from(&source.text),
    }
    split.module_ends.push((String::new(), split.code.len()));
    split
}

fn is_test_attribute(attribute: &SyntaxNode<'_>) -> bool {
    let text = String::from_utf8_lossy(&remove_whitespace(&attribute.text())).into_owned();
    ["#[cfg(test)]", "#[test]", "#[rstest]"].contains(&text.as_str())
        || text.starts_with("#[cfg(all(test,")
        || text.contains("::test]")
        || text.contains("::test(")
}

impl SplitRustSource {
    fn extract_tests(&mut self, parent: &SyntaxNode<'_>, module: &str, text: &str, copied_offset: &mut usize) {
        let mut start = None;
        let mut is_test = false;
        for item in parent.children() {
            let item_start = *start.get_or_insert(item.range().start);
            if item.kind() == "attribute_item" || item.kind().ends_with("comment") && !item.text().starts_with("//!") {
                is_test |= item.kind() == "attribute_item" && is_test_attribute(&item);
                continue;
            }
            if is_test {
                self.code.push_str(&text[*copied_offset..item_start]);
                *copied_offset = item.range().end;
                self.tests.push((module.to_owned(), text[item_start..*copied_offset].to_owned()));
            } else if let (Some(name), Some(body)) =
                (item.field("name"), item.field("body").filter(|_| item.kind() == "mod_item"))
            {
                let path = format!("{module}::{}", name.text());
                self.extract_tests(&body, &path, text, copied_offset);
                self.module_ends.push((path, self.code.len() + (body.range().end - 1).saturating_sub(*copied_offset)));
            }
            start = None;
            is_test = false;
        }
    }

    pub(super) fn has_tests(&self) -> bool {
        !self.tests.is_empty()
    }

    pub(super) fn join_tests(&self) -> String {
        self.tests.iter().flat_map(|(_, text)| [text.as_str(), "\n"]).collect()
    }

    pub(super) fn has_same_tests(&self, other: &Self) -> bool {
        remove_layout(&self.join_tests()) == remove_layout(&other.join_tests())
    }

    pub(super) fn has_same_code(&self, other: &Self) -> bool {
        remove_layout(&self.code) == remove_layout(&other.code)
    }

    /// Returns this code with each test of `other` appended to its module, or to the file if that module is absent.
    pub(super) fn with_tests_of(self, other: &Self) -> String {
        let find_module_end = |module: &str| {
            self.module_ends.iter().find(|(path, _)| path == module).map_or(self.code.len(), |(_, end)| *end)
        };
        let mut insertions: Vec<(usize, &str)> =
            other.tests.iter().map(|(module, text)| (find_module_end(module), text.as_str())).collect();
        insertions.sort_by_key(|(offset, _)| *offset);
        let mut combined = String::new();
        let mut copied_offset = 0;
        for (offset, text) in insertions {
            combined.extend([&self.code[copied_offset..offset], "\n", text, "\n"]);
            copied_offset = offset;
        }
        combined + &self.code[copied_offset..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whitespace_matters_only_inside_a_string() {
        let split_test = |body: &str| split_source(&SourceFile::new("a.rs", format!("#[test]\nfn a() {{ {body} }}")));
        assert!(split_test("f(\"a b\")").has_same_tests(&split_test("f(\n  \"a b\"\n)")));
        assert!(!split_test("f(\"a b\")").has_same_tests(&split_test("f(\"ab\")")));
    }
}
