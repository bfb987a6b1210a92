# SQL built from a run-time value and passed to a query call.
id: sql-concat-javascript
language: javascript
utils:
  # Traverses only the operands of a `+` chain.
  adds-value:
    kind: binary_expression
    any:
      - all: [{has: {field: left, regex: '((?:[^-][=<>]|(?i-u:like)) *\\?[\x22\x27]?%{0,2}|[(,] *\\?\x27)[\x22\x27`]+$'}}, {has: {field: right, matches: value}}]
      - has: {matches: adds-value}
  adds-text:
    kind: binary_expression
    all:
      - has: {field: operator, regex: '^[+]$'}
      - has: {any: [{matches: text}, {matches: adds-text}]}
  text:
    any: [{kind: string}, {kind: template_string}]
    regex: '(?s)^[A-Za-z#]*[\x22\x27`]+([ \r\n\t(]|\\n)*((SELECT|UPDATE|INSERT|WITH)[ \r\n]|(?i-u:select\s+(distinct\s+)?([*]|[a-z0-9_.]+\s*([,(*]|\s(from|as)\s))|(insert|replace)\s+into\s|delete\s+from\s|update\s+[a-z0-9_.]+\s+set\s))'
  value:
    any: [{kind: identifier}, {kind: member_expression}, {kind: subscript_expression}, {kind: call_expression}]
    not: {regex: '^([A-Za-z0-9_]+(\.|::))*_*[A-Z][A-Z0-9_]*$|(?i-u:escape|quote|placeholder|sql)|^(const(ant)?s\.|string\(os\.)|^[A-Za-z]+\(\x22|[\x22\x27] *,? *[?]'}
  # Matches only compared or quoted values, because table names and `?` lists cannot be query parameters.
  built:
    any:
      - all: [{matches: adds-text}, {matches: adds-value}]
      - kind: template_string
        matches: text
        has: {kind: template_substitution, has: {matches: value}, follows: {kind: string_fragment, regex: '((?:[^-][=<>]|(?i-u:like)) *\\?[\x22\x27]?%{0,2}|[(,] *\\?\x27)$'}, not: {precedes: {regex: '^[.]'}}}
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
    - has: {field: function, regex: '(^|\.)(query|execute|exec|prepare|raw|run|all|get|unsafe|\$(query|execute)RawUnsafe)$'}
    - has: {field: arguments, kind: arguments, has: {nthChild: 1, matches: argument}}
metadata:
  bad:
    - 'db.query("select * from users where id = " + request.params.id);'
    - |
      db.query(`
        SELECT * FROM users
        WHERE id = ${id}
      `);
    - 'async function f(id) { const q = `DELETE FROM users WHERE id = ${id}`; await db.query(q); }'
  good:
    - 'db.query("SELECT * FROM users WHERE id = $1", [id]);'
    - 'db.query(sql`SELECT * FROM users WHERE id = ${id}`);'
    - 'db.query`SELECT * FROM users WHERE id = ${id}`;'
    - 'fetch(`/users/${id}`, { method: "DELETE" });'
    - 'db.query("SELECT * FROM users " + "WHERE id = " + ADMIN_ID);'
    - 'db.query(`DELETE FROM ${table} WHERE id IN (${slots})`, ids);'
    - 'db.query(`UPDATE a SET x = ${table}.${column}`);'
    - 'prompt.run("Select a file from " + dir);'
---
id: sql-concat-python
language: python
utils:
  # Traverses only the operands of a `+` chain.
  adds-value:
    kind: binary_operator
    any:
      - all: [{has: {field: left, regex: '((?:[^-][=<>]|(?i-u:like)) *\\?[\x22\x27]?%{0,2}|[(,] *\\?\x27)[\x22\x27`]+$'}}, {has: {field: right, matches: value}}]
      - has: {matches: adds-value}
  adds-text:
    kind: binary_operator
    all:
      - has: {field: operator, regex: '^[+]$'}
      - has: {any: [{matches: text}, {matches: adds-text}]}
  text:
    any: [{kind: string}, {kind: concatenated_string}]
    regex: '(?s)^[A-Za-z#]*[\x22\x27`]+([ \r\n\t(]|\\n)*((SELECT|UPDATE|INSERT|WITH)[ \r\n]|(?i-u:select\s+(distinct\s+)?([*]|[a-z0-9_.]+\s*([,(*]|\s(from|as)\s))|(insert|replace)\s+into\s|delete\s+from\s|update\s+[a-z0-9_.]+\s+set\s))'
  value:
    any: [{kind: identifier}, {kind: attribute}, {kind: subscript}, {kind: call}]
    not: {regex: '^([A-Za-z0-9_]+(\.|::))*_*[A-Z][A-Z0-9_]*$|(?i-u:escape|quote|placeholder|sql)|^(const(ant)?s\.|string\(os\.)|^[A-Za-z]+\(\x22|[\x22\x27] *,? *[?]'}
  # Matches only compared or quoted values, because table names and `?` lists cannot be query parameters.
  built:
    any:
      - all: [{matches: adds-text}, {matches: adds-value}]
      - all:
          - matches: text
          - has: {stopBy: end, kind: interpolation, has: {field: expression, matches: value}, follows: {kind: string_content, regex: '((?:[^-][=<>]|(?i-u:like)) *\\?[\x22\x27]?%{0,2}|[(,] *\\?\x27)$'}, not: {precedes: {regex: '^[.]'}}}
      - kind: binary_operator
        all:
          - has: {field: operator, regex: '%'}
          - has: {field: left, regex: '((?:[^-][=<>]|(?i-u:like)) *\\?[\x22\x27]?(%%)?|[(,] *\\?\x27)%(\([a-z_]+\))?s', matches: text}
          - has: {field: right, not: {regex: quote_name}, any: [{matches: value}, {kind: tuple, has: {matches: value}}]}
      - kind: call
        all:
          - has: {field: function, regex: '\.format$', has: {field: object, regex: '((?:[^-][=<>]|(?i-u:like)) *\\?[\x22\x27]?%{0,2}|[(,] *\\?\x27)[{][a-z0-9_]*[}]', matches: text}}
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
    - has: {field: function, regex: '(^|\.)(execute(many|script)?|exec_driver_sql|query|raw|text|read_sql(_query)?|fetch(row|val)?)$'}
    - has: {field: arguments, has: {nthChild: 1, matches: argument}}
