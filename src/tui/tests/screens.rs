//! What each pane looks like without colour, and how colour is used.

use insta::assert_snapshot;
use ratatui::style::Color;

use super::*;

#[test]
fn grid() {
    assert_snapshot!(Driver::new(ATTENTION).enter("g", "3,9").screen());
}

#[test]
fn grid_of_a_slice_with_aliases() {
    let layout = "((2,2),(4,2),3):((4,8),(1,0),16)";
    assert_snapshot!(Driver::of(layout).send(Event::Resize(80, 14)).press("] j l").screen());
}

#[test]
fn grid_zoomed_out() {
    assert_snapshot!(Driver::new(TRANSPOSE).press("b b - -").screen());
}

#[test]
fn memory_order() {
    assert_snapshot!(Driver::new(ATTENTION).press("B d j").screen());
}

#[test]
fn instruction_on_its_tile() {
    assert_snapshot!(Driver::new(ATTENTION).press("B ! d d").screen());
}

#[test]
fn instruction_in_memory() {
    assert_snapshot!(Driver::new(ATTENTION).press("B ! D").screen());
}

#[test]
fn tiles_of_a_divide() {
    assert_snapshot!(Driver::of("logical_divide(24:1, 4:2)").press("3").screen());
}

#[test]
fn accumulator() {
    assert_snapshot!(Driver::of(MMA).enter("g", "9,3").screen());
}

#[test]
fn heatmap() {
    assert_snapshot!(Driver::new(ATTENTION).press("B 2 ! f j").screen());
}

#[test]
fn grid_beside_the_heatmap() {
    assert_snapshot!(Driver::new(TRANSPOSE).send(Event::Resize(140, 20)).press("b b b c").screen());
}

#[test]
fn solutions() {
    assert_snapshot!(Driver::new(TRANSPOSE).press("s").screen());
}

#[test]
fn failed_composition() {
    assert_snapshot!(Driver::of("(4,6):(1,5) o 3:6").press("3").screen());
}

#[test]
fn error_while_typing() {
    assert_snapshot!(
        Driver::of("(4,8):(8,1)").send(Event::Resize(80, 16)).press("e").write(" o comp").screen()
    );
}

#[test]
fn values() {
    let text = "using A = Layout<Shape<_4,_8>>;\nauto copy = \
                make_tiled_copy(Copy_Atom<DefaultCopy, float>{}, A{});";
    let mut driver = Driver::with_files(["", ""], vec![Source::new("tile.h", text)]);
    assert_snapshot!(driver.send(Event::Resize(80, 14)).screen());
}

#[test]
fn forms_to_copy() {
    assert_snapshot!(
        Driver::of("Sw<1,0,2> o (4,4):(4,1)").send(Event::Resize(80, 16)).press("y").screen()
    );
}

#[test]
fn operands_of_an_mma_together() {
    let mma = "make_tiled_mma(SM80_8x8x4_F64F64F64F64_TN{})";
    assert_snapshot!(Driver::of(mma).send(Event::Resize(100, 24)).press("j").screen());
}

#[test]
fn gallery() {
    assert_snapshot!(Driver::of("").screen());
}

#[test]
fn help() {
    assert_snapshot!(Driver::of("4:1").send(Event::Resize(80, 94)).press("?").screen());
}

/// Ink on the terminal's own background must be its own ink, or the one grey that suits any.
#[test]
fn colours_do_not_depend_on_the_theme() {
    for keys in ["c", "-", "2", "3", "4", "s", "v", "a", "e (", "y", "d", "d d", "e Ctrl-U l"] {
        for colors in [Colors::None, Colors::Indexed, Colors::True] {
            let mut driver = Driver::new(ATTENTION);
            driver.state.colors = colors;
            for cell in driver.press(keys).frame().content {
                let is_allowed = matches!(
                    (colors, cell.fg, cell.bg),
                    (_, Color::Reset, Color::Reset)
                        | (Colors::Indexed, Color::Indexed(244), Color::Reset)
                        | (Colors::Indexed, Color::Indexed(16..), Color::Indexed(16..))
                        | (Colors::True, Color::Rgb(128, 128, 128), Color::Reset)
                        | (Colors::True, Color::Rgb(..), Color::Rgb(..))
                );
                assert!(is_allowed, "{cell:?} after {keys} with {colors:?}");
            }
        }
    }
}
