// Package mailsink is an SMTP server on loopback that delivers nothing, for tests and the benchmark.
package mailsink

import (
	"context"
	"io"
	"log"
	"net"

	"github.com/emersion/go-smtp"
)

// Handlers decide the server's answers. They may block, and an *smtp.SMTPError is sent as it is.
type Handlers struct {
	// Sender and Recipient may be nil, which accepts every address.
	Sender, Recipient func(address string) error
	Mail              func(to string, content []byte) error
}

// Server is a running sink.
type Server struct {
	// URL is the value for TIDINGS_SMTP_URL.
	URL      string
	listener net.Listener
	server   *smtp.Server
	served   chan struct{}
}

// Start listens on a free port.
func Start(ctx context.Context, handlers Handlers) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &session{handlers: handlers}, nil }))
	server.ErrorLog = log.New(io.Discard, "", 0)
	s := &Server{URL: "smtp://" + listener.Addr().String(), listener: listener, server: server, served: make(chan struct{})}
	go func() {
		_ = server.Serve(listener) // It ends only when the listener is closed.
		close(s.served)
	}()
	return s, nil
}

// Close stops the server, and cuts its connections.
func (s *Server) Close() {
	_ = s.server.Close()
	_ = s.listener.Close() // Serve may not have taken it yet.
	<-s.served
}

type session struct {
	handlers Handlers
	to       string
}

func (s *session) Mail(from string, _ *smtp.MailOptions) error { return ask(s.handlers.Sender, from) }

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.to = to
	return ask(s.handlers.Recipient, to)
}

func ask(handler func(string) error, address string) error {
	if handler == nil {
		return nil
	}
	return handler(address)
}

func (s *session) Data(r io.Reader) error {
	content, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	return s.handlers.Mail(s.to, content)
}

func (*session) Reset() {}

func (*session) Logout() error { return nil }
