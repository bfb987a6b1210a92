name_separator: '::'

variables:
  # The statement stays in the code, so that its variables and imports are still used.
  DELETION: if false { $TARGET }
  PERTURBED: '{ let mutated: $TYPE = $TARGET; $PERTURBATION }'

perturbations:
  - { type: '^bool\b', code: '!mutated' }
  - { type: '^[iu](8|16|32|64|128|size)\b', code: mutated ^ 1 }
  - { type: '^f(32|64)\b', code: mutated + 1.0 }
  - { type: '^char\b', code: "if mutated == 'X' { 'Y' } else { 'X' }" }
  - { type: '^String\b', code: 'if mutated == "X" { String::from("Y") } else { "X".repeat(mutated.len().max(1)) }' }
  - { type: '^&(\S+ )?str\b', code: 'if mutated == "X" { "Y" } else { "X" }' }
  - { type: '^((std::|core::)?cmp::)?Ordering\b', code: 'mutated.reverse().then(1.cmp(&0))' }
  - { type: '^(\w+::)*(Option|Result)< ?', code: 'mutated.map(|mutated| $INNER)' }
  - { type: '^Vec< ?', code: 'mutated.into_iter().map(|mutated| $INNER).collect::<Vec<_>>()' }
  - { type: '^Vec<', code: '{ let mut mutated = mutated; mutated.pop(); mutated }' }

compounds:
  block: []
  expression_statement: []
  else_clause: []
  await_expression: []
  try_expression: []
  if_expression: [consequence, alternative]
  for_expression: [body]

utils:
  function: { any: [kind: function_item, kind: closure_expression, kind: async_block] }
  named-function: { kind: function_item, has: { field: name, pattern: $NAME } }
  named-scope:
    any:
      - { any: [kind: mod_item, kind: trait_item], has: { field: name, pattern: $NAME } }
      - { kind: impl_item, has: { field: type, stopBy: end, kind: type_identifier, pattern: $NAME } }
  attribute: { any: [kind: attribute_item, kind: line_comment, kind: block_comment] }
  test-code:
    any:
      - any: [kind: mod_item, kind: function_item, kind: impl_item]
        follows:
          kind: attribute_item
          regex: '^#\[(cfg\((all\()?test\b|(\w+::)*(test|rstest|test_case|bench|quickcheck|wasm_bindgen_test)\b)'
          stopBy: { not: { matches: attribute } }
      - { kind: source_file, has: { kind: inner_attribute_item, regex: '^#!\[cfg\(test\)' } }
  if: { kind: if_expression }
  return: { kind: return_expression }
  while: { any: [kind: while_expression, kind: loop_expression] }
  loop: { any: [matches: while, kind: for_expression] }
  endless-loop: { kind: loop_expression }
  in-condition: { inside: { matches: if, field: condition, stopBy: end } }
  # The compiler warns about `count >= 0` for an unsigned type.
  unsigned-comparison: { regex: '> *0$' }
  binds-pattern: { kind: let_condition }
  call: { any: [kind: call_expression, kind: macro_invocation] }
  assignment: { any: [kind: assignment_expression, kind: compound_assignment_expr, kind: let_declaration] }
  throw: { kind: macro_invocation, regex: '^(\w+::)*(panic|bail)!' }
  exit: { any: [kind: return_expression, kind: continue_expression, kind: break_expression, matches: throw] }
  sequence: { any: [kind: string_literal, kind: reference_expression] }
  precedes-exit: { inside: { precedes: { matches: tail } } }
  skips-successor: { inside: { precedes: { pattern: $SKIPPED, not: { matches: comment }, stopBy: end } } }

  # A branch that a pattern selects. A branch for `Err` usually only propagates the error.
  pattern-branch:
    any:
      - inside: { kind: match_arm, field: value, not: { regex: '^Err\(' } }
      - inside: { matches: pattern-if, field: consequence }
      - inside: { kind: else_clause, inside: { matches: pattern-if } }
  pattern-if: { kind: if_expression, has: { field: condition, regex: '^let (Some|Ok|[A-Z]\w*::)' } }

  # An expression whose value the function returns.
  tail:
    any:
      - inside: { kind: return_expression }
      - inside: { kind: function_item, field: body }
      - inside: { kind: block, matches: tail }
        nthChild: { position: 1, reverse: true }
        not: { regex: ';$' }
      - inside: { any: [kind: expression_statement, kind: else_clause], matches: tail }
      - inside: { kind: if_expression, field: consequence, matches: tail }
      - inside: { kind: if_expression, field: alternative, matches: tail }
      - inside: { kind: match_arm, field: value, inside: { inside: { matches: tail } } }
  returned:
    matches: tail
    not:
      any:
        - kind: block
        - kind: expression_statement
        - kind: else_clause
        - kind: if_expression
        - kind: match_expression
        - matches: loop
        - matches: exit
  unperturbable: { regex: '^(None$|Err\(|(Ok\(|Some\()?(Vec::new\(\)|vec!\[\])\)?$|Ok\(None\)$)' }
  has-perturbable-type:
    inside:
      kind: function_item
      stopBy: { matches: function }
      has: { field: return_type, pattern: $TYPE, not: { regex: '\bimpl\b' } }
      not: { has: { field: name, regex: '^(size_hint|hash)$' } }

  deletable:
    kind: expression_statement
    regex: ';$'
    has:
      any:
        - kind: call_expression
        - kind: try_expression
        - kind: await_expression
        - kind: compound_assignment_expr
        - { kind: macro_invocation, not: { matches: throw } }
        - { kind: assignment_expression, not: { matches: deferred-initialization } }
    not: { any: [matches: loop-call, follows: { kind: attribute_item }] }
  deferred-initialization:
    has: { field: left, pattern: $VARIABLE }
    inside:
      stopBy: end
      follows:
        kind: let_declaration
        stopBy: end
        has: { field: pattern, pattern: $VARIABLE }
        not: { has: { field: value, pattern: $_ } }
  loop-call:
    has: { kind: call_expression, has: { field: function, has: { field: value, pattern: $VARIABLE } } }
    inside: { kind: while_expression, stopBy: { matches: function }, has: { field: condition, stopBy: end, pattern: $VARIABLE } }

