//! Normalizes the assertions of every supported test library to a subject, a relation and an expected value.

use super::tokens::{
    ChainSegment, Token, TokenList, find_top_level_token, is_identifier, is_literal, list_called_names,
    list_top_level_indices, parse_call_chain, parse_number, split_last_group, split_tokens, strip_parentheses,
};
use crate::config::languages::{AssertionRelation, INTEGRITY_PATTERNS, LanguageProfile};

#[derive(Clone, Debug, PartialEq)]
pub struct NormalizedAssertion {
    pub subject: TokenList,
    pub relation: AssertionRelation,
    pub expected: TokenList,
    /// The matcher name or the operator, if `relation` alone does not determine the comparison.
    pub matcher: String,
    /// The allowed difference for `Close`. For `True`, zero means that the value must be exactly `true`, not merely
    /// truthy.
    pub tolerance: Option<f64>,
}

impl NormalizedAssertion {
    pub(super) fn new(subject: &[Token], relation: AssertionRelation, expected: &[Token], matcher: &str) -> Self {
        let subject = strip_parentheses(subject).to_vec();
        let expected = fold_constants(strip_parentheses(expected));
        Self { subject, relation, expected, matcher: matcher.to_owned(), tolerance: None }
    }

    /// Whether the assertion passes regardless of the code under test.
    pub fn is_vacuous(&self) -> bool {
        let is_constant = |code: &[Token]| !code.iter().any(|token| is_identifier(token));
        match self.relation {
            AssertionRelation::Equal | AssertionRelation::Close => self.subject == self.expected,
            AssertionRelation::True | AssertionRelation::Present => is_constant(&self.subject),
            AssertionRelation::False => matches!(&self.subject[..], [token] if &**token == "false"),
            AssertionRelation::Either => {
                split_tokens(&self.subject, "||").iter().any(|part| matches!(part, [token] if &**token == "true"))
            }
            _ => false,
        }
    }
}

/// Evaluates a product of number literals: `2 * 60` becomes `120`.
fn fold_constants(code: &[Token]) -> TokenList {
    let parse_factor = |part: &[Token]| if let [token] = part { parse_number(token) } else { None };
    let product: Option<f64> =
        (code.len() > 2).then(|| split_tokens(code, "*").into_iter().map(parse_factor).product()).flatten();
    product.map_or_else(|| code.to_vec(), |product| vec![product.to_string().into()])
}

/// Whether `left` is the expected side of a comparison.
fn is_reversed(left: &[Token], right: &[Token]) -> bool {
    let is_constant = |code: &[Token]| matches!(code, [token] if is_literal(token));
    is_constant(left) && !is_constant(right) || score_computation(left) < score_computation(right)
}

/// Scores how likely `code` is to be a computed value rather than a literal: 2 for a function call, plus 1 if it has no
/// literal or starts with a variable.
fn score_computation(code: &[Token]) -> usize {
    let has_call = list_called_names(code).any(|name| {
        name.starts_with(char::is_lowercase) && !matches!(name, "to_string" | "into" | "of" | "approx" | "asList")
    });
    let is_non_literal = !code.iter().any(|token| is_literal(token))
        || code
            .first()
            .is_some_and(|token| is_identifier(token) && token.starts_with(char::is_lowercase) && &**token != "vec");
    2 * usize::from(has_call) + usize::from(is_non_literal)
}

fn find_first_number(code: &[Token]) -> Option<f64> {
    code.iter().find_map(|token| parse_number(token))
}

