//! The credentials in the environment of this process, and their occurrences in text.

use std::fmt::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use memchr::memmem::{self, Finder};
use regex_automata::meta::Regex;

use super::urls;

/// A word of a variable name that ends with one of these marks a credential, as in `PGPASSWORD`.
const CREDENTIAL_WORD_SUFFIXES: &[&str] =
    &["TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "CREDENTIAL", "CREDENTIALS"];
/// These mark a credential only as the last word of a name. `PWD` alone is the working directory.
const CREDENTIAL_LAST_WORDS: &[&str] =
    &["KEY", "KEYS", "PASS", "PW", "PWD", "PAT", "AUTH", "AUTHORIZATION", "COOKIE", "JWT", "CREDS", "SSHPASS"];
const SECRET_KEY_QUALIFIERS: &[&str] = &["API", "ACCESS", "PRIVATE", "SIGNING", "ENCRYPTION", "MASTER", "SSH"];
const PUBLIC_KEY_QUALIFIERS: &[&str] =
    &["PUBLIC", "PUBLISHABLE", "CACHE", "SORT", "PARTITION", "PRIMARY", "PROJECT", "ROUTING", "IDEMPOTENCY"];
/// A name that ends with one of these describes a credential or its location.
const METADATA_LAST_WORDS: &[&str] = &[
    "PATH",
    "FILE",
    "DIR",
    "DIRECTORY",
    "URL",
    "URI",
    "ENDPOINT",
    "HOST",
    "NAME",
    "ARN",
    "USER",
    "USERNAME",
    "TYPE",
    "HEADER",
    "PREFIX",
    "LENGTH",
    "LIMIT",
    "TTL",
    "TIMEOUT",
    "EXPIRY",
    "EXPIRATION",
    "ENABLED",
    "COMMAND",
    "HELPER",
    "PROVIDER",
    "BACKEND",
    "STORE",
    "SOURCE",
    "MODE",
    "REGION",
    "VERSION",
    "ISSUER",
    "AUDIENCE",
    "SCOPE",
];
/// Defaults and flags, which also occur as ordinary words in output.
const COMMON_VALUES: &[&str] = &[
    "password",
    "postgres",
    "postgresql",
    "changeme",
    "disabled",
    "required",
    "optional",
    "undefined",
    "localhost",
    "development",
    "production",
    "placeholder",
    "anonymous",
    "rabbitmq",
    "minioadmin",
    "12345678",
    "123456789",
];
const MIN_LENGTH: usize = 8;
/// For a value that is neither a word nor a number.
const MIN_MIXED_LENGTH: usize = 6;
const ELLIPSES: [&str; 2] = ["...", "…"];
const MIN_URL_TOKEN_LENGTH: usize = 20;

pub(super) struct Credential {
    value: String,
    /// The longest alphanumeric run of `value`, which every escaped form contains.
    required_literal: Finder<'static>,
    /// Compiled only once a text contains `required_literal`. `None` if it exceeds the size limit.
    regex: OnceLock<Option<Regex>>,
}

pub(super) fn get_credentials() -> &'static [Credential] {
    static CREDENTIALS: LazyLock<Vec<Credential>> = LazyLock::new(|| {
        let mut credentials = Vec::new();
        for (name, value) in std::env::vars_os() {
            credentials.extend(extract_credentials(&name.to_string_lossy(), &value.to_string_lossy()));
        }
        credentials
    });
    &CREDENTIALS
}

impl Credential {
    fn new(value: &str) -> Self {
        let runs = value.split(|c: char| !c.is_ascii_alphanumeric());
        let required_literal = Finder::new(runs.max_by_key(|run| run.len()).unwrap_or_default()).into_owned();
        Self { value: value.to_owned(), required_literal, regex: OnceLock::new() }
    }

    /// The occurrences of the value in `text`, complete or abbreviated.
    pub(super) fn find_spans(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = self.find_complete_spans(text);
        spans.extend(self.find_abbreviated_spans(text));
        spans
    }

