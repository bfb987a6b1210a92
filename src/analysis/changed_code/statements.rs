//! Splits a syntax tree into statements, each with the tokens that are not in a nested statement.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::rules::RULES;
use crate::syntax::{SourceFile, SyntaxNode};

pub(super) struct Token<'a> {
    pub text: &'a str,
    pub offset: usize,
    pub line: usize,
    pub is_identifier: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementRole {
    /// The header of a function or closure.
    Function,
    /// The header of a condition, loop, case or exception handler.
    Branch,
    Other,
}

pub struct Statement<'a> {
    pub node: SyntaxNode<'a>,
    /// The index of the enclosing statement.
    pub parent: Option<usize>,
    pub role: StatementRole,
    /// The name that a function declares, or is assigned to.
    pub function_name: Option<String>,
    pub(super) tokens: Vec<Token<'a>>,
}

impl Statement<'_> {
    /// Lists the lines with this statement's own tokens in ascending order, except those with only brackets.
    pub fn list_lines(&self) -> Vec<usize> {
        let is_bracket = |token: &&Token<'_>| matches!(token.text, "(" | ")" | "[" | "]" | "{" | "}" | "," | ":");
        let mut lines: Vec<usize> =
            self.tokens.iter().filter(|token| !is_bracket(token)).map(|token| token.line).collect();
        lines.dedup();
        lines
    }

    /// Whether the statement does something at run time other than declaring a name.
    pub fn is_executable(&self) -> bool {
        let is_placeholder = matches!(self.tokens.as_slice(), [] | [Token { text: "...", .. }]);
        let is_annotation_only =
            self.node.child(0).is_some_and(|child| child.kind() == "assignment" && child.field("right").is_none());
        self.role != StatementRole::Function
            && !RULES.kinds.declarations.contains(&*self.node.kind())
            && !is_placeholder
            && !is_annotation_only
    }

    pub(super) fn hash_text(&self) -> u64 {
        hash_tokens(&self.tokens)
    }

    /// Hashes the tokens without the names of identifiers.
    pub(super) fn hash_shape(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for token in &self.tokens {
            (!token.is_identifier).then_some(token.text).hash(&mut hasher);
        }
        hasher.finish()
    }
}

pub(super) fn hash_tokens(tokens: &[Token<'_>]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for token in tokens {
        token.text.hash(&mut hasher);
    }
    hasher.finish()
}

/// Lists the statements of `source` in pre-order. Returns `None` if it has no tree, or one that is too deep.
pub fn list_statements(source: &SourceFile) -> Option<Vec<Statement<'_>>> {
    let root = source.get_depth_limited_tree()?.root();
    let mut splitter = StatementSplitter { text: &source.text, statements: Vec::new() };
    for child in root.children().filter(|child| child.is_named() && !is_comment_or_docstring(child)) {
        splitter.add_statement(&child, &root, None);
    }
    Some(splitter.statements)
}

