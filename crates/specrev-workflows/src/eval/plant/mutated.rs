//! A spec's text as defects go into it, with their labels kept on the right lines.

use specrev_core::edit::Splice;
use specrev_core::{Source, Span};

use crate::eval::case::Defect;

/// A defect that is yet to be planted. Its spans are in the text as it stands.
#[derive(Debug, Clone)]
pub(super) struct PlannedDefect {
    pub kind: &'static str,
    pub is_mechanical: bool,
    pub note: String,
    /// Each edit, with the path of its file.
    pub edits: Vec<(String, Splice)>,
    /// Text that stays as it is and shows the defect, such as the other side of a conflict.
    pub witnesses: Vec<(String, Span)>,
}

#[derive(Debug, Clone)]
pub(super) struct MutatedSpec {
    sources: Vec<Source>,
    /// Each defect with its places in the current text: first its edits, then its witnesses.
    applied: Vec<(PlannedDefect, Vec<Place>)>,
}

#[derive(Debug, Clone)]
struct Place {
    source: usize,
    span: Span,
}

impl MutatedSpec {
    pub(super) fn new(sources: Vec<Source>) -> Self {
        Self { sources, applied: Vec::new() }
    }

    pub(super) fn sources(&self) -> &[Source] {
        &self.sources
    }

    pub(super) fn defect_count(&self) -> usize {
        self.applied.len()
    }

    /// Applies all of its edits or none. No edit may touch a line that another defect rests on.
    pub(super) fn apply(&mut self, defect: &PlannedDefect) -> Result<(), String> {
        let edited = defect.edits.iter().map(|(file, splice)| (file, &splice.span));
        let spans = edited.chain(defect.witnesses.iter().map(|(file, span)| (file, span)));
        let place = |(file, span): (&String, &Span)| {
            let source = self.sources.iter().position(|source| source.path() == file);
            Ok(Place {
                source: source.ok_or(format!("`{file}` is not in the spec"))?,
                span: span.clone(),
            })
        };
        let places = spans.map(place).collect::<Result<Vec<_>, String>>()?;
        let edits = &places[..defect.edits.len()];
        let taken = || self.applied.iter().flat_map(|(_, places)| places);
        if edits.is_empty() {
            return Err("it has no edit".to_owned());
        } else if edits.iter().any(|edit| taken().any(|other| self.share_a_line(edit, other))) {
            return Err("it changes a line that another defect rests on".to_owned());
        }
        let overlaps = |(index, one): (usize, &Place)| {
            edits[..index].iter().any(|other| {
                one.source == other.source
                    && one.span.start < other.span.end
                    && other.span.start < one.span.end
            })
        };
        if edits.iter().enumerate().any(overlaps) {
            return Err("two of its edits overlap".to_owned());
        }

        let (mut next, newest) = (self.clone(), self.applied.len());
        next.applied.push((defect.clone(), places));
        for (index, (_, splice)) in defect.edits.iter().enumerate() {
            let Place { source, span } = next.applied[newest].1[index].clone();
            let old = &next.sources[source];
            let splice = Splice { span: span.clone(), text: splice.text.clone() };
            let new = splice.apply(old).map_err(|refusal| refusal.to_string())?;
            let new_end = span.end + new.text().len() - old.text().len();
            let moved =
                |at: usize| if at >= span.end { at - span.end + new_end } else { at.min(new_end) };
            let all = next.applied.iter_mut().flat_map(|(_, places)| places);
            for place in all.filter(|place| place.source == source) {
                place.span = moved(place.span.start)..moved(place.span.end);
            }
            next.applied[newest].1[index].span = span.start..new_end;
            next.sources[source] = new;
        }
        *self = next;
        Ok(())
    }

    pub(super) fn defects(&self) -> Vec<Defect> {
        let label = |(defect, places): &(PlannedDefect, Vec<Place>)| {
            let mut places = places.iter().map(|place| self.lines(place));
            let (file, first, last) = places.next()?;
            Some(Defect {
                file,
                lines: (first, last),
                also: places.collect(),
                kind: defect.kind.to_owned(),
                mechanical: defect.is_mechanical,
                needs_code: false,
                note: defect.note.clone(),
            })
        };
        self.applied.iter().filter_map(label).collect()
    }

    fn lines(&self, place: &Place) -> (String, usize, usize) {
        let location = self.sources[place.source].location(place.span.clone());
        (location.file, location.line, location.end_line)
    }

    fn share_a_line(&self, one: &Place, other: &Place) -> bool {
        let ((_, first, last), (_, other_first, other_last)) = (self.lines(one), self.lines(other));
        one.source == other.source && first <= other_last && other_first <= last
    }
}
