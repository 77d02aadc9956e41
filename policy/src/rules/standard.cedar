// The standard rules. They are evaluated once for each part of a call: its control, each argument, and each object or
// store that it discloses. standard.rs says what `context.call` and `context.part` hold.

@id("confirm-all")
@ask
forbid (principal, action, resource)
when { context.part.is_control && context.call.confirm_all };

@id("unreviewed-tool")
@ask
forbid (principal, action, resource)
when { context.part.is_control && !context.call.reviewed };

@id("untrusted-argument")
@ask
forbid (principal, action, resource)
when { context.part.sensitive_written && (context.call.effect != "read" || context.call.has_audience) }
unless { context.part.is_reply && context.call.effect != "critical" };

@id("steered-action")
@ask
forbid (principal, action, resource)
when { context.call.effect == "critical" && context.part.sensitive_steered };

@id("private-data")
@ask
forbid (principal, action, resource)
when { context.part.withheld }
unless { !context.call.audience_steered && !context.part.steered && !context.call.control_steered }
// `if secret: notify(to="bob", text="done")` gives away one bit. An attachment would give away a whole file.
unless { context.call.spelled_out && context.part.is_control };

@id("untrusted-link")
@ask
forbid (principal, action, resource)
when { context.part.untrusted_link };
