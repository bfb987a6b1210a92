# A shell command built from a run-time value. Values passed through a quoting function are not reported.
id: shell-concat-javascript
language: javascript
utils:
  # Traverses only the operands of a `+` chain.
  adds-value:
    kind: binary_expression
    any:
      - has: {matches: value}
      - has: {matches: adds-value}
  adds-text:
    kind: binary_expression
    all:
      - has: {field: operator, regex: '^[+]$'}
      - has: {any: [{matches: text}, {matches: adds-text}]}
  text:
    any: [{kind: string}, {kind: template_string}]
  value:
    any: [{kind: identifier}, {kind: member_expression}, {kind: subscript_expression}, {kind: call_expression}]
    not: {regex: '^([A-Za-z0-9_]+(\.|::))*_*[A-Z][A-Z0-9_]*$|(?i-u:quote|escape)'}
  built:
    any:
      - all: [{matches: adds-text}, {matches: adds-value}]
      - kind: template_string
        matches: text
        has: {kind: template_substitution, has: {matches: value}}
  # The argument is built inline, or by an earlier statement of the same function.
  argument:
    any:
      - matches: built
      - kind: identifier
        pattern: $Q
        inside:
          stopBy: {any: [{kind: function_declaration}, {kind: method_definition}, {kind: arrow_function}, {kind: function_expression}]}
          follows:
            stopBy: end
            matches: assigned
  assigned:
    {kind: lexical_declaration, has: {kind: variable_declarator, all: [{has: {field: name, pattern: $Q}}, {has: {field: value, matches: built}}]}}
rule:
  kind: call_expression
  all:
    # Any other `.exec` is usually a regex or a database.
    - has: {field: function, regex: '^((child_?[pP]rocess|cp|shell|shelljs|require\(.(node:)?child_process.\))\.)?exec(Sync|Async)?$'}
    - has: {field: arguments, kind: arguments, has: {nthChild: 1, matches: argument}}
    - inside:
        stopBy: end
        kind: program
        regex: '[\x22\x27]((node:)?child_process|shelljs)[\x22\x27]'
metadata:
  bad:
    - 'const cp = require("child_process"); cp.exec("ls " + dir);'
    - 'import { execSync } from "node:child_process"; const c = `git show ${rev}`; execSync(c);'
  good:
    - 'import { execFile } from "child_process"; execFile("ls", [dir]);'
    - 'import "child_process"; pattern.exec("a" + b);'
    - 'import { exec } from "child_process"; exec(`ls ${quote(dir)} ${ROOT}`);'
---
id: shell-concat-python
language: python
utils:
  # Traverses only the operands of a `+` chain.
  adds-value:
    kind: binary_operator
    any:
      - has: {matches: value}
      - has: {matches: adds-value}
  adds-text:
    kind: binary_operator
    all:
      - has: {field: operator, regex: '^[+]$'}
      - has: {any: [{matches: text}, {matches: adds-text}]}
  text:
    any: [{kind: string}, {kind: concatenated_string}]
  value:
    any: [{kind: identifier}, {kind: attribute}, {kind: subscript}, {kind: call}]
    not: {regex: '^([A-Za-z0-9_]+(\.|::))*_*[A-Z][A-Z0-9_]*$|(?i-u:quote|escape)|^shlex\.|^sys\.executable$'}
  built:
    any:
      - all: [{matches: adds-text}, {matches: adds-value}]
      - all:
          - matches: text
          - has: {stopBy: end, kind: interpolation, has: {field: expression, matches: value}}
      - kind: binary_operator
        all:
          - has: {field: operator, regex: '%'}
          - has: {field: left, matches: text}
          - has: {field: right, any: [{matches: value}, {kind: tuple, has: {matches: value}}]}
      - kind: call
        all:
          - has: {field: function, regex: '\.format$', has: {field: object, matches: text}}
          - has: {field: arguments, has: {any: [{matches: value}, {kind: keyword_argument, has: {field: value, matches: value}}]}}
  # The argument is built inline, or by an earlier statement of the same function.
  argument:
    any:
      - matches: built
      - kind: identifier
        pattern: $Q
        inside:
          stopBy: {any: [{kind: function_definition}]}
          follows:
            stopBy: {kind: expression_statement, has: {kind: assignment, has: {field: left, pattern: $Q}}}
            matches: assigned
  assigned:
    {kind: expression_statement, has: {kind: assignment, all: [{has: {field: left, pattern: $Q}}, {has: {field: right, any: [{matches: built}, {kind: parenthesized_expression, has: {matches: built}}]}}]}}
