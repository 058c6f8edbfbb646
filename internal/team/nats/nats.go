// Package nats is the transport between machines, on NATS JetStream 2.9 or later. The server
// holds nothing that cannot be sent again, so whatever it has lost is simply made anew.
package nats

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"modus/internal/clock"
	"modus/internal/late"
	"modus/internal/team"
)

const (
	// callTimeout bounds a connection, and one try of a small request.
	callTimeout = 5 * time.Second
	// maxOutage is how long a call goes on trying.
	maxOutage = 10 * time.Minute
	retryWait = 200 * time.Millisecond
	// maxRefusals allows for a server that refuses one of several who create the same thing at once.
	maxRefusals = 5
	pingEvery   = 10 * time.Second
)

// Options say how to reach a server.
type Options struct {
	// URLs are those of one server, or of one cluster.
	URLs                                   []string
	User, Password, Token, CredentialsFile string
	CAFile, CertFile, KeyFile              string
	// AckWait is how long a process may be silent before its orders go to another.
	AckWait time.Duration
	// Private says that nobody else serves this transport's queues, so that they end with it.
	Private bool
	// Warn is told of outages.
	Warn func(string)
}

type transport struct {
	Options
	where string // the servers, with no credentials
	conn  *nats.Conn
	js    jetstream.JetStream

	mu sync.Mutex
	// link ends when the connection does, since no reply will come after that.
	link   context.Context
	unlink context.CancelFunc
	served map[string]bool
}

// Open connects, or fails at once. From then on it reconnects for as long as it takes.
func Open(ctx context.Context, options Options) (team.Transport, error) {
	late.NATS()
	t := &transport{Options: options, served: map[string]bool{}}
	t.relink()
	var err error
	if t.where, err = hosts(options.URLs); err != nil {
		return nil, err
	}
	if t.conn, err = nats.Connect(strings.Join(options.URLs, ","), t.connectOptions()...); err != nil {
		return nil, t.explain(err)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if t.js, err = jetstream.New(t.conn); err == nil {
		_, err = t.js.AccountInfo(ctx)
	}
	if err == nil {
		err = t.makeStream(ctx)
	}
	if err != nil {
		t.conn.Close()
		return nil, t.explain(err)
	}
	return t, nil
}

func hosts(addresses []string) (string, error) {
	var names []string
	for _, address := range addresses {
		if parsed, err := url.Parse(address); err == nil && parsed.Hostname() != "" {
			names = append(names, parsed.Host)
		}
	}
	if len(names) == 0 || len(names) < len(addresses) {
		return "", errors.New("the url of the NATS server must be like nats://HOST:PORT")
	}
	return strings.Join(names, ", "), nil
}

func (t *transport) connectOptions() []nats.Option {
	options := []nats.Option{
		nats.Name("modus"), nats.Timeout(callTimeout), nats.PingInterval(pingEvery), nats.NoCallbacksAfterClientClose(),
		nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectWait(retryWait), nats.ReconnectJitter(retryWait, retryWait),
		nats.UserInfo(t.User, t.Password), nats.Token(t.Token),
		nats.DisconnectErrHandler(func(*nats.Conn, error) {
			t.relink()
			t.Warn("the connection to NATS at " + t.where + " is lost; the team waits for it")
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { // the default prints
			if errors.Is(err, nats.ErrPermissionViolation) {
				t.Warn(t.explain(err).Error())
			}
		}),
	}
	if t.CredentialsFile != "" {
		options = append(options, nats.UserCredentials(t.CredentialsFile))
	}
	if t.CAFile != "" {
		options = append(options, nats.RootCAs(t.CAFile))
	}
	if t.CertFile != "" {
		options = append(options, nats.ClientCert(t.CertFile, t.KeyFile))
	}
	return options
}

func (t *transport) relink() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.unlink != nil {
		t.unlink()
	}
	t.link, t.unlink = context.WithCancel(context.Background())
}

// explain adds the server, and the cure if one is known.
func (t *transport) explain(err error) error {
	cure, said := "", strings.ToLower(err.Error())
	switch {
	case errors.Is(err, nats.ErrNoServers):
		cure = ": start it, or correct transport.url"
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		cure = ": start the server with --jetstream"
	case isFull(err):
		cure = ": give the server more room, with max_file_store"
	case errors.Is(err, nats.ErrSecureConnWanted):
		cure = ": the server does not speak TLS"
	case strings.Contains(said, "authorization"):
		cure = ": check the transport's user and password, token or credentials_file"
	case strings.Contains(said, "tls"), strings.Contains(said, "certificate"):
		cure = ": check the files under transport.tls"
	}
	return fmt.Errorf("NATS at %s: %w%s", t.where, err, cure)
}

// try makes one attempt, which ends with the connection.
func (t *transport) try(ctx context.Context, limit time.Duration, call func(context.Context) error) error {
	t.mu.Lock()
	link := t.link
	t.mu.Unlock()
	switch {
	case t.conn.IsClosed():
		return nats.ErrConnectionClosed
	case !t.conn.IsConnected():
		return nats.ErrDisconnected
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer context.AfterFunc(link, cancel)()
	return call(ctx)
}

// persist tries a call until it works, or the server has refused it or been away for too long.
func (t *transport) persist(ctx context.Context, limit time.Duration, call func(context.Context) error) error {
	for began, refusals := time.Now(), 0; ; {
		err := t.try(ctx, limit, call)
		switch {
		case err == nil || errors.Is(err, team.ErrNoParcel):
			return err
		case isFinal(err, &refusals) || time.Since(began) > maxOutage || clock.Sleep(ctx, retryWait) != nil:
			return t.explain(errors.Join(err, ctx.Err()))
		}
	}
}

// isFinal reports whether trying again cannot help. What is missing is made again, and a server that starts is unavailable.
func isFinal(err error, refusals *int) bool {
	if refusal, refused := errors.AsType[*jetstream.APIError](err); refused && refusal.Code == 400 {
		*refusals++
	}
	return *refusals >= maxRefusals || isFull(err) || errors.Is(err, nats.ErrConnectionClosed)
}

func isFull(err error) bool {
	const accountFull, serverFull, noRoomForStream = 10002, 10023, 10047
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	return refused && (refusal.ErrorCode == accountFull || refusal.ErrorCode == serverFull || refusal.ErrorCode == noRoomForStream)
}

// token turns any name into one that a subject, a consumer and a folder on the server can have.
func token(name string) string {
	plain := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
	digest := sha256.Sum256([]byte(name))
	return plain[:min(len(plain), 32)] + "-" + hex.EncodeToString(digest[:8])
}

func (t *transport) Close() error {
	_ = t.try(context.Background(), callTimeout, func(ctx context.Context) error { // what is left expires
		return errors.Join(t.removePrivateQueues(ctx), t.conn.FlushWithContext(ctx))
	})
	t.conn.Close()
	t.relink()
	return nil
}