/// Lists the indexes of the statements that enclose the one at `index`, innermost first.
pub fn list_ancestors(statements: &[Statement<'_>], index: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(statements[index].parent, move |&ancestor| statements[ancestor].parent)
}

/// Returns the index of the innermost named function that is or encloses the statement at `index`.
pub fn find_named_function(statements: &[Statement<'_>], index: usize) -> Option<usize> {
    std::iter::once(index).chain(list_ancestors(statements, index)).find(|&i| statements[i].function_name.is_some())
}

struct StatementSplitter<'a> {
    text: &'a str,
    statements: Vec<Statement<'a>>,
}

impl<'a> StatementSplitter<'a> {
    fn add_statement(&mut self, node: &SyntaxNode<'a>, parent_node: &SyntaxNode<'a>, parent: Option<usize>) {
        let role = get_role(node);
        let function_name = (role == StatementRole::Function).then(|| find_function_name(node, parent_node)).flatten();
        self.statements.push(Statement { node: node.clone(), parent, role, function_name, tokens: Vec::new() });
        self.collect_tokens(node, parent_node, self.statements.len() - 1);
    }

    /// Adds the tokens of `node` to the statement at `index`, and adds the statements that are nested in `node`.
    fn collect_tokens(&mut self, node: &SyntaxNode<'a>, parent_node: &SyntaxNode<'a>, index: usize) {
        let kind = node.kind();
        // The children of these nodes do not cover all of their text.
        if node.is_leaf() || kind.ends_with("_content") || kind == "format_specifier" {
            return self.add_tokens(node, index);
        }
        let is_block = is_block(node);
        let has_optional_parentheses = kind == "formal_parameters"
            || kind == "parenthesized_expression" && RULES.kinds.redundant_parentheses.contains(&*parent_node.kind());
        let body = match &*kind {
            "match_arm" => node.field("value"),
            _ if get_role(node) == StatementRole::Function => node.field("body"),
            _ => None,
        };
        let children: Vec<SyntaxNode<'a>> = node.children().filter(|child| !is_comment_or_docstring(child)).collect();
        for (child_index, child) in children.iter().enumerate() {
            let is_formatting = !child.is_named()
                && match &*child.kind() {
                    ";" => true,
                    "{" | "}" => is_block,
                    "(" | ")" => has_optional_parentheses,
                    "," => is_trailing_comma(&kind, &children, child_index),
                    _ => false,
                };
            if is_formatting {
                continue;
            }
            let is_body = body.as_ref().is_some_and(|body| body.node_id() == child.node_id());
            if child.is_named() && !self::is_block(child) && (is_block || is_body || is_statement_kind(child)) {
                self.add_statement(child, node, Some(index));
            } else {
                self.collect_tokens(child, node, index);
            }
        }
    }

    /// Adds one token for each line of the leaf `node`.
    fn add_tokens(&mut self, node: &SyntaxNode<'a>, index: usize) {
        let kind = node.kind();
        let is_identifier = kind.ends_with("identifier");
        let offset = node.range().start;
        let text: &'a str = &self.text[node.range()];
        for (line, line_text) in (node.start_pos().line() + 1..).zip(text.split('\n')) {
            let text = match (&*kind, line_text) {
                ("jsx_text", _) => line_text.trim(),
                ("'" | "string_start" | "string_end", "'") => "\"",
                ("string_start", "f'") => "f\"",
                _ => line_text,
            };
            if !text.is_empty() {
                self.statements[index].tokens.push(Token { text, offset, line, is_identifier });
            }
        }
    }
}

pub(super) fn is_block(node: &SyntaxNode<'_>) -> bool {
    // `module` is the root in Python, and a declaration with a name in Ruby and TypeScript.
    node.is_named() && RULES.kinds.blocks.contains(&*node.kind()) && node.field("name").is_none()
}

pub(super) fn get_role(node: &SyntaxNode<'_>) -> StatementRole {
    match &*node.kind() {
        _ if !node.is_named() => StatementRole::Other,
        kind if RULES.kinds.functions.contains(kind) => StatementRole::Function,
        kind if RULES.kinds.branches.contains(kind) => StatementRole::Branch,
        _ => StatementRole::Other,
    }
}

fn is_statement_kind(node: &SyntaxNode<'_>) -> bool {
    get_role(node) != StatementRole::Other || RULES.kinds.statements.contains(&*node.kind())
}

/// Whether the comma at `index` of `siblings` ends a list. The comma of a one-element tuple is significant.
fn is_trailing_comma(parent_kind: &str, siblings: &[SyntaxNode<'_>], index: usize) -> bool {
    let is_last = siblings.get(index + 1).is_none_or(|next| matches!(&*next.kind(), ")" | "]" | "}" | ">"));
    is_last && !(index <= 2 && (parent_kind.starts_with("tuple") || parent_kind == "expression_list"))
}

pub(super) fn is_comment_or_docstring(node: &SyntaxNode<'_>) -> bool {
    let kind = node.kind();
    let is_whole_string = |child: SyntaxNode<'_>| child.kind() == "string";
    kind.ends_with("comment")
        || kind == "line_continuation"
        || kind == "expression_statement" && node.child(0).is_some_and(is_whole_string)
}

fn find_function_name<'a>(function: &SyntaxNode<'a>, parent: &SyntaxNode<'a>) -> Option<String> {
    let find_assigned_name =
        || ["name", "left", "key", "property", "pattern"].iter().find_map(|field| parent.field(field));
    let is_assigned = parent.kind() != "keyword_argument"
        && ["value", "right"]
            .iter()
            .filter_map(|field| parent.field(field))
            .any(|value| value.node_id() == function.node_id());
    let name = function
        .field("name")
        .or_else(|| function.field("declarator")?.field("declarator"))
        .or_else(|| function.children().find(|child| child.kind() == "simple_identifier"))
        .or_else(|| is_assigned.then(find_assigned_name).flatten())?;
    Some(name.text().into_owned())
}
