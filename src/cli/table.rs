//! Renders rows as indented, aligned columns.

use unicode_width::UnicodeWidthStr;

use crate::util::text::{escape_hidden_chars, outln};

/// Aligns `rows` by display width, so that double-width characters line up. Omits a column whose cells are all empty.
pub(super) fn render_table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> =
        rows.into_iter().map(|row| row.map(|cell| escape_hidden_chars(&cell).into_owned())).collect();
    let column_widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let mut table = String::new();
    for row in &rows {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(column_widths) {
            if width > 0 {
                line.push_str(&format!("  {cell}{}", " ".repeat(width - cell.width())));
            }
        }
        outln!(table, "{}", line.trim_end());
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_align_by_display_width_and_empty_columns_are_omitted() {
        let rows = [["导出", "", "a"], ["tax", "", "b"]].map(|row| row.map(String::from));
        assert_eq!(render_table(rows), "  导出  a\n  tax   b\n");
    }
}
