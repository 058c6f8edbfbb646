// Package link is the plumbing of adapters that call a JSON API and listen on a WebSocket:
// requests whose errors hold no secret, access tokens, and a connection that is kept up.
package link

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"modus/internal/chat"
)

const (
	maxReply     = 1 << 20
	callTimeout  = 2 * time.Minute // enough for an upload
	fileTimeout  = 5 * time.Minute
	maxPause     = time.Hour
	maxQuotation = 300
)

// Request is a call of an API.
type Request struct {
	Method, URL string
	Header      map[string]string
	Body        any // nil, a Form, a Raw, or what becomes JSON
}

// Form is a multipart body with one file.
type Form struct {
	Fields    map[string]string
	FileField string
	File      chat.File
}

// Raw is a body that is sent as it is.
type Raw struct {
	Type    string
	Content []byte
}

// URLEncoded is the body of a form with no file.
func URLEncoded(form url.Values) Raw {
	return Raw{"application/x-www-form-urlencoded", []byte(form.Encode())}
}

// Reply is an answer of any status.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// client follows no redirect, which would carry credentials to wherever it points.
func client() *http.Client {
	return &http.Client{Timeout: fileTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// Do fails only if no answer came.
func Do(ctx context.Context, r Request) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	body, reply, err := Open(ctx, r)
	if body == nil {
		return reply, err
	}
	defer body.Close()
	reply.Body, err = io.ReadAll(io.LimitReader(body, maxReply))
	return reply, err
}

// Open is Do for a download. With status 200 it returns the body unread, and otherwise nil.
func Open(ctx context.Context, r Request) (io.ReadCloser, Reply, error) {
	content, kind, err := encode(r.Body)
	if err != nil {
		return nil, Reply{}, err
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(content))
	if err != nil {
		return nil, Reply{}, withoutURL(err)
	}
	if kind != "" {
		request.Header.Set("Content-Type", kind)
		request.Header.Set("Accept", "application/json")
	}
	for name, value := range r.Header {
		request.Header.Set(name, value)
	}
	response, err := client().Do(request)
	if err != nil {
		return nil, Reply{}, withoutURL(err)
	}
	reply := Reply{Status: response.StatusCode, Header: response.Header}
	if reply.Status == http.StatusOK {
		return response.Body, reply, nil
	}
	defer response.Body.Close()
	reply.Body, err = io.ReadAll(io.LimitReader(response.Body, maxReply))
	return nil, reply, err
}

// Download fetches a signed address, and sends no credentials.
func Download(ctx context.Context, address string) (io.ReadCloser, error) {
	body, reply, err := Open(ctx, Request{Method: http.MethodGet, URL: address})
	if err == nil && body == nil {
		err = Failure(reply.Status, fmt.Sprintf("the file's host answered with status %d", reply.Status))
	}
	return body, err
}

func encode(body any) (content []byte, kind string, err error) {
	if raw, ok := body.(Raw); ok {
		return raw.Content, raw.Type, nil
	}
	form, isForm := body.(Form)
	switch {
	case body == nil:
		return nil, "", nil
	case !isForm:
		text, err := JSON(body)
		return []byte(text), "application/json; charset=utf-8", err
	}
	var out bytes.Buffer
	writer := multipart.NewWriter(&out)
	for name, value := range form.Fields {
		if err := writer.WriteField(name, value); err != nil {
			return nil, "", err
		}
	}
	part, err := writer.CreateFormFile(form.FileField, form.File.Name)
	if err != nil {
		return nil, "", err
	}
	_, err = part.Write(form.File.Content)
	err = errors.Join(err, writer.Close())
	return out.Bytes(), writer.FormDataContentType(), err
}

// JSON leaves <, > and & as they are, since services count the bytes of their escapes.
func JSON(value any) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// withoutURL drops the address from an error, since tickets and tokens travel in addresses.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// Failure is a refusal if the status blames the request, and otherwise worth another try.
func Failure(status int, reason string) error {
	if status >= 500 || status == http.StatusRequestTimeout {
		return errors.New(reason)
	}
	return &chat.RefusedError{Reason: reason}
}

// Pause is the rate limit for a number of seconds, which may be a fraction or missing.
func Pause(seconds string) error {
	n, err := strconv.ParseFloat(seconds, 64)
	if err != nil || !(n > 0) {
		return &chat.RateLimitError{}
	}
	return &chat.RateLimitError{RetryAfter: time.Duration(min(n, maxPause.Seconds()) * float64(time.Second))}
}

// Quote makes a service's words fit for an error: short, on one line, and without the secrets.
func Quote(words string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			words = strings.ReplaceAll(words, secret, "[secret]")
		}
	}
	return fmt.Sprintf("%.*q", maxQuotation, words)
}
