//! The one table of keys. Dispatch, the help page and the line of hints all read it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use tui_input::InputRequest as Edit;

use super::state::{Ask, Pane};
use crate::query::Language;
use crate::query::explore::lab::Knob;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Quit,
    Interrupt,
    Suspend,
    Close,
    Help,
    Show(Pane),
    NextPane(i64),
    OpenEditor,
    Prompt(Ask),
    Undo,
    Redo,
    OfferCopies,
    Copy(Option<Language>),
    Down(i64),
    Right(i64),
    /// Downwards.
    HalfScreens(i64),
    PageRight(i64),
    First,
    Last,
    Accept,
    Zoom(i64),
    Slice(i64),
    Colour(i64),
    Draw(i64),
    Instruction(i64),
    Access(i64),
    Warp(i64),
    Phase(i64),
    Worst,
    Turn(Knob, i64),
    Report,
    Solve,
    Verify {
        on_gpu: bool,
    },
    Edit(Edit),
    Complete(i64),
}

/// Where a key applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Context {
    Grid,
    Banks,
    Lab,
    /// In every pane, unless something is being typed.
    Panes,
    List,
    Editor,
    /// In the editor and in prompts.
    Typing,
    /// While the forms to copy are shown.
    Copying,
    /// On the screen of an audit, which has no panes.
    Audit,
    Always,
}

impl Context {
    pub fn title(self) -> &'static str {
        match self {
            Context::Grid => "Grid",
            Context::Banks => "Banks",
            Context::Lab => "Swizzle lab",
            Context::Panes => "Every pane",
            Context::List => "Lists and pages",
            Context::Editor => "Editor",
            Context::Typing => "Editor and prompts",
            Context::Copying => "After y",
            Context::Audit => "An audit",
            Context::Always => "Anywhere",
        }
    }
}

/// Keys that one line of help describes.
pub(super) struct Binding {
    pub context: Context,
    pub keys: &'static [(&'static str, Action)],
    pub help: &'static str,
    /// A word for the line of hints, if the keys belong there.
    pub hint: Option<&'static str>,
}

impl Binding {
    const fn hint(self, hint: &'static str) -> Binding {
        Binding { hint: Some(hint), ..self }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.keys.iter().map(|(name, _)| *name)
    }
}

const fn bind(
    context: Context,
    keys: &'static [(&'static str, Action)],
    help: &'static str,
) -> Binding {
    Binding { context, keys, help, hint: None }
}

use Action::*;
use Context::{Always, Audit, Banks, Copying, Editor, Grid, Lab, List, Panes, Typing};

const VERTICAL: &[(&str, Action)] =
    &[("↑", Down(-1)), ("↓", Down(1)), ("k", Down(-1)), ("j", Down(1))];
const PAGES: &[(&str, Action)] = &[
    ("PgUp", HalfScreens(-2)),
    ("PgDn", HalfScreens(2)),
    ("K", HalfScreens(-2)),
    ("J", HalfScreens(2)),
];
const HALF_PAGES: &[(&str, Action)] = &[("Ctrl-U", HalfScreens(-1)), ("Ctrl-D", HalfScreens(1))];
const BOTTOM: &[(&str, Action)] = &[("G", Down(i64::MAX))];

