//! The state of one run of one test runner: applies each matching rule to its tests, suites and totals.

use std::collections::{HashMap, VecDeque};

use super::record::{FailureDetails, TestRecord};
use super::rules::{CountMode, LineMatch, OutputFormat, OutputRule, ReportedStatus, RuleAction};
use super::totals::PrintedTotals;

/// The values that apply to the tests on the following lines.
#[derive(Clone, Default)]
pub(super) struct TestContext {
    file: Option<String>,
    container: Option<String>,
    package: Option<String>,
    line: Option<usize>,
    location: Option<String>,
}

impl TestContext {
    fn from_groups(rule: &OutputRule, groups: &LineMatch<'_>) -> Self {
        let container = groups.get_text("container");
        Self {
            file: groups.get_text("file").map(|file| groups.get_text("directory").unwrap_or_default() + &file),
            container: match &rule.container {
                Some(template) => container.map(|name| template.replace("{container}", &name)),
                None => container,
            },
            package: groups.get_text("package"),
            line: groups.parse_number("line"),
            location: groups.get_text("location"),
        }
    }

    /// Sets the fields of `record` that have no value yet.
    fn fill_record(self, record: &mut TestRecord) {
        record.file = record.file.take().or(self.file);
        record.container = record.container.take().or(self.container);
        record.package = record.package.take().or(self.package);
        record.line = record.line.or(self.line);
        record.location = record.location.take().or(self.location);
    }
}

struct OpenSuite {
    indent: usize,
    name: String,
    has_children: bool,
    /// The index of the record that lists this suite as a test, until it turns out to have children.
    record_index: Option<usize>,
}

/// The record that an `update` rule applies to.
#[derive(Clone, Copy, Default)]
enum CurrentRecord {
    #[default]
    None,
    Test(usize),
    NamedDetails(usize),
    UnnamedDetails,
}

/// Details that the runner prints apart from the status of their tests.
#[derive(Default)]
pub(super) struct DetachedDetails {
    pub records: Vec<TestRecord>,
    /// For each short name, the indexes of the records that no test has used yet.
    pub indexes_by_name: HashMap<String, VecDeque<usize>>,
}

#[derive(Default)]
pub(super) struct TestRun {
    /// `None` in the initial state.
    pub state: Option<&'static str>,
    pub context: TestContext,
    /// The index of the first line that only this runner prints.
    pub start_index: Option<usize>,
    /// The index of the last line with totals.
    pub totals_index: Option<usize>,
    pub has_header: bool,
    pub records: Vec<TestRecord>,
    pub detached_details: DetachedDetails,
    pub totals: PrintedTotals,
    /// The number of passed tests on the last progress line.
    pub passed_mark_count: u64,
    /// The number of suites that failed because of their tests, which the totals may include.
    pub failed_parent_count: u64,
    /// The container of the tests that have none, for a runner that prints it last.
    pub default_container: Option<String>,
    indexes_by_id: HashMap<String, usize>,
    unnamed_details: TestRecord,
    suites: Vec<OpenSuite>,
    /// The parts read so far of a name that spans several lines.
    leading_name_parts: Vec<String>,
    current: CurrentRecord,
}

impl TestRun {
    pub(super) fn apply_rule(&mut self, format: &OutputFormat, rule: &'static OutputRule, groups: &LineMatch<'_>) {
        let status = groups.get_group("status").and_then(|word| format.statuses.get(word).copied()).or(rule.status);
        if let Some(marks) = groups.get_group("marks") {
            self.passed_mark_count = marks.matches('.').count() as u64;
        }
        if let Some(outcome) = rule.outcome {
            self.totals.apply_outcome(outcome);
        }
        match rule.action {
            RuleAction::Update => {}
            RuleAction::Test => self.select_test(format, rule, groups, status),
            RuleAction::TestOrSuite => {
                self.select_test(format, rule, groups, status);
                if let (CurrentRecord::Test(index), Some(indent)) = (self.current, groups.get_group("indent")) {
                    let name = groups.get_text("leaf").unwrap_or_default();
                    let record_index = Some(index);
                    self.suites.push(OpenSuite { indent: indent.len(), name, has_children: false, record_index });
                }
            }
            RuleAction::Details => self.start_details(format, rule, groups, status),
            RuleAction::Suite => return self.open_suite(groups),
            RuleAction::Context => {
                let context = TestContext::from_groups(rule, groups);
                self.context = TestContext { package: context.package.or(self.context.package.take()), ..context };
                self.suites.clear();
                self.current = CurrentRecord::None;
                return;
            }
            RuleAction::Totals => {
                self.totals.read_groups(groups, format);
                self.default_container = groups.get_text("container");
                self.current = CurrentRecord::None;
                return;
            }
        }
        let record = match self.current {
            CurrentRecord::None => return,
            CurrentRecord::Test(index) => &mut self.records[index],
            CurrentRecord::NamedDetails(index) => &mut self.detached_details.records[index],
            CurrentRecord::UnnamedDetails => &mut self.unnamed_details,
        };
        update_record(record, format, rule, groups, status);
    }

    fn open_suite(&mut self, groups: &LineMatch<'_>) {
        let name = groups.get_text("name").unwrap_or_default();
        let Some(indent) = groups.get_group("indent").map(str::len) else {
            if groups.get_group("first").is_some() {
                self.leading_name_parts.clear();
            }
            self.leading_name_parts.push(name);
            return;
        };
        self.close_suites(indent);
        self.suites.push(OpenSuite { indent, name, has_children: false, record_index: None });
    }

