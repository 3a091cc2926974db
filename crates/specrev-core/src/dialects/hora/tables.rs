//! Tables, known by their columns.

use crate::syntax::{Block, BlockKind, Document};
use crate::text::{self, Span};

pub(super) type Names = &'static [&'static str];

pub(super) const INPUT: Names = &["input", "入力", "引数"];
pub(super) const REQUEST: Names = &["request", "リクエスト"];
pub(super) const KIND: Names = &["kind", "種別", "種類"];
pub(super) const CALLER: Names =
    &["caller", "callers", "who may call", "呼び出し元", "呼出元", "呼び出し者", "実行者"];
pub(super) const REPOSITORY: Names = &["repository", "リポジトリ"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TableKind {
    Operations,
    Rest,
    Jobs,
    Screen,
    Data,
}

#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    file: &'a Document,
    header: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    file: &'a Document,
    block: &'a Block,
}

/// Whether a cell or line holds nothing but a dash or a stand-in.
pub(super) fn is_blank(cell: &str) -> bool {
    let words = text::lower(cell.trim_matches(|c: char| !c.is_alphanumeric()));
    matches!(&*words, "" | "tbd" | "todo" | "ー" | "未定")
}

/// Whether text opens by saying that there is nothing: `none`, `None. Nothing was…`, `none (new)`.
pub(super) fn says_none(words: &str) -> bool {
    let words = words.trim_start_matches(|c: char| !c.is_alphanumeric());
    let mut rests = ["none", "n/a", "not applicable", "なし", "無し", "該当なし", "特になし"]
        .iter()
        .filter_map(|none| text::after_words(words, none));
    rests.any(|rest| !rest.trim_start().starts_with(char::is_alphanumeric))
}

impl<'a> Table<'a> {
    /// The tables that start among these blocks.
    pub(super) fn among(
        file: &'a Document,
        blocks: impl IntoIterator<Item = usize>,
    ) -> impl Iterator<Item = Self> {
        let starts = move |&at: &usize| file.blocks[at].kind == BlockKind::Row { header: at };
        blocks.into_iter().filter(starts).map(move |header| Self { file, header })
    }

    pub(super) fn head(self) -> Row<'a> {
        Row { file: self.file, block: &self.file.blocks[self.header] }
    }

    pub(super) fn column(self, names: Names) -> Option<usize> {
        self.file
            .cells(self.head().block)
            .position(|cell| text::has_any_word(&self.file.lower()[cell], names))
    }

    pub(super) fn opens_with(self, names: Names) -> bool {
        let first = self.file.cells(self.head().block).next();
        first.is_some_and(|cell| text::has_any_word(&self.file.lower()[cell], names))
    }

    pub(super) fn has(self, names: Names) -> bool {
        self.column(names).is_some()
    }

    /// The rows after the header, without those that only say that the table is empty.
    pub(super) fn rows(self) -> impl Iterator<Item = Row<'a>> {
        let Self { file, header } = self;
        let own = file.blocks[header + 1..]
            .iter()
            .take_while(move |block| block.kind == BlockKind::Row { header });
        let says_something = move |block: &&Block| {
            !file.text(block).split('\t').all(|cell| is_blank(cell) || says_none(cell))
        };
        own.filter(says_something).map(move |block| Row { file, block })
    }

    pub(super) fn kind(self) -> Option<TableKind> {
        Some(if self.opens_with(&["calls", "呼び出し", "呼び出す操作", "呼出"]) {
            TableKind::Screen
        } else if self.has(&["method", "メソッド"]) && self.has(&["path", "パス"]) {
            TableKind::Rest
        } else if self.opens_with(&["schema", "operation", "スキーマ", "操作", "オペレーション"])
            && [INPUT, KIND, CALLER].iter().any(|names| self.has(names))
        {
            TableKind::Operations
        } else if self.opens_with(&["job", "ジョブ"]) && self.has(&["trigger", "トリガ", "契機"])
        {
            TableKind::Jobs
        } else if self.opens_with(&["column", "カラム", "列"]) && self.has(&["type", "型"]) {
            TableKind::Data
        } else {
            return None;
        })
    }
}

impl<'a> Row<'a> {
    /// A cell's words, with its code marks.
    pub(super) fn written(self, column: usize) -> &'a str {
        self.file.text(self.block).split('\t').nth(column).unwrap_or_default().trim()
    }

    pub(super) fn cell(self, column: usize) -> &'a str {
        self.written(column).trim_matches('`')
    }

    pub(super) fn span(self) -> Span {
        self.block.span.clone()
    }
}
