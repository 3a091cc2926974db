//! The required sections, recognised by an explicit ID, by their heading or by their shape.

use std::sync::LazyLock;

use super::stage::Stage;
use super::tables::{Names, REPOSITORY, Table};
use crate::syntax::{Block, BlockKind, Document, Heading};
use crate::text;

pub(super) const PRODUCT_VERSION: Names =
    &["product version", "製品バージョン", "プロダクトバージョン"];
pub(super) const PROJECT_NAME: Names = &["project name", "プロジェクト名"];
pub(super) const IMPLEMENTATION: Names =
    &["current implementation", "現行実装", "現在の実装", "既存実装"];
pub(super) const MILESTONE: Names = &["milestone", "マイルストーン"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Information,
    Layout,
    Actors,
    Scope,
    Assets,
    Terms,
    Qualities,
    Verification,
    Plan,
    Criteria,
    FileMap,
    Sources,
    Annex,
}

pub(super) struct RoleInfo {
    pub role: Role,
    /// The template's heading.
    pub title: &'static str,
    pub is_required: bool,
    /// The stage that writes it.
    pub stage: Stage,
    /// Other whole headings, and IDs with spaces for hyphens.
    aliases: Names,
}

const fn required(role: Role, title: &'static str, stage: Stage, aliases: Names) -> RoleInfo {
    RoleInfo { role, title, is_required: true, stage, aliases }
}

const fn optional(role: Role, title: &'static str, stage: Stage, aliases: Names) -> RoleInfo {
    RoleInfo { role, title, is_required: false, stage, aliases }
}

#[rustfmt::skip]
pub(super) const ALL: [RoleInfo; 13] = [
    required(Role::Information, "Document information", Stage::UseCases, &["document info", "about this document", "文書情報", "ドキュメント情報"]),
    required(Role::Layout, "Repository layout", Stage::Design, &["repositories", "repository structure", "リポジトリ構成", "リポジトリ"]),
    required(Role::Actors, "Actors and roles", Stage::UseCases, &["actors", "roles", "users and roles", "アクター", "アクターとロール", "アクターと役割", "利用者と役割", "登場人物"]),
    required(Role::Scope, "Implementation scope", Stage::Horizon, &["scope", "実装範囲", "実装スコープ", "スコープ", "対象範囲"]),
    required(Role::Assets, "Existing assets", Stage::UseCases, &["existing code", "既存資産", "既存の資産"]),
    required(Role::Terms, "Terminology and domain concepts", Stage::UseCases, &["terminology", "glossary", "terms", "domain concepts", "用語", "用語集", "用語定義", "用語とドメイン概念"]),
    required(Role::Qualities, "Non-functional requirements", Stage::Qualities, &["nonfunctional requirements", "non functional", "nfr", "非機能要件"]),
    required(Role::Verification, "Manual verification", Stage::Qualities, &["middleware", "手動検証", "手動確認", "動作確認"]),
    required(Role::Plan, "Implementation plan", Stage::Horizon, &["milestones", "build order", "実装計画", "マイルストーン"]),
    required(Role::Criteria, "Version acceptance criteria", Stage::Horizon, &["version acceptance", "version criteria", "バージョン受け入れ基準", "バージョン受入基準", "バージョンの受け入れ基準", "バージョン受け入れ条件"]),
    optional(Role::FileMap, "Key file map", Stage::Design, &["key files", "主要ファイル", "主要ファイルマップ"]),
    optional(Role::Sources, "Sources", Stage::Assets, &["ソース", "出典", "原典"]),
    optional(Role::Annex, "Annex", Stage::Assets, &["annexes", "付録", "別紙", "付属資料"]),
];

impl Role {
    pub(super) fn info(self) -> &'static RoleInfo {
        &ALL[self as usize]
    }

    /// The role that a heading or ID names.
    pub(super) fn named(name: &str) -> Option<Self> {
        fn plain(name: &str) -> String {
            text::label(name).replace('-', " ").replace('&', "and")
        }
        static TITLES: LazyLock<[String; ALL.len()]> =
            LazyLock::new(|| ALL.map(|known| plain(known.title)));
        let name = plain(name);
        ALL.iter()
            .zip(&*TITLES)
            .find(|(known, title)| **title == name || known.aliases.contains(&&*name))
            .map(|(known, _)| known.role)
    }
}

