# Rules for all languages. README.md describes the format, and lists the utilities that each language must define.
name_separator: .

variables:
  AND: '&&'
  OR: '||'
  'TRUE': 'true'
  'FALSE': 'false'
  DELETED: /* statement deleted */
  OTHER_VALUE: <a different value of the same type>

utils:
  never: { pattern: $_, not: { pattern: $_ } }
  test-code: { matches: never }
  ternary: { matches: never }
  binds-pattern: { matches: never }
  unsigned-comparison: { matches: never }
  unperturbable: { matches: never }
  comment: { regex: '^(//|/\*)' }
  if: { kind: if_statement }
  binary: { kind: binary_expression }
  comparison: { matches: binary }
  logical: { matches: binary, has: { regex: '^(&&|\|\|)$' } }
  return: { kind: return_statement }
  returned: { inside: { matches: return } }
  boolean: { regex: '^(true|false|True|False)$' }
  named-function: { matches: function, has: { field: name, pattern: $NAME } }
  in-function: { inside: { matches: function, stopBy: end } }
  conditional: { any: [matches: if, matches: ternary] }
  in-loop-condition: { inside: { matches: loop, field: condition, stopBy: end } }
  in-condition: { inside: { matches: conditional, field: condition, stopBy: end } }

  # A whole condition, with or without its parentheses.
  condition:
    any:
      - inside: { matches: conditional, field: condition }
      - inside: { kind: parenthesized_expression, matches: condition }

  # The chain of `&&` or `||` operators at the top of a condition.
  condition-chain:
    matches: logical
    any:
      - matches: condition
      - { nthChild: 1, inside: { matches: condition-chain } }

  has-condition: { matches: conditional, has: { field: condition, pattern: $TARGET } }
  skips-consequence: { has: { field: consequence, pattern: $SKIPPED } }
  skips-alternative: { matches: skips-else }
  skips-else:
    any:
      - has: { field: alternative, pattern: $SKIPPED }
      - { matches: guard, all: [matches: skips-successor, matches: precedes-exit] }
      - not: { matches: guard, all: [matches: skips-successor] }
  guard: { has: { field: consequence, matches: exiting-branch } }
  precedes-exit: { precedes: { matches: exit } }
  skips-successor: { precedes: { pattern: $SKIPPED, not: { matches: comment }, stopBy: end } }
  forceable:
    matches: has-condition
    not:
      any:
        - has: { field: condition, stopBy: end, matches: binds-pattern }
        - has: { field: condition, regex: '^\(?(true|false|True|False)\)?$' }
        - has: { field: condition, matches: optimization-condition }
  optimization-condition: { regex: '(?i)cache|memoi[sz]|\bmemo\b|fast_?path|capacity|\bcap\(' }

  # A branch that leaves its function or its loop iteration.
  exiting-branch:
    any:
      - matches: exit
      - has: { any: [matches: exit, has: { matches: exit }] }
  has-else: { has: { field: alternative, pattern: $_ } }

  # Comparisons that are usually redundant with the code that they guard.
  emptiness-test:
    regex: '^\(?((!|not )[\w.]+\.(length|size)|(len\([\w.]+\)|[\w.]+\.(length|size|len)(\(\))?) *(===?|!==?|>) *0|!?[\w.]+\.(is_empty|isEmpty)\(\))\)?$'

  # `a < b` where a branch yields `a` or `b`, as in a minimum or a clamp. Equal operands give the same result.
  clamp-comparison:
    all:
      - has: { nthChild: 1, pattern: $LEFT }
      - has: { nthChild: 2, pattern: $RIGHT }
      - inside:
          stopBy: { matches: conditional }
          any:
            - { matches: ternary, has: { matches: compared-operand } }
            - { matches: if, has: { field: consequence, matches: yields-operand } }
  compared-operand: { any: [pattern: $LEFT, pattern: $RIGHT] }
  yields-operand:
    any:
      - matches: compared-operand
      - has: { nthChild: { position: 1, reverse: true }, matches: yields-operand }
        not: { any: [matches: call, matches: binary, matches: throw] }

  # A branch of a three-way comparison, in which equality is handled separately.
  ordering-comparison:
    inside:
      matches: if
      stopBy: { matches: conditional }
      has: { field: consequence, regex: '^\{?\s*(return\s+)?(-?1|(\w+::)*(Less|Greater));?\s*\}?$' }

  # `a < b` in a function that handles `a == b` separately.
  unequal-comparison:
    all:
      - has: { nthChild: 1, pattern: $LEFT }
      - has: { nthChild: 2, pattern: $RIGHT }
      - inside:
          matches: function
          stopBy: { matches: function }
          has:
            stopBy: end
            matches: comparison
            all:
              - has: { regex: '^[!=]==?$' }
              - has: { nthChild: 1, pattern: $LEFT }
              - has: { nthChild: 2, pattern: $RIGHT }

  # `if count > 0 { total += count }` behaves the same without its condition.
  positivity-test: { regex: '^\(?[\w.]+ > 0\)?$' }
  no-op-guard:
    matches: if
    has: { field: condition, any: [matches: emptiness-test, matches: positivity-test] }
    not: { any: [matches: has-else, matches: guard] }

  boundary:
    matches: comparison
    not:
      any:
        - matches: in-loop-condition
        - matches: emptiness-test
        - matches: optimization-condition
        - matches: clamp-comparison
        - matches: ordering-comparison
        - matches: unequal-comparison
        - matches: unsigned-comparison
        - { matches: positivity-test, inside: { matches: no-op-guard, stopBy: { matches: conditional } } }

  # An update of a variable that the condition of an enclosing `while` loop reads.
  loop-update:
    inside:
      matches: while
      stopBy: { matches: function }
      any:
        - has: { field: condition, stopBy: end, pattern: $VARIABLE }
        - matches: endless-loop

  assigns-variable: { has: { nthChild: 1, pattern: $VARIABLE } }
  endless-loop: { matches: while, has: { field: condition, regex: '^\(?(true|True|1)\)?$' } }

  # An operator with a string or a list as an operand.
  concatenation: { matches: binary, has: { any: [matches: sequence, matches: concatenation] } }
  boolean-logical: { matches: logical }

  # Heuristics on names. They match the text of a call, up to its argument list.
  logging-call:
    matches: call
    regex: '(?i-u)^([\w$]+(\(\))?(\??\.|::))*([\w$]*_)?_*(s?log|logger|logging|logrus|klog|glog|zap|tracing|console|warnings|getLogger\([\w."]*\))(\(\))?(\??\.|::)(debug|info|warn|err|exception|critical|fatal|trace|log|print|fine|severe|with|verbose|time|group|table|dir)\w*!?\(|^([\w$]+\??\.)*_*(debug|trace|warn|warning|deprecat\w*|log_\w+|log(debug|info|warn|warning|error))\('
  metrics-call:
    matches: call
    regex: '(?i-u)^([\w$]+\??\.)*\w*(metrics?|statsd|telemetry|histogram|gauge|tracer|sentry(_sdk)?)(\??\.|::)|^[\w.]*\bspan\.(set_?(attribute|tag|status)|add_?event|record_?e|end)'
  timing-call:
    matches: call
    regex: '(?i-u)^([\w$]+(\??\.|::))*_*(sleep|delay|back_?off|set_?\w*(deadline|_timeout)|set(read|write|connect|so)timeout|clear(timeout|interval)|unref)\(|^[\w.]+\.settimeout\('
  cleanup-call:
    matches: call
    regex: '(?i-u)^([\w$]+(\??\.|::))+(close|dispose|release|r?unlock|flush|shutdown|destroy|cleanup|reserve(_exact)?|shrink_to_fit|ensureCapacity|trimToSize|grow)\('

