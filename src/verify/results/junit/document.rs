//! Reads the test cases of a JUnit XML document.

use std::collections::HashMap;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::verify::results::{ResultsParseError, ResultsParseResult};

/// The name of the case that represents failures outside any `<testcase>`. Eval baselines store it.
const SUITE_FAILURE_NAME: &str = "(set-up)";

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum SkipStatus {
    #[default]
    NotSkipped,
    Skipped,
    /// A `todo` test of node:test. It runs, but its failure does not fail the run.
    Todo,
}

#[derive(Default)]
pub(super) struct FailureElement {
    pub exception_type: String,
    pub message: String,
    pub text: String,
}

/// A `<testcase>`. A missing attribute is an empty string.
#[derive(Default)]
pub(super) struct JunitCase {
    pub class_name: String,
    pub name: String,
    pub file: String,
    pub line: Option<usize>,
    pub seconds: Option<f64>,
    pub suite_name: String,
    pub hostname: String,
    pub skip_status: SkipStatus,
    /// The first failure of the last attempt.
    pub failure: Option<FailureElement>,
    /// The first failure of an attempt that the runner retried.
    pub retried_failure: Option<FailureElement>,
}

impl JunitCase {
    /// `classname.name`, which identifies the case in an eval baseline.
    pub fn format_case_name(&self) -> String {
        let separator = if self.class_name.is_empty() || self.name.is_empty() { "" } else { "." };
        format!("{}{separator}{}", self.class_name, self.name)
    }
}

/// An open `<testsuite>` or `<testsuites>`.
#[derive(Default)]
struct OpenSuite {
    name: String,
    hostname: String,
    file: String,
    declared_test_count: Option<usize>,
    declared_failure_count: usize,
    /// The failures that the suite and its nested suites have shown so far.
    observed_failure_count: usize,
    first_case_index: usize,
}

#[derive(Default)]
struct DocumentReader {
    cases: Vec<JunitCase>,
    suites: Vec<OpenSuite>,
    case: Option<JunitCase>,
    failure: Option<FailureElement>,
    is_in_captured_output: bool,
    has_suite: bool,
    has_failure_comment: bool,
}

/// A truncated document is an error, because the missing cases could have failed.
pub(super) fn read_cases(xml: &str) -> ResultsParseResult<Vec<JunitCase>> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut document = DocumentReader::default();
    let mut depth = 0;
    loop {
        match reader.read_event()? {
            Event::Start(element) => {
                depth += 1;
                document.open_element(&element);
            }
            Event::End(element) => {
                depth -= 1;
                document.close_element(element.local_name().as_ref());
            }
            Event::Text(text) => document.append_text(&text),
            Event::CData(text) => document.append_text(&text),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", &*name);
                document.append_text(unescape(&reference).as_deref().unwrap_or(&reference));
            }
            Event::Comment(comment) => document.read_comment(&comment),
            Event::Eof if !document.has_suite => return Err(ResultsParseError::NotJunit),
            Event::Eof if depth > 0 => return Err(ResultsParseError::TruncatedXml),
            Event::Eof => return Ok(document.into_cases()),
            _ => {}
        }
    }
}

impl DocumentReader {
    fn open_element(&mut self, element: &BytesStart<'_>) {
        match element.local_name().as_ref() {
            "testsuites" | "testsuite" => self.open_suite(element),
            "testcase" => self.open_case(element),
            "failure" | "error" | "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError" => {
                self.add_observed_failures(1);
                self.failure = Some(FailureElement {
                    exception_type: get_attribute(element, "type"),
                    message: get_attribute(element, "message"),
                    text: String::new(),
                });
            }
            "skipped" => {
                if let Some(case) = &mut self.case {
                    let is_todo = get_attribute(element, "type") == "todo";
                    case.skip_status = if is_todo { SkipStatus::Todo } else { SkipStatus::Skipped };
                }
            }
            "system-out" | "system-err" => self.is_in_captured_output = true,
            _ => {}
        }
    }

    fn close_element(&mut self, name: &str) {
        match name {
            "testsuites" | "testsuite" => self.close_suite(),
            "testcase" => self.cases.extend(self.case.take()),
            "failure" | "error" => {
                let failure = self.failure.take().unwrap_or_default();
                match &mut self.case {
                    Some(case) => {
                        case.failure.get_or_insert(failure);
                    }
                    None => self.add_suite_failure(failure),
                }
            }
            "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError" => {
                if let (Some(failure), Some(case)) = (self.failure.take(), &mut self.case) {
                    case.retried_failure.get_or_insert(failure);
                }
            }
            "system-out" | "system-err" => self.is_in_captured_output = false,
            _ => {}
        }
    }