fn normalize_equality(left: &[Token], right: &[Token], is_positive: bool) -> Vec<NormalizedAssertion> {
    let (subject, expected) = if is_reversed(left, right) { (right, left) } else { (left, right) };
    match strip_parentheses(expected) {
        [token] if matches!(&**token, "true" | "false") => {
            let require_exact_boolean = |assertion: NormalizedAssertion| NormalizedAssertion {
                tolerance: assertion.tolerance.or((assertion.relation == AssertionRelation::True).then_some(0.0)),
                ..assertion
            };
            return normalize_condition(subject, is_positive == (&**token == "true"))
                .into_iter()
                .map(require_exact_boolean)
                .collect();
        }
        [token] if &**token == "null" => {
            return vec![NormalizedAssertion::new(
                subject,
                if is_positive { AssertionRelation::Absent } else { AssertionRelation::Present },
                &[],
                "",
            )];
        }
        _ => {}
    }
    let segments = parse_call_chain(expected);
    if let Some(ChainSegment { name: "approx", arguments: Some(arguments), .. }) =
        segments.last().filter(|_| is_positive)
        && let Some((value, rest)) = arguments.split_first()
    {
        let to_absolute_tolerance = |argument: &&[Token]| {
            let scale = if &*argument[0] == "abs" { 1.0 } else { find_first_number(value).unwrap_or(1.0) };
            Some(find_first_number(argument)? * scale)
        };
        let tolerance = rest.iter().filter_map(to_absolute_tolerance).reduce(f64::max).or(Some(1e-6));
        return vec![NormalizedAssertion {
            tolerance,
            ..NormalizedAssertion::new(subject, AssertionRelation::Close, value, "")
        }];
    }
    let is_wildcard_matcher =
        |name: &str| name.ends_with("Containing") || matches!(name, "any" | "anything" | "ANY" | "stringMatching");
    let relation = if !is_positive {
        AssertionRelation::Unequal
    } else if expected.iter().any(|token| is_wildcard_matcher(token)) {
        AssertionRelation::Partial
    } else {
        AssertionRelation::Equal
    };
    vec![NormalizedAssertion::new(subject, relation, expected, "")]
}

/// Normalizes an assertion that the condition `code` evaluates to `is_positive`.
pub(super) fn normalize_condition(code: &[Token], is_positive: bool) -> Vec<NormalizedAssertion> {
    let code = strip_parentheses(code);
    for (operator, splitting_polarity) in [("||", false), ("&&", true)] {
        let parts = split_tokens(code, operator);
        match parts.len() {
            0 | 1 => {}
            _ if is_positive == splitting_polarity => {
                return parts.into_iter().flat_map(|part| normalize_condition(part, is_positive)).collect();
            }
            _ => return vec![NormalizedAssertion::new(code, AssertionRelation::Either, &[], "")],
        }
    }
    let operator_index = find_top_level_token(code, &["==", "!=", "is", "in", "instanceof"]).or_else(|| {
        find_top_level_token(code, &["<", "<=", ">", ">="]).filter(|&index| index > 0 && &*code[index - 1] != "::")
    });
    match (code, operator_index) {
        ([negation, rest @ ..], _) if &**negation == "not" || &**negation == "!" && operator_index.is_none() => {
            return normalize_condition(rest, !is_positive);
        }
        (_, Some(index)) => return normalize_comparison(&code[..index], &code[index], &code[index + 1..], is_positive),
        _ => {}
    }
    normalize_predicate(code, is_positive)
}

