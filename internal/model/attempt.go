package model

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"modus/internal/core/event"
)

// maxLinger bounds the wait for the end of a body whose reply is complete.
// Only a body that was read to its end leaves the connection fit for reuse.
const maxLinger = 50 * time.Millisecond

// attempt sends a request once.
func (c *client) attempt(ctx context.Context, request event.Request, watch func(Delta)) (event.Reply, error) {
	payload, err := c.wire.Encode(request)
	if err != nil {
		return event.Reply{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(c.silence, cancel)
	defer watchdog.Stop()

	reply, err := c.exchange(ctx, payload, watchdog, watch)
	if err != nil && ctx.Err() != nil {
		return event.Reply{}, Transient(fmt.Sprintf("the server was silent for %s", c.silence))
	}
	if err == nil && isEmpty(reply) {
		return event.Reply{}, Transient("the reply was empty")
	}
	return reply, err
}

func (c *client) exchange(ctx context.Context, payload Payload, watchdog *time.Timer, watch func(Delta)) (event.Reply, error) {
	request, err := c.newRequest(ctx, payload)
	if err != nil {
		return event.Reply{}, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return event.Reply{}, networkError(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return event.Reply{}, statusError(response)
	}
	reply, err := c.wire.Decode(NewStream(&watchedReader{response.Body, watchdog, c.silence}), watch)
	if err == nil && !response.Close {
		watchdog.Reset(maxLinger)
		_, _ = io.Copy(io.Discard, response.Body) // a failure costs only the connection
	}
	return reply, err
}

func (c *client) newRequest(ctx context.Context, payload Payload) (*http.Request, error) {
	if c.base == nil {
		return nil, &Error{Message: "base_url is not a web address", Cure: "write it like http://127.0.0.1:8080/v1"}
	}
	open := func() (io.ReadCloser, error) {
		return io.NopCloser(new(net.Buffers(slices.Clone(payload.Body)))), nil
	}
	body, _ := open()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base.JoinPath(payload.Path).String(), body)
	if err != nil {
		return nil, err
	}
	request.GetBody = open
	for _, piece := range payload.Body {
		request.ContentLength += int64(len(piece))
	}
	maps.Copy(request.Header, payload.Header)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "text/event-stream")
	request.Header.Set("User-Agent", "modus")
	for name, value := range c.endpoint.Headers {
		if own := request.Header.Get(name); own != "" && strings.EqualFold(name, "Anthropic-Beta") {
			value = own + "," + value // a list, to which both sides add
		}
		request.Header.Set(name, value)
	}
	for name, values := range request.Header {
		if strings.ContainsAny(values[0], "\r\n\x00") {
			return nil, &Error{Message: "the " + name + " header holds a line break", Cure: "check the API key and the provider's headers"}
		}
	}
	return request, nil
}

// isEmpty reports whether a reply neither says nor does anything. One that
// spent its tokens on reasoning is not empty: asking again would do the same.
func isEmpty(reply event.Reply) bool {
	return !reply.Cut && !slices.ContainsFunc(reply.Parts, func(part event.Part) bool {
		return part.Kind == event.CallPart || part.Kind == event.TextPart && strings.TrimSpace(part.Text) != ""
	})
}

func statusError(response *http.Response) *Error {
	if target, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		return &Error{
			Status:  response.StatusCode,
			Message: fmt.Sprintf("the server redirects to %s://%s%s", target.Scheme, target.Host, target.Path),
			Cure:    "if you trust that address with the key, put it in base_url",
		}
	}
	data, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // the status is news enough
	failure := classify(response.StatusCode, data)
	failure.after = retryAfter(response.Header)
	return failure
}

func networkError(err error) *Error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // the address may hold a secret
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Error{Message: err.Error(), Cure: "check base_url, or name your authority's certificate in SSL_CERT_FILE"}
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return &Error{Message: err.Error(), Cure: "begin base_url with http://"}
	}
	failure := Transient("cannot reach the server: " + err.Error())
	failure.Kind, failure.Cure = Unreachable, "check the network and base_url, and that the server is running"
	return failure
}

// watchedReader puts off the watchdog for as long as bytes arrive.
type watchedReader struct {
	reader   io.Reader
	watchdog *time.Timer
	silence  time.Duration
}

func (w *watchedReader) Read(p []byte) (int, error) {
	w.watchdog.Reset(w.silence)
	return w.reader.Read(p)
}
