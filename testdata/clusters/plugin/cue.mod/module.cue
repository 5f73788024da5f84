module: "example.com/platform"
language: version: "v0.17.0"