#[rustfmt::skip]
pub(super) const BINDINGS: &[Binding] = &[
    bind(Panes, &[("e", OpenEditor), ("i", OpenEditor)], "edit the expression").hint("edit"),
    bind(Panes, &[("a", Prompt(Ask::Accesses))], "give the element type and the accesses").hint("accesses"),
    bind(Panes, &[("u", Undo)], "undo a change to the expression or the accesses"),
    bind(Panes, &[("Ctrl-R", Redo), ("U", Redo)], "redo it"),
    bind(Panes, &[("y", OfferCopies)], "copy the layout that is shown, or its source").hint("copy"),
    bind(Panes, &[("Tab", NextPane(1)), ("Shift-Tab", NextPane(-1))], "next or previous pane"),
    bind(Panes, &[("1", Show(Pane::Grid)), ("2", Show(Pane::Banks)), ("3", Show(Pane::Steps)), ("4", Show(Pane::Gallery)), ("5", Show(Pane::Values))], "grid, banks, steps, gallery, the files' values"),
    bind(Panes, &[("r", Report)], "the whole report on banks and faults"),
    bind(Panes, &[("v", Verify { on_gpu: false })], "verify the copy in a simulation"),
    bind(Panes, &[("V", Verify { on_gpu: true })], "verify the copy on the GPU"),
    bind(Panes, &[("w", Prompt(Ask::Export))], "write the picture that is shown to a file"),
    bind(Panes, &[("?", Help)], "this help"),
    bind(Panes, &[("q", Quit)], "quit, and print the expression"),

    bind(Grid, VERTICAL, "up or down a row"),
    bind(Grid, &[("←", Right(-1)), ("→", Right(1)), ("h", Right(-1)), ("l", Right(1))], "left or right a column"),
    bind(Grid, PAGES, "up or down a screen"),
    bind(Grid, HALF_PAGES, "up or down half a screen"),
    bind(Grid, BOTTOM, "last row"),
    bind(Grid, &[("H", PageRight(-1)), ("L", PageRight(1))], "left or right a screen"),
    bind(Grid, &[("Home", First), ("End", Last)], "first or last cell"),
    bind(Grid, &[("g", Prompt(Ask::Coordinate))], "go to a coordinate, an index, or a thread's value").hint("go to"),
    bind(Grid, &[("o", Prompt(Ask::Offset))], "go to an offset"),
    bind(Grid, &[("-", Zoom(1)), ("+", Zoom(-1)), ("=", Zoom(-1))], "zoom out or in").hint("zoom"),
    bind(Grid, &[("c", Colour(1)), ("C", Colour(-1))], "next or previous colouring").hint("colour"),
    bind(Grid, &[("d", Draw(1)), ("D", Draw(-1))], "draw the tile, memory, or an instruction on either").hint("draw"),
    bind(Grid, &[("f", Phase(1)), ("F", Phase(-1))], "next or previous phase").hint("phase"),
    bind(Grid, &[(".", Instruction(1)), (",", Instruction(-1))], "next or previous instruction"),
    bind(Grid, &[("!", Worst)], "the worst instruction of all"),
    bind(Grid, &[("]", Slice(1)), ("[", Slice(-1))], "next or previous slice, or operand of an MMA").hint("slice"),
    bind(Grid, &[("n", Access(1)), ("N", Access(-1))], "next or previous access"),
    bind(Grid, &[("Enter", Show(Pane::Banks))], "the instruction that touches this cell"),

    bind(Banks, VERTICAL, "previous or next lane"),
    bind(Banks, HALF_PAGES, "up or down half a screen"),
    bind(Banks, BOTTOM, "last lane"),
    bind(Banks, &[("←", Instruction(-1)), ("→", Instruction(1)), ("h", Instruction(-1)), ("l", Instruction(1))], "previous or next instruction"),
    bind(Banks, &[("n", Access(1)), ("N", Access(-1))], "next or previous access").hint("access"),
    bind(Banks, &[("]", Warp(1)), ("[", Warp(-1))], "next or previous warp").hint("warp"),
    bind(Banks, &[("f", Phase(1)), ("F", Phase(-1)), ("PgDn", Phase(1)), ("PgUp", Phase(-1))], "next or previous phase").hint("phase"),
    bind(Banks, &[("!", Worst)], "the worst instruction of all"),
    bind(Banks, &[("Enter", Show(Pane::Grid))], "this lane's cell in the grid"),

    bind(Lab, &[("s", Solve)], "list the layouts that remove the conflicts").hint("solve"),
    bind(Lab, &[("b", Turn(Knob::Bits, 1)), ("B", Turn(Knob::Bits, -1))], "raise or lower B of Swizzle<B,M,S>"),
    bind(Lab, &[("m", Turn(Knob::Base, 1)), ("M", Turn(Knob::Base, -1))], "raise or lower M"),
    bind(Lab, &[("x", Turn(Knob::Shift, 1)), ("X", Turn(Knob::Shift, -1))], "raise or lower S, the distance of the XOR"),
    bind(Lab, &[("p", Turn(Knob::Padding, 1)), ("P", Turn(Knob::Padding, -1))], "more or less padding, by the widest vector"),
    bind(Lab, &[("t", Turn(Knob::Type, 1)), ("T", Turn(Knob::Type, -1))], "wider or narrower element type"),

    bind(List, VERTICAL, "up or down a line"),
    bind(List, PAGES, "up or down a screen"),
    bind(List, HALF_PAGES, "up or down half a screen"),
    bind(List, &[("Home", First), ("End", Last), ("g", First), ("G", Last)], "first or last line"),
    bind(List, &[("Enter", Accept)], "open or apply what is selected").hint("open"),

    bind(Copying, &[("y", Copy(None)), ("Enter", Copy(None))], "copy it as it prints").hint("layout"),
    bind(Copying, &[("c", Copy(Some(Language::Cpp)))], "as C++").hint("C++"),
    bind(Copying, &[("p", Copy(Some(Language::Python)))], "as Python").hint("Python"),
    bind(Copying, &[("i", Copy(Some(Language::C)))], "as an index in plain C").hint("C index"),

    bind(Editor, &[("Ctrl-J", Edit(Edit::InsertChar('\n'))), ("Alt-Enter", Edit(Edit::InsertChar('\n')))], "new line").hint("new line"),

    bind(Typing, &[("Enter", Accept)], "finish").hint("done"),
    bind(Typing, &[("Tab", Complete(1)), ("Shift-Tab", Complete(-1))], "complete a function, an atom or a binding").hint("complete"),
    bind(Typing, &[("↑", Down(-1)), ("↓", Down(1))], "through the completions, the lines or the history").hint("history"),
    bind(Typing, &[("←", Edit(Edit::GoToPrevChar)), ("→", Edit(Edit::GoToNextChar))], "move by a character"),
    bind(Typing, &[("Ctrl-←", Edit(Edit::GoToPrevWord)), ("Ctrl-→", Edit(Edit::GoToNextWord)), ("Alt-b", Edit(Edit::GoToPrevWord)), ("Alt-f", Edit(Edit::GoToNextWord))], "move by a word"),
    bind(Typing, &[("Home", First), ("End", Last), ("Ctrl-A", First), ("Ctrl-E", Last)], "start or end of the line"),
    bind(Typing, &[("Backspace", Edit(Edit::DeletePrevChar)), ("Ctrl-H", Edit(Edit::DeletePrevChar)), ("Del", Edit(Edit::DeleteNextChar))], "delete a character"),
    bind(Typing, &[("Ctrl-W", Edit(Edit::DeletePrevWord))], "delete a word"),
    bind(Typing, &[("Ctrl-K", Edit(Edit::DeleteTillEnd))], "delete all that follows"),
    bind(Typing, &[("Ctrl-U", Edit(Edit::DeleteLine))], "delete everything").hint("clear"),

    bind(Audit, VERTICAL, "previous or next site").hint("site"),
    bind(Audit, &[("f", Phase(1)), ("F", Phase(-1))], "later or earlier lanes").hint("lanes"),
    bind(Audit, &[("q", Quit)], "quit").hint("quit"),

    bind(Always, &[("Esc", Close)], "close what is open, or go back to the grid"),
    bind(Always, &[("Ctrl-C", Interrupt)], "quit, and print nothing"),
    bind(Always, &[("Ctrl-Z", Suspend)], "suspend"),
];

