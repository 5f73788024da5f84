version: "2"
linters:
  default: standard
  enable: [copyloopvar, errorlint, unconvert, usestdlibvars, wastedassign]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  timeout: 20m
