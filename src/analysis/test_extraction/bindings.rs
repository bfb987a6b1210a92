//! Substitutes known values for variables, parameters and table rows.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::tokens::{
    FIELD_MARKER, Token, TokenList, find_top_level_token, is_identifier, is_literal, normalize_string_literal,
    parse_call_chain, parse_number, split_last_group, split_tokens, strip_parentheses,
};

/// A variable with a larger value is not substituted, so that substitution cannot grow without bound.
const MAX_VALUE_TOKEN_COUNT: usize = 20_000;
const MAX_RESOLVED_TOKEN_COUNT: usize = 25_000;

#[derive(Clone, Default)]
pub(super) struct VariableBindings {
    values_by_name: HashMap<Token, Arc<[Token]>>,
    /// The test's local variables. The code under test may mutate their fields, so field accesses are not resolved.
    pub locals: HashSet<Token>,
    /// The target and the value of the last field assignment, if no call has occurred since.
    last_member_assignment: Option<(TokenList, TokenList)>,
}

impl VariableBindings {
    pub(super) fn unbind_pattern(&mut self, pattern: &[Token]) {
        for name in pattern {
            self.values_by_name.remove(name);
        }
    }

    pub(super) fn substitute_variables(&self, code: &[Token]) -> TokenList {
        let mut resolved = TokenList::new();
        let mut index = 0;
        let get_token = |index: usize| code.get(index).map_or("", |token| &**token);
        while index < code.len() {
            let is_key = matches!(get_token(index + 1), ":" | "=")
                && index > 0
                && matches!(get_token(index - 1), "(" | "{" | ",");
            let is_member = index > 0 && matches!(get_token(index - 1), "." | "::");
            if let Some((_, value)) = self
                .last_member_assignment
                .as_ref()
                .filter(|(target, _)| !is_member && code[index..].starts_with(target) && get_token(index + 3) != "(")
            {
                resolved.extend(value.iter().cloned());
                index += 3;
                continue;
            }
            let Some(value) = self
                .values_by_name
                .get(&code[index])
                .filter(|value| !is_key && !is_member && resolved.len() + value.len() < MAX_RESOLVED_TOKEN_COUNT)
            else {
                resolved.push(code[index].clone());
                index += 1;
                continue;
            };
            let mut value = value.to_vec();
            let is_constant = !self.locals.contains(&code[index]);
            index += 1;
            loop {
                let (key, accessor_length) = match (get_token(index), get_token(index + 2)) {
                    (".", next_token) if next_token != "(" => (get_token(index + 1), 2),
                    ("[", "]") => (get_token(index + 1).trim_matches('"'), 3),
                    _ => break,
                };
                let Some(element) = get_element(&value, key).filter(|_| {
                    is_constant || value.get(1).is_some_and(|first_token| matches!(&**first_token, "..." | "**"))
                }) else {
                    break;
                };
                value = element;
                index += accessor_length;
            }
            resolved.extend(value);
        }
        resolved
    }

    /// Records that `call`, such as `results.truncate(1)`, mutated a local variable of the test.
    pub(super) fn record_mutation(&mut self, call: &[Token]) {
        if self.locals.contains(&call[0]) {
            self.values_by_name.insert(call[0].clone(), self.substitute_variables(call).into());
        }
    }

    /// Records the target and the value of an assignment to `owner.field`. Pass `None` after a call, which may change
    /// any field.
    pub(super) fn set_member(&mut self, member: Option<(&[Token], &[Token])>) {
        self.last_member_assignment = member.map(|(target, value)| (target.to_vec(), value.to_vec()));
    }

    /// Binds the names in `pattern` to `value`, destructuring it if `pattern` has several names.
    pub(super) fn bind_pattern(&mut self, pattern: &[Token], value: &[Token]) {
        let pattern = &pattern[..find_top_level_token(pattern, &["=", ":"]).unwrap_or(pattern.len())];
        let (is_object_pattern, names) = match split_last_group(pattern) {
            Some(([], inner)) => (&*pattern[0] == "{", split_tokens(inner, ",")),
            _ => (false, split_tokens(pattern, ",")),
        };
        if let ([[name]], None) = (&names[..], split_last_group(pattern)) {
            self.locals.remove(name);
            if is_identifier(name) && &**name != "_" && value.len() <= MAX_VALUE_TOKEN_COUNT && !value.is_empty() {
                self.values_by_name.insert(name.clone(), value.into());
            } else {
                self.values_by_name.remove(name);
            }
            return;
        }
        if names.len() == 1 && split_last_group(pattern).is_none_or(|(head, _)| !head.is_empty()) {
            return self.unbind_pattern(pattern);
        }
        let value_items = split_tokens(value, ",");
        for (index, name) in names.into_iter().enumerate() {
            let key = if is_object_pattern { name[0].to_string() } else { index.to_string() };
            let positional_value = value_items.get(index).filter(|_| value_items.len() > 1).map(|part| part.to_vec());
            let part = positional_value
                .or_else(|| get_element(value, &key))
                .unwrap_or_else(|| [value, &[Token::from("."), Token::from(key.as_str())]].concat());
            self.bind_pattern(
                if is_object_pattern && name.get(1).is_some_and(|next| &**next == ":") { &name[2..] } else { name },
                &part,
            );
        }
    }
}

