#!/bin/sh
# Records the reports in each sample's `reports` directory with the real tools. A report names its root as @ROOT@.
#
# Needs on PATH: pytest with pytest-cov, vitest with @vitest/coverage-v8, jest, c8, node, go, rustc with the matching
# llvm-cov and llvm-profdata, and javac. JACOCO_CLASSPATH lists the JaCoCo core, report and ASM jars.
# Usage: record.sh [SAMPLE]...
set -eu
samples=$(cd "$(dirname "$0")" && pwd)

record_python() {
  python3 -m pytest -q --cov=shop --cov-report=lcov:reports/pytest-cov.lcov --cov-report=xml:reports/pytest-cov.xml \
    --cov-report=json:reports/pytest-cov.json
}

record_javascript() {
  calls='price.computeTotal([60, 40], 10); price.computeFee(1);'
  echo "const price = require('./src/price.js'); $calls" > run.test.cjs
  echo "const price = require('./src/price.js'); test('price', () => { $calls });" > jest.test.js
  echo "import price from './src/price.js'; test('price', () => { $calls });" > vitest.test.mjs
  echo '{}' > package.json
  jest jest.test.js --coverage --coverageDirectory=jest --coverageReporters=lcovonly --coverageReporters=json \
    --coverageReporters=cobertura
  vitest run vitest.test.mjs --globals --coverage --coverage.reportsDirectory=vitest --coverage.reporter=lcovonly \
    --coverage.reporter=json
  c8 --reports-dir=c8 --reporter=lcovonly --reporter=json node run.test.cjs
  for tool in jest vitest c8; do
    cp $tool/lcov.info reports/$tool.lcov
    cp $tool/coverage-final.json reports/$tool.json
  done
  cp jest/cobertura-coverage.xml reports/jest.xml
  node --test --experimental-test-coverage --test-reporter=lcov --test-reporter-destination=reports/node.lcov run.test.cjs
}

record_go() {
  echo 'package shop; import "testing"; func TestTotal(t *testing.T) { ComputeTotal(100, 10) }' > shop/price_test.go
  mkdir other && echo 'package other; import "testing"; func TestOther(t *testing.T) {}' > other/other_test.go
  go test -coverpkg=./... -coverprofile=reports/go.out ./...
}

record_rust() {
  rustc --edition 2024 --test -C instrument-coverage src/lib.rs -o tests
  LLVM_PROFILE_FILE=tests.profraw ./tests
  llvm-profdata merge tests.profraw -o tests.profdata
  llvm-cov export --format=lcov --instr-profile=tests.profdata tests > reports/llvm-cov.lcov
}

record_java() {
  javac -g -d classes src/main/java/shop/Price.java
  java -cp "$JACOCO_CLASSPATH" "$samples/RecordJacoco.java" > reports/jacoco.xml
}

[ $# -gt 0 ] || set -- python javascript go rust java
for sample in "$@"; do
  root=$(mktemp -d)
  cp -R "$samples/$sample/." "$root"
  (cd "$root" && rm -rf reports && mkdir reports && "record_$sample")
  mkdir -p "$samples/$sample/reports"
  for report in "$root"/reports/*; do
    sed "s|$root|@ROOT@|g" "$report" > "$samples/$sample/reports/${report##*/}"
  done
  rm -rf "$root"
done
