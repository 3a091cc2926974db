//! The questions with which the user confirms, rewords or writes the criteria.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use specrev_core::edit::Splice;
use specrev_core::{Source, Span};
use specrev_project::Failure;
use specrev_run::prompt::{self, Prompt};
use specrev_run::{Ask, Audience, Halt, OnFailure, Question, Response, Run};
use specrev_trace::criteria::Criterion;

use super::{SpecCriteria, SpecFiles, UnconfirmedCriterion, needs_input};
use crate::gate::Gate;
use crate::gate::change::{Diffs, WIDE_CONTEXT, base::BaseCommit};
use crate::judge::parts;

const ROLE: &str = "interviewer";
const SYSTEM: &str = include_str!("../../../prompts/gate/interview-system.md");

const EDIT_THE_SPEC: &str = "edit the spec, and run the gate again";
const WHAT_ELSE: &str = "What else must the work do? Give one criterion that a test could check.";
const CONFIRM: &str = "Confirm";
const CONFIRM_REST: &str = "Confirm this, and every other that is clear";
const LEAVE_OUT: &str = "Leave it out";
const KEEP: &str = "No, keep its words and confirm it";
const STOP: &str = "No, stop so that I can edit the spec";
const USE_MINE: &str = "Yes, write my words in its place";
const NO_MORE: &str = "There are no more";

#[derive(Deserialize, JsonSchema)]
struct Drafts {
    /// Each is one sentence, without an ID or a bullet.
    criteria: Vec<String>,
}

impl SpecCriteria {
    /// Puts each unconfirmed criterion to the user, and returns the spec's files as they are to be.
    pub(super) fn ask_to_confirm(&self, run: &mut Run<'_>) -> Result<SpecFiles, Halt> {
        if run.audience() == Audience::Nobody {
            let removed = self.removed.join("`, `");
            let message = match self.unconfirmed.len() {
                0 => format!("`{removed}` was confirmed and is gone from the spec"),
                count => format!("{count} of the {} criteria are not confirmed", self.total),
            };
            let help = "read them with `specrev trace --list`, then pass `--confirm-criteria`; in a terminal, the gate asks";
            return Err(needs_input(message, help).into());
        }
        let (mut rewordings, mut takes_the_rest) = (Vec::new(), false);
        for (number, pending) in (1..).zip(&self.unconfirmed) {
            if takes_the_rest && pending.doubt.is_none() {
                continue;
            }
            let suggestion = self.suggestion(run, pending, number)?;
            let mut question = self.question(pending, number);
            question.options.splice(..0, suggestion.clone());
            let answer = ask_user(run, &question)?;
            takes_the_rest |= answer == CONFIRM_REST;
            let Criterion { id, text, location, .. } = &pending.criterion;
            if is_yes(&answer) && !pending.is_unfinished() {
                continue;
            }
            match &pending.words {
                Some(words) if suggestion.as_ref() == Some(&answer) => {
                    rewordings.push((&location.file, words.clone(), answer));
                }
                Some(words) if is_sentence(&answer) => {
                    let otherwise = if pending.is_unfinished() { STOP } else { KEEP };
                    let chosen = choose_wording(run, number, text, answer, otherwise)?;
                    rewordings.extend(chosen.map(|text| (&location.file, words.clone(), text)));
                }
                _ => {
                    let message = format!("`{id}` is not confirmed; you said: {answer}");
                    let help = "put it right in the spec, and run the gate again";
                    return Err(needs_input(message, help).into());
                }
            }
        }
        for (number, id) in (1..).zip(&self.removed) {
            let question = Question {
                id: format!("removal-{number}"),
                question: format!(
                    "The confirmed criterion `{id}` is gone from the spec. Is that right?"
                ),
                options: vec![CONFIRM.to_owned()],
                ..Question::default()
            };
            if !is_yes(&ask_user(run, &question)?) {
                let message = format!("the removal of `{id}` is not confirmed");
                return Err(needs_input(message, "restore it, and run the gate again").into());
            }
        }
        let mut files = self.files.clone();
        for (file, words, answer) in rewordings.into_iter().rev() {
            if let Some(text) = files.get_mut(file) {
                splice(text, words, answer)?;
            }
        }
        Ok(files)
    }