/// Whether the `bracket` group after `head` is a collection or record literal rather than an argument list.
fn is_collection(head: &[Token], bracket: &str) -> bool {
    let last_name = head.iter().rev().find(|token| &***token != "!").map_or("", |token| &**token);
    bracket == "{" && !head.iter().any(|token| matches!(&**token, "=>" | "func" | "function" | "->" | "|" | "||"))
        || matches!(last_name, "" | "vec" | "of" | "asList" | "arguments" | "param" | "dict" | "listOf")
}

fn split_collection_items(value: &[Token]) -> Option<Vec<&[Token]>> {
    let (head, inner) = split_last_group(value)?;
    is_collection(head, &value[head.len()]).then(|| split_tokens(inner, ","))
}

fn split_key_value(item: &[Token]) -> Option<(&str, &[Token])> {
    match item {
        [key, separator, value @ ..] if matches!(&**separator, ":" | "=") => Some((key.trim_matches('"'), value)),
        _ => None,
    }
}

/// The field or the element of the literal `value` that `key` names or indexes.
fn get_element(value: &[Token], key: &str) -> Option<TokenList> {
    let items = split_collection_items(value)?;
    let keyed_value = items
        .iter()
        .filter_map(|item| split_key_value(item))
        .find(|(item_key, _)| *item_key == key)
        .map(|(_, value)| value);
    keyed_value
        .or_else(|| items.get(key.parse::<usize>().ok()?).copied().filter(|item| split_key_value(item).is_none()))
        .map(<[Token]>::to_vec)
}

/// The rows that a loop over the literal `table` iterates over.
pub(super) fn parse_table_rows(table: &[Token]) -> Option<Vec<TokenList>> {
    let mut table = strip_parentheses(table);
    while let Some(segment) = parse_call_chain(table).last().filter(|segment| {
        segment.start_index > 1
            && matches!(segment.name, "iter" | "into_iter" | "copied" | "cloned" | "items" | "const")
    }) {
        table = &table[..segment.start_index - 1];
    }
    if let Some((sliced_table, start, end)) = parse_slice(table) {
        return Some(parse_table_rows(sliced_table)?.into_iter().take(end).skip(start).collect());
    }
    let fields: Vec<&str> =
        split_last_group(table)?.0.iter().filter_map(|name| name.strip_prefix(FIELD_MARKER)).collect();
    let build_row = |item: &[Token]| {
        let (key, value) = split_key_value(item).map_or((None, item), |(_, value)| (Some(&item[..1]), value));
        let value = split_collection_items(value)
            .filter(|_| !fields.is_empty())
            .map_or_else(|| value.to_vec(), |cells| build_record(&fields, &cells));
        key.map_or_else(
            || value.clone(),
            |key| [&[Token::from("(")], key, &[Token::from(",")], &value, &[Token::from(")")]].concat(),
        )
    };
    Some(split_collection_items(table)?.into_iter().map(build_row).collect())
}

/// The table and the bounds of `table.slice(1, 3)`, `table.take(3)` or `table[1:3]`.
fn parse_slice(code: &[Token]) -> Option<(&[Token], usize, usize)> {
    let (head, inner) = split_last_group(code)?;
    let bounds = inner.concat();
    let parse_bound = |text: &str, default| if text.is_empty() { Some(default) } else { text.parse().ok() };
    let (table, (start, end)) = match head {
        [table @ .., _, name] if matches!(&**name, "slice" | "subList" | "skip") => {
            (table, bounds.split_once(',').unwrap_or((&bounds, "")))
        }
        [table @ .., _, name] if matches!(&**name, "take" | "limit") => (table, ("", &*bounds)),
        [_, ..] if &*code[head.len()] == "[" => (head, bounds.split_once(':').or(bounds.split_once(".."))?),
        _ => return None,
    };
    Some((table, parse_bound(start, 0)?, parse_bound(end, usize::MAX)?))
}

