//! Restores the text of `go test -v` from the events of `go test -json`, so that one set of rules reads both.

use serde::Deserialize;

/// `go test -json` splits a line into events of about 1 KiB. Text past this length is not part of a test's name.
const MAX_LINE_BYTES: usize = 64 << 10;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct GoTestEvent {
    package: Option<String>,
    import_path: Option<String>,
    test: Option<String>,
    output: Option<String>,
}

impl GoTestEvent {
    pub(super) fn parse_line(line: &str) -> Option<Self> {
        let is_event = [r#"{"Time":"#, r#"{"Action":"#, r#"{"ImportPath":"#].iter().any(|key| line.starts_with(key));
        if is_event { serde_json::from_str(line).ok() } else { None }
    }

    /// Returns the package under test. A build event has an import path such as `shop_test [shop.test]`.
    pub(super) fn get_package(&self) -> Option<&str> {
        let import_path = self.package.as_deref().or(self.import_path.as_deref())?;
        let binary = import_path.rsplit('[').next()?.trim_end_matches(']');
        Some(binary.strip_suffix(".test").unwrap_or(binary))
    }
}

/// The state of one package's events.
#[derive(Default)]
pub(super) struct GoEventDecoder {
    current_test: Option<String>,
    partial_line: String,
}

impl GoEventDecoder {
    pub(super) fn decode_event(&mut self, event: GoTestEvent) -> Vec<String> {
        let mut lines = Vec::new();
        let Some(output) = event.output else { return lines };
        // The events omit the lines that mark a switch between parallel tests.
        if event.test != self.current_test {
            lines.extend(event.test.iter().map(|test| format!("=== NAME  {test}")));
            self.current_test = event.test;
        }
        if self.partial_line.len() < MAX_LINE_BYTES {
            self.partial_line += &output;
        }
        if output.ends_with('\n') {
            lines.extend(std::mem::take(&mut self.partial_line).lines().map(str::to_owned));
        }
        lines
    }
}
