variables:
  # The compiler treats the body of `if (false)` as reachable, so its checked exceptions can still be caught.
  DELETION: '{ if (false) $TARGET }'
  PERTURBED: $PERTURBATION

perturbations:
  - { type: '^boolean$', code: '!($TARGET)' }
  - { type: '^(int|long|float|double|short|byte|char)$', code: ($TYPE) (($TARGET) + 1) }
  - { type: '^Boolean$', code: '!Boolean.TRUE.equals($TARGET)' }
  - { type: '^(Integer|Long|Float|Double)$', code: ($TARGET) + 1 }
  - { type: '^(java\.math\.)?Big(Decimal|Integer)$', code: ($TARGET).add($TYPE.ONE) }
  - type: '^String$'
    code: >-
      java.util.Optional.<String>ofNullable($TARGET)
      .map(mutated -> mutated.replaceAll("(?s).|^$", mutated.startsWith("X") ? "Y" : "X")).orElse("X")
  - type: '^(java\.util\.)?(List|Collection)<[^?]*$'
    code: >-
      java.util.Optional.<$TYPE>ofNullable($TARGET)
      .<$TYPE>map(mutated -> java.util.Collections.nCopies(Math.max(1, mutated.size()), null))
      .orElse(java.util.Collections.emptyList())

compounds:
  block: []
  expression_statement: []
  if_statement: [consequence, alternative]
  for_statement: [body]
  enhanced_for_statement: [body]

utils:
  function:
    any: [kind: method_declaration, kind: constructor_declaration, kind: compact_constructor_declaration, kind: lambda_expression]
  named-function: { matches: function, all: [has: { field: name, pattern: $NAME }, has: { field: body, pattern: $_ }] }
  named-scope:
    any: [kind: class_declaration, kind: interface_declaration, kind: enum_declaration, kind: record_declaration]
    has: { field: name, pattern: $NAME }
  ternary: { kind: ternary_expression }
  while: { any: [kind: while_statement, kind: do_statement] }
  loop: { any: [matches: while, kind: for_statement, kind: enhanced_for_statement] }
  endless-loop: { matches: loop, regex: '^(while\s*\(true\)|for\s*\(\s*;\s*;)' }
  binds-pattern: { kind: instanceof_expression, has: { nthChild: 3, pattern: $_ } }
  boolean-logical: { matches: logical, not: { has: { matches: binds-pattern, stopBy: end } } }
  call: { any: [kind: method_invocation, kind: object_creation_expression] }
  assignment: { any: [kind: assignment_expression, kind: update_expression, kind: variable_declarator] }
  throw: { kind: throw_statement }
  exit: { any: [kind: return_statement, kind: throw_statement, kind: continue_statement, kind: break_statement] }
  sequence: { any: [kind: string_literal, kind: character_literal] }
  unperturbable: { regex: '^(return|;|null)$' }
  has-perturbable-type:
    inside: { kind: method_declaration, stopBy: { matches: function }, has: { field: type, pattern: $TYPE } }

  deletable:
    kind: expression_statement
    has:
      any:
        - kind: method_invocation
        - kind: update_expression
        - { kind: assignment_expression, not: { matches: definite-assignment } }
    not: { any: [matches: loop-call, inside: { kind: switch_rule }] }

  # The assignment of a final field, or of a local variable that has no initializer.
  definite-assignment:
    all:
      - has: { field: operator, regex: '^=$' }
      - has: { field: left, any: [has: { field: field, pattern: $VARIABLE }, pattern: $VARIABLE] }
      - inside:
          stopBy: end
          has:
            any: [kind: local_variable_declaration, { kind: field_declaration, regex: '\bfinal\b' }]
            has: { kind: variable_declarator, has: { field: name, pattern: $VARIABLE }, not: { regex: = } }
  loop-call:
    has: { kind: method_invocation, has: { field: object, pattern: $VARIABLE } }
    inside: { matches: while, stopBy: { matches: function }, has: { field: condition, stopBy: end, pattern: $VARIABLE } }

arid:
  printing: { kind: method_invocation, regex: '^(System\.err\.print\w*|\w+\.printStackTrace|[\w.]+\.lock|Thread\.currentThread\(\)\.interrupt)\(' }
  declaration: { any: [kind: annotation, kind: import_declaration] }
  assertion:
    any:
      - kind: assert_statement
      - { kind: throw_statement, regex: '^throw new (AssertionError|UnsupportedOperationException)\b' }
  formatting: { kind: method_declaration, has: { field: name, regex: '^(toString|hashCode|finalize)$' } }

operators:
  - id: replace-body
    kind: replace-body
    fallback: true
    rule:
      kind: method_declaration
      all: [has: { field: type, not: { kind: void_type } }, has: { field: body, pattern: $TARGET }]
    edit: '{ if (true) throw new Error("mutant reached"); $TARGET }'
    display: '{ throw new Error(); }'

  - id: fail-branch
    kind: fail-branch
    rule: { kind: return_statement, pattern: $SKIPPED, inside: { kind: switch_block_statement_group } }
    edit: '{ if (true) throw new Error("mutant reached"); $TARGET }'
    display: throw new Error();