/// Normalizes a condition that has no top-level operator, such as `a.equals(b)` or `result.is_ok()`.
fn normalize_predicate(code: &[Token], is_positive: bool) -> Vec<NormalizedAssertion> {
    let segments = parse_call_chain(code);
    let build_boolean_assertion = || {
        vec![NormalizedAssertion::new(
            code,
            if is_positive { AssertionRelation::True } else { AssertionRelation::False },
            &[],
            "",
        )]
    };
    let Some(ChainSegment { name, start_index: name_index, arguments: Some(arguments) }) = segments.last() else {
        return build_boolean_assertion();
    };
    let receiver = &code[..name_index.saturating_sub(1)];
    let is_library_function = receiver.len() <= 1
        && receiver.first().is_none_or(|name| matches!(&**name, "strings" | "bytes" | "slices" | "errors" | "re"));
    let (subject, expected) = match &arguments[..] {
        [subject, expected, ..] if is_library_function || receiver.len() == 1 => (*subject, *expected),
        [expected] if !receiver.is_empty() => (receiver, *expected),
        [] if matches!(*name, "is_some" | "is_ok" | "isPresent" | "is_none" | "is_err") => {
            let relation = if matches!(*name, "is_some" | "is_ok" | "isPresent") == is_positive {
                AssertionRelation::Present
            } else if name.ends_with("ok") || name.ends_with("err") {
                AssertionRelation::Throws
            } else {
                AssertionRelation::Absent
            };
            return vec![NormalizedAssertion::new(receiver, relation, &[], "")];
        }
        _ => return build_boolean_assertion(),
    };
    match name.to_lowercase().replace('_', "").as_str() {
        "equals" | "equal" | "deepequal" | "eq" | "isdeepstrictequal" => {
            normalize_equality(subject, expected, is_positive)
        }
        "isclose" if is_positive => vec![NormalizedAssertion {
            tolerance: arguments.get(2).and_then(|rest| find_first_number(rest)).or(Some(1e-9)),
            ..NormalizedAssertion::new(subject, AssertionRelation::Close, expected, "")
        }],
        "is" | "as" if is_positive => vec![NormalizedAssertion::new(subject, AssertionRelation::Throws, expected, "")],
        "matches"
            if is_positive
                && receiver.is_empty()
                && !expected.iter().any(|token| matches!(&**token, "_" | ".." | "|")) =>
        {
            normalize_equality(subject, expected, is_positive)
        }
        "isinstance" if is_positive => vec![NormalizedAssertion::new(subject, AssertionRelation::Type, expected, "")],
        "contains" | "includes" | "startswith" | "endswith" | "hasprefix" | "hassuffix" | "matches" => {
            vec![NormalizedAssertion::new(
                subject,
                if is_positive { AssertionRelation::Partial } else { AssertionRelation::Unequal },
                expected,
                "",
            )]
        }
        _ => build_boolean_assertion(),
    }
}

fn normalize_comparison(
    left: &[Token],
    operator: &str,
    right: &[Token],
    is_positive: bool,
) -> Vec<NormalizedAssertion> {
    let is_not = |token: Option<&Token>| token.is_some_and(|token| &**token == "not");
    match operator {
        "is" if is_not(right.first()) => normalize_equality(left, &right[1..], !is_positive),
        "==" | "is" => normalize_equality(left, right, is_positive),
        "!=" => normalize_equality(left, right, !is_positive),
        "instanceof" => vec![NormalizedAssertion::new(left, AssertionRelation::Type, right, "")],
        "in" => {
            let (left, is_positive) =
                if is_not(left.last()) { (&left[..left.len() - 1], !is_positive) } else { (left, is_positive) };
            if is_positive && score_computation(left) > score_computation(right) {
                return vec![NormalizedAssertion::new(left, AssertionRelation::Either, right, "")];
            }
            let relation = if is_positive { AssertionRelation::Partial } else { AssertionRelation::Unequal };
            vec![NormalizedAssertion::new(right, relation, left, "")]
        }
        _ => {
            let is_swapped = score_computation(left) < score_computation(right);
            let (subject, bound) = if is_swapped { (right, left) } else { (left, right) };
            let is_upper_bound = (operator.starts_with('<') == is_positive) != is_swapped;
            if let Some((minuend, subtrahend)) = parse_absolute_difference(subject).filter(|_| is_upper_bound) {
                let (subject, expected) = if score_computation(minuend) < score_computation(subtrahend) {
                    (subtrahend, minuend)
                } else {
                    (minuend, subtrahend)
                };
                return vec![NormalizedAssertion {
                    tolerance: find_first_number(bound),
                    ..NormalizedAssertion::new(subject, AssertionRelation::Close, expected, "")
                }];
            }
            vec![NormalizedAssertion::new(
                subject,
                AssertionRelation::Order,
                bound,
                if is_upper_bound { "<" } else { ">" },
            )]
        }
    }
}