    /// The start or the end of the value next to an ellipsis, as pytest and Vitest print a long string.
    fn find_abbreviated_spans(&self, text: &str) -> Vec<Range<usize>> {
        let value = self.value.as_str();
        let mut spans = Vec::new();
        if value.len() < 2 * MIN_LENGTH || !value.is_ascii() {
            return spans;
        }
        for start in memmem::find_iter(text.as_bytes(), &value[..MIN_LENGTH]) {
            let length = text[start..].bytes().zip(value.bytes()).take_while(|(left, right)| left == right).count();
            if ELLIPSES.iter().any(|ellipsis| text[start + length..].starts_with(ellipsis)) {
                spans.push(start..start + length);
            }
        }
        for start in memmem::find_iter(text.as_bytes(), &value[value.len() - MIN_LENGTH..]) {
            let end = start + MIN_LENGTH;
            let reversed_bytes = text[..end].bytes().rev().zip(value.bytes().rev());
            let length = reversed_bytes.take_while(|(left, right)| left == right).count();
            if ELLIPSES.iter().any(|ellipsis| text[..end - length].ends_with(ellipsis)) {
                spans.push(end - length..end);
            }
        }
        spans
    }

    /// The occurrences of the value in `text`, with any of its characters escaped.
    fn find_complete_spans(&self, text: &str) -> Vec<Range<usize>> {
        if self.required_literal.find(text.as_bytes()).is_none() {
            return Vec::new();
        }
        let compile = || Regex::new(&self.value.chars().map(build_char_pattern).collect::<String>()).ok();
        match self.regex.get_or_init(compile) {
            Some(regex) => regex.find_iter(text).map(|regex_match| regex_match.range()).collect(),
            None => text.match_indices(&self.value).map(|(offset, value)| offset..offset + value.len()).collect(),
        }
    }
}

/// A regex for `character`, as it is and as JSON, URLs, XML, shells and debug formatters escape it.
fn build_char_pattern(character: char) -> String {
    if character.is_ascii_alphanumeric() {
        return character.to_string();
    }
    let code_point = u32::from(character);
    let mut byte_escapes = String::new();
    for byte in character.encode_utf8(&mut [0; 4]).bytes() {
        let _ = write!(byte_escapes, r"(?:%(?:25)?|\\+x){byte:02x}");
    }
    let mut utf16_escapes = String::new();
    for unit in character.encode_utf16(&mut [0; 2]) {
        let _ = write!(utf16_escapes, r"\\+u{unit:04x}");
    }
    let named_escapes = match character {
        '\n' => r"|\\+n|\r\n",
        '\r' => r"|\\+r",
        '\t' => r"|\\+t",
        ' ' => r"|\+",
        '&' => "|&amp;",
        '<' => "|&lt;",
        '>' => "|&gt;",
        '"' => "|&quot;",
        '\'' => r#"|&apos;|'\\''|'"'"'"#,
        _ => "",
    };
    format!(
        r"(?:(?i-u:{byte_escapes}|{utf16_escapes}|\\+u\{{{code_point:x}\}}|&#0*{code_point};|&#x0*{code_point:x};){named_escapes}|\\*\x{{{code_point:x}}})"
    )
}

fn extract_credentials(name: &str, value: &str) -> Vec<Credential> {
    let value = value.trim();
    let mut values = extract_embedded_passwords(value);
    if is_credential_name(name) && !is_existing_path(value) {
        values.push(value.to_owned());
        // A stream is masked one line at a time. Armor lines are common to all keys.
        values.extend(value.lines().map(str::trim).filter(|line| !line.starts_with("----")).map(str::to_owned));
        values.extend(["Bearer ", "Basic "].iter().filter_map(|scheme| value.strip_prefix(scheme)).map(str::to_owned));
    }
    values.retain(|value| is_distinctive(value));
    values.sort_unstable();
    values.dedup();
    values.iter().map(|value| Credential::new(value)).collect()
}

/// The passwords in a URL or a connection string, whatever the name of its variable.
fn extract_embedded_passwords(value: &str) -> Vec<String> {
    let mut passwords: Vec<&str> = urls::find_plain_passwords(value).into_iter().map(|span| &value[span]).collect();
    if let Some((user, _)) = value.split_once("://").and_then(|(_, rest)| rest.split_once('@'))
        && user.len() >= MIN_URL_TOKEN_LENGTH
        && !user.contains([':', '/', ' '])
    {
        passwords.push(user);
    }
    for (key, parameter) in value.split([';', '&', '?', ' ']).filter_map(|pair| pair.split_once('=')) {
        let is_password_alias = key.eq_ignore_ascii_case("pwd");
        if (is_password_alias || is_credential_name(key)) && !is_existing_path(parameter) {
            passwords.push(parameter);
        }
    }
    let decode = |password: &str| percent_encoding::percent_decode_str(password).decode_utf8_lossy().into_owned();
    passwords.into_iter().flat_map(|password| [password.to_owned(), decode(password)]).collect()
}

