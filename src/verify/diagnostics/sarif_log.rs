//! The parts of SARIF 2.1.0 that determine whether a run finished, and whether a result is a problem.

use serde_json::Value;

use crate::i18n::tr;
use crate::util::text::collapse_whitespace;

pub fn get_array_items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Iterates over the items of the array `key` in every invocation of `run`.
fn iter_invocation_items<'a>(run: &'a Value, key: &'static str) -> impl Iterator<Item = &'a Value> {
    get_array_items(&run["invocations"]).iter().flat_map(move |invocation| get_array_items(&invocation[key]))
}

/// Returns a summary line and the error notifications if the tool of `run` did not finish successfully.
pub fn list_execution_failures(run: &Value) -> Vec<String> {
    let mut failures: Vec<String> = iter_invocation_items(run, "toolExecutionNotifications")
        .chain(iter_invocation_items(run, "toolConfigurationNotifications"))
        .filter(|notification| notification["level"] == "error")
        .map(|notification| collapse_whitespace(notification["message"]["text"].as_str().unwrap_or_default()))
        .collect();
    let has_failed_invocation =
        get_array_items(&run["invocations"]).iter().any(|invocation| invocation["executionSuccessful"] == false);
    if has_failed_invocation || !failures.is_empty() {
        failures.insert(0, tr!("The tool did not finish successfully.").into());
    }
    failures
}

/// The rule descriptors and the level overrides of one run.
pub struct SarifRuleIndex<'a> {
    driver_rules: &'a [Value],
    /// The rules of the tool's extensions, followed by `driver_rules`.
    all_rules: Vec<&'a Value>,
    overrides: Vec<&'a Value>,
}

impl<'a> SarifRuleIndex<'a> {
    pub fn from_run(run: &'a Value) -> Self {
        let driver_rules = get_array_items(&run["tool"]["driver"]["rules"]);
        let extensions = get_array_items(&run["tool"]["extensions"]);
        let extension_rules = extensions.iter().flat_map(|extension| get_array_items(&extension["rules"]));
        Self {
            driver_rules,
            all_rules: extension_rules.chain(driver_rules).collect(),
            overrides: iter_invocation_items(run, "ruleConfigurationOverrides").collect(),
        }
    }

    /// Finds a rule by `id`, or else by its `index` in the driver's rules.
    fn find_rule(&self, id: &Value, index: &Value) -> Option<&'a Value> {
        id.as_str().and_then(|id| self.find_rule_by_id(id)).or_else(|| self.driver_rules.get(index.as_u64()? as usize))
    }

    fn find_rule_by_id(&self, id: &str) -> Option<&'a Value> {
        let find_exact_match = |id: &str| self.all_rules.iter().copied().find(|rule| rule["id"] == id);
        // SARIF allows the id in a result to have one more `/` component than the id of its rule.
        find_exact_match(id).or_else(|| find_exact_match(id.rsplit_once('/')?.0))
    }

    fn resolve_reference(&self, reference: &Value) -> Option<&'a Value> {
        self.find_rule(&reference["id"], &reference["index"])
    }

    pub fn find_result_rule(&self, result: &Value) -> Option<&'a Value> {
        self.find_rule(&result["ruleId"], &result["ruleIndex"]).or_else(|| self.resolve_reference(&result["rule"]))
    }

    /// Returns the level of `result`: its own, or else the invocation's override, or else the default of its rule.
    pub fn find_level(&self, result: &'a Value) -> Option<&'a str> {
        result["level"].as_str().or_else(|| self.find_configured_level(result))
    }

    fn find_configured_level(&self, result: &Value) -> Option<&'a str> {
        let rule = self.find_result_rule(result)?;
        self.overrides
            .iter()
            .copied()
            .find(|rule_override| self.resolve_reference(&rule_override["descriptor"]) == Some(rule))
            .and_then(|rule_override| rule_override["configuration"]["level"].as_str())
            .or_else(|| rule["defaultConfiguration"]["level"].as_str())
    }
}

/// Whether `result` reports a problem that is still present and is not suppressed.
pub fn is_open_problem(result: &Value) -> bool {
    let is_suppressed = get_array_items(&result["suppressions"])
        .iter()
        .any(|suppression| suppression["status"].as_str().is_none_or(|status| status == "accepted"));
    result["kind"].as_str().is_none_or(|kind| kind == "fail") && !is_suppressed && result["baselineState"] != "absent"
}
