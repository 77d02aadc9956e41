//! Reading and labelling what comes into a run: a tool's result, and a saved plan's input.

mod files;
mod input;
mod label;

use crate::result::label::ResultLabeller;
use crate::{BadResult, Call, Decision, Label, Labelled, Objects, Output, Written};

impl Call {
    /// Parses, validates and labels this call's result, and adds the objects in it to `objects`.
    ///
    /// `stored` is the label of what was written to this call's [`store`](Self::store).
    pub fn read(&self, output: &Output, stored: &Label, objects: Option<&mut Objects>) -> Result<Labelled, BadResult> {
        let mut result = self.read_packed(output, stored, &Written::default(), objects, usize::MAX)?;
        result.unfold();
        Ok(result)
    }

    /// Like [`read`](Self::read), as a run needs it: with the labels of this call's
    /// [`server_stores`](Self::server_stores), within about `most_bytes` of memory, and with every container that has
    /// one label throughout left [packed](crate::Node::Packed).
    pub fn read_packed(
        &self,
        output: &Output,
        stored: &Label,
        written: &Written,
        objects: Option<&mut Objects>,
        most_bytes: usize,
    ) -> Result<Labelled, BadResult> {
        let value = output.checked_value(&self.tool, &self.compiled, most_bytes)?;
        let (mut labelled, found) = ResultLabeller::new(self, &value, stored, written, objects.is_some()).label();
        self.note_files(&mut labelled, stored);
        if let Some(objects) = objects
            && !found.is_empty()
        {
            objects.add(self, found, self.policy.ids(&self.tool).are_looked_up() && is_repeatable(self));
        }
        Ok(labelled)
    }

    /// The label of the tool's error text, and of whether it failed: untrusted, and for the user alone.
    pub fn error_label(&self) -> Label {
        let tool = Label::private_to_user(self.tool.author(), &self.origin_of_result());
        tool.join(&self.label().computed())
    }
}

/// Whether sending a call once more changes nothing, tells nobody anything, and needs no question.
fn is_repeatable(call: &Call) -> bool {
    !call.tool.may_have_effect()
        && !call.tool.is_way_out()
        && call.paths.is_empty()
        && matches!(call.policy.decide(call, &Objects::default()), Decision::Allow(_))
}
