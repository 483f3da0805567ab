# The image of the agent and of the order plugin:
#   docker build --build-arg VERSION=0.1.0 -t registry.example.com/argosync:0.1.0 .

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH
ARG VERSION=dev
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /argosync ./cmd/argosync

FROM gcr.io/distroless/static-debian12:nonroot AS base
LABEL org.opencontainers.image.title=argosync org.opencontainers.image.licenses=Apache-2.0
# A number, because the kubelet cannot check runAsNonRoot against a name.
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/argosync"]

# GoReleaser's target, which takes the binary that it has built.
FROM base AS prebuilt
COPY argosync /usr/local/bin/argosync

FROM base
COPY --from=build /argosync /usr/local/bin/argosync
