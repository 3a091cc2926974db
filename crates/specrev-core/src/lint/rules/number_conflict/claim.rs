//! A statement of a quantity, and the words that say what it is about.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use crate::spec::{ItemKind, Spec};
use crate::syntax::{BlockKind, Document, Number, TextRange};
use crate::text::words::{self, List, Words};
use crate::text::{self, is_unspaced};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Bound {
    Exact,
    AtMost,
    AtLeast,
}

#[derive(Debug)]
pub(super) struct StatedQuantity<'a> {
    pub document: usize,
    pub text: TextRange,
    pub value: f64,
    /// `time`, `size` and so on, or the things counted.
    pub dimension: &'a str,
    /// The stems that say what it is about, sorted.
    pub stems: Vec<&'a str>,
    /// A hash of each stem, because each claim is compared with dozens of others.
    pub hashes: Vec<u64>,

    /// Whether `stems` has a word for expiry, and one for retention.
    pub lifetimes: [bool; 2],
    pub is_unspaced: bool,
    /// The words of its clause in order; those in `stems` as their stems.
    pub words: Vec<&'a str>,
    pub bound: Bound,
    /// The last word of the quantity, which for a rate is its period.
    pub period: &'a str,
    /// "after", "every" and the like.
    pub relation: Option<&'a str>,
    /// `session` and `timeout` in "a session timeout of 60 s".
    pub name: Option<Vec<&'a str>>,
    /// The label of its table row, if that sets a case by a figure: "10 copies".
    pub case: Option<&'a str>,
    pub is_conditional: bool,
    pub is_in_scenario: bool,
    /// It stands in a requirement or a criterion, or in a sentence that obliges.
    pub is_demanded: bool,
    /// It is part of what a scenario takes as given.
    pub is_set_up: bool,
    /// What comes before the colon in `Label: value`.
    pub label: Option<&'a str>,
    /// The section and list that it stands in, unless it has an ID of its own.
    pub setting: Option<(Option<usize>, Option<usize>)>,
    /// The other figures in its clause, which say what case it is of.
    pub figures: Vec<u64>,
    pub section: Option<usize>,
    /// The section around that.
    pub outer: Option<usize>,
    pub block: usize,
}

/// Whether a number is an example, an estimate, a test's, a question's, or how things used to be.
pub(super) fn is_hedged(file: &Document, number: &Number) -> bool {
    let after = &file.lower()[number.text.end..];
    let before = file.lower()[..number.text.start].trim_end_matches(' ');
    let is_range_end =
        before.strip_suffix(" to").is_some_and(|low| low.ends_with(|c: char| c.is_ascii_digit()))
            && !before.ends_with("up to");
    let is_by_an_arrow = ["→", "->"]
        .iter()
        .any(|arrow| before.ends_with(arrow) || after.trim_start_matches(' ').starts_with(arrow));
    let sentence = file.sentence_at(number.text.clone());
    is_range_end
        || file.lower()[sentence.end..].starts_with('?')
        || is_by_an_arrow
        || file.link_at(number.text.start).is_some()
        || file.is_cited_text(number.text.start)
        || after.starts_with(['+', '–', '/'])
        || file.words(List::Changed).occurs_in(&file.lower()[sentence])
}

/// A number that measures or counts something.
struct Quantity<'a> {
    document: usize,
    /// Among its document's numbers.
    index: usize,
    value: f64,
    dimension: &'a str,
    things: Option<TextRange>,
}

/// The claims in those dimensions in which the spec has more than one value.
pub(super) fn read(spec: &Spec) -> Vec<StatedQuantity<'_>> {
    let mut quantities = Vec::new();
    let files = spec.documents().iter().enumerate().filter(|(_, file)| file.has_known_language());
    for (document, file) in files {
        quantities.extend(file.numbers().iter().enumerate().filter_map(|(index, number)| {
            let is_count = number.dimension.is_none() && number.value > 1.0;
            let things = if is_count { number.counted(file) } else { None };
            let dimension =
                number.dimension.or_else(|| file.lower()[things.clone()?].rsplit(' ').next())?;
            Some(Quantity { document, index, value: number.value, dimension, things })
        }));
    }
    let mut sole_values: HashMap<&str, Option<f64>> = HashMap::default();
    for &Quantity { dimension, value, .. } in &quantities {
        let sole = sole_values.entry(dimension).or_insert(Some(value));
        if *sole != Some(value) {
            *sole = None;
        }
    }
    quantities.retain(|quantity| sole_values[quantity.dimension].is_none());
    quantities.into_iter().filter_map(|quantity| claim(spec, quantity)).collect()
}