    fn open_suite(&mut self, element: &BytesStart<'_>) {
        let get_count = |key| get_attribute(element, key).parse::<usize>().ok();
        self.has_suite = true;
        self.suites.push(OpenSuite {
            name: get_attribute(element, "name"),
            hostname: get_attribute(element, "hostname"),
            file: get_attribute(element, "file"),
            declared_test_count: get_count("tests"),
            declared_failure_count: get_count("failures").unwrap_or(0).saturating_add(get_count("errors").unwrap_or(0)),
            observed_failure_count: 0,
            first_case_index: self.cases.len(),
        });
    }

    fn close_suite(&mut self) {
        let has_missing_failures = |suite: &OpenSuite| suite.declared_failure_count > suite.observed_failure_count;
        if self.suites.last().is_some_and(has_missing_failures) {
            self.add_suite_failure(FailureElement::default());
        }
        let Some(suite) = self.suites.pop() else { return };
        self.add_observed_failures(suite.declared_failure_count.max(suite.observed_failure_count));
        let case_count = self.cases.len() - suite.first_case_index;
        if suite.name == "pytest" && suite.declared_test_count.is_some_and(|count| count < case_count) {
            let attempts = self.cases.split_off(suite.first_case_index);
            self.cases.extend(merge_pytest_attempts(attempts));
        }
    }

    fn open_case(&mut self, element: &BytesStart<'_>) {
        let mut case = self.build_case(get_attribute(element, "name"));
        case.class_name = get_attribute(element, "classname");
        case.line = get_attribute(element, "line").parse().ok().filter(|&line| line > 0);
        case.seconds = get_attribute(element, "time").parse().ok().filter(|time: &f64| time.is_finite());
        let file = get_attribute(element, "file");
        if !file.is_empty() {
            case.file = file;
        }
        // GoogleTest and CTest write the result as attributes.
        let is_skipped = |key| {
            let value = get_attribute(element, key);
            matches!(value.as_str(), "notrun" | "disabled" | "skipped" | "suppressed")
        };
        if is_skipped("status") || is_skipped("result") {
            case.skip_status = SkipStatus::Skipped;
        }
        self.case = Some(case);
    }

    /// Returns a case with the attributes that it inherits from the innermost open suite.
    fn build_case(&self, name: String) -> JunitCase {
        let mut case = JunitCase { name, ..JunitCase::default() };
        if let Some(suite) = self.suites.last() {
            case.suite_name.clone_from(&suite.name);
            case.hostname.clone_from(&suite.hostname);
            case.file.clone_from(&suite.file);
        }
        case
    }

    fn add_suite_failure(&mut self, failure: FailureElement) {
        let case = self.build_case(SUITE_FAILURE_NAME.into());
        self.cases.push(JunitCase { failure: Some(failure), ..case });
    }

    fn add_observed_failures(&mut self, count: usize) {
        if let Some(suite) = self.suites.last_mut() {
            suite.observed_failure_count = suite.observed_failure_count.saturating_add(count);
        }
    }

    fn append_text(&mut self, text: &str) {
        if let Some(failure) = &mut self.failure
            && !self.is_in_captured_output
        {
            failure.text.push_str(text);
        }
    }

    /// node:test writes its totals as comments. They are the only record of a test that fails after its subtests pass.
    fn read_comment(&mut self, comment: &str) {
        if let Some(("fail" | "cancelled", count)) = comment.trim().split_once(' ') {
            self.has_failure_comment |= count.parse::<usize>().is_ok_and(|count| count > 0);
        }
    }

    fn into_cases(mut self) -> Vec<JunitCase> {
        let is_failed = |case: &JunitCase| case.failure.is_some() && case.skip_status != SkipStatus::Todo;
        if self.has_failure_comment && !self.cases.iter().any(is_failed) {
            self.add_suite_failure(FailureElement::default());
        }
        self.cases
    }
}

/// pytest-rerunfailures writes each retried attempt as a `<testcase>` without a failure. Keeps only the last attempt.
fn merge_pytest_attempts(attempts: Vec<JunitCase>) -> Vec<JunitCase> {
    let mut cases: Vec<JunitCase> = Vec::new();
    let mut index_by_name = HashMap::<String, usize>::new();
    for attempt in attempts {
        let index = *index_by_name.entry(attempt.format_case_name()).or_insert(cases.len());
        match cases.get_mut(index) {
            Some(previous) if previous.failure.is_none() => {
                *previous = JunitCase { retried_failure: Some(FailureElement::default()), ..attempt };
            }
            _ => cases.push(attempt),
        }
    }
    cases
}

fn get_attribute(element: &BytesStart<'_>, key: &str) -> String {
    let Ok(Some(attribute)) = element.try_get_attribute(key) else { return String::new() };
    // A value with an invalid entity is kept as written. Without it, different cases would have one name.
    let normalized = attribute.normalized_value(quick_xml::XmlVersion::Implicit1_0);
    normalized.unwrap_or_else(|_| attribute.value.clone()).into_owned()
}
