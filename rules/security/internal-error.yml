# The message or stack trace of an internal error, sent to a client.
# Other errors are often intended for the client, so a match requires status 500, a stack trace or a catch-all handler.
id: internal-error-javascript
language: javascript
utils:
  error:
    any:
      - kind: member_expression
        regex: '^\(?(e|err|error|ex)( as [A-Za-z]+\))?\??\.(message|stack)$'
      - kind: call_expression
        regex: '^(String\((e|err|error|ex)\)|(e|err|error|ex)\.toString\(\))$'
      - any: [{kind: identifier}, {kind: shorthand_property_identifier}]
        regex: '^(e|err|ex)$'
  # Traverses only expressions that become part of the response: not keys, conditions or helper calls.
  carries:
    any:
      - matches: error
      - any: [{kind: object}, {kind: array}, {kind: template_string}, {kind: template_substitution}, {kind: parenthesized_expression}]
        has: {matches: carries}
      - {kind: pair, has: {field: value, matches: carries}}
      - {kind: binary_expression, all: [{has: {field: operator, regex: '^([+]|[|][|]|[?][?])$'}}, {has: {matches: carries}}]}
      - {kind: ternary_expression, regex: '^[a-z]+ instanceof Error[ \r\n]', has: {field: consequence, matches: carries}}
      - {kind: call_expression, regex: '^JSON\.stringify\(', has: {field: arguments, has: {matches: carries}}}
rule:
  any: [{kind: call_expression}, {kind: new_expression}]
  regex: '^(new Response\(|(res|response|reply|c|ctx|Response|NextResponse)[ \r\n\t]*\.)'
  all:
    - any:
        - has: {field: function, regex: '\.(status|code)\(500\)[ \r\n\t]*\.(send|json|end)$'}
        - all:
            - regex: '^(new Response|[A-Za-z]+\.(json|text))\('
            - has: {field: arguments, has: {nthChild: 2, regex: '^500$|status: 500'}}
        - all:
            - has: {field: function, regex: '^[a-z]+\.(send|json|end|write)$'}
            - has: {field: arguments, regex: '[^A-Za-z.](e|err|error|ex)\.stack[^A-Za-z]'}
    - has: {field: arguments, has: {nthChild: 1, matches: carries}}
  not: {inside: {stopBy: end, kind: if_statement, has: {field: condition, regex: 'instanceof|NODE_ENV|[dD]ev|[dD]ebug'}}}
metadata:
  bad:
    - 'res.status(500).json({ error: err.message });'
    - 'res.send(err.stack);'
    - 'new Response(`failed: ${error.message}`, { status: 500 });'
  good:
    - 'res.status(400).json({ error: err.message });'
    - 'console.error(err.stack); res.status(500).send("Internal error");'
    - 'res.status(500).json({ code: err.code, id: report(err) });'
---
id: internal-error-python
language: python
utils:
  # Traverses only expressions that become part of the response: not keys, conditions or helper calls.
  carries:
    any:
      - {kind: call, regex: '^traceback\.format_exc\(\)$'}
      - kind: identifier
        pattern: $E
        inside:
          stopBy: {kind: except_clause}
          kind: except_clause
          regex: '^except (Base)?Exception as '
          has: {kind: as_pattern, has: {field: alias, has: {pattern: $E}}}
      - any: [{kind: dictionary}, {kind: string}, {kind: interpolation}, {kind: binary_operator}, {kind: argument_list}]
        has: {matches: carries}
      - any: [{kind: pair}, {kind: keyword_argument}]
        has: {field: value, matches: carries}
      - {kind: call, has: {field: function, regex: '^(str|repr|json\.dumps)$|[\x22\x27]\.format$'}, all: [{has: {field: arguments, matches: carries}}]}
rule:
  any:
    - kind: call
      all:
        - has: {field: function, regex: '(^|\.)(jsonify|abort|make_response|json_response|HTTPException|HttpResponse(ServerError)?|(JSON|Json|PlainText|HTML)?Response)$'}
        - has: {field: arguments, matches: carries}
    - kind: expression_list
      regex: ', *500$'
      has: {nthChild: 1, matches: carries}
metadata:
  bad:
    - |
      try:
          run()
      except Exception as e:
          raise HTTPException(status_code=500, detail=str(e))
    - |
      def f():
          return jsonify({"error": traceback.format_exc()})
  good:
    - |
      try:
          run()
      except ValueError as e:
          raise HTTPException(400, str(e))
    - |
      try:
          run()
      except Exception as e:
          log.error(str(e))
          abort(500, "Internal error")