    fn question(&self, pending: &UnconfirmedCriterion, number: usize) -> Question {
        let Criterion { id, text, .. } = &pending.criterion;
        let choices: &[&str] = match &pending.doubt {
            None => &[CONFIRM, CONFIRM_REST],
            Some(_) if pending.is_unfinished() => &[],
            Some(_) => &[CONFIRM],
        };
        let own_words = if pending.words.is_some() {
            " To reword it, answer with the new sentence; you are asked before it is replaced."
        } else {
            ""
        };
        Question {
            id: format!("criterion-{number}"),
            question: format!(
                "Is this what the work must do? ({number} of {}) {id}: {text}",
                self.unconfirmed.len()
            ),
            reason: match pending.doubt {
                Some(_) => format!("{}.{own_words}", pending.complaint()),
                None => format!("The gate holds the code to exactly these words.{own_words}"),
            },
            options: choices.iter().map(|&choice| choice.to_owned()).collect(),
        }
    }

    /// A clear wording for an unclear criterion, to offer as the default.
    fn suggestion(
        &self,
        run: &mut Run<'_>,
        pending: &UnconfirmedCriterion,
        number: usize,
    ) -> Result<Option<String>, Halt> {
        let (Some(doubt), Some(_)) = (&pending.doubt, &pending.words) else {
            return Ok(None);
        };
        let facts = json!({"criterion": pending.criterion.text, "doubt": doubt.message});
        let task = prompt::render(include_str!("../../../prompts/gate/reword.md"), &facts)?;
        let prompt = Prompt::new(SYSTEM, &self.enclosed(), &task);
        let drafts: Drafts = run.ask_one(Ask::json(format!("rewording-{number}"), ROLE, prompt))?;
        Ok(drafts.criteria.first().map(|draft| prompt::one_line(draft)))
    }

    /// Writes criteria with the user, one at a time, starting from a model's reading of the change.
    pub(super) fn write_with_user(
        &self,
        gate: &Gate,
        run: &mut Run<'_>,
        base: &BaseCommit,
    ) -> Result<SpecFiles, Halt> {
        let target = &gate.target;
        let lack = if self.files.is_empty() {
            "there is no spec"
        } else {
            "the spec has no acceptance criteria"
        };
        let help = "list them under a heading `Acceptance criteria`, or run the gate in a terminal to be asked for them";
        if run.audience() == Audience::Nobody {
            return Err(needs_input(lack, help).into());
        }
        let (spec, task) = (self.enclosed(), include_str!("../../../prompts/gate/draft.md"));
        let room = parts::room(run.prompt_limit(ROLE)?, &Prompt::new(SYSTEM, &spec, task))?;
        let change =
            run.step("change-to-specify", || Diffs::read(&target.root, base, &[], WIDE_CONTEXT))?;
        run.withhold(&change.withheld);
        let ask = |(number, part): (usize, &parts::Part)| {
            let prompt = Prompt::new(SYSTEM, &format!("{spec}{}", part.text), task);
            Ask::<Drafts>::json(format!("drafts-{number}"), ROLE, prompt)
        };
        let asks: Vec<_> = (1..).zip(&parts::pack(&change.diffs, room)).map(ask).collect();
        let answers = run.ask(&asks, OnFailure::Halt)?.into_iter().flatten();
        let drafts = answers.flat_map(|answer| answer.criteria);
        let drafts: Vec<_> = drafts.map(|draft| prompt::one_line(&draft)).collect();

        let main_file = target.files.first().unwrap_or(&target.path);
        let shown = target.shown(main_file);
        let mut agreed = Vec::new();
        for number in 1.. {
            let draft = drafts.get(number - 1);
            let question = match draft {
                Some(draft) => format!("Is this something that the work must do? {draft}"),
                None => WHAT_ELSE.to_owned(),
            };
            let options = if draft.is_some() { vec![CONFIRM, LEAVE_OUT] } else { vec![NO_MORE] };
            let question = Question {
                id: format!("criterion-{number}"),
                question,
                reason: format!(
                    "The gate needs criteria, and {lack}. What you agree to is written to `{shown}`."
                ),
                options: options.into_iter().map(str::to_owned).collect(),
            };
            match (ask_user(run, &question)?, draft) {
                (answer, Some(draft)) if is_yes(&answer) => agreed.push(draft.clone()),
                (answer, Some(draft)) if is_sentence(&answer) => {
                    let chosen = choose_wording(run, number, draft, answer, KEEP)?;
                    agreed.push(chosen.unwrap_or_else(|| draft.clone()));
                }
                (_, Some(_)) => {}
                (answer, None) if is_sentence(&answer) => agreed.push(answer),
                (_, None) => break,
            }
        }
        if agreed.is_empty() {
            return Err(needs_input("no criterion was agreed", help).into());
        }
        let items: String =
            (1..).zip(agreed).map(|(number, text)| format!("- AC-{number}: {text}\n")).collect();
        let mut files = self.files.clone();
        let text = files.entry(main_file.clone()).or_insert_with(|| "# Spec\n".to_owned());
        let gap = if text.ends_with('\n') { "" } else { "\n" };
        splice(text, text.len()..text.len(), format!("{gap}\n## Acceptance criteria\n\n{items}"))?;
        Ok(files)
    }

