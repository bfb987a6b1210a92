variables:
  DELETION: ;
  PERTURBED: >-
    ((value$TYPED) => { let isChanged = false;
    const perturb = (item$TYPED)$TYPED => { const type = typeof item;
    if (type === 'boolean') { isChanged = true; return !item; }
    if (type === 'bigint' || type === 'number' && item + 1 > item) { isChanged = true; return ++item; }
    if (type === 'string') { isChanged = true;
    return item.replace(/[^]/g, (unit$TYPED) => String.fromCharCode(unit.charCodeAt(0) ^ 1)) || 'X'; }
    if (Array.isArray(item)) { return item.map(perturb); }
    if (item === null || type !== 'object' || Object.getPrototypeOf(item) !== Object.prototype || item['$$typeof']
    || Object.keys(item).some((key) => typeof item[key] === 'function')) { return item; }
    const copy = { ...item }; Object.keys(item).forEach((key) => { copy[key] = perturb(item[key]); }); return copy; };
    const mutate = (item$TYPED)$TYPED => { const result = perturb(item); const state$TYPED = globalThis;
    if (isChanged) { state[Symbol.for('harness.perturbed')] = true; return result; }
    if (Array.isArray(item) && item.some(Boolean)) { return item.map(() => null); }
    if (state[Symbol.for('harness.perturbed')]) { return item; }
    throw new Error('mutant reached'); };
    return value instanceof Promise ? value.then(mutate) : mutate(value); })(($TARGET))
  # Variables are substituted in alphabetical order, so `TYPED` can be used in `PERTURBED`.
  TYPED: ''

compounds:
  statement_block: []
  expression_statement: []
  await_expression: []
  else_clause: []
  if_statement: [consequence, alternative]
  for_statement: [body]
  for_in_statement: [body]

utils:
  closure: { any: [kind: arrow_function, kind: function_expression, kind: generator_function] }
  function:
    any: [kind: function_declaration, kind: generator_function_declaration, kind: method_definition, matches: closure]
  named-function:
    matches: function
    any:
      - has: { field: name, pattern: $NAME }
      - inside: { kind: pair, has: { field: key, pattern: $NAME } }
      - inside: { kind: variable_declarator, has: { field: name, pattern: $NAME } }
      - inside: { kind: assignment_expression, has: { field: left, has: { field: property, pattern: $NAME } } }
      - inside: { matches: class-field }
  class-field: { kind: field_definition, has: { field: property, pattern: $NAME } }
  named-scope: { any: [kind: class_declaration, kind: class], has: { field: name, pattern: $NAME } }
  test-code: { kind: if_statement, has: { field: condition, regex: 'import\.meta\.vitest' } }
  ternary: { kind: ternary_expression }
  while: { any: [kind: while_statement, kind: do_statement] }
  loop: { any: [matches: while, kind: for_statement, kind: for_in_statement] }
  endless-loop:
    matches: loop
    regex: '^(while\s*\((true|1)\)|for\s*\(\s*;\s*;)'
  call: { any: [kind: call_expression, kind: new_expression] }
  assignment:
    any: [kind: assignment_expression, kind: augmented_assignment_expression, kind: update_expression, kind: variable_declarator]
  throw: { kind: throw_statement }
  exit: { any: [kind: return_statement, kind: throw_statement, kind: continue_statement, kind: break_statement] }
  sequence: { any: [kind: string, kind: template_string] }

  # `a || b` also selects a value. It is a boolean if an operand is one.
  boolean-logical:
    matches: logical
    has:
      field: right
      any:
        - has: { field: operator, regex: '^([!=]==?|[<>]=?|!|instanceof|in)$' }
        - { kind: call_expression, regex: '^[\w.]*\b((is|has)([A-Z]\w*)?|includes|startsWith|endsWith|test)\(' }

  returned:
    any:
      - inside: { kind: return_statement }
      - inside: { kind: yield_expression, not: { regex: '^yield\s*\*' } }
      - inside: { kind: arrow_function, field: body, matches: named-function }
        not: { any: [kind: statement_block, kind: assignment_expression, inside: { inside: { kind: pair } }] }
  unperturbable:
    any:
      - regex: '^(return|yield|;|null|undefined|this)$|^void |^\(?\s*<|\b(Math\.random|Date\.now|performance\.now|randomUUID)\('
      - matches: closure
  has-perturbable-type: { pattern: $_ }

  deletable:
    any:
      - kind: throw_statement
      - kind: expression_statement
        not: { any: [regex: '^super\(', matches: loop-call, inside: { kind: for_statement, field: condition }] }
        has:
          any:
            - kind: call_expression
            - kind: await_expression
            - kind: augmented_assignment_expression
            - kind: update_expression
            - { kind: unary_expression, regex: '^(delete|void) ' }
            - { kind: assignment_expression, not: { has: { field: left, regex: '(?i)cache|memo|^this\.name$' } } }
  loop-call:
    has: { kind: call_expression, has: { field: function, has: { field: object, pattern: $VARIABLE } } }
    inside: { matches: while, stopBy: { matches: function }, has: { field: condition, stopBy: end, pattern: $VARIABLE } }

arid:
  printing: { kind: call_expression, regex: '^(process\.(stderr\.write|emitWarning)|Error\.captureStackTrace)\(' }
  declaration: { any: [kind: decorator, kind: import_statement, kind: formal_parameters] }
  assertion:
    any:
      - { kind: call_expression, regex: '^(assert(\.\w+|Never)?|invariant|unreachable)\(' }
      - { kind: throw_statement, regex: '(?i)unreachable|not implemented|should never' }
  environment-branch:
    kind: if_statement
    has: { field: condition, regex: 'process\.(platform|versions?|env\.(NODE_ENV|DEBUG))\b|require\.main|import\.meta\.main|__DEV__|\bisWindows\b' }

operators:
  - id: perturb-variable
    kind: replace-value
    fallback: true
    rule:
      kind: variable_declarator
      matches: in-function
      has: { field: value, pattern: $TARGET, not: { matches: unperturbable } }
    edit: $PERTURBED
    display: $OTHER_VALUE
