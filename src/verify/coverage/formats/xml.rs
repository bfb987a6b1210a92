//! Parses Cobertura and JaCoCo XML. The document type is never loaded.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::{PathFilter, parse_count};
use crate::config::join_path;
use crate::util::text::LineIndex;
use crate::verify::coverage::error::ReportError;
use crate::verify::coverage::record::{CoverageReport, ReportedFile};

#[derive(Clone, Copy, PartialEq, Eq)]
enum XmlFormat {
    Cobertura,
    Jacoco,
}

#[derive(Default)]
struct DocumentReader {
    format: Option<XmlFormat>,
    report: CoverageReport,
    open_elements: Vec<String>,
    module: Option<String>,
    package: String,
    /// Whether the lines of the last file of `report` are needed.
    is_file_needed: bool,
}

pub(super) fn parse_xml_report(text: &str, is_needed: PathFilter<'_>) -> Result<CoverageReport, ReportError> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut document = DocumentReader::default();
    loop {
        match reader.read_event()? {
            Event::Start(element) => {
                let format = document.detect_format(&element)?;
                if document.open_element(format, &element, is_needed).is_none() {
                    let line_number = LineIndex::new(text).get_line_number(reader.buffer_position() as usize - 1);
                    return Err(ReportError::InvalidLine { line_number });
                }
            }
            Event::End(_) => _ = document.open_elements.pop(),
            Event::Text(content) => document.append_text(&content),
            Event::CData(content) => document.append_text(&content),
            Event::GeneralRef(name) => document.append_text(&unescape(&format!("&{};", &*name)).unwrap_or_default()),
            Event::Eof if document.format.is_none() => return Err(ReportError::UnknownFormat),
            Event::Eof if !document.open_elements.is_empty() => return Err(ReportError::Truncated),
            Event::Eof => return Ok(document.report),
            _ => {}
        }
    }
}

impl DocumentReader {
    /// Returns the format, which the root element determines.
    fn detect_format(&mut self, element: &BytesStart<'_>) -> Result<XmlFormat, ReportError> {
        let format = match (self.format, element.local_name().as_ref()) {
            // Clover has the same root element as Cobertura.
            (Some(XmlFormat::Cobertura), "project") => return Err(ReportError::UnknownFormat),
            (Some(format), _) => format,
            (None, "coverage") => XmlFormat::Cobertura,
            (None, "report") => XmlFormat::Jacoco,
            (None, _) => return Err(ReportError::UnknownFormat),
        };
        self.format = Some(format);
        Ok(format)
    }

    /// Returns `None` if a required attribute is missing or invalid.
    fn open_element(&mut self, format: XmlFormat, element: &BytesStart<'_>, is_needed: PathFilter<'_>) -> Option<()> {
        let get_attribute = |key: &str| {
            let attribute = element.try_get_attribute(key).ok()??;
            Some(attribute.normalized_value(quick_xml::XmlVersion::Implicit1_0).ok()?.into_owned())
        };
        let local_name = element.local_name();
        let name: &str = local_name.as_ref();
        match (format, name) {
            (XmlFormat::Cobertura, "source") => self.report.source_directories.push(String::new()),
            (XmlFormat::Cobertura, "class") => self.add_file(get_attribute("filename")?, is_needed),
            (XmlFormat::Jacoco, "group") => self.module = get_attribute("name"),
            (XmlFormat::Jacoco, "package") => self.package = get_attribute("name")?,
            (XmlFormat::Jacoco, "sourcefile") => {
                self.add_file(join_path(&self.package, &get_attribute("name")?), is_needed);
            }
            (_, "line") if self.is_file_needed => {
                let (line, count) = match format {
                    XmlFormat::Cobertura => (get_attribute("number")?, get_attribute("hits")?),
                    XmlFormat::Jacoco => (get_attribute("nr")?, get_attribute("ci").unwrap_or_else(|| "0".into())),
                };
                let record = &mut self.report.files.last_mut()?.record;
                // Istanbul lists only the first line of a function in `method`. Other tools repeat the class's lines.
                let is_in_method = self.open_elements.iter().rev().nth(1).is_some_and(|name| name == "method");
                let items = if is_in_method { &mut record.functions } else { &mut record.lines };
                items.add_item(line.parse().ok()?, parse_count(&count)?);
            }
            _ => {}
        }
        self.open_elements.push(name.to_owned());
        Some(())
    }

    fn add_file(&mut self, path: String, is_needed: PathFilter<'_>) {
        self.is_file_needed = is_needed(&path);
        self.report.files.push(ReportedFile { path, module: self.module.clone(), ..ReportedFile::default() });
    }

    fn append_text(&mut self, text: &str) {
        if self.open_elements.last().is_some_and(|name| name == "source")
            && let Some(directory) = self.report.source_directories.last_mut()
        {
            directory.push_str(text);
        }
    }
}
