variables:
  # The statement stays in the code, so that its variables and imports are still used.
  DELETION: if false { $TARGET }
  PERTURBED: func(mutated $TYPE) $TYPE { $PERTURBATION }($TARGET)

perturbations:
  - { type: '^bool$', code: 'return !mutated' }
  - { type: '^(u?int(8|16|32|64)?|float(32|64)|byte|rune|time\.Duration)$', code: return mutated + 1 }
  - type: '^string$'
    code: >-
      if mutated == "" { return "X" }; units := []byte(mutated);
      for index := range units { units[index] ^= 1 }; return string(units)
  - { type: '^\[\]', code: 'if len(mutated) == 0 { return make($TYPE, 1) }; return make($TYPE, len(mutated))' }
  - { type: '^map\[', code: 'if len(mutated) == 0 { panic("mutant reached") }; return $TYPE{}' }

compounds:
  block: []
  statement_list: []
  expression_statement: []
  defer_statement: []
  if_statement: [initializer, consequence, alternative]
  for_statement: [body]

utils:
  function: { any: [kind: function_declaration, kind: method_declaration, kind: func_literal] }
  named-function: { any: [kind: function_declaration, kind: method_declaration], has: { field: name, pattern: $NAME } }
  named-scope: { kind: method_declaration, has: { field: receiver, stopBy: end, kind: type_identifier, pattern: $NAME } }
  loop: { kind: for_statement }
  while: { kind: for_statement, not: { has: { kind: range_clause } } }
  endless-loop: { kind: for_statement, regex: '^for\s*\{' }
  loop-header: { inside: { kind: for_statement }, not: { any: [kind: block, kind: range_clause] } }
  in-loop-condition: { any: [matches: loop-header, inside: { matches: loop-header, stopBy: end }] }
  loop-update:
    inside:
      matches: while
      stopBy: { matches: function }
      any:
        - has: { matches: loop-header, has: { pattern: $VARIABLE, stopBy: end } }
        - matches: endless-loop
  call: { kind: call_expression }
  assignment: { any: [kind: assignment_statement, kind: short_var_declaration, kind: inc_statement, kind: dec_statement] }
  assigns-variable: { has: { nthChild: 1, any: [{ kind: expression_list, has: { nthChild: 1, pattern: $VARIABLE } }, pattern: $VARIABLE] } }
  throw: { kind: call_expression, regex: '^panic\(' }
  exit: { any: [kind: return_statement, kind: continue_statement, kind: break_statement, regex: '^panic\('] }
  sequence: { any: [kind: interpreted_string_literal, kind: raw_string_literal] }

  # `go test` runs `go vet`, which rejects `x == 1 && x == 2`.
  boolean-logical:
    matches: logical
    not: { has: { field: right, has: { field: operator, regex: '^[!=]=$' } } }

  # The first result, unless the statement reports a failure.
  returned:
    nthChild: 1
    inside:
      kind: expression_list
      inside: { kind: return_statement }
      any:
        - not: { has: { nthChild: 2 , pattern: $_ } }
        - regex: ',\s*(nil|true)$'
  case-clause: { any: [kind: expression_case, kind: type_case] }
  unperturbable: { regex: '^nil$' }
  has-perturbable-type:
    inside:
      matches: function
      stopBy: { matches: function }
      has:
        field: result
        any:
          - kind: parameter_list
            has: { nthChild: 1, has: { field: type, pattern: $TYPE } }
          - { pattern: $TYPE, not: { kind: parameter_list } }
    # `return f()` can forward several results.
    not:
      kind: call_expression
      nthChild: { position: 1, reverse: true }
      inside: { matches: function, stopBy: { matches: function }, has: { field: result, regex: '^\(.*,' } }

  deletable:
    inside: { kind: statement_list }
    any:
      - { kind: expression_statement, not: { regex: '^panic\(' } }
      - { kind: assignment_statement, not: { regex: '^_ =|(?i)^[\w.]*cache' } }
      - kind: inc_statement
      - kind: dec_statement
      - kind: if_statement
        regex: '^if (_, )?err :?= '
        all: [has: { field: condition, regex: '^err != nil$' }, has: { field: consequence, matches: propagating-block }]
        not: { matches: has-else }
  propagating-block: { kind: block, regex: '^\{\s*return\b[^\n]*\b\w*[eE]rr\b[^\n]*\s*\}$' }

arid:
  printing: { kind: call_expression, regex: '^(fmt\.Fprint\w*\(os\.Stderr|println\(|cancel\(|[\w.]*\.(R?Lock|Done|Stop)\(\)|wg\.Add\()' }
  declaration: { any: [kind: import_declaration, kind: const_declaration, kind: type_declaration] }
  error-propagation:
    any:
      - { kind: binary_expression, regex: '^\w*[eE]rr != nil$', inside: { kind: if_statement, has: { field: consequence, matches: propagating-block } } }
      - { matches: propagating-block, inside: { kind: if_statement, has: { field: condition, regex: '^\w*[eE]rr != nil$' } } }
  assertion: { kind: call_expression, regex: '(?i)^panic\(.*(unreachable|not implemented|impossible)' }
  formatting: { kind: method_declaration, has: { field: name, regex: '^(Error|GoString)$' } }
  environment-branch: { kind: if_statement, has: { field: condition, regex: '\bruntime\.GO(OS|ARCH)\b' } }

operators:
  - id: replace-body
    kind: replace-body
    fallback: true
    rule:
      any: [kind: function_declaration, kind: method_declaration]
      all: [has: { field: result, pattern: $_ }, has: { field: body, pattern: $TARGET }]
    edit: '{ if true { panic("mutant reached") }; $TARGET }'
    display: '{ panic("not tested") }'

  - id: fail-branch
    kind: fail-branch
    rule:
      kind: return_statement
      pattern: $SKIPPED
      not: { regex: '(?i)\berr' }
      inside: { any: [matches: case-clause, { kind: statement_list, inside: { matches: case-clause } }] }
    edit: 'if true { panic("mutant reached") }; $TARGET'
    display: panic("not tested")