/// A key as the table spells it.
pub(super) fn name(key: KeyEvent) -> String {
    let control = key.modifiers.contains(KeyModifiers::CONTROL);
    let plain = match key.code {
        KeyCode::Char(letter) if control => letter.to_ascii_uppercase().to_string(),
        KeyCode::Char(letter) => letter.to_string(),
        code => match code {
            KeyCode::Up => "↑",
            KeyCode::Down => "↓",
            KeyCode::Left => "←",
            KeyCode::Right => "→",
            KeyCode::PageUp => "PgUp",
            KeyCode::PageDown => "PgDn",
            KeyCode::Home => "Home",
            KeyCode::End => "End",
            KeyCode::Tab => "Tab",
            KeyCode::BackTab => "Shift-Tab",
            KeyCode::Enter => "Enter",
            KeyCode::Esc => "Esc",
            KeyCode::Backspace => "Backspace",
            KeyCode::Delete => "Del",
            _ => "",
        }
        .to_owned(),
    };
    match (control, key.modifiers.contains(KeyModifiers::ALT)) {
        (true, _) => format!("Ctrl-{plain}"),
        (false, true) => format!("Alt-{plain}"),
        (false, false) => plain,
    }
}

/// The bindings of the contexts, in the contexts' order.
pub(super) fn within(contexts: &[Context]) -> impl Iterator<Item = &'static Binding> {
    let of = |&context| BINDINGS.iter().filter(move |binding| binding.context == context);
    contexts.iter().flat_map(of)
}

/// What a key does. An earlier context hides a later one.
pub(super) fn action(contexts: &[Context], key: KeyEvent) -> Option<Action> {
    // Control and Alt together are how some systems report AltGr.
    let is_text =
        key.modifiers.contains(KeyModifiers::CONTROL) == key.modifiers.contains(KeyModifiers::ALT);
    if let KeyCode::Char(letter) = key.code
        && is_text
        && contexts.contains(&Typing)
    {
        return Some(Edit(Edit::InsertChar(letter)));
    }
    let name = name(key);
    let mut keys = within(contexts).flat_map(|binding| binding.keys);
    keys.find(|(bound, _)| *bound == name).map(|(_, action)| *action)
}

/// The first key for an action.
pub(super) fn bound_to(action: Action) -> &'static str {
    let mut keys = BINDINGS.iter().flat_map(|binding| binding.keys);
    keys.find(|(_, bound)| *bound == action).map_or("", |(name, _)| name)
}
