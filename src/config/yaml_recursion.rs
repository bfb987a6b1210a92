//! Rejects ast-grep rules whose `matches` references recurse infinitely or expand too far. ast-grep accepts both.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::error::MAX_NESTING_DEPTH;
use crate::i18n::tr;

/// The maximum size of a rule after every `matches` reference is expanded.
const MAX_NODE_COUNT: usize = 100_000;
const INVERSE_RELATIONS: [(&str, &str); 2] = [("inside", "has"), ("follows", "precedes")];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum RecursionError {
    #[error("{}", tr!("it is too large after its utility rules are expanded"))]
    TooLarge,
    #[error("{}", tr!("`{name}` references itself through both `{relation}` and `{inverse}`, which recurses infinitely", name, relation, inverse))]
    Infinite { name: String, relation: &'static str, inverse: &'static str },
}

pub(super) fn check_recursion(document: &Value, shared_utils: &Map<String, Value>) -> Result<(), RecursionError> {
    let mut checker = RecursionChecker {
        shared_utils,
        key_path: Vec::new(),
        util_stack: Vec::new(),
        cycles: HashMap::new(),
        node_count: 0,
    };
    checker.visit_node(&document["rule"], document)?;
    checker.visit_node(&document["constraints"], document)
}

struct RecursionChecker<'a> {
    shared_utils: &'a Map<String, Value>,
    /// The keys from the rule's root to the current node.
    key_path: Vec<&'a str>,
    /// The utility rules being expanded, each with the length of `key_path` when it was entered.
    util_stack: Vec<(&'a str, usize)>,
    /// For each utility rule, the keys on the paths through which it references itself.
    cycles: HashMap<&'a str, Vec<&'a str>>,
    node_count: usize,
}

impl<'a> RecursionChecker<'a> {
    /// `document` is the rule document whose local `utils` are in scope.
    fn visit_node(&mut self, node: &'a Value, document: &'a Value) -> Result<(), RecursionError> {
        self.node_count += 1;
        if self.node_count > MAX_NODE_COUNT || self.util_stack.len() > MAX_NESTING_DEPTH {
            return Err(RecursionError::TooLarge);
        }
        for item in node.as_array().into_iter().flatten() {
            self.visit_node(item, document)?;
        }
        for (key, value) in node.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            self.key_path.push(key);
            match value.as_str().filter(|_| key == "matches") {
                Some(name) => self.visit_util(name, document)?,
                None => self.visit_node(value, document)?,
            }
            self.key_path.pop();
        }
        Ok(())
    }

    fn visit_util(&mut self, name: &'a str, document: &'a Value) -> Result<(), RecursionError> {
        if let Some(&(_, entry_depth)) = self.util_stack.iter().find(|(entered_name, _)| *entered_name == name) {
            let cycle_keys = self.cycles.entry(name).or_default();
            cycle_keys.extend(&self.key_path[entry_depth..]);
            cycle_keys.sort_unstable();
            cycle_keys.dedup();
            for (relation, inverse) in INVERSE_RELATIONS {
                if cycle_keys.contains(&relation) && cycle_keys.contains(&inverse) {
                    return Err(RecursionError::Infinite { name: name.to_owned(), relation, inverse });
                }
            }
            return Ok(());
        }
        self.util_stack.push((name, self.key_path.len()));
        match (document["utils"].get(name), self.shared_utils.get(name)) {
            (Some(local_util), _) => self.visit_node(local_util, document)?,
            (None, Some(shared_util)) => self.visit_node(&shared_util["rule"], shared_util)?,
            (None, None) => {}
        }
        self.util_stack.pop();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_utility(utility: Value) -> Result<(), RecursionError> {
        check_recursion(&serde_json::json!({ "rule": { "matches": "a" }, "utils": { "a": utility } }), &Map::new())
    }

    #[test]
    fn recursion_in_one_direction_is_accepted() {
        assert_eq!(check_utility(serde_json::json!({ "inside": { "matches": "a" } })), Ok(()));
    }

    #[test]
    fn recursion_through_inverse_relations_is_rejected() {
        let utility = serde_json::json!({ "any": [{ "inside": { "matches": "a" } }, { "has": { "matches": "a" } }] });
        let expected = RecursionError::Infinite { name: "a".into(), relation: "inside", inverse: "has" };
        assert_eq!(check_utility(utility), Err(expected));
    }
}
