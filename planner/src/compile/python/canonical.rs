//! A plan's text, the same for any spacing, quotes and comments.

use ruff_python_ast::visitor::transformer::{self, Transformer};
use ruff_python_ast::{InterpolatedStringElement as Element, Stmt};
use ruff_python_codegen::{Generator, Indentation, Mode};
use sha2::{Digest, Sha256};

/// `body` is what `source` was parsed to.
pub(super) fn text(body: &[Stmt], source: &str) -> String {
    let apostrophe = Apostrophe(hex::encode(Sha256::digest(source)));
    let indentation = Indentation::default();
    let lines = body.iter().cloned().map(|mut statement| {
        apostrophe.visit_stmt(&mut statement);
        let line = Generator::new(&indentation, Default::default()).with_mode(Mode::AstUnparse).stmt(&statement);
        // The generator ends lines as the platform does, and the hash must not depend on that.
        line.replace("\r\n", "\n").replace(&apostrophe.0, r"\'") + "\n"
    });
    lines.collect()
}

/// The generator may leave an f-string's apostrophes bare, which ends the string. So a word that the source cannot hold
/// stands in for them.
struct Apostrophe(String);

impl Transformer for Apostrophe {
    fn visit_interpolated_string_element(&self, element: &mut Element) {
        if let Element::Literal(literal) = element {
            literal.value = literal.value.replace('\'', &self.0).into();
        }
        transformer::walk_interpolated_string_element(self, element);
    }
}
