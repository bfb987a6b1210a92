# TLS certificate verification disabled by a literal. A value that comes from a setting is not reported.
id: tls-off-javascript
language: javascript
rule:
  any:
    - kind: pair
      regex: '^.?(rejectUnauthorized|strictSSL).?: *false$'
    - kind: assignment_expression
      regex: '^[^=]*(\.rejectUnauthorized *= *false|NODE_TLS_REJECT_UNAUTHORIZED[^ =]* *= *.?0.?)$'
  # Excludes code that is conditional on a user setting.
  not:
    inside:
      stopBy: end
      any:
        - {kind: if_statement, has: {field: condition, regex: '(?i-u)insecure|verif|validate|ignore|bypass|skip|self_?signed'}}
metadata:
  bad:
    - 'new https.Agent({ rejectUnauthorized: false });'
    - 'process.env.NODE_TLS_REJECT_UNAUTHORIZED = "0";'
  good:
    - 'new https.Agent({ rejectUnauthorized: true });'
    - 'new https.Agent({ rejectUnauthorized: !options.insecure });'
---
id: tls-off-python
language: python
rule:
  any:
    # Functions unrelated to TLS also have a `verify` argument, so the callee must match too.
    - kind: keyword_argument
      regex: '^verify *= *False$'
      inside:
        inside:
          kind: call
          has: {field: function, regex: '^(requests|httpx)\.|(?i:session|client)(\(\))?\.(get|post|put|patch|delete|head|request)$'}
    - kind: keyword_argument
      regex: '^((verify_ssl|verify_certs) *= *False|cert_reqs *= *(ssl\.CERT_NONE|.CERT_NONE.))$'
    - kind: assignment
      not: {regex: '^self\.verify_mode'}
      regex: '^[A-Za-z0-9_.]+(\.verify_mode *= *(ssl\.)?CERT_NONE|_context *= *ssl\._create_unverified_context)$|^[a-z_.]*session\.verify *= *False$'
    - kind: call
      regex: '^ssl\._create_unverified_context\(\)$'
  # Excludes code that is conditional on a user setting.
  not:
    inside:
      stopBy: end
      any:
        - {kind: if_statement, has: {field: condition, regex: '(?i-u)insecure|verif|validate|ignore|bypass|skip|self_?signed'}}
metadata:
  bad:
    - 'requests.get(url, verify=False)'
    - 'context.verify_mode = ssl.CERT_NONE'
  good:
    - 'requests.get(url, verify=bundle)'
    - |
      if insecure:
          requests.get(url, verify=False)
    - 'archive.load(path, verify=False)'
    - 'off = context.verify_mode == ssl.CERT_NONE'
---
id: tls-off-rust
language: rust
rule:
  kind: call_expression
  any:
    - all:
        - has: {field: arguments, regex: '^\(true\)$'}
        - has: {field: function, regex: 'danger_accept_invalid_(certs|hostnames)$'}
    - all:
        - has: {field: arguments, regex: 'SslVerifyMode::NONE\)$'}
        - has: {field: function, regex: '\.set_verify$'}
  # Excludes code that is conditional on a user setting, and inline unit tests.
  not:
    inside:
      stopBy: end
      any:
        - {kind: if_expression, has: {field: condition, regex: '(?i-u)insecure|verif|validate|ignore|bypass|skip|self_?signed'}}
        - {kind: mod_item, has: {field: name, regex: '^tests?$'}}
metadata:
  bad:
    - 'fn f() { Client::builder().danger_accept_invalid_certs(true); }'
    - 'fn f() { builder.set_verify(SslVerifyMode::NONE); }'
  good:
    - 'fn f() { builder.danger_accept_invalid_certs(insecure); }'
    - 'fn f() { builder.set_verify(SslVerifyMode::PEER); }'
---
id: tls-off-go
language: go
rule:
  any:
    - kind: keyed_element
      regex: '^InsecureSkipVerify: *true$'
    - kind: assignment_statement
      regex: '\.InsecureSkipVerify = true$'
  # Go requires this option for custom certificate verification, which is not reported.
  not:
    inside:
      stopBy: end
      any:
        - {any: [{kind: literal_value}, {kind: block}], regex: 'Verify(PeerCertificate|Connection)'}
        # Excludes code that is conditional on a user setting.
        - {kind: if_statement, has: {field: condition, regex: '(?i-u)insecure|verif|validate|ignore|bypass|skip|self_?signed'}}
metadata:
  bad:
    - 'var c = &tls.Config{InsecureSkipVerify: true}'
    - 'func f() { c.InsecureSkipVerify = true }'
  good:
    - 'var c = &tls.Config{InsecureSkipVerify: insecure}'
    - 'func f() { if insecure { c.InsecureSkipVerify = true } }'
    - 'var c = &tls.Config{InsecureSkipVerify: true, VerifyConnection: pinned}'
---
id: tls-off-java
language: java
rule:
  any:
    - kind: method_declaration
      all:
        - has: {field: name, regex: '^checkServerTrusted$'}
        # An empty body, unless a comment states that the certificate is verified elsewhere.
        - has: {field: body, not: {has: {regex: '^[a-zA-Z]|(be|is) (validated|verified)'}}}
    - kind: method_declaration
      all:
        - has: {field: name, regex: '^verify$'}
        - has: {field: parameters, regex: SSLSession}
        - has: {field: body, regex: '^[{][ \r\n\t]*return true;'}
    - kind: method_invocation
      all:
        - has: {field: name, regex: '[hH]ostnameVerifier$|^trustManager$|^loadTrustMaterial$'}
        - has: {field: arguments, regex: '-> *true\)$|NoopHostnameVerifier|ALLOW_ALL_HOSTNAME|InsecureTrustManagerFactory|TrustAllStrategy'}
  # Excludes code that is conditional on a user setting.
  not:
    inside:
      stopBy: end
      any:
        - {kind: if_statement, has: {field: condition, regex: '(?i-u)insecure|verif|validate|ignore|bypass|skip|self_?signed'}}
metadata:
  bad:
    - 'class A { public void checkServerTrusted(X509Certificate[] c, String t) {} }'
    - 'class A { void f() { b.hostnameVerifier((h, s) -> true); } }'
  good:
    - 'class A { public void checkServerTrusted(X509Certificate[] c, String t) { inner.checkServerTrusted(c, t); } }'
    - 'class A { void f() { b.hostnameVerifier((h, s) -> h.equals(host)); } }'
