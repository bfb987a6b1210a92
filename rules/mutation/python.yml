variables:
  AND: and
  OR: or
  'TRUE': 'True'
  'FALSE': 'False'
  DELETION: pass
  DELETED: pass
  # `py` is the builtins module, whose names the mutated function may shadow.
  PERTURBED: >-
    (lambda value, py=__import__('builtins'):
    (lambda result:
    (py.setattr(py, '_harness_perturbed', True), result)[1] if result is not value and result != value
    else value if py.hasattr(py, '_harness_perturbed')
    else (_ for _ in ()).throw(py.BaseException('mutant reached'))
    )((lambda result: [None] * py.len(value) if py.type(value) is py.list and result == value else result
    )((lambda perturb: perturb(perturb, value))(lambda perturb, item:
    (not item) if py.type(item) is py.bool
    else item + 1 if py.type(item) in (py.int, py.float) or py.type(item).__name__ in ('Decimal', 'Fraction')
    else (''.join(py.chr(py.ord(unit) ^ 1) for unit in item) or 'X') if py.type(item) is py.str
    else (py.bytes(unit ^ 1 for unit in item) or b'X') if py.type(item) is py.bytes
    else {key: perturb(perturb, item[key]) for key in item} if py.type(item) is py.dict
    else py.type(item)(perturb(perturb, element) for element in item)
    if py.type(item) in (py.list, py.tuple, py.set, py.frozenset)
    else item))))(($TARGET))

compounds:
  block: []
  expression_statement: []
  await: []
  if_statement: [consequence, alternative]
  elif_clause: [consequence]
  else_clause: [body]
  for_statement: [body, alternative]

utils:
  comment: { kind: comment }
  function: { any: [kind: function_definition, kind: lambda] }
  named-scope: { kind: class_definition, has: { field: name, pattern: $NAME } }
  if: { any: [kind: if_statement, kind: elif_clause] }
  ternary: { kind: conditional_expression }
  loop: { any: [kind: for_statement, kind: while_statement] }
  while: { kind: while_statement }
  call: { kind: call }
  binary: { kind: binary_operator }
  comparison: { kind: comparison_operator }
  logical: { kind: boolean_operator }
  assignment: { any: [kind: assignment, kind: augmented_assignment] }
  throw: { kind: raise_statement }
  exit: { any: [kind: return_statement, kind: raise_statement, kind: continue_statement, kind: break_statement] }
  sequence: { any: [kind: string, kind: concatenated_string, kind: list, kind: tuple] }

  # A conditional expression has no field names.
  ternary-condition: { nthChild: 2, inside: { matches: ternary } }
  condition:
    any:
      - inside: { matches: if, field: condition }
      - matches: ternary-condition
      - inside: { kind: parenthesized_expression, matches: condition }
  in-condition: { any: [matches: condition, inside: { matches: condition, stopBy: end }] }
  has-condition:
    any:
      - { matches: if, has: { field: condition, pattern: $TARGET } }
      - { matches: ternary, has: { nthChild: 2, pattern: $TARGET } }
  skips-consequence: { any: [matches: ternary, has: { field: consequence, pattern: $SKIPPED }] }
  skips-successor: { precedes: { pattern: $SKIPPED, not: { kind: comment }, stopBy: end } }
  skips-alternative:
    any:
      - { kind: elif_clause, matches: skips-successor }
      - matches: skips-else

  # `a or b` also selects a value. It is a boolean if an operand is one.
  boolean-logical:
    matches: logical
    has: { field: right, any: [matches: comparison, kind: not_operator, regex: '^(isinstance|all|any|[\w.]*\b(is|has)_\w+)\('] }

  returned: { inside: { any: [kind: return_statement, { kind: yield, not: { regex: '^yield\s+from\b' } }] } }
  unperturbable:
    any:
      - regex: '^(return|yield|None|self|cls|NotImplemented)$'
      - regex: '\b(random|secrets|uuid\d?|urandom|time|monotonic|perf_counter)[.(]'
      - kind: lambda
      - inside: { kind: function_definition, stopBy: end, has: { field: name, regex: '^__hash__$' } }
  has-perturbable-type: { pattern: $_ }

  deletable:
    any:
      - kind: raise_statement
      - { kind: delete_statement, has: { any: [kind: subscript, kind: attribute] } }
      - kind: expression_statement
        has:
          any:
            - kind: call
            - kind: await
            - kind: augmented_assignment
            - { kind: assignment, matches: effective-assignment }
        not: { matches: loop-call }
  loop-call:
    has: { kind: call, has: { field: function, has: { field: object, pattern: $VARIABLE } } }
    inside: { matches: while, stopBy: { matches: function }, has: { field: condition, stopBy: end, pattern: $VARIABLE } }

  # Deleting the first assignment of a local variable only raises a NameError.
  effective-assignment:
    has: { field: right, pattern: $_ }
    not:
      any:
        - has: { field: right, regex: '^(\w+\.)?cast\(' }
        - has: { field: right, regex: '^(None|\[\]|\{\}|0|""|False)$' }
          inside: { kind: function_definition, stopBy: end, has: { field: name, regex: '^__init__$' } }
        - has: { field: left, regex: '(?i)cache|memo' }
    any:
      - has: { field: left, any: [kind: attribute, kind: subscript] }
      - all:
          - has: { field: left, pattern: $VARIABLE }
          - has: { field: right, stopBy: end, pattern: $VARIABLE }
      - inside:
          nthChild: { position: 1, reverse: true }
          inside: { kind: block, inside: { any: [matches: if, kind: else_clause, kind: except_clause, kind: case_clause] } }

arid:
  printing:
    kind: call
    any:
      - regex: '^(traceback\.print_\w+|sys\.stderr\.write|pprint(\.pprint)?)\('
      - regex: '(?s)^print\(.*\bfile=sys\.stderr'
      - regex: '(?i)^print\(\s*f?.\W*(debug|warn|error|info)'
  declaration:
    any:
      - kind: decorator
      - kind: type
      - kind: parameters
      - kind: import_statement
      - kind: import_from_statement
      - kind: pass_statement
      - { kind: expression_statement, has: { any: [kind: string, kind: ellipsis] } }
  assertion:
    any:
      - kind: assert_statement
      - { kind: raise_statement, regex: '^raise (AssertionError|NotImplementedError)\b' }
      - { kind: call, regex: '^(\w+\.)?assert_never\(' }
  formatting: { kind: function_definition, has: { field: name, regex: '^__(repr|del|rich_repr)__$' } }
  environment-branch:
    kind: if_statement
    has: { field: condition, regex: 'TYPE_CHECKING|__name__ ==|\bsys\.(platform|version_info)|\bos\.name\b|\bplatform\.\w+\(' }

operators:
  - id: perturb-variable
    kind: replace-value
    fallback: true
    rule:
      kind: assignment
      matches: in-function
      has: { field: right, pattern: $TARGET, not: { any: [matches: unperturbable, kind: assignment, kind: yield] } }
    edit: $PERTURBED
    display: $OTHER_VALUE