---
id: internal-error-rust
language: rust
utils:
  error:
    any:
      - {kind: call_expression, regex: '^(e|err|error)\.to_string\(\)$'}
      - {kind: macro_invocation, regex: '(?s)^(format|json)!.*([{](e|err|error)(:#?[?]?)?[}]|[,:][ \n]*(e|err|error)(\.to_string\(\))?[ \n]*[,)}])'}
      - {kind: call_expression, regex: '^Json\(', has: {field: arguments, has: {matches: error}}}
rule:
  any:
    - kind: tuple_expression
      regex: '^\([ \n]*([a-z]+::)*StatusCode::INTERNAL_SERVER_ERROR,'
      has: {matches: error}
    - kind: call_expression
      regex: '^HttpResponse::InternalServerError\(\)'
      has: {field: arguments, has: {matches: error}}
  # Excludes inline unit tests.
  not:
    inside:
      stopBy: end
      any:
        - {kind: mod_item, has: {field: name, regex: '^tests?$'}}
metadata:
  bad:
    - 'fn f() { (StatusCode::INTERNAL_SERVER_ERROR, e.to_string()) }'
    - 'fn f() { HttpResponse::InternalServerError().body(format!("failed: {err}")) }'
  good:
    - 'fn f() { (StatusCode::BAD_REQUEST, e.to_string()) }'
    - 'fn f() { error!("{e}"); (StatusCode::INTERNAL_SERVER_ERROR, "Internal error") }'
---
id: internal-error-go
language: go
utils:
  # Traverses only expressions that become part of the response, not helper calls.
  carries:
    any:
      - {kind: call_expression, regex: '^(err\.Error\(\)|string\(debug\.Stack\(\)\))$|(?s)^fmt\.Sprintf\(.*, err(\.Error\(\))?[,)]'}
      - any: [{kind: binary_expression}, {kind: composite_literal}, {kind: literal_value}, {kind: keyed_element}, {kind: literal_element}]
        has: {matches: carries}
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: '^http\.Error$|\.(JSON|String|AbortWithStatusJSON|NewHTTPError)$'}
    - has: {field: arguments, has: {regex: '^(500|http\.StatusInternalServerError)$'}}
    - has: {field: arguments, has: {matches: carries}}
metadata:
  bad:
    - 'func f() { http.Error(w, err.Error(), http.StatusInternalServerError) }'
    - 'func f() { c.JSON(500, gin.H{"error": err.Error()}) }'
  good:
    - 'func f() { http.Error(w, err.Error(), http.StatusBadRequest) }'
    - 'func f() { log.Print(err.Error()); http.Error(w, "Internal error", 500) }'
---
id: internal-error-java
language: java
utils:
  # Traverses only expressions that become part of the response, not helper calls.
  carries:
    any:
      - {kind: method_invocation, regex: '^(e|ex|exception|t)\.(get(Localized)?Message|toString|getStackTrace)\(\)$'}
      - any: [{kind: binary_expression}, {kind: argument_list}, {kind: object_creation_expression}, {kind: method_invocation, regex: '^Map\.of\('}]
        has: {matches: carries}
rule:
  any:
    - kind: method_invocation
      regex: '^[a-z]+\.printStackTrace\((res|resp|response)\.getWriter\(\)\)$'
    - kind: method_invocation
      all:
        - has: {field: name, regex: '^(body|entity)$'}
        - has: {field: object, regex: 'INTERNAL_SERVER_ERROR|status\(500\)|(internalS|s)erverError\(\)'}
        - has: {field: arguments, matches: carries}
    - any: [{kind: method_invocation}, {kind: object_creation_expression}]
      regex: '^([A-Za-z]+\.sendError\(|new ResponseEntity)'
      has: {field: arguments, has: {regex: '^500$|^[A-Za-z_.]*INTERNAL_SERVER_ERROR$'}, matches: carries}
metadata:
  bad:
    - 'class A { void f() { response.sendError(500, e.getMessage()); } }'
    - 'class A { Object f() { return ResponseEntity.internalServerError().body("Failed: " + e.getMessage()); } }'
  good:
    - 'class A { Object f() { return ResponseEntity.badRequest().body(e.getMessage()); } }'
    - 'class A { void f() { log.error(e.getMessage()); response.sendError(500); } }'
