description: capitals
prompts: ["What is the capital of {{country}}?"]
providers:
  - id: file://provider.cjs
tests:
  - description: capital of France
    vars: {country: France}
    metadata: {split: train}
    assert: [{type: contains, value: Paris}]
  - description: capital of Japan
    vars: {country: Japan}
    metadata: {split: test}
    assert: [{type: contains, value: Tokyo}]
  - vars: {country: Australia}
    metadata: {split: test}
    assert: [{type: contains, value: Canberra}, {type: not-contains, value: sorry}]
  - description: capital of Atlantis
    vars: {country: Atlantis}
    assert: [{type: contains, value: Poseidonia}]
