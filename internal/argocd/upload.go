package argocd

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"net/url"
	"slices"

	"github.com/argoproj/argo-cd/v2/pkg/apiclient/application"
	repository "github.com/argoproj/argo-cd/v2/reposerver/apiclient"
)

const (
	grpcWeb = "application/grpc-web+proto"
	// A frame begins with a byte of flags and four of length. The last frame has the call's status.
	frameHeader, trailerFlag = 5, 0x80
	uploadChunk              = 1 << 20
)

// ManifestsOf renders an Application's one source from a gzipped tar, in place of its repository. Secrets are masked.
func (c *Client) ManifestsOf(ctx context.Context, namespace, name string, archive []byte) ([]Object, error) {
	if c.Core() {
		return nil, ErrNeedsAPIServer
	}
	ctx, cancel := context.WithTimeout(ctx, c.config.timeout())
	defer cancel()
	conn, err := c.connection(ctx)
	if err != nil {
		return nil, err
	}
	checksum := fmt.Sprintf("%x", sha256.Sum256(archive))
	query := &application.ApplicationManifestQueryWithFiles{Name: &name, AppNamespace: &namespace, Checksum: &checksum}
	messages := []application.ApplicationManifestQueryWithFilesWrapper{{Part: &application.ApplicationManifestQueryWithFilesWrapper_Query{Query: query}}}
	for chunk := range slices.Chunk(archive, uploadChunk) {
		part := &application.ApplicationManifestQueryWithFilesWrapper_Chunk{Chunk: &application.FileChunk{Chunk: chunk}}
		messages = append(messages, application.ApplicationManifestQueryWithFilesWrapper{Part: part})
	}
	r := request{method: http.MethodPost, path: "/application.ApplicationService/GetManifestsWithFiles"}
	for _, message := range messages {
		encoded, err := message.Marshal()
		if err != nil {
			return nil, fmt.Errorf("cannot encode the request: %w", err)
		}
		r.frames = append(binary.BigEndian.AppendUint32(append(r.frames, 0), uint32(len(encoded))), encoded...)
	}
	encoded, err := conn.callGRPC(ctx, r)
	if err != nil {
		return nil, err
	}
	var answer repository.ManifestResponse
	if err := answer.Unmarshal(encoded); err != nil {
		return nil, fmt.Errorf("cannot read the server's answer: %w", err)
	}
	return decodeManifests(answer.Manifests)
}

// callGRPC returns the one message of an answer. The library's own client would need a socket on disk for gRPC-Web.
func (c *connection) callGRPC(ctx context.Context, r request) ([]byte, error) {
	resp, err := c.open(ctx, r, grpcWeb)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, c.unreachable(err)
	}
	var message []byte
	status := textproto.MIMEHeader(resp.Header)
	for len(body) >= frameHeader {
		end := min(len(body), frameHeader+int(binary.BigEndian.Uint32(body[1:])))
		if frame := body[frameHeader:end]; body[0]&trailerFlag == 0 {
			message = frame
		} else {
			status, _ = textproto.NewReader(bufio.NewReader(bytes.NewReader(frame))).ReadMIMEHeader() // It ends with no empty line.
		}
		body = body[end:]
	}
	switch status.Get("Grpc-Status") {
	case "0":
		return message, nil
	case "":
		return nil, c.foreignAnswer(resp)
	}
	cause, _ := url.PathUnescape(status.Get("Grpc-Message")) // The server has escaped it.
	return nil, c.fail(ErrRejected, "%s refused the request: %s", c.peer(), cause)
}