/// The operands `a` and `b` of `abs(a - b)` or `(a - b).abs()`.
fn parse_absolute_difference(code: &[Token]) -> Option<(&[Token], &[Token])> {
    let (head, inner) = split_last_group(code)
        .filter(|(head, _)| head.last().is_some_and(|name| matches!(&**name, "abs" | "Abs" | "fabs")))?;
    let difference = strip_parentheses(if inner.is_empty() { &head[..head.len().saturating_sub(2)] } else { inner });
    let index = list_top_level_indices(difference).find(|&index| index > 0 && &*difference[index] == "-")?;
    Some((&difference[..index], &difference[index + 1..]))
}

/// Normalizes the matcher `name`, applied to `subject` with the remaining `arguments`.
fn normalize_matcher(
    name: &str,
    subject: &[Token],
    arguments: &[&[Token]],
    is_negated: bool,
) -> Vec<NormalizedAssertion> {
    let lowercase_name = name.to_lowercase().replace('_', "");
    let matcher_name = ["debugassert", "propassert", "assert"]
        .iter()
        .find_map(|prefix| lowercase_name.strip_prefix(prefix))
        .unwrap_or(&lowercase_name);
    let positive_name = matcher_name.replacen("doesnot", "", 1).replacen("not", "", 1);
    let is_positive = is_negated != (positive_name.len() == matcher_name.len());
    let relation = INTEGRITY_PATTERNS
        .relations
        .iter()
        .find(|(_, names)| names.is_match(&positive_name))
        .map_or(AssertionRelation::Other, |(relation, _)| *relation);
    let expected = arguments.first().copied().unwrap_or_default();
    let build_assertion =
        |relation, expected: &[Token]| vec![NormalizedAssertion::new(subject, relation, expected, "")];
    match relation {
        AssertionRelation::True | AssertionRelation::False => {
            normalize_condition(subject, is_positive == (relation == AssertionRelation::True))
        }
        AssertionRelation::Equal if expected.is_empty() && matcher_name == "not" => {
            build_assertion(AssertionRelation::Other, &[])
        }
        AssertionRelation::Equal if matcher_name == "containsexactly" => {
            normalize_equality(subject, &arguments.join(&Token::from(",")), is_positive)
        }
        // JUnit takes a tolerance as a third argument.
        AssertionRelation::Equal
            if is_positive && matches!(arguments, [_, [token], ..] if parse_number(token).is_some()) =>
        {
            normalize_matcher("closeto", subject, arguments, false)
        }
        AssertionRelation::Equal | AssertionRelation::Unequal => {
            normalize_equality(subject, expected, is_positive == (relation == AssertionRelation::Equal))
        }
        AssertionRelation::Absent | AssertionRelation::Present => build_assertion(
            if is_positive == (relation == AssertionRelation::Absent) {
                AssertionRelation::Absent
            } else {
                AssertionRelation::Present
            },
            &[],
        ),
        AssertionRelation::Other => vec![NormalizedAssertion::new(
            subject,
            relation,
            &arguments.join(&Token::from(",")),
            &format!("{}{matcher_name}", if is_negated { "not" } else { "" }),
        )],
        AssertionRelation::Throws if !is_positive => build_assertion(AssertionRelation::Present, &[]),
        _ if !is_positive => build_assertion(AssertionRelation::Unequal, expected),
        AssertionRelation::Close => {
            let (subject, expected) =
                if is_reversed(subject, expected) { (expected, subject) } else { (subject, expected) };
            let precision_argument = arguments.get(1).and_then(|argument| find_first_number(argument));
            let is_digit_count = positive_name == "tobecloseto"
                || positive_name == "almostequal" && arguments.get(1).is_none_or(|argument| &*argument[0] != "delta");
            let digit_count = precision_argument.unwrap_or(if positive_name == "tobecloseto" { 2.0 } else { 7.0 });
            vec![NormalizedAssertion {
                tolerance: if is_digit_count { Some(0.5 * 10_f64.powf(-digit_count)) } else { precision_argument },
                ..NormalizedAssertion::new(subject, relation, expected, "")
            }]
        }
        AssertionRelation::Order => {
            let is_upper_bound =
                ["less", "below", "most", "negative", "lt"].iter().any(|word| positive_name.contains(word));
            if !expected.is_empty() && score_computation(subject) < score_computation(expected) {
                return normalize_comparison(subject, if is_upper_bound { "<" } else { ">" }, expected, true);
            }
            vec![NormalizedAssertion::new(
                subject,
                relation,
                &arguments[..arguments.len().min(1 + usize::from(positive_name.contains("between")))]
                    .join(&Token::from(",")),
                if is_upper_bound { "<" } else { ">" },
            )]
        }
        AssertionRelation::Partial if positive_name == "in" => normalize_comparison(subject, "in", expected, true),
        AssertionRelation::Throws | AssertionRelation::Partial => {
            build_assertion(relation, &arguments.join(&Token::from(",")))
        }
        _ => build_assertion(relation, expected),
    }
}

