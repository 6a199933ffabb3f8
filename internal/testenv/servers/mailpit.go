package servers

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// The account on every MailpitServer.
const (
	MailpitUser     = "forum"
	MailpitPassword = "p@ss/word"
)

// MailpitServer is a private Mailpit, which is a real SMTP server that keeps what it is sent.
type MailpitServer struct {
	*Process

	// API is the URL of its HTTP API.
	API string
	// CAFile holds the certificate that it shows.
	CAFile string
}

// Mailpit starts a server that has a certificate and requires a password. The args say more, as in
// Mailpit(t, "--smtp-require-starttls"). .ci/run installs it beside the other servers.
func Mailpit(t testing.TB, args ...string) *MailpitServer {
	t.Helper()
	program := Bin(t, "../../mailpit/bin/mailpit")
	require.FileExists(t, program, "install it as .ci/run does")
	p, apiAddr := newProcess(t), FreeAddr(t)
	write := func(name string, content []byte) string {
		path := filepath.Join(p.dir, name)
		require.NoError(t, os.WriteFile(path, content, 0o600))
		return path
	}
	certificate, key := loopbackCertificate(t)
	caFile := write("cert.pem", certificate)
	p.command = append([]string{
		program, "--smtp", p.Addr, "--listen", apiAddr, "--database", filepath.Join(p.dataDir(), "mail.db"),
		"--disable-version-check", "--smtp-disable-rdns", "--smtp-tls-cert", caFile, "--smtp-tls-key", write("key.pem", key),
		"--smtp-auth-file", write("passwords", []byte(MailpitUser+":"+MailpitPassword+"\n")),
	}, args...)
	p.probe = func(ctx context.Context) error {
		for _, addr := range []string{p.Addr, apiAddr} {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
			if err != nil {
				return err
			}
			_ = conn.Close()
		}
		return nil
	}
	p.Start()
	return &MailpitServer{Process: p, API: "http://" + apiAddr + "/api/v1", CAFile: caFile}
}

// loopbackCertificate returns, in PEM, the certificate for 127.0.0.1 that package httptest has, and its key.
func loopbackCertificate(t testing.TB) (certificate, key []byte) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	der, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}