rule:
  kind: call
  all:
    - any:
        - has: {field: function, regex: '^(os\.(system|popen)|subprocess\.get(status)?output|asyncio\.create_subprocess_shell)$'}
        - all:
            - has: {field: function, regex: '^(subprocess\.|sp\.)?(run|call|check_call|check_output|Popen)$'}
            - has: {field: arguments, has: {kind: keyword_argument, regex: '^shell *= *True$'}}
    - has: {field: arguments, has: {nthChild: 1, matches: argument}}
metadata:
  bad:
    - 'os.system("ls " + path)'
    - 'subprocess.run(f"git show {rev}", shell=True)'
    - |
      cmd = "ls %s" % path
      os.popen(cmd)
  good:
    - 'subprocess.run(["ls", path])'
    - 'subprocess.run(f"{home}/bin/tool")'
    - 'os.system(f"ls {shlex.quote(path)}")'
---
id: shell-concat-rust
language: rust
utils:
  text:
    any: [{kind: string_literal}, {kind: raw_string_literal}]
  built:
    any:
      - kind: reference_expression
        has: {field: value, matches: built}
      - kind: call_expression
        regex: '\.as_str\(\)$'
        has: {field: function, has: {field: value, matches: built}}
      - kind: macro_invocation
        regex: '^format!'
        has:
          kind: token_tree
          has: {matches: text}
          any:
            - has: {matches: text, regex: '[^{][{][a-z_][a-z0-9_]*[}]'}
            - all:
                - has: {matches: text}
                - has: {kind: identifier, regex: '^[a-z]', not: {precedes: {regex: '^(::|=|!)$'}}}
  # The argument is built inline, or by an earlier statement of the same function.
  argument:
    any:
      - matches: built
      - {kind: reference_expression, has: {matches: argument}}
      - kind: identifier
        pattern: $Q
        inside:
          stopBy: {any: [{kind: function_item}]}
          follows:
            stopBy: {kind: let_declaration, has: {field: pattern, pattern: $Q}}
            matches: assigned
  assigned:
    {kind: let_declaration, all: [{has: {field: pattern, pattern: $Q}}, {has: {field: value, matches: built}}]}
rule:
  kind: call_expression
  any:
    - all:
        - has: {field: function, regex: '(?s)new\("(/usr)?(/bin/)?(sh|bash|zsh|cmd)"\).*\.arg\("(-c|/[cC])"\)[ \n\t]*\.arg$'}
        - has: {field: arguments, has: {matches: argument}}
    - all:
        - has: {field: function, regex: '(?s)new\("(/usr)?(/bin/)?(sh|bash|zsh|cmd)"\).*\.args$'}
        - has: {field: arguments, has: {stopBy: end, nthChild: 2, inside: {kind: array_expression, regex: '^\[[ \n\t]*"(-c|/[cC])"'}, matches: argument}}
  # Excludes inline unit tests.
  not:
    inside:
      stopBy: end
      any:
        - {kind: mod_item, has: {field: name, regex: '^tests?$'}}
metadata:
  bad:
    - 'fn f() { Command::new("sh").arg("-c").arg(format!("ls {dir}")); }'
    - 'fn f() { Command::new("bash").args(["-c", &format!("ls {}", dir)]); }'
  good:
    - 'fn f() { Command::new("git").arg("-c").arg(format!("user.name={name}")); }'
    - 'fn f() { Command::new("sh").arg("-c").arg("ls"); }'
