//! The skills: one short text for each workflow, in each agent's form.

use serde_json::json;
use specrev_core::hash;
use specrev_project::Failure;
use specrev_run::prompt;

use super::Agent;
use super::plan::Plan;

const FRAME: &str = include_str!("../../templates/skills/frame.md");

/// The last line of a skill. A hash of the text above follows it, which shows whether that text
/// has been edited.
const STAMP: &str = "Written by `specrev init`, which leaves this file alone once it is edited.";

struct Skill {
    name: &'static str,
    /// An agent chooses a skill by this alone.
    description: &'static str,
    steps: &'static str,
    /// Whether the workflow has requests for the agent to answer.
    asks: bool,
}

const SKILLS: &[Skill] = &[
    Skill {
        name: "spec-review",
        description: "Review a spec and fix it in a debate between a reviewer and an author, with a commit for each round. Use when asked to review and improve a spec or design document.",
        steps: include_str!("../../templates/skills/spec-review.md"),
        asks: true,
    },
    Skill {
        name: "spec-passes",
        description: "Refine a spec in full, independent passes until nothing serious is left, without commits. Use when asked to polish or harden a spec, plan or PRD.",
        steps: include_str!("../../templates/skills/spec-passes.md"),
        asks: true,
    },
    Skill {
        name: "spec-validate",
        description: "Test whether a spec's parts agree and suffice, and report without changing it. Use before building from a spec.",
        steps: include_str!("../../templates/skills/spec-validate.md"),
        asks: true,
    },
    Skill {
        name: "spec-critique",
        description: "Say whether a spec or product idea is worth building, through product, tech, market and craft lenses. Use when asked for an opinion, not for corrections.",
        steps: include_str!("../../templates/skills/spec-critique.md"),
        asks: true,
    },
    Skill {
        name: "spec-check",
        description: "Find broken references, placeholders and conflicts in specs, offline. Use after writing or editing a spec.",
        steps: include_str!("../../templates/skills/spec-check.md"),
        asks: false,
    },
    Skill {
        name: "spec-trace",
        description: "Run the tests and tie each acceptance criterion to one that ran and passed. Use before calling a spec implemented.",
        steps: include_str!("../../templates/skills/spec-trace.md"),
        asks: false,
    },
    Skill {
        name: "spec-gate",
        description: "Judge a finished change against its spec: the tests, then six code reviewers who must all pass. Use before merging or shipping.",
        steps: include_str!("../../templates/skills/spec-gate.md"),
        asks: true,
    },
];

pub(super) fn add(plan: &mut Plan<'_>, agent: Agent, force: bool) -> Result<(), Failure> {
    for skill in SKILLS {
        let text = render(skill, agent)?;
        plan.edit(&agent.skill_file(skill.name), |old| {
            // Git may have changed the line endings.
            Ok(match old.map(|old| (old, old.replace("\r\n", "\n"))) {
                Some((old, plain)) if plain == text => Some(old.to_owned()),
                Some((_, plain)) if !force && !is_unedited(&plain, agent) => None,
                _ => Some(text),
            })
        })?;
    }
    Ok(())
}

fn render(skill: &Skill, agent: Agent) -> Result<String, Failure> {
    let Skill { name, description, steps, asks } = skill;
    let facts = json!({"steps": steps.trim_end(), "asks": asks, "arguments": agent.arguments()});
    let (body, description) = (prompt::render(FRAME, &facts)?, json!(description));
    let text = match agent {
        Agent::Gemini => format!("description = {description}\nprompt = '''\n{body}'''\n\n"),
        _ => format!("---\nname: {name}\ndescription: {description}\n---\n\n{body}\n"),
    };
    Ok(stamped(&text, agent))
}

fn stamped(text: &str, agent: Agent) -> String {
    let hash = &hash::of_bytes(text)[..8];
    match agent {
        Agent::Gemini => format!("{text}# {STAMP} {hash}\n"),
        _ => format!("{text}<!-- {STAMP} {hash} -->\n"),
    }
}

fn is_unedited(text: &str, agent: Agent) -> bool {
    text.trim_end().rfind('\n').is_some_and(|last| stamped(&text[..=last], agent) == text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_older_versions_skill_is_told_from_an_edited_one() {
        for agent in Agent::ALL {
            let older = stamped("Other words.\n\n", agent);
            assert!(is_unedited(&older, agent));
            assert!(!is_unedited(&older.replace("Other", "My"), agent));
            assert!(!is_unedited(&format!("{older}More.\n"), agent));
        }
    }
}
