// Package api is the JSON API under /api/v1, and the OpenAPI document that is made from it.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"modus/internal/app"
	"modus/internal/late"
	"modus/internal/surface/server"
)

const (
	prefix = "/api/v1"
	// maxJSONBytes leaves room for the longest message, and its escapes.
	maxJSONBytes = 2 * app.MaxMessageBytes
)

type api struct {
	huma.API
	hub    *app.Hub
	routes []server.Route
}

// Routes returns the API's part of the route table.
func Routes(hub *app.Hub, version string) []server.Route {
	late.Huma()
	a := &api{hub: hub}
	format := huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: func(data []byte, into any) error {
		return json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), into)
	}}
	a.API = huma.NewAPI(huma.Config{
		OpenAPI: newDocument(version), Formats: map[string]huma.Format{"application/json": format, "json": format},
		Transformers: []huma.Transformer{explainInvalid},
	}, adapter{a})
	a.sessionRoutes()
	a.actRoutes()
	a.readRoutes()
	a.eventRoutes()
	a.fileRoutes()
	a.choiceRoutes()
	a.documentRoute()
	return a.routes
}

// adapter has Huma add to the route table, in place of a mux.
type adapter struct{ *api }

func (a adapter) Handle(op *huma.Operation, handle func(huma.Context)) {
	a.route(op, func(w http.ResponseWriter, r *http.Request) { handle(humago.NewContext(op, r, w)) })
}

func (adapter) ServeHTTP(w http.ResponseWriter, r *http.Request) { http.NotFound(w, r) }

func (a *api) route(op *huma.Operation, handler http.HandlerFunc) {
	path := strings.Replace(op.Path, "{path}", "{path...}", 1) // OpenAPI has no way to say that it may hold slashes
	a.routes = append(a.routes, server.Route{Pattern: op.Method + " " + prefix + path, Handler: handler})
}

// operation describes a route, given as "METHOD /path".
func operation(id, route, summary, description string) huma.Operation {
	method, path, _ := strings.Cut(route, " ")
	return huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary, Description: description,
		MaxBodyBytes: maxJSONBytes, BodyReadTimeout: server.ReadTimeout}
}

func created(op huma.Operation) huma.Operation {
	op.DefaultStatus = http.StatusCreated
	return op
}

type output[T any] struct{ Body T }

// handle adds a route that answers with JSON.
func handle[In, Out any](a *api, op huma.Operation, serve func(context.Context, *In) (Out, error)) {
	huma.Register(a, op, func(ctx context.Context, in *In) (*output[Out], error) {
		body, err := serve(ctx, in)
		if err != nil {
			return nil, problem(err)
		}
		return &output[Out]{body}, nil
	})
}

// SessionPath is the part of an input that names a session. Huma reads only exported fields.
type SessionPath struct {
	ID string `path:"id" doc:"The session's whole id."`
}

func (p SessionPath) session() string { return p.ID }

// handleSession is handle for a route under /sessions/{id}.
func handleSession[In interface{ session() string }, Out any](a *api, op huma.Operation, serve func(context.Context, *app.Live, *In) (Out, error)) {
	handle(a, op, func(ctx context.Context, in *In) (out Out, err error) {
		live, release, err := a.hub.Open((*in).session())
		if err != nil {
			return out, err
		}
		defer release()
		out, err = serve(ctx, live, in)
		return out, redacted(live, err)
	})
}

// handleRaw adds a route that writes its own response, unless it returns an error.
func (a *api) handleRaw(op huma.Operation, serve func(http.ResponseWriter, *http.Request) error) {
	op.Responses["default"] = a.problemResponse()
	a.OpenAPI().AddOperation(&op)
	a.route(&op, func(w http.ResponseWriter, r *http.Request) {
		if err := serve(w, r); err != nil {
			refusal := problem(err)
			server.Problem(w, refusal.GetStatus(), refusal.Error())
		}
	})
}
