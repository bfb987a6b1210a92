id: no-transmute
language: rust
severity: error
message: Convert without reinterpreting bits.
rule:
  any:
    - pattern: mem::transmute($$$ARGS)
    - pattern: std::mem::transmute($$$ARGS)
    - pattern: core::mem::transmute($$$ARGS)
---
id: no-forget
language: rust
severity: warning
message: Use ManuallyDrop.
rule:
  pattern: mem::forget($VALUE)
---
id: no-unwrap-in-drop
language: rust
severity: error
message: A panic while dropping aborts.
rule:
  pattern: $VALUE.unwrap()
  inside:
    stopBy: end
    kind: impl_item
    has:
      field: trait
      regex: ^Drop$
---
id: no-await-under-lock
language: rust
severity: warning
message: Release the lock before waiting.
rule:
  kind: await_expression
  inside:
    stopBy: end
    follows:
      stopBy: end
      pattern: let $GUARD = $LOCK.lock().unwrap();
---
id: no-process-exit
language: rust
severity: error
message: Return an error.
rule:
  pattern: process::exit($CODE)
---
id: no-sleep
language: rust
severity: warning
message: Wait on an event.
rule:
  pattern: thread::sleep($TIME)
---
id: no-dbg
language: rust
severity: error
message: Remove the debugging macro.
rule:
  pattern: dbg!($$$ARGS)
---
id: no-static-mut
language: rust
severity: error
message: Use an atomic or a lock.
rule:
  kind: static_item
  has:
    kind: mutable_specifier
---
id: unsafe-needs-comment
language: rust
severity: warning
message: Add a SAFETY comment.
rule:
  kind: unsafe_block
  not:
    inside:
      stopBy: end
      follows:
        kind: line_comment
---
id: no-count-of-chars
language: rust
severity: warning
message: This call iterates over the entire string.
rule:
  pattern: $TEXT.chars().count()
---
id: no-set-len
language: rust
severity: error
message: Initialise the elements first.
rule:
  pattern: $VEC.set_len($LENGTH)
---
id: no-env-write
language: rust
severity: error
message: Pass the setting as an argument.
rule:
  pattern: env::set_var($$$ARGS)
