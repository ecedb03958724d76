//! Everything that the screen shows. Only `update` changes it.

use std::sync::Arc;

use ratatui::layout::Size;

use super::Ending;
use super::editor::Editor;
use super::keys::Context;
use super::preview::Preview;
use super::sheet::{Look, Sheet};
use super::viewport::Camera;
use crate::query::explore::forms::Forms;
use crate::query::explore::lab::Lab;
use crate::query::explore::{Answer, Explored, Question, TileTraffic};
use crate::query::solve::{Offer, SolveReport};
use crate::query::{Focus, SHORTHANDS};
use crate::render::palette::Colors;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Pane {
    #[default]
    Grid,
    Banks,
    Steps,
    Gallery,
    Values,
}

/// What a prompt is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ask {
    Accesses,
    Coordinate,
    Offset,
    Export,
}

/// What takes the keys.
#[derive(Default)]
pub(super) enum Mode {
    #[default]
    Browsing,
    Editing,
    Asking(Ask, Editor),
    Help,
    Page(Page),
}

/// What a task found, shown over the panes.
pub(super) struct Page {
    pub title: String,
    /// Its layouts are listed, and Enter applies one.
    pub solved: Option<Box<SolveReport>>,
    pub lines: Vec<(Tone, String)>,
}

impl Page {
    pub fn choice_count(&self) -> usize {
        self.solved.iter().flat_map(|solved| solved.offers()).count()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tone {
    Plain,
    Good,
    Bad,
}

impl Tone {
    pub fn of_verdict(is_ok: bool) -> Tone {
        if is_ok { Tone::Good } else { Tone::Bad }
    }
}

#[derive(Default)]
pub(super) struct State {
    pub size: Size,
    pub colors: Colors,
    pub has_files: bool,
    pub pane: Pane,
    pub mode: Mode,
    /// The selected line of each pane that is a list.
    pub selected: [usize; 5],
    /// The selected choice, or the first line, of the help or a page.
    pub page_line: usize,
    /// The first line of the text below a page's choices.
    pub page_scroll: usize,
    /// Shown in place of the hints until the next key.
    pub notice: Option<(Tone, String)>,
    /// What a task is doing. One runs at a time.
    pub busy: Option<&'static str>,
    /// What the next key may copy.
    pub copying: Option<Forms>,
    pub preview: Preview,

    pub editor: Editor,
    /// Oldest first.
    pub history: Vec<String>,
    /// The last one asked. Its program is the editor's text.
    pub question: Question,
    pub undo: Vec<Question>,
    pub redo: Vec<Question>,
    /// The last one given, which may be to an earlier question.
    pub answer: Option<Answer>,
    /// With the question that it was last written to.
    pub lab: Option<(Lab, Question)>,

    /// Of the last answer that had a picture.
    pub sheet: Option<Sheet>,
    pub look: Look,
    pub camera: Camera,
    pub focus: Focus,
    /// The heatmap's top left cell.
    pub heatmap_origin: [i64; 2],
}

impl State {
    pub fn new(mut question: Question, has_files: bool, colors: Colors) -> State {
        let editor = Editor::new(question.program.trim_end());
        editor.text().clone_into(&mut question.program);
        State { question, editor, has_files, colors, ..State::default() }
    }

    /// What is printed on leaving: the editor's text, or the value that the files end in.
    pub fn expression(&self) -> String {
        match (self.editor.text().trim(), self.current_answer()) {
            ("", Some(answer)) => answer.value.clone().unwrap_or_default(),
            (text, _) => text.to_owned(),
        }
    }

    pub fn ending(&self) -> Ending {
        match self.current_answer() {
            Some(Answer { value: None, error: Some(error), .. }) => Ending::Broken(error.clone()),
            _ => Ending::Quit(self.expression()),
        }
    }

    /// The selected one, while the solutions are shown.
    pub fn offer(&self) -> Option<&Offer> {
        let Mode::Page(page) = &self.mode else { return None };
        page.solved.as_ref()?.offers().nth(self.page_line)
    }

    /// The text that takes the keys, if any does.
    pub fn typed(&self) -> Option<&Editor> {
        match &self.mode {
            Mode::Editing => Some(&self.editor),
            Mode::Asking(_, editor) => Some(editor),
            _ => None,
        }
    }

    pub fn picture(&self) -> Option<&Arc<Explored>> {
        self.sheet.as_ref().map(|sheet| &sheet.picture)
    }

    /// Whether the sheet is left over from before the expression stopped giving a picture.
    pub fn shows_earlier_picture(&self) -> bool {
        self.answer.as_ref().is_some_and(|answer| answer.picture.is_none())
    }

    pub fn traffic(&self) -> Option<&Arc<TileTraffic>> {
        self.picture()?.traffic.as_ref()
    }

    /// The answer, unless a newer one is awaited.
    pub fn current_answer(&self) -> Option<&Answer> {
        self.answer.as_ref().filter(|answer| answer.question == self.question)
    }

    /// The lab as the keys left it, or else as the expression has it.
    pub fn lab(&self) -> Option<Lab> {
        match &self.lab {
            Some((lab, written)) if *written == self.question => Some(lab.clone()),
            _ => Lab::new(self.current_answer()?.picture.as_ref()?),
        }
    }

    /// What Tab can complete to, in the editor or in a prompt.
    pub fn names(&self) -> Vec<String> {
        let known = self.answer.iter().flat_map(|answer| &answer.names).cloned();
        match self.mode {
            Mode::Editing => known.collect(),
            Mode::Asking(Ask::Accesses, _) => ["read", "write", "via", "predicated"]
                .into_iter()
                .chain(SHORTHANDS)
                .map(str::to_owned)
                .chain(known)
                .collect(),
            _ => Vec::new(),
        }
    }

    pub fn panes(&self) -> Vec<Pane> {
        let all = [Pane::Grid, Pane::Banks, Pane::Steps, Pane::Gallery, Pane::Values];
        all.into_iter().filter(|&pane| pane != Pane::Values || self.has_files).collect()
    }

    /// Whose keys apply, the most particular first.
    pub fn contexts(&self) -> &'static [Context] {
        use Context::*;
        match (&self.mode, self.pane) {
            _ if self.copying.is_some() => &[Copying, Always],
            (Mode::Editing, _) => &[Editor, Typing, Always],
            (Mode::Asking(..), _) => &[Typing, Always],
            (Mode::Browsing, Pane::Grid) => &[Grid, Lab, Panes, Always],
            (Mode::Browsing, Pane::Banks) => &[Banks, Lab, Panes, Always],
            _ => &[List, Panes, Always],
        }
    }

    pub fn complain(&mut self, text: impl Into<String>) {
        self.notice = Some((Tone::Bad, text.into()));
    }
}