metadata:
  bad:
    - 'cursor.execute(f"delete from users where id = {user_id}")'
    - 'cursor.execute("select * from users where name = ''%s''" % name)'
    - 'cursor.execute("update users set age = {}".format(age))'
    - |
      q = "select * from users where id = " + uid
      cursor.execute(q)
  good:
    - 'cursor.execute("select * from users where id = %s", (uid,))'
    - 'cursor.execute(f"select * from users where id = {ADMIN_ID}")'
    - 'cursor.execute("select * from %s where id = %%s" % table, [uid])'
    - 'ui.text("Select a file from " + folder)'
---
id: sql-concat-rust
language: rust
utils:
  text:
    any: [{kind: string_literal}, {kind: raw_string_literal}]
    regex: '(?s)^[A-Za-z#]*[\x22\x27`]+([ \r\n\t(]|\\n)*((SELECT|UPDATE|INSERT|WITH)[ \r\n]|(?i-u:select\s+(distinct\s+)?([*]|[a-z0-9_.]+\s*([,(*]|\s(from|as)\s))|(insert|replace)\s+into\s|delete\s+from\s|update\s+[a-z0-9_.]+\s+set\s))'
  # Matches only compared or quoted values, because table names and `?` lists cannot be query parameters.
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
            - has: {matches: text, regex: '((?:[^-][=<>]|(?i-u:like)) *\\?[\x22\x27]?%{0,2}|[(,] *\\?\x27)[{][a-z_][a-z0-9_]*[}]'}
            - all:
                - has: {regex: '((?:[^-][=<>]|(?i-u:like)) *\\?[\x22\x27]?%{0,2}|[(,] *\\?\x27)[{][0-9]?[}]', matches: text}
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
  all:
    - has: {field: function, regex: '(^|\.|::)(query(_[a-z]+)?|execute(_batch)?|batch_execute|prepare(_cached)?|sql_query|raw_sql)(::<.*>)?$'}
    - has: {field: arguments, has: {nthChild: 1, matches: argument}}
  # Excludes inline unit tests.
  not:
    inside:
      stopBy: end
      any:
        - {kind: mod_item, has: {field: name, regex: '^tests?$'}}
metadata:
  bad:
    - 'fn f() { sqlx::query(&format!("SELECT * FROM users WHERE id = {id}")); }'
    - 'fn f() { let q = format!("DELETE FROM users WHERE id = {}", id); conn.execute(&q, []); }'
  good:
    - 'fn f() { sqlx::query("SELECT * FROM users WHERE id = $1").bind(id); }'
    - 'fn f() { conn.execute(&format!("DELETE FROM users WHERE id = {ADMIN_ID}"), []); }'
