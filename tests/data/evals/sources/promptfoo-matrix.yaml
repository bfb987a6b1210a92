description: capitals
prompts: ["What is the capital of {{country}}?", "Is Paris in {{country}}?"]
providers:
  - {id: "file://provider.cjs", label: lookup}
  - echo
tests:
  - description: capital of France
    vars: {country: France}
    metadata: {split: train}
    assert: [{type: contains, value: Paris}]
  - description: capital of Japan
    vars: {country: Japan}
    metadata: {split: test}
    assert: [{type: contains, value: Tokyo}]