pub(super) fn of(file: &Document, heading: &Heading, id: Option<&str>) -> Option<Role> {
    id.and_then(Role::named)
        .or_else(|| Role::named(&heading.title))
        .or_else(|| by_shape(file, heading))
}

fn by_shape(file: &Document, heading: &Heading) -> Option<Role> {
    let inside = heading.blocks.start + 1..heading.blocks.end;
    let blocks = || file.blocks[inside.clone()].iter();
    let lower = |block: &Block| &file.lower()[block.text.clone()];
    let has_heading = |names| {
        blocks().any(|block| {
            block.kind == BlockKind::Heading && text::has_any_word(lower(block), names)
        })
    };
    if file.source().text()[heading.section.clone()].contains("version-acceptance-")
        && has_version_heading(file, heading)
    {
        Some(Role::Criteria)
    } else if has_heading(MILESTONE) {
        Some(Role::Plan)
    } else if has_heading(&[
        "built this time",
        "out of scope",
        "今回実装",
        "今回作る",
        "対象外",
        "スコープ外",
    ]) {
        Some(Role::Scope)
    } else if field(file, inside.clone(), IMPLEMENTATION).is_some() {
        Some(Role::Assets)
    } else {
        Table::among(file, inside.clone()).find_map(by_columns)
    }
}

fn has_version_heading(file: &Document, heading: &Heading) -> bool {
    let inside = &file.blocks[heading.blocks.start + 1..heading.blocks.end];
    inside
        .iter()
        .any(|block| block.kind == BlockKind::Heading && version_in(file.text(block)).is_some())
}

fn by_columns(table: Table<'_>) -> Option<Role> {
    const PROVIDES: Names = &["provides", "提供"];
    let has_version =
        table.rows().any(|row| text::has_any_word(&text::lower(row.cell(0)), PRODUCT_VERSION));
    if has_version {
        return Some(Role::Information);
    }
    // Each role with the names of its first column, and of another that it needs.
    const COLUMNS: [(Role, Names, Option<Names>); 8] = [
        (Role::Layout, REPOSITORY, None),
        (Role::Actors, &["actor", "アクター", "利用者"], None),
        (Role::Terms, &["term", "用語"], None),
        (Role::Verification, &["middleware", "ミドルウェア"], None),
        (Role::Qualities, &["item", "項目"], Some(&["requirement", "要件"])),
        (Role::FileMap, &["path", "パス"], Some(&["role", "役割"])),
        (Role::Sources, &["source", "ソース", "出典"], Some(PROVIDES)),
        (Role::Annex, &["file", "ファイル"], Some(PROVIDES)),
    ];
    let (role, ..) = COLUMNS.into_iter().find(|(_, first, other)| {
        table.opens_with(first) && other.is_none_or(|other| table.has(other))
    })?;
    Some(role)
}

/// The first `1.2.3` in a text.
pub(super) fn version_in(words: &str) -> Option<&str> {
    let runs =
        words.split(|c: char| !c.is_ascii_digit() && c != '.').map(|run| run.trim_matches('.'));
    runs.into_iter().find(|run| text::version(run).is_some())
}

/// The block that states `Name: value` or `| Name | value |`, and all that follows the name in it.
pub(super) fn field(
    file: &Document,
    blocks: impl IntoIterator<Item = usize>,
    names: Names,
) -> Option<(usize, &str)> {
    blocks.into_iter().find_map(|at| {
        let block = &file.blocks[at];
        let words = file.text(block);
        let lower = &file.lower()[block.text.clone()];
        let mut places = names.iter().flat_map(|name| text::find_words(lower, name));
        let value = places.find_map(|place| {
            words[place.end..].trim_start_matches(' ').strip_prefix([':', '\t'])
        })?;
        Some((at, value.trim_start()))
    })
}
