package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"modus/internal/model/modeltest"
)

// collector decodes what it is sent with OpenTelemetry's own types.
type collector struct {
	*httptest.Server
	mu       sync.Mutex
	refusals []int // the statuses of its first answers
	raw      string
	headers  http.Header
	spans    []*tracepb.Span
}

func newCollector(t *testing.T, refusals ...int) *collector {
	c := &collector{refusals: refusals}
	c.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		if c.headers = r.Header; len(c.refusals) > 0 {
			w.WriteHeader(c.refusals[0])
			c.refusals = c.refusals[1:]
			return
		}
		var data tracepb.TracesData // the same fields as an export request
		if err := proto.Unmarshal(body, &data); err != nil || r.URL.Path != "/v1/traces" || r.Header.Get("Content-Type") != "application/x-protobuf" {
			t.Errorf("%s %v: %v", r.URL, r.Header, err)
			return
		}
		if name := attribute(data.ResourceSpans[0].Resource.Attributes, "service.name").GetStringValue(); name != "modus" {
			t.Errorf("the service is %q", name)
		}
		c.raw, c.spans = c.raw+string(body), append(c.spans, data.ResourceSpans[0].ScopeSpans[0].Spans...)
	}))
	t.Cleanup(c.Close)
	return c
}

func attribute(pairs []*commonpb.KeyValue, key string) *commonpb.AnyValue {
	if i := slices.IndexFunc(pairs, func(pair *commonpb.KeyValue) bool { return pair.Key == key }); i >= 0 {
		return pairs[i].Value
	}
	return nil
}

