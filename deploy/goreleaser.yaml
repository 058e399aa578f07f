# From the repository's root, at a tag: goreleaser release --clean -f deploy/goreleaser.yaml
version: 2
project_name: vocerod

builds:
  - main: ./cmd/vocerod
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: [-s -w] # Go stamps the version from the tag
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]

archives:
  - files: [LICENSE, README.md, CHANGELOG.md, docs, deploy/systemd, deploy/make-certs]
    format_overrides:
      - {goos: windows, formats: [zip]}

checksum: {name_template: checksums.txt}
changelog: {disable: true}
release: {draft: true}