/// Normalizes a call such as `assertEqual(a, b)`.
pub(super) fn normalize_assert_call(
    language: &LanguageProfile,
    name: &str,
    arguments: &[&[Token]],
) -> Vec<NormalizedAssertion> {
    let arguments = match arguments {
        [context_argument, rest @ ..] if language.context_argument.is_match(&context_argument.concat()) => rest,
        // JUnit 4 takes its message first.
        [[message], rest @ ..]
            if language.expected_first && message.starts_with('"') && is_junit_message(name, rest) =>
        {
            rest
        }
        all_arguments => all_arguments,
    };
    let is_callable =
        |code: &[Token]| find_top_level_token(code, &["->", "=>", "lambda", "function", "func", "::"]).is_some();
    let lowercase_name = name.to_lowercase();
    let takes_error_first = lowercase_name.contains("raises")
        || lowercase_name.contains("warns")
        || lowercase_name.contains("throws") && language.expected_first;
    match arguments {
        [] => Vec::new(),
        // `assertRaises(Error, function, its, arguments)`
        [error, function, rest @ ..]
            if lowercase_name.ends_with("raises") && find_top_level_token(function, &["=", "lambda"]).is_none() =>
        {
            let call = [function, &[Token::from("(")][..], &rest.join(&Token::from(",")), &[Token::from(")")]].concat();
            normalize_matcher("throws", &call, &[error], false)
        }
        _ if takes_error_first => {
            let (action, error): (Vec<&[Token]>, Vec<&[Token]>) =
                arguments.iter().partition(|argument| is_callable(argument));
            normalize_matcher("throws", action.first().copied().unwrap_or_default(), &error, false)
        }
        [expected, subject, rest @ ..]
            if language.expected_first
                && (lowercase_name.contains("equal") && !lowercase_name.contains("error")
                    || lowercase_name.contains("same")
                    || lowercase_name.contains("instanceof")) =>
        {
            normalize_matcher(name, subject, &[&[*expected], rest].concat(), false)
        }
        [subject, rest @ ..] => normalize_matcher(name, subject, rest, false),
    }
}

fn is_junit_message(name: &str, rest: &[&[Token]]) -> bool {
    match rest {
        [_] => ["True", "False", "Null"].iter().any(|suffix| name.ends_with(suffix)),
        [_, last] => name.starts_with("assert") && !last[0].starts_with('"') && parse_number(&last[0]).is_none(),
        [_, _, _] => name.starts_with("assert"),
        _ => false,
    }
}