// outline draws the spans below a parent, in the order in which they ended.
func (c *collector) outline(parent []byte) string {
	var parts []string
	for _, s := range c.spans {
		if string(s.ParentSpanId) != string(parent) {
			continue
		}
		part := s.Name
		if s.Status.GetCode() == tracepb.Status_STATUS_CODE_ERROR {
			part += "!"
		}
		if below := c.outline(s.SpanId); below != "" {
			part += " [" + below + "]"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func TestTracesFollowAPlanAcrossProcesses(t *testing.T) {
	t.Parallel()
	c, u := newCollector(t, http.StatusServiceUnavailable), newUser(t)
	u.env = append(u.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+c.URL, "OTEL_EXPORTER_OTLP_HEADERS=x-key=collector%2Dsecret")
	plan := `{"plan":"# Private title\n\n- [ ] 1. Do it\n  - check: true\n"}`
	u.model.Script(calling("task", `{"prompt":"private errand"}`), modeltest.Step{Text: "private finding"},
		calling("bash", `{"command":"ls"}`), calling("exit_plan_mode", plan),
		calling("bash", `{"command":"env"}`), modeltest.Step{Status: 401, Body: `{"error":{"message":"private refusal"}}`})
	u.modus(3, "run", "--mode", "agent.plan", "private request")
	u.modus(1, "approve")

	want := "invoke_agent agent.plan [chat m, execute_tool task [invoke_agent agent.plan [chat m]], chat m, execute_tool bash!, chat m, check], " +
		"invoke_agent agent.plan! [chat m, execute_tool bash, chat m!]"
	if got := c.outline(nil); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	var tokens int64
	for _, s := range c.spans {
		if string(s.TraceId) != string(c.spans[0].TraceId) || s.StartTimeUnixNano == 0 || s.EndTimeUnixNano < s.StartTimeUnixNano {
			t.Errorf("not in the one trace, or out of time: %v", s)
		}
		if attribute(s.Attributes, "gen_ai.operation.name").GetStringValue() == "chat" && attribute(s.Attributes, "gen_ai.provider.name").GetStringValue() == "fake" {
			tokens += attribute(s.Attributes, "gen_ai.usage.input_tokens").GetIntValue()
		}
	}
	if shown := u.modus(0, "show", "--json"); !strings.Contains(shown, fmt.Sprintf(`"input_tokens": %d,`, tokens)) {
		t.Errorf("the spans count %d tokens, and the session:\n%s", tokens, shown)
	}
	if strings.Contains(strings.ToLower(c.raw), "private") || c.headers.Get("X-Key") != "collector-secret" {
		t.Errorf("content was sent unasked, or the header was not: %v\n%q", c.headers, c.raw)
	}
	if log := u.modus(0, "log"); strings.Contains(log, "OTLP_HEADERS") || !strings.Contains(log, "OTLP_ENDPOINT") {
		t.Errorf("the command's environment should lack only the headers:\n%s", log)
	}
}

func TestTracesWithContentKeepSecrets(t *testing.T) {
	t.Parallel()
	c, u := newCollector(t), newUser(t)
	u.env = append(u.env, "TRACEPARENT=00-0af7651916cd43dd8448eb211c80319c-0000000000000001-01")
	u.write("traced.yaml", "telemetry: {content: true, endpoint: '"+c.URL+"'}")
	u.model.Script(calling("bash", `{"command":"printf 'result \\377'"}`), modeltest.Step{Text: "the key is " + testKey})
	u.modus(0, "run", "--mode", "code", "--config", "traced.yaml", "my request")
	for _, sent := range []string{`"content":"my request"`, `"type":"tool_call_response"`, "the key is", "gen_ai.tool.call.result"} {
		if !strings.Contains(c.raw, sent) || strings.Contains(c.raw, testKey) {
			t.Errorf("want %s and no key in %q", sent, c.raw)
		}
	}
	if got := c.outline([]byte{0, 0, 0, 0, 0, 0, 0, 1}); got != "invoke_agent code.normal [chat m, execute_tool bash, chat m]" {
		t.Errorf("under TRACEPARENT: %s", got)
	}
}

func TestTracesHaveASubagentsErrandAndTheUpkeepOfMemory(t *testing.T) {
	t.Parallel()
	c, u := newCollector(t), newUser(t)
	u.write("traced.yaml", "telemetry: {content: true, endpoint: '"+c.URL+"'}\nmodes: {agent: {plan: {memory: {enabled: true, is_proactive: true}}}}")
	const upkeep = 30 * time.Millisecond
	steps := []modeltest.Step{calling("task", `{"prompt":"the errand"}`), {Text: "Found."}, {Text: "Done."}, {Text: "{}"}}
	u.model.Respond(func(modeltest.Request) modeltest.Step {
		step := steps[0]
		if steps = steps[1:]; len(steps) == 0 {
			time.Sleep(upkeep)
		}
		return step
	})
	u.modus(0, "run", "--mode", "agent.plan", "--config", "traced.yaml", "my request")
	if got := c.outline(nil); got != "invoke_agent agent.plan [chat m, execute_tool task [invoke_agent agent.plan [chat m]], chat m, chat m]" {
		t.Fatal(got)
	}
	if errand := attribute(c.spans[1].Attributes, "gen_ai.input.messages").GetStringValue(); !strings.Contains(errand, "the errand") {
		t.Errorf("the subagent's input is %q", errand)
	}
	if last := c.spans[len(c.spans)-1]; attribute(last.Attributes, "modus.purpose").GetStringValue() != "memory" || last.EndTimeUnixNano-last.StartTimeUnixNano < uint64(upkeep) {
		t.Errorf("the upkeep is %v", last)
	}
}

func TestTracesNeverStopASession(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		env, project, warning string
		contacted             bool
	}{
		"refused":   {"OTEL_EXPORTER_OTLP_ENDPOINT=$URL", "", "some traces were not sent: it answered 401", true},
		"gRPC":      {"OTEL_EXPORTER_OTLP_ENDPOINT=$URL OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "", "set it to http/protobuf", false},
		"off":       {"OTEL_EXPORTER_OTLP_ENDPOINT=$URL OTEL_SDK_DISABLED=true", "", "", false},
		"untrusted": {"", "telemetry: {endpoint: '$URL'}", "telemetry is ignored until", false},
	} {
		t.Run(name, func(t *testing.T) {
			c, u := newCollector(t, http.StatusUnauthorized), newUser(t)
			u.env = append(u.env, strings.Fields(strings.ReplaceAll(test.env, "$URL", c.URL))...)
			u.write(".modus/config.yaml", strings.ReplaceAll(test.project, "$URL", c.URL))
			u.model.Script(modeltest.Step{Text: "Hi."})
			if out := u.modus(0, "run", "hello"); !strings.Contains(out, test.warning) || (c.headers != nil) != test.contacted || c.spans != nil {
				t.Errorf("the collector had %v, and the person: %s", c.headers, out)
			}
		})
	}
}
