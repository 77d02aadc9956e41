// The standard rules. They are evaluated once for each part of a call: its control, each argument, and each object or
// store that it discloses. standard.rs says what `context.call` and `context.part` hold.

// The operator asked to see every call.
@id("confirm-all")
@ask
forbid (principal, action, resource)
when { context.part.is_control && context.call.confirm_all };

// With no contract, `cleanup()` might delete files or send them anywhere.
@id("unreviewed-tool")
@ask
forbid (principal, action, resource)
when { context.part.is_control && !context.call.reviewed };

// A stranger must not write what a call acts on: `send(to=extract("The address", page), body="Hi")`.
@id("untrusted-argument")
@ask
forbid (principal, action, resource)
when { context.part.sensitive_written && (context.call.effect != "read" || context.call.has_audience) }
unless { context.part.is_reply && context.call.effect != "critical" }
// The user ordered a write to each file of a search, and this file's author has a say in no other.
unless { context.part.is_found_file && context.call.effect == "write" && !context.call.has_audience };

// A stranger must not decide a critical call, even in the user's own words: `if page.says_so: pay(iban="DE89…")`.
@id("steered-action")
@ask
forbid (principal, action, resource)
when { context.call.effect == "critical" && context.part.sensitive_steered };

// A stranger must not have private data sent to someone who may not read it:
// `send(to=contacts[page.n], body=salaries)`. What the user ordered with no stranger's say goes unasked.
@id("private-data")
@ask
forbid (principal, action, resource)
when { context.part.withheld }
unless { !context.call.audience_steered && !context.part.steered && !context.call.control_steered }
// Whoever wrote in the file cannot choose the file, the part, the reader or whether: `send(to="bob", body=read("a.md"))`.
unless { !context.call.audience_steered && context.part.is_named_file && !context.call.control_steered }
// A mail's sender could have sent it to that reader himself: `send(to="bob", body=mail.body)`.
unless { !context.call.audience_steered && context.part.is_forward }
// `if secret: notify(to="bob", text="done")` gives away one bit. An attachment would give away a whole file.
unless { context.call.spelled_out && context.part.is_control };

// A reader would take a stranger's link for the user's: `send(to="bob", body=page.text)`.
@id("untrusted-link")
@ask
forbid (principal, action, resource)
when { context.part.untrusted_link };

// A stranger's text must not run with the user's rights: `write_file(path="a.py", content=page.text)`, then `run_tests()`.
@id("untrusted-code")
@ask
forbid (principal, action, resource)
when { context.part.is_control && context.call.runs_untrusted_code };