/// Normalizes a chain such as `expect(a).not.toBe(b)`. `code` is the entire chain, and `segments[0]` is its `expect`.
pub(super) fn normalize_fluent_assertion(code: &[Token], segments: &[ChainSegment<'_>]) -> Vec<NormalizedAssertion> {
    let receiver = &code[..segments[0].start_index.saturating_sub(1)];
    let Some(call_index) =
        segments.iter().position(|segment| segment.arguments.is_some()).filter(|_| receiver.len() <= 1)
    else {
        // The subject is the receiver, as in `response.expect(200)` or `value.should.equal(5)`.
        let Some(root_arguments) = &segments[0].arguments else {
            return normalize_matcher_chain(receiver, &segments[1..], false);
        };
        let repeated_calls = segments[1..].iter().filter(|segment| segment.name == segments[0].name);
        return root_arguments
            .iter()
            .chain(repeated_calls.flat_map(|segment| segment.arguments.iter().flatten()))
            .map(|argument| NormalizedAssertion::new(receiver, AssertionRelation::Other, argument, segments[0].name))
            .filter(|assertion| assertion.expected.iter().any(|token| is_literal(token)))
            .collect();
    };
    let arguments = segments[call_index].arguments.as_deref().unwrap_or_default();
    // AssertJ can name the exception first, and the action later.
    if let Some(action) = segments
        .iter()
        .find(|segment| segment.name == "isThrownBy")
        .and_then(|segment| segment.arguments.as_ref()?.first())
    {
        let exception_name = [Token::from(segments[0].name.trim_start_matches("assertThat"))];
        return normalize_matcher("throws", action, &[arguments.first().copied().unwrap_or(&exception_name)], false);
    }
    let Some(subject) = arguments.first() else { return Vec::new() };
    // Hamcrest passes its matcher as an argument.
    let matcher_argument = arguments
        .last()
        .filter(|_| arguments.len() > 1 && segments.len() == call_index + 1)
        .map(|matcher| parse_call_chain(matcher));
    let expects_exception = segments[0].name.contains("Thrown")
        || segments[0].name.contains("Exception")
        || segments.iter().any(|segment| segment.name == "rejects");
    normalize_matcher_chain(
        subject,
        matcher_argument.as_deref().unwrap_or(&segments[call_index + 1..]),
        expects_exception,
    )
}

fn normalize_matcher_chain(
    subject: &[Token],
    segments: &[ChainSegment<'_>],
    expects_exception: bool,
) -> Vec<NormalizedAssertion> {
    let mut assertions = Vec::new();
    let mut is_negated = false;
    for segment in segments {
        let arguments = segment.arguments.as_deref().unwrap_or_default();
        match segment.name {
            "not" => is_negated = true,
            name if INTEGRITY_PATTERNS.filler.is_match(name) && (segment.arguments.is_none() || name != "is") => {}
            _ if expects_exception && !is_negated => {
                assertions.extend(normalize_matcher("throws", subject, arguments, false))
            }
            name => assertions.extend(normalize_matcher(name, subject, arguments, is_negated)),
        }
    }
    assertions
}

#[cfg(test)]
mod tests {
    use super::super::tokens::split_test_tokens;
    use super::*;

    fn normalize_text(condition: &str) -> Vec<NormalizedAssertion> {
        normalize_condition(&split_test_tokens(condition), true)
    }

    #[test]
    fn equivalent_equalities_have_same_normal_form() {
        let expected = normalize_text("f ( ) == 120");
        assert_eq!(expected[0].relation, AssertionRelation::Equal);
        for condition in ["120 == f ( )", "! ( f ( ) != 2 * 60 )", "f ( ) . equals ( 120 )"] {
            assert_eq!(normalize_text(condition), expected, "{condition}");
        }
        let code = split_test_tokens("expect ( f ( ) ) . toBe ( 120 )");
        assert_eq!(normalize_fluent_assertion(&code, &parse_call_chain(&code)), expected);
    }

    #[test]
    fn conjunction_is_split_and_disjunction_is_not() {
        assert_eq!(normalize_text("a == 1 && b == 2"), [normalize_text("a == 1"), normalize_text("b == 2")].concat());
        assert_eq!(normalize_text("a == 1 || b == 2")[0].relation, AssertionRelation::Either);
    }

    #[test]
    fn bound_on_absolute_difference_is_tolerance() {
        let assertion = &normalize_text("abs ( f ( ) - 3 ) < 0.5")[0];
        assert_eq!((assertion.relation, assertion.tolerance), (AssertionRelation::Close, Some(0.5)));
    }

    #[test]
    fn assertions_that_cannot_fail_are_vacuous() {
        for (condition, expected) in [("x == x", true), ("x || true", true), ("x == 1", false)] {
            assert_eq!(normalize_text(condition)[0].is_vacuous(), expected, "{condition}");
        }
    }
}
