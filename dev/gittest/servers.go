package gittest

import (
	"crypto/ed25519"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"path/filepath"

	gliderssh "github.com/gliderlabs/ssh"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// Handler serves the repositories in a folder, read-only.
func Handler(root string) (http.Handler, error) {
	git, err := exec.LookPath("git")
	return &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Logger: log.New(io.Discard, "", 0), Stderr: io.Discard,
		Env: append(environment(), "GIT_PROJECT_ROOT="+root, "GIT_HTTP_EXPORT_ALL=1"),
	}, err
}

// SSHServer serves the same to the holder of one key.
type SSHServer struct {
	// URL is the parent of each repository's. PrivateKey and KnownHosts are the files that a client needs.
	URL, PrivateKey, KnownHosts string
	io.Closer
}

// ServeSSH runs a server until it is closed.
func ServeSSH(root string) (*SSHServer, error) {
	host, _, err := newKey()
	if err != nil {
		return nil, err
	}
	client, privateKey, err := newKey()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	server := &gliderssh.Server{
		HostSigners: []gliderssh.Signer{host},
		PublicKeyHandler: func(_ gliderssh.Context, key gliderssh.PublicKey) bool {
			return gliderssh.KeysEqual(key, client.PublicKey())
		},
		Handler: func(session gliderssh.Session) { uploadPack(session, root) },
	}
	go func() { _ = server.Serve(listener) }()
	address := listener.Addr().String()
	return &SSHServer{"ssh://git@" + address, privateKey, knownhosts.Line([]string{address}, host.PublicKey()), server}, nil
}

func newKey() (ssh.Signer, string, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, "", err
	}
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return nil, "", err
	}
	signer, err := ssh.NewSignerFromKey(key)
	return signer, string(pem.EncodeToMemory(block)), err
}

func uploadPack(session gliderssh.Session, root string) {
	command := session.Command()
	cmd := exec.CommandContext(session.Context(), "git", "upload-pack", filepath.Join(root, command[len(command)-1]))
	cmd.Env, cmd.Stdout, cmd.Stderr = environment(), session, session.Stderr()
	input, err := cmd.StdinPipe()
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(input, session)
		_ = input.Close()
	}()
	if cmd.Run() != nil {
		_ = session.Exit(1)
	}
}
