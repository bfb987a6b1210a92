# Deserialisation that can run code. The usual Rust and Go decoders cannot, so they have no rule.
id: unsafe-deserialize-javascript
language: javascript
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: '(^|\.)(unserialize|deepDeserialize)$'}
    # Harmless packages export the same names.
    - inside:
        stopBy: end
        kind: program
        regex: '[\x22\x27](node-serialize|funcster)[\x22\x27]'
metadata:
  bad:
    - 'const s = require("node-serialize"); s.unserialize(body);'
    - 'import { deepDeserialize } from "funcster"; deepDeserialize(body);'
  good:
    - 'JSON.parse(body);'
    - 'import { unserialize } from "php-serialize"; unserialize(body);'
---
id: unsafe-deserialize-python
language: python
rule:
  kind: call
  any:
    - has: {field: function, regex: '^((c?[pP]ickle|cloudpickle|dill)\.loads?|jsonpickle\.(decode|loads)|yaml\.unsafe_load(_all)?|(pd|pandas)\.read_pickle)$'}
      # A round trip reads only what it just wrote.
      not: {has: {field: arguments, regex: '^\([a-zA-Z]+\.dumps\('}}
    - regex: '^yaml\.load(_all)?\('
      has:
        field: arguments
        any:
          - not: {has: {nthChild: 2}}
          - regex: '[ =.]C?UnsafeLoader|yaml\.C?Loader'
      # ruamel's `yaml = YAML()` has a safe method that is also named `load`.
      not: {inside: {stopBy: end, kind: module, regex: 'ruamel|YAML\('}}
    - regex: '(?s)^(torch\.load\(.*weights_only *= *False|(np|numpy)\.load\(.*allow_pickle *= *True)'
      has: {field: function, regex: '^[a-z]+\.load$'}
metadata:
  bad:
    - 'pickle.loads(body)'
    - 'yaml.load(body)'
    - 'yaml.load(body, Loader=yaml.Loader)'
    - 'np.load(path, allow_pickle=True)'
  good:
    - 'yaml.safe_load(body)'
    - 'yaml.load(body, Loader=yaml.SafeLoader)'
    - 'pickle.loads(pickle.dumps(value))'
    - |
      yaml = YAML()
      yaml.load(body)
---
id: unsafe-deserialize-java
language: java
rule:
  any:
    - kind: object_creation_expression
      has: {field: type, regex: '(^|\.)(ObjectInputStream|XMLDecoder)$'}
      # A filter or an overridden `resolveClass` limits the classes that load; a deep copy reads its own bytes.
      not: {inside: {stopBy: end, kind: block, regex: 'setObjectInputFilter|resolveClass|new ObjectOutputStream'}}
    - kind: method_invocation
      has: {field: name, regex: '^enableDefaultTyping$'}
metadata:
  bad:
    - 'class A { Object f() { return new ObjectInputStream(in).readObject(); } }'
    - 'class A { void f() { new XMLDecoder(in); } }'
  good:
    - 'class A { void f() { var s = new ObjectInputStream(in); s.setObjectInputFilter(only); } }'
    - 'class A { void f() { mapper.readValue(in, User.class); } }'
