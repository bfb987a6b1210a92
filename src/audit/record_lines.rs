//! Renders contracts and traces as lines of an audit report.

use crate::contracts::ContractRecord;
use crate::state::Trace;

pub(super) fn render_contract_lines(contract: &ContractRecord) -> Vec<String> {
    let mut lines = vec![format!("{} ({}): {}", contract.id, contract.status.as_str(), contract.title)];
    if !contract.goal.is_empty() {
        lines.push(contract.goal.clone());
    }
    let list_fields = [
        ("scope", contract.scope.as_deref().unwrap_or_default()),
        ("forbid", &contract.forbid),
        ("outputs", &contract.outputs),
        ("verify", &contract.verify),
    ];
    for (key, items) in list_fields {
        if !items.is_empty() {
            lines.push(format!("{key}: {}", items.join(", ")));
        }
    }
    for task in &contract.tasks {
        let checkbox = if task.done { "[x]" } else { "[ ]" };
        lines.push(format!("{checkbox} {}", task.text));
    }
    lines
}

pub(super) fn render_trace_line(trace: &Trace) -> String {
    format!("{} {} {}: {}", trace.id, trace.created_at.strftime("%F %RZ"), trace.get_label(), trace.entry.summary)
}
