package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"modus/internal/app"
	"modus/internal/surface/api"
	"modus/internal/surface/gateway"
	"modus/internal/surface/server"
	"modus/internal/surface/web"
)

const (
	webChannel     = "web"
	defaultAddress = "127.0.0.1:7420"
	tokenVariable  = "MODUS_TOKEN"
	// stopGrace is how long the calls that run may take to end when the server stops.
	stopGrace = 5 * time.Second
)

const serveHelp = `Serve this folder's sessions to a browser and to programs, until SIGINT or SIGTERM.
It prints one line: a link that holds the token. MODUS_TOKEN sets a token of your own.`

type serveFlags struct {
	address          string
	hosts            []string
	remote, newToken bool
}

func (c *cli) serve() *cobra.Command {
	command := &cobra.Command{
		Use: "serve", Short: "Serve the web UI and the HTTP API", Long: serveHelp, Args: cobra.NoArgs,
		Example: "  modus serve\n  modus serve --addr 127.0.0.1:0\n  modus serve --host modus.example.org", ValidArgsFunction: cobra.NoFileCompletions,
	}
	var flags serveFlags
	command.Flags().StringVar(&flags.address, "addr", defaultAddress, "listen on `HOST:PORT`; port 0 takes a free one")
	command.Flags().StringVar(&c.configFile, "config", "", "read `FILE` on top of the other config")
	command.Flags().StringArrayVar(&flags.hosts, "host", nil, "also answer to `NAME`, as behind a TLS proxy")
	command.Flags().BoolVar(&flags.remote, "allow-remote", false, "allow an --addr that other machines can reach")
	command.Flags().BoolVar(&flags.newToken, "new-token", false, "replace the stored token, which signs every browser out")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := c.accept(command); err != nil {
			return err
		}
		return c.runServer(command.Context(), flags)
	}
	return command
}

func (c *cli) runServer(ctx context.Context, flags serveFlags) error {
	token, err := takeToken(flags.newToken)
	if err != nil {
		return err
	}
	var warning sync.Mutex
	warn := func(message string) {
		warning.Lock()
		defer warning.Unlock()
		c.warn(message)
	}
	if c.app, err = app.Open(app.Options{Dir: ".", Channel: webChannel, ConfigFile: c.configFile, Warn: warn, Attended: true}); err != nil {
		return err
	}
	listener, err := server.Listen(flags.address, flags.remote, flags.hosts)
	if err != nil {
		return app.Usage(err)
	}
	defer listener.Close() //nolint:errcheck // Serve has closed it, if it ran
	hub, err := c.app.Hub(c.configFile)
	if err != nil {
		return err
	}
	if token == "" {
		token, err = c.app.ServerToken(flags.newToken)
	}
	if err == nil {
		if listener.Remote {
			warn("other machines can reach this server, and it speaks plain HTTP: whoever sees the traffic has the token. Put it behind TLS, or use an SSH tunnel")
		}
		handler := server.New(server.Options{Token: token, Routes: Routes(hub), Hosts: listener.Hosts, Warn: warn, Gauges: func() []server.Gauge { return gauges(hub) }})
		fmt.Fprintf(c.out, "http://%s/?token=%s\n", listener.Address, url.QueryEscape(token))
		stopChat := gateway.Start(ctx, gateway.Options{Server: hub, NewAdapter: app.NewChatAdapter, Warn: warn, Grace: stopGrace})
		err = server.Serve(ctx, listener, handler, warn)
		stopChat()
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	return errors.Join(err, hub.Shutdown(grace))
}

// Routes is the table that `modus serve` serves.
func Routes(hub *app.Hub) []server.Route {
	return slices.Concat(api.Routes(hub, version()), web.Routes(hub))
}

func gauges(hub *app.Hub) []server.Gauge {
	open, driving := hub.Load()
	return []server.Gauge{
		{Name: "modus_sessions_open", Help: "Sessions in memory.", Value: int64(open)},
		{Name: "modus_sessions_driving", Help: "Sessions whose turn this process is running.", Value: int64(driving)},
	}
}

// takeToken returns the token from the environment, if there is one, and removes it so that no child inherits it.
func takeToken(renew bool) (string, error) {
	token, given := os.LookupEnv(tokenVariable)
	if !given {
		return "", nil
	}
	token = strings.TrimSpace(token)
	switch {
	case renew:
		return "", app.Usagef("--new-token replaces the stored token, but %s is set: unset it, or change it", tokenVariable)
	case len(token) < app.MinTokenBytes || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", app.Usagef("%s must be at least %d characters of ASCII, with no spaces: unset it to have a token made", tokenVariable, app.MinTokenBytes)
	}
	return token, os.Unsetenv(tokenVariable)
}