arid:
  logging: { matches: logging-call }
  metrics: { matches: metrics-call }
  timing:
    any:
      - matches: timing-call
      - matches: assignment
        regex: '(?i-u)^((let|mut|const|var|long|int|double) )*[\w.]*(delay|back_?off|jitter|sleep|deadline|elapsed)\w*\s*[-+*:]?='
  cleanup: { matches: cleanup-call }
  capacity-hint:
    regex: '^\('
    inside: { matches: call, regex: '^(make|[\w:]+::with_capacity|new (StringBuilder|ArrayList|HashMap|HashSet)(<.*>)?)\([^\n]*$' }
  error-message:
    any:
      - inside: { matches: throw }
      - regex: '^\('
        inside: { matches: call, regex: '^(new [\w.]*(Error|Exception)|[\w.]*[a-z](Error|Exception)|errors\.(New|Wrapf?)|fmt\.Errorf)\(' }
      - matches: assignment
        regex: '(?i-u)^((let|const|var|String) )?(err(or)?_?)?(msg|message)\s*[+:]?='
        inside: { precedes: { any: [matches: throw, has: { matches: throw }] } }
  loop-progress:
    all: [matches: assignment, matches: assigns-variable, matches: loop-update]

operators:
  - id: flip-boolean
    kind: replace-value
    rule:
      matches: boolean
      any:
        - matches: returned
        - inside: { matches: assignment, field: right, not: { inside: { matches: deletable } } }
          matches: in-function
    edit: { 'true': 'false', 'false': 'true', 'True': 'False', 'False': 'True' }

  - id: delete-statement
    kind: delete-statement
    rule:
      all:
        - matches: deletable
        - matches: in-function
        - any: [has: { stopBy: end, matches: function, has: { field: body, regex: '^\{', pattern: $SKIPPED } }, pattern: $_]
    edit: $DELETION
    display: $DELETED

  # Forcing the last operand subsumes forcing the whole condition, and shows that the operand itself is tested.
  - id: force-operand-false
    kind: force-false
    rule:
      matches: condition-chain
      all:
        - has: { regex: '^(\|\||or)$' }
        - has: { field: right, pattern: $TARGET }
        - not: { any: [matches: optimization-condition, has: { matches: binds-pattern, stopBy: end }] }
    edit: (($TARGET) $AND $FALSE)
    display: $FALSE

  - id: force-operand-true
    kind: force-true
    rule:
      matches: condition-chain
      all:
        - has: { regex: '^(&&|and)$' }
        - has: { field: right, pattern: $TARGET, not: { matches: emptiness-test } }
        - not: { any: [matches: optimization-condition, has: { matches: binds-pattern, stopBy: end }] }
    edit: (($TARGET) $OR $TRUE)
    display: $TRUE

  - id: force-false
    kind: force-false
    rule:
      all:
        - matches: forceable
        - matches: skips-consequence
        - not:
            matches: if
            any:
              - has: { field: condition, matches: emptiness-test }
                all: [has: { field: consequence, regex: '^\{?\s*return;?\s*\}?$' }]
              - has: { field: consequence, matches: exiting-branch }
                inside: { matches: endless-loop, stopBy: { matches: loop } }
    edit: ($TARGET) $AND $FALSE
    display: $FALSE

  - id: force-true
    kind: force-true
    rule:
      all:
        - matches: forceable
        - matches: skips-alternative
        - not: { matches: no-op-guard }
    edit: ($TARGET) $OR $TRUE
    display: $TRUE

  - id: negate-comparison
    kind: negate-comparison
    rule:
      matches: comparison
      not: { any: [matches: in-condition, matches: in-loop-condition, inside: { matches: logical }] }
    edit: { '==': '!=', '!=': '==', '===': '!==', '!==': '===', is: is not, is not: is, in: not in, not in: in }
    subsumes: [replace-value]

  # The caller of a comparator reads only the sign, which adding 1 may not change.
  - id: zero-sign
    kind: replace-value
    rule: { regex: '^-?1$', matches: returned }
    edit: '0'

  - id: perturb-value
    kind: replace-value
    rule:
      all:
        - matches: returned
        - not: { any: [matches: boolean, matches: unperturbable, matches: comment] }
        - matches: has-perturbable-type
    edit: $PERTURBED
    display: $OTHER_VALUE

  - id: include-boundary
    kind: shift-boundary
    rule: { matches: boundary }
    edit: { '<': '<=', '>': '>=' }
    subsumes: [force-true, replace-value]

  - id: exclude-boundary
    kind: shift-boundary
    rule: { matches: boundary }
    edit: { '<=': '<', '>=': '>' }
    subsumes: [force-false, replace-value]

  - id: swap-logical
    kind: swap-logical
    rule:
      matches: boolean-logical
      not: { any: [matches: condition-chain, matches: in-loop-condition, matches: optimization-condition] }
    edit: { '&&': '||', '||': '&&', and: or, or: and }
    subsumes: [replace-value]

  - id: change-arithmetic
    kind: change-arithmetic
    rule:
      all:
        - matches: binary
        - matches: in-function
        - has: { kind: identifier, stopBy: end }
        - not: { any: [matches: in-loop-condition, matches: concatenation, inside: { matches: concatenation }] }
    edit: { '+': '-', '-': '+', '*': '+', '/': '*', '//': '*', '%': '*' }
