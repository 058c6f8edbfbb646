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
It prints one line: a link that holds the token. MODUS_TOKEN sets a token of your own.
It also serves the chat channels of the config, and with channels.web.enabled: false only those.`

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
	options := app.Options{Dir: ".", Channel: webChannel, ConfigFile: c.configFile, Warn: warn, Attended: true}
	if options.ChatOnly, err = c.servesOnlyChat(); err != nil {
		return err
	}
	if c.app, err = app.Open(options); err != nil {
		return err
	}
	if options.ChatOnly && flags.newToken {
		return app.Usagef("--new-token is for the web channel, which is turned off: leave the flag out, or remove channels.web.enabled: false")
	} else if options.ChatOnly {
		return c.serveHub(ctx, warn, func(_ *app.Hub, chatEnded <-chan struct{}) error {
			warn("channels.web.enabled is false, so only chat is served")
			if <-chatEnded; ctx.Err() == nil {
				return errors.New("every chat channel has stopped: mend what the warnings name")
			}
			return nil
		})
	}
	listener, err := server.Listen(flags.address, flags.remote, flags.hosts)
	if err != nil {
		return app.Usage(err)
	}
	defer listener.Close() //nolint:errcheck // Serve has closed it, if it ran
	return c.serveHub(ctx, warn, func(hub *app.Hub, _ <-chan struct{}) (err error) {
		if token == "" {
			if token, err = c.app.ServerToken(flags.newToken); err != nil {
				return err
			}
		}
		if listener.Remote {
			warn("other machines can reach this server, and it speaks plain HTTP: whoever sees the traffic has the token. Put it behind TLS, or use an SSH tunnel")
		}
		handler := server.New(server.Options{Token: token, Routes: Routes(hub), Hosts: listener.Hosts, Warn: warn, Gauges: func() []server.Gauge { return gauges(hub) }})
		fmt.Fprintf(c.out, "http://%s/?token=%s\n", listener.Address, url.QueryEscape(token))
		return server.Serve(ctx, listener, handler, warn)
	})
}

// servesOnlyChat reports whether the config turns the web channel off, and a chat channel on.
func (c *cli) servesOnlyChat() (bool, error) {
	if err := c.open(); err != nil {
		return false, err
	}
	cfg, err := c.app.Config(c.configFile)
	if err != nil {
		return false, err
	}
	enabled := func(name string) bool { return cfg.Channels[name].Enabled }
	return !enabled(webChannel) && slices.ContainsFunc(cfg.ChatChannels(), enabled), nil
}

// serveHub keeps the workspace's sessions and the chat channels going for as long as serve runs.
func (c *cli) serveHub(ctx context.Context, warn func(string), serve func(hub *app.Hub, chatEnded <-chan struct{}) error) error {
	hub, err := c.app.Hub(c.configFile)
	if err != nil {
		return err
	}
	chatEnded := make(chan struct{})
	stopChat := gateway.Start(ctx, gateway.Options{Server: hub, NewAdapter: app.NewChatAdapter, Warn: warn, Grace: stopGrace, Ended: func() { close(chatEnded) }})
	err = serve(hub, chatEnded)
	stopChat()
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
