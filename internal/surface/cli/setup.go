package cli

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"modus/internal/app"
	"modus/internal/config"
)

func (c *cli) init() *cobra.Command {
	command := &cobra.Command{
		Use: "init", Short: "Write a starter config", Example: "  modus init\n  modus init --project", Args: cobra.NoArgs,
	}
	project := command.Flags().Bool("project", false, "write the project's .modus/config.yaml, not your own")
	command.RunE = c.action(func(context.Context, []string) error {
		file, err := config.Init(c.app.Paths, c.app.Workspace, *project)
		if err == nil {
			c.say("Wrote %s. Edit it, then run `modus doctor`.", file)
		}
		return app.Usage(err)
	})
	return command
}

func (c *cli) trust() *cobra.Command {
	command := &cobra.Command{
		Use: "trust", Short: "Trust the project's config, as it reads now",
		Long: "Let the project's .modus/config.yaml and .mcp.json start programs, redirect keys and loosen guards.\n" +
			"Read them first. The trust ends when either changes, appears or goes.",
		Example: "  modus trust\n  modus trust --revoke", Args: cobra.NoArgs,
	}
	revoke := command.Flags().Bool("revoke", false, "take back the trust, and what approve --always, --network and --writable granted")
	command.RunE = c.action(func(context.Context, []string) error {
		if *revoke {
			err := errors.Join(config.Untrust(c.app.Paths, c.app.Workspace), config.ClearGrants(c.app.Paths, c.app.Workspace))
			if err == nil {
				c.say("%s is not trusted, and has no lasting permissions.", c.app.Workspace)
			}
			return err
		}
		files, keys, err := c.app.Trust()
		if err != nil {
			return app.Usage(err)
		}
		c.say("Trusted %s, until its .modus/config.yaml or .mcp.json changes.", c.app.Workspace)
		for _, file := range files {
			c.say("  %s", file)
		}
		c.say("Servers and hooks run outside the sandbox: keep their scripts where the model cannot edit them, such as in .modus/.")
		if len(keys) > 0 {
			c.say("These keys now take effect: %s.", strings.Join(keys, ", "))
		}
		return nil
	})
	return command
}

func (c *cli) modes() *cobra.Command {
	command := &cobra.Command{Use: "modes", Short: "List the modes", Example: "  modus modes", Args: cobra.NoArgs}
	c.configFlag(command)
	c.jsonFlag(command, "print the list as JSON")
	command.RunE = c.action(func(context.Context, []string) error {
		cfg, err := c.app.Config(c.configFile)
		if err != nil {
			return err
		}
		for _, warning := range cfg.Warnings {
			c.warn(warning)
		}
		if c.json {
			return c.printJSON(cfg.Modes)
		}
		for _, m := range cfg.Modes {
			c.say("%s (starts in %s): %s\n  has: %s\n", m.Name, m.Phase, m.Description, strings.Join(slices.Concat(m.Rails, m.Tools), ", "))
		}
		c.say("code.plan is code.normal, started in Plan.")
		return nil
	})
	return command
}

func (c *cli) schema() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of config.yaml, for your editor", Example: "  modus schema > config.schema.json", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return c.printJSON(app.ConfigSchema()) },
	}
}

func (c *cli) version() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  modus version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			c.say("modus %s (%s, %s/%s)", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}

// release is set by the linker in a release's binaries.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return strings.Trim(info.Main.Version, "()")
	}
	return "devel"
}