fn is_credential_name(name: &str) -> bool {
    let uppercase = name.to_ascii_uppercase();
    let words: Vec<&str> =
        uppercase.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).collect();
    let Some(last_word) = words.last() else { return false };
    if METADATA_LAST_WORDS.contains(last_word) || words == ["PWD"] || uppercase.starts_with("GIT_CONFIG_KEY_") {
        return false;
    }
    let has_credential_suffix = |word: &&str| CREDENTIAL_WORD_SUFFIXES.iter().any(|suffix| word.ends_with(suffix));
    let is_key_with =
        |qualifiers: &[&str]| words.windows(2).any(|pair| pair[1] == "KEY" && qualifiers.contains(&pair[0]));
    words.iter().any(has_credential_suffix)
        || is_key_with(SECRET_KEY_QUALIFIERS)
        || (CREDENTIAL_LAST_WORDS.contains(last_word) && !is_key_with(PUBLIC_KEY_QUALIFIERS))
}

/// `GOOGLE_APPLICATION_CREDENTIALS`, for example, is the path of a file.
fn is_existing_path(value: &str) -> bool {
    Path::new(value).is_absolute() && Path::new(value).exists()
}

fn is_distinctive(value: &str) -> bool {
    let is_word_or_number = value.bytes().all(|byte| byte.is_ascii_alphabetic()) || value.parse::<f64>().is_ok();
    let min_length = if is_word_or_number { MIN_LENGTH } else { MIN_MIXED_LENGTH };
    value.len() >= min_length
        && value.contains(char::is_alphanumeric)
        && !COMMON_VALUES.iter().any(|common| value.eq_ignore_ascii_case(common))
}

#[cfg(test)]
mod tests {
    use super::super::mask_spans;
    use super::*;

    fn mask_variable(name: &str, value: &str, text: &str) -> String {
        let spans =
            extract_credentials(name, value).iter().flat_map(|credential| credential.find_spans(text)).collect();
        mask_spans(text, spans).into_owned()
    }

    #[test]
    fn names_are_classified_by_word() {
        let credentials = "GH_TOKEN PGPASSWORD MYSQL_PWD OPENAI_API_KEY SECRET_KEY_BASE npm_config__authToken DB_PASS \
                           STRIPE_KEY API_KEY_2 SSH_PRIVATE_KEY_B64 AZURE_DEVOPS_PAT clientSecret";
        let others = "PWD OLDPWD PATH TOKENIZERS_PARALLELISM MAX_TOKENS TOKEN_FILE SSH_KEY_PATH SSH_AUTH_SOCK GIT_ASKPASS \
                      GIT_AUTHOR_NAME GIT_CONFIG_KEY_0 CACHE_KEY KEYBOARD_LAYOUT TOKEN_URL PASS_RATE XAUTHORITY";
        for name in credentials.split_whitespace() {
            assert!(is_credential_name(name), "{name}");
        }
        for name in others.split_whitespace() {
            assert!(!is_credential_name(name), "{name}");
        }
    }

    #[test]
    fn short_and_common_values_are_not_masked() {
        for value in ["", "1", "true", "passed", "100000", "postgres", "********"] {
            assert!(extract_credentials("DB_PASSWORD", value).is_empty(), "{value}");
        }
    }

    #[test]
    fn escaped_forms_are_masked() {
        let forms = [
            r#"k7"é/ w&\9"#,
            r#"k7\"é/ w&\\9"#,
            r#"k7\\\"\\u00e9\/ w\u0026\\\\9"#,
            r#"k7"\xc3\xa9/ w&\\9"#,
            "k7%22%C3%A9%2f+w%26%5C9",
            r"k7&quot;&#233;/ w&amp;\9",
        ];
        for form in forms {
            assert_eq!(mask_variable("TOKEN", forms[0], &format!("<{form}>")), format!("<{}>", "*".repeat(form.len())));
        }
    }

    #[test]
    fn each_line_of_a_value_is_masked() {
        assert_eq!(mask_variable("TOKEN", "line-one\nline-two\n", "> line-two"), "> ********");
    }

    #[test]
    fn passwords_inside_other_variables_are_masked() {
        assert_eq!(mask_variable("DATABASE_URL", "db://app:k7%40w9z@db/shop", "app k7@w9z shop"), "app ****** shop");
        assert_eq!(mask_variable("CONNECTION", "Server=db;Pwd=k7-w9z;", "db k7-w9z"), "db ******");
    }

    #[test]
    fn abbreviated_value_is_found_only_next_to_an_ellipsis() {
        let credential = Credential::new("abcdefghij0123456789klmnopqrst");
        assert_eq!(credential.find_spans("'abcdefghij...9klmnopqrst' abcdefghij"), [1..11, 14..25]);
    }
}