/// Builds a struct literal that names each of `fields`. A field that `cells` omits has its zero value, written as
/// `false`.
fn build_record(fields: &[&str], cells: &[&[Token]]) -> TokenList {
    let mut code = vec![Token::from("{")];
    for (index, field) in fields.iter().enumerate() {
        let keyed_value =
            cells.iter().filter_map(|cell| split_key_value(cell)).find(|(key, _)| key == field).map(|(_, value)| value);
        let value = keyed_value.or_else(|| cells.get(index).copied().filter(|cell| split_key_value(cell).is_none()));
        code.extend([Token::from(*field), Token::from(":")]);
        code.extend(value.map_or_else(|| vec![Token::from("false")], <[Token]>::to_vec));
        code.push(Token::from(if index + 1 < fields.len() { "," } else { "}" }));
    }
    code
}

/// Parses a `line` of comma-separated or pipe-separated values as a tuple.
pub(super) fn parse_csv_row(line: &str) -> TokenList {
    let parse_cell = |text: &str| -> TokenList {
        let (sign, digits) = text.strip_prefix('-').map_or((None, text), |digits| (Some(Token::from("-")), digits));
        match parse_number(digits) {
            Some(value) => sign.into_iter().chain([Token::from(value.to_string())]).collect(),
            None if matches!(text, "true" | "false") => vec![Token::from(text)],
            None => vec![normalize_string_literal(&format!("\"{}\"", text.trim_matches('\'')))],
        }
    };
    let mut cells = Vec::new();
    let mut cell_start = 0;
    let mut is_quoted = false;
    for (offset, character) in line.char_indices() {
        is_quoted ^= character == '\'';
        if !is_quoted && matches!(character, ',' | '|') {
            cells.push(parse_cell(line[cell_start..offset].trim()));
            cell_start = offset + 1;
        }
    }
    cells.push(parse_cell(line[cell_start..].trim()));
    [vec![Token::from("(")], cells.join(&Token::from(",")), vec![Token::from(")")]].concat()
}

/// Evaluates `condition` from its literals. Returns `None` if its value depends on anything else.
pub(super) fn evaluate_condition(condition: &[Token]) -> Option<bool> {
    let condition = strip_parentheses(condition);
    for (operator, short_circuit_value) in [("||", true), ("&&", false)] {
        let operands = split_tokens(condition, operator);
        if operands.len() > 1 {
            let operand_values: Vec<_> = operands.into_iter().map(evaluate_condition).collect();
            return if operand_values.contains(&Some(short_circuit_value)) {
                Some(short_circuit_value)
            } else {
                operand_values.iter().all(Option::is_some).then_some(!short_circuit_value)
            };
        }
    }
    let is_falsy = |token: &Token| matches!(&**token, "false" | "0" | "null" | "\"\"");
    match condition {
        [token] if is_literal(token) => Some(!is_falsy(token)),
        [left, operator, right] if is_literal(left) && is_literal(right) && matches!(&**operator, "==" | "!=") => {
            Some((left == right || is_falsy(left) && is_falsy(right)) == (&**operator == "=="))
        }
        [negation, rest @ ..] if matches!(&**negation, "!" | "not") => evaluate_condition(rest).map(|value| !value),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::super::tokens::split_test_tokens;
    use super::*;

    #[test]
    fn destructured_variables_are_substituted_except_as_member_names() {
        let mut bindings = VariableBindings::default();
        bindings.bind_pattern(&split_test_tokens("( a , b )"), &split_test_tokens("( 1 , [ 2 , 3 ] )"));
        assert_eq!(
            bindings.substitute_variables(&split_test_tokens("f ( a , b [ 1 ] , x . a )")).concat(),
            "f(1,3,x.a)"
        );
    }

    #[test]
    fn sliced_table_yields_only_rows_in_range() {
        let rows = parse_table_rows(&split_test_tokens("[ 1 , 2 , 3 ] . slice ( 1 , 2 )"));
        assert_eq!(rows, Some(vec![split_test_tokens("2")]));
    }

    #[test]
    fn csv_row_keeps_quoted_separators() {
        assert_eq!(parse_csv_row("'a, b' | -1.0, true").concat(), "(\"a, b\",-1,true)");
    }

    #[test]
    fn condition_is_evaluated_only_if_literals_determine_it() {
        for (condition, expected) in [("x && false", Some(false)), ("x || false", None), ("! 0", Some(true))] {
            assert_eq!(evaluate_condition(&split_test_tokens(condition)), expected, "{condition}");
        }
    }
}