---
id: shell-concat-go
language: go
utils:
  # Traverses only the operands of a `+` chain.
  adds-value:
    kind: binary_expression
    any:
      - has: {matches: value}
      - has: {matches: adds-value}
  adds-text:
    kind: binary_expression
    all:
      - has: {field: operator, regex: '^[+]$'}
      - has: {any: [{matches: text}, {matches: adds-text}]}
  text:
    any: [{kind: interpreted_string_literal}, {kind: raw_string_literal}]
  value:
    any: [{kind: identifier}, {kind: selector_expression}, {kind: index_expression}, {kind: call_expression}]
    not: {regex: '^([A-Za-z0-9_]+(\.|::))*_*[A-Z][A-Z0-9_]*$|(?i-u:quote|escape)'}
  built:
    any:
      - all: [{matches: adds-text}, {matches: adds-value}]
      - kind: call_expression
        all:
          - has: {field: function, regex: '^fmt\.Sprintf$'}
          - has: {field: arguments, all: [{has: {regex: '%[sv]', matches: text}}, {has: {matches: value}}]}
  # The argument is built inline, or by an earlier statement of the same function.
  argument:
    any:
      - matches: built
      - kind: identifier
        pattern: $Q
        inside:
          stopBy: {any: [{kind: function_declaration}, {kind: method_declaration}, {kind: func_literal}]}
          follows:
            stopBy: end
            matches: assigned
  assigned:
    {kind: short_var_declaration, all: [{has: {field: left, has: {pattern: $Q}}}, {has: {field: right, has: {matches: built}}}]}
rule:
  kind: call_expression
  regex: '^exec\.Command(Context)?\(([^,]+,)?[ \n\t]*"(/usr)?(/bin/)?(sh|bash|zsh|cmd)",'
  has:
    field: arguments
    has:
      follows: {regex: '^,$', follows: {regex: '^"(-c|/[cC])"$'}}
      matches: argument
metadata:
  bad:
    - 'func f() { exec.Command("sh", "-c", "ls "+dir) }'
    - 'func f() { exec.CommandContext(ctx, "bash", "-c", fmt.Sprintf("ls %s", dir)) }'
  good:
    - 'func f() { exec.Command("git", "-c", "user.name="+name) }'
    - 'func f() { exec.Command("sh", "-c", `ls "$1"`, "sh", "./"+dir) }'
---
id: shell-concat-java
language: java
utils:
  # Traverses only the operands of a `+` chain.
  adds-value:
    kind: binary_expression
    any:
      - has: {matches: value}
      - has: {matches: adds-value}
  adds-text:
    kind: binary_expression
    all:
      - has: {field: operator, regex: '^[+]$'}
      - has: {any: [{matches: text}, {matches: adds-text}]}
  text:
    any: [{kind: string_literal}]
  value:
    any: [{kind: identifier}, {kind: field_access}, {kind: array_access}, {kind: method_invocation}]
    not: {regex: '^([A-Za-z0-9_]+(\.|::))*_*[A-Z][A-Z0-9_]*$|(?i-u:quote|escape)'}
  built:
    any:
      - all: [{matches: adds-text}, {matches: adds-value}]
      - kind: method_invocation
        has: {field: arguments, has: {matches: value}}
        any:
          - regex: '^String\.format\('
            has: {field: arguments, has: {regex: '%s', matches: text}}
          - all: [{has: {field: object, matches: text}}, {has: {field: name, regex: '^formatted$'}}]
  # The argument is built inline, or by an earlier statement of the same function.
  argument:
    any:
      - matches: built
      - kind: identifier
        pattern: $Q
        inside:
          stopBy: {any: [{kind: method_declaration}]}
          follows:
            stopBy: end
            matches: assigned
  assigned:
    {kind: local_variable_declaration, has: {kind: variable_declarator, all: [{has: {field: name, pattern: $Q}}, {has: {field: value, matches: built}}]}}
rule:
  any:
    # No shell runs here, but the string is split at spaces, so a value can add arguments.
    - kind: method_invocation
      all:
        - has: {field: name, regex: '^exec$'}
        - has: {field: object, regex: '^(Runtime\.getRuntime\(\)|runtime)$'}
        - has: {field: arguments, has: {nthChild: 1, matches: argument}}
    - any: [{kind: argument_list}, {kind: array_initializer}]
      regex: '^.[ \n\t]*"(/usr)?(/bin/)?(sh|bash|zsh|cmd|cmd\.exe)",[ \n\t]*"(-c|/[cC])"'
      has: {nthChild: 3, matches: argument}
metadata:
  bad:
    - 'class A { void f() { Runtime.getRuntime().exec("ls " + dir); } }'
    - 'class A { void f() { new ProcessBuilder("sh", "-c", "ls " + dir); } }'
  good:
    - 'class A { void f() { new ProcessBuilder("ls", "./" + dir); } }'
    - 'class A { void f() { Runtime.getRuntime().exec("ls " + ROOT); } }'
