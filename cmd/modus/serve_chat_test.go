package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"modus/internal/model/modeltest"
)

const bridgeSecret = "a-secret-of-the-bridge"

// bridge is the other end of the webhook.
type bridge struct {
	*service
	address string
	replies chan bridged
}

type bridged struct {
	Raw     string
	Buttons []struct{ Value string }
}

// post sends an event of ann's until it is taken, as a bridge should.
func (b *bridge) post(id, field, value string) {
	b.Helper()
	body := fmt.Sprintf(`{"id":%q,"conversation":"ann","sender":"ann","direct":true,%q:%q}`, id, field, value)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		request, err := http.NewRequest(http.MethodPost, "http://"+b.address+"/events", strings.NewReader(body))
		b.must(err)
		now, mac := strconv.FormatInt(time.Now().Unix(), 10), hmac.New(sha256.New, []byte(bridgeSecret))
		fmt.Fprintf(mac, "event.%s.%s", now, body)
		request.Header.Set("Modus-Timestamp", now)
		request.Header.Set("Modus-Signature", fmt.Sprintf("v1=%x", mac.Sum(nil)))
		if response, err := b.client.Do(request); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusAccepted {
			return
		}
	}
	b.Fatalf("the event %s was never taken", id)
}

func (b *bridge) hear(part string) bridged {
	b.Helper()
	for deadline := time.After(time.Minute); ; {
		select {
		case reply := <-b.replies:
			if strings.Contains(reply.Raw, part) {
				return reply
			}
		case <-deadline:
			b.Fatalf("no reply said %q", part)
		}
	}
}

// newBridge returns it with a config file that has the webhook, and one more line of channels.
func newBridge(t *testing.T, more string) (_ *bridge, config string) {
	b := &bridge{service: newService(t), replies: make(chan bridged, 100)}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var reply bridged
		if json.NewDecoder(r.Body).Decode(&reply) == nil {
			b.replies <- reply
		}
	}))
	t.Cleanup(receiver.Close)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	b.must(err)
	b.address = free.Addr().String()
	b.write("chat.yaml", fmt.Sprintf(`channels:
  webhook: {enabled: true, secret: "${BRIDGE_SECRET}", listen: %q, reply_url: %q, allow_from: [ann], approvers: [ann], default_mode: code.plan}
  %s`, b.address, receiver.URL, more))
	b.env = []string{"BRIDGE_SECRET=" + bridgeSecret}
	b.must(free.Close())
	return b, filepath.Join(b.project, "chat.yaml")
}

func TestServeWithTheWebChannelOffServesOnlyChat(t *testing.T) {
	t.Parallel()
	b, config := newBridge(t, "web: {enabled: false}")
	b.model.Script(modeltest.Step{Text: "Hello."})
	var said strings.Builder
	serve := b.command("serve", "--config", config, "--addr", b.address) // which the webhook could not have too
	serve.Stdout, serve.Stderr = &said, &said
	b.must(serve.Start())
	defer serve.Process.Kill() //nolint:errcheck // it has ended, unless the test failed
	b.post("1", "text", "greet")
	b.hear("Hello.")
	b.must(errors.Join(serve.Process.Signal(syscall.SIGTERM), serve.Wait()))
	if !strings.Contains(said.String(), "only chat is served") || strings.Contains(said.String(), "token=") {
		t.Error(&said)
	}
	b.write("chat.yaml", "channels: {web: {enabled: false}, telegram: {enabled: true}}")
	if out := b.modus(1, "serve", "--config", config); !strings.Contains(out, "every chat channel has stopped") {
		t.Error(out)
	}
}

func TestServeTakesAPlanThroughAWebhookAcrossAKill(t *testing.T) {
	t.Parallel()
	b, config := newBridge(t, "telegram: {enabled: true}")
	b.model.Script(modeltest.Step{Calls: []modeltest.Call{{Name: "exit_plan_mode", Arguments: `{"plan":"# Greet\n\nSay hello."}`}}},
		modeltest.Step{Calls: []modeltest.Call{{Name: "write_file", Arguments: `{"path":"hello.txt","content":"hello"}`}}}, modeltest.Step{Text: "Greeted."})

	b.start("--config", config)
	b.post("1", "text", "greet")
	review := b.hear("!approve")
	b.kill()
	b.start("--config", config)
	b.post("1", "text", "greet")
	b.post("2", "pressed", review.Buttons[0].Value)
	b.hear("Greeted.")
	b.stop()
	if warnings := b.stderr.String(); b.read("hello.txt") != "hello" || len(b.model.Requests()) != 3 || !strings.Contains(warnings, "channels.telegram.bot_token is missing") {
		t.Errorf("%d requests, and the warnings %q", len(b.model.Requests()), warnings)
	}
}