fn claim<'a>(spec: &'a Spec, quantity: Quantity<'a>) -> Option<StatedQuantity<'a>> {
    const MOST_WORDS: usize = 14;
    let Quantity { document, index, value, dimension, things } = quantity;
    let file = &spec.documents()[document];
    let number = &file.numbers()[index];
    let lower = file.lower();
    let at = file.block_at(number.text.start);
    let block = &file.blocks[at];
    let sentence = file.sentence_at(number.text.clone());
    let clause = clause(file, index, sentence.clone())?;
    let before = lower[clause.start..number.text.start].trim_end();
    let after = &lower[number.text.end..clause.end];
    let label_cells = match block.kind {
        BlockKind::Row { header } => {
            let column = Some(file.column_at(block, number.text.start)).filter(|&it| it > 0)?;
            [file.cell(block, 0)?, file.cell(&file.blocks[header], column)?]
        }
        _ => Default::default(),
    };
    let row_label = label_cells.clone().map(|cell| &lower[cell]);
    let pieces = [row_label[0], row_label[1], before, after];
    let is_bound_by = |list: Words| pieces.iter().any(|piece| list.occurs_in(piece));
    let bound = if is_bound_by(file.words(List::AtLeast)) {
        Bound::AtLeast
    } else if is_bound_by(file.words(List::AtMost)) {
        Bound::AtMost
    } else {
        Bound::Exact
    };
    let relation = before.rsplit(' ').next().filter(|word| file.words(List::Relation).has(word));
    // "Scale: 500 concurrent users" states a limit, and "9 times faster" no quantity.
    let is_capacity = things.clone().is_some_and(|things| lower[things].contains(' '))
        && text::tokens(before).last().is_some_and(|word| {
            matches!(word, "support" | "supports" | "handle" | "handles" | "scale" | "scope")
        });
    if after.starts_with(" faster") || after.starts_with(" slower") {
        return None;
    }
    if things.is_some() && !is_capacity && bound == Bound::Exact && relation != Some("after")
        || is_hedged(file, number)
        || file.holds(&label_cells[1], file.words(List::Changed))
    {
        return None;
    }
    let item = spec.item_at(document, file.span_of(number.text.clone()).start);
    let is_in_scenario = item.is_some_and(|item| item.kind == ItemKind::Criterion)
        && !file.holds(&block.text, file.words(List::Oblige));
    let is_set_up = is_in_scenario
        && file.holds(&block.text, words::list(List::When))
        && !file.holds_before(&block.text, number.text.start, words::list(List::Then));
    // An outcome that follows from the scenario's own figures says nothing general.
    let is_worked_out = is_in_scenario
        && item.is_some_and(|item| {
            let earlier =
                file.numbers_in(file.blocks[item.blocks.start].text.start..number.text.start);
            earlier.iter().rev().take(MOST_WORDS).any(|other| other.dimension == number.dimension)
                || file.all_text()[block.text.start..number.text.start].contains('=')
        });
    let is_demanded = file.holds(&sentence, file.words(List::Oblige))
        || item
            .is_some_and(|item| matches!(item.kind, ItemKind::Requirement | ItemKind::Criterion));
    if is_worked_out || block.is_quoted || file.is_under(at, words::list(List::NotCurrent)) {
        return None;
    }
    let [stop, idle, same] = [List::Stop, List::Idle, List::Same].map(|list| file.words(list));
    let is_content = |word: &str| match &word[text::digits(word)..] {
        // "4G" is a name, and "4s" a figure.
        ending if ending.len() < word.len() => {
            !ending.is_empty() && !file.words(List::Unit).has(ending)
        }
        _ => !stop.has(word) && !idle.has(word),
    };
    // An item's own ID says nothing of the quantity.
    let own_id =
        item.and_then(|item| item.id.as_ref()).map(|id| text::lower(id)).unwrap_or_default();
    let tokens = pieces
        .iter()
        .flat_map(|piece| text::tokens(piece.strip_prefix(&own_id).unwrap_or(piece)).chain([""]));
    let mut words = Vec::with_capacity(2 * MOST_WORDS);
    let mut stems = Vec::with_capacity(MOST_WORDS);
    for word in tokens {
        let is_kept = !word.is_empty() && is_content(word);
        let stem = same.value(word).unwrap_or_else(|| text::stem(word));
        words.push(if is_kept { stem } else { word });
        if is_kept {
            stems.push(stem);
        }
    }
    let stems = text::sorted_set(stems);
    let hashes: Vec<u64> = stems.iter().map(|word| FixedState::default().hash_one(word)).collect();
    let line = file
        .lines(block)
        .take_while(|line| line.start <= number.text.start)
        .take(MOST_WORDS)
        .last();
    let label = line.and_then(|line| {
        let words = &lower[line.start.max(sentence.start)..number.text.start];
        Some(words.strip_prefix(&own_id).unwrap_or(words).rsplit_once(':')?.0.trim())
            .filter(|it| !it.is_empty())
    });
    let is_short = stems.len() <= MOST_WORDS || stems[0].starts_with(is_unspaced);
    is_short.then(|| StatedQuantity {
        document,
        text: number.text.start..things.as_ref().map_or(number.text.end, |things| things.end),
        value,
        dimension,
        name: name(
            file,
            if before.is_empty() { row_label[0] } else { before },
            after,
            &lower[number.text.clone()],
        ),

        hashes,
        lifetimes: ["expir", "retain"].map(|verb| stems.contains(&verb)),
        is_unspaced: stems.iter().any(|word| word.starts_with(is_unspaced)),
        stems,
        words,
        bound,
        period: lower[number.text.clone()].rsplit(' ').next().unwrap_or_default(),
        relation,
        case: Some(row_label[0]).filter(|label| {
            own_id.is_empty()
                && label.contains(char::is_alphabetic)
                && label.contains(|c: char| c.is_ascii_digit())
        }),
        is_conditional: words::list(List::Conditional).occurs_in(&lower[sentence]),
        is_in_scenario,
        is_demanded,
        is_set_up,
        label,
        setting: item
            .filter(|item| item.id.is_some() && item.blocks.start == at)
            .is_none()
            .then_some((block.heading, block.parent)),
        figures: text::sorted_set(
            file.numbers_in(clause.clone())
                .iter()
                .take(MOST_WORDS)
                .filter(|it| it.text != number.text)
                .map(|it| it.value.to_bits()),
        ),
        section: block.heading,
        outer: block.heading.and_then(|heading| file.headings()[heading].parent),
        block: at,
    })
}

