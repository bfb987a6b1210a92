//! Renders the project as one self-contained HTML page. The page can propose a screen layout, but cannot approve.

mod excerpt;
mod page_data;
mod server;

use std::sync::LazyLock;

use base64::Engine;
pub use server::ViewServer;
use sha2::{Digest, Sha256};

use crate::contracts::Result;
use crate::i18n::{self, Locale};
use crate::redact::Redacted;
use crate::repo::Repo;
use crate::util::choice::choices;

const PAGE_TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/style.css");
const SCRIPT: &str = concat!(
    include_str!("page/dom.js"),
    include_str!("page/verdict.js"),
    include_str!("page/structure.js"),
    include_str!("page/spec.js"),
    include_str!("page/roadmap.js"),
    include_str!("page/screens.js"),
    include_str!("page/sketch.js"),
    include_str!("page/proposals.js"),
    include_str!("page/evals.js"),
    include_str!("page/main.js"),
);

choices! {
    Focus { #[default] Verdict, Structure, Spec, Screens, Proposals, History, Evals }
}

/// The initial state of the page.
#[derive(Clone, Default)]
pub struct ViewOptions {
    pub focus: Focus,
    /// The reference of the screen to open in the editor.
    pub sketch: Option<String>,
    pub can_propose: bool,
    pub base: Option<String>,
}

/// Allows the inline script and style of `page` by their hashes, and blocks every other resource.
fn build_content_security_policy(page: &str) -> String {
    let hash = |(start_tag, end_tag): (&str, &str)| {
        let content = page
            .rsplit_once(start_tag)
            .and_then(|(_, rest)| rest.split_once(end_tag))
            .map_or("", |(content, _)| content);
        base64::engine::general_purpose::STANDARD.encode(Sha256::digest(content))
    };
    let [script, style] = [("<script>", "</script>"), ("<style>", "</style>")].map(hash);
    format!(
        "default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'"
    )
}

/// Returns the page's translation catalogue for the current locale, as JSON.
fn get_translations() -> &'static str {
    match i18n::get_locale() {
        Locale::English => "{}",
        Locale::Chinese => include_str!("page/zh-CN.json"),
    }
}

pub fn render_page(repo: &Repo, options: &ViewOptions) -> Result<Redacted> {
    static TEMPLATE: LazyLock<String> = LazyLock::new(|| {
        // A browser normalizes CRLF before it hashes the text, and a checkout may have introduced CRLF.
        let page =
            PAGE_TEMPLATE.replacen("/*STYLE*/", STYLE, 1).replacen("/*SCRIPT*/", SCRIPT, 1).replace("\r\n", "\n");
        page.replacen("/*POLICY*/", &build_content_security_policy(&page), 1)
    });
    let mut data = page_data::collect_page_data(repo, options)?;
    data["lang"] = i18n::get_locale().to_language_tag().into();
    data["words"] = serde_json::from_str(get_translations()).unwrap_or_default();
    Ok(Redacted::embed_json_in_html(&TEMPLATE, "/*DATA*/", &data.to_string()))
}
