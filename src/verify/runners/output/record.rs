//! What the output has printed so far about one test.

use super::rules::{CountMode, LineMatch, OutputFormat, ReportedStatus, SourceLayout, StackOrder};
use crate::redact::Redacted;

const MAX_MESSAGE_LINE_COUNT: usize = 6;
const MAX_MESSAGE_LINE_LENGTH: usize = 300;
const MAX_STACK_FILE_COUNT: usize = 32;
/// A stack frame whose path contains one of these is in a dependency or a runtime.
const LIBRARY_PATH_MARKERS: [&str; 9] =
    ["node_modules/", "node:", "ext:", "site-packages/", "/lib/python", "/rustc/", "/rustlib/", "/.cargo/", "/gems/"];

#[derive(Clone, Default)]
pub(super) struct TestRecord {
    pub name_parts: Vec<String>,
    pub container: Option<String>,
    /// The name of the package that contains the test, if the runner prints one.
    pub package: Option<String>,
    pub file: Option<String>,
    pub line: Option<usize>,
    /// The declaration's position as the runner prints it, for use in the id.
    pub location: Option<String>,
    pub id_template: Option<&'static str>,
    /// `None` until the output reports a status.
    pub status: Option<ReportedStatus>,
    pub count_mode: CountMode,
    /// The number of times that the runner's totals count this test as failed.
    pub counted_failure_count: u64,
    pub seconds: Option<f64>,
    pub details: FailureDetails,
    /// Whether the runner prints this test's details once, under the next test.
    pub shares_next_details: bool,
}

impl TestRecord {
    pub(super) fn has_failed(&self) -> bool {
        self.status >= Some(ReportedStatus::Failed)
    }

    pub(super) fn apply_status(&mut self, status: ReportedStatus) {
        self.status = match status {
            ReportedStatus::Empty | ReportedStatus::FailedParent | ReportedStatus::Flaky => Some(status),
            _ => self.status.max(Some(status)),
        };
    }

    /// Returns the name under which a runner prints details apart from the test's status.
    pub(super) fn get_short_name(&self) -> Option<&String> {
        self.name_parts.last().or(self.file.as_ref()).or(self.container.as_ref())
    }

    /// Fills in the first id template that has a value for each of its placeholders.
    pub(super) fn format_id(&self, format: &OutputFormat) -> String {
        let mut templates = self.id_template.into_iter().chain(format.ids.iter().map(String::as_str));
        let id = templates.find_map(|template| self.fill_template(template, format));
        id.unwrap_or_else(|| format.name.clone())
    }

    fn fill_template(&self, template: &str, format: &OutputFormat) -> Option<String> {
        let mut text = String::new();
        let mut rest = template;
        while let Some((literal, after_brace)) = rest.split_once('{') {
            let (placeholder, after_placeholder) = after_brace.split_once('}')?;
            text += literal;
            match placeholder {
                "name" if !self.name_parts.is_empty() => text += &self.join_name_parts(format),
                "leaf" => text += self.name_parts.last()?,
                "file" => text += self.file.as_ref()?,
                "container" => text += self.container.as_ref()?,
                "package" => text += self.package.as_ref()?,
                "location" => text += self.location.as_ref()?,
                _ => return None,
            }
            rest = after_placeholder;
        }
        Some(text + rest)
    }

    fn join_name_parts(&self, format: &OutputFormat) -> String {
        let mut name = String::new();
        for (index, part) in self.name_parts.iter().enumerate() {
            let is_attached = format.attached_name_prefixes.iter().any(|prefix| part.starts_with(prefix))
                && !name.contains(&format.separator);
            if index > 0 && !is_attached {
                name += &format.separator;
            }
            name += part;
        }
        name
    }

