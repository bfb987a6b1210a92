//! Renders the skills for both `harness install` and the plugin.

use super::expand_prompt;
use crate::config::Commentary;
use crate::util::choice::format_enum_value;

const SKILLS: &[(&str, &str)] = include_prompts!("skills": "init" "orient" "intake" "execute");

/// The levels are cumulative: each includes the instructions of the lower levels.
const COMMENTARY_LEVELS: [(Commentary, &str); 3] = [
    (
        Commentary::Minimal,
        "State your plan once. After that, report only blockers, risks, failed checks, scope changes and decisions.",
    ),
    (Commentary::Balanced, "Also report each transition between phases."),
    (Commentary::Audit, "Also report the inputs and the verdict of each run of the gate."),
];

const LANGUAGE_INSTRUCTION: &str = "Respond in the user's language, and do not translate code, paths or ids.";

fn format_commentary_instructions(selected_level: Option<Commentary>) -> String {
    let mut instructions = Vec::new();
    for (level, instruction) in COMMENTARY_LEVELS {
        if level as u8 <= selected_level.unwrap_or(Commentary::Minimal) as u8 {
            instructions.push(instruction.to_owned());
        } else if selected_level.is_none() {
            let level_name = format_enum_value(&level);
            instructions.push(format!("If `commentary` in harness.toml is at least \"{level_name}\": {instruction}"));
        }
    }
    instructions.join(" ")
}

/// Returns each skill's path, relative to the skills directory, and its text.
///
/// If `commentary` is `None`, the text tells the agent to read the level from harness.toml.
pub fn render_skills(commentary: Option<Commentary>) -> impl Iterator<Item = (String, String)> {
    let commentary_instructions = format_commentary_instructions(commentary);
    SKILLS.iter().map(move |(name, template)| {
        let text = format!("{}\n{commentary_instructions} {LANGUAGE_INSTRUCTION}\n", expand_prompt(template));
        (format!("harness-{name}/SKILL.md"), text)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selected_level_includes_only_itself_and_lower_levels() {
        let expected = format!("{} {}", COMMENTARY_LEVELS[0].1, COMMENTARY_LEVELS[1].1);
        assert_eq!(format_commentary_instructions(Some(Commentary::Balanced)), expected);
    }

    #[test]
    fn higher_levels_are_conditional_without_a_selected_level() {
        assert_eq!(format_commentary_instructions(None).matches("If `commentary`").count(), 2);
    }
}
