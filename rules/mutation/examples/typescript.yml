paths: [example.ts, example.tsx]
examples:
  - { rule: perturb-value, code: 'abstract class A { f = (a: string): string => a as string; }', mutants: [a as string => OTHER] }
  - { rule: type, code: 'function f() { enum A { B = c + 1 } }' }
