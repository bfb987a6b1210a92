//! Computes, from each bundled grammar's `grammar.json`, the keywords that each node kind must contain.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use harness::syntax::SupportLang;
use serde_json::Value;

use crate::dependencies;

/// A node contains at least one word of each inner set.
type Groups = BTreeSet<BTreeSet<String>>;

const MAX_CHOICES: usize = 3;

pub fn generate_keyword_table() -> String {
    let mut table = String::from(
        "# Generated from the bundled grammars by `HARNESS_UPDATE=1 cargo test generated`.\n\
         # LANGUAGE KIND: the keywords that every such node holds; a|b is one of the two.\n\
         # LANGUAGE !: tokens that can be spelled otherwise than they are named.\n",
    );
    for language in SupportLang::all_langs() {
        let name = language.to_string().to_lowercase();
        let (package, directory) = match name.as_str() {
            "csharp" => ("c-sharp", ""),
            "kotlin" => ("kotlin-sg", ""),
            "markdown" => ("md", "tree-sitter-markdown"),
            "php" => ("php", "php_only"),
            "typescript" | "tsx" => ("typescript", name.as_str()),
            other => (other, ""),
        };
        let grammar = dependencies::read_package_json(
            &format!("tree-sitter-{package}"),
            &format!("./{directory}/src/grammar.json"),
        );
        for (key, row) in Grammar::new(&grammar).build_rows().into_iter().filter(|(_, row)| !row.is_empty()) {
            writeln!(table, "{language} {key}: {row}").unwrap();
        }
    }
    table
}

struct Grammar<'a> {
    json: &'a Value,
    aliases: Vec<&'a Value>,
    known: BTreeMap<&'a str, Groups>,
}

fn get_string<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

fn list_members(rule: &Value) -> impl Iterator<Item = &Value> {
    rule["members"].as_array().into_iter().flatten()
}

fn is_word(text: &str) -> bool {
    text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn collect_aliases<'a>(rule: &'a Value, aliases: &mut Vec<&'a Value>) {
    if rule["type"] == "ALIAS" {
        aliases.push(rule);
    }
    list_members(rule).chain(rule.get("content")).for_each(|part| collect_aliases(part, aliases));
}

/// Returns the groups that are required by every one of `choices`.
fn merge_alternatives(choices: impl Iterator<Item = Groups>) -> Groups {
    let both = |left: Groups, right: Groups| {
        let merged = left.iter().flat_map(|a| right.iter().map(move |b| a | b));
        let all: Groups = merged.filter(|group| group.len() <= MAX_CHOICES).collect();
        all.iter().filter(|group| !all.iter().any(|other| other != *group && other.is_subset(group))).cloned().collect()
    };
    choices.reduce(both).unwrap_or_default()
}

impl<'a> Grammar<'a> {
    fn new(json: &'a Value) -> Self {
        let mut aliases = Vec::new();
        json["rules"].as_object().unwrap().values().for_each(|rule| collect_aliases(rule, &mut aliases));
        Self { json, aliases, known: BTreeMap::new() }
    }

    fn build_rows(mut self) -> BTreeMap<&'a str, String> {
        let mut producers: BTreeMap<&str, Vec<Groups>> = BTreeMap::new();
        let externals =
            self.json["externals"].as_array().into_iter().flatten().map(|external| get_string(external, "name"));
        for name in self.json["rules"].as_object().unwrap().keys().map(String::as_str).chain(externals) {
            producers.entry(name).or_default().push(self.resolve_symbol(name));
        }
        let mut respelled = BTreeSet::new();
        for alias in self.aliases.clone() {
            let (name, content) = (get_string(alias, "value"), &alias["content"]);
            if alias["named"] == true {
                producers.entry(name).or_default().push(self.collect_alias_words(content));
            } else if is_word(name) && !(content["type"] == "STRING" && content["value"] == name) {
                respelled.insert(name);
            }
        }
        let row = |groups: Groups| {
            groups.iter().map(|group| Vec::from_iter(group.clone()).join("|")).collect::<Vec<_>>().join(" ")
        };
        let visible = producers.into_iter().filter(|(name, _)| !name.is_empty() && !name.starts_with('_'));
        let rows = visible.map(|(name, all)| (name, row(merge_alternatives(all.into_iter()))));
        rows.chain([("!", Vec::from_iter(respelled).join(" "))]).collect()
    }

    fn resolve_symbol(&mut self, name: &'a str) -> Groups {
        if let Some(groups) = self.known.get(name) {
            return groups.clone();
        }
        // During its own resolution, a recursive rule requires no word.
        self.known.insert(name, Groups::new());
        let external = self.json["externals"].as_array().into_iter().flatten().any(|external| external["name"] == name);
        let groups = if external { Groups::new() } else { self.collect_required_words(&self.json["rules"][name]) };
        self.known.insert(name, groups.clone());
        groups
    }

    fn collect_required_words(&mut self, rule: &'a Value) -> Groups {
        match get_string(rule, "type") {
            "STRING" if is_word(get_string(rule, "value")) => {
                Groups::from([BTreeSet::from([get_string(rule, "value").to_owned()])])
            }
            "SYMBOL" => self.resolve_symbol(get_string(rule, "name")),
            "SEQ" => list_members(rule).flat_map(|part| self.collect_required_words(part)).collect(),
            "CHOICE" => merge_alternatives(list_members(rule).map(|part| self.collect_required_words(part))),
            // A word inside a token may be part of a longer word.
            "REPEAT" | "TOKEN" | "IMMEDIATE_TOKEN" => Groups::new(),
            _ => rule.get("content").map(|content| self.collect_required_words(content)).unwrap_or_default(),
        }
    }

    /// An alias renames each step of a sequence, so only a single step determines the content of the node.
    fn collect_alias_words(&mut self, rule: &'a Value) -> Groups {
        let inlined = self.json["inline"].as_array().is_some_and(|names| names.contains(&rule["name"]));
        match get_string(rule, "type") {
            "SYMBOL" if !inlined => self.collect_required_words(rule),
            "STRING" => self.collect_required_words(rule),
            "CHOICE" => merge_alternatives(list_members(rule).map(|part| self.collect_alias_words(part))),
            _ => Groups::new(),
        }
    }
}
