//! IDs that are given in a field, as in `**ID:** REQ-1`.

use super::{Index, WrittenId};
use crate::syntax::{BlockKind, Document};
use crate::text::words::{self, List};

struct IdField<'a> {
    id: WrittenId<'a>,
    block: usize,
    /// Where the ID starts in the plain text.
    at: usize,
}

fn id_fields(file: &Document) -> Vec<IdField<'_>> {
    let mut fields = Vec::new();
    let lower = file.lower();
    for label in file.find(words::list(List::IdLabel)) {
        let index = file.block_at(label.start);
        let block = &file.blocks[index];
        let after = &file.all_text()[label.end..block.text.end.max(label.end)];
        let Some(value) = after.strip_prefix([':', '\t']) else { continue };
        let value = value.trim_start_matches([' ', '`']);
        let Some(id) = WrittenId::read(value) else { continue };
        let at = block.text.end - value.len();
        let end = at + id.whole.len();
        let opens_line = label.start == block.text.start || file.is_wrapped_at(block, label.start);
        let rest = lower[end..block.text.end].trim_start_matches('`');
        let ends_line = rest.is_empty()
            || rest.starts_with(" |")
            || file.is_wrapped_at(block, block.text.end - rest.trim_start().len())
            || file.bold_from(end + 1).is_some();
        if opens_line && ends_line && !block.is_quoted && block.kind != BlockKind::Heading {
            fields.push(IdField { id, block: index, at });
        }
    }
    fields
}

impl Index<'_> {
    /// Gives each field's ID to its section, or to its own block where a section has several.
    pub(super) fn read_id_fields(&mut self, document: usize) {
        let file = &self.documents[document];
        let mut fields = id_fields(file);
        fields.retain(|field| !self.families.is_foreign(field.id.family()));
        let holder = |field: &IdField<'_>| {
            file.blocks[field.block]
                .parent
                .or_else(|| Some(file.headings()[file.blocks[field.block].heading?].blocks.start))
        };
        // A file with one ID at its top is itself the item, and the rest of its family is elsewhere.
        if let [only] = &fields[..]
            && file.blocks[only.block].heading.is_none_or(|it| it == 0)
        {
            return;
        }
        for together in fields.chunk_by(|a, b| holder(a) == holder(b)) {
            for field in together {
                let block = holder(field).filter(|_| together.len() == 1).unwrap_or(field.block);
                if self.opened_by(document, block).is_some() {
                    continue;
                }
                let kind = self.kind_of(document, field.block, field.id.family());
                let is_own_block = block == field.block;
                let end = field.at + field.id.whole.len();
                let skip = if is_own_block { end - file.blocks[block].text.start } else { 0 };
                let item = self.add(kind, document, block, skip);
                item.id = Some(field.id.whole.to_owned());
                item.id_span = Some(file.span_of(field.at..end));
                item.key = Some(field.id.key());
            }
        }
    }
}