    fn enclosed(&self) -> String {
        self.files.iter().map(|(file, text)| prompt::enclose("spec", file, text)).collect()
    }
}

fn splice(text: &mut String, span: Span, new: String) -> Result<(), Failure> {
    if text.get(span.clone()) != Some(&new) {
        let edited = Splice { span, text: new }.apply(&Source::new("", text.as_str()));
        let refused = |refusal| {
            needs_input(format!("the criteria were not written, as {refusal}"), EDIT_THE_SPEC)
        };
        *text = edited.map_err(refused)?.text().to_owned();
    }
    Ok(())
}

/// The user's own words if they choose them, or `None` if they keep the criterion's. What they
/// typed may just as well be a remark, such as "Looks good to me".
fn choose_wording(
    run: &mut Run<'_>,
    number: usize,
    current: &str,
    typed: String,
    otherwise: &str,
) -> Result<Option<String>, Halt> {
    let question = Question {
        id: format!("criterion-{number}-wording"),
        question: format!("Should the criterion \"{current}\" become \"{typed}\"?"),
        reason: "The gate holds the code to exactly these words.".to_owned(),
        options: vec![otherwise.to_owned(), USE_MINE.to_owned()],
    };
    match &*ask_user(run, &question)? {
        USE_MINE => Ok(Some(typed)),
        KEEP if otherwise == KEEP => Ok(None),
        _ => Err(needs_input("no wording was chosen", EDIT_THE_SPEC).into()),
    }
}

/// The answer, on one line.
fn ask_user(run: &mut Run<'_>, question: &Question) -> Result<String, Halt> {
    if let Some(Response::Answered(answer)) = run.consult(std::slice::from_ref(question))?.pop() {
        return Ok(prompt::one_line(&answer));
    }
    let message = format!("`{}` was not answered", question.id);
    Err(needs_input(message, "run the gate again when you can settle it").into())
}

fn is_yes(answer: &str) -> bool {
    let word = answer.trim_end_matches(['.', '!']).to_lowercase();
    answer == CONFIRM_REST || matches!(word.as_str(), "confirm" | "confirmed" | "yes" | "y" | "ok")
}

/// Whether an answer is a criterion, as against a reply such as "no, not that one".
fn is_sentence(answer: &str) -> bool {
    const SHORTEST_BYTES: usize = 16;
    let opening = answer.split([',', '.', '!']).next().unwrap_or_default();
    let is_reply = is_yes(opening)
        || opening.eq_ignore_ascii_case("no")
        || [CONFIRM_REST, LEAVE_OUT, NO_MORE].contains(&answer);
    answer.len() >= SHORTEST_BYTES && !is_reply
}