/// The part of its sentence in which a number is the only one of its kind.
fn clause(file: &Document, index: usize, sentence: TextRange) -> Option<TextRange> {
    let numbers = file.numbers();
    let lower = file.lower();
    let number = &numbers[index];
    let mut clause = sentence;
    let joints = |range: TextRange| {
        [", ", " and ", "(", ")", "、"].into_iter().flat_map(move |joint| {
            let start = range.start;
            lower[range.clone()]
                .match_indices(joint)
                .map(move |(at, joint)| start + at..start + at + joint.len())
        })
    };
    let is_rival = |other: &&Number| other.dimension == number.dimension;
    if let Some(earlier) = numbers[..index]
        .iter()
        .rev()
        .take_while(|other| other.text.start >= clause.start)
        .find(is_rival)
    {
        clause.start = joints(earlier.text.end..number.text.start.max(earlier.text.end))
            .map(|joint| joint.end)
            .min()?;
    }
    if let Some(later) =
        numbers[index + 1..].iter().take_while(|other| other.text.end <= clause.end).find(is_rival)
    {
        clause.end = joints(number.text.end..later.text.start.max(number.text.end))
            .map(|joint| joint.start)
            .min()?;
    }
    Some(clause)
}

/// The noun phrase in "the session timeout is N" and in "an N session timeout".
fn name<'a>(
    file: &Document,
    before: &'a str,
    after: &'a str,
    numeral: &str,
) -> Option<Vec<&'a str>> {
    let [stop, attributes, relations, idle] =
        [List::Stop, List::Attribute, List::Relation, List::Idle].map(|list| file.words(list));
    let is_noun = |word: &&str| {
        !stop.has(word) && !relations.has(word) && !idle.has(word) || attributes.has(word)
    };
    let name: Vec<&str> = if numeral.contains('-') {
        let words: Vec<&str> = text::tokens(after).take(4).take_while(is_noun).collect();
        words[..=words.iter().position(|word| attributes.has(word))?].to_vec()
    } else {
        let words: Vec<&str> = text::tokens(
            before.trim_end_matches([':', '=', '(', ' ']).rsplit([',', '(', ':']).next()?,
        )
        .collect();
        let mut name: Vec<&str> = words
            .into_iter()
            .rev()
            .skip_while(|word| !is_noun(word) && *word != "for")
            .take_while(is_noun)
            .collect();
        name.first().filter(|last| attributes.has(last))?;
        name.reverse();
        name
    };
    let is_qualified = text::contains_any(after, &[" for ", " per ", " on ", " in "]);
    (name.len() >= 2 && !is_qualified).then(|| name.into_iter().map(text::stem).collect())
}