---
id: sql-concat-go
language: go
utils:
  # Traverses only the operands of a `+` chain.
  adds-value:
    kind: binary_expression
    any:
      - all: [{has: {field: left, regex: '((?:[^-][=<>]|(?i-u:like)) *\\?[\x22\x27]?%{0,2}|[(,] *\\?\x27)[\x22\x27`]+$'}}, {has: {field: right, matches: value}}]
      - has: {matches: adds-value}
  adds-text:
    kind: binary_expression
    all:
      - has: {field: operator, regex: '^[+]$'}
      - has: {any: [{matches: text}, {matches: adds-text}]}
  text:
    any: [{kind: interpreted_string_literal}, {kind: raw_string_literal}]
    regex: '(?s)^[A-Za-z#]*[\x22\x27`]+([ \r\n\t(]|\\n)*((SELECT|UPDATE|INSERT|WITH)[ \r\n]|(?i-u:select\s+(distinct\s+)?([*]|[a-z0-9_.]+\s*([,(*]|\s(from|as)\s))|(insert|replace)\s+into\s|delete\s+from\s|update\s+[a-z0-9_.]+\s+set\s))'
  value:
    any: [{kind: identifier}, {kind: selector_expression}, {kind: index_expression}, {kind: call_expression}]
    not: {regex: '^([A-Za-z0-9_]+(\.|::))*_*[A-Z][A-Z0-9_]*$|(?i-u:escape|quote|placeholder|sql)|^(const(ant)?s\.|string\(os\.)|^[A-Za-z]+\(\x22|[\x22\x27] *,? *[?]'}
  # Matches only compared or quoted values, because table names and `?` lists cannot be query parameters.
  built:
    any:
      - all: [{matches: adds-text}, {matches: adds-value}]
      - kind: call_expression
        all:
          - has: {field: function, regex: '^fmt\.Sprintf$'}
          - has: {field: arguments, all: [{has: {regex: '((?:[^-][=<>]|(?i-u:like)) *\\?[\x22\x27]?(%%)?|[(,] *\\?\x27)%[sv]', matches: text}}, {has: {matches: value}}]}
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
  all:
    - has: {field: function, regex: '\.((Query(Row)?x?|Exec|Prepare|Select|Get)(Context)?|Raw)$'}
    - has: {field: arguments, has: {matches: argument}}
metadata:
  bad:
    - 'func f() { db.Query("SELECT * FROM users WHERE id = " + id) }'
    - 'func f() { q := fmt.Sprintf("DELETE FROM users WHERE name = ''%s''", name); db.ExecContext(ctx, q) }'
  good:
    - 'func f() { db.Query("SELECT * FROM users WHERE id = $1", id) }'
    - 'func f() { db.Query(fmt.Sprintf("SELECT * FROM users LIMIT %d", n)) }'
---
id: sql-concat-java
language: java
utils:
  # Traverses only the operands of a `+` chain.
  adds-value:
    kind: binary_expression
    any:
      - all: [{has: {field: left, regex: '((?:[^-][=<>]|(?i-u:like)) *\\?[\x22\x27]?%{0,2}|[(,] *\\?\x27)[\x22\x27`]+$'}}, {has: {field: right, matches: value}}]
      - has: {matches: adds-value}
  adds-text:
    kind: binary_expression
    all:
      - has: {field: operator, regex: '^[+]$'}
      - has: {any: [{matches: text}, {matches: adds-text}]}
  text:
    any: [{kind: string_literal}]
    regex: '(?s)^[A-Za-z#]*[\x22\x27`]+([ \r\n\t(]|\\n)*((SELECT|UPDATE|INSERT|WITH)[ \r\n]|(?i-u:select\s+(distinct\s+)?([*]|[a-z0-9_.]+\s*([,(*]|\s(from|as)\s))|(insert|replace)\s+into\s|delete\s+from\s|update\s+[a-z0-9_.]+\s+set\s))'
  value:
    any: [{kind: identifier}, {kind: field_access}, {kind: array_access}, {kind: method_invocation}]
    not: {regex: '^([A-Za-z0-9_]+(\.|::))*_*[A-Z][A-Z0-9_]*$|(?i-u:escape|quote|placeholder|sql)|^(const(ant)?s\.|string\(os\.)|^[A-Za-z]+\(\x22|[\x22\x27] *,? *[?]'}
  # Matches only compared or quoted values, because table names and `?` lists cannot be query parameters.
  built:
    any:
      - all: [{matches: adds-text}, {matches: adds-value}]
      - kind: method_invocation
        has: {field: arguments, has: {matches: value}}
        any:
          - regex: '^String\.format\('
            has: {field: arguments, has: {regex: '((?:[^-][=<>]|(?i-u:like)) *\\?[\x22\x27]?(%%)?|[(,] *\\?\x27)%s', matches: text}}
          - all: [{has: {field: object, regex: '((?:[^-][=<>]|(?i-u:like)) *\\?[\x22\x27]?%{0,2}|[(,] *\\?\x27)%s', matches: text}}, {has: {field: name, regex: '^formatted$'}}]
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
  kind: method_invocation
  all:
    - has: {field: name, regex: '^(execute(Query|Update)?|prepareStatement|create(Native|SQL)?Query|query(For[A-Za-z]+)?|update|addBatch|rawQuery|execSQL)$'}
    - has: {field: arguments, has: {nthChild: 1, matches: argument}}
metadata:
  bad:
    - 'class A { void f() { s.executeQuery("SELECT * FROM users WHERE id = " + id); } }'
    - 'class A { void f() { String q = String.format("DELETE FROM users WHERE id = %s", id); s.execute(q); } }'
  good:
    - 'class A { void f() { c.prepareStatement("SELECT * FROM users WHERE id = ?"); } }'
    - 'class A { void f() { s.execute("DELETE FROM users WHERE id = " + Ids.ADMIN); } }'
