package sandbox

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"
)

// The media types by which Helm and Argo CD recognise a chart.
const (
	chartConfigType  = "application/vnd.cncf.helm.config.v1+json"
	chartContentType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
)

// OCIURL is the repoURL of a pushed chart, for a source with `path: .`. Argo CD 2.14 has no such source.
func (s *Sandbox) OCIURL(name string) string { return "oci://" + s.HelmOCIURL() + "/" + name }

// HelmOCIURL is the repoURL of every pushed chart, for a source that names one in `chart`.
func (s *Sandbox) HelmOCIURL() string { return s.state.Ports.address(portRegistry) + "/charts" }

// serveRegistry serves an OCI registry from memory. It speaks TLS, because Argo CD 2.14 has no
// setting for plain HTTP. Argo CD is told to trust its certificate.
func (s *Sandbox) serveRegistry() error {
	// This is where a cluster mounts argocd-tls-certs-cm.
	if err := os.WriteFile(s.path("tls", loopback), s.state.Certificate, 0o600); err != nil {
		return err
	}
	certificate, err := tls.LoadX509KeyPair(s.CAFile(), s.path("tls.key"))
	if err != nil {
		return err
	}
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	listener, err := tls.Listen("tcp", s.state.Ports.address(portRegistry), config)
	if err != nil {
		return err
	}
	quiet := log.New(io.Discard, "", 0)
	server := &http.Server{Handler: registry.New(registry.Logger(quiet)), ReadHeaderTimeout: time.Minute, ErrorLog: quiet}
	s.closers = append(s.closers, func() { _, _ = server.Close(), listener.Close() })
	go func() { _ = server.Serve(listener) }()
	return nil
}

// PushChart puts a chart in the OCI registry, with its version as the tag. It takes files as
// PublishChart does. Pushing a version again moves the tag; the old content stays at its digest.
func (s *Sandbox) PushChart(ctx context.Context, name, version string, files map[string]string) error {
	archive, err := packageChart(name, version, files)
	if err != nil {
		return err
	}
	if err := s.push(ctx, name, version, archive); err != nil {
		return fmt.Errorf("push chart %q %s: %w", name, version, err)
	}
	return nil
}

func (s *Sandbox) push(ctx context.Context, name, version string, archive []byte) error {
	repository, err := remote.NewRepository(s.HelmOCIURL() + "/" + name)
	if err != nil {
		return err
	}
	repository.Client = s.http
	metadata, err := json.Marshal(map[string]string{"apiVersion": "v2", "name": name, "version": version})
	if err != nil {
		return err
	}
	config, err := oras.PushBytes(ctx, repository, chartConfigType, metadata)
	if err != nil {
		return err
	}
	content, err := oras.PushBytes(ctx, repository, chartContentType, archive)
	if err != nil {
		return err
	}
	// The manifest has no creation time, so the same files always give the same digest.
	manifest, err := json.Marshal(ocispec.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageManifest,
		Config: config, Layers: []ocispec.Descriptor{content},
		Annotations: map[string]string{ocispec.AnnotationTitle: name, ocispec.AnnotationVersion: version},
	})
	if err != nil {
		return err
	}
	// A tag cannot hold "+", so Helm writes "_".
	_, err = oras.TagBytes(ctx, repository, ocispec.MediaTypeImageManifest, manifest, strings.ReplaceAll(version, "+", "_"))
	return err
}
