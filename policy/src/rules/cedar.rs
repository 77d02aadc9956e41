//! The one place that asks Cedar.

use cedar_policy::{
    AuthorizationError, Authorizer, Context, Entities, EntityId, EntityUid, PolicyId, PolicySet, Request,
    RestrictedExpression as Expr,
};

/// A context is built from typed expressions, never from JSON, in which data could spell `__entity` or `__extn`.
pub(crate) type Fields = Vec<(&'static str, Expr)>;

pub(crate) fn record(fields: impl IntoIterator<Item = (impl Into<String>, Expr)>) -> Result<Expr, String> {
    Expr::new_record(owned(fields)).map_err(|error| error.to_string())
}

fn owned(fields: impl IntoIterator<Item = (impl Into<String>, Expr)>) -> impl Iterator<Item = (String, Expr)> {
    fields.into_iter().map(|(name, value)| (name.into(), value))
}

/// The policies that match a call of `tool`. All of them are `forbid`s.
///
/// Cedar skips a policy that fails, which would allow the call, so any failure is an error here, with the policy's id.
pub(crate) fn matching(
    policies: &PolicySet,
    tool: &str,
    context: Fields,
) -> Result<Vec<PolicyId>, (Option<PolicyId>, String)> {
    let request = request(tool, context).map_err(|error| (None, error.to_string()))?;
    let response = Authorizer::new().is_authorized(&request, policies, &Entities::empty());
    if let Some(AuthorizationError::PolicyEvaluationError(error)) = response.diagnostics().errors().next() {
        return Err((Some(error.policy_id().clone()), error.inner().to_string()));
    }
    Ok(response.diagnostics().reason().cloned().collect())
}

fn request(tool: &str, context: Fields) -> Result<Request, Box<dyn std::error::Error>> {
    let principal = EntityUid::from_type_name_and_id("User".parse()?, EntityId::new("user"));
    let action = EntityUid::from_type_name_and_id("Action".parse()?, EntityId::new(tool));
    let resource = EntityUid::from_type_name_and_id("Tool".parse()?, EntityId::new(tool));
    Ok(Request::new(principal, action, resource, Context::from_pairs(owned(context))?, None)?)
}
