package argocd

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net/http"
	"net/textproto"
	"net/url"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	grpcWeb = "application/grpc-web+proto"
	// A frame begins with a byte of flags and four of length. The last frame has the call's status.
	frameHeader, trailerFlag = 5, 0x80
	uploadChunk              = 1 << 20
)

// The field numbers of Argo CD's messages. Its generated types would link most of Kubernetes into the CLI.
const (
	wrapperQuery, wrapperChunk               = 1, 2
	queryName, queryChecksum, queryNamespace = 1, 2, 3
	chunkBytes                               = 1
	responseManifests                        = 1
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
	r := request{method: http.MethodPost, path: "/application.ApplicationService/GetManifestsWithFiles", frames: uploadFrames(namespace, name, archive)}
	answer, err := conn.callGRPC(ctx, r)
	if err != nil {
		return nil, err
	}
	manifests, err := manifestsIn(answer)
	if err != nil {
		return nil, fmt.Errorf("cannot read the server's answer: %w", err)
	}
	return decodeManifests(ctx, manifests)
}

// uploadFrames encodes a query and then the archive's chunks, each as an ApplicationManifestQueryWithFilesWrapper.
func uploadFrames(namespace, name string, archive []byte) []byte {
	query := slices.Concat(
		field(queryName, []byte(name)),
		field(queryChecksum, fmt.Appendf(nil, "%x", sha256.Sum256(archive))),
		field(queryNamespace, []byte(namespace)),
	)
	frames := frame(field(wrapperQuery, query))
	for chunk := range slices.Chunk(archive, uploadChunk) {
		frames = append(frames, frame(field(wrapperChunk, field(chunkBytes, chunk)))...)
	}
	return frames
}

func field(number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), value)
}

func frame(message []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
}

// manifestsIn decodes a ManifestResponse.
func manifestsIn(message []byte) ([]string, error) {
	var manifests []string
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil, protowire.ParseError(length)
		}
		if number == responseManifests && kind == protowire.BytesType {
			text, _ := protowire.ConsumeString(message[protowire.SizeTag(number):])
			manifests = append(manifests, text)
		}
		message = message[length:]
	}
	return manifests, nil
}

// callGRPC returns the one message of an answer.
func (c *connection) callGRPC(ctx context.Context, r request) ([]byte, error) {
	resp, err := c.open(ctx, r, grpcWeb)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := c.read(ctx, resp)
	if err != nil {
		return nil, err
	}
	var message []byte
	status := textproto.MIMEHeader(resp.Header)
	for len(body) >= frameHeader {
		end := min(len(body), frameHeader+int(binary.BigEndian.Uint32(body[1:])))
		if payload := body[frameHeader:end]; body[0]&trailerFlag == 0 {
			message = payload
		} else {
			status, _ = textproto.NewReader(bufio.NewReader(bytes.NewReader(payload))).ReadMIMEHeader() // It ends with no empty line.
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
	return nil, c.fail(ErrFailed, "%s could not answer: %s", c.peer(), cause)
}