arid:
  printing:
    kind: macro_invocation
    regex: '^(\w+::)*(eprint(ln)?|dbg|trace|debug|info|warn|error|event|log|counter|gauge|histogram)!'
  declaration: { any: [kind: attribute_item, kind: use_declaration, kind: const_item, kind: static_item, kind: macro_definition] }
  assertion:
    any:
      - { kind: macro_invocation, regex: '^(\w+::)*((debug_)?assert\w*|unreachable|todo|unimplemented)!' }
      - { kind: call_expression, regex: '^((std::)?mem::)?drop\(' }
  formatting:
    kind: impl_item
    any:
      - has: { field: trait, regex: '\b(Debug|Drop|Error|Hash)$' }
      - all: [has: { field: trait, regex: '\bDisplay$' }, has: { field: type, regex: 'Error' }]
  environment-branch:
    any:
      - { kind: if_expression, has: { field: condition, regex: '\bcfg!' } }
      - follows:
          kind: attribute_item
          regex: '^#\[cfg\(.*\b(windows|unix|target_\w+|feature|debug_assertions|miri)\b'
          stopBy: { not: { matches: attribute } }

operators:
  - id: replace-body
    kind: replace-body
    fallback: true
    rule: { kind: function_item, all: [has: { field: return_type, not: { regex: '^!$' } }, has: { field: body, pattern: $TARGET }] }
    edit: '{ if true { panic!("mutant reached") } #[allow(unused_braces)] $TARGET }'
    display: '{ panic!() }'

  # A pattern cannot be forced, so the last expression of its branch panics instead.
  - id: fail-branch
    kind: fail-branch
    rule:
      pattern: $SKIPPED
      not: { any: [kind: block, matches: comment, regex: '^(\(\)|[{}])$', kind: let_declaration] }
      any:
        - matches: pattern-branch
        - { nthChild: { position: 1, reverse: true }, inside: { kind: block, matches: pattern-branch } }
    edit: '{ if true { panic!("mutant reached") }; $TARGET }'
    display: panic!()
