# Overrides for TypeScript and TSX, on top of javascript.yml.
variables:
  TYPED: ': any'

utils:
  class-field: { kind: public_field_definition, has: { field: name, pattern: $NAME } }
  named-scope:
    any: [kind: class_declaration, kind: abstract_class_declaration, kind: class]
    has: { field: name, pattern: $NAME }

arid:
  type:
    any: [kind: type_annotation, kind: type_alias_declaration, kind: interface_declaration, kind: enum_declaration]