    /// Returns the test's file as printed, with its deepest stack frame's line or else the declaration's line.
    pub(super) fn find_position(&self, format: &OutputFormat) -> (Option<String>, Option<usize>) {
        if let Some(file) = &self.file {
            return (Some(file.clone()), self.details.find_line(file).or(self.line));
        }
        let frames = &self.details.frames;
        let container = self.container.as_deref().filter(|_| format.layout == SourceLayout::QualifiedName);
        let container_frame = container.and_then(|name| frames.iter().find(|frame| frame.is_in_container(name)));
        let outermost_frame = match format.stack_order {
            StackOrder::InnermostFirst => frames.last(),
            StackOrder::InnermostLast => frames.first(),
        };
        match container_frame.or(outermost_frame) {
            Some(frame) => (Some(frame.file.clone()), frame.line),
            None => (None, None),
        }
    }
}

#[derive(Clone)]
struct StackFrame {
    file: String,
    line: Option<usize>,
}

impl StackFrame {
    /// Whether the file is named after the module or class `qualified_name`.
    fn is_in_container(&self, qualified_name: &str) -> bool {
        let file_name = self.file.rsplit(['/', '\\']).next().unwrap_or_default();
        let outer_class = qualified_name.split(['$', '+']).next().unwrap_or_default();
        file_name.split('.').next() == outer_class.rsplit(['.', '\\']).next()
    }
}

#[derive(Clone, Default)]
pub(super) struct FailureDetails {
    message_lines: Vec<String>,
    /// The deepest frame of each file, in order of appearance.
    frames: Vec<StackFrame>,
    /// Whether to ignore further lines, because they repeat the failure or describe a later one.
    pub is_complete: bool,
}

impl FailureDetails {
    pub(super) fn is_empty(&self) -> bool {
        self.message_lines.is_empty() && self.frames.is_empty()
    }

    pub(super) fn format_message(&self) -> Option<String> {
        (!self.message_lines.is_empty()).then(|| self.message_lines.join("\n"))
    }

    /// Reads the groups `message`, `frame_file` and `frame_line`.
    pub(super) fn read_groups(&mut self, groups: &LineMatch<'_>, stack_order: StackOrder) {
        if self.is_complete {
            return;
        }
        if self.message_lines.len() < MAX_MESSAGE_LINE_COUNT
            && let Some(mut line) = groups.get_text("message")
        {
            if line.len() > MAX_MESSAGE_LINE_LENGTH {
                line = Redacted::new(&line).truncate(MAX_MESSAGE_LINE_LENGTH).into_string();
            }
            self.message_lines.push(line);
        }
        if let Some(file) = groups.get_text("frame_file") {
            self.add_frame(StackFrame { file, line: groups.parse_number("frame_line") }, stack_order);
        }
    }

    fn add_frame(&mut self, frame: StackFrame, stack_order: StackOrder) {
        let portable_path = frame.file.replace('\\', "/");
        if LIBRARY_PATH_MARKERS.iter().any(|marker| portable_path.contains(marker)) {
            return;
        }
        if let Some(existing) = self.frames.iter_mut().find(|existing| is_same_file(&existing.file, &frame.file)) {
            if stack_order == StackOrder::InnermostLast {
                existing.line = frame.line;
            }
            return;
        }
        // The first and the last frames are the candidates for the test's own file.
        if self.frames.len() == MAX_STACK_FILE_COUNT {
            self.frames.remove(MAX_STACK_FILE_COUNT / 2);
        }
        self.frames.push(frame);
    }

    pub(super) fn find_line(&self, file: &str) -> Option<usize> {
        self.frames.iter().find(|frame| is_same_file(&frame.file, file))?.line
    }

    /// Replaces the message and the frames with those of `other`, where it has any.
    pub(super) fn merge_details(&mut self, other: Self) {
        if !other.message_lines.is_empty() {
            self.message_lines = other.message_lines;
        }
        if !other.frames.is_empty() {
            self.frames = other.frames;
        }
    }
}

/// Whether one path ends with all components of the other.
fn is_same_file(left: &str, right: &str) -> bool {
    fn list_components(path: &str) -> impl Iterator<Item = &str> {
        path.rsplit(['/', '\\']).take_while(|component| !matches!(*component, "." | ".."))
    }
    list_components(left).zip(list_components(right)).all(|(left, right)| left == right)
}
