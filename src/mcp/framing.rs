//! Reads newline-delimited JSON-RPC messages, and decides how each malformed one is answered.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, RequestId};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

use crate::util::json;

const MAX_LINE_BYTES: usize = 16 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[expect(clippy::large_enum_variant, reason = "nearly every value is a message")]
pub(super) enum Frame {
    Message(ClientJsonRpcMessage),
    /// A request to answer with this error. The id is absent if it could not be read.
    Malformed(Option<RequestId>, ErrorData),
    /// A blank line or a malformed notification, which JSON-RPC forbids answering.
    Ignored,
}

/// Reads one line. Returns `None` at the end of `input`.
pub(super) fn read_frame(input: &mut impl BufRead) -> io::Result<Option<Frame>> {
    let mut line = Vec::new();
    if input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.len() <= MAX_LINE_BYTES || line.ends_with(b"\n") {
        return Ok(Some(parse_line(&line)));
    }
    // The id may follow the oversize value, so the remainder is scanned without being stored.
    let mut remainder = LineRemainder { input, is_finished: false };
    let envelope = Envelope::from_reader(BufReader::new(line.as_slice().chain(&mut remainder)));
    io::copy(&mut remainder, &mut io::sink())?;
    let message = format!("The message exceeds {MAX_LINE_BYTES} bytes. Send a smaller one.");
    Ok(Some(envelope.into_error_frame(ErrorData::invalid_request(message, None))))
}

fn parse_line(line: &[u8]) -> Frame {
    let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii();
    if line.is_empty() {
        return Frame::Ignored;
    }
    let syntax_error = match serde_json::from_slice(line) {
        Ok(value) => return parse_message(value),
        Err(error) => error,
    };
    match json::parse_lossy(line) {
        // A notification or a response cannot be answered, so invalid Unicode in it is replaced.
        Ok(value) if value.get("id").is_none() || value.get("method").is_none() => parse_message(value),
        Ok(_) => {
            let message = format!("The request contains invalid UTF-8 or an unpaired surrogate: {syntax_error}.");
            Envelope::from_reader(line).into_error_frame(ErrorData::parse_error(message, None))
        }
        Err(error) => {
            let message = format!("The message is not valid JSON: {error}.");
            Envelope::from_reader(line).into_error_frame(ErrorData::parse_error(message, None))
        }
    }
}

fn parse_message(value: Value) -> Frame {
    let has_id = value.get("id").is_some();
    let is_notification = !has_id && value["jsonrpc"] == "2.0" && value["method"].is_string();
    let envelope = Envelope {
        id: serde_json::from_value(value["id"].clone()).ok(),
        has_method: value.get("method").is_some(),
        has_outcome: value.get("result").is_some() || value.get("error").is_some(),
    };
    // Serde also reads an array as a struct, and a request with an invalid id as a notification.
    let is_object = value.is_object();
    match serde_json::from_value(value) {
        Ok(message @ JsonRpcMessage::Request(_)) if is_object => Frame::Message(message),
        Ok(message @ JsonRpcMessage::Notification(_)) if is_notification => Frame::Message(message),
        Ok(message @ (JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_))) if envelope.is_response() => {
            Frame::Message(message)
        }
        _ if is_notification => Frame::Ignored,
        _ => envelope.into_error_frame(ErrorData::invalid_request(
            "Expected one object with `jsonrpc` \"2.0\", a string or integer `id`, a string `method` and an object `params`.",
            None,
        )),
    }
}

/// The top-level fields that identify a message.
#[derive(Default)]
struct Envelope {
    id: Option<RequestId>,
    has_method: bool,
    /// Whether there is a `result` or an `error`.
    has_outcome: bool,
}

impl Envelope {
    /// Collects the fields that precede the first syntax error.
    fn from_reader(line: impl Read) -> Self {
        let mut envelope = Self::default();
        let _ = serde_json::Deserializer::from_reader(line).deserialize_map(&mut envelope);
        envelope
    }

    fn is_response(&self) -> bool {
        self.has_outcome && !self.has_method
    }

    /// A malformed response fails the server's own request, which would otherwise wait forever.
    fn into_error_frame(self, error: ErrorData) -> Frame {
        if self.is_response() {
            Frame::Message(ClientJsonRpcMessage::error(error, self.id))
        } else {
            Frame::Malformed(self.id, error)
        }
    }
}

impl<'de> Visitor<'de> for &mut Envelope {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON-RPC message")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            self.has_method |= key == "method";
            self.has_outcome |= key == "result" || key == "error";
            if key == "id" {
                self.id = Some(fields.next_value()?);
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

/// Reads up to and including the next newline.
struct LineRemainder<'a, R> {
    input: &'a mut R,
    is_finished: bool,
}

impl<R: BufRead> Read for LineRemainder<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_finished {
            return Ok(0);
        }
        let available = self.input.fill_buf()?;
        let available = &available[..available.len().min(buffer.len())];
        let newline_index = memchr::memchr(b'\n', available);
        let length = newline_index.map_or(available.len(), |index| index + 1);
        buffer[..length].copy_from_slice(&available[..length]);
        self.input.consume(length);
        self.is_finished = newline_index.is_some();
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const REQUEST: &[u8] = br#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"a","arguments":{}}}"#;

    #[test]
    fn malformed_response_fails_the_pending_request() {
        let frame = parse_line(br#"{"jsonrpc":"2.0","id":3,"result":{"action":"#);
        let Frame::Message(JsonRpcMessage::Error(error)) = frame else { panic!("expected an error message") };
        assert_eq!(error.id, Some(RequestId::Number(3)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn corruption_after_the_id_never_loses_the_request(index in 24..REQUEST.len(), byte: u8, is_truncated: bool) {
            let mut line = REQUEST.to_vec();
            line[index] = byte;
            if is_truncated {
                line.truncate(index);
            }
            let id = match parse_line(&line) {
                Frame::Message(JsonRpcMessage::Request(request)) => Some(request.id),
                Frame::Malformed(id, _) => id,
                _ => None,
            };
            prop_assert_eq!(id, Some(RequestId::Number(7)));
        }
    }
}
