//! The levels that are aimed at the author need consent. This asks for it, and reads the answer.

use specrev_run::{Halt, Question, Response, Run};

use super::{HIGHEST_LEVEL, Lang, describe};

const HIGHEST_WITHOUT_CONSENT: u8 = 5;

/// The level that may be used, and what the reader should be told of it. A preference is standing
/// consent to any level but the highest, which only a person at a terminal can confirm.
pub(crate) fn allowed_level(
    run: &mut Run<'_>,
    wanted: u8,
    is_preference: bool,
    lang: Lang,
) -> Result<(u8, Vec<String>), Halt> {
    if wanted < HIGHEST_LEVEL {
        return below_the_highest(run, wanted, is_preference, lang);
    }
    let response = run.consult_in_person(&question(wanted))?;
    let (level, mut notes) = match response.as_ref().map(yes_or_no) {
        Some(Some(true)) => return Ok((wanted, Vec::new())),
        Some(answer) if !is_preference => return Ok(level_after(answer, wanted, lang)),
        _ => below_the_highest(run, wanted - 1, is_preference, lang)?,
    };
    let explanation = lang.pick(
        format!("Level {wanted} needs a person's yes at a terminal on every run, so this is level {level}. To be asked, run `specrev critique --level {wanted}` in a terminal yourself, with neither `--model host` nor `--no-input`."),
        format!("Mức {wanted} cần có người xác nhận tại terminal ở mỗi lần chạy nên báo cáo dùng mức {level}. Để được hỏi, hãy tự chạy `specrev critique --level {wanted}` trong terminal, không kèm `--model host` hay `--no-input`."),
    );
    notes.insert(0, explanation);
    Ok((level, notes))
}

fn below_the_highest(
    run: &mut Run<'_>,
    wanted: u8,
    is_preference: bool,
    lang: Lang,
) -> Result<(u8, Vec<String>), Halt> {
    if wanted <= HIGHEST_WITHOUT_CONSENT {
        return Ok((wanted, Vec::new()));
    }
    if is_preference {
        let reminder = lang.pick(
            format!("Level {wanted} is aimed at the author. It follows from `critique_level` in `preferences.yaml`; do not pass this report on as feedback."),
            format!("Mức {wanted} nhắm vào người viết. Mức này do `critique_level` trong `preferences.yaml` đặt; đừng gửi báo cáo này cho người khác để góp ý."),
        );
        return Ok((wanted, vec![reminder]));
    }
    let answer = run.consult(&[question(wanted)])?.first().and_then(yes_or_no);
    Ok(level_after(answer, wanted, lang))
}

/// The question says that a no means the level below, so a no is consent to that level.
fn question(wanted: u8) -> Question {
    let lower = wanted - 1;
    Question {
        id: "consent".to_owned(),
        question: format!(
            "Level {wanted} is {}. Do you want that? If not, level {lower} is used: {}.",
            describe(wanted),
            describe(lower)
        ),
        reason: "It is meant for your own work, and the report is saved in the project.".to_owned(),
        options: vec![format!("No, use level {lower}"), format!("Yes, use level {wanted}")],
    }
}

fn level_after(answer: Option<bool>, wanted: u8, lang: Lang) -> (u8, Vec<String>) {
    let level = match answer {
        Some(true) => return (wanted, Vec::new()),
        Some(false) => wanted - 1,
        None => HIGHEST_WITHOUT_CONSENT,
    };
    let note = lang.pick(
        format!("Level {wanted} needs a person's consent, which was not given, so this is level {level}."),
        format!("Mức {wanted} cần có người xác nhận. Chưa ai xác nhận nên báo cáo dùng mức {level}."),
    );
    (level, vec![note])
}

/// The first word of an answer, in lower case.
pub(crate) fn first_word(response: &Response) -> Option<String> {
    let Response::Answered(words) = response else { return None };
    words.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()).map(str::to_lowercase)
}

pub(crate) fn yes_or_no(response: &Response) -> Option<bool> {
    match &*first_word(response)? {
        "yes" | "y" | "có" => Some(true),
        "no" | "n" | "không" => Some(false),
        _ => None,
    }
}
