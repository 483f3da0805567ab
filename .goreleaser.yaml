# Builds a release from a tag. CONTRIBUTING.md has the steps.
#   GPG_FINGERPRINT  the key that signs the checksums; without one, pass --skip=sign
#   IMAGE            the agent's image, without a tag
version: 2
project_name: terraform-provider-argosync

env:
  - CGO_ENABLED=0
  - IMAGE={{ envOrDefault "IMAGE" "ghcr.io/argosync/argosync" }}

builds:
  - &build
    id: provider
    binary: "{{ .ProjectName }}_v{{ .Version }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: cli
    main: ./cmd/argosync
    binary: argosync

archives:
  # The registries find a provider's packages by this name.
  - id: provider
    ids: [provider]
    formats: [zip]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE]
  # Never a zip, so that every zip of a release is a provider.
  - id: cli
    ids: [cli]
    formats: [tar.gz]
    name_template: "argosync_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE]

checksum:
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  algorithm: sha256
  extra_files: &manifest
    - glob: terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

# The registries want a detached binary signature of the checksums.
signs:
  - artifacts: checksum
    args: [--batch, --local-user, "{{ .Env.GPG_FINGERPRINT }}", --output, "${signature}", --detach-sign, "${artifact}"]

dockers:
  - &image
    id: amd64
    ids: [cli]
    goarch: amd64
    use: buildx
    image_templates: ["{{ .Env.IMAGE }}:{{ .Version }}-amd64"]
    build_flag_templates: [--target=prebuilt, --platform=linux/amd64, --provenance=false]
  - <<: *image
    id: arm64
    goarch: arm64
    image_templates: ["{{ .Env.IMAGE }}:{{ .Version }}-arm64"]
    build_flag_templates: [--target=prebuilt, --platform=linux/arm64, --provenance=false]

docker_manifests:
  - name_template: "{{ .Env.IMAGE }}:{{ .Version }}"
    image_templates: ["{{ .Env.IMAGE }}:{{ .Version }}-amd64", "{{ .Env.IMAGE }}:{{ .Version }}-arm64"]

release:
  # A registry never lets go of a version, so a person publishes the draft.
  draft: true
  prerelease: auto
  extra_files: *manifest