    /// Closes the suites that do not enclose a line with `indent`, and returns the outermost of them.
    fn close_suites(&mut self, indent: usize) -> Option<OpenSuite> {
        let enclosing_count = self.suites.partition_point(|suite| suite.indent < indent);
        let closed_suite = self.suites.drain(enclosing_count..).next();
        if let Some(parent) = self.suites.last_mut() {
            parent.has_children = true;
            if let Some(index) = parent.record_index.take() {
                self.records[index].status = None;
            }
        }
        closed_suite
    }

    /// Returns the record that the line names, and whether the line is the end of a suite.
    fn build_record(
        &mut self,
        format: &OutputFormat,
        rule: &'static OutputRule,
        groups: &LineMatch<'_>,
    ) -> (TestRecord, bool) {
        let mut name_parts = Vec::new();
        let mut is_suite_end = false;
        if let Some(indent) = groups.get_group("indent") {
            let closed_suite = self.close_suites(indent.len());
            is_suite_end = closed_suite.is_some_and(|suite| {
                suite.has_children && suite.indent == indent.len() && Some(suite.name) == groups.get_text("leaf")
            });
            name_parts.extend(self.suites.iter().map(|suite| suite.name.clone()));
        }
        if groups.get_group("last").is_some() {
            name_parts.append(&mut self.leading_name_parts);
        }
        if let Some(name) = groups.get_text("name") {
            name_parts.extend(name.split(&format.separator).map(str::to_owned));
        }
        name_parts.extend(groups.get_text("leaf"));
        if let (Some(leaf), Some(arguments)) = (name_parts.last_mut(), groups.get_group("arguments")) {
            *leaf += arguments;
        }
        let mut record = TestRecord { name_parts, id_template: rule.id.as_deref(), ..TestRecord::default() };
        TestContext::from_groups(rule, groups).fill_record(&mut record);
        self.context.clone().fill_record(&mut record);
        (record, is_suite_end)
    }

    fn select_test(
        &mut self,
        format: &OutputFormat,
        rule: &'static OutputRule,
        groups: &LineMatch<'_>,
        status: Option<ReportedStatus>,
    ) {
        let (mut record, is_suite_end) = self.build_record(format, rule, groups);
        let unnamed_details = std::mem::take(&mut self.unnamed_details).details;
        let is_failure = status >= Some(ReportedStatus::Failed);
        if is_suite_end && !is_failure && rule.action == RuleAction::Test {
            self.current = CurrentRecord::None;
            return;
        }
        if let CurrentRecord::Test(index) = self.current {
            self.records[index].shares_next_details = rule.shares_details;
        }
        let mut index = self.records.len();
        if !format.allows_duplicate_names {
            index = *self.indexes_by_id.entry(record.format_id(format)).or_insert(index);
        }
        if let Some(existing) = self.records.get_mut(index) {
            existing.details.is_complete = !existing.details.is_empty();
            if status > existing.status && record.container.is_some() {
                existing.container = record.container.take();
            }
        } else {
            self.records.push(record);
        }
        if is_failure {
            self.records[index].details.merge_details(unnamed_details);
        }
        self.current = CurrentRecord::Test(index);
    }

    fn start_details(
        &mut self,
        format: &OutputFormat,
        rule: &'static OutputRule,
        groups: &LineMatch<'_>,
        status: Option<ReportedStatus>,
    ) {
        let (record, is_suite_end) = self.build_record(format, rule, groups);
        let has_name = ["name", "leaf", "file", "container"].iter().any(|name| groups.get_group(name).is_some());
        let Some(name) = record.get_short_name().filter(|_| has_name) else {
            self.current = CurrentRecord::UnnamedDetails;
            return;
        };
        self.failed_parent_count += u64::from(is_suite_end && status == Some(ReportedStatus::Failed));
        let details = &mut self.detached_details;
        let index = details.records.len();
        details.indexes_by_name.entry(name.clone()).or_default().push_back(index);
        let status = is_suite_end.then_some(ReportedStatus::FailedParent);
        details.records.push(TestRecord { status, ..record });
        self.current = if is_suite_end { CurrentRecord::None } else { CurrentRecord::NamedDetails(index) };
    }
}

fn update_record(
    record: &mut TestRecord,
    format: &OutputFormat,
    rule: &OutputRule,
    groups: &LineMatch<'_>,
    status: Option<ReportedStatus>,
) {
    if let Some(status) = status {
        record.apply_status(status);
    }
    if rule.action == RuleAction::Update {
        TestContext::from_groups(rule, groups).fill_record(record);
    }
    if rule.count_mode == CountMode::PerLine && status >= Some(ReportedStatus::Failed) {
        record.counted_failure_count += 1;
    }
    record.count_mode = record.count_mode.max(rule.count_mode);
    let milliseconds = groups.parse_number::<f64>("milliseconds");
    let seconds = groups.parse_number("seconds").or(milliseconds.map(|milliseconds| milliseconds / 1000.0));
    record.seconds = seconds.filter(|seconds| seconds.is_finite()).or(record.seconds);
    if rule.resets_details {
        record.details = FailureDetails::default();
    }
    record.details.read_groups(groups, format.stack_order);
}
